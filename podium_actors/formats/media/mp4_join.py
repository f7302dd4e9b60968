"""Several recordings as one file: their frames as they are, under a new index."""

import itertools
import re
import struct
from collections.abc import Iterable, Sequence

import msgspec

from podium_actors.formats.media import mp4
from podium_actors.formats.media.mp4 import Box, BrokenVideoError, Data

Row = tuple[int, ...]
_TABLES = b"mdia/minf/stbl"
_MDAT_HEAD = 16
_BIT_RATE_NOTE = re.compile(rb"btrt.{12}", re.DOTALL)  # differs in each part; no decoder needs it


class Joined(msgspec.Struct, frozen=True):
    """The file is `head`, then the span `frames[i]` of each part i, then `tail`."""

    head: bytes
    frames: list[Box]
    tail: bytes


class _Part(msgspec.Struct, frozen=True):
    codec: bytes
    scale: int
    frames: Box
    durations: list[Row]  # how many frames, and the ticks of each
    sizes: list[int]
    key_frames: list[int]
    chunk_runs: list[Row]  # the first chunk, the frames in each, and the codec
    chunk_offsets: list[int]


def join(files: Sequence[Data]) -> Joined | None:
    """None unless one decoder can run through all of them, which a turned screen prevents."""
    try:
        parts = [_read(data) for data in files]
        if len({(_BIT_RATE_NOTE.sub(b"", part.codec), part.scale) for part in parts}) > 1:
            return None
        total = sum(part.frames.end - part.frames.start for part in parts)
        head = _box(b"ftyp", mp4.content(files[0], None, b"ftyp"))
        head += struct.pack(">I4sQ", 1, b"mdat", _MDAT_HEAD + total)
        return Joined(head, [part.frames for part in parts], _movie(files[0], parts, len(head)))
    except (BrokenVideoError, struct.error):
        return None


def _read(data: Data) -> _Part:
    track = mp4.video_track(data)
    tables = mp4.find(data, track, _TABLES)

    def rows(kind: bytes, form: str, skip: int = 0) -> list[Row]:
        table = mp4.content(data, tables, kind)[4 + skip :]
        size = int.from_bytes(table[:4]) * struct.calcsize(form)
        return list(struct.iter_unpack(form, table[4 : 4 + size]))

    def column(kind: bytes, form: str = ">I", skip: int = 0) -> list[int]:
        return [value for (value,) in rows(kind, form, skip)]

    def has(kind: bytes) -> bool:
        return bool(mp4.find(data, tables, kind))

    frames = [box for box in mp4.boxes(data) if box.kind == b"mdat"]
    same_size, count = struct.unpack_from(">4xII", mp4.content(data, tables, b"stsz"))
    reordered = has(b"ctts") and any(offset for _, offset in rows(b"ctts", ">II"))
    if len(frames) != 1 or reordered or not 0 < count <= len(data):
        raise BrokenVideoError("is not a plain run of frames")
    return _Part(
        codec=mp4.content(data, tables, b"stsd"),
        scale=mp4.clock(mp4.content(data, track, b"mdia/mdhd"))[0],
        frames=frames[0],
        durations=rows(b"stts", ">II"),
        sizes=[same_size] * count if same_size else column(b"stsz", skip=4),
        key_frames=column(b"stss") if has(b"stss") else list(range(1, count + 1)),
        chunk_runs=rows(b"stsc", ">III"),
        chunk_offsets=column(b"co64", ">Q") if has(b"co64") else column(b"stco"),
    )


def _movie(first: Data, parts: list[_Part], frames_at: int) -> bytes:
    """The first part's video track with longer tables. Tracks of metadata are left out."""
    moov, track = mp4.movie(first), mp4.video_track(first)
    ticks = sum(count * each for part in parts for count, each in part.durations)
    header = mp4.content(first, moov, b"mvhd")
    length = ticks * mp4.clock(header)[0] // parts[0].scale

    def copy(path: bytes) -> bytes:
        return _box(path[-4:], mp4.content(first, track, path))

    tables = _box(b"stbl", _box(b"stsd", parts[0].codec), _tables(parts, frames_at))
    media = _box(
        b"mdia",
        _box(b"mdhd", _lasting(mp4.content(first, track, b"mdia/mdhd"), ticks)),
        copy(b"mdia/hdlr"),
        _box(b"minf", copy(b"mdia/minf/vmhd"), copy(b"mdia/minf/dinf"), tables),
    )
    about = _box(b"tkhd", _lasting(mp4.content(first, track, b"tkhd"), length, further=4))
    return _box(b"moov", _box(b"mvhd", _lasting(header, length)), _box(b"trak", about, media))


def _tables(parts: list[_Part], frames_at: int) -> bytes:
    sizes: list[Row] = []
    keys: list[Row] = []
    runs: list[Row] = []
    offsets: list[Row] = []
    for part in parts:
        keys += [(len(sizes) + number,) for number in part.key_frames]
        runs += [(len(offsets) + chunk, *rest) for chunk, *rest in part.chunk_runs]
        sizes += [(size,) for size in part.sizes]
        offsets += [(frames_at + offset - part.frames.start,) for offset in part.chunk_offsets]
        frames_at += part.frames.end - part.frames.start
    durations = list(itertools.chain.from_iterable(part.durations for part in parts))
    return b"".join(
        [
            _table(b"stts", ">II", durations),
            _table(b"stss", ">I", keys),
            _table(b"stsz", ">I", sizes, blank=8),
            _table(b"stsc", ">III", runs),
            _table(b"co64", ">Q", offsets),
        ]
    )


def _table(kind: bytes, form: str, rows: list[Row], blank: int = 4) -> bytes:
    packed: Iterable[bytes] = itertools.starmap(struct.Struct(form).pack, rows)
    return _box(kind, bytes(blank), len(rows).to_bytes(4), *packed)


def _lasting(header: bytes, ticks: int, further: int = 0) -> bytes:
    """A header with another duration."""
    at, form = (24 + further, ">Q") if header[:1] == b"\1" else (16 + further, ">I")
    return header[:at] + struct.pack(form, ticks) + header[at + struct.calcsize(form) :]


def _box(kind: bytes, *contents: bytes) -> bytes:
    body = b"".join(contents)
    return struct.pack(">I4s", 8 + len(body), kind) + body
