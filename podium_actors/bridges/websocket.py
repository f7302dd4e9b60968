"""A WebSocket client on any stream: a TCP port, or a pipe that `dial` opens."""

import asyncio
import socket
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from podium_actors.errors import Code, UndeliveredError, excerpt
from podium_actors.runtime.threads import preload

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

MESSAGE_CAP = 64 * 2**20
Dial = Callable[[], Awaitable[socket.socket]]
_OPEN_LIMIT_S = 10.0


async def open_websocket(
    peer: str, url: str, *, dial: Dial | None = None, origin: str | None = None
) -> "ClientConnection":
    """It uses no proxy and follows no redirect. Any failure is LINK_LOST, undelivered."""
    await preload("websockets.asyncio.client")
    from websockets.asyncio.client import connect  # noqa: PLC0415 - heavy
    from websockets.exceptions import WebSocketException  # noqa: PLC0415

    try:
        async with asyncio.timeout(_OPEN_LIMIT_S):
            return await connect(
                url,
                sock=await (dial() if dial else _dial_tcp(url)),
                additional_headers={"Origin": origin} if origin else None,
                proxy=None,
                compression=None,
                open_timeout=None,
                ping_interval=None,
                close_timeout=0.5,
                max_size=MESSAGE_CAP,
            )
    except (OSError, ValueError, WebSocketException) as error:
        raise UndeliveredError(
            Code.LINK_LOST,
            f"{peer} did not accept a connection: {excerpt(str(error)) or 'no answer'}.",
            "Check that it is still running, then try again.",
        ) from error


async def _dial_tcp(url: str) -> socket.socket:
    loop, parts = asyncio.get_running_loop(), urlsplit(url)
    port = parts.port or (443 if parts.scheme == "wss" else 80)
    transport, _ = await loop.create_connection(_Untouched, parts.hostname or "", port)
    try:
        stream: socket.socket = transport.get_extra_info("socket").dup()
    finally:
        transport.abort()
    return stream


class _Untouched(asyncio.Protocol):
    """Only borrows asyncio's way of trying each of a name's addresses."""
