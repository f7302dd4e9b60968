"""The second front: the phone's side of the wire, for a real adb server to connect to."""

import asyncio
import contextlib
import itertools
import secrets
import struct
from collections.abc import Callable
from functools import partial

from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.services import open_service
from podium_actors.sandbox.android.shell.process import decode
from podium_actors.sandbox.loop import PEER_GONE, Tasks

HEADER = struct.Struct("<4s5I")
VERSION = 0x01000001
MAX_PAYLOAD = 256 * 1024
AUTH_TOKEN, AUTH_SIGNATURE = 1, 2


class Stream:
    """One pipe. Each WRTE waits for the OKAY of the one before."""

    def __init__(self, send: Callable[[bytes, bytes], None], max_payload: int) -> None:
        self.reader = asyncio.StreamReader()
        self.send = send
        self._max_payload = max_payload
        self._unsent = bytearray()
        self._settled = asyncio.Event()
        self._settled.set()
        self._closed = False

    def write(self, data: bytes) -> None:
        if not self._closed:
            self._unsent += data
            if self._settled.is_set():
                self.acknowledged()

    async def drain(self) -> None:
        await self._settled.wait()

    def acknowledged(self) -> None:
        if self._unsent:
            self._settled.clear()
            self.send(b"WRTE", bytes(self._unsent[: self._max_payload]))
            del self._unsent[: self._max_payload]
        else:
            self._settled.set()

    def closed_by_peer(self) -> None:
        self._closed = True
        self._settled.set()
        self.reader.feed_eof()


class Connection:
    def __init__(self, device: Device, writer: asyncio.StreamWriter) -> None:
        self.tasks = Tasks()
        self._device = device
        self._writer = writer
        self._streams: dict[int, Stream] = {}
        self._ids = itertools.count(1)
        self._max_payload = 4096

    def _send(self, first: int, second: int, command: bytes, data: bytes = b"") -> None:
        # From this version on only the handshake is checksummed.
        checksum = sum(data) if command in {b"CNXN", b"AUTH"} else 0
        magic = int.from_bytes(command, "little") ^ 0xFFFFFFFF
        if not self._writer.is_closing():
            self._writer.write(
                HEADER.pack(command, first, second, len(data), checksum, magic) + data
            )

    def receive(self, command: bytes, first: int, second: int, data: bytes) -> None:
        state = self._device.state
        if state == "unauthorized":
            if command == b"CNXN" or (command, first) == (b"AUTH", AUTH_SIGNATURE):
                self._send(AUTH_TOKEN, 0, b"AUTH", secrets.token_bytes(20))
        elif state != "device":
            return
        elif command == b"CNXN":
            self._max_payload = min(second, MAX_PAYLOAD)
            self._send(VERSION, self._max_payload, b"CNXN", self._banner())
        elif command == b"OPEN":
            self.tasks.spawn(self._serve(first, decode(data.removesuffix(b"\0"))))
        elif stream := self._streams.get(second):
            if command == b"WRTE":
                stream.reader.feed_data(data)
                stream.send(b"OKAY", b"")
            elif command == b"OKAY":
                stream.acknowledged()
            elif command == b"CLSE":
                self._streams.pop(second).closed_by_peer()

    def _banner(self) -> bytes:
        names = (f"ro.product.{name}" for name in ("name", "model", "device"))
        properties = "".join(f"{name}={self._device.properties[name]};" for name in names)
        return f"device::{properties}features={','.join(self._device.features)}".encode()

    async def _serve(self, remote: int, request: str) -> None:
        if not (service := await open_service(self._device, request)):
            self._send(0, remote, b"CLSE")
            return
        local = next(self._ids)
        stream = self._streams[local] = Stream(
            partial(self._send, local, remote), self._max_payload
        )
        self._send(local, remote, b"OKAY")
        try:
            with contextlib.suppress(*PEER_GONE):
                await service(stream.reader, stream)
            await stream.drain()
        finally:
            if self._streams.pop(local, None):
                self._send(local, remote, b"CLSE")


async def serve_wire(
    device: Device, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    if not device.plugged:
        return
    device.pipes.adopt_current()
    connection = Connection(device, writer)
    try:
        while True:
            command, first, second, length, *_ = HEADER.unpack(
                await reader.readexactly(HEADER.size)
            )
            connection.receive(command, first, second, await reader.readexactly(length))
    finally:
        connection.tasks.cancel()
