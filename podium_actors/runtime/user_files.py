"""Reading a file that a user wrote. It blocks, so it belongs in a thread."""

import stat
from pathlib import Path

from podium_actors.errors import Code, PodiumError
from podium_actors.formats.user_text import MAX_BYTES, decode_text
from podium_actors.runtime.files import explained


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
