"""MCP's Streamable HTTP.

The SDK serves it without state, so a client outlives a restart of the server and an abandoned
session costs nothing. A session's id only says whose call a cancellation means. Tool calls of the
revisions with a handshake are answered directly, as over stdio.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any

import msgspec
from aiohttp import web
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.types.version import HANDSHAKE_PROTOCOL_VERSIONS

from podium_actors.frontends.direct_calls import DirectCalls
from podium_actors.frontends.mcp_server import build_server
from podium_actors.frontends.over_http.asgi import through
from podium_actors.frontends.over_http.listener import Route
from podium_actors.frontends.over_http.messages import MAX_BODY_BYTES, deliver, read_json_text
from podium_actors.tools.context import Services

HEARTBEAT_S = 15.0  # clients and proxies give up on a connection that stays silent
_SESSION = "Mcp-Session-Id"
_STREAM = {"Content-Type": "text/event-stream", "Cache-Control": "no-cache, no-transform"}
_ANSWER = b'{"jsonrpc":"2.0","id":'


class _Head(msgspec.Struct):
    method: str = ""
    params: Any = None


_decode_head = msgspec.json.Decoder(_Head).decode


class _Endpoint:
    def __init__(self, services: Services, sdk: StreamableHTTPSessionManager) -> None:
        self._services = services
        self._sdk = sdk
        self._sessions: dict[DirectCalls, str | None] = {}  # of the calls that are running

    async def post(self, request: web.BaseRequest) -> web.StreamResponse:
        body = await read_json_text(request)
        if _is_ordinary(request) and (outbox := self._start(body, request.headers.get(_SESSION))):
            return await _relay(outbox, request)
        headers = {}
        with suppress(msgspec.DecodeError, RecursionError, UnicodeError):
            match _decode_head(body):
                case _Head("initialize"):
                    headers[_SESSION] = secrets.token_hex(16)
                case _Head("notifications/cancelled", {"requestId": request_id}):
                    self._cancel(request.headers.get(_SESSION), request_id)
        return await through(self._sdk.handle_request, request, body, headers)

    def _start(self, body: bytes, session: str | None) -> "asyncio.Queue[bytes | None] | None":
        """The call is not its request's: as the protocol says, a hang-up does not cancel it."""
        outbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        calls = DirectCalls(self._services, outbox.put_nowait)
        if not (task := calls.start(body)):
            return None

        def ended(_: object) -> None:
            del self._sessions[calls]
            outbox.put_nowait(None)

        self._sessions[calls] = session
        task.add_done_callback(ended)
        return outbox

    def _cancel(self, session: str | None, request_id: object) -> None:
        for calls, owner in self._sessions.items():
            if session and owner == session:
                calls.cancel(request_id)

    async def close(self) -> None:
        await asyncio.gather(*(calls.close() for calls in list(self._sessions)))


def _is_ordinary(request: web.BaseRequest) -> bool:
    """Any other request is the SDK's to serve or refuse."""
    version, accepted = (
        request.headers.get("MCP-Protocol-Version"),
        request.headers.get("Accept", ""),
    )
    return (
        (version is None or version in HANDSHAKE_PROTOCOL_VERSIONS)
        and request.content_type == "application/json"
        and (
            "*/*" in accepted
            or ("application/json" in accepted and "text/event-stream" in accepted)
        )
    )


async def _relay(
    outbox: "asyncio.Queue[bytes | None]", request: web.BaseRequest
) -> web.StreamResponse:
    """Plain JSON, unless there is progress to report or the answer is long in coming."""
    stream = None
    while True:
        message: bytes | None = b""
        with suppress(TimeoutError):
            async with asyncio.timeout(HEARTBEAT_S):
                message = await outbox.get()
        if stream is None:
            if message and message.startswith(_ANSWER):
                return web.Response(body=message, content_type="application/json")
            stream = web.StreamResponse(headers=_STREAM)
            await stream.prepare(request)
        if message is None:
            return stream
        event = b"event: message\ndata: %b\n\n" % message if message else b": working\n\n"
        await deliver(request, stream.write(event), len(event))


@asynccontextmanager
async def mcp_routes(services: Services) -> AsyncIterator[Mapping[str, Route]]:
    sdk = StreamableHTTPSessionManager(
        build_server(services), stateless=True, max_request_body_size=2 * MAX_BODY_BYTES
    )
    endpoint = _Endpoint(services, sdk)
    started, stop = asyncio.Event(), asyncio.Event()

    async def run_sdk() -> None:
        """In a task of its own, so that its cancel scope does not enclose our caller."""
        async with sdk.run():
            started.set()
            await stop.wait()

    running = asyncio.create_task(run_sdk())
    try:
        await started.wait()
        yield dict.fromkeys(("/mcp", "/mcp/"), Route("POST", endpoint.post))
    finally:
        await endpoint.close()
        stop.set()
        await running
