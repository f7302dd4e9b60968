"""Files on the host: written whole or not at all, with errors that name the path."""

import os
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.working_folder import working_folder

ARTIFACT_LIFE_S = 7 * 24 * 3600


@contextmanager
def explained(action: str, path: Path) -> Iterator[None]:
    """Turns the system's refusal to `action` (read, write) a file into our error."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise PodiumError(
            Code.FILE_ERROR,
            f"Cannot {action} {path}: {getattr(error, 'strerror', None) or error}.",
            "Check the path, its permissions and the free space on its disk.",
        ) from error


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """A temporary sibling of `path` that replaces it if the block succeeds."""
    draft = path.with_name(f".{secrets.token_hex(6)}.part{path.suffix}")
    try:
        with explained("write", path):
            path.parent.mkdir(parents=True, exist_ok=True)
            yield draft
            draft.replace(path)
    finally:
        with suppress(OSError, ValueError):
            draft.unlink()


def write_atomically(path: Path, data: bytes) -> None:
    with staged(path) as draft:
        draft.write_bytes(data)


def user_path(text: str) -> Path:
    """A path as a person types it, made absolute without touching the disk."""
    path = Path(os.path.expanduser(text))  # noqa: PTH111 - this one never raises
    return Path(os.path.normpath(path if path.is_absolute() else working_folder() / path))


def safe_name(text: str) -> str:
    """Any id as a file name that every system accepts."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", text)[:80]


class Artifacts:
    """Where screenshots and the like go when the caller names no place."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def new_path(self, label: str, suffix: str) -> Path:
        stamp = time.strftime("%Y%m%d-%H%M%S")
        return self._folder / f"{safe_name(label)}-{stamp}-{secrets.token_hex(3)}{suffix}"

    def prune(self) -> None:
        for path in self._folder.glob("*"):
            with suppress(OSError):
                if time.time() - path.stat().st_mtime > ARTIFACT_LIFE_S:
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
