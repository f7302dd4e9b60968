"""A running WebKitGTK program as a device that has pages and nothing else."""

import functools
from typing import Never

from podium_actors.bridges.webkit_http import gtk_pages
from podium_actors.devices.backends import Backends
from podium_actors.devices.capabilities import Driver
from podium_actors.devices.sources import Booted, Check, DeviceInfo, Progress
from podium_actors.devices.webviews import PageLinks, WebKitPages
from podium_actors.errors import PodiumError
from podium_actors.runtime.supervision import Handle
from podium_actors.settings import Settings

UDID = "webkitgtk"
OPT_IN = (
    "Start a debug build that enables developer extras, with "
    "WEBKIT_INSPECTOR_HTTP_SERVER=127.0.0.1:<port>, and name that in PODIUM_WEBKITGTK_URL."
)
_PAGES_ONLY = "WebKit's inspector takes no input: use the webview tools, or the device `browser`."


class WebKitGtkSource:
    name = UDID
    platforms: tuple[str, ...] = (UDID,)

    def __init__(self, settings: Settings, url: str) -> None:
        self._settings = settings
        self._url = url
        self._info = DeviceInfo(udid=UDID, platform=UDID, name="WebKitGTK", state="configured")

    def recognises(self, udid: str) -> bool:
        return udid == UDID

    async def survey(self) -> list[DeviceInfo]:
        await gtk_pages(self._url)
        return [self._info]

    async def find(self, udid: str) -> DeviceInfo | None:
        return self._info if udid == UDID else None

    async def boot(self, info: DeviceInfo, progress: Progress) -> Booted:  # noqa: ARG002
        await self.survey()
        return Booted(info.udid, already=True)

    def build_driver(self, info: DeviceInfo, parent: Handle) -> Driver:  # noqa: ARG002
        listing = functools.partial(gtk_pages, self._url)
        pages = WebKitPages(UDID, listing, PageLinks(parent, self._settings), OPT_IN)
        none: Backends[Never] = Backends(lacking=_PAGES_ONLY)
        return Driver(
            screen=none, display=none, camera=none, touch=none, keys=none, keyboard=none,
            typing=none, apps=none, rotation=none, location=none,
            pages=Backends(pages, lacking=OPT_IN), takes_maestro=False,
        )  # fmt: skip

    async def checks(self) -> list[Check]:
        try:
            await self.survey()
        except PodiumError as error:
            return [Check(UDID, ok=False, fix=f"{error.message} {OPT_IN}")]
        return [Check(UDID, ok=True)]
