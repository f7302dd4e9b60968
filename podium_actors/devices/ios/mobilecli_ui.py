"""A simulator or a phone through the user's own mobilecli."""

from podium_actors.bridges.mobilecli import MobilecliLink, Rpc
from podium_actors.bridges.wda import value_of
from podium_actors.devices.capabilities import Key, Metrics, Orientation
from podium_actors.devices.ios import habits
from podium_actors.devices.ios.linked import LinkedBackend, Presence, reading_the_tree
from podium_actors.devices.ios.pictures import from_base64
from podium_actors.devices.ios.replacing import Keys, replace_text
from podium_actors.devices.parsing import ScreenParser
from podium_actors.errors import Code, UndeliveredError, partly_delivered
from podium_actors.formats.media.images import Picture
from podium_actors.runtime.host import Host
from podium_actors.runtime.programs import Sought
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.trees.ios import parse_xctest

_BUTTONS: dict[Key, str] = {
    "home": "HOME",
    "lock": "LOCK",
    "power": "LOCK",
    "volume up": "VOLUME_UP",
    "volume down": "VOLUME_DOWN",
}
_NAMES = {Orientation.PORTRAIT: "portrait", Orientation.LANDSCAPE_LEFT: "landscape"}


class MobilecliUi(LinkedBackend):
    name = "mobilecli"

    def __init__(
        self, host: Host, mobilecli: Sought, udid: str, parent: Handle, presence: Presence
    ) -> None:
        super().__init__(
            parent, lambda: MobilecliLink(host, mobilecli, udid), host.settings, presence
        )
        self._mobilecli = mobilecli
        self._udid = udid
        self._parser = ScreenParser(udid, lambda dump, *more: parse_xctest(dump, self.name, *more))

    async def read_screen(self) -> Screen:
        with reading_the_tree():
            # Its usual dump drops the keyboard, alerts and scroll views.
            dump = await self._read("device.dump.ui", format="raw")
        if b'"rawData"' in dump[:40]:
            return await self._parser.parse(dump)
        return await self._parser.parse(dump, (await self.metrics()).bounds)

    async def metrics(self) -> Metrics:
        size = value_of(await self._read("device.info"), "device.screenSize")
        try:
            short, long = sorted((int(size["width"]), int(size["height"])))
            scale = float(size.get("scale") or 1)
        except (KeyError, TypeError, ValueError):
            raise UndeliveredError(
                Code.COMMAND_FAILED, "mobilecli did not tell the screen's size.", "Update it."
            ) from None
        turned = value_of(await self._read("device.io.orientation.get"), "orientation")
        width, height = (long, short) if turned == "landscape" else (short, long)
        return Metrics(width=width, height=height, pixels_per_unit=scale)

    async def screenshot(self) -> Picture:
        answer = await self._read("device.screenshot", format="png")
        return await offload(lambda: from_base64(value_of(answer, "data")), owner=self._udid)

    async def rotate(self, orientation: Orientation) -> None:
        if orientation not in _NAMES:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"mobilecli cannot turn a device to {orientation}.",
                "Use PORTRAIT or LANDSCAPE_LEFT, or WebDriverAgent (driver_setup).",
            )
        await self._act("orientation.set", orientation=_NAMES[orientation])
        await habits.confirm_turn(self, orientation)

    async def tap(self, point: Point) -> None:
        await self._act("tap", x=point.x, y=point.y)

    async def double_tap(self, point: Point) -> None:
        await self.tap(point)
        with partly_delivered():
            await self.tap(point)

    async def long_press(self, point: Point, ms: int) -> None:
        await self._act("longpress", x=point.x, y=point.y, duration=ms)

    async def swipe(self, start: Point, end: Point, ms: int) -> None:  # noqa: ARG002 - it has one speed
        await self._act("swipe", x1=start.x, y1=start.y, x2=end.x, y2=end.y)

    async def press(self, key: Key) -> None:
        if key == "back":
            await habits.go_back(self)
        elif key in habits.TYPED_KEYS:
            await self._keys(habits.TYPED_KEYS[key])
        else:
            await self._act("button", button=_BUTTONS[key])

    async def hide_keyboard(self) -> None:
        await habits.hide_keyboard(self)

    async def type_text(self, text: str, replacing: Element | None) -> None:
        if replacing is None:
            await self._keys(text)
            return
        keys = Keys(self, self._keys, lambda count: self._keys("\b" * count))
        await replace_text(keys, replacing, text)

    async def finish_typing(self) -> None:
        pass

    async def _require(self) -> None:
        await self._mobilecli.require()

    async def _keys(self, text: str) -> None:
        if text:
            await self._act("text", text=text)

    async def _read(self, method: str, **params: object) -> bytes:
        return await self._ask(Rpc(method, params))

    async def _act(self, gesture: str, **params: object) -> None:
        await self._ask(Rpc(f"device.io.{gesture}", params), acts=True)
