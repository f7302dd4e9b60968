"""A user's pictures, contact cards and certificates, in the form that a device takes."""

import codecs
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial
from pathlib import Path

from podium_actors.bridges.scratch import scratch_folder
from podium_actors.errors import invalid
from podium_actors.formats.user_text import decode_text
from podium_actors.runtime.files import explained, user_path
from podium_actors.runtime.threads import offload

MEDIA = (".jpg", ".jpeg", ".png", ".heic", ".gif", ".mp4", ".mov", ".m4v", ".vcf")
CERTIFICATES = (".pem", ".crt", ".cer", ".der")
_LINE_ENDS = {".vcf": "\r\n", ".pem": "\n", ".crt": "\n", ".cer": "\n"}  # of those that are text
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


@asynccontextmanager
async def for_a_device(
    paths: Sequence[str | Path], suffixes: Collection[str]
) -> AsyncIterator[list[Path]]:
    """All are checked before any is sent. Text with a byte order mark goes as a UTF-8 copy."""
    files = []
    async with AsyncExitStack() as copies:
        for file in (user_path(str(path)) for path in paths):
            if (await offload(partial(_start_of, file, suffixes))).startswith(_MARKS):
                folder = await copies.enter_async_context(scratch_folder())
                files.append(await offload(partial(_plain_copy, file, folder)))
            else:
                files.append(file)
        yield files


def _start_of(file: Path, suffixes: Collection[str]) -> bytes:
    if file.suffix.lower() not in suffixes:
        raise invalid(f"{file} is not of a known kind.", f"Give {', '.join(suffixes)}.")
    with explained("read", file):
        if not file.is_file() or not file.stat().st_size:
            raise invalid(f"{file} is missing, empty or not a file.", "Check the path.")
        with file.open("rb") as opened:
            return opened.read(3)


def _plain_copy(file: Path, folder: Path) -> Path:
    if not (line_end := _LINE_ENDS.get(file.suffix.lower())):
        raise invalid(
            f"{file} starts like text, not like a {file.suffix} file.", "Save or copy it again."
        )
    with explained("read", file):
        text = decode_text(file.read_bytes(), str(file))
    with explained("write", copy := folder / file.name):
        copy.write_text(text, "utf-8", newline=line_end)
    return copy
