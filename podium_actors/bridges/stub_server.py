"""A small HTTP/1.1 server on loopback. It uses h11, which loads ten times sooner than aiohttp."""

import asyncio
import itertools
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

import h11

from podium_actors.bridges.resident import LOOPBACK
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.stubs.book import Answer
from podium_actors.formats.traffic.bodies import body_of, bytes_of
from podium_actors.formats.traffic.exchange import Body, Exchange, header
from podium_actors.runtime.threads import preload

MAX_REQUEST = 64 * 2**20
_FORWARD_LIMIT_S = 60.0
_HOP_BY_HOP = ("host", "connection", "content-length", "transfer-encoding", "expect")

Responder = Callable[[Exchange], Awaitable[Answer | None]]  # None resets the connection


@asynccontextmanager
async def serving(respond: Responder, port: int) -> AsyncIterator[int]:
    """Gives the port, which for 0 is a free one."""
    clients: set[asyncio.Task[None]] = set()
    numbers = itertools.count(1)

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(_Client(reader, writer, next(numbers)).serve(respond))
        clients.add(task)
        task.add_done_callback(clients.discard)

    try:
        server = await asyncio.start_server(accept, LOOPBACK, port)
    except OSError as error:
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"The stub server cannot listen on port {port}: {error.strerror}.",
            "Stop what listens there, or give another stubServerPort.",
        ) from None
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in clients:
            task.cancel()
        await asyncio.gather(*clients, return_exceptions=True)


class _Client:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, n: int) -> None:
        self._reader = reader
        self._writer = writer
        self._name = f"stub-{n}"
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=2**18)

    async def serve(self, respond: Responder) -> None:
        try:
            while request := await self._request():
                if (answer := await respond(request)) is None:
                    self._writer.transport.abort()
                    return
                await self._send(answer, head_only=request.method == "HEAD")
                if self._http.our_state is not h11.DONE:
                    return
                self._http.start_next_cycle()
        except h11.RemoteProtocolError as error:
            with suppress(OSError, h11.LocalProtocolError):
                await self._send(Answer(error.error_status_hint), head_only=True)
        except (OSError, h11.LocalProtocolError):  # the latter for a header that was passed on
            pass
        finally:
            self._writer.close()

    async def _request(self) -> Exchange | None:
        head, body = None, bytearray()
        while not isinstance(event := self._http.next_event(), h11.EndOfMessage):
            if isinstance(event, h11.Request):
                head = event
            elif isinstance(event, h11.Data):
                body += event.data
                if len(body) > MAX_REQUEST:
                    raise h11.RemoteProtocolError("too large", 413)
            elif event is not h11.NEED_DATA:
                return None
            else:
                if self._http.they_are_waiting_for_100_continue:
                    self._write(h11.InformationalResponse(status_code=100, headers=[]))
                self._http.receive_data(await self._reader.read(2**16))
        if head is None:
            return None
        headers = tuple((k.decode(), v.decode(errors="replace")) for k, v in head.headers)
        target = head.target.decode()
        origin = f"http://{header(headers, 'host') or LOOPBACK}" if target.startswith("/") else ""
        return Exchange(
            id=self._name,
            url=origin + target,
            method=head.method.decode(),
            started_ms=time.time() * 1000,
            request_headers=headers,
            request_body=body_of(bytes(body)) if body else None,
        )

    async def _send(self, answer: Answer, *, head_only: bool) -> None:
        bodiless = answer.status in (204, 304)
        headers = [(k.encode(), v.strip().encode()) for k, v in answer.sendable_headers]
        headers += [] if bodiless else [(b"Content-Length", b"%d" % len(answer.body))]
        self._write(h11.Response(status_code=answer.status, headers=headers))
        if not (bodiless or head_only):
            self._write(h11.Data(data=answer.body))
        self._write(h11.EndOfMessage())
        await self._writer.drain()

    def _write(self, event: h11.Event) -> None:
        self._writer.write(self._http.send(event) or b"")


async def forward(request: Exchange, url: str) -> Answer:
    """What the server at `url` answers, as it answers it."""
    body = request.request_body or Body("")
    if body.truncated:
        return Answer(413, body=b"The request is too large to pass on.")
    await preload("aiohttp")
    import aiohttp  # noqa: PLC0415 - heavy
    from aiohttp.client import URL  # type: ignore[attr-defined]  # noqa: PLC0415

    try:
        async with (
            asyncio.timeout(_FORWARD_LIMIT_S),
            aiohttp.ClientSession(
                auto_decompress=False, skip_auto_headers=("Accept-Encoding", "Content-Type")
            ) as session,
            session.request(
                request.method,
                URL(url, encoded=True),  # or a signed query would be spelt anew
                headers=[(k, v) for k, v in request.request_headers if k not in _HOP_BY_HOP],
                data=bytes_of(body) or None,
                allow_redirects=False,
            ) as response,
        ):
            return Answer(response.status, tuple(response.headers.items()), await response.read())
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        return Answer(502, body=f"proxyBaseUrl did not answer: {type(error).__name__}".encode())
