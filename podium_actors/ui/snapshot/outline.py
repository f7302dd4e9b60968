"""A screen as a person would list it: one item for each thing to see or touch."""

from collections import defaultdict

import msgspec

from podium_actors.ui.reach import Cause, Obstacle, visible_parts
from podium_actors.ui.screen import Element, Role, Screen

_ROW_TEXTS = 8
_MAX_MERGED = 8  # a control with more texts than this is a page, not a row
_MAX_LINE_TEXTS = 24  # descriptions too, of which a chart may have hundreds
_ROW_SHARE = 0.4  # of the screen's height
_NEIGHBOURS = (-1, 1, -2, 2, -3, 3)
_CONTROL_ROLES = {Role.BUTTON, Role.INPUT, Role.CHECKBOX, Role.SWITCH, Role.RADIO, Role.LINK}
_WORD_BY_SUFFIX = {
    **dict.fromkeys(("SeekBar", "Slider"), "slider"),
    **dict.fromkeys(("ProgressBar", "ProgressIndicator", "ActivityIndicator"), "progress"),
    "WebView": "webview",
}


class Item(msgspec.Struct, eq=False):
    element: Element
    word: str  # what kind of thing it is
    texts: list[str]  # its own, then those of the labels merged into it; never a field's value
    depth: int = 0  # how many controls lie around it
    covered: bool = False
    selected: bool = False
    scrolls: bool = False  # it lies in a scroll view
    row: tuple[str, ...] = ()  # the texts that tell it from its like in other rows

    @property
    def is_control(self) -> bool:
        return self.word not in ("text", "image", "list", "webview", "progress")


class Outline(msgspec.Struct, frozen=True):
    screen: Screen
    items: list[Item]
    above: int = 0  # rows, texts and controls that are out of view
    below: int = 0
    behind_dialog: int = 0


def outline(screen: Screen) -> Outline:
    items: list[Item] = []
    unseen = {"above": 0, "below": 0, "behind_dialog": 0}
    around: list[tuple[Item, bool]] = []  # the open controls, and whether each takes in labels
    counted: Element | None = None
    texts_before = _running_count_of_texts(screen)
    for element in screen.elements:
        word = word_for(element)
        if word is None or screen.is_chrome(element):
            continue
        parts = visible_parts(screen, element)
        if isinstance(parts, Obstacle) and parts.cause is not Cause.COVERED:
            # A row counts once, whatever is in it.
            if not (counted and counted.contains(element)):
                unseen[_whereabouts(screen, element, parts)] += 1
                counted = element if is_row(screen, element) else None
            continue
        while around and not around[-1][0].element.contains(element):
            around.pop()
        has_room = around and around[-1][1] and len(around[-1][0].texts) < _MAX_LINE_TEXTS
        if has_room and _is_part_of_a_control(element, word):
            _merge(around[-1][0], element, word)
            continue
        item = Item(element, word, [], len(around), covered=isinstance(parts, Obstacle))
        _merge(item, element, word)
        _inherit(screen, item)
        items.append(item)
        if item.is_control:
            inner_texts = texts_before[element.end] - texts_before[element.index]
            around.append((item, inner_texts <= _MAX_MERGED and is_row(screen, element)))
    _name_rows(screen, items)
    return Outline(screen, items, **unseen)


def word_for(element: Element) -> str | None:  # noqa: PLR0911 - one for each kind
    """What a line calls it, or None for mere layout."""
    for suffix, word in _WORD_BY_SUFFIX.items():
        if element.type.endswith(suffix):
            return word
    if element.role is Role.INPUT:
        return "password" if element.secure else "input"
    if element.role in _CONTROL_ROLES:
        return element.role.value
    if element.scrollable:
        return "list"
    if element.checked is not None:
        return "checkbox"
    if element.clickable:
        return "cell" if element.role is Role.CELL else "button"
    if any(not text.isspace() for text in element.texts):
        return "image" if element.role is Role.IMAGE else "text"
    return None


def _is_part_of_a_control(element: Element, word: str) -> bool:
    # Compose marks a button by an inert child of that class.
    return word in ("text", "image") or (word == "button" and not element.clickable)


def _merge(item: Item, element: Element, word: str) -> None:
    item.selected |= element.selected
    is_field = word in ("input", "password")
    value = "" if is_field or element.checked is not None else element.value
    for text in (element.label, element.description, element.hint, value):
        line = " ".join(text.split())
        if line and not any(_says(known, line) for known in item.texts):
            item.texts[:] = [*(known for known in item.texts if not _says(line, known)), line]


def _says(longer: str, shorter: str) -> bool:
    """A control's description often repeats the labels inside it, joined by commas."""
    return f", {shorter}, " in f", {longer}, "


def _inherit(screen: Screen, item: Item) -> None:
    for depth, ancestor in enumerate(screen.ancestors(item.element)):
        # The chosen tab is often an inert wrapper around its label.
        item.selected |= ancestor.selected and depth < 2 and not ancestor.clickable
        if ancestor.scrollable:
            item.scrolls = True
            return


def _running_count_of_texts(screen: Screen) -> list[int]:
    counts = [0]
    for element in screen.elements:
        counts.append(counts[-1] + bool(element.label))
    return counts


def is_row(screen: Screen, element: Element) -> bool:
    return not element.scrollable and element.rect.height <= screen.bounds.height * _ROW_SHARE


def _whereabouts(screen: Screen, element: Element, obstacle: Obstacle) -> str:
    if obstacle.cause is Cause.BEHIND_DIALOG:
        return "behind_dialog"
    viewport = next((a.rect for a in screen.ancestors(element) if a.scrollable), screen.bounds)
    return "above" if not element.rect.empty and element.rect.bottom <= viewport.top else "below"


def _name_rows(screen: Screen, items: list[Item]) -> None:
    """A "Delete" is the one in its row: when another row takes its place, it is another."""
    rows = [_row_of(screen, item.element) for item in items]
    texts: defaultdict[Element, list[str]] = defaultdict(list)
    for item, row in zip(items, rows, strict=True):
        texts[row] += item.texts[: _ROW_TEXTS - len(texts[row])]
    for position, (item, row) in enumerate(zip(items, rows, strict=True)):
        if item.word in ("text", "list"):
            continue
        others = [text for text in texts[row] if text not in item.texts]
        if not others and (neighbour := _neighbour(items, position)):
            others = neighbour.texts
        item.row = tuple(others)


def _row_of(screen: Screen, element: Element) -> Element:
    """The largest thing around it that could still be one row of a list."""
    for ancestor in screen.ancestors(element):
        if not is_row(screen, ancestor):
            break
        element = ancestor
    return element


def _neighbour(items: list[Item], position: int) -> Item | None:
    """A flat tree has no rows, so a text at the same height stands for one."""
    y = items[position].element.rect.center.y
    nearby = (items[position + step] for step in _NEIGHBOURS if 0 <= position + step < len(items))
    return next(
        (
            n
            for n in nearby
            if n.word == "text" and n.texts and n.element.rect.top <= y < n.element.rect.bottom
        ),
        None,
    )
