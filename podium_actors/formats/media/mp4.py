"""Whether an MP4 file is whole, and for how long it plays."""

import mmap
import struct
from collections.abc import Iterator

import msgspec

Data = bytes | mmap.mmap


class BrokenVideoError(ValueError):
    """Its text completes "The file ..."."""


class Box(msgspec.Struct, frozen=True):
    kind: bytes
    start: int  # of its content
    end: int


def boxes(data: Data, within: Box | None = None) -> Iterator[Box]:
    at, end = (within.start, within.end) if within else (0, len(data))
    while at + 8 <= end:
        size, kind = struct.unpack_from(">I4s", data, at)
        head = 8
        if size == 1 and at + 16 <= end:
            (size,), head = struct.unpack_from(">Q", data, at + 8), 16
        size = size or end - at  # zero means "to the end"
        if size < head or at + size > end:
            raise BrokenVideoError("is cut short")
        yield Box(kind, at + head, at + size)
        at += size


def find(data: Data, within: Box | None, path: bytes) -> Box | None:
    """The first box at a path such as `mdia/minf`."""
    for kind in path.split(b"/"):
        if not (within := next((b for b in boxes(data, within) if b.kind == kind), None)):
            break
    return within


def content(data: Data, within: Box | None, path: bytes) -> bytes:
    if not (box := find(data, within, path)):
        raise BrokenVideoError(f"has no {path.decode().rpartition('/')[2]} box")
    return data[box.start : box.end]


def movie(data: Data) -> Box:
    """The index of the frames, which a recorder writes last."""
    try:
        moov = find(data, None, b"moov")
    except BrokenVideoError:  # a recorder that was killed leaves the size of its frames unset
        moov = None
    if not moov:
        raise BrokenVideoError("has no moov box")
    return moov


def video_track(data: Data) -> Box:
    for box in boxes(data, movie(data)):
        if box.kind == b"trak" and content(data, box, b"mdia/hdlr")[8:12] == b"vide":
            return box
    raise BrokenVideoError("has no video track")


def clock(header: bytes) -> tuple[int, int]:
    """The ticks in a second and the duration in ticks, of an `mvhd` or `mdhd` box."""
    form = struct.Struct(">20xIQ" if header[:1] == b"\1" else ">12xII")
    scale, ticks = form.unpack_from(header) if len(header) >= form.size else (0, 0)
    if not scale:
        raise BrokenVideoError("has no time scale")
    return scale, ticks


def duration_ms(data: Data) -> int:
    """Raises `BrokenVideoError` for a file that would not play."""
    moov, track = movie(data), video_track(data)
    kinds = {box.kind for box in boxes(data)}  # which also finds a file that is cut short
    frames = int.from_bytes(content(data, track, b"mdia/minf/stbl/stsz")[8:12])
    if b"mdat" not in kinds or not (frames or b"moof" in kinds):
        raise BrokenVideoError("holds no frame")
    scale, ticks = clock(content(data, moov, b"mvhd"))
    return ticks * 1000 // scale
