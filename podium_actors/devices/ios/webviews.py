"""The routes to an iOS device's WebViews, best first."""

import functools

from podium_actors.bridges.page_listing import fetch_listing
from podium_actors.bridges.webkit_http import PROXY, proxied_pages
from podium_actors.bridges.webkit_simulator import SimulatorInspector
from podium_actors.bridges.xcode import Xcode
from podium_actors.devices.backends import Backends
from podium_actors.devices.pages import HostedPage, PageHosting
from podium_actors.devices.sources import Check
from podium_actors.devices.webviews import MobilecliPages, PageLinks, WebKitPages, not_inspectable
from podium_actors.errors import PodiumError
from podium_actors.runtime.programs import Sought
from podium_actors.runtime.supervision import Handle
from podium_actors.settings import Settings

OPT_IN = (
    "Open the screen with the WebView, in a debug build that sets `webView.isInspectable = true` "
    "(iOS 16.4 and later; in React Native, `webviewDebuggingEnabled`)."
)
START_PROXY = (
    "For an iPhone, turn on Web Inspector in Safari's advanced settings, run "
    f"`{PROXY} -F` (`brew install ios-webkit-debug-proxy`), and set "
    "PODIUM_WEBKIT_PROXY_URL=http://127.0.0.1:9221."
)


class _NoProxy:
    """We never start it ourselves, since it listens on every interface."""

    name = PROXY

    async def ready(self) -> None:
        pass

    async def list_pages(self) -> list[HostedPage]:
        raise not_inspectable(f"No {PROXY} is configured.", f"{START_PROXY} {OPT_IN}")


def ios_pages(
    settings: Settings,
    udid: str,
    parent: Handle,
    simulator_of: Xcode | None,
    mobilecli: tuple[Sought, Handle],
) -> Backends[PageHosting]:
    routes: list[PageHosting] = []
    if simulator_of:
        daemon = SimulatorInspector(simulator_of, udid, parent, settings.idle_ms / 1000)
        routes.append(
            WebKitPages("webinspector", daemon.pages, PageLinks(parent, settings), OPT_IN)
        )
    elif url := settings.webkit_proxy_url:
        listing = functools.partial(proxied_pages, url, udid)
        routes.append(WebKitPages(PROXY, listing, PageLinks(parent, settings), OPT_IN))
    else:
        routes.append(_NoProxy())
    routes.append(MobilecliPages(*mobilecli, PageLinks(parent, settings), OPT_IN))
    return Backends(*routes, lacking=OPT_IN)


async def proxy_check(settings: Settings) -> Check:
    if not settings.webkit_proxy_url:
        return Check(PROXY, ok=False, fix=f"Only the WebViews of iPhones need it. {START_PROXY}")
    try:
        await fetch_listing(
            f"{PROXY} at {settings.webkit_proxy_url}", settings.webkit_proxy_url, "/json"
        )
    except PodiumError as error:
        return Check(PROXY, ok=False, fix=f"{error.message} {START_PROXY}")
    return Check(PROXY, ok=True)
