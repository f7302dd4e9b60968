"""One device's services behind the adb server: shell, raw output, files, installs and ports."""

import asyncio
import re
import shlex
import socket
import struct
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from podium_actors.bridges.adb import AdbServer, Pipe, too_long
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt, invalid
from podium_actors.runtime.files import explained
from podium_actors.runtime.processes import OUTPUT_CAP, Completed, decode
from podium_actors.runtime.threads import offload

_STDOUT, _STDERR, _EXIT = 1, 2, 3
# Before Android 7. A longer request makes the adb server abort, for all of its devices.
MAX_OLD_REQUEST = 4095
_SYNC_CHUNK = 64 * 1024
_FILE_CHUNK = 1024 * 1024
_PICTURE_CAP = 64 * 2**20
_TIDY_LIMIT_S = 3.0
_STATUS_MARK = "podium-status:"
_PID_MARK = "podium-pid:"
_PID_LINE = re.compile(rf"{_PID_MARK}(\d{{1,9}})\s".encode())

_Listener = Callable[[bytearray], None]  # hears all of the output so far, whenever more arrives


def command_line(*commands: Sequence[str]) -> str:
    """The device's shell parses the line again, so every word is quoted."""
    line = "; ".join(shlex.join(command) for command in commands)
    if "\0" in line:
        raise invalid("A NUL character cannot be sent to a device.", "Remove it from the text.")
    return line


