"""WebKit over a listing and a WebSocket: ios_webkit_debug_proxy, and WebKitGTK."""

import functools
import re
import socket
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

import msgspec

from podium_actors.bridges.page_listing import decode_listing, fetch_listing, unlisted
from podium_actors.bridges.webkit_session import Channel
from podium_actors.bridges.websocket import open_websocket
from podium_actors.errors import Code, PodiumError

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

PROXY = "ios_webkit_debug_proxy"
_QUICKACK = getattr(socket, "TCP_QUICKACK", None)
# WebKitGTK escapes neither the title nor the URL.
_GTK_PAGE = re.compile(
    r'(.*)</div><div class="targeturl">(.*)</div></td>.*\'(/socket/\d+/\d+)/WebPage\'', re.DOTALL
)
_MAX_ROW = 20_000


class WebKitPage(msgspec.Struct, frozen=True):
    """As any of the three transports lists it."""

    id: str
    url: str
    title: str
    attach: Callable[[], Awaitable[Channel]]
    in_front: bool | None = None  # whether its app is, where the transport tells


class _ProxiedDevice(msgspec.Struct, rename="camel"):
    device_id: str
    url: str


class _ProxiedPage(msgspec.Struct, rename="camel"):
    web_socket_debugger_url: str = ""
    app_id: str = ""
    url: str = ""
    title: str = ""


async def proxied_pages(proxy_url: str, udid: str) -> list[WebKitPage]:
    """Only ports and paths are taken from the proxy's answers, never a host."""
    peer = f"{PROXY} at {proxy_url}"
    devices = decode_listing(peer, await fetch_listing(peer, proxy_url, "/json"), _ProxiedDevice)
    ports = [d.url.rpartition(":")[2] for d in devices if _plain(d.device_id) == _plain(udid)]
    if not ports or not ports[0].isdecimal():
        raise unlisted(peer, f"does not list {udid}")
    server = re.sub(r"(:\d+)?/?$", f":{ports[0]}", proxy_url.removeprefix("http://"), count=1)
    listing = await fetch_listing(peer, f"http://{server}", "/json")
    pages = []
    for page in decode_listing(peer, listing, _ProxiedPage):
        # What has no URL is a JavaScript context.
        if page.url and (
            found := re.search(r"/devtools/page/(\d+)$", page.web_socket_debugger_url)
        ):
            attach = functools.partial(SocketChannel.open, f"ws://{server}{found[0]}")
            name = f"{page.app_id.removeprefix('PID:')}.{found[1]}"
            pages.append(WebKitPage(name, page.url, page.title, attach))
    return pages


async def gtk_pages(server_url: str) -> list[WebKitPage]:
    listing = await fetch_listing(f"WebKitGTK at {server_url}", server_url, "/")
    pages = []
    for row in listing.decode(errors="replace").split('<div class="targetname">')[1:]:
        # Of a very long URL, the start is enough.
        if found := _GTK_PAGE.match(row if len(row) < _MAX_ROW else row[:8000] + row[-1000:]):
            title, url, path = found.groups()
            address = f"ws://{urlsplit(server_url).netloc}{path}/WebPage"
            attach = functools.partial(SocketChannel.open, address)
            pages.append(WebKitPage(".".join(path.split("/")[2:]), url, title, attach))
    return pages


def _plain(udid: str) -> str:
    return udid.replace("-", "").upper()


class SocketChannel:
    def __init__(self, connection: "ClientConnection") -> None:
        from websockets.exceptions import ConnectionClosed  # noqa: PLC0415 - loaded by now

        self._closed = ConnectionClosed
        self._connection = connection
        self._socket = connection.transport.get_extra_info("socket")

    @classmethod
    async def open(cls, url: str) -> Self:
        return cls(await open_websocket("WebKit's inspector", url))

    async def send(self, text: str) -> None:
        try:
            await self._connection.send(text)
        except self._closed:
            raise _cut() from None

    async def receive(self) -> bytes:
        # WebKitGTK holds back a reply until its receipt for the envelope is acknowledged, which
        # Linux would put off for 40 ms.
        if _QUICKACK:
            with suppress(OSError):
                self._socket.setsockopt(socket.IPPROTO_TCP, _QUICKACK, 1)
        try:
            return await self._connection.recv(decode=False)
        except self._closed:
            raise _cut() from None

    async def close(self) -> None:
        try:
            await self._connection.close()
        finally:
            self._connection.transport.abort()


def _cut() -> PodiumError:
    return PodiumError(
        Code.LINK_LOST,
        "The connection to the page was lost: it closed or crashed, or another inspector took it.",
        "Try again.",
    )
