"""The port, and connections that cannot hold it hostage."""

import asyncio
import errno
import logging
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from http import HTTPStatus
from typing import cast

from aiohttp import web

from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.frontends.over_http import messages
from podium_actors.frontends.over_http.gate import Gate
from podium_actors.frontends.over_http.messages import RefusalError, deliver, rpc_error

MAX_CONNECTIONS = 4096
_IDLE_S = 120.0
_PARTING_S = 0.5
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}
logger = logging.getLogger(__name__)
# aiohttp logs a malformed request with its bytes, which may hold the token. Its sender is told.
_unheard = logging.getLogger(f"{__name__}.aiohttp")
_unheard.disabled = True


@dataclass(frozen=True)
class Route:
    method: str
    handle: Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]
    public: bool = False  # it holds nothing of the user's, so it needs no token


class _Connection(web.RequestHandler):
    """aiohttp itself waits for the end of a request's headers for ever."""

    answering = False
    _patience: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._await_headers()

    def data_received(self, data: bytes) -> None:
        if data and not (self.answering or self._patience):
            self._await_headers()
        super().data_received(data)

    def connection_lost(self, exc: BaseException | None) -> None:
        self.stop_waiting()
        super().connection_lost(exc)

    def stop_waiting(self) -> None:
        if self._patience:
            self._patience.cancel()
        self._patience = None

    def _await_headers(self) -> None:
        self._patience = asyncio.get_running_loop().call_later(messages.PATIENCE_S, self._give_up)

    def _give_up(self) -> None:
        message = f"No whole request came within {messages.PATIENCE_S:g} s."
        if self.transport:
            _turn_away(self.transport, RefusalError(408, message, "Send the headers at once."))


class _Surplus(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        message = f"{MAX_CONNECTIONS} connections are open already."
        refusal = RefusalError(503, message, "Reuse connections, and try again.")
        _turn_away(cast("asyncio.Transport", transport), refusal)


def _turn_away(transport: asyncio.Transport, refusal: RefusalError) -> None:
    status, body = HTTPStatus(refusal.response.status), cast("bytes", refusal.response.body)
    head = (
        f"HTTP/1.1 {status.value} {status.phrase}\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    transport.write(head.encode() + body)
    # Closing at once, with unread bytes, would reset it before the answer is read.
    transport.pause_reading()
    transport.write_eof()
    asyncio.get_running_loop().call_later(_PARTING_S, transport.abort)


class _Site:
    def __init__(self, gate: Gate, routes: Mapping[str, Route]) -> None:
        self._gate = gate
        self._routes = routes

    async def serve(self, request: web.BaseRequest) -> web.StreamResponse:
        connection = cast("_Connection", request.protocol)
        connection.stop_waiting()
        connection.answering = True
        response = await self._answer(request)
        if isinstance(response, web.Response):
            response.headers.update(_HEADERS)
            if not request.content.is_eof():
                response.force_close()
            with suppress(ConnectionError):
                await response.prepare(request)
                await deliver(request, response.write_eof(), response.content_length or 0)
        connection.answering = not request.content.is_eof()  # then aiohttp drains it and closes
        return response

    async def _answer(self, request: web.BaseRequest) -> web.StreamResponse:
        try:
            return await self._route(request).handle(request)
        except RefusalError as refusal:
            return refusal.response
        except PodiumError as error:
            status = 404 if error.code is Code.NOT_FOUND else 400
            return RefusalError(status, error.message, error.remediation).response
        except ConnectionError:
            raise
        except Exception:
            logger.exception("%s could not be answered", request.path)
            message = "Internal error, which is a bug in podium-actors. See the server's stderr."
            return rpc_error(500, messages.INTERNAL, message)

    def _route(self, request: web.BaseRequest) -> Route:
        self._gate.check_site(request)
        route = self._routes.get(request.path)
        if not (route and route.public):
            self._gate.check_token(request)
        if route is None:
            paths = ", ".join(path for path in self._routes if not path.startswith("/api/"))
            raise RefusalError(404, "There is nothing at this path.", f"Use one of {paths}.")
        if route.method != ("GET" if request.method == "HEAD" else request.method):
            message = f"{request.path} does not take {request.method}."
            raise RefusalError(405, message, f"Use {route.method}.", {"Allow": route.method})
        return route


@asynccontextmanager
async def listening(gate: Gate, port: int, routes: Mapping[str, Route]) -> AsyncIterator[str]:
    """Gives the base URL. A handler is cancelled when its client hangs up."""
    loop = asyncio.get_running_loop()
    site = web.Server(_Site(gate, routes).serve, handler_cancellation=True)

    def accept() -> asyncio.Protocol:
        if len(site.connections) >= MAX_CONNECTIONS:
            return _Surplus()
        return _Connection(
            site,
            loop=loop,
            keepalive_timeout=_IDLE_S,
            logger=_unheard,
            access_log=_unheard,
            auto_decompress=False,
        )

    address = "127.0.0.1" if gate.address.lower() == "localhost" else gate.address
    try:
        server = await loop.create_server(accept, address, port, backlog=1024)
    except (OSError, UnicodeError) as error:
        raise _cannot_listen(address, port, error) from None
    try:
        shown = f"[{address}]" if ":" in address else address
        yield f"http://{shown}:{server.sockets[0].getsockname()[1]}"
    finally:
        server.close()
        site.pre_shutdown()
        await site.shutdown(_PARTING_S)


def _cannot_listen(address: str, port: int, error: Exception) -> PodiumError:
    number = getattr(error, "errno", None) or 0
    if number == errno.EADDRINUSE:
        message = f"Port {port} of {address} is in use."
        return invalid(message, "Stop the program that has it, or choose another port.")
    why = os.strerror(number) if number > 0 else "it is no address of this machine"
    message = f"Cannot listen on port {port} of {address!r}: {why}."
    return invalid(message, "Choose an address of this machine, and a port above 1023.")
