"""What the backends for WebViews share, and the two that belong to no one platform."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Mapping

import msgspec

from podium_actors.bridges.cdp import Listener
from podium_actors.bridges.mobilecli import Rpc
from podium_actors.bridges.mobilecli_page import MobilecliInspector
from podium_actors.bridges.page_link import Connect, Inspector, LinkedPage
from podium_actors.bridges.page_listing import decode_listing
from podium_actors.bridges.webkit_http import WebKitPage
from podium_actors.bridges.webkit_page import WebKitInspector
from podium_actors.devices.pages import HostedPage
from podium_actors.devices.sources import DeviceGoneError
from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.programs import NotInstalledError, Sought
from podium_actors.runtime.supervision import Handle, Policy
from podium_actors.settings import Settings
from podium_actors.ui.geometry import Rect

_PROBE_LIMIT_S = 2.0
_MOBILECLI_LIMIT_S = 120.0
_CLOSED_AFTER_S = 60.0


class PageLinks:
    """One link for each page that is listed, so that it stays warm from call to call."""

    def __init__(self, parent: Handle, settings: Settings) -> None:
        self._parent = parent
        self._policy = Policy(idle_s=settings.idle_ms / 1000)
        self._pages: dict[str, LinkedPage] = {}
        self._connects: dict[str, Connect] = {}
        self._kept_until: dict[str, Deadline] = {}

    async def of(self, listed: Mapping[str, Connect]) -> Mapping[str, LinkedPage]:
        """A page is given up only after a while: a busy app can miss one listing."""
        gone = [n for n, until in self._kept_until.items() if until.passed and n not in listed]
        closing = [self._pages.pop(name).link for name in gone]
        for name in gone:
            del self._kept_until[name], self._connects[name]
        self._connects.update(listed)
        for name in listed:
            self._kept_until[name] = Deadline.after(_CLOSED_AFTER_S)
            if name not in self._pages:
                connect = functools.partial(self._connect, name)
                self._pages[name] = LinkedPage(self._parent, f"page {name}", connect, self._policy)
        pages = {name: self._pages[name] for name in listed}
        closed = PodiumError(Code.NOT_FOUND, "That WebView has closed.", "Call webview_inspect.")
        await asyncio.gather(*(link.stop(closed) for link in closing))
        return pages

    async def _connect(self, name: str, listener: Listener) -> Inspector:
        return await self._connects[name](listener)  # by the latest listing's address


def not_inspectable(why: str, opt_in: str) -> UndeliveredError:
    return UndeliveredError(Code.UNSUPPORTED, why, opt_in)


class WebKitPages:
    """The pages of any of WebKit's transports."""

    def __init__(
        self,
        name: str,
        listing: Callable[[], Awaitable[list[WebKitPage]]],
        links: PageLinks,
        opt_in: str,
    ) -> None:
        self.name = name
        self._listing = listing
        self._links = links
        self._opt_in = opt_in

    async def ready(self) -> None:
        pass

    async def list_pages(self) -> list[HostedPage]:
        try:
            listed = await self._listing()
        except UndeliveredError as error:
            if error.code is not Code.UNSUPPORTED:
                raise
            raise not_inspectable(error.message, f"{error.remediation} {self._opt_in}") from None
        pages = await self._links.of(
            {each.id: functools.partial(WebKitInspector.open, each.attach) for each in listed}
        )
        if not listed:
            raise not_inspectable(f"No WebView is inspectable through {self.name}.", self._opt_in)
        candidates = [each for each in listed if each.in_front is not False]

        async def shown(each: WebKitPage) -> bool:
            if each not in candidates:
                return False
            return bool(each.in_front and len(candidates) == 1) or await _visible(pages[each.id])

        return [
            HostedPage(id=e.id, page=pages[e.id], url=e.url, title=e.title, visible=visible)
            for e, visible in zip(listed, await asyncio.gather(*map(shown, listed)), strict=True)
        ]


async def _visible(page: LinkedPage) -> bool:
    """The page of a suspended app does not answer at all."""
    try:
        return await page.until(Deadline.after(_PROBE_LIMIT_S)).evaluate("document.hidden") is False
    except PodiumError:
        return False


class _Bounds(msgspec.Struct):
    x: float = 0
    y: float = 0
    width: float = 0
    height: float = 0


class _AgentView(msgspec.Struct, rename="camel"):
    id: str
    url: str = ""
    title: str = ""
    bounds: _Bounds | None = None
    is_visible: bool = False

    @property
    def frame(self) -> Rect | None:
        if (b := self.bounds) is None or b.width <= 0 or b.height <= 0:
            return None
        return Rect(round(b.x), round(b.y), round(b.x + b.width), round(b.y + b.height))


class MobilecliPages:
    """The last route. mobilecli puts an agent of its own into a debuggable app."""

    name = "mobilecli"

    def __init__(self, program: Sought, link: Handle, links: PageLinks, opt_in: str) -> None:
        self._program = program
        self._link = link
        self._links = links
        self._opt_in = opt_in

    async def ready(self) -> None:
        await self._program.require()

    async def list_pages(self) -> list[HostedPage]:
        try:
            data = await self._call("device.webview.list", {})
        except (NotInstalledError, DeviceGoneError):
            raise
        except PodiumError as error:
            raise not_inspectable(error.message, self._opt_in) from None
        views = [] if data == b"null" else decode_listing(self.name, data, _AgentView)
        pages = await self._links.of({v.id: functools.partial(self._open, v.id) for v in views})
        if not views:
            raise not_inspectable("mobilecli finds no WebView in the app in front.", self._opt_in)
        return [
            HostedPage(
                id=v.id,
                page=pages[v.id],
                url=v.url,
                title=v.title,
                visible=v.is_visible,
                frame=v.frame,
            )
            for v in views
        ]

    async def _open(self, webview_id: str, _: Listener) -> Inspector:
        return MobilecliInspector(self._call, webview_id)

    async def _call(self, method: str, params: dict[str, object]) -> bytes:
        return await self._link.ask(Rpc(method, params), Deadline.after(_MOBILECLI_LIMIT_S))
