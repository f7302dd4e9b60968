"""The driver contract, as far as a Settings app in any language bears it without a change."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Call, dispatch

SETTINGS_APPS = ("com.android.settings", "com.apple.Preferences")
_NONSENSE = "qzxjv"  # matches no setting, so the search offers nothing to open
_SEARCH = re.compile(r"search|EditText|TextField", re.IGNORECASE)
_CHANGE_LIMIT_S = 3.0
_FILM_S = 1.0

Json = Mapping[str, Any]
Counts = dict[str, int]  # numbers only: nothing that the device says can get into a report


class NotApplicableError(Exception):
    """The screen offers no harmless way to make the check."""


class Contract:
    """Each check is a method. It raises if it fails, and returns what it counted."""

    def __init__(self, services: Services, udid: str, scratch: Path) -> None:
        self.backends: set[str] = set()  # that have served since the caller last emptied it
        self._services = services
        self._udid = udid
        self._scratch = scratch
        self._app: str | None = None
        self._searching = False
        self._filming = False

    @property
    def checks(self) -> list[Callable[[], Awaitable[Counts]]]:
        return [
            self.list_apps,
            self.measure_screen,
            self.launch_settings,
            self.read_screen,
            self.read_screen_again,
            self.screenshot,
            self.find_text,
            self.start_recording,
            self.swipe,
            self.tap,
            self.type_text,
            self.press_keys,
            self.stop_recording,
            self.list_crashes,
            self.close_settings,
        ]

    async def list_apps(self) -> Counts:
        await self._call("app_list")
        absent = await self._call("app_state", bundleId=f"dev.podium.{_NONSENSE}")
        _expect("An app that does not exist counts as installed.", holds=not absent["installed"])
        return {}

    async def measure_screen(self) -> Counts:
        size, turned = await self._call("screen_size"), await self._call("orientation_get")
        wide = size["tapWidth"] > size["tapHeight"]
        agree = wide == (turned["orientation"] == "landscape")
        _expect("The size and the orientation disagree.", holds=agree)
        return {key: size[key] for key in ("widthPx", "heightPx", "tapWidth", "tapHeight")}

    async def launch_settings(self) -> Counts:
        states = {app: await self._call("app_state", bundleId=app) for app in SETTINGS_APPS}
        app = next((app for app, state in states.items() if state["installed"]), None)
        if app is None:
            raise PodiumError(Code.NOT_FOUND, "It lists no Settings app.", "Use another device.")
        if states[app]["running"]:  # perhaps on a page with sliders, where a swipe is a change
            await self._call("app_terminate", bundleId=app)
        await self._call("app_launch", bundleId=app)
        self._app = app
        state = await self._call("app_state", bundleId=app)
        _expect("Settings does not run after its launch.", holds=state["running"])
        return {}

    async def read_screen(self) -> Counts:
        screen = await self._call("inspect_screen")
        _expect("The screen has no elements.", holds=screen["total"] > 0)
        return {"elements": screen["total"]}

    async def read_screen_again(self) -> Counts:
        """Its time is that of a warm read."""
        return await self.read_screen()

    async def screenshot(self) -> Counts:
        image = (await self._call("screenshot", saveTo=str(self._scratch / "screen.png")))["image"]
        size = await self._call("screen_size")
        skew = image["width"] / image["height"] / (size["tapWidth"] / size["tapHeight"])
        _expect("The picture does not have the screen's shape.", holds=abs(skew - 1) < 0.02)
        return {"width": image["width"], "height": image["height"]}

    async def find_text(self) -> Counts:
        labels = [e["label"] for e in await self._settings_page() if e["label"].strip()]
        if not labels:
            raise NotApplicableError("The page has no text.")
        await self._call("assert_visible", text=min(labels, key=len))
        await self._call("assert_not_visible", text=_NONSENSE)
        return {}

    async def start_recording(self) -> Counts:
        await self._call("record_start", saveTo=str(self._scratch / "screen.mp4"))
        self._filming = True
        return {}

    async def swipe(self) -> Counts:
        before = await self._settings_page()
        await self._call("swipe", direction="up")
        moved = await self._changes_from(before)
        await self._call("swipe", direction="down")
        if not moved:
            raise NotApplicableError("Nothing moved; the page may be too short to scroll.")
        return {}

    async def tap(self) -> Counts:
        """Only the search box: without reading its label, no row is known to be harmless."""
        before = await self._settings_page()
        if not (box := next(filter(_is_search_box, before), None)):
            raise NotApplicableError("The page has no search box.")
        await self._call("tap_on", semanticId=box["semanticId"])
        _expect("The tap changed nothing on the screen.", holds=await self._changes_from(before))
        self._searching = True
        return {}

    async def type_text(self) -> Counts:
        self._require_search()
        typed = await self._call("input_text", text=_NONSENSE)
        _expect("The text could not be read back.", holds=typed["verified"])
        return {}

    async def press_keys(self) -> Counts:
        self._require_search()
        await self._call("press_key", key="hide")
        screen = await self._call("inspect_screen")
        _expect("The keyboard is still there.", holds=not screen.get("keyboard"))
        await self._call("press_key", key="back")  # Android's search is an app of its own
        return {}

    async def stop_recording(self) -> Counts:
        if not self._filming:
            raise NotApplicableError("No recording was started.")
        await asyncio.sleep(_FILM_S)
        video = await self._call("record_stop")
        return {key: video[key] for key in ("durationMs", "elapsedMs", "sizeBytes")}

    async def list_crashes(self) -> Counts:
        listed = await self._call("crash_list")
        for crash in listed["crashes"][:1]:
            await self._call("crash_get", id=crash["id"])
        return {"reports": listed["total"]}

    async def close_settings(self) -> Counts:
        if not self._app:
            raise NotApplicableError("Settings was not opened.")
        await self._call("app_terminate", bundleId=self._app)
        return {}

    async def _settings_page(self) -> list[Json]:
        """No gesture goes to another app's screen, or to a dialog."""
        if not self._app:
            raise NotApplicableError("Settings was not opened.")
        screen = await self._call("inspect_screen")
        if "dialog" in screen:
            raise NotApplicableError("A dialog is in the way.")
        return _showing(screen)

    async def _changes_from(self, before: list[Json]) -> bool:
        deadline = Deadline.after(_CHANGE_LIMIT_S)
        while _showing(await self._call("inspect_screen")) == before:
            if deadline.passed:
                return False
            await deadline.nap(0.2)
        return True

    def _require_search(self) -> None:
        if not self._searching:
            raise NotApplicableError("The search box is not open.")

    async def _call(self, tool: str, **arguments: object) -> Json:
        answer = await dispatch(Call(tool, {"udid": self._udid, **arguments}), self._services)
        if answer.is_error:
            error = answer.payload["error"]
            raise PodiumError(Code(error["code"]), error["message"], error["remediation"])
        if backend := answer.payload.get("backend"):
            self.backends.add(backend)
        return answer.payload


def _showing(screen: Json) -> list[Json]:
    return [element for element in screen["elements"] if not element.get("hidden")]


def _is_search_box(element: Json) -> bool:
    """By its type or resource id. iOS also has a row whose id ends in `search`."""
    resource = element.get("identifier", "").partition(":id/")[2]
    return "checked" not in element and bool(_SEARCH.search(f"{element.get('type')} {resource}"))


def _expect(otherwise: str, *, holds: bool) -> None:
    if not holds:
        raise PodiumError(Code.ASSERTION_FAILED, otherwise, "Report it, with the --report file.")
