"""A screen as a person would list it: one item for each thing to see or touch."""

import msgspec

from podium_actors.ui.reach import Cause, Obstacle, visible_parts
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.text import tidy

_MAX_MERGED = 8  # a control with more texts than this is a page, not a row
_ROW_SHARE = 0.4  # of the screen's height
_NEIGHBOURS = (-1, 1, -2, 2, -3, 3)
_CONTROL_ROLES = {Role.BUTTON, Role.INPUT, Role.CHECKBOX, Role.SWITCH, Role.RADIO, Role.LINK}
_WORD_BY_SUFFIX = {"SeekBar": "slider", "Slider": "slider", "WebView": "webview"}


class Item(msgspec.Struct, eq=False):
    element: Element
    word: str  # what kind of thing it is
    texts: list[str]  # its own, then those of the labels merged into it; never a field's value
    depth: int = 0  # how many controls lie around it
    covered: bool = False
    row: str = ""  # the text that tells it from its like in other rows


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
        word = _word(element)
        if word is None or screen.is_chrome(element):
            continue
        parts = visible_parts(screen, element)
        if isinstance(parts, Obstacle) and parts.cause is not Cause.COVERED:
            # A row counts once, whatever is in it.
            if not (counted and counted.contains(element)):
                unseen[_whereabouts(screen, element, parts)] += 1
                counted = element if _is_row(screen, element) else None
            continue
        while around and not around[-1][0].element.contains(element):
            around.pop()
        if around and around[-1][1] and _is_part_of_a_control(element, word):
            _merge(around[-1][0], element, word)
            continue
        item = Item(element, word, [], len(around), covered=isinstance(parts, Obstacle))
        _merge(item, element, word)
        items.append(item)
        if word not in ("text", "image", "list", "webview"):
            inner_texts = texts_before[element.end] - texts_before[element.index]
            around.append((item, inner_texts <= _MAX_MERGED and _is_row(screen, element)))
    _name_rows(screen, items)
    return Outline(screen, items, **unseen)


def _word(element: Element) -> str | None:  # noqa: PLR0911 - one for each kind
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
    is_field = word in ("input", "password")
    value = "" if is_field or element.checked is not None else element.value
    for text in (element.label, element.description, element.hint, value):
        line = " ".join(text.split())
        if line and not any(_says(known, line) for known in item.texts):
            item.texts[:] = [*(known for known in item.texts if not _says(line, known)), line]


def _says(longer: str, shorter: str) -> bool:
    """A control's description often repeats the labels inside it, joined by commas."""
    return longer == shorter or f" {shorter} " in f" {longer} " or f" {shorter}," in f" {longer}"


def _running_count_of_texts(screen: Screen) -> list[int]:
    counts = [0]
    for element in screen.elements:
        counts.append(counts[-1] + bool(element.label))
    return counts


def _is_row(screen: Screen, element: Element) -> bool:
    return not element.scrollable and element.rect.height <= screen.bounds.height * _ROW_SHARE


def _whereabouts(screen: Screen, element: Element, obstacle: Obstacle) -> str:
    if obstacle.cause is Cause.BEHIND_DIALOG:
        return "behind_dialog"
    viewport = next((a.rect for a in screen.ancestors(element) if a.scrollable), screen.bounds)
    return "above" if not element.rect.empty and element.rect.bottom <= viewport.top else "below"


def _name_rows(screen: Screen, items: list[Item]) -> None:
    """A "Delete" is the one in its row: when another row takes its place, it is another."""
    first_text: dict[int, Item] = {}
    for item in items:
        if item.texts:
            for holder in (item.element, *screen.ancestors(item.element)):
                if first_text.setdefault(holder.index, item) is not item:
                    break
    for position, item in enumerate(items):
        if item.word not in ("text", "list"):
            named_by = _row_title(screen, item, first_text) or _neighbour(items, position)
            item.row = tidy(named_by.texts[0]) if named_by else ""


def _row_title(screen: Screen, item: Item, first_text: dict[int, Item]) -> Item | None:
    """The first text of the list row that holds the item."""
    row = item.element
    for ancestor in screen.ancestors(item.element):
        if not _is_row(screen, ancestor):
            title = first_text.get(row.index)
            return title if title is not item else None
        row = ancestor
    return None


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
