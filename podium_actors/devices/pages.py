"""The capability of showing web pages, and where on the screen each of them is."""

from collections.abc import Sequence
from typing import Protocol

import msgspec

from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element, Screen
from podium_actors.web.page import Page


class HostedPage(msgspec.Struct, frozen=True, kw_only=True):
    id: str  # the same from one listing to the next
    page: Page  # likewise, so that its link stays warm
    url: str = ""
    title: str = ""
    visible: bool = True
    frame: Rect | None = None  # in tap space; without it, the WebView in the native tree is used


class PageHosting(Protocol):
    name: str

    async def ready(self) -> None: ...

    async def list_pages(self) -> list[HostedPage]:
        """With none to inspect, raises `UndeliveredError` whose remedy is the platform's opt-in."""


def web_views(screen: Screen) -> list[Element]:
    """The outermost ones: both platforms nest a page's root in a node of the same type."""
    found: list[Element] = []
    for element in screen.elements:
        if element.type.endswith("WebView") and not (found and found[-1].contains(element)):
            found.append(element)
    return [e for e in found if not (e.hidden or e.rect.clip(screen.bounds).empty)]


def view_of(hosted: HostedPage, views: Sequence[Element], shown: int) -> Element | None:
    """Which native view shows a page, of `shown` visible ones. None rather than a guess."""
    if not hosted.visible:
        return None
    if frame := hosted.frame:
        best = max(views, key=lambda view: _likeness(view.rect, frame), default=None)
        return best if best and _likeness(best.rect, frame) > 0.5 else None
    if len(views) == 1 and shown == 1:
        return views[0]
    titled = [view for view in views if hosted.title and hosted.title in view.texts]
    return titled[0] if len(titled) == 1 else None


def _likeness(one: Rect, other: Rect) -> float:
    return one.clip(other).area / max(one.area, other.area, 1)
