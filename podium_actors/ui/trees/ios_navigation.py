"""iOS has no Back key and no key that hides the keyboard: where a person would touch instead."""

from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.reach import touch_point
from podium_actors.ui.screen import Element, LayerKind, Role, Screen
from podium_actors.ui.trees.ios_layers import navigation_bar

_HIDING_KEYS = {"hide keyboard", "dismiss", "dismiss keyboard"}
_ACCESSORY_HEIGHT = 64
_MARGINS = (16, 6)  # clear points around a touch: ample if possible


def back_button(screen: Screen) -> Point | None:
    """Only one that is certainly that: a bar's first button may as well be Edit or Cancel."""
    bar = navigation_bar(screen.elements, screen.bounds)
    for element in screen.descendants(bar) if bar else screen.elements:
        named = element.identifier == "BackButton"
        if bar and element.role in (Role.BUTTON, Role.ELEMENT) and element.label:
            # Only the system's own button starts at the bar's very edge.
            at_edge = element.role is Role.BUTTON and element.rect.left == bar.rect.left
            named |= at_edge or element.label.lower() == "back"
        if named and (point := _reachable(screen, element)):
            return point
    return None


def keyboard_dismisser(screen: Screen, keyboard: Rect) -> Point | None:
    """An iPad's key, or Done in a toolbar on the keyboard. Never Return, which submits."""
    for element in screen.elements:
        is_key = screen.layer_of(element).kind is LayerKind.KEYBOARD
        hides = is_key and element.label.lower() in _HIDING_KEYS
        done = (
            element.label == "Done"
            and abs(keyboard.top - element.rect.top) <= _ACCESSORY_HEIGHT
            and any("Toolbar" in (a.type, a.identifier) for a in screen.ancestors(element))
        )
        if (hides or done) and (point := _reachable(screen, element)):
            return point
    return None


def blank_spot(screen: Screen, keyboard: Rect) -> Point | None:
    """Above the keyboard, and clear of everything that might answer a touch."""
    bar = navigation_bar(screen.elements, screen.bounds)
    top = bar.rect.bottom if bar else screen.bounds.height // 8
    area, width = screen.bounds._replace(top=top, bottom=keyboard.top), screen.bounds.width
    occupied = [
        e.rect
        for e in screen.elements
        if (e.clickable or (e.end == e.index + 1 and (e.texts or e.identifier)))
        and not e.rect.clip(area).empty
    ]
    for margin in _MARGINS:
        for y in range(area.bottom - 2 * margin, area.top, -margin):
            for x in (width // 2, width * 7 // 8, width // 8, width - margin - 1):
                finger = Rect(x - margin, y - margin, x + margin, y + margin)
                if all(finger.clip(rect).empty for rect in occupied):
                    return Point(x, y)
    return None


def _reachable(screen: Screen, element: Element) -> Point | None:
    point = touch_point(screen, element)
    return point if isinstance(point, Point) else None
