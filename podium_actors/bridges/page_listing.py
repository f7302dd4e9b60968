"""The list of pages that an inspector's HTTP server gives."""

import asyncio
import functools
import socket
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from podium_actors.bridges.websocket import Dial
from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.actor import Actor
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.threads import preload

if TYPE_CHECKING:
    from podium_actors.bridges.http_pipes import HttpPipes

T = TypeVar("T")
LIMIT_S = 3.0
_KEPT_OPEN_S = 300.0


class ListOn(Message[bytes], frozen=True):
    socket: str


class SocketListings(Actor):
    """Keeps a pipe to each of a device's sockets: opening one costs more than the list."""

    def __init__(self, connect: Callable[[str], Awaitable[socket.socket]]) -> None:
        super().__init__()
        self._connect = connect
        self._servers: dict[str, HttpPipes] = {}

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        if isinstance(message, ListOn):
            self.answer_from_task(reply, lambda: self._list(message.socket))

    async def stopping(self) -> None:
        for http in list(self._servers.values()):
            await http.close()

    async def _list(self, name: str) -> bytes:
        if kept := self._servers.get(name):
            try:
                return await _fetch(name, kept, "/json/list")
            except UndeliveredError:  # its pipe may have been closed just then
                await self._forget(name)
        dial = functools.partial(self._connect, name)
        fresh = await _server(name, "http://localhost", _KEPT_OPEN_S, dial)
        try:
            return await _fetch(name, self._servers.setdefault(name, fresh), "/json/list")
        except UndeliveredError:
            await self._forget(name)
            raise

    async def _forget(self, name: str) -> None:
        if http := self._servers.pop(name, None):
            await http.close()


async def fetch_listing(peer: str, server: str, path: str) -> bytes:
    """Any failure is undelivered, so that the next route is tried."""
    http = await _server(peer, server.rstrip("/"), 0)
    try:
        return await _fetch(peer, http, path)
    finally:
        await http.close()


def decode_listing(peer: str, body: bytes, entry: type[T]) -> list[T]:
    try:
        return msgspec.json.decode(body.decode(errors="replace"), type=list[entry])  # type: ignore[valid-type]
    except (msgspec.DecodeError, RecursionError):
        raise unlisted(peer, "sent something other than a list of pages") from None


def unlisted(peer: str, what: str) -> UndeliveredError:
    return UndeliveredError(Code.UNSUPPORTED, f"{peer} {what}.", "Check that it is running.")


async def _server(peer: str, url: str, keep_s: float, dial: Dial | None = None) -> "HttpPipes":
    await preload("podium_actors.bridges.http_pipes")
    from podium_actors.bridges.http_pipes import HttpPipes  # noqa: PLC0415 - loaded just above

    return HttpPipes(peer, url, keep_s, dial)


async def _fetch(peer: str, http: "HttpPipes", path: str) -> bytes:
    try:
        async with asyncio.timeout(LIMIT_S):
            status, body = await http.request("GET", path)
    except (PodiumError, TimeoutError):
        raise unlisted(peer, "does not answer") from None
    if status != 200:
        raise unlisted(peer, f"answered {path} with status {status}")
    return body
