"""A driver's connection to AltTester Desktop, the relay that an instrumented game dials."""

import asyncio
import itertools
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

import msgspec

from podium_actors.bridges.cdp import decode_message
from podium_actors.bridges.resident import LOOPBACK, Link
from podium_actors.bridges.websocket import open_websocket
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.formats.engine import By, refusal, unreadable
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.ui.text import quoted

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

DEFAULT_APP = "__default__"
GAME_WAIT_S = 5.0  # a game that could not reach the relay dials again by itself
GREETING_WAIT_S = 5.0
_REDIAL_S = 0.25
_NO_GAME, _GAME_LEFT, _OTHER_DRIVERS = 4001, 4002, (4005, 4007, 4009)
_SET_UP = (
    "Start AltTester Desktop (PODIUM_ALTTESTER_PORT) and a build with its SDK, or have a WebGL "
    "page define window.__podiumEngine."
)


class Command(Message[Any], frozen=True):
    name: str
    parameters: Mapping[str, object] = {}
    gesture: bool = False  # answered twice: when it begins, and when it has been played


class _Frame(msgspec.Struct, rename="camel"):
    message_id: str | None = None
    is_notification: bool | None = None
    data: Any = None  # JSON text
    error: Any = None


def path_for(by: By, value: str) -> str:
    """Only a path is syntax. Anything else is escaped, so a name may hold a slash."""
    literal = re.sub(r"[\\/\[\]!]", r"\\\g<0>", value)
    return value if by == "path" else f"//*[@{by}={literal}]"


class AltTesterLink(Link):
    def __init__(
        self, port: int, app: str, platform: str, open_way: Callable[[], Awaitable[None]]
    ) -> None:
        """`open_way` is called if the game has not reached the relay."""
        super().__init__("AltTester")
        self._port, self._app, self._platform, self._open_way = port, app, platform, open_way
        self._socket: ClientConnection | None = None
        self._ids = itertools.count(1)
        self._waiting: dict[str, asyncio.Queue[_Frame]] = {}

    async def started(self) -> None:
        if not await self._register():
            await self._open_way()
            until = Deadline.after(GAME_WAIT_S)
            while not await self._register():
                if until.passed:
                    raise UndeliveredError(
                        Code.UNSUPPORTED,
                        f"No {self._platform} game named {quoted(self._app)} has joined AltTester.",
                        "Launch the instrumented build and keep it in front, or pass its appName. "
                        "On an iPhone, give the game this machine's address.",
                    )
                await until.nap(_REDIAL_S)
        self.spawn(self._listen())

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        if isinstance(message, Command):
            self.answer_from_task(reply, lambda: self._exchange(message))
        else:
            reply.set()

    async def stopping(self) -> None:
        await self._hang_up()

    def details(self) -> dict[str, object]:
        return {"app": self._app, "port": self._port}

    async def _register(self) -> bool:
        """False while the relay has no such game."""
        await self._hang_up()
        unknown = dict.fromkeys(("platformVersion", "deviceInstanceId", "appId"), "unknown")
        query = {"appName": self._app, "platform": self._platform, **unknown, "driverType": "SDK"}
        url = f"ws://{LOOPBACK}:{self._port}/altws?{urlencode(query)}"
        try:
            self._socket = await open_websocket(f"AltTester on port {self._port}", url)
        except UndeliveredError as error:
            raise UndeliveredError(Code.UNSUPPORTED, error.message, _SET_UP) from None
        # An old relay sends no greeting, and its own drivers go on without one.
        with suppress(TimeoutError):
            async with asyncio.timeout(GREETING_WAIT_S):
                while (text := await self._next()) is not None:
                    if b"driverRegistered" in text:
                        return True
            if self._socket.close_code in (_NO_GAME, _GAME_LEFT):
                return False
            raise UndeliveredError.like(self._closed())
        return True

    async def _listen(self) -> None:
        while (text := await self._next()) is not None:
            frame = read_frame(text)
            if not frame.is_notification and frame.message_id in self._waiting:
                self._waiting[frame.message_id].put_nowait(frame)
            await asyncio.sleep(0)  # a flood is always ready, and must not starve the loop
        # Not a crash: games are restarted all the time, and must not use up the restart budget.
        self.end(reason=self._lost(f"closed the connection ({self._why_closed()})"))

    async def _exchange(self, command: Command) -> object:
        number = str(next(self._ids))
        frames = self._waiting[number] = asyncio.Queue()
        try:
            await self._send(
                {**command.parameters, "commandName": command.name, "messageId": number}
            )
            result = data_of(command.name, await frames.get())
            # A gesture that takes no frame may be finished before its first answer.
            if command.gesture and "Finished" not in (
                result,
                data_of(command.name, await frames.get()),
            ):
                raise unreadable(f"{command.name} was never reported as finished")
            return result
        finally:
            del self._waiting[number]

    async def _send(self, message: Mapping[str, object]) -> None:
        from websockets.exceptions import ConnectionClosed  # noqa: PLC0415 - loaded by now

        try:
            if self._socket:
                await self._socket.send(msgspec.json.encode(message), text=True)
        except ConnectionClosed:
            raise self._lost("closed the connection") from None

    async def _next(self) -> bytes | None:
        from websockets.exceptions import ConnectionClosed  # noqa: PLC0415 - loaded by now

        with suppress(ConnectionClosed):
            return await self._socket.recv(decode=False) if self._socket else None
        return None

    async def _hang_up(self) -> None:
        if socket := self._socket:
            self._socket = None
            try:
                await socket.close()
            finally:
                socket.transport.abort()

    def _why_closed(self) -> str:
        code, reason = (
            (self._socket.close_code, self._socket.close_reason) if self._socket else (0, "")
        )
        return f"{code} {excerpt(reason or '', 120)}".strip()

    def _closed(self) -> PodiumError:
        if self._socket and self._socket.close_code in _OTHER_DRIVERS:
            return PodiumError(
                Code.BUSY,
                f"Another driver holds the game, so AltTester refused ours ({self._why_closed()}).",
                "Disconnect the other test run, or AltTester Desktop's own inspector.",
            )
        return PodiumError(Code.UNSUPPORTED, f"AltTester hung up ({self._why_closed()}).", _SET_UP)


def read_frame(text: bytes) -> _Frame:
    """What is no frame at all answers nothing."""
    try:
        return msgspec.convert(decode_message(text), _Frame)
    except msgspec.ValidationError:
        return _Frame()


def data_of(command: str, frame: _Frame) -> object:
    if frame.error:
        raise refusal(command, frame.error)
    if not isinstance(frame.data, str | None):
        raise unreadable("its data is not JSON text")
    try:
        return msgspec.json.decode(frame.data) if frame.data else None
    except (msgspec.DecodeError, RecursionError) as error:
        raise unreadable(error) from None
