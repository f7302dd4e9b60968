"""The page that a tool means, and the way from its CSS pixels to a tap."""

from dataclasses import dataclass

from podium_actors.devices.device import Observer, Served
from podium_actors.devices.pages import HostedPage, view_of, web_views
from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.ui.geometry import Rect
from podium_actors.ui.text import quoted
from podium_actors.web.page import Page
from podium_actors.web.placement import VIEWPORT, Placement


@dataclass(frozen=True)
class OpenPage:
    page: Page  # its calls end at the observer's deadline
    hosted: HostedPage
    listed: list[HostedPage]  # with the device's other pages
    backend: str
    observer: Observer

    async def placement(self) -> Placement:
        """Read anew each time, since a page scrolls and zooms, and its view moves."""
        frame = self.hosted.frame or await self._native_frame()
        return Placement.of(frame, await self.page.evaluate(VIEWPORT))

    async def _native_frame(self) -> Rect:
        screen = await self.observer.native_screen()
        views, shown = web_views(screen), sum(page.visible for page in self.listed)
        if view := view_of(self.hosted, views, shown):
            return view.rect
        if len(views) == 1 and await self.page.evaluate("document.visibilityState") == "visible":
            return views[0].rect
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            f"Where the page {self.hosted.id} is on the screen cannot be told: "
            f"{len(views)} WebViews are shown, and none is known to be its own.",
            "Bring its WebView into view, or choose another with webviewId.",
        )


async def list_pages(observer: Observer) -> Served[list[HostedPage]]:
    return await observer.pages()


async def open_page(observer: Observer, webview_id: str | None = None) -> OpenPage:
    """The one named, else the first visible, else the first."""
    served = await list_pages(observer)
    pages = served.value
    wanted = [page for page in pages if webview_id in (None, page.id)]
    if not wanted:
        which = f"WebView {quoted(webview_id)}" if webview_id else "WebView that can be inspected"
        raise PodiumError(
            Code.NOT_FOUND,
            f"{observer.device.id} has no {which}.",
            "Take a webviewId from the candidates." if pages else observer.driver.pages.lacking,
            candidates=[{"id": p.id, "title": excerpt(p.title, 80)} for p in pages[:10]],
        )
    hosted = next((page for page in wanted if page.visible), wanted[0])
    return OpenPage(hosted.page.until(observer.deadline), hosted, pages, served.backend, observer)
