"""The relay's sockets. Heavy: load it with `preload`."""

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from aiohttp import WSMsgType, web

from podium_actors.bridges.cdp import decode_message
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid
from podium_actors.formats.relay_frames import PONG, Heartbeat, Hello, Outcome, frame_of, task_frame

MAX_MESSAGE = 2**20
MAX_TASK = 900_000
SILENCE_LIMIT_S = 180.0
_GOING_AWAY = 1001
_REPLACED = 4000  # an SDK never dials again after this, and some quit their app
_CLOSE_LIMIT_S = 1.0

# aiohttp would log the first line of a malformed request, and with it a token.
_UNHEARD = logging.getLogger(f"{__name__}.http")
_UNHEARD.disabled = True


class AppLink:
    """One connection of one app."""

    def __init__(self, instance: str | None, request: web.BaseRequest) -> None:
        self.instance = instance
        self.hello: Hello | None = None
        self.socket = web.WebSocketResponse(
            timeout=_CLOSE_LIMIT_S,
            receive_timeout=SILENCE_LIMIT_S,
            compress=False,
            max_msg_size=MAX_MESSAGE + 1,
        )
        self._request = request
        self._waiting: dict[str, asyncio.Future[Outcome | PodiumError]] = {}

    async def run(self, name: str, payload: dict[str, Any]) -> Outcome:
        """Sends it once. Cancel it, and its late result is ignored."""
        request_id = secrets.token_hex(8)
        try:
            frame = task_frame(request_id, name, payload)
        except (ValueError, RecursionError, OverflowError):
            raise invalid("The payload cannot be written as JSON.", "Simplify it.") from None
        if len(frame) > MAX_TASK:
            raise invalid(
                f"The task has {len(frame):,} bytes, and the limit is {MAX_TASK:,}.",
                "Send a smaller payload.",
            )
        if self.socket.closed:
            raise UndeliveredError.like(self._lost())
        answer = self._waiting[request_id] = asyncio.Future[Outcome | PodiumError]()
        try:
            await self.socket.send_frame(frame, WSMsgType.TEXT)
            outcome = await answer
        except ConnectionError:
            raise self._lost() from None
        finally:
            del self._waiting[request_id]
        if isinstance(outcome, PodiumError):
            raise outcome
        return outcome

    async def serve(self) -> None:
        try:
            async for message in self.socket:
                if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                    data = message.data
                    await self._heard(data.encode() if isinstance(data, str) else data)
                    await asyncio.sleep(0)  # a flood is always ready, and must not starve the loop
        except (TimeoutError, ConnectionError):
            await self.close(_GOING_AWAY, "silent for too long")
        finally:
            self._fail_calls()

    async def close(self, code: int, reason: str) -> None:
        self.hello = None
        self._fail_calls()
        try:
            async with asyncio.timeout(_CLOSE_LIMIT_S):
                await self.socket.close(code=code, message=reason.encode())
        except TimeoutError:  # a suspended app reads nothing
            if transport := self._request.transport:
                transport.abort()

    async def _heard(self, data: bytes) -> None:
        match frame := frame_of(decode_message(data)):
            case Hello():
                self.hello = frame
            case Heartbeat():
                await self.socket.send_str(PONG)
            case Outcome() if (answer := self._waiting.get(frame.request_id)) and not answer.done():
                answer.set_result(frame)

    def _fail_calls(self) -> None:
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_result(self._lost())

    def _lost(self) -> PodiumError:
        if getattr(self.socket.exception(), "code", self.socket.close_code) == 1009:
            return PodiumError(
                Code.COMMAND_FAILED,
                "The app sent a message of more than 1 MiB, and was disconnected.",
                "The task may have run. Ask for less, once the app has dialled again.",
            )
        return PodiumError(
            Code.LINK_LOST, "The app's connection to the relay was lost.", "Try again."
        )


class RelayServer:
    def __init__(self, tokens: Callable[[], Awaitable[Mapping[str, str]]]) -> None:
        self.links: dict[str, AppLink] = {}
        self.port = 0
        self._tokens = tokens
        self._http = web.Server(self._admit, logger=_UNHEARD, access_log=None)
        self._listener: asyncio.Server | None = None
        self._closing: set[asyncio.Task[None]] = set()

    async def listen(self, host: str, port: int) -> None:
        try:
            self._listener = await asyncio.get_running_loop().create_server(self._http, host, port)
        except OSError as error:
            raise PodiumError(
                Code.COMMAND_FAILED,
                f"The relay cannot listen on {host}:{port}: {error.strerror}.",
                "Give another port, end what holds this one, or correct PODIUM_RELAY_HOST.",
            ) from None
        self.port = self._listener.sockets[0].getsockname()[1]

    async def close(self) -> None:
        if self._listener:
            self._listener.close()
        farewells = (link.close(_GOING_AWAY, "relay stopped") for link in self.links.values())
        await asyncio.gather(*farewells, *self._closing)
        await self._http.shutdown(0.2)

    async def _admit(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.path != "/ws":
            return web.Response(status=404)
        offered = request.query.get("token", "").encode(errors="replace")
        tokens = await self._tokens()
        apps = [app for app, t in tokens.items() if secrets.compare_digest(t.encode(), offered)]
        if not apps:
            return web.Response(status=401)
        link = AppLink(request.query.get("instance"), request)
        if not link.socket.can_prepare(request).ok:
            return web.Response(status=426)
        with suppress(ConnectionError):
            await link.socket.prepare(request)
            await self._seat(apps[0], link)
        return link.socket

    async def _seat(self, app: str, link: AppLink) -> None:
        if old := self.links.get(app):
            same = bool(link.instance) and link.instance == old.instance
            task = asyncio.create_task(old.close(_GOING_AWAY if same else _REPLACED, "replaced"))
            self._closing.add(task)
            task.add_done_callback(self._closing.discard)
        self.links[app] = link
        try:
            await link.serve()
        finally:
            if self.links.get(app) is link:
                del self.links[app]
