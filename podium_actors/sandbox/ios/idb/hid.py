"""The simulator's touch screen and US hardware keyboard, as raw events."""

import string

from podium_actors.sandbox.app.touch import Point
from podium_actors.sandbox.ios import keys
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.loop import pause

ROUTE = "idb"
CODES = [*range(4, 40), *range(44, 50), *range(51, 57)]
PLAIN = dict(zip(CODES, string.ascii_lowercase + "1234567890 -=[]\\;'`,./", strict=True))
SHIFTED = dict(zip(CODES, string.ascii_uppercase + '!@#$%^&*() _+{}|:"~<>?', strict=True))
NAMED = {
    40: "ENTER", 41: "ESCAPE", 42: "DELETE", 43: "TAB", 76: "FORWARD_DELETE", 79: "RIGHT",
    80: "LEFT", 81: "DOWN", 82: "UP",
}  # fmt: skip
MODIFIERS = dict(enumerate(["CTRL", "SHIFT", "OPTION", "CMD"] * 2, start=224))


class Hid:
    """Points are those of the upright device, however its screen is turned."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._held: set[str] = set()
        self._finger: Point | None = None
        self._seconds_down = 0.0

    async def wait(self, seconds: float) -> None:
        self._seconds_down += seconds
        await pause(seconds)

    async def touch(self, point: Point, *, down: bool) -> None:
        if down and self._finger is None:
            self._finger, self._seconds_down = point, 0
        elif not down and self._finger is not None:
            start, self._finger = self._finger, None
            await self._stroke(start, point, self._seconds_down)

    async def swipe(self, start: Point, end: Point, seconds: float) -> None:
        await pause(seconds)
        await self._stroke(start, end, seconds)

    async def _stroke(self, start: Point, end: Point, seconds: float) -> None:
        device = self._device
        await pause(device.delays.idb_touch)
        device.stroke(device.from_portrait(*start), device.from_portrait(*end), seconds, ROUTE)

    def button(self, name: str, *, down: bool) -> None:
        if not down:
            keys.press(self._device.handset, name, ROUTE)

    def key(self, code: int, *, down: bool) -> None:
        handset, chord = self._device.handset, sorted(self._held - {"SHIFT"})
        if code in MODIFIERS:
            (self._held.add if down else self._held.discard)(MODIFIERS[code])
        elif down and code in PLAIN and not chord:
            handset.typist.type((SHIFTED if self._held else PLAIN)[code], ROUTE)
        elif down:
            name = NAMED.get(code) or PLAIN.get(code, str(code)).upper()
            keys.press(handset, "+".join([*chord, name]), ROUTE)
