"""Where a touch goes: at one element that is enabled, uncovered and at rest, or nowhere."""

import msgspec

from podium_actors.automation.acting.waiting import NotYetError, watch
from podium_actors.automation.witness import witness_of
from podium_actors.devices.device import Device, Observer
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.runtime.deadline import now
from podium_actors.ui.geometry import Point
from podium_actors.ui.reach import Obstacle, touch_point
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.select.ladder import Found
from podium_actors.ui.select.resolve import resolve
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.stillness import FRAME_GAP_S, TRANSITION_S


class Aim(msgspec.Struct, frozen=True):
    screen: Screen
    element: Element
    point: Point
    found: Found


class UnsettledError(NotYetError):
    pause_s = FRAME_GAP_S
    worth_s = TRANSITION_S


async def aim(observer: Observer, selector: Selector, patience_s: float) -> Aim:
    return await watch(observer, patience_s, lambda s: take_aim(observer.device, selector, s))


def locate(device: Device, selector: Selector, screen: Screen) -> tuple[Element, Found]:
    """Raises `NotYetError` where a later read may do better."""
    if selector.ref is not None:
        element = device.refs.element(selector.ref, screen)
        return element, Found([element], "ref")
    found = selector.find(screen)
    try:
        return resolve(screen, selector, found), found
    except PodiumError as error:
        # During a transition both screens are in the tree, so ambiguity may pass.
        if error.code is Code.AMBIGUOUS and found.elements and device.stillness.settled:
            raise
        raise NotYetError.like(error) from None


def take_aim(device: Device, selector: Selector, screen: Screen) -> Aim:
    element, found = locate(device, selector, screen)
    point = touch_point(screen, element)
    if isinstance(point, Obstacle):
        message = f"{selector} {point.predicate}, so no touch was sent."
        raise NotYetError(Code.NOT_ACTIONABLE, message, point.remedy)
    # A guess made too early would pick a look-alike on the screen that is being left.
    if not (device.stillness.settled if found.guessed else device.stillness.at_rest(element)):
        raise UnsettledError(
            Code.NOT_ACTIONABLE,
            f"{selector} does not come to rest, so no touch was sent.",
            "Wait for the animation to end, or tap by x and y.",
        )
    if witness := witness_of(device):
        witness.aimed(screen, element, point)
    return Aim(screen, element, point, found)


async def on_screen(observer: Observer, x: float, y: float) -> Point:
    """A device accepts a touch beyond its edge and does nothing, which must not pass for ok."""
    point = Point(round(x), round(y))
    known = observer.device.extent.surely(point, now())
    if known is None:
        known = (await observer.metrics()).value.bounds
    if not known.holds(point):
        raise invalid(
            f"({x:g}, {y:g}) is outside the screen, which is {known.width}x{known.height}.",
            "Use the coordinates of inspect_screen, or multiply a screenshot's by its scale.",
        )
    return point
