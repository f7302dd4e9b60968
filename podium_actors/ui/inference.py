"""What a person most likely did between two reads of the screen."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from podium_actors.ui.fields import counterpart, inputs
from podium_actors.ui.reach import Obstacle, visible_parts
from podium_actors.ui.screen import Element, LayerKind, Role, Screen
from podium_actors.ui.scroll_plan import Direction

TRANSITION_CHANGES = 50
_TRANSIENT = re.compile("shimmer|loading|placeholder|spinner|skeleton|progress", re.IGNORECASE)
_ORNAMENT = re.compile("logo|icon|background|separator|divider|spacer|decoration", re.IGNORECASE)
_TICKS = re.compile(r"\d[:.]\d|\d ?(%|[smh]\b|sec|min|hour)", re.IGNORECASE)
_BEST_FIRST = ("button", "link", "tab", "switch", "cell", "menuitem")
_CONTROLS = (Role.BUTTON, Role.LINK, Role.SWITCH, Role.CHECKBOX, Role.RADIO, Role.CELL)
_LEAST_SCROLL = 8


class Guess(NamedTuple):
    action: Literal["tap", "type", "swipe"]
    screen: Screen
    element: Element | None = None
    text: str = ""  # what the field now holds, or the finger's direction
    doubt: str = ""


def is_transient(name: str) -> bool:
    return bool(_TRANSIENT.search(name))


def typing_between(before: Screen, after: Screen) -> Iterator[Guess]:
    for field in inputs(after):
        earlier = counterpart(field, after, before)
        # An app fills and empties fields too, but those do not have the focus.
        touched = field.focused or (earlier and earlier.focused) or not after.knows_focus
        filled = earlier and not earlier.value and _same_fields(before, after)
        if earlier and field.value and field.value != earlier.value and (touched or filled):
            yield Guess("type", before, earlier, field.value)


def _same_fields(before: Screen, after: Screen) -> bool:
    return [_key(e) for e in inputs(before)] == [_key(e) for e in inputs(after)]


def touch_between(before: Screen, after: Screen, *, unprompted: bool = True) -> Guess | None:
    """`unprompted` is false soon after an action, whose late effects must not pass for another."""
    old, new = _content(before), _content(after)
    if direction := _scrolled(before, after):
        return Guess("swipe", before, text=direction)
    removed, added = _without(old, new), _without(new, old)
    if toggled := _toggled(old, new):
        return Guess("tap", before, toggled)
    keyboard_moved = bool(before.top(LayerKind.KEYBOARD)) != bool(after.top(LayerKind.KEYBOARD))
    if keyboard_moved and not (removed and added):
        return None  # it only made room, or gave it back
    if after.dialog and not before.dialog and not removed:
        removed = old  # the tree keeps what the dialog covers, but one of those opened it
    candidates = [e for e in removed if _can_be_a_target(before, e)]
    if not unprompted or any(is_transient(_name(e)) for e in removed):
        candidates = [e for e in candidates if _is_control(e)]
        added = []
    if len(removed) + len(added) > TRANSITION_CHANGES:
        candidates = [e for e in candidates if e.identifier or _is_control(e)]
    if candidates:
        best = min(candidates, key=_rank)
        rivals = sum(_rank(e) == _rank(best) for e in candidates)
        return Guess("tap", before, best, doubt=f"it is one of {rivals} that left" * (rivals > 1))
    if pressed := _pressed(old, new, unprompted=unprompted):
        return Guess("tap", before, pressed, doubt="only a label changed")
    first = None if removed else next((e for e in added if _can_be_a_target(after, e)), None)
    return Guess("tap", after, first, doubt="only its coming was seen") if first else None


def _content(screen: Screen) -> list[Element]:
    return [e for e in screen.elements if not (e.hidden or screen.is_chrome(e))]


def _name(element: Element) -> str:
    return f"{element.short_id} {element.name}".strip()


def _key(element: Element) -> tuple[str, str, str]:
    """A label that changes under one id, as a clock's does, is still the same element."""
    keeps_its_name = _is_control(element) or not element.identifier
    named = keeps_its_name and element.role is not Role.INPUT
    return element.type, element.identifier, re.sub(r"\d+", "0", element.label) if named else ""


