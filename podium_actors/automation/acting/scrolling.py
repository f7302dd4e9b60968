"""Dragging, and scrolling until a target can be touched."""

from collections.abc import Hashable

from podium_actors.automation.acting.aiming import Aim, UnsettledError, aim, locate, take_aim
from podium_actors.automation.acting.waiting import NotYetError, watch
from podium_actors.automation.witness import Deed, doing
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import now
from podium_actors.ui.reach import Cause, Obstacle, touch_point
from podium_actors.ui.screen import Screen
from podium_actors.ui.scroll_plan import Direction, Stroke, stroke_to_search, stroke_towards
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.stillness import FLING_S, FRAME_GAP_S

MAX_SWIPES = 15
SWIPE_MS = 300
SEARCH_MS = 600  # slow enough not to fling past what is sought


async def drag(operator: Operator, stroke: Stroke, ms: int = SWIPE_MS) -> str:
    """Returns the backend's name."""
    with doing(operator, Deed("swipe", points=stroke)):
        served = await operator.write(operator.driver.touch, lambda b: b.swipe(*stroke, ms))
    operator.device.stillness.note_write(now(), FLING_S)
    return served.backend


def scrolled_view(screen: Screen) -> Hashable:
    """The same before and after a drag that moved nothing."""
    return tuple((e.rect, e.label) for e in screen.elements if not screen.is_chrome(e))


async def reach(operator: Operator, selector: Selector, patience_s: float, *, scroll: bool) -> Aim:
    """With `scroll` it looks below, then above, and moves the target clear of what covers it."""
    if not scroll:
        return await aim(operator, selector, patience_s)
    searches: list[Direction] = ["up", "down"]
    last: Hashable = None

    def judge(screen: Screen) -> Aim | Stroke:
        nonlocal last
        try:
            return take_aim(operator.device, selector, screen)
        except NotYetError as error:
            if isinstance(error, UnsettledError) or error.code is Code.AMBIGUOUS:
                raise
            stuck = last == scrolled_view(screen)
            if error.code is Code.NOT_FOUND:
                # Until a transition is over, a drag might scroll the screen that is being left.
                if last is None and not operator.device.stillness.settled:
                    raise UnsettledError.like(error) from None
                del searches[: int(stuck)]
                stroke = stroke_to_search(screen, searches[0]) if searches else None
            else:
                stroke = None if stuck else _to_uncover(operator, selector, screen)
            if stroke is None or swipes == MAX_SWIPES:
                raise (_exhausted(error, swipes) if swipes else error) from None
            last = scrolled_view(screen)
            return stroke

    swipes = 0
    with doing(operator, Deed("scrollUntilVisible", done=False)):
        while not isinstance(outcome := await watch(operator, patience_s, judge), Aim):
            await drag(operator, outcome, SEARCH_MS)
            swipes += 1
            await operator.deadline.nap(FRAME_GAP_S)
    return outcome


def _to_uncover(operator: Operator, selector: Selector, screen: Screen) -> Stroke | None:
    element, _ = locate(operator.device, selector, screen)
    obstacle = touch_point(screen, element)
    if isinstance(obstacle, Obstacle) and obstacle.cause in (Cause.COVERED, Cause.OUT_OF_VIEW):
        return stroke_towards(screen, element) or stroke_to_search(screen, "up")
    return None


def _exhausted(error: PodiumError, swipes: int) -> PodiumError:
    message = f"{error.message} That is after {swipes} swipe{'s' * (swipes > 1)} to reach it."
    further = " To go further or the other way, swipe with until." * (swipes == MAX_SWIPES)
    remedy = error.remediation + further
    return PodiumError(error.code, message, remedy, candidates=error.candidates)
