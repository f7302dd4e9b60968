"""A recording's files on the host, from the draft to what is kept. All of it blocks."""

import errno
import mmap
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from podium_actors.errors import Code, PodiumError
from podium_actors.formats.media import mp4, mp4_join
from podium_actors.runtime.files import explained, staged

_COPY_CHUNK = 2**20


class Clip(msgspec.Struct, frozen=True):
    path: str
    size: int
    duration_ms: int


def new_draft(path: Path) -> Path:
    """A free name beside `path`. A place that cannot be written fails now, not at the end."""
    draft = path.with_name(f".{secrets.token_hex(6)}.part.mp4")
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
        draft.touch()
        draft.unlink()  # simctl refuses to overwrite a file
    return draft


def discard(drafts: Sequence[Path]) -> None:
    for draft in drafts:
        with suppress(OSError):
            draft.unlink()


def keep(drafts: Sequence[Path], path: Path) -> list[Clip]:
    """One file at `path` if the parts can be joined; else the later ones go beside it."""
    durations = _playable(drafts)
    if len(durations) > 1 and _join(list(durations), path):
        return [Clip(str(path), path.stat().st_size, _duration_ms(path))]
    clips = []
    for number, (draft, duration) in enumerate(durations.items(), 1):
        target = path if number == 1 else _unused(path.with_stem(f"{path.stem}-part{number}"))
        with explained("write", target):
            clips.append(Clip(str(target), draft.stat().st_size, duration))
            draft.replace(target)
    return clips


def _playable(drafts: Sequence[Path]) -> dict[Path, int]:
    """A broken part does not cost the others. The time that it held shows as missing."""
    durations, flaw = {}, ""
    for draft in drafts:
        try:
            durations[draft] = _duration_ms(draft)
        except mp4.BrokenVideoError as error:
            flaw = str(error)
    if not durations:
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"The recording would not play, and was not kept: its file {flaw}.",
            "Record again, with the device awake and unlocked, and with free space on it.",
        )
    return durations


def _duration_ms(path: Path) -> int:
    with _mapped(path) as data:
        return mp4.duration_ms(data)


def _join(drafts: list[Path], path: Path) -> bool:
    with ExitStack() as stack:
        parts = [stack.enter_context(_mapped(draft)) for draft in drafts]
        if not (joined := mp4_join.join(parts)):
            return False
        # With no room for a second copy, the parts themselves can still be kept.
        with suppress(PodiumError):
            with staged(path) as whole, whole.open("wb") as file:
                file.write(joined.head)
                for part, frames in zip(parts, joined.frames, strict=True):
                    for start in range(frames.start, frames.end, _COPY_CHUNK):
                        file.write(part[start : min(start + _COPY_CHUNK, frames.end)])
                file.write(joined.tail)
            return True
    return False


@contextmanager
def _mapped(path: Path) -> Iterator[mp4.Data]:
    with explained("read", path):
        data = None
        if path.exists() and path.stat().st_size:
            with path.open("rb") as file:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    if data is None:
        raise mp4.BrokenVideoError("is empty")
    with data:
        yield data


def _unused(path: Path) -> Path:
    """The caller named only the first file, so no other may replace anything."""
    return path.with_stem(f"{path.stem}-{secrets.token_hex(3)}") if path.exists() else path
