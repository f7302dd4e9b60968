"""Filling a screen's WebViews with what their pages show."""

import asyncio
from typing import TYPE_CHECKING

from podium_actors.bridges.cdp_page import DialogOpenError
from podium_actors.devices.pages import HostedPage, view_of, web_views
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.ui.screen import Blind, Element, Screen
from podium_actors.ui.trees.dom import Tree, with_pages
from podium_actors.web.dom import DomReader

if TYPE_CHECKING:
    from podium_actors.devices.device import Observer

Found = dict[int, Tree | Blind]

_LIMIT_S = 5.0  # for a page among native views, which must stay usable when it hangs
_STUCK_LIMIT_S = 0.3  # for one that has just let that pass
_STUCK_S = 15.0  # after which it is given its full time again, in case it is only slow
_REST_S = 2.0  # after a refusal, before the pages are sought again
_TRIES = 4
_RETRY_PAUSE_S = 0.03
_UNPLACED = (
    "No page that can be inspected is known to be its own",
    "Wait for its page to load, or take a screenshot.",
)


class _ChangedError(Exception):
    """The page navigated, or opened a dialog, while it was being read."""


class WebContent:
    def __init__(self) -> None:
        self._readers: dict[str, DomReader] = {}
        self._views: tuple[Screen, list[Element]] | None = None
        self._latest: tuple[Screen, Found, Screen] | None = None
        self._stuck: Deadline | None = None
        self._refused: tuple[Deadline, PodiumError] | None = None

    async def read(self, observer: "Observer", css: str | None = None) -> Screen:
        """The same object for as long as nothing changes."""
        for _ in range(_TRIES - 1):
            try:
                return await self._fill(await observer.native_screen(), observer, css, last=False)
            except _ChangedError:
                await asyncio.sleep(_RETRY_PAUSE_S)
        return await self._fill(await observer.native_screen(), observer, css, last=True)

    async def _fill(
        self, screen: Screen, observer: "Observer", css: str | None, *, last: bool
    ) -> Screen:
        if not self._views or self._views[0] is not screen:
            self._views = screen, web_views(screen)
        if not (views := self._views[1]):
            return screen
        alone = len(screen.elements) == 1  # then a page that cannot be read is an error
        stuck = self._stuck and not self._stuck.passed
        if not alone:
            limit_s = _STUCK_LIMIT_S if stuck else _LIMIT_S
            observer = observer.until(Deadline.after(min(limit_s, observer.deadline.remaining / 2)))
        try:
            found = await self._read(screen, views, observer, css)
            self._stuck = None
        except PodiumError as error:
            if error.code is Code.TIMEOUT and not stuck:
                self._stuck = Deadline.after(_STUCK_S)
            if not last and (error.code is Code.LINK_LOST or isinstance(error, DialogOpenError)):
                raise _ChangedError from None
            if alone and error.code is Code.LINK_LOST:  # so that a wait goes on waiting
                raise PodiumError(Code.UNREADABLE, error.message, error.remediation) from None
            if alone or error.code in (Code.INVALID_ARGUMENT, Code.CANCELLED):
                raise
            found = {view.index: _blind(error) for view in views}
        if not self._latest or self._latest[0] is not screen or self._latest[1] != found:
            self._latest = screen, found, with_pages(screen, found, alone=alone)
        return self._latest[2]

    async def _list(self, observer: "Observer") -> list[HostedPage]:
        if self._refused and not self._refused[0].passed:
            raise PodiumError.like(self._refused[1])
        try:
            pages = (await observer.pages()).value
        except PodiumError as error:
            if error.code is Code.UNSUPPORTED:
                self._refused = Deadline.after(_REST_S), error
            raise
        self._readers = {page.id: self._readers.get(page.id) or DomReader() for page in pages}
        return pages

    async def _read(
        self, screen: Screen, views: list[Element], observer: "Observer", css: str | None
    ) -> Found:
        pages = await self._list(observer)
        found: Found = {view.index: Blind(view.index, *_UNPLACED) for view in views}
        shown = sum(page.visible for page in pages)
        for hosted in pages:
            if not (view := view_of(hosted, views, shown)):
                continue
            reader = DomReader() if css else self._readers.get(hosted.id) or DomReader()
            tree = await reader.read(hosted.page.until(observer.deadline), css)
            # The platform knows better where things are, if the page does not fill its view.
            if css or tree.fills(view.rect) or not any(e.texts for e in screen.descendants(view)):
                found[view.index] = tree
        return found


def _blind(error: PodiumError) -> Blind:
    return Blind(0, error.message.rstrip("."), error.remediation)
