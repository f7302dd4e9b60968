"""MCP over stdin and stdout.

The SDK's own transport ignores a line that is not JSON, cannot be interrupted while it waits for
one, and spends three thread hops on every call.
"""

import asyncio
import codecs
import json
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import BinaryIO, Self

import anyio
from mcp import types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from podium_actors.app import running
from podium_actors.frontends.mcp_server import build_server
from podium_actors.settings import Settings

MAX_LINE_BYTES = 8 * 2**20
_READ_AHEAD = 64
_SIGNALS = [getattr(signal, n) for n in ("SIGTERM", "SIGINT", "SIGHUP") if hasattr(signal, n)]


class _Stream:
    """The part of the SDK's stream protocol that the two directions share."""

    async def aclose(self) -> None:
        pass

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass


class Outgoing(_Stream):
    """A thread writes, so that a client that is slow to read stalls no device."""

    def __init__(self, wire: BinaryIO) -> None:
        self._lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._pump, args=[wire], name="stdout", daemon=True)
        self._thread.start()

    async def send(self, item: SessionMessage, /) -> None:
        self._lines.put(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode())

    def reject(self, code: int, message: str, request_id: object = None) -> None:
        error = {"code": code, "message": message}
        self._lines.put(json.dumps({"jsonrpc": "2.0", "id": request_id, "error": error}).encode())

    def finish(self) -> None:
        self._lines.put(None)
        self._thread.join(timeout=2)

    def _pump(self, wire: BinaryIO) -> None:
        while (line := self._lines.get()) is not None:
            with suppress(OSError):  # the client has gone; the end of stdin follows
                wire.write(line + b"\n")
                wire.flush()


class Incoming(_Stream):
    """A thread reads, which works on pipes, files and consoles on every system."""

    def __init__(self, wire: BinaryIO, outgoing: Outgoing) -> None:
        self._outgoing = outgoing
        self._lines: asyncio.Queue[bytes] = asyncio.Queue()
        self._room = threading.Semaphore(_READ_AHEAD)
        self._loop = asyncio.get_running_loop()
        threading.Thread(target=self._pump, args=[wire], name="stdin", daemon=True).start()

    def end(self) -> None:
        self._deliver(b"")

    async def receive(self) -> SessionMessage:
        while line := await self._lines.get():
            self._room.release()
            if line.strip() and (message := self._parse(line.removeprefix(codecs.BOM_UTF8))):
                return SessionMessage(message)
        self.end()
        raise anyio.EndOfStream

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    def _pump(self, wire: BinaryIO) -> None:
        with suppress(OSError):
            while self._room.acquire() and (line := wire.readline(MAX_LINE_BYTES)):
                if len(line) == MAX_LINE_BYTES:
                    while line and not line.endswith(b"\n"):
                        line = wire.readline(MAX_LINE_BYTES)
                    limit = f"a message may have at most {MAX_LINE_BYTES // 2**20} MiB"
                    self._outgoing.reject(types.INVALID_REQUEST, f"Invalid request: {limit}.")
                    line = b"\n"
                self._deliver(line)
        self.end()

    def _deliver(self, line: bytes) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._lines.put_nowait, line)

    def _parse(self, line: bytes) -> types.JSONRPCMessage | None:
        with suppress(ValidationError):
            return types.JSONRPCRequest.model_validate_json(line)  # nearly every message
        request_id = _id_in(line)
        try:
            message = types.jsonrpc_message_adapter.validate_json(line, by_name=False)
        except ValidationError as error:
            if error.errors()[0]["type"] == "json_invalid":
                text = "Parse error: each line must be one JSON-RPC message in UTF-8."
                self._outgoing.reject(types.PARSE_ERROR, text, request_id)
                return None
        else:
            # A request with a bad id passes for a notification, and would never be answered.
            notification = isinstance(message, types.JSONRPCNotification)
            if not notification or getattr(message, "method", "").startswith("notifications/"):
                return message
        text = 'Invalid request: it needs "jsonrpc": "2.0", an id, a method and object params.'
        self._outgoing.reject(types.INVALID_REQUEST, text, request_id)
        return None


def _id_in(line: bytes) -> int | str | None:
    with suppress(ValueError, RecursionError, AttributeError):
        request_id = json.loads(line.decode(errors="replace")).get("id")
        if isinstance(request_id, int | str) and not isinstance(request_id, bool):
            return request_id
    return None


def _claim_wire() -> tuple[BinaryIO, BinaryIO]:
    """Takes the two streams for the protocol alone: any stray output now lands on stderr."""
    sys.stdout.flush()
    wire = os.fdopen(os.dup(0), "rb", closefd=False), os.fdopen(os.dup(1), "wb", closefd=False)
    with open(os.devnull, "rb") as nothing:  # noqa: PTH123 - a device, not a path
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return wire


def _on_signals(action: Callable[[], None]) -> None:
    for number in _SIGNALS:
        try:
            asyncio.get_running_loop().add_signal_handler(number, action)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: action())


async def serve(settings: Settings) -> None:
    """Until stdin closes or a signal arrives. Either way the tree stops, children first."""
    wire_in, wire_out = _claim_wire()
    outgoing = Outgoing(wire_out)
    incoming = Incoming(wire_in, outgoing)
    _on_signals(incoming.end)
    try:
        async with running(settings) as services:
            server = build_server(services)
            await server.run(incoming, outgoing, server.create_initialization_options())
    finally:
        outgoing.finish()
