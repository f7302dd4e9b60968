"""WebDriverAgent's HTTP server."""

import asyncio
import contextlib
import json
import re
from collections.abc import AsyncIterator
from http import HTTPStatus
from urllib.parse import parse_qsl, urlsplit

from podium_actors.sandbox.app.journal import Call
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.wda import elements, gestures, screen, sessions
from podium_actors.sandbox.ios.wda.routing import STATUSES, Agent, Json, Request, Route, WdaError
from podium_actors.sandbox.loop import HOST, Listener, Service, Tasks, Writer

ROUTES = [*gestures.routes, *screen.routes, *sessions.routes, *elements.routes]
CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
NOT_IN_OLD_RELEASES = re.compile(r"/rotation$|/element/active$|^/session/.*/wda/(un)?lock(ed)?$")


class Server:
    def __init__(self, device: Device) -> None:
        self.killed = asyncio.Event()
        self._device = device
        self._agent = Agent(device)
        self._main_queue = asyncio.Lock()
        self._connections = Tasks()
        self._ports = contextlib.ExitStack()

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """A device runs one test runner at a time, so this ends the one before."""
        device = self._device
        while device.agent:
            device.kill_agent()
            await asyncio.sleep(0.001)
        device.agent, device.session = self.killed, None
        try:
            with self._ports:
                yield
        finally:
            self._connections.cancel()
            device.agent = None

    async def listen(self, service: Service, port: int, *, on_host: bool) -> int:
        """A simulator shares the Mac's ports, and a phone has its own."""
        if not on_host:
            self._device.ports[port] = service
            self._ports.callback(self._device.ports.pop, port, None)
            return port
        listener = Listener(service)
        await listener.open(port)
        self._ports.callback(listener.close)
        return listener.port

    async def http(self, reader: asyncio.StreamReader, writer: Writer) -> None:
        self._connections.adopt_current()
        head = b""
        while b"\r\nconnection: close" not in head.lower():
            head = await reader.readuntil(b"\r\n\r\n")
            length = CONTENT_LENGTH.search(head)
            body = await reader.readexactly(int(length[1])) if length else b""
            await self._device.responsive.wait()
            method, target, *_ = head.decode("latin-1").split(" ", 2)
            status, value = await self._answer(method, target, body)
            encoded = value if isinstance(value, Json) else json.dumps(value)
            session = json.dumps(self._device.session)
            content = f'{{"value":{encoded},"sessionId":{session}}}'.encode()
            writer.write(
                b"HTTP/1.1 %d %s\r\nServer: WebDriverAgent/1.0\r\nContent-Length: %d\r\n"
                b"Content-Type: application/json;charset=UTF-8\r\n\r\n%s"
                % (status, HTTPStatus(status).phrase.encode(), len(content), content)
            )
            await writer.drain()

    async def _answer(self, method: str, target: str, body: bytes) -> tuple[int, object]:
        url, arguments = urlsplit(target), _arguments(body)
        name = f"{method} {re.sub(r'^/session/[^/]+', '', url.path) or '/session'}"
        self._device.journal.calls.add(Call(name, [arguments] if arguments else []))
        try:
            old = self._device.faults.old_wda and NOT_IN_OLD_RELEASES.search(url.path)
            route, parts = _route("" if old else method, url.path)
            request = Request(self._agent, arguments, dict(parse_qsl(url.query)), parts)
            # A request keeps its place in the queue even if its client has given up.
            async with self._main_queue if route.queued else contextlib.nullcontext():
                if parts.get("session") not in {None, self._device.session}:
                    raise WdaError("invalid session id", "Session does not exist")  # noqa: TRY301
                return 200, await route.endpoint(request)
        except WdaError as error:
            trace = "(\n\t0   CoreFoundation   0x00000001804c97d4 __exceptionPreprocess + 172\n)"
            value = {"error": error.error, "message": str(error), "traceback": trace}
            return STATUSES[error.error], value

    async def mjpeg(self, _reader: asyncio.StreamReader, _writer: Writer) -> None:
        """The video port is held, as a real agent holds it, but has no frames."""


def _arguments(body: bytes) -> dict[str, object]:
    with contextlib.suppress(ValueError):
        if isinstance(arguments := json.loads(body or b"{}"), dict):
            return arguments
    return {}


def _route(method: str, path: str) -> tuple[Route, dict[str, str]]:
    for route in ROUTES:
        if route.method == method and (match := route.pattern.fullmatch(path)):
            return route, match.groupdict()
    raise WdaError("unknown command", f"Unhandled endpoint: {path}")


async def start_detached(device: Device, port: int, owner: Tasks) -> str:
    """Serve on this host with no xcodebuild and, for a phone, as if through a relay."""
    server = Server(device)
    listening: asyncio.Future[int] = asyncio.get_running_loop().create_future()

    async def run() -> None:
        async with server.running():
            try:
                listening.set_result(await server.listen(server.http, port, on_host=True))
            except OSError as error:
                listening.set_exception(error)
            else:
                await server.killed.wait()

    owner.spawn(run())
    return f"http://{HOST}:{await listening}"
