"""Maestro's taps and swipes."""

import asyncio
from contextlib import suppress
from typing import Annotated, ClassVar, Self

from pydantic import Field, model_validator

from podium_actors.automation.acting import gestures
from podium_actors.automation.acting.aiming import Aim, aim, on_screen, take_aim
from podium_actors.automation.acting.effects import await_change, readable
from podium_actors.automation.acting.oracle import await_visible
from podium_actors.automation.acting.scrolling import drag, scrolled_view
from podium_actors.automation.flow.maestro.command import (
    MAX_WAIT_MS,
    AnyCase,
    Command,
    come_to_rest,
    just_seen,
)
from podium_actors.automation.flow.stage import Stage
from podium_actors.automation.reports import Report, Swiped, SwipePoints, Touched
from podium_actors.automation.steps import Touch
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.runtime.deadline import Deadline
from podium_actors.ui.geometry import Point, Rect, around
from podium_actors.ui.reach import Obstacle, visible_parts
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.scroll_plan import Direction, Stroke, stroke_to_search
from podium_actors.ui.select.maestro import Query, Spot
from podium_actors.ui.select.resolve import not_found

LONG_PRESS_MS = 3000
SWIPE_MS = 400
_REPEAT_DELAY_MS = 100
_SCROLL_MS = 20_000
_CENTRING_SWIPES = 5
_PERCENT_PATHS: dict[Direction, tuple[int, int, int, int]] = {
    "up": (50, 50, 50, 10),
    "down": (50, 20, 50, 90),
    "left": (90, 50, 10, 50),
    "right": (10, 50, 90, 50),
}
_FINGER: dict[Direction, Direction] = {"down": "up", "up": "down", "left": "right", "right": "left"}


