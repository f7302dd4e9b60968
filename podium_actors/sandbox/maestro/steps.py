"""The commands of a flow. What is not here is refused before the flow starts."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.journal import Launch
from podium_actors.sandbox.app.painter import screenshot
from podium_actors.sandbox.app.touch import Point
from podium_actors.sandbox.app.views import View
from podium_actors.sandbox.ios.device import Device as IosDevice
from podium_actors.sandbox.maestro.target import ROUTE, StepError, Target

LONG_PRESS_SECONDS = 3
ORIENTATIONS = ("PORTRAIT", "LANDSCAPE_LEFT", "UPSIDE_DOWN", "LANDSCAPE_RIGHT")
SWIPES = {
    "UP": ("50%,50%", "50%,10%"),
    "DOWN": ("50%,20%", "50%,90%"),
    "LEFT": ("90%,50%", "10%,50%"),
    "RIGHT": ("10%,50%", "90%,50%"),
}
Options = dict[str, Any]


@dataclass(slots=True)
class Driver:
    target: Target
    app_id: str
    folder: Path
    lookup_seconds: float

    def point(self, text: str) -> Point:
        """Whole numbers only, either both of them percentages or neither."""
        x, y = (int(part.replace("%", "")) for part in text.split(","))
        if "%" not in text:
            return x, y
        if not (0 <= x <= 100 and 0 <= y <= 100):
            raise StepError(f"Invalid point: {text}")
        width, height = self.target.device.handset.size
        return width * x // 100, height * y // 100

    async def look(self, selector: Options, *, present: bool, seconds: float = 0) -> View | None:
        if not selector.keys() & {"text", "id"}:
            raise StepError("The stand-in selects only by text and id")
        deadline = time.monotonic() + (seconds or self.lookup_seconds)
        while True:
            found = self.target.find(selector)
            if (found is not None) == present or time.monotonic() >= deadline:
                return found
            await asyncio.sleep(0.05)

    def app(self, options: Options) -> App:
        app_id = options.get("appId") or self.app_id
        if app_id not in self.target.device.handset.apps:
            raise StepError(f"Unable to launch app {app_id}")
        return self.target.device.handset.apps[app_id]


def _selector(value: str | Options) -> Options:
    return {"text": value} if isinstance(value, str) else value


async def _touch(times: int, hold: float, driver: Driver, options: Options) -> None:
    if "point" in options and not options.keys() & {"text", "id"}:
        point = driver.point(options["point"])
    elif view := await driver.look(options, present=True):
        point = view.frame.centre
    else:
        raise StepError(f"Element not found: {describe(options)}")
    for _ in range(int(options.get("repeat", times))):
        driver.target.device.stroke(point, point, hold, ROUTE)


async def _swipe(driver: Driver, options: Options) -> None:
    direction = options.get("direction", "").upper()
    start, end = SWIPES[direction] if direction else (options["start"], options["end"])
    seconds = int(options.get("duration", 400)) / 1000
    driver.target.device.stroke(driver.point(start), driver.point(end), seconds, ROUTE)


async def _scroll(driver: Driver, _: Options) -> None:
    await _swipe(driver, {"direction": "UP"})


async def _input_text(driver: Driver, options: Options) -> None:
    driver.target.type(options["text"])


async def _erase_text(driver: Driver, options: Options) -> None:
    for _ in range(int(options.get("charactersToErase", 50))):
        driver.target.press("backspace")


async def _press_key(driver: Driver, options: Options) -> None:
    driver.target.press(options["key"])


async def _back(driver: Driver, _: Options) -> None:
    driver.target.press("back")


async def _hide_keyboard(driver: Driver, _: Options) -> None:
    """On Android it is the Back key, whether or not there is a keyboard."""
    driver.target.press("back")
    driver.target.device.handset.typist.hide_keyboard()


async def _set_orientation(driver: Driver, options: Options) -> None:
    driver.target.rotate(ORIENTATIONS.index(options["orientation"].upper()))


async def _launch_app(driver: Driver, options: Options) -> None:
    handset, app = driver.target.device.handset, driver.app(options)
    handset.journal.intents.add(Launch("launch", app=app.id))
    if options.get("stopApp") != "false":
        handset.stop(app)
    if options.get("clearState") == "true":
        app.clear_data()
    handset.launch(app)


async def _stop_app(driver: Driver, options: Options) -> None:
    driver.target.device.handset.stop(driver.app(options))


async def _assert(driver: Driver, options: Options, *, present: bool, seconds: float = 0) -> None:
    if (await driver.look(options, present=present, seconds=seconds) is not None) != present:
        state = "visible" if present else "not visible"
        raise StepError(f"Assertion is false: {describe(options)} is {state}")


async def _wait_until(driver: Driver, options: Options) -> None:
    present, seconds = "visible" in options, int(options.get("timeout", 0)) / 1000
    selector = _selector(options["visible" if present else "notVisible"])
    await _assert(driver, selector, present=present, seconds=seconds)


async def _wait_for_animation(driver: Driver, _: Options) -> None:
    await asyncio.sleep(min(driver.target.device.handset.foreground.rests_in(), 1))


async def _take_screenshot(driver: Driver, options: Options) -> None:
    device, path = driver.target.device, driver.folder / f"{options['path']}.png"
    zoom = device.model.scale if isinstance(device, IosDevice) else 1
    image = await screenshot(device.handset, zoom=zoom)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(image)


def describe(options: Options) -> str:
    if "point" in options:
        return f"point ({options['point']})"
    parts = (f'"{value}"' if key == "text" else f"{key}: {value}" for key, value in options.items())
    return ", ".join(parts)


@dataclass(frozen=True, slots=True)
class Step:
    title: str
    """With `{}` where its options go."""
    shorthand: str
    """The option that a bare value sets."""
    run: Callable[[Driver, Options], Awaitable[None]]


STEPS = {
    "tapOn": Step("Tap on {}", "text", partial(_touch, 1, 0)),
    "doubleTapOn": Step("Double tap on {}", "text", partial(_touch, 2, 0)),
    "longPressOn": Step("Long press on {}", "text", partial(_touch, 1, LONG_PRESS_SECONDS)),
    "swipe": Step("Swipe {}", "direction", _swipe),
    "scroll": Step("Scroll vertically", "", _scroll),
    "inputText": Step("Input text {}", "text", _input_text),
    "eraseText": Step("Erase text {}", "charactersToErase", _erase_text),
    "pressKey": Step("Press {}", "key", _press_key),
    "back": Step("Press back", "", _back),
    "hideKeyboard": Step("Hide Keyboard", "", _hide_keyboard),
    "setOrientation": Step("Set {}", "orientation", _set_orientation),
    "launchApp": Step("Launch app {}", "appId", _launch_app),
    "stopApp": Step("Stop app {}", "appId", _stop_app),
    "assertVisible": Step("Assert that {} is visible", "text", partial(_assert, present=True)),
    "assertNotVisible": Step(
        "Assert that {} is not visible", "text", partial(_assert, present=False)
    ),
    "extendedWaitUntil": Step("Wait until {}", "", _wait_until),
    "waitForAnimationToEnd": Step("Wait for animation to end", "", _wait_for_animation),
    "takeScreenshot": Step("Take screenshot {}", "path", _take_screenshot),
}
