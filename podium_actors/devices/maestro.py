"""Maestro as the last backend of any device, and the only one where it is forced."""

import re
from dataclasses import replace
from typing import TypeVar

from podium_actors.bridges.maestro import ANY_APP, Maestro, Run
from podium_actors.devices.backends import Backend, Backends
from podium_actors.devices.capabilities import Driver, Key, Metrics, Orientation
from podium_actors.devices.device import Device, Intruder
from podium_actors.devices.ios import habits
from podium_actors.devices.ios.pictures import likely_scale
from podium_actors.devices.ios.replacing import Keys, replace_text
from podium_actors.devices.parsing import ScreenParser
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt, outcome_unknown
from podium_actors.formats.maestro_text import Command, complaint, flow_text, input_text
from podium_actors.formats.media.images import Picture, png_within
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, LayerKind, Screen
from podium_actors.ui.trees.maestro import parse_hierarchy

B = TypeVar("B", bound=Backend)

_NO_UNICODE = "Unicode character input is not supported"
_IOS_KEYS: dict[Key, str] = {
    "enter": "Enter",
    "backspace": "Backspace",
    "home": "Home",
    "lock": "Lock",
    "power": "Lock",
}  # Maestro reports success for the others there, and does nothing
_ANDROID_KEYS: dict[Key, str] = {
    **_IOS_KEYS,
    "power": "Power",
    "back": "Back",
    "tab": "Tab",
    "volume up": "Volume Up",
    "volume down": "Volume Down",
}


def with_maestro(device: Device, maestro: Maestro, *, forced: bool) -> Driver:
    driver, fallback = device.driver, MaestroUi(device, maestro)
    set_aside = driver.screen.in_order if forced else ()

    def extended(backends: Backends[B], last: B, *, keep: bool = True) -> Backends[B]:
        kept = [b for b in backends.in_order if keep and b not in set_aside]
        order = sorted([*kept, last], key=lambda b: getattr(b, "last_resort", False))
        return Backends(*order, lacking=backends.lacking)

    # Where the system's own tools measure and photograph, Maestro has nothing to add.
    seeing = (
        driver
        if driver.taps_in_pixels
        else replace(
            driver,
            display=extended(driver.display, fallback),
            camera=extended(driver.camera, fallback),
        )
    )
    return replace(
        seeing,
        screen=extended(driver.screen, fallback),
        touch=extended(driver.touch, fallback),
        keys=extended(driver.keys, fallback),
        keyboard=extended(driver.keyboard, fallback),
        typing=extended(driver.typing, fallback),
        rotation=extended(driver.rotation, fallback, keep=not forced),
    )


class MaestroUi(Intruder):
    name = "maestro"

    def __init__(self, device: Device, maestro: Maestro) -> None:
        self._device = device
        self._maestro = maestro
        self._ios = device.info.platform.startswith("ios")
        self._display = self if self._ios else device.driver.display.in_order[0]
        self._scale: float | None = None
        self._parser = ScreenParser(
            device.id, lambda output: parse_hierarchy(output, self.name, ios=self._ios)
        )

    async def ready(self) -> None:
        await self._maestro.program.require()

    async def read_screen(self) -> Screen:
        async with self._device.cleared():
            run = await self._maestro.hierarchy(self._device.id)
        if run.status:
            raise self._failure(run)
        return await self._parser.parse(run.output)

    async def metrics(self) -> Metrics:
        bounds = (await self.read_screen()).bounds
        self._scale = self._scale or likely_scale(await self.screenshot())
        return Metrics(width=bounds.width, height=bounds.height, pixels_per_unit=self._scale)

    async def screenshot(self) -> Picture:
        async with self._device.cleared():
            run, output = await self._maestro.screenshot(self._device.id)
        if run.status:
            raise self._failure(run)
        picture = png_within(output)
        self._scale = likely_scale(picture)
        return picture

    async def rotate(self, orientation: Orientation) -> None:
        await self._perform({"setOrientation": orientation.value})
        await habits.confirm_turn(self._display, orientation)

    async def tap(self, point: Point) -> None:
        await self._perform({"tapOn": _at(point)})

    async def double_tap(self, point: Point) -> None:
        await self._perform({"doubleTapOn": _at(point)})

    async def long_press(self, point: Point, ms: int) -> None:  # noqa: ARG002 - it has one length
        await self._perform({"longPressOn": _at(point)})

    async def swipe(self, start: Point, end: Point, ms: int) -> None:
        path = {"start": f"{start.x},{start.y}", "end": f"{end.x},{end.y}", "duration": ms}
        await self._perform({"swipe": path})

    async def press(self, key: Key) -> None:
        if self._ios and key == "back":
            await habits.go_back(self)
        elif name := (_IOS_KEYS if self._ios else _ANDROID_KEYS).get(key):
            await self._perform({"pressKey": name})
        else:
            raise habits.no_such_key("Maestro", key)

    async def hide_keyboard(self) -> None:
        if self._ios:
            await habits.hide_keyboard(self, lambda: self._perform("hideKeyboard"))
        elif (await habits.look(self)).top(LayerKind.KEYBOARD):  # else its Back leaves the screen
            await self._perform("hideKeyboard")

    async def type_text(self, text: str, replacing: Element | None) -> None:
        if replacing is None:
            await self._type(text)
            return
        keys = Keys(self, self._type, lambda count: self._perform({"eraseText": count}))
        await replace_text(keys, replacing, text)

    async def finish_typing(self) -> None:
        pass

    async def _type(self, text: str) -> None:
        if text:
            await self._perform(*input_text(text), secret=text)

    async def _perform(self, *commands: Command, secret: str = "") -> None:
        async with self._device.cleared():
            run = await self._maestro.test_text(self._device.id, flow_text(ANY_APP, commands))
        if run.status and len(run.steps) <= 1 and _NO_UNICODE in complaint(run.output):
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "Nothing was typed: this Maestro types only ASCII on Android.",
                "Update Maestro, or let the resident UI server type.",
            )
        if run.status:
            failure = self._failure(run, secret)
            raise failure if run.untouched else outcome_unknown(failure.message)

    def _failure(self, run: Run, secret: str = "") -> PodiumError:
        said = complaint(run.output.replace(secret, "***") if secret else run.output)
        tries = f" after {run.retries + 1} tries" if run.retries else ""
        return UndeliveredError(
            Code.COMMAND_FAILED,
            f"Maestro failed on {self._device.id}{tries}: {excerpt(said) or 'it gave no reason.'}",
            "Maestro needs Java 17 or later: install it, or set JAVA_HOME."
            if re.search(r"JAVA_HOME|Java Runtime|Java \d+", said)
            else f"Run `maestro --udid {self._device.id} hierarchy` in a terminal to see why.",
        )


def _at(point: Point) -> dict[str, object]:
    # Older releases tap again by default when the screen seems not to change.
    return {"point": f"{point.x},{point.y}", "retryTapIfNoChange": False}