def _within(area: Rect, spot: Spot) -> Point:
    x, y, relative = spot
    if relative:
        x = min(area.width * x // 100, area.width - 1)
        y = min(area.height * y // 100, area.height - 1)
    return Point(area.left + x, area.top + y)


def _inside(element: Element, spot: Spot) -> Point:
    if not element.rect.holds(point := _within(element.rect, spot)):
        size = f"{element.rect.width}x{element.rect.height}"
        raise invalid(f"The point is outside the element, which is {size}.", "Give it in percent.")
    return point


async def _on_the_screen(operator: Operator, *spots: Spot) -> list[Point]:
    if any(relative for _, _, relative in spots):
        bounds = (await operator.metrics()).value.bounds
        return [await on_screen(operator, *_within(bounds, spot)) for spot in spots]
    return [await on_screen(operator, x, y) for x, y, _ in spots]


class TapOn(Query, Command):
    hold_ms: ClassVar[int | None] = None

    @property
    def taps(self) -> int:
        return max(self.repeat, 1)

    @property
    def double(self) -> bool:
        return False

    @property
    def gap_s(self) -> float:
        return (_REPEAT_DELAY_MS if self.delay is None or self.delay < 0 else self.delay) / 1000

    @property
    def waits_s(self) -> float:
        return self.lookup_s + self.taps * (1 + self.gap_s + (self.hold_ms or 0) / 1000)

    async def run(self, operator: Operator, stage: Stage) -> Report:
        if self.point and not self.names_an_element:
            await come_to_rest(operator, stage)
            (point,) = await _on_the_screen(operator, self.point)
            before = await readable(operator) if self.retry_tap_if_no_change else None
        else:
            aimed = await self._aim(operator, stage)
            point = _inside(aimed.element, self.point) if self.point else aimed.point
            before = aimed.screen
        stage.tapped_on = before
        report = await self._send(operator, point)
        if self.retry_tap_if_no_change and before and not await await_change(operator, before):
            report = await self._send(operator, point)
        return report

    async def _aim(self, operator: Operator, stage: Stage) -> Aim:
        if screen := just_seen(operator, stage):
            with suppress(PodiumError):
                return take_aim(operator.device, self.selector, screen)
        aimed = await aim(operator, self.selector, stage.patience_s(self.lookup_s))
        if aimed.screen is not stage.tapped_on:
            return aimed
        # The last tap shows no effect yet, so this may be the Next of the page that is leaving.
        await come_to_rest(operator, stage)
        if operator.device.stillness.latest is aimed.screen:
            return aimed
        return await aim(operator, self.selector, stage.patience_s(self.lookup_s))

    async def _send(self, operator: Operator, point: Point) -> Touched:
        touch = Touch(
            x=point.x,
            y=point.y,
            double=self.double,
            long=bool(self.hold_ms),
            longDurationMs=self.hold_ms,
        )
        for _ in range(self.taps - 1):
            next_tap = Deadline.after(self.gap_s)
            await gestures.touch(operator, touch)
            await asyncio.sleep(next_tap.remaining)
        report = await gestures.touch(operator, touch)
        report.selector = str(self) if self.names_an_element else report.selector
        return report


class LongPressOn(TapOn):
    hold_ms = LONG_PRESS_MS


class DoubleTapOn(TapOn):
    @property
    def double(self) -> bool:
        return self.delay is None

    @property
    def taps(self) -> int:
        return 1 if self.double else 2


class Swipe(Command):
    direction: Annotated[Direction, AnyCase] | None = None
    start: Spot | None = None
    end: Spot | None = None
    origin: Query | None = Field(None, alias="from")
    duration: int = Field(SWIPE_MS, ge=0, le=60_000)
    wait_to_settle_timeout_ms: int | None = None

    @model_validator(mode="after")
    def _has_one_path(self) -> Self:
        by_points = self.start and self.end and not (self.direction or self.origin)
        if not (by_points or (self.direction and not (self.start or self.end))):
            raise ValueError("needs either a direction, or start and end")
        return self

    @property
    def waits_s(self) -> float:
        return self.lookup_s + self.duration / 1000

    async def run(self, operator: Operator, stage: Stage) -> Report:
        await come_to_rest(operator, stage)
        x1, y1, x2, y2 = _PERCENT_PATHS[self.direction or "up"]
        spots = self.start or (x1, y1, True), self.end or (x2, y2, True)
        start, end = await _on_the_screen(operator, *spots)
        if self.origin:
            sought = self.origin.selector
            screen = await await_visible(operator, sought, stage.patience_s(self.lookup_s))
            element, spot = sought.find(screen).elements[0], self.origin.point
            start = _inside(element, spot) if spot else _seen(screen, element).center
            end = Point(start.x, end.y) if x1 == x2 else Point(end.x, start.y)
        backend = await drag(operator, (start, end), self.duration)
        return Swiped(backend=backend, points=SwipePoints.of(start, end))


class Scroll(Command):
    async def run(self, operator: Operator, stage: Stage) -> Report:
        return await Swipe.model_validate({"direction": "up"}).run(operator, stage)


def _seen(screen: Screen, element: Element) -> Rect:
    parts = visible_parts(screen, element)
    return around([] if isinstance(parts, Obstacle) else parts)


class ScrollUntilVisible(Command):
    element: Query
    direction: Annotated[Direction, AnyCase] = "down"
    timeout: int = Field(_SCROLL_MS, le=MAX_WAIT_MS)
    speed: int = Field(40, ge=0)
    visibility_percentage: int = 100
    center_element: bool = False
    wait_to_settle_timeout_ms: int | None = None

    @property
    def waits_s(self) -> float:
        return (_SCROLL_MS if self.timeout < 0 else self.timeout) / 1000  # as in Maestro

    async def run(self, operator: Operator, stage: Stage) -> Report:
        until, sought = Deadline.after(self.waits_s), self.element.selector
        swipes, sightings, last_view = 0, 0, None
        stroke: Stroke | None = None
        while True:
            await come_to_rest(operator, stage)
            screen = await operator.screen()
            found = next(iter(sought.find(screen).elements), None)
            sightings += found is not None
            centring = sightings <= _CENTRING_SWIPES and scrolled_view(screen) != last_view
            if found and self._far_enough(screen, found, centring=centring):
                points = SwipePoints.of(*stroke) if stroke else None
                return Swiped(backend=screen.backend, points=points, swipes=swipes)
            # A list that has stopped may be loading more, so only the time limit ends the search.
            stroke = stroke_to_search(screen, _FINGER[self.direction])
            if stroke is None or (swipes and until.passed):
                raise PodiumError(
                    Code.NOT_FOUND,
                    f"{sought} did not come into view in {swipes} swipes.",
                    "Raise its timeout, change its direction, or lower its visibilityPercentage.",
                    candidates=not_found(screen, sought).candidates,
                )
            last_view = scrolled_view(screen)
            await drag(operator, stroke, 10 * max(0, 100 - self.speed) + 1)
            swipes += 1
            stage.note_action()

    def _far_enough(self, screen: Screen, element: Element, *, centring: bool) -> bool:
        seen = _seen(screen, element).area
        if self.center_element and centring:
            axis = int(self.direction in ("up", "down"))
            offset = element.rect.center[axis] - screen.bounds.center[axis]
            sign = 1 if self.direction in ("down", "right") else -1
            return bool(seen) and sign * offset < screen.bounds[2 + axis] / 5
        # What is longer than the room for it can never show whole.
        rect = element.rect
        views = [a.rect for a in screen.ancestors(element) if a.scrollable] or [screen.bounds]
        room = min(rect.width, views[0].width) * min(rect.height, views[0].height)
        return bool(seen) and seen * 100 >= min(self.visibility_percentage, 100) * room
