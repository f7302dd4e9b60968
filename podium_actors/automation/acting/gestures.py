"""Taps, swipes and keys."""

from podium_actors.automation.acting.aiming import on_screen
from podium_actors.automation.acting.oracle import await_visible
from podium_actors.automation.acting.scrolling import (
    SEARCH_MS,
    SWIPE_MS,
    drag,
    reach,
    scrolled_view,
)
from podium_actors.automation.reports import Pressed, Spot, Swiped, SwipePoints, Touched
from podium_actors.automation.steps import Drag, Press, Touch
from podium_actors.automation.witness import Deed, doing
from podium_actors.devices.capabilities import Touching
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.scroll_plan import Direction, Stroke, stroke_to_search
from podium_actors.ui.select.selector import Selector

ACROSS_THE_CENTRE: dict[Direction, tuple[str, str, str, str]] = {
    "up": ("50%", "70%", "50%", "30%"),
    "down": ("50%", "30%", "50%", "70%"),
    "left": ("80%", "50%", "20%", "50%"),
    "right": ("20%", "50%", "80%", "50%"),
}


async def touch(operator: Operator, step: Touch) -> Touched:
    before = None
    if step.x is not None and step.y is not None:
        point = await on_screen(operator, step.x, step.y)
        selector = f'{{ point: "{point.x},{point.y}" }}'
    else:
        target = step.selector
        aimed = await reach(operator, target, step.patience_s, scroll=step.scroll)
        point, selector, before = aimed.point, str(target), aimed.screen

    async def send(backend: Touching) -> None:
        if step.long:
            await backend.long_press(point, step.hold_ms)
        elif step.double:
            await backend.double_tap(point)
        else:
            await backend.tap(point)

    with doing(operator, Deed("tap", step, (point,))):
        served = await operator.write(operator.driver.touch, send)
    return Touched(
        backend=served.backend, selector=selector, tapped_at=Spot.of(point), before=before
    )


async def tap_at(operator: Operator, point: Point) -> str:
    """Returns the backend's name."""
    with doing(operator, Deed("tap", points=(point,))):
        return (await operator.write(operator.driver.touch, lambda b: b.tap(point))).backend


async def swipe(operator: Operator, step: Drag) -> Swiped:
    bounds = (await operator.metrics()).value.bounds
    given = [place for place in step.path if place is not None]
    x1, y1, x2, y2 = given if len(given) == 4 else ACROSS_THE_CENTRE[step.direction]
    start = await on_screen(operator, *_position(x1, y1, bounds))
    end = await on_screen(operator, *_position(x2, y2, bounds))
    if step.until:
        with doing(operator, Deed("swipeUntilVisible", subject=step.until, done=False)):
            return await _swipe_until(operator, step, Selector.of(step.until), (start, end))
    backend = await drag(operator, (start, end), step.duration_ms or SWIPE_MS)
    return Swiped(backend=backend, points=SwipePoints.of(start, end))


async def _swipe_until(operator: Operator, step: Drag, sought: Selector, stroke: Stroke) -> Swiped:
    """Stops when it shows, at the end of the list, or at the limit."""
    backend, last_view, swipes = "", None, 0
    while True:
        try:
            screen = await await_visible(operator, sought, 0)
            break
        except PodiumError as error:
            screen = operator.device.stillness.latest or await operator.screen()
            if error.code is not Code.ASSERTION_FAILED:
                raise
            at_the_end = scrolled_view(screen) == last_view
            if at_the_end or swipes == step.max_swipes:
                why = "the screen no longer moves" if at_the_end else "that is maxSwipes"
                raise PodiumError(
                    Code.NOT_FOUND,
                    f"{sought} did not show after {swipes} swipes {step.direction}, and {why}.",
                    "Swipe the other way." if at_the_end else "Call again to go on.",
                    candidates=error.candidates,
                ) from None
        if None in step.path:
            stroke = stroke_to_search(screen, step.direction) or stroke
        last_view = scrolled_view(screen)
        backend = await drag(operator, stroke, step.duration_ms or SEARCH_MS)
        swipes += 1
    points = SwipePoints.of(*stroke) if swipes else None
    return Swiped(backend=backend or screen.backend, points=points, swipes=swipes)


async def press(operator: Operator, step: Press) -> Pressed:
    key = step.key
    with doing(operator, Deed("key", subject=key)):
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
