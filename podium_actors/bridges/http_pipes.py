"""Kept-alive HTTP to one server. Heavy: load it with `preload`.

This is aiohttp's protocol and parser without its session, whose cookies, redirects and retries we
do not want, and which cost a quarter of a tap.
"""

import asyncio
import base64
import socket
from collections.abc import Awaitable, Callable
from urllib.parse import quote, unquote, urlsplit

from aiohttp import ClientError, EofStream
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError

from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.deadline import Alarms, now

BODY_CAP = 64 * 2**20
Dial = Callable[[], Awaitable[socket.socket]]


class HttpPipes:
    """Tells a request that never left (`UndeliveredError`) from one that may have landed."""

    def __init__(
        self, peer: str, base_url: str, keepalive_s: float, dial: Dial | None = None
    ) -> None:
        self._peer = peer
        self._url = url = urlsplit(base_url)
        self._keepalive_s = keepalive_s
        self._dial = dial
        self._idle = Alarms[ResponseHandler](ResponseHandler.close)
        self._closed = False
        # No Accept-Encoding: NanoHTTPD leaks memory when it compresses.
        self._headers = f"Host: {url.netloc.rpartition('@')[2]}\r\n"
        if url.username:
            secret = f"{unquote(url.username)}:{unquote(url.password or '')}".encode()
            self._headers += f"Authorization: Basic {base64.b64encode(secret).decode()}\r\n"

    async def request(self, method: str, path: str, json: bytes | None = None) -> tuple[int, bytes]:
        if (pipe := self._take_idle()) is None:  # not `or`: a pipe is an empty queue, and so false
            pipe = await self._open()
        reusable = False
        try:
            status, body = await self._exchange(
                pipe, self._head(method, path, json) + (json or b"")
            )
            reusable = not (pipe.should_close or self._closed)
        except (ClientError, HttpProcessingError, EofStream, OSError) as error:
            raise PodiumError(
                Code.LINK_LOST,
                f"The connection to {self._peer} was lost ({type(error).__name__}).",
                "Check that the device is connected, then try again.",
            ) from error
        finally:
            if reusable:
                self._idle.set(pipe, now() + self._keepalive_s)
            else:
                pipe.close()
        return status, body

    async def close(self) -> None:
        self._closed = True
        self._idle.close()
        while self._idle.due:
            self._idle.due.popitem()[0].close()

    def _head(self, method: str, path: str, json: bytes | None) -> bytes:
        # Part of a path may come from the server, such as a session's id.
        target = quote(self._url.path + path, safe="/?&=,%")
        head = f"{method} {target} HTTP/1.1\r\n{self._headers}"
        if json is not None:
            head += f"Content-Type: application/json\r\nContent-Length: {len(json)}\r\n"
        return f"{head}\r\n".encode()

    async def _exchange(self, pipe: ResponseHandler, request: bytes) -> tuple[int, bytes]:
        if pipe.transport is None:
            raise self._not_accepted()
        pipe.set_response_params(read_until_eof=True, read_bufsize=2**20)
        pipe.transport.write(request)
        message, content = await pipe.read()
        body = bytearray()
        while chunk := await content.readany():
            body += chunk
            if len(body) > BODY_CAP:
                raise PodiumError(
                    Code.COMMAND_FAILED,
                    f"{self._peer} sent more than {BODY_CAP // 2**20} MiB.",
                    "Take a screenshot instead.",
                )
        return message.code, bytes(body)

    def _take_idle(self) -> ResponseHandler | None:
        while self._idle.due:
            pipe, _ = self._idle.due.popitem()
            if pipe.is_connected() and not pipe.should_close:
                return pipe
            pipe.close()
        return None

    async def _open(self) -> ResponseHandler:
        loop, url = asyncio.get_running_loop(), self._url
        secure = url.scheme == "https"
        try:
            if self._dial:
                opening = loop.create_connection(
                    lambda: ResponseHandler(loop), sock=await self._dial()
                )
            else:
                host, port = url.hostname or "", url.port or (443 if secure else 80)
                opening = loop.create_connection(
                    lambda: ResponseHandler(loop), host, port, ssl=secure or None
                )
            return (await opening)[1]
        except (OSError, ValueError) as error:
            raise self._not_accepted() from error

    def _not_accepted(self) -> UndeliveredError:
        return UndeliveredError(
            Code.LINK_LOST, f"{self._peer} does not accept connections.", "Try again."
        )
