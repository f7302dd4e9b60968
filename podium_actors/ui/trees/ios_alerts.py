"""Knowing an alert by its shape, in a tree that has no element of that type."""

from podium_actors.ui.geometry import Rect, around
from podium_actors.ui.screen import Element, Role

_MOST_TEXTS, _MOST_FIELDS, _MOST_BUTTONS = 2, 2, 4
_BUTTON_HEIGHTS = range(40, 61)
_WIDTHS = range(230, 381)
_LEAST_MARGIN = 24  # an app's own content comes closer to the edges
_SLACK = 4
_WIDEST_GAP = 60


def alert_parts(
    elements: list[Element], bounds: Rect, ignored: set[int], keyboard: Rect | None
) -> list[Element]:
    """Of a screen that is nothing but a narrow, centred text or two above equal buttons.

    Parts that have no type are given the role that their place implies.
    """
    parts = sorted(_content(elements, ignored), key=lambda e: (e.rect.top, e.rect.left))
    buttons = [e for e in parts[1:] if _is_button_like(e, parts[-1].rect)]
    above = parts[: len(parts) - len(buttons)]
    fields = [e for e in above[1:] if e.role is Role.INPUT]
    texts = [e for e in above if e not in fields]
    if not (1 <= len(buttons) <= _MOST_BUTTONS and len(texts) <= _MOST_TEXTS):
        return []
    if any(e.clickable or e in buttons for e in texts) or not _prompts(fields, buttons):
        return []
    free = bounds._replace(bottom=keyboard.top) if keyboard and fields else bounds
    if not _laid_out(above, buttons, free, bounds.height / 20):
        return []
    for text in texts:
        text.role = Role.TEXT
    for button in buttons:
        button.role, button.clickable = Role.BUTTON, True
    return parts


def _content(elements: list[Element], ignored: set[int]) -> list[Element]:
    """Empty as soon as there is more than an alert holds."""
    found: list[Element] = []
    for element in elements[1:]:
        if element.type == "Window" or len(found) > _MOST_TEXTS + _MOST_FIELDS + _MOST_BUTTONS:
            return []  # a tree with windows is XCTest's, where an alert has its type
        if element.index in ignored or (found and element.index < found[-1].end):
            continue
        box = element.end > element.index + 1 and element.rect.height > _BUTTON_HEIGHTS[-1]
        control = element.clickable or element.role is Role.INPUT
        if control or (element.label and not box and "scroll bar" not in element.label):
            found.append(element)
    return found


def _is_button_like(element: Element, last: Rect) -> bool:
    rect = element.rect
    return (
        element.type in ("Button", "Unknown")
        and rect.height in _BUTTON_HEIGHTS
        and max(abs(rect.width - last.width), abs(rect.height - last.height)) <= _SLACK
    )


def _prompts(fields: list[Element], buttons: list[Element]) -> bool:
    """An alert's fields lie above a pair of buttons. A sign-in page's lie above a stack."""
    pair = len(buttons) == 2 and buttons[0].rect.top == buttons[1].rect.top
    return not fields or (pair and len(fields) <= _MOST_FIELDS)


def _laid_out(texts: list[Element], buttons: list[Element], bounds: Rect, leeway: float) -> bool:
    words, row = around(e.rect for e in texts), around(e.rect for e in buttons)
    whole = around((words, row))
    return (
        row.width in _WIDTHS
        and whole.width <= min(row.width + _SLACK, bounds.width - 2 * _LEAST_MARGIN)
        and 0 <= row.top - words.bottom <= _WIDEST_GAP
        and abs(whole.center.x - bounds.center.x) <= _SLACK
        and abs(whole.center.y - bounds.center.y) <= leeway
    )
