"""Screen recordings that play: Motion-JPEG frames in an MP4, made with no encoder."""

import asyncio
import itertools
import struct
import time
from typing import Self

from podium_actors.sandbox.app.handset import Handset
from podium_actors.sandbox.app.painter import screenshot

LONG_SIDE = 400
LOOK_EVERY_SECONDS = 0.2
TICKS_A_SECOND = 1000
UNIT_MATRIX = struct.pack(">9I", 0x10000, 0, 0, 0, 0x10000, 0, 0, 0, 0x40000000)


def _box(kind: bytes, *parts: bytes) -> bytes:
    body = b"".join(parts)
    return struct.pack(">I4s", 8 + len(body), kind) + body


def _words(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}I", *numbers)


FILE_TYPE = _box(b"ftyp", b"isom", _words(512), b"isommp41")
UNFINISHED = FILE_TYPE + struct.pack(">I4s", 0, b"mdat") + bytes(4096)
"""What a recorder leaves when it is killed: data, and no `moov` box to say what the data is."""


def _sample_table(frames: list[bytes], ticks: list[int], size: tuple[int, int]) -> bytes:
    picture = struct.pack(">6xH16xHHIIIH32xHh", 1, *size, 72 << 16, 72 << 16, 0, 1, 24, -1)
    timing = itertools.chain.from_iterable((1, each) for each in ticks)
    return _box(
        b"stbl",
        _box(b"stsd", _words(0, 1), _box(b"jpeg", picture)),
        _box(b"stts", _words(0, len(ticks), *timing)),
        _box(b"stsc", _words(0, 1, 1, len(frames), 1)),
        _box(b"stsz", _words(0, 0, len(frames), *map(len, frames))),
        _box(b"stco", _words(0, 1, len(FILE_TYPE) + 8)),
    )


def mp4(frames: list[bytes], ticks: list[int], size: tuple[int, int]) -> bytes:
    """Each JPEG frame is shown for its number of ticks."""
    length = sum(ticks)
    timing = _words(0, 0, 0, TICKS_A_SECOND, length)
    information = _box(
        b"minf",
        _box(b"vmhd", _words(1, 0, 0)),
        _box(b"dinf", _box(b"dref", _words(0, 1), _box(b"url ", _words(1)))),
        _sample_table(frames, ticks, size),
    )
    media = _box(
        b"mdia",
        _box(b"mdhd", timing, _words(0x55C40000)),
        _box(b"hdlr", _words(0, 0), b"vide", bytes(12), b"Screen\0"),
        information,
    )
    shape = UNIT_MATRIX + _words(size[0] << 16, size[1] << 16)
    track = _box(b"trak", _box(b"tkhd", _words(3, 0, 0, 1, 0, length), bytes(16), shape), media)
    rate_and_volume = _words(0x10000, 0x1000000, 0, 0)
    header = _box(b"mvhd", timing, rate_and_volume, UNIT_MATRIX, bytes(24), _words(2))
    return FILE_TYPE + _box(b"mdat", *frames) + _box(b"moov", header, track)


class Recording:
    """Films the screen for the length of a `with` statement."""

    def __init__(self, handset: Handset) -> None:
        self._handset = handset
        self._zoom = LONG_SIDE / max(handset.size)
        width, height = (round(side * self._zoom) for side in handset.size)
        self._size = width, height
        self._frames: list[tuple[float, bytes]] = []

    def __enter__(self) -> Self:
        self._started = time.monotonic()
        self._camera = asyncio.create_task(self._film())
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped = time.monotonic()
        self._camera.cancel()

    async def _film(self) -> None:
        shown, frame = None, b""
        while True:
            now, windows = time.monotonic(), self._handset.windows()
            changed = windows is not shown
            if changed:
                shown, frame = windows, await self._frame()
            if changed or now - self._frames[-1][0] >= 1:
                self._frames.append((now, frame))
            await asyncio.sleep(LOOK_EVERY_SECONDS)

    async def _frame(self) -> bytes:
        return await screenshot(self._handset, "JPEG", zoom=self._zoom)

    async def finished(self) -> bytes:
        frames = self._frames or [(self._started, await self._frame())]
        cuts = [self._started, *(at for at, _ in frames[1:]), self._stopped]
        marks = [round((cut - self._started) * TICKS_A_SECOND) for cut in cuts]
        ticks = [max(1, end - start) for start, end in itertools.pairwise(marks)]
        return mp4([frame for _, frame in frames], ticks, self._size)
