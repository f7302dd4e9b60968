"""A crash, whichever system reported it."""

from datetime import datetime
from typing import Any

import msgspec

from podium_actors.errors import excerpt
from podium_actors.formats.user_text import MistakeError, decode_text, plain_lines

MAX_FRAMES = 25


class Crash(msgspec.Struct, frozen=True, kw_only=True):
    """What a report does not state is left empty."""

    kind: str  # java, native or anr; an Apple report's is ips or text
    process: str = ""
    pid: int | None = None
    time: datetime | None = None
    bundle_id: str = ""
    version: str = ""
    simulator: str = ""  # the udid of the one that it ran in
    exception: str = ""
    reason: str = ""
    cause: str = ""  # the innermost of a chain of exceptions
    thread: str = ""
    frames: tuple[str, ...] = ()  # of the faulting thread, innermost first
    own_frame: str = ""  # the innermost in the app's own code, which may lie beyond `frames`
    header: dict[str, Any] = {}
    body: str = ""

    @property
    def headline(self) -> str:
        what = self.cause or ": ".join(filter(None, (self.exception, self.reason)))
        where = self.own_frame or next(iter(self.frames), "")
        return " at ".join(excerpt(part, 160) for part in (what, where) if part)


def report_text(data: bytes) -> str:
    """A report that went through an editor or PowerShell may have a BOM, UTF-16 and CRLF."""
    try:
        return decode_text(data, "the report")
    except MistakeError:  # one that was cut short, or that quotes an app's stray bytes
        return plain_lines(data.decode(errors="replace"))
