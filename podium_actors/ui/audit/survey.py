"""What the checks of an audit need to know of each element, found in two passes over the tree."""

import re

import msgspec

from podium_actors.ui.geometry import NOWHERE, Rect, around
from podium_actors.ui.screen import Element, LayerKind, Role, Screen
from podium_actors.ui.text import tidy

SLACK = 2  # dp or pt: rectangles are rounded to integers, so this much means nothing
_DIGITS = re.compile(r"\d+")


class Ruler(msgspec.Struct, frozen=True, kw_only=True):
    """From tap space to the unit in which the device's apps are laid out."""

    bounds: Rect
    scale: float = 1.0  # tap units to one `unit`
    unit: str
    smallest_target: int
    status_bar: int = 0  # its height in tap space, where the device tells

    @property
    def slack(self) -> float:
        return SLACK * self.scale

    def length(self, tap_units: int) -> str:
        return f"{round(tap_units / self.scale)} {self.unit}"

    def size(self, rect: Rect) -> str:
        return f"{round(rect.width / self.scale)}x{self.length(rect.height)}"


class Place(msgspec.Struct, gc=False):
    """An element in its surroundings."""

    element: Element
    shape: int  # equal for the same part of repeated rows
    viewport: Rect | None = None  # what its scrolling ancestors leave open
    frame: Element | None = None  # the nearest ancestor with another rectangle
    control: Element | None = None  # the nearest control around it
    plane: int = 0  # what is on different planes is meant to slide or lie over each other
    beneath: bool = False  # a later panel, such as a drawer, lies over its own
    has_words: bool = False  # this and the next two count its descendants too
    has_id: bool = False
    has_content: bool = False

    @property
    def in_view(self) -> Rect:
        return self.element.rect.clip(self.viewport) if self.viewport else self.element.rect


def is_control(element: Element) -> bool:
    return element.clickable or element.role is Role.INPUT


def has_words(text: str) -> bool:
    """False for a blank, and for an icon font's glyph, which no screen reader can say."""
    return bool(tidy(text[:200]))


def status_bar(screen: Screen, ruler: Ruler) -> Rect | None:
    bars = (layer.rect for layer in screen.layers if layer.kind is LayerKind.SYSTEM_BAR)
    # The stock dump has no window for the bar, but many apps paint its background.
    painted = (e.rect for e in screen.elements if e.identifier == "android:id/statusBarBackground")
    told = ruler.bounds._replace(bottom=ruler.status_bar)
    strips = (r for r in (*bars, *painted, told) if r.top == 0 and 0 < r.height < r.width)
    return next(strips, None)


def is_flat(screen: Screen) -> bool:
    """Whether the backend gave a bare list, at most with the app itself around it."""
    return all(
        e.parent < 0 or screen.elements[e.parent].type == "Application" for e in screen.elements
    )


class Survey:
    def __init__(self, screen: Screen, ruler: Ruler) -> None:
        self.screen = screen
        self.ruler = ruler
        front = max((n for n, layer in enumerate(screen.layers) if layer.modal), default=0)
        self.places = [Place(element, 0) for element in screen.elements]
        self._gather_upward()
        self._hand_down()
        # The app's own, less what a dialog hides and what may spell out a password.
        self.own = [
            place
            for place in self.places
            if place.element.layer >= front
            and not place.element.rect.empty
            and not screen.is_chrome(place.element)
            and not self._is_backdrop(place)
            and not (place.control and place.control.secure and not is_control(place.element))
        ]
        self.shown = [
            place
            for place in self.own
            if not place.element.hidden and not place.in_view.clip(ruler.bounds).empty
        ]
        self.controls = [place for place in self.shown if is_control(place.element)]

    def is_large(self, rect: Rect) -> bool:
        """Of the size of a panel, a map or a scrim rather than of a widget."""
        return rect.area * 4 >= self.ruler.bounds.area

    def _is_backdrop(self, place: Place) -> bool:
        """A scrim or a strip of wallpaper, which takes touches only to keep them from others."""
        element, bounds = place.element, self.ruler.bounds
        if element.rect.width < bounds.width or element.end > element.index + 1:
            return False
        if element.role is Role.IMAGE:
            return not place.has_words
        from_the_top = element.rect.top <= 0 and element.rect.height * 10 >= bounds.height
        return element.role is Role.ELEMENT and from_the_top

    def _gather_upward(self) -> None:
        for place in reversed(self.places):
            element = place.element
            worded = any(map(has_words, element.texts))
            place.has_words |= worded
            place.has_id |= bool(element.identifier)
            place.has_content |= not element.hidden and (worded or is_control(element))
            if element.parent >= 0:
                parent = self.places[element.parent]
                parent.has_content |= place.has_content
                # A control inside another speaks, and is selected, only for itself.
                if not is_control(element) or element.rect == parent.element.rect:
                    parent.has_words |= place.has_words
                    parent.has_id |= place.has_id

    def _hand_down(self) -> None:
        shapes: dict[tuple[int, str, str], int] = {}
        panels: dict[int, list[Place]] = {}  # by parent, those with nothing over them yet
        covered: dict[int, Rect] = {}
        for place in self.places:
            element = place.element
            parent = self.places[element.parent] if element.parent >= 0 else None
            key = (parent.shape if parent else -1, element.type, _DIGITS.sub("", element.short_id))
            place.shape = shapes.setdefault(key, len(shapes))
            if parent:
                _inherit(place, parent)
            if place.has_content and self.is_large(element.rect):
                earlier = covered.get(element.parent, NOWHERE)
                if element.rect.clip(earlier).area * 2 >= min(element.rect.area, earlier.area) > 0:
                    place.plane = element.index
                    for panel in panels.pop(element.parent):
                        panel.beneath = True
                panels.setdefault(element.parent, []).append(place)
                covered[element.parent] = around((earlier, element.rect))
        for place in self.places:
            place.beneath |= place.element.parent >= 0 and self.places[place.element.parent].beneath


def _inherit(place: Place, parent: Place) -> None:
    outer = parent.element
    place.viewport = parent.in_view if outer.scrollable else parent.viewport
    place.plane = -outer.index - 1 if outer.scrollable else parent.plane
    place.frame = parent.frame if outer.rect == place.element.rect else outer
    place.control = outer if is_control(outer) else parent.control
