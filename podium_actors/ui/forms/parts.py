"""What a form can be made of, gathered in one pass over a screen."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import Literal, NamedTuple

from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element, LayerKind, Role, Screen
from podium_actors.ui.text import tidy

TOGGLES = (Role.CHECKBOX, Role.SWITCH, Role.RADIO)
LABEL_LENGTH = 80
# Looking only this far from a control keeps the cost linear, however crowded the screen.
_NEARBY = 16
_BAR = re.compile(
    r"(?i)(tool|tab|action|app|nav|navigation|bottom)_?bar|tab_?layout|bottom_?nav|\btabs\b"
)
# React Native on iOS tells a control's kind and state only in its value.
_SPOKEN_STATE = re.compile(r"(checkbox|radio button), (un)?checked\b")


def _is_worded(text: str) -> bool:
    """An icon font's glyph is not a word."""
    return any(character.isalnum() for character in text[:LABEL_LENGTH])


def own_state(element: Element) -> bool | None:
    spoken = element.role is not Role.INPUT and _SPOKEN_STATE.match(element.value)
    return not spoken[2] if spoken else element.checked


def state_of(screen: Screen, element: Element) -> bool | None:
    """Whether a control, or the one toggle inside it, is on. None where it does not say."""
    if (state := own_state(element)) is not None:
        return state
    inner = {own_state(e) for e in screen.descendants(element)} - {None}
    return inner.pop() if len(inner) == 1 else element.selected or None


class Slot(NamedTuple):
    """Something that wants a caption."""

    anchor: Element
    rect: Rect
    captioned: Literal["before", "beside"]  # above or to its left; or on either side


class _Distance(NamedTuple):
    """In the order of what counts most."""

    later_in_tree: bool
    above: bool
    gap: int