def _without(these: Sequence[Element], others: Sequence[Element]) -> list[Element]:
    left, kept = Counter(map(_key, others)), []
    for element in these:
        left[key := _key(element)] -= 1
        if left[key] < 0:
            kept.append(element)
    return kept


def _is_control(element: Element) -> bool:
    return element.role in _CONTROLS or (element.clickable and element.role is not Role.INPUT)


def _can_be_a_target(screen: Screen, element: Element) -> bool:
    name = _name(element)
    if not name or is_transient(name) or not element.enabled:
        return False
    if _ORNAMENT.search(name) and not _is_control(element):
        return False
    return not isinstance(visible_parts(screen, element), Obstacle)


def _rank(element: Element) -> int:
    words = (element.role.value, element.kind.lower().removeprefix("xcuielementtype"))
    ranks = (i for i, word in enumerate(_BEST_FIRST) if word in words)
    return next(ranks, len(_BEST_FIRST) + (not _is_control(element)))


def _toggled(old: Sequence[Element], new: Sequence[Element]) -> Element | None:
    """Of radio buttons and tabs, the one that came on."""
    now = {(_key(e), e.rect): e for e in new}
    pairs = [(e, later) for e in old if (later := now.get((_key(e), e.rect)))]
    flipped = [(e, later.checked) for e, later in pairs if e.checked != later.checked]
    flipped += [
        (e, True) for e, later in pairs if later.selected and not e.selected and _is_control(e)
    ]
    return max(flipped, key=lambda pair: bool(pair[1]))[0] if flipped else None


def _pressed(old: Sequence[Element], new: Sequence[Element], *, unprompted: bool) -> Element | None:
    """Where only labels changed: the control that took the focus, or that counted up by one."""
    if list(map(_key, old)) != list(map(_key, new)):
        return None
    pairs = list(zip(old, new, strict=True))
    changed = [(a, b) for a, b in pairs if a.label != b.label and not _TICKS.search(a.label)]
    focused = [a for a, b in pairs if b.focused and not a.focused and changed]
    counted = [a for a, b in changed if unprompted and _sum(b.label) == _sum(a.label) + 1]
    usable = (e for e in (*focused, *counted) if _is_control(e) and e.enabled and _name(e))
    return next((e for e in usable if not is_transient(_name(e))), None)


def _sum(label: str) -> int:
    return sum(map(int, re.findall("[0-9]{1,9}", label)))


def _scrolled(before: Screen, after: Screen) -> Direction | None:
    """Most of what a list still shows has moved the same way, and the list itself has not."""

    def listed(screen: Screen, views: set[object]) -> dict[object, Element]:
        lists = [e for e in screen.elements if e.scrollable and (e.type, e.rect) in views]
        named = [e for view in lists for e in screen.descendants(view) if e.label]
        counts = Counter(e.label for e in set(named))
        return {e.label: e for e in named if counts[e.label] == 1}

    one, other = ({(e.type, e.rect) for e in s.elements if e.scrollable} for s in (before, after))
    old, new = listed(before, set(one & other)), listed(after, set(one & other))
    moves = Counter(
        (new[label].rect.left - e.rect.left, new[label].rect.top - e.rect.top)
        for label, e in old.items()
        if label in new
    )
    if not moves:
        return None
    (across, down), count = moves.most_common(1)[0]
    # A row that is deleted moves those below it, but not those above.
    if max(abs(across), abs(down)) < _LEAST_SCROLL or count * 2 <= moves.total() or moves[0, 0]:
        return None
    if abs(down) >= abs(across):
        return "up" if down < 0 else "down"
    return "left" if across < 0 else "right"
