"""An app with a native header above a WebView, whose page runs in a real browser engine."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Protocol

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.handset import Handset
from podium_actors.sandbox.app.layout import BAR, MARGIN, Button
from podium_actors.sandbox.app.views import Rect, View
from podium_actors.sandbox.loop import Tasks

WEB_APP = "dev.podium.web"
Point = tuple[float, float]
logger = logging.getLogger(__name__)


class Glass(Protocol):
    """The engine's side of a WebView. Lengths are density-independent, from its corner."""

    async def fit(self, width: float, height: float, ratio: float) -> None: ...
    async def stroke(self, start: Point, end: Point, seconds: float) -> None: ...
    async def type(self, text: str) -> None: ...
    async def edit(self, edit: str) -> None: ...


class WebApp(App):
    """`frame` is in the device's own units. Without it, the WebView fills what the header left."""

    def __init__(
        self, handset: Handset, glass: Glass, ratio: float, frame: Rect | None = None
    ) -> None:
        self.inspectable = True
        self.shows_webview = True
        self.inspectors = Tasks()
        """Debuggers' connections, which end with the app's process."""
        super().__init__(handset, WEB_APP, "Web Demo")
        self._handset = handset
        self._glass = glass
        self._loop = asyncio.get_running_loop()
        self._ratio = ratio
        self._frame = frame
        self._fitted: tuple[float, float] | None = None
        self._in_order = asyncio.Lock()
        self._deliveries = Tasks()

    async def open_on_screen(self) -> None:
        self._handset.apps[self.id] = self
        self._handset.launch(self)
        self._fit()
        await self._deliveries.finished()

    @property
    def frame(self) -> Rect:
        handset = self._handset
        width, height = handset.size
        top, bottom = handset.top_inset + BAR, handset.bottom_inset
        usual = Rect(0, round(top * handset.scale), width, height - round(bottom * handset.scale))
        return self._frame or usual

    @property
    def on_screen(self) -> bool:
        return self._handset.foreground is self and self.shows_webview

    def end_process(self) -> None:
        """From any thread, as when the system kills the app."""
        self._loop.call_soon_threadsafe(self._handset.stop, self)

    def reset(self) -> None:
        super().reset()
        self.inspectors.cancel()

    def moment(self) -> bool:
        return self.shows_webview

    def view(self, screen: Rect, safe_area: Rect) -> View:
        self._fit()
        frame = Rect(*(edge / self._handset.scale for edge in self.frame))
        header = Rect(MARGIN, safe_area.top, screen.right - MARGIN, frame.top)
        title, _, close = header.columns(3)
        share = Button("native_share", "Share", partial(self.system.toast, "Shared"))
        views = [View("title", title, "title", "Native header"), share.view(close)]
        if self.shows_webview:
            views.append(View("webview", frame, "web", on_touch=self._touched))
        return View("group", screen, children=views)

    def typed(self, text: str) -> None:
        self._deliver(partial(self._glass.type, text))

    def edited(self, edit: str) -> None:
        self._deliver(partial(self._glass.edit, edit))

    def _fit(self) -> None:
        size = self.frame.width / self._handset.scale, self.frame.height / self._handset.scale
        if size != self._fitted:
            self._fitted = size
            self._deliver(partial(self._glass.fit, *size, self._ratio))

    def _touched(self, start: Point, end: Point, seconds: float) -> None:
        frame, scale = self.frame, self._handset.scale
        start, end = (((x - frame.left) / scale, (y - frame.top) / scale) for x, y in (start, end))
        self._deliver(partial(self._glass.stroke, start, end, seconds))

    def _deliver(self, event: Callable[[], Awaitable[None]]) -> None:
        """As on a phone, the page hears of input a moment after the system has taken it."""

        async def in_order() -> None:
            async with self._in_order:
                try:
                    await event()
                except OSError as error:
                    logger.warning("the WebView's engine took no input: %r", error)

        self._deliveries.spawn(in_order())
