"""A simulator or a phone through WebDriverAgent."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

import msgspec

from podium_actors.bridges.resident import Ping
from podium_actors.bridges.wda import Request, WdaLink, value_of
from podium_actors.bridges.wda_build import WdaBuild
from podium_actors.devices.capabilities import Key, Metrics, Orientation
from podium_actors.devices.ios import habits
from podium_actors.devices.ios.linked import (
    Facet,
    LinkedBackend,
    Presence,
    reading_the_tree,
    slow_read,
)
from podium_actors.devices.ios.pictures import from_base64
from podium_actors.devices.ios.replacing import Keys, replace_text
from podium_actors.devices.parsing import ScreenParser
from podium_actors.devices.unsent import nothing_sent_yet
from podium_actors.errors import Code, PodiumError, UndeliveredError, partly_delivered
from podium_actors.formats.media.images import Picture
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload
from podium_actors.ui.audit.accessibility import AuditType, Issue
from podium_actors.ui.audit.apple import parse_issues, xctest_names
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.trees.ios import TreeReader, frame_of

# Visibility is the dearest attribute, but nothing else tells a screen from the one behind it.
_SOURCE = "/source?format=json&excluded_attributes=accessible,frame"
_CATCH_UP_S = 0.3
_BUTTONS: dict[Key, str] = {"volume up": "volumeUp", "volume down": "volumeDown"}
_NAMES = {
    Orientation.PORTRAIT: "PORTRAIT",
    Orientation.LANDSCAPE_LEFT: "LANDSCAPE",
    Orientation.LANDSCAPE_RIGHT: "UIA_DEVICE_ORIENTATION_LANDSCAPERIGHT",
    Orientation.UPSIDE_DOWN: "UIA_DEVICE_ORIENTATION_PORTRAIT_UPSIDEDOWN",
}
_QUARTER_TURNS = {
    0: Orientation.PORTRAIT,
    270: Orientation.LANDSCAPE_LEFT,
    180: Orientation.UPSIDE_DOWN,
    90: Orientation.LANDSCAPE_RIGHT,
}


class WdaUi(LinkedBackend):
    name = "wda"

    def __init__(
        self, host: Host, udid: str, origin: str | WdaBuild, parent: Handle, presence: Presence
    ) -> None:
        super().__init__(parent, lambda: WdaLink(host, udid, origin), host.settings, presence)
        self.udid = udid
        self.build = origin if isinstance(origin, WdaBuild) else None
        self._parser = ScreenParser(udid, TreeReader(self.name).xctest)
        self._reading = False
        self._behind = False  # it may still be working on a request that we gave up
        self._measured: Metrics | None = None
        self._first_read = True

    async def ready(self) -> None:
        await super().ready()
        await self._catch_up()

    async def _catch_up(self) -> None:
        if self._behind:
            await self._ask(Ping())
            self._behind = self._reading = False

    def holdup(self) -> PodiumError | None:
        if self.link.state == "starting":
            building = self.build and self.build.under_way
            doing = "its first build takes a minute or more" if building else "it is being launched"
            return UndeliveredError(
                Code.TIMEOUT,
                f"WebDriverAgent is still starting on {self.udid} ({doing}), so nothing was sent.",
                "It carries on meanwhile. Try again shortly, or wait for it with driver_setup.",
            )
        return slow_read(self.udid) if self._reading else None

    async def read_screen(self) -> Screen:
        if self._first_read and not self._measured:
            self._first_read = False
            with suppress(PodiumError):  # if this read is slow, a screenshot will need the size
                await self.metrics()
        self._reading = True
        try:
            with reading_the_tree():
                dump = await self.request("GET", _SOURCE)
        finally:
            self._reading = self._behind
        return await self._parser.parse(dump)

    async def metrics(self) -> Metrics:
        screen = await self.request("GET", "/wda/screen")
        # An old release tells the size by another route.
        size = value_of(screen, "value.screenSize") or value_of(
            await self.request("GET", "/window/size")
        )
        try:
            width, height = round(size["width"]), round(size["height"])
            scale = float(value_of(screen, "value.scale"))
        except (KeyError, TypeError, ValueError):
            raise PodiumError(
                Code.COMMAND_FAILED,
                f"WebDriverAgent on {self.udid} did not tell the screen's size.",
                "Check that its URL is WebDriverAgent's, and that it is up to date.",
            ) from None
        orientation = None
        with suppress(UndeliveredError):  # /orientation has one word for both landscapes
            degrees = value_of(await self.request("GET", "/rotation"), "value.z")
            orientation = _QUARTER_TURNS.get(degrees) if isinstance(degrees, int) else None
        # A phone on its side hides the bar, whatever size is reported for it.
        bar = value_of(screen, "value.statusBarSize.height") if height > width else 0
        self._measured = Metrics(
            width=width,
            height=height,
            pixels_per_unit=scale,
            orientation=orientation,
            status_bar=round(bar) if isinstance(bar, int | float) else 0,
        )
        return self._measured

    async def metrics_without_queueing(self) -> Metrics:
        """While it is stuck at a request: the size from before, turned as a picture shows it."""
        if self._behind and (known := self._measured):
            try:
                await asyncio.wait_for(self._catch_up(), _CATCH_UP_S)
            except TimeoutError:
                picture = await self.screenshot()
                if (picture.width > picture.height) == (known.width > known.height):
                    return msgspec.structs.replace(known, orientation=None)
                scale = known.pixels_per_unit
                return Metrics(width=known.height, height=known.width, pixels_per_unit=scale)
        await self._catch_up()
        return await self.metrics()

    async def audit(self, types: Collection[AuditType]) -> list[Issue]:
        body = {"auditTypes": xctest_names(types)}
        answer = await self.request("POST", "/wda/performAccessibilityAudit", body)
        return await offload(lambda: parse_issues(value_of(answer)), owner=self.udid)

    async def screenshot(self) -> Picture:
        answer = await self.request("GET", "/screenshot", in_session=False)
        return await offload(lambda: from_base64(value_of(answer)), owner=self.udid)

    async def rotate(self, orientation: Orientation) -> None:
        try:
            await self.request("POST", "/orientation", {"orientation": _NAMES[orientation]})
        except PodiumError as error:
            if error.code is not Code.COMMAND_FAILED:
                raise
            # It may be turned all the same, but only the exact direction can show that.
            if (await self.metrics()).orientation is None:
                error.remediation = habits.kept_by_the_app(orientation).remediation
                raise
        await habits.confirm_turn(self, orientation)

    async def set_location(self, latitude: float, longitude: float) -> str:
        await self.act("/wda/simulatedLocation", latitude=latitude, longitude=longitude)
        return ""

    async def tap(self, point: Point) -> None:
        try:
            await self.act("/wda/tap", x=point.x, y=point.y)
        except UndeliveredError as error:
            if error.code is not Code.UNSUPPORTED:
                raise
            await self.swipe(point, point, 50)  # old releases have no such route

    async def double_tap(self, point: Point) -> None:
        await self.act("/wda/doubleTap", x=point.x, y=point.y)

    async def long_press(self, point: Point, ms: int) -> None:
        await self.act("/wda/touchAndHold", x=point.x, y=point.y, duration=ms / 1000)

    async def swipe(self, start: Point, end: Point, ms: int) -> None:
        moves = [
            {"type": "pointerMove", "duration": 0, "x": start.x, "y": start.y},
            {"type": "pointerDown", "button": 0},
            {"type": "pointerMove", "duration": ms, "x": end.x, "y": end.y},
            {"type": "pointerUp", "button": 0},
        ]
        finger = {"type": "pointer", "id": "finger", "parameters": {"pointerType": "touch"}}
        await self.act("/actions", actions=[{**finger, "actions": moves}])

    async def press(self, key: Key) -> None:
        if key == "back":
            await habits.go_back(self)
        elif key in habits.TYPED_KEYS:
            await self._keys(habits.TYPED_KEYS[key])
        elif key == "home":
            await self.act("/wda/pressButton", name="home")
        elif key in _BUTTONS:
            await self._volume(key)
        else:
            path = "/wda/unlock" if key == "power" and await self._locked() else "/wda/lock"
            await self.request("POST", path, acts=True, in_session=False)

    async def hide_keyboard(self) -> None:
        await habits.hide_keyboard(self, lambda: self.request("POST", "/wda/keyboard/dismiss"))

    async def type_text(self, text: str, replacing: Element | None) -> None:
        if replacing is None:
            await self._keys(text)
            return
        if await self._clear_if_active(replacing):
            with partly_delivered():
                await self._keys(text)
        else:
            keys = Keys(self, self._keys, lambda count: self._keys("\b" * count))
            await replace_text(keys, replacing, text)

    async def finish_typing(self) -> None:
        pass

    async def act(self, path: str, **body: object) -> bytes:
        return await self.request("POST", path, body, acts=True)

    async def request(
        self,
        method: str,
        path: str,
        body: object = None,
        *,
        acts: bool = False,
        in_session: bool = True,
    ) -> bytes:
        try:
            return await self._ask(Request(method, path, body, in_session), acts=acts)
        except asyncio.CancelledError:
            self._behind = True
            raise

    async def _require(self) -> None:
        if self.build:
            await self.build.require()

    async def _keys(self, text: str) -> None:
        if text:
            await self.act("/wda/keys", value=[text])

    async def _locked(self) -> bool:
        with nothing_sent_yet():
            return value_of(await self.request("GET", "/wda/locked", in_session=False)) is True

    async def _volume(self, key: Key) -> None:
        try:
            await self.request("POST", "/wda/pressButton", {"name": _BUTTONS[key]})
        except PodiumError as error:
            if "not supported" in error.message or "unknown" in error.message.lower():
                raise habits.no_such_key("WebDriverAgent", key) from None  # on a simulator
            raise

    async def _clear_if_active(self, field: Element) -> bool:
        """Emptying twice does no harm, so a failure here only means: try the other way."""
        try:
            with nothing_sent_yet():
                element = value_of(await self.request("GET", "/element/active"), "value.ELEMENT")
                rect = value_of(await self.request("GET", f"/element/{element}/rect"))
            if frame_of(rect if isinstance(rect, dict) else {}) != field.rect:
                return False
            await self.request("POST", f"/element/{element}/clear")
        except PodiumError as error:
            if error.code not in (Code.COMMAND_FAILED, Code.UNSUPPORTED):
                raise
            return False
        return True


class WdaSight(Facet):
    """A screenshot jumps WebDriverAgent's queue, so it need not wait for a read that we gave up."""

    def __init__(self, wda: WdaUi) -> None:
        super().__init__(wda)
        self._wda = wda

    async def ready(self) -> None:
        await LinkedBackend.ready(self._wda)

    def holdup(self) -> PodiumError | None:
        return self._wda.holdup()

    async def screenshot(self) -> Picture:
        return await self._wda.screenshot()

    async def metrics(self) -> Metrics:
        return await self._wda.metrics_without_queueing()
