"""Kept-alive HTTP over sockets that someone else opens. Heavy: load it with `preload`."""

import asyncio
import socket
from collections.abc import Awaitable, Callable

import aiohttp
from aiohttp.client_proto import ResponseHandler

from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt

BODY_CAP = 64 * 2**20
Dial = Callable[[], Awaitable[socket.socket]]

_NO_LIMIT = aiohttp.ClientTimeout()
_JSON = {"Content-Type": "application/json"}


class _PipeConnector(aiohttp.BaseConnector):
    def __init__(self, dial: Dial, keepalive_s: float) -> None:
        super().__init__(keepalive_timeout=keepalive_s, limit=0)
        self._dial = dial

    async def _create_connection(self, *_: object, **__: object) -> ResponseHandler:
        sock = await self._dial()
        return (await asyncio.get_running_loop().create_connection(self._factory, sock=sock))[1]


class HttpPipes:
    """Tells a request that never left (`UndeliveredError`) from one that may have landed."""

    def __init__(
        self, peer: str, base_url: str, keepalive_s: float, dial: Dial | None = None
    ) -> None:
        self._peer = peer
        self._base_url = base_url
        self._session = aiohttp.ClientSession(
            connector=_PipeConnector(dial, keepalive_s)
            if dial
            else aiohttp.TCPConnector(keepalive_timeout=keepalive_s),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=_NO_LIMIT,
            # NanoHTTPD leaks memory when it compresses.
            skip_auto_headers=("Accept", "Accept-Encoding", "User-Agent"),
            read_bufsize=2**20,
        )

    async def request(self, method: str, path: str, json: bytes | None = None) -> tuple[int, bytes]:
        try:
            async with self._session.request(
                method,
                self._base_url + path,
                data=json,
                headers=None if json is None else _JSON,
                allow_redirects=False,
            ) as response:
                body = bytearray()
                while chunk := await response.content.readany():
                    body += chunk
                    if len(body) > BODY_CAP:
                        raise PodiumError(
                            Code.COMMAND_FAILED,
                            f"{self._peer} sent more than {BODY_CAP // 2**20} MiB.",
                            "Take a screenshot instead.",
                        )
                return response.status, bytes(body)
        except aiohttp.ClientConnectorError as error:
            raise UndeliveredError(
                Code.LINK_LOST, f"{self._peer} does not accept connections.", "Try again."
            ) from error
        except (aiohttp.ClientError, OSError) as error:
            raise PodiumError(
                Code.LINK_LOST,
                f"The connection to {self._peer} was lost ({excerpt(type(error).__name__)}).",
                "Check that the device is connected, then try again.",
            ) from error

    async def close(self) -> None:
        await self._session.close()
