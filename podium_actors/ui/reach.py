"""Whether an element can be seen, and where a finger would reach it."""

from collections.abc import Callable
from enum import Enum, auto

import msgspec

from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.screen import Element, Layer, LayerKind, Screen
from podium_actors.ui.text import quoted

_MAX_PIECES = 32
_SCROLL = "Pass scroll true, or swipe, to bring it into view."


class Cause(Enum):
    OUT_OF_VIEW = auto()
    BEHIND_DIALOG = auto()
    COVERED = auto()
    DISABLED = auto()
    MOVING = auto()


class Obstacle(msgspec.Struct, frozen=True):
    cause: Cause
    what: str | Callable[[], str]  # a function where putting it in words is costly
    remedy: str

    @property
    def predicate(self) -> str:
        """Completes "The element ..."."""
        return self.what if isinstance(self.what, str) else self.what()


def describe_dialog(screen: Screen, layer: Layer) -> str:
    whose = "system dialog" if layer.kind is LayerKind.SYSTEM_DIALOG else "dialog"
    title = screen.title_of(layer)
    names = [quoted(title)] if title else []
    if layer.title and layer.title != title:
        names.append(f"({layer.title})")
    if buttons := screen.buttons_of(layer)[:6]:
        names.append("with the buttons " + ", ".join(quoted(b.label, 40) for b in buttons))
    return " ".join([f"the {whose}", *names])


def visible_parts(screen: Screen, element: Element) -> list[Rect] | Obstacle:
    """What is left of an element after its scroll views and the windows above it."""
    above = screen.layers[element.layer + 1 :]
    if dialog := next((layer for layer in reversed(above) if layer.modal), None):
        return Obstacle(
            Cause.BEHIND_DIALOG,
            lambda: f"is behind {describe_dialog(screen, dialog)}",
            "Answer the dialog first: tap one of its buttons.",
        )
    area = _within_viewports(screen, element)
    if isinstance(area, Obstacle):
        return area
    parts = [area]
    for layer in reversed(above):
        parts = _cut(parts, layer.rect)
        if not parts:
            return _covered_by(layer)
    if element.hidden:
        return Obstacle(Cause.OUT_OF_VIEW, "exists but is not shown", _SCROLL)
    return parts


def in_view(screen: Screen, element: Element) -> bool:
    """Also under the keyboard or a bar, but not behind a dialog."""
    parts = visible_parts(screen, element)
    return not isinstance(parts, Obstacle) or parts.cause is Cause.COVERED


def uncovered(screen: Screen, area: Rect, layer: int) -> list[Rect]:
    """What the windows above a layer leave of an area on it."""
    parts = [] if area.empty else [area]
    for above in screen.layers[layer + 1 :]:
        parts = [] if above.modal else _cut(parts, above.rect)
    return parts


def covers_of(screen: Screen, view: Element | None) -> list[tuple[str, Rect]]:
    """What lies over a view that draws its own content. With no view, only the system's windows."""
    covers = []
    for layer in screen.layers[view.layer + 1 if view else 0 :]:
        if layer.kind is LayerKind.SYSTEM_DIALOG or (view and layer.modal):
            covers.append((describe_dialog(screen, layer), screen.bounds))
        elif view or layer.kind is LayerKind.KEYBOARD:
            covers.append((_covered_by(layer).predicate.removeprefix("is covered by "), layer.rect))
    controls = _controls_over(screen, view) if view else []
    return covers + [(quoted(c.name or c.short_id or c.kind), c.rect) for c in controls]


def touch_point(screen: Screen, element: Element) -> Point | Obstacle:
    """The centre if a touch there reaches the element, else that of its largest free part."""
    parts = visible_parts(screen, element)
    if isinstance(parts, Obstacle):
        return parts
    handler = _handler(screen, element)
    if not element.enabled or (handler and not handler.enabled):
        return Obstacle(Cause.DISABLED, "is disabled", "Do what enables it first.")
    if element.probe and not element.probe.point:
        return _covered_by_control(element.probe.cover)
    # A bare label under a transparent button is tapped as a person would: through the button.
    for cover in _controls_over(screen, element) if handler else ():
        parts = _cut(parts, cover.rect)
        if not parts:
            return _covered_by_control(cover.name or cover.short_id or cover.kind)
    center = (element.probe and element.probe.point) or element.rect.center
    if any(part.holds(center) for part in parts):
        return center
    return max(parts, key=lambda part: part.area).center


def _within_viewports(screen: Screen, element: Element) -> Rect | Obstacle:
    area = element.rect
    if area.empty:
        return Obstacle(Cause.OUT_OF_VIEW, "exists but has no size on the screen", _SCROLL)
    for ancestor in screen.ancestors(element):
        if ancestor.scrollable and (area := area.clip(ancestor.rect)).empty:
            return Obstacle(Cause.OUT_OF_VIEW, "exists but is scrolled out of view", _SCROLL)
    if (area := area.clip(screen.bounds)).empty:
        return Obstacle(Cause.OUT_OF_VIEW, "exists but is off the screen", _SCROLL)
    return area


def _cut(parts: list[Rect], hole: Rect) -> list[Rect]:
    left = [piece for part in parts for piece in part.without(hole)]
    return sorted(left, key=lambda piece: -piece.area)[:_MAX_PIECES]


def _covered_by_control(name: str) -> Obstacle:
    return Obstacle(
        Cause.COVERED,
        f"is covered by {quoted(name)}",
        "Dismiss or scroll away what covers it, or tap by x and y.",
    )


def _covered_by(layer: Layer) -> Obstacle:
    if layer.kind is LayerKind.KEYBOARD:
        return Obstacle(
            Cause.COVERED,
            "is covered by the keyboard",
            'Dismiss the keyboard first: press_key with key "hide".',
        )
    if layer.kind is LayerKind.SYSTEM_BAR:
        return Obstacle(Cause.COVERED, "is covered by a system bar", _SCROLL)
    return Obstacle(
        Cause.COVERED,
        f"is covered by another window{f' of {layer.owner}' if layer.owner else ''}",
        'Close that window first, for example with press_key "back".',
    )


def _handler(screen: Screen, element: Element) -> Element | None:
    """The control that would take a touch on the element: itself or the nearest around it."""
    if element.clickable:
        return element
    return next((a for a in screen.ancestors(element) if a.clickable or not a.enabled), None)


def _controls_over(screen: Screen, element: Element) -> list[Element]:
    left, top, right, bottom = element.rect
    overlapping = [
        other
        for other in screen.elements
        if other.clickable
        and other.rect.top < bottom
        and other.rect.bottom > top
        and other.rect.left < right
        and other.rect.right > left
        and other.layer == element.layer
        and other is not element
        and not (other.in_page and element.in_page)  # the page's hit test has settled that
        and not (other.contains(element) or element.contains(other))
    ]
    return [
        other
        for other in overlapping
        if _drawn_over(screen, other, element)
        and not isinstance(visible_parts(screen, other), Obstacle)
    ]


def _drawn_over(screen: Screen, one: Element, other: Element) -> bool:
    """Compares the two branches where they part."""

    def branch(element: Element, apart_from: Element) -> Element:
        for ancestor in screen.ancestors(element):
            if ancestor.contains(apart_from):
                break
            element = ancestor
        return element

    mine, theirs = branch(one, other), branch(other, one)
    if mine.drawing_order and theirs.drawing_order and mine.drawing_order != theirs.drawing_order:
        return mine.drawing_order > theirs.drawing_order
    # Tree order is weaker evidence: too weak for something blank, which may be a background.
    return mine.index > theirs.index and any(e.texts for e in (one, *screen.descendants(one)))
