"""A browser's apps are sites, and their ids are URLs."""

from pathlib import Path
from urllib.parse import urlsplit

from podium_actors.devices.browser.tabs import Tabs
from podium_actors.devices.capabilities import App, AppState
from podium_actors.errors import Code, UndeliveredError
from podium_actors.settings import Settings
from podium_actors.ui.text import quoted
from podium_actors.web.guard import check_url


class Sites:
    name = Tabs.name

    def __init__(self, tabs: Tabs, settings: Settings) -> None:
        self._tabs = tabs
        self._settings = settings

    async def ready(self) -> None:
        await self._tabs.ready()

    async def open_url(self, url: str) -> str:
        check_url(self._settings, url)
        await self._tabs.page.navigate(url)
        return ""

    async def launch(self, bundle_id: str) -> str:
        _origin(bundle_id)
        return await self.open_url(bundle_id)

    async def terminate(self, bundle_id: str) -> str:
        if (await self.app_state(bundle_id)).running:
            await self._tabs.page.navigate("about:blank")
        return ""

    async def app_state(self, bundle_id: str) -> AppState:
        return AppState(installed=True, running=_origin(bundle_id) == await self._shown())

    async def list_apps(self) -> list[App]:
        shown = await self._shown()
        return [App(shown, self._tabs.front.title, "User")] if shown else []

    async def foreground(self) -> str:
        return await self._shown() or "about:blank"

    async def is_home_screen(self, app: str) -> bool:  # noqa: ARG002 - a browser has none
        return False

    async def clear_data(self, bundle_id: str) -> None:
        origin, page = _origin(bundle_id), self._tabs.page
        if origin == await self._shown():
            await page.evaluate("sessionStorage.clear()")
            await page.navigate("about:blank")
        await page.command("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})

    async def install(self, path: Path) -> str:
        raise _no_apps(f"{path.name} cannot be installed")

    async def uninstall(self, bundle_id: str) -> str:
        raise _no_apps(f"{quoted(bundle_id)} cannot be uninstalled")

    async def _shown(self) -> str | None:
        history = await self._tabs.page.command("Page.getNavigationHistory")
        url = history["entries"][history["currentIndex"]]["url"]
        return _origin(url) if url.startswith(("http:", "https:")) else None


def _origin(url: str) -> str:
    try:
        parts = urlsplit(url)
        usual = {"http": 80, "https": 443}[parts.scheme]
        host = parts.netloc.rpartition("@")[2].lower().removesuffix(f":{usual}")
    except (KeyError, ValueError):
        raise _no_apps(f"{quoted(url)} is not an http or https URL") from None
    return f"{parts.scheme}://{host}"


def _no_apps(what: str) -> UndeliveredError:
    return UndeliveredError(
        Code.UNSUPPORTED,
        f"{what}: a browser has sites, not apps.",
        "Use open_url, or give a URL such as https://example.com as the bundleId.",
    )
