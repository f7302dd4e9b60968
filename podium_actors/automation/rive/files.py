"""The Rive and kit files of a user. All of it blocks, so the server calls it in a thread."""

import os
import secrets
from pathlib import Path

from podium_actors.errors import PodiumError, invalid
from podium_actors.formats.rive.inventory import Inventory
from podium_actors.formats.rive.reader import read_rive
from podium_actors.runtime.files import explained, user_path
from podium_actors.runtime.user_files import read_bytes

MAX_FILE_BYTES = 256 * 2**20


def read_rive_file(path: Path) -> bytes:
    with explained("read", path):
        if path.stat().st_size > MAX_FILE_BYTES:
            raise invalid(
                f"{path} is larger than {MAX_FILE_BYTES >> 20} MiB.",
                "Export it with its assets referenced instead of embedded.",
            )
    return read_bytes(path, MAX_FILE_BYTES)


def analyze_rive(src: str | os.PathLike[str] | bytes) -> Inventory:
    """The inventory of a .riv file, given as its path or its bytes."""
    if isinstance(src, bytes):
        return read_rive(src)
    if os.fspath(src).lower().startswith(("http://", "https://")):
        raise invalid("src is a path on this machine, not a URL.", "Download the file first.")
    data = read_rive_file(path := user_path(os.fspath(src)))
    try:
        return read_rive(data)
    except PodiumError as error:
        raise PodiumError(error.code, f"{path}: {error.message}", error.remediation) from None


def create(path: Path, data: bytes) -> bool:
    """Writes a whole file unless anything has that name already, even a broken link."""
    if os.path.lexists(path):
        return False
    draft = path.with_name(f".{secrets.token_hex(6)}.part")
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(data)
            try:
                path.hardlink_to(draft)  # unlike a rename, it fails if the name is taken
            except FileExistsError:
                return False
            except OSError:  # a disk without hard links
                path.touch(exist_ok=False)
                draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    return True
