"""Results kept in files. A caller's path may replace an earlier export, and no other file."""

import re
from pathlib import Path
from typing import Any

import msgspec

from podium_actors.errors import Code, PodiumError
from podium_actors.formats.abridge import abridged
from podium_actors.formats.redaction import redact_json
from podium_actors.runtime.files import explained, write_atomically
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context

MAX_VALUE = 8_000


def check_replaceable(path: Path, opening: re.Pattern[bytes]) -> None:
    """`opening` matches the start of every export of this kind."""
    with explained("write", path):
        if not path.exists():
            return
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(256)
            if not head or opening.match(head):
                return
    raise PodiumError(
        Code.FILE_ERROR,
        f"{path} exists and is not an earlier export of this kind, so it was left alone.",
        "Give saveTo the path of a new file.",
    )


def save_export(path: Path, data: bytes, opening: re.Pattern[bytes]) -> None:
    check_replaceable(path, opening)
    write_atomically(path, data)


async def fitted_value(
    value: object, ctx: Context, label: str, *, redact: bool, max_bytes: int = MAX_VALUE
) -> tuple[Any, str | None]:
    """JSON that fits in a result and, if it had to be cut, the path of a file with all of it."""

    def fit() -> tuple[Any, str | None]:
        whole = redact_json(value) if redact else value
        if (shown := abridged(whole, max_bytes)) is whole:
            return whole, None
        path = ctx.host.artifacts.new_path(label, ".json")
        write_atomically(path, msgspec.json.format(msgspec.json.encode(whole), indent=1))
        return shown, str(path)

    return await offload(fit, owner=label)
