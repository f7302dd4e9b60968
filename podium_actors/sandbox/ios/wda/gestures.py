"""Endpoints for touches, keys and buttons. Points are those of the screen as it is turned."""

from typing import Any

from podium_actors.sandbox.app.touch import Point
from podium_actors.sandbox.ios import keys
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.wda.routing import ROUTE, Request, Routes, WdaError
from podium_actors.sandbox.loop import pause

routes = Routes()
BUTTONS = {"home": "HOME", "volumeup": "VOLUME_UP", "volumedown": "VOLUME_DOWN"}
Stroke = tuple[Point, Point, float]


async def perform(device: Device, *strokes: Stroke) -> None:
    await pause(device.delays.wda_touch)
    for start, end, seconds in strokes:
        await pause(seconds)
        device.stroke(start, end, seconds, ROUTE)


def _point(request: Request, x: str = "x", y: str = "y") -> Point:
    return request.number(x), request.number(y)


@routes.add("POST S/wda/tap")
async def tap(request: Request) -> None:
    await perform(request.device, (_point(request), _point(request), 0))


@routes.add("POST S/wda/doubleTap")
async def double_tap(request: Request) -> None:
    await perform(request.device, *[(_point(request), _point(request), 0)] * 2)


@routes.add("POST S/wda/touchAndHold")
async def touch_and_hold(request: Request) -> None:
    await perform(request.device, (_point(request), _point(request), request.number("duration")))


@routes.add("POST S/wda/dragfromtoforduration")
async def drag(request: Request) -> None:
    start, end = _point(request, "fromX", "fromY"), _point(request, "toX", "toY")
    await perform(request.device, (start, end, request.number("duration")))


@routes.add("POST S/actions")
async def actions(request: Request) -> None:
    try:
        strokes = [each for source in request.need("actions", list) for each in _strokes(source)]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise WdaError("invalid argument", f"The actions cannot be performed: {error}") from None
    await perform(request.device, *strokes)


def _strokes(source: dict[str, Any]) -> list[Stroke]:
    if source["type"] != "pointer" or not source["id"]:
        raise ValueError("only pointer sources with an id are supported")
    if source.get("parameters", {}).get("pointerType") != "touch":
        raise ValueError("only the pointer type 'touch' is supported")
    strokes: list[Stroke] = []
    at: Point | None = None
    start, seconds = at, 0.0
    for action in source["actions"]:
        seconds += action.get("duration", 0) / 1000
        match action["type"]:
            case "pointerMove":
                x, y = at if at and action.get("origin") == "pointer" else (0, 0)
                at = x + action["x"], y + action["y"]
            case "pointerDown" if at:
                start, seconds = at, 0
            case "pointerUp" if start and at:
                strokes.append((start, at, seconds))
                start = None
            case "pause":
                pass
            case other:
                raise ValueError(f"'{other}' cannot come where it does")
    return strokes


async def type_into_focus(device: Device, text: str) -> None:
    if device.handset.foreground.focus is None:
        message = (
            "Failed to synthesize event: Neither element nor any descendant has keyboard focus"
        )
        raise WdaError("invalid element state", message)
    await pause(device.delays.key)
    keys.type_text(device.handset, text, ROUTE)


@routes.add("POST S/wda/keys")
async def send_keys(request: Request) -> None:
    await type_into_focus(request.device, "".join(map(str, request.need("value", list))))


@routes.add("POST S/wda/keyboard/dismiss")
async def dismiss_keyboard(request: Request) -> None:
    request.device.handset.foreground.focus = None
    request.device.handset.typist.hide_keyboard()


@routes.add("POST S/wda/pressButton")
async def press_button(request: Request) -> None:
    name = request.need("name", str)
    # A simulator has no volume buttons for XCTest to press.
    known = ["home"] if request.device.simulated else list(BUTTONS)
    if name.lower() not in known:
        message = f"The button '{name}' is not supported. The supported ones are: {known}"
        raise WdaError("unknown error", message)
    keys.press(request.device.handset, BUTTONS[name.lower()], ROUTE)
