"""Taps, swipes and keys."""

from podium_actors.automation.aiming import aim, on_screen
from podium_actors.automation.reports import Pressed, Spot, Swiped, SwipePoints, Touched
from podium_actors.automation.steps import Direction, Drag, Press, Touch
from podium_actors.devices.capabilities import Touching
from podium_actors.devices.device import Operator
from podium_actors.runtime.deadline import now
from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.stillness import FLING_S

SWIPE_MS = 300
_ACROSS_THE_CENTRE: dict[Direction, tuple[str, str, str, str]] = {
    "up": ("50%", "70%", "50%", "30%"),
    "down": ("50%", "30%", "50%", "70%"),
    "left": ("80%", "50%", "20%", "50%"),
    "right": ("20%", "50%", "80%", "50%"),
}


async def touch(operator: Operator, step: Touch) -> Touched:
    if step.x is not None and step.y is not None:
        point = await on_screen(operator, step.x, step.y)
        selector = f'{{ point: "{point.x},{point.y}" }}'
    else:
        target = step.selector
        point, selector = (await aim(operator, target, step.patience_s)).point, str(target)

    async def send(backend: Touching) -> None:
        if step.long:
            await backend.long_press(point, step.hold_ms)
        elif step.double:
            await backend.double_tap(point)
        else:
            await backend.tap(point)

    served = await operator.write(operator.driver.touch, send)
    return Touched(backend=served.backend, selector=selector, tapped_at=Spot.of(point))


async def swipe(operator: Operator, step: Drag) -> Swiped:
    bounds = (await operator.metrics()).value.bounds
    given = [place for place in step.path if place is not None]
    x1, y1, x2, y2 = given if len(given) == 4 else _ACROSS_THE_CENTRE[step.direction]
    start = await on_screen(operator, *_position(x1, y1, bounds))
    end = await on_screen(operator, *_position(x2, y2, bounds))
    return await drag(operator, start, end)


async def drag(operator: Operator, start: Point, end: Point, ms: int = SWIPE_MS) -> Swiped:
    served = await operator.write(operator.driver.touch, lambda b: b.swipe(start, end, ms))
    operator.device.stillness.note_write(now(), FLING_S)
    points = SwipePoints(x1=start.x, y1=start.y, x2=end.x, y2=end.y)
    return Swiped(backend=served.backend, points=points)


async def press(operator: Operator, step: Press) -> Pressed:
    key = step.key
    if key == "hide":
        served = await operator.write(operator.driver.keyboard, lambda b: b.hide_keyboard())
    else:
        served = await operator.write(operator.driver.keys, lambda b: b.press(key))
    return Pressed(backend=served.backend, key=key)


def _position(x: float | str, y: float | str, bounds: Rect) -> tuple[float, float]:
    def along(place: float | str, length: int) -> float:
        if isinstance(place, str) and place.strip().endswith("%"):
            place = float(place.strip()[:-1]) * length / 100
        # 100% and the full width both mean the last row of pixels.
        return length - 1 if round(float(place)) == length else float(place)

    return along(x, bounds.width), along(y, bounds.height)
