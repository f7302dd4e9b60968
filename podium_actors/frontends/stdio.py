"""MCP over stdin and stdout.

The SDK's own transport ignores a line that is not JSON, cannot be interrupted while it waits for
one, and spends three thread hops on every call.
"""

import asyncio
import codecs
import json
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Self

import anyio
from mcp import types
from mcp.shared.message import SessionMessage
from pydantic import ValidationError

from podium_actors.app import running
from podium_actors.frontends.dashboard.beside import dashboard_beside
from podium_actors.frontends.direct_calls import DirectCalls
from podium_actors.frontends.mcp_server import build_server
from podium_actors.frontends.wire import MAX_LINE_BYTES, LineReader, LineWriter, claim_wire
from podium_actors.settings import Settings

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
    def __init__(self, writer: LineWriter, direct: DirectCalls) -> None:
        self._writer = writer
        self._direct = direct

    async def send(self, item: SessionMessage, /) -> None:
        # Only the answer to `initialize` has this key.
        self._direct.greeted |= "protocolVersion" in getattr(item.message, "result", ())
        self._writer.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode())

    def reject(self, code: int, message: str, request_id: object = None) -> None:
        error = {"code": code, "message": message}
        self._writer.write(
            json.dumps({"jsonrpc": "2.0", "id": request_id, "error": error}).encode()
        )

    def reject_long_line(self) -> None:
        limit = f"a message may have at most {MAX_LINE_BYTES // 2**20} MiB"
        self.reject(types.INVALID_REQUEST, f"Invalid request: {limit}.")


class Incoming(_Stream):
    def __init__(self, reader: LineReader, outgoing: Outgoing, direct: DirectCalls) -> None:
        self._reader = reader
        self._direct = direct
        self._outgoing = outgoing

    async def receive(self) -> SessionMessage:
        while (line := await self._reader.lines.get()) is not None:
            line = line.removeprefix(codecs.BOM_UTF8)
            if line.strip() and not self._direct.takes(line) and (message := self._parse(line)):
                match message:
                    case types.JSONRPCNotification(
                        method="notifications/cancelled", params=dict(p)
                    ):
                        self._direct.cancel(p.get("requestId"))
                return SessionMessage(message)
        self._reader.end()  # for whoever asks next
        raise anyio.EndOfStream

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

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


def on_signals(action: Callable[[], None]) -> None:
    for number in _SIGNALS:
        try:
            asyncio.get_running_loop().add_signal_handler(number, action)
        except NotImplementedError:  # Windows
            signal.signal(number, lambda *_: action())


async def serve(settings: Settings) -> None:
    """Until stdin closes or a signal arrives. Either way the tree stops, children first."""
    wire_in, wire_out = claim_wire()
    writer = LineWriter(wire_out)
    async with running(settings) as services, dashboard_beside(services):
        direct = DirectCalls(services, writer.write)
        outgoing = Outgoing(writer, direct)
        reader = LineReader(wire_in, direct.takes, outgoing.reject_long_line)
        on_signals(reader.end)
        server = build_server(services)
        try:
            await server.run(
                Incoming(reader, outgoing, direct), outgoing, server.create_initialization_options()
            )
        finally:
            await direct.close()
    if not writer.drained(timeout=2):
        os._exit(0)  # the client no longer reads, and Python would wait for the writer for ever
