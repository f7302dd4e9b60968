"""A browser's tabs as pages that pass for a phone's."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from podium_actors.bridges.cdp import Listener, Params
from podium_actors.bridges.cdp_page import CdpInspector
from podium_actors.bridges.chrome import Command, Greeting, Tab, Window
from podium_actors.bridges.page_link import LinkedPage
from podium_actors.devices.browser.app_links import HOLD_BACK, TabPage
from podium_actors.devices.capabilities import Metrics, Orientation
from podium_actors.devices.pages import HostedPage
from podium_actors.devices.sources import DeviceGoneError
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import Handle

_LIMIT_S = 30.0
_BEHIND_LIMIT_S = 1.0
_TURNS = {
    Orientation.PORTRAIT: ("portraitPrimary", 0),
    Orientation.LANDSCAPE_LEFT: ("landscapePrimary", 90),
    Orientation.UPSIDE_DOWN: ("portraitSecondary", 180),
    Orientation.LANDSCAPE_RIGHT: ("landscapeSecondary", 270),
}


class Tabs:
    name = "cdp"

    def __init__(self, window: Window, browser: Handle, parent: Handle, size: str) -> None:
        self.listeners: list[Callable[[Tab, str, dict[str, Any]], None]] = []  # to every tab
        self._window = window
        self._browser = browser
        self._parent = parent
        self._pages: dict[str, LinkedPage] = {}
        self._inspectors: dict[str, CdpInspector] = {}
        self._opening = asyncio.Lock()
        self._context: dict[str, str] = {}  # names the private one, while there is one
        self._set_aside: dict[str, Tab] = {}  # the usual context's tabs meanwhile
        self._permissions: dict[str, str] = {}
        sides, _, ratio = size.partition("@")
        self._short, self._long = sorted(map(int, sides.split("x")))
        self._ratio = float(ratio or 1)
        self._orientation = Orientation.PORTRAIT
        # An override lasts as long as its connection, so each new one is given them all.
        self._emulation: dict[str, Params] = {
            "Emulation.setDeviceMetricsOverride": self._screen_override(),
            "Emulation.setTouchEmulationEnabled": {"enabled": True, "maxTouchPoints": 5},
            "Emulation.setFocusEmulationEnabled": {"enabled": True},
            "Emulation.setUserAgentOverride": self.user_agent(),
            "Page.addScriptToEvaluateOnNewDocument": {"source": HOLD_BACK},
        }

    @property
    def greeting(self) -> Greeting:
        if not self._window.greeting:
            raise DeviceGoneError(
                Code.DEVICE_UNAVAILABLE, "The browser has ended.", "Start it with device_boot."
            )
        return self._window.greeting

    @property
    def front(self) -> Tab:
        """After `ready`."""
        if tab := next(reversed(self._window.tabs.values()), None):
            return tab
        raise PodiumError(Code.LINK_LOST, "The browser's tab was closed.", "Try again.")

    @property
    def page(self) -> LinkedPage:
        return self._page(self.front.id)

    @property
    def dialog(self) -> dict[str, Any] | None:
        inspector = self._inspectors.get(self.front.id)
        return inspector.dialog if inspector else None

    def require_running(self) -> None:
        if inspector := self._inspectors.get(self.front.id):
            inspector.require_running()

    async def ready(self) -> None:
        for closed in self._pages.keys() - self._window.tabs.keys():
            self._inspectors.pop(closed, None)
            if page := self._pages.pop(closed, None):
                await page.link.stop(
                    PodiumError(Code.LINK_LOST, "The tab was closed.", "Try again.")
                )
        if not self._window.tabs:
            async with self._opening:
                if not self._window.tabs:
                    blank = {"url": "about:blank", **self._context}
                    made = await self.command("Target.createTarget", blank)
                    self._window.tabs[made["targetId"]] = Tab(made["targetId"], "about:blank")

    async def command(self, method: str, params: Params = None) -> dict[str, Any]:
        """To the browser as a whole."""
        self.greeting  # noqa: B018 - an ask would start another browser
        return await self._browser.ask(Command(method, params), Deadline.after(_LIMIT_S))

    async def permit(self, name: str, setting: str) -> None:
        change = {"permission": {"name": name}, "setting": setting}
        await self.command("Browser.setPermission", change)
        if self._context:
            await self.command("Browser.setPermission", {**change, **self._context})
        self._permissions[name] = setting

    async def enter_context(self, options: dict[str, str]) -> None:
        """Until `leave_context`, only the tabs of a new private context count."""
        self._context = await self.command(
            "Target.createBrowserContext", {**options, "disposeOnDetach": True}
        )
        self._set_aside = dict(self._window.tabs)
        self._window.tabs.clear()
        for name, setting in list(self._permissions.items()):
            await self.permit(name, setting)
        await self.ready()

    async def leave_context(self) -> None:
        if not self._context:
            return
        await self.command("Target.disposeBrowserContext", self._context)
        self._context = {}
        targets = (await self.command("Target.getTargets"))["targetInfos"]
        alive = {t["targetId"]: Tab(t["targetId"], t["url"], t["title"]) for t in targets}
        self._window.tabs.clear()
        self._window.tabs.update({name: alive[name] for name in self._set_aside if name in alive})
        await self.ready()

    async def close_front(self) -> None:
        tab = self.front.id
        await self.command("Target.closeTarget", {"targetId": tab})
        self._window.tabs.pop(tab, None)

    async def list_pages(self) -> list[HostedPage]:
        front, bounds = self.front, (await self.metrics()).bounds
        return [
            HostedPage(
                id=tab.id,
                page=self._page(tab.id),
                url=tab.url,
                title=tab.title,
                visible=tab is front,
                frame=bounds if tab is front else None,
            )
            for tab in reversed(self._window.tabs.values())
        ]

    async def metrics(self) -> Metrics:
        width, height = self._sides()
        return Metrics(
            width=width, height=height, pixels_per_unit=self._ratio, orientation=self._orientation
        )

    async def rotate(self, orientation: Orientation) -> None:
        before, self._orientation = self._orientation, orientation
        try:
            await self.emulate("Emulation.setDeviceMetricsOverride", self._screen_override())
        except BaseException:
            self._orientation = before
            raise

    async def set_location(self, latitude: float, longitude: float) -> str:
        await self.permit("geolocation", "granted")
        place = {"latitude": latitude, "longitude": longitude, "accuracy": 1}
        await self.emulate("Emulation.setGeolocationOverride", place)
        return ""

    async def emulate(self, method: str, params: Params = None) -> None:
        """In every tab, and in those to come."""
        self.require_running()
        front = self.page
        await front.command(method, params)
        self._emulation[method] = params
        for page in [p for p in self._pages.values() if p is not front]:
            with suppress(PodiumError):  # a stuck one takes it when it runs again
                await page.until(Deadline.after(_BEHIND_LIMIT_S)).command(method, params)

    def user_agent(self) -> dict[str, object]:
        major = self.greeting.version.partition(".")[0]
        return {
            "userAgent": "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 "
            f"(KHTML, like Gecko) Chrome/{major}.0.0.0 Mobile Safari/537.36"
        }

    def _page(self, tab: str) -> LinkedPage:
        async def connect(listener: Listener) -> CdpInspector:
            def heard(method: str, params: dict[str, Any]) -> None:
                listener(method, params)
                for each in self.listeners:
                    each(self._window.tabs.get(tab) or Tab(tab), method, params)

            url = f"{self.greeting.address}/devtools/page/{tab}"
            inspector = await CdpInspector.open(url, heard, kept=dict(self._emulation))
            self._inspectors[tab] = inspector
            return inspector

        if tab not in self._pages:
            self._pages[tab] = TabPage(self._parent, f"page-{tab[:8].lower()}", connect)
        return self._pages[tab]

    def _sides(self) -> tuple[int, int]:
        turned = _TURNS[self._orientation][1] % 180
        return (self._long, self._short) if turned else (self._short, self._long)

    def _screen_override(self) -> Params:
        (width, height), (kind, angle) = self._sides(), _TURNS[self._orientation]
        return {
            "width": width,
            "height": height,
            "screenWidth": width,
            "screenHeight": height,
            "deviceScaleFactor": self._ratio,
            "mobile": True,
            "screenOrientation": {"type": kind, "angle": angle},
        }
