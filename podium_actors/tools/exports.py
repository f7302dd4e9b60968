"""`saveTo` for text: a caller's path may replace an earlier export, and no other file."""

import re
from pathlib import Path

from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.files import explained, write_atomically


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
