"""Android WebViews: each app that has opted in serves Chrome's protocol on an abstract socket."""

import asyncio
import functools
import html
import re

import msgspec

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.bridges.cdp_page import CdpInspector
from podium_actors.bridges.mobilecli import MobilecliLink, mobilecli_program
from podium_actors.bridges.page_link import Connect
from podium_actors.bridges.page_listing import LIMIT_S, ListOn, SocketListings, decode_listing
from podium_actors.devices.backends import Backends
from podium_actors.devices.pages import HostedPage, PageHosting
from podium_actors.devices.webviews import MobilecliPages, PageLinks, not_inspectable
from podium_actors.errors import PodiumError, excerpt
from podium_actors.formats.redaction import redact_text
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle, Policy
from podium_actors.ui.geometry import Rect

OPT_IN = (
    "Open the screen with the WebView, in a debug build that calls "
    "`WebView.setWebContentsDebuggingEnabled(true)` (in React Native, `webviewDebuggingEnabled`)."
)
# Chrome's own socket is left out: its tabs are the owner's, not the app's.
_SOCKET = re.compile(r" @([\w.]*webview_devtools_remote[\w.]*)\s*$", re.MULTILINE | re.ASCII)
_TARGET_ID = re.compile(r"[\w-]+", re.ASCII)
_STRAGGLERS_S = 0.1  # a frozen app in the background never answers


class _Target(msgspec.Struct):
    id: str
    type: str = ""
    url: str = ""
    title: str = ""
    description: str = ""


class _View(msgspec.Struct, rename="camel"):
    """What a WebView says of itself in its target's description, in the screen's pixels."""

    attached: bool = True
    visible: bool = True
    empty: bool = False
    screen_x: float = 0
    screen_y: float = 0
    width: float = 0
    height: float = 0

    @property
    def shown(self) -> bool:
        return self.attached and self.visible and not self.empty

    @property
    def frame(self) -> Rect | None:
        x, y = round(self.screen_x), round(self.screen_y)
        frame = Rect(x, y, x + round(self.width), y + round(self.height))
        return None if frame.empty else frame


class _Found(msgspec.Struct):
    socket: str
    target: _Target
    view: _View


def android_pages(host: Host, adb: AdbDevice, parent: Handle) -> Backends[PageHosting]:
    settings, program = host.settings, mobilecli_program(host.settings)
    policy = Policy(idle_s=settings.idle_ms / 1000)
    link = parent.child(
        MobilecliPages.name, lambda: MobilecliLink(host, program, adb.serial), policy
    )
    listings = parent.child("pages", lambda: SocketListings(adb.connect_socket), policy)
    return Backends(
        DevtoolsPages(adb, listings, PageLinks(parent, settings)),
        MobilecliPages(program, link, PageLinks(parent, settings), OPT_IN),
        lacking=OPT_IN,
    )


class DevtoolsPages:
    name = "cdp"

    def __init__(self, adb: AdbDevice, listings: Handle, links: PageLinks) -> None:
        self._adb = adb
        self._listings = listings
        self._links = links
        self._sockets: list[str] = []

    async def ready(self) -> None:
        pass

    async def list_pages(self) -> list[HostedPage]:
        found = await self._ask_all()
        if not any(each.view.shown for each in found):  # else the shell's trip is spared
            table = await self._adb.shell("cat", "/proc/net/unix")
            if table.status:
                why = f"{self._adb.serial} does not list its sockets: {excerpt(table.output)}."
                raise not_inspectable(why, OPT_IN)
            if (sockets := sorted(set(_SOCKET.findall(table.stdout)))) != self._sockets:
                self._sockets = sockets
                found = await self._ask_all()
        pages = await self._links.of({each.target.id: self._connect(each) for each in found})
        if not found:
            raise not_inspectable(
                f"No app on {self._adb.serial} has an inspectable WebView.", OPT_IN
            )
        return [
            HostedPage(
                id=each.target.id,
                page=pages[each.target.id],
                url=each.target.url,
                # A page without a title goes by its URL.
                title=redact_text(html.unescape(each.target.title[:2000])),
                visible=each.view.shown,
                frame=each.view.frame,
            )
            for each in found
        ]

    def _connect(self, found: _Found) -> Connect:
        return functools.partial(
            CdpInspector.open,
            f"ws://localhost/devtools/page/{found.target.id}",
            dial=functools.partial(self._adb.connect_socket, found.socket),
        )

    async def _ask_all(self) -> list[_Found]:
        if len(self._sockets) == 1:
            return await self._ask(self._sockets[0])
        asking = [asyncio.create_task(self._ask(name)) for name in self._sockets]
        try:
            for answer in asyncio.as_completed(asking):
                if any(each.view.shown for each in await answer):
                    await asyncio.wait(asking, timeout=_STRAGGLERS_S)
                    break
            return [each for task in asking if task.done() for each in task.result()]
        finally:
            for task in asking:
                task.cancel()

    async def _ask(self, name: str) -> list[_Found]:
        try:
            body = await self._listings.ask(ListOn(name), Deadline.after(LIMIT_S))
            targets = decode_listing(name, body, _Target)
        except PodiumError:
            return []  # its app has ended, or is frozen
        pages = [t for t in targets if t.type == "page" and _TARGET_ID.fullmatch(t.id)]
        return [_Found(name, target, _view_of(target)) for target in pages]


def _view_of(target: _Target) -> _View:
    try:
        return msgspec.json.decode(target.description, type=_View)
    except msgspec.DecodeError:
        return _View()