class AdbDevice:
    def __init__(self, server: AdbServer, serial: str) -> None:
        self.server = server
        self.serial = serial
        self._transport = f"host:transport:{serial}"
        self._features: frozenset[str] | None = None

    async def features(self) -> frozenset[str]:
        if self._features is None:
            try:
                listed = await self.server.query(f"host-serial:{self.serial}:features", self.serial)
            except PodiumError as error:
                raise UndeliveredError.like(error) from None
            self._features = frozenset(listed.split(","))
        return self._features

    @asynccontextmanager
    async def pipe(self, service: str) -> AsyncIterator[Pipe]:
        if len(service.encode()) > MAX_OLD_REQUEST and "shell_v2" not in await self.features():
            raise too_long(MAX_OLD_REQUEST)
        async with self.server.pipe(self._transport, service, about=self.serial) as pipe:
            yield pipe

    async def connect_port(self, port: int) -> socket.socket:
        """A direct pipe to a port on the device, with no forward that could leak or clash."""
        return await self.server.connect(self._transport, f"tcp:{port}", about=self.serial)

    async def connect_socket(self, name: str) -> socket.socket:
        """The same, to an abstract Unix socket."""
        service = f"localabstract:{name}"
        return await self.server.connect(self._transport, service, about=self.serial)

    async def shell(self, *argv: str) -> Completed:
        return await self.script(argv)

    async def script(self, *commands: Sequence[str]) -> Completed:
        """Several commands in one shell. The status is the last one's."""
        return await self._run(command_line(*commands), lambda _: None)

    async def attend(self, argv: Sequence[str], identified: Callable[[int], None]) -> Completed:
        """Runs a long program, and tells `identified` its pid. Cancelling hangs up on it."""
        told = False

        def listen(stdout: bytearray) -> None:
            nonlocal told
            if not told and (match := _PID_LINE.search(stdout)):
                told = True
                identified(int(match[1]))

        # The inner shell becomes the program, and keeps its pid.
        inner = f"echo {_PID_MARK}$$; exec {command_line(argv)}"
        done = await self._run(command_line(["sh", "-c", inner]), listen)
        stdout = re.sub(rf"{_PID_MARK}\d+\n", "", done.stdout, count=1)
        return Completed(done.status, stdout, done.stderr)

    async def raw_output(self, *argv: str) -> bytes:
        """Unaltered bytes, and no status."""
        async with self.pipe(f"exec:{command_line(argv)}") as (reader, _):
            return await self._to_the_end(reader, _PICTURE_CAP)

    async def push(self, source: Path, remote: str) -> None:
        async with self.pipe("sync:") as (reader, writer):
            writer.write(_frame(b"SEND", f"{remote},{0o100644}".encode()))
            with suppress(ConnectionError):  # a device that is full hangs up, and says why below
                async for block in self._blocks(source):
                    for start in range(0, len(block), _SYNC_CHUNK):
                        writer.write(_frame(b"DATA", block[start : start + _SYNC_CHUNK]))
                    await writer.drain()
                writer.write(struct.pack("<4sI", b"DONE", int(time.time())))
            await self._sync_reply(reader, remote)

    async def file_size(self, remote: str) -> int:
        """Zero for a file that is not there."""
        async with self.pipe("sync:") as (reader, writer):
            writer.write(_frame(b"STAT", remote.encode()))
            return int.from_bytes((await reader.readexactly(16))[8:12], "little")

    async def pull(self, remote: str, target: Path) -> None:
        with explained("write", target):
            file = await offload(lambda: target.open("wb"), owner=self.serial)

        block = bytearray()

        def store() -> None:
            with explained("write", target):
                file.write(block)
                file.flush()
            block.clear()

        try:
            async with self.pipe("sync:") as (reader, writer):
                writer.write(_frame(b"RECV", remote.encode()))
                while data := await self._sync_reply(reader, remote):
                    block.extend(data)
                    if len(block) >= _FILE_CHUNK:
                        await offload(store, owner=self.serial)
                await offload(store, owner=self.serial)
        finally:
            with suppress(OSError):
                file.close()

    async def install(self, apk: Path) -> str:
        """Returns what the package manager said. `-t` admits the builds that an IDE makes."""
        if "abb_exec" not in await self.features():
            return await self._push_and_install(apk)
        with explained("read", apk):
            size = await offload(lambda: apk.stat().st_size, owner=self.serial)
        service = "abb_exec:" + "\0".join(["package", "install", "-S", str(size), "-r", "-t"])
        async with self.pipe(service) as (reader, writer):
            with suppress(ConnectionError):  # as in `push`
                async for block in self._blocks(apk):
                    writer.write(block)
                    await writer.drain()
            if not (said := decode(await self._to_the_end(reader, OUTPUT_CAP)).strip()):
                raise EOFError
            return said

    async def _push_and_install(self, apk: Path) -> str:
        remote = f"/data/local/tmp/podium-{time.time_ns()}.apk"
        try:
            await self.push(apk, remote)
            return (await self.shell("pm", "install", "-r", "-t", remote)).output
        finally:
            with suppress(PodiumError, TimeoutError):
                await asyncio.wait_for(self.shell("rm", "-f", remote), _TIDY_LIMIT_S)

    async def _run(self, line: str, listen: _Listener) -> Completed:
        if "shell_v2" not in await self.features():
            return await self._legacy_shell(line, listen)
        streams = {_STDOUT: bytearray(), _STDERR: bytearray()}
        async with self.pipe(f"shell,v2,raw:{line}") as (reader, _):
            while True:
                kind, size = struct.unpack("<BI", await reader.readexactly(5))
                self._within(OUTPUT_CAP, size + sum(map(len, streams.values())))
                data = await reader.readexactly(size)
                if kind == _EXIT:
                    stdout, stderr = (decode(bytes(stream)) for stream in streams.values())
                    return Completed(int.from_bytes(data[:1]), stdout, stderr)
                if kind in streams:
                    streams[kind] += data
                    listen(streams[_STDOUT])

    async def _legacy_shell(self, line: str, listen: _Listener) -> Completed:
        """Before Android 7 there is no status, and a lost link looks like the end of output."""
        async with self.pipe(f"shell:{line}; echo {_STATUS_MARK}$?") as (reader, _):
            text = decode(await self._to_the_end(reader, OUTPUT_CAP, listen))
            output, mark, status = text.rpartition(_STATUS_MARK)
            if not mark:
                raise EOFError
            return Completed(int(status), output)

    async def _blocks(self, source: Path) -> AsyncIterator[bytes]:
        def read(offset: int) -> bytes:
            with explained("read", source), source.open("rb") as file:
                file.seek(offset)
                return file.read(_FILE_CHUNK)

        sent = 0
        while block := await offload(lambda: read(sent), owner=self.serial):  # noqa: B023 - awaited at once
            sent += len(block)
            yield block

    async def _sync_reply(self, reader: asyncio.StreamReader, remote: str) -> bytes:
        kind, size = struct.unpack("<4sI", await reader.readexactly(8))
        if kind in (b"OKAY", b"DONE"):
            return b""
        self._within(_SYNC_CHUNK, size)
        data = await reader.readexactly(size)
        if kind != b"DATA":
            raise PodiumError(
                Code.COMMAND_FAILED,
                f"{self.serial} refused to transfer {remote}: {excerpt(decode(data))}.",
                "Check the free space on the device.",
            )
        return data

    async def _to_the_end(
        self, reader: asyncio.StreamReader, cap: int, listen: _Listener = lambda _: None
    ) -> bytes:
        output = bytearray()
        while chunk := await reader.read(_FILE_CHUNK):
            output += chunk
            self._within(cap, len(output))
            listen(output)
        return bytes(output)

    def _within(self, cap: int, size: int) -> None:
        if size > cap:
            raise PodiumError(
                Code.COMMAND_FAILED,
                f"{self.serial} sent more than the limit of {cap // 1024} KiB.",
                "Ask for less at a time.",
            )


def _frame(kind: bytes, data: bytes) -> bytes:
    return struct.pack("<4sI", kind, len(data)) + data