class FormParts:
    def __init__(self, screen: Screen) -> None:
        self.screen = screen
        self._handlers: list[Element | None] = []
        self._in_bar: list[bool] = []
        self._scrolls: list[bool] = []
        for element in screen.elements:
            self._inherit(element)
        front = max((n for n, layer in enumerate(screen.layers) if layer.modal), default=0)
        keyboard = screen.top(LayerKind.KEYBOARD) is not None
        self.present = [
            e
            for e in screen.elements
            if e.layer >= front
            and not screen.is_chrome(e)
            and self._can_be_shown(e, keyboard=keyboard)
        ]
        self.controls = self._controls()
        self.texts = [
            e for e in self.present if e.role is Role.TEXT and any(map(str.isalpha, e.label[:80]))
        ]
        self._by_bottom = sorted(self.texts, key=lambda text: text.rect.bottom)
        self._bottoms = [text.rect.bottom for text in self._by_bottom]

    def _inherit(self, element: Element) -> None:
        up = element.parent
        takes_touches = element.clickable or element.role is Role.INPUT
        self._handlers.append(element if takes_touches else self._handlers[up] if up >= 0 else None)
        is_bar = _BAR.search(f"{element.kind} {element.short_id[:80]}") is not None
        # Android names a whole window after its action bar, so a bar must be shaped like one.
        is_bar = is_bar and element.rect.height * 4 < self.screen.bounds.height
        self._in_bar.append(is_bar or (up >= 0 and self._in_bar[up]))
        self._scrolls.append(element.scrollable or (up >= 0 and self._scrolls[up]))

    def _can_be_shown(self, element: Element, *, keyboard: bool) -> bool:
        """Now, after scrolling, or once the keyboard has gone. Not on a page to the side."""
        rect, bounds = element.rect, self.screen.bounds
        if not rect.empty and (rect.right <= bounds.left or rect.left >= bounds.right):
            return False
        return self._scrolls[element.index] or not (rect.empty or (element.hidden and not keyboard))

    def _controls(self) -> list[Element]:
        """Text fields and toggles, each once however many nodes it is drawn with."""
        found = [e for e in self.present if e.role is Role.INPUT or own_state(e) is not None]
        controls: list[Element] = []
        for element in found:
            inside_one = controls and controls[-1].contains(element)
            if not inside_one and not self._only_wraps(element):
                controls.append(element)
        return controls

    def _only_wraps(self, element: Element) -> bool:
        """A search bar around its field, or a card that Flutter merged with the switch in it."""
        inner = self.inside(element)
        if element.role is Role.INPUT:
            return any(e.role is Role.INPUT for e in inner)
        touchable = [e for e in inner if e.clickable and e.role is not Role.LINK]
        return len(touchable) > 1 or any(own_state(e) is not None for e in touchable)

    def inside(self, element: Element) -> list[Element]:
        return self.screen.elements[element.index + 1 : min(element.end, element.index + _NEARBY)]

    def in_bar(self, element: Element) -> bool:
        return self._in_bar[element.index]

    def kind_of(self, control: Element) -> Role:
        """Compose puts the state on a plain view, and the class on a child of it."""
        if control.role is Role.INPUT:
            return Role.INPUT
        unsaid = Role.RADIO if control.value.startswith("radio button") else Role.CHECKBOX
        return next((e.role for e in (control, *self.inside(control)) if e.role in TOGGLES), unsaid)

    def own_label(self, element: Element) -> str:
        """Its name, or that of what is drawn in it. Never what was typed."""
        inner = (
            e.label
            for e in self.inside(element)
            if self._handlers[e.index] is self._handlers[element.index]
            and (e.role is Role.TEXT or element.role is not Role.INPUT)
            and not (element.value and (element.value in e.label or e.label in element.value))
        )
        names = [element.label, element.hint, *inner]
        if own_state(element) is not None and element.parent >= 0:
            wrapper = self.screen.elements[element.parent]
            names.append(wrapper.label if wrapper.role in TOGGLES else "")
        return shortened(next(filter(_is_worded, names), ""))

    def captions(self, slots: Sequence[Slot]) -> list[str]:
        """The text that belongs to each slot, or "". A text serves only its nearest slot."""
        claims: dict[int, tuple[_Distance, int]] = {}
        for number, slot in enumerate(slots):
            near = [(far, t.index) for t in self._near(slot) if (far := _distance(t, slot))]
            if near:
                distance, text = min(near)
                claims[text] = min((distance, number), claims.get(text, (distance, number)))
        won = {number: self.screen.elements[text].label for text, (_, number) in claims.items()}
        return [shortened(won.get(number, "")) for number in range(len(slots))]

    def _near(self, slot: Slot) -> list[Element]:
        level = bisect_left(self._bottoms, slot.rect.top)
        last = bisect_right(self._bottoms, slot.rect.bottom + slot.rect.height)
        return [
            text
            for text in self._by_bottom[max(0, level - _NEARBY) : min(last, level + _NEARBY)]
            if text.layer == slot.anchor.layer
            and not self.in_bar(text)
            and not slot.anchor.contains(text)
            # The words on another control are that control's.
            and ((handler := self._handlers[text.index]) is None or handler.contains(slot.anchor))
        ]


def shortened(label: str) -> str:
    """One line. The end is kept, because that is where a form marks what is required."""
    line = tidy(label)
    return line if len(line) <= LABEL_LENGTH else f"{line[: LABEL_LENGTH - 13]}…{line[-12:]}"


def _distance(caption: Element, slot: Slot) -> _Distance | None:
    text, rect, beside = caption.rect, slot.rect, slot.captioned == "beside"
    late = not beside and caption.index > slot.anchor.index
    if rect.top <= text.center.y < rect.bottom:
        if text.center.x < rect.left:
            return _Distance(late, above=False, gap=abs(rect.left - text.right))
        if beside and text.center.x >= rect.right:
            return _Distance(late, above=False, gap=abs(text.left - rect.right))
        return None
    gap = rect.top - text.bottom
    overlaps = min(text.right, rect.right) > max(text.left, rect.left)
    above = text.center.y < rect.top and gap <= max(rect.height, 2 * text.height)
    return _Distance(late, above=True, gap=abs(gap)) if above and overlaps and not beside else None
