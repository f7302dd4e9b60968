"""Two ways to drive the product in a test: in this process, and over stdio."""

import asyncio
import itertools
import json
import os
import sys
import time
from contextlib import asynccontextmanager, suppress

from podium_actors.app import running
from podium_actors.settings import Settings
from podium_actors.tools.dispatch import Call, dispatch

APP = "dev.podium.demo"
SERVER = [sys.executable, "-m", "podium_actors"]
_INHERITED = ("SYSTEMROOT", "TMPDIR", "TEMP", "LANG")


def environment(sandbox_env, state_dir, **settings):
    """Sees only what the test set up: none of the developer's programs, devices or settings."""
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return {"PATH": "", **inherited, "PODIUM_STATE_DIR": str(state_dir), **sandbox_env, **settings}


async def eventually(condition, timeout=10):
    """Polls a function, or a coroutine function, until it gives something true."""
    deadline = time.monotonic() + timeout
    while True:
        result = condition()
        if result := (await result if asyncio.iscoroutine(result) else result):
            return result
        assert time.monotonic() < deadline, "the condition never held"
        await asyncio.sleep(0.01)


class Caller:
    async def call(self, tool, /, **arguments):
        """The payload, and whether it is a tool error."""
        raise NotImplementedError

    async def ok(self, tool, /, **arguments):
        payload, is_error = await self.call(tool, **arguments)
        assert not is_error, payload
        assert payload["status"] == "ok", payload
        return payload

    async def error(self, tool, /, **arguments):
        payload, is_error = await self.call(tool, **arguments)
        assert is_error, payload
        assert payload["error"]["remediation"]
        assert payload["error"]["code"] != "INTERNAL", payload
        return payload["error"]

    def on(self, device):
        return OnDevice(self, device)


class OnDevice(Caller):
    """Calls that name one stand-in, which is `device`."""

    def __init__(self, server, device):
        self.server = server
        self.device = device

    async def call(self, tool, /, **arguments):
        return await self.server.call(tool, udid=self.device.id, **arguments)

    @property
    def hits(self):
        """What the touches that reached the device landed on."""
        return [touch.id or touch.label for touch in self.device.journal.touches]


class InProcess(Caller):
    def __init__(self, services):
        self.services = services

    async def answer(self, tool, /, **arguments):
        return await dispatch(Call(tool, arguments), self.services)

    async def call(self, tool, /, **arguments):
        answer = await self.answer(tool, **arguments)
        return answer.payload, answer.is_error


@asynccontextmanager
async def in_process(env):
    async with running(Settings.load(env)) as services:
        yield InProcess(services)


class OverStdio(Caller):
    """A bare JSON-RPC client, which fails on anything on stdout that is not protocol."""

    def __init__(self, process):
        self.process = process
        self.unsolicited = asyncio.Queue()
        self._ids = itertools.count(1)
        self._waiting = {}
        self.reader = asyncio.create_task(self._read())

    def send(self, message):
        line = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.process.stdin.write(line + b"\n")

    def request(self, method, params=None):
        """A future of the response, with the request's number as `id`."""
        number, future = next(self._ids), _Pending()
        future.id, self._waiting[number] = number, future
        self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params or {}})
        return future

    def notify(self, method, params=None):
        self.send({"jsonrpc": "2.0", "method": method, "params": params or {}})

    async def call(self, tool, /, **arguments):
        result = (await self.request("tools/call", {"name": tool, "arguments": arguments}))[
            "result"
        ]
        payload = json.loads(result["content"][0]["text"])
        assert result.get("structuredContent", payload) == payload
        return payload, result.get("isError", False)

    async def _read(self):
        try:
            while line := await self.process.stdout.readline():
                message = json.loads(line)
                assert message["jsonrpc"] == "2.0"
                if future := self._waiting.pop(message.get("id"), None):
                    future.cancelled() or future.set_result(message)
                else:
                    self.unsolicited.put_nowait(message)
        finally:
            for future in self._waiting.values():
                future.cancel()


class _Pending(asyncio.Future):
    id = 0


@asynccontextmanager
async def over_stdio(env, command=SERVER, stderr=None):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        *command, stdin=pipe, stdout=pipe, stderr=stderr, env=env, limit=2**26
    )
    client = OverStdio(process)
    try:
        hello = {"name": "test", "version": "0"}
        params = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": hello}
        await client.request("initialize", params)
        client.notify("notifications/initialized")
        yield client
    finally:
        process.stdin.close()
        try:
            await asyncio.wait_for(process.wait(), 30)
        finally:
            with suppress(ProcessLookupError):
                process.kill()
        await client.reader
