"""adb's file transfer service."""

import asyncio
import posixpath
import stat
import struct
import time
from functools import lru_cache

from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.files import Files
from podium_actors.sandbox.android.shell.process import decode, encode
from podium_actors.sandbox.loop import Writer

FRAME = struct.Struct("<4sI")
CHUNK_LIMIT = 64 * 1024


class SyncError(Exception):
    pass


def _frame(kind: bytes, data: bytes = b"") -> bytes:
    return FRAME.pack(kind, len(data)) + data


async def serve_sync(device: Device, reader: asyncio.StreamReader, writer: Writer) -> None:
    try:
        while True:
            kind, length = FRAME.unpack(await reader.readexactly(FRAME.size))
            if kind == b"QUIT":
                return
            if length > 1024:
                raise SyncError("path too long")  # noqa: TRY301 - every failure is sent one way
            path = decode(await reader.readexactly(length))
            await device.responsive.wait()
            writer.write(await _answer(device.files, kind, path, reader))
            await writer.drain()
    except SyncError as error:
        writer.write(_frame(b"FAIL", encode(str(error))))


async def _answer(files: Files, kind: bytes, path: str, reader: asyncio.StreamReader) -> bytes:
    match kind:
        case b"STAT":
            return b"STAT" + _status(files, path)
        case b"LIST":
            entries = (
                b"DENT" + _status(files, f"{path}/{name}") + _frame(b"", encode(name))[4:]
                for name in files.names(path)
            )
            return b"".join(entries) + b"DONE" + bytes(16)
        case b"SEND":
            await _receive(files, path.rpartition(",")[0], reader)
            return _frame(b"OKAY")
        case b"RECV":
            try:
                data = files.read(path)
            except OSError as error:
                raise SyncError(f"open failed: {error.strerror}") from None
            chunks = (data[at : at + CHUNK_LIMIT] for at in range(0, len(data), CHUNK_LIMIT))
            return b"".join(_frame(b"DATA", chunk) for chunk in chunks) + _frame(b"DONE")
    raise SyncError(f"unknown command {kind[::-1].hex()}")


def _status(files: Files, path: str) -> bytes:
    if files.is_folder(path):
        return struct.pack("<III", stat.S_IFDIR | 0o771, 4096, int(time.time()))
    if files.is_file(path):
        return struct.pack("<III", stat.S_IFREG | 0o644, len(files.read(path)), int(time.time()))
    return bytes(12)


async def _receive(files: Files, path: str, reader: asyncio.StreamReader) -> None:
    chunks = []
    while True:
        kind, length = FRAME.unpack(await reader.readexactly(FRAME.size))
        if kind == b"DONE":
            break
        if kind != b"DATA":
            raise SyncError("invalid data message")
        if length > CHUNK_LIMIT:
            raise SyncError("oversize data message")
        chunks.append(await reader.readexactly(length))
    try:
        files.make_folders(posixpath.dirname(path))
        files.write(path, _shared(b"".join(chunks)))
    except OSError as error:
        raise SyncError(f"couldn't create file: {error.strerror}") from None


@lru_cache(maxsize=4)
def _shared(data: bytes) -> bytes:
    """One copy of a file, however many phones it is pushed to."""
    return data
