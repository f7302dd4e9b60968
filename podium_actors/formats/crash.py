"""A crash, whichever system reported it."""

import codecs
from datetime import datetime
from typing import Any

import msgspec

from podium_actors.errors import excerpt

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
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif b"\0" in data[:2] and data[:2] != b"\0\0":
        encoding = "utf-16-le" if data[0] else "utf-16-be"
    else:
        encoding = "utf-8-sig"
    return data.decode(encoding, "replace").replace("\r\n", "\n").replace("\r", "\n")
