"""Stand-ins for programs on the host: real child processes whose work the sandbox does."""

import asyncio
import json
import os
import secrets
import shlex
import subprocess
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from podium_actors.sandbox import shim
from podium_actors.sandbox.loop import Listener, first_of


@dataclass(slots=True)
class Invocation:
    argv: list[str]
    env: dict[str, str]
    cwd: str
    link: asyncio.StreamWriter
    pid: int = 0
    stdin: asyncio.StreamReader = field(default_factory=asyncio.StreamReader)
    signal_handlers: dict[int, Callable[[], object]] = field(default_factory=dict)
    """A signal with no handler cancels the program, and the process dies of it."""

    def path(self, name: str) -> Path:
        return Path(self.cwd, name)

    def send(self, kind: bytes, data: bytes) -> None:
        self.link.write(shim.HEADER.pack(kind, len(data)) + data)

    def out(self, data: str | bytes) -> None:
        self.send(b"o", data.encode() if isinstance(data, str) else data)

    def err(self, data: str | bytes) -> None:
        self.send(b"e", data.encode() if isinstance(data, str) else data)


Program = Callable[[Invocation], Awaitable[int]]
"""Returns the exit status. It is cancelled if its process is killed."""


class Programs:
    def __init__(self) -> None:
        self.listener = Listener(self._serve)
        self._programs: dict[str, Program] = {}
        self._token = secrets.token_hex(16)

    def install(self, path: Path, program: Program) -> None:
        self._programs[path.name] = program
        port = str(self.listener.port)
        command = [sys.executable, "-I", "-S", shim.__file__, port, self._token, path.name]
        path.parent.mkdir(parents=True, exist_ok=True)
        if os.name == "nt":
            path.with_suffix(".cmd").write_text(f"@{subprocess.list2cmdline(command)} %*\n")
        else:
            path.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
            path.chmod(0o700)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        request = json.loads((await _frame(reader))[1])
        if request["token"] != self._token:
            return
        call = Invocation(
            request["argv"], request["env"], request["cwd"], writer, int(request["pid"])
        )

        async def run() -> None:
            call.send(b"x", bytes([await self._programs[call.argv[0]](call) & 0xFF]))

        await first_of(run(), _listen(reader, call))


async def _frame(reader: asyncio.StreamReader) -> tuple[bytes, bytes]:
    kind, length = shim.HEADER.unpack(await reader.readexactly(shim.HEADER.size))
    return kind, await reader.readexactly(length)


async def _listen(reader: asyncio.StreamReader, call: Invocation) -> None:
    while True:
        kind, data = await _frame(reader)
        if kind == b"i" and data:
            call.stdin.feed_data(data)
        elif kind == b"i":
            call.stdin.feed_eof()
        elif handler := call.signal_handlers.get(data[0]):
            handler()
        else:
            call.send(b"k", data)
            return
