"""Browsers as the directory sees them."""

from contextlib import suppress

from podium_actors.bridges.chrome import INSTALL, ChromeLink, Window, find_chrome
from podium_actors.bridges.resident import Ping
from podium_actors.devices.backends import Backends
from podium_actors.devices.browser.console import Console
from podium_actors.devices.browser.dials import dials
from podium_actors.devices.browser.sites import Sites
from podium_actors.devices.browser.tabs import Tabs
from podium_actors.devices.browser.ui import BrowserUi
from podium_actors.devices.capabilities import Driver
from podium_actors.devices.controls import Controls
from podium_actors.devices.sources import Booted, Check, DeviceInfo, DeviceLost, Progress
from podium_actors.errors import PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload

_FIRST = "browser"
MAX_BROWSERS = 64
_UDIDS = {_FIRST, *(f"{_FIRST}-{number}" for number in range(2, MAX_BROWSERS + 1))}
_BOOT_LIMIT_S = 600.0  # the caller's own comes first


class _Browser:
    name = Tabs.name

    def __init__(self, host: Host, parent: Handle, udid: str) -> None:
        self.udid = udid
        self.attach_to = host.settings.browser_url if udid == _FIRST else None
        self.window = Window(lambda: host.events.publish(DeviceLost(udid)))
        self.link = parent.child(udid, lambda: ChromeLink(host, self.window, self.attach_to))

    @property
    def info(self) -> DeviceInfo:
        greeting = self.window.greeting
        return DeviceInfo(
            udid=self.udid,
            platform="browser",
            name=f"Chromium {greeting.version}" if greeting else "Chromium",
            state="running" if greeting else "stopped",
            remedy=None if greeting else "Start it with device_boot.",
            bootable=not greeting,
        )

    async def start(self) -> None:
        await self.link.ask(Ping(), Deadline.after(_BOOT_LIMIT_S))

    async def ready(self) -> None:
        pass

    async def identity(self) -> str:
        return self.window.greeting.token if self.window.greeting else ""

    async def shut_down(self) -> None:
        await self.link.suspend()


class BrowserSource:
    name = "browser"
    platforms: tuple[str, ...] = ("browser",)

    def __init__(self, host: Host, parent: Handle) -> None:
        self._host = host
        self._parent = parent
        self._browsers: dict[str, _Browser] = {}

    def recognises(self, udid: str) -> bool:
        return udid in _UDIDS

    async def survey(self) -> list[DeviceInfo]:
        first = await self.find(_FIRST)
        others = [b.info for udid, b in self._browsers.items() if udid != _FIRST]
        running = [info for info in others if not info.bootable]
        return [first, *running] if first and await self._available() else running

    async def find(self, udid: str) -> DeviceInfo | None:
        if not self.recognises(udid):
            return None
        if udid not in self._browsers:
            self._browsers[udid] = _Browser(self._host, self._parent, udid)
        browser = self._browsers[udid]
        if browser.attach_to and not browser.window.greeting:
            with suppress(PodiumError):  # device_boot says why
                await browser.start()
        return browser.info

    async def boot(self, info: DeviceInfo, progress: Progress) -> Booted:
        if info.bootable:
            progress(f"{info.udid} is starting")
        await self._browsers[info.udid].start()
        return Booted(info.udid, already=not info.bootable)

    def build_driver(self, info: DeviceInfo, parent: Handle) -> Driver:
        browser, settings = self._browsers[info.udid], self._host.settings
        tabs = Tabs(browser.window, browser.link, parent, settings.browser_size)
        ui, sites = BrowserUi(tabs), Sites(tabs, settings)
        return Driver(
            screen=Backends(ui),
            display=Backends(tabs),
            camera=Backends(ui),
            touch=Backends(ui),
            keys=Backends(ui),
            keyboard=Backends(ui),
            typing=Backends(ui),
            apps=Backends(sites),
            rotation=Backends(tabs),
            location=Backends(tabs),
            pages=Backends(tabs),
            logs=Backends(Console(tabs)),
            crashes=Backends(lacking="A crashed page shows as an error of inspect_screen."),
            controls=Controls(
                dials=dials(tabs),
                proxy_advice="While it is proxied the browser shows a private tab, blank at "
                "first, which trusts the proxy: open the page there.",
                identity=Backends(browser),
                foreground=Backends(sites),
                resetting=Backends(sites),
                power=Backends(browser),
            ),
            taps_in_pixels=False,
            layout_unit="px",
            smallest_target=24,  # WCAG 2.2, criterion 2.5.8
            takes_maestro=False,
        )

    async def checks(self) -> list[Check]:
        return [Check("chrome", await self._available(), INSTALL)]

    async def _available(self) -> bool:
        settings = self._host.settings
        return bool(settings.browser_url or await offload(lambda: find_chrome(settings)))
