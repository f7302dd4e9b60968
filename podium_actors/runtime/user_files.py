"""Reading a file that a user wrote. It blocks, so it belongs in a thread."""

import os
import stat
from pathlib import Path
from typing import Any

from podium_actors.errors import Code, PodiumError
from podium_actors.formats.json_file import from_the_future, parse_json
from podium_actors.formats.user_text import MAX_BYTES, decode_text
from podium_actors.runtime.files import explained


def suffix_of(path: Path) -> str:
    return path.suffix.lower()


def file_named(folder: Path, *names: str) -> Path | None:
    """The first that is there, in any letter case, so that every file system gives the same."""
    with explained("read", folder):
        if exact := next((folder / name for name in names if (folder / name).exists()), None):
            return exact
        held = {name.lower(): name for name in os.listdir(folder)} if folder.is_dir() else {}  # noqa: PTH208 - only names
    return next((folder / held[name] for name in names if name in held), None)


def read_json(path: Path, *, newest: int) -> Any:  # noqa: ANN401 - whatever the file holds
    """Of a format of ours, whose `version` may be at most `newest`."""
    held = parse_json(read_text(path), path)
    version = held.get("version") if isinstance(held, dict) else None
    if isinstance(version, int) and version > newest:
        raise from_the_future(path, version)
    return held


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return decode_text(read_bytes(path, limit), str(path))


def read_bytes(path: Path, limit: int) -> bytes:
    with explained("read", path):
        # Opening a pipe would wait for ever.
        if not stat.S_ISREG(path.stat().st_mode):
            raise PodiumError(Code.FILE_ERROR, f"{path} is not a file.", "Name a file.")
        with path.open("rb") as file:
            data = file.read(min(path.stat().st_size, limit) + 1)
    if len(data) > limit:
        raise PodiumError(
            Code.FILE_ERROR, f"{path} is larger than {limit:,} bytes.", "Split it into several."
        )
    return data
