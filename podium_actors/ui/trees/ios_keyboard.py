"""Finding the iOS keyboard in a tree. Its keys' identifiers are the same in every language."""

from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element

_SPECIAL_KEYS = {"space", "shift", "more", "emoji", "dictation"}
_SUGGESTIONS = {"SystemInputAssistantView", "Typing Predictions"}
_BLANK = {"GenericElement", "Other", "Unknown"}
_ROW_GAP = 16
_SUGGESTIONS_HEIGHT = 60


def find_keyboard(elements: list[Element], bounds: Rect) -> tuple[Rect, list[Element]] | None:
    """The area that it covers, and the roots of its subtrees."""
    if not any(e.type == "Keyboard" or e.identifier.lower() == "delete" for e in elements):
        return None
    # With a hardware keyboard attached, it stays in the tree below the screen's edge.
    low = [
        e
        for e in elements
        if bounds.height * 0.2 < e.rect.top < bounds.bottom and not (e.hidden or e.rect.empty)
    ]
    roots = [e for e in low if e.type == "Keyboard"] or _untyped(elements, low, bounds)
    if not roots:
        return None
    if roots[0].type == "Keyboard" and roots[0].rect.width < bounds.width * 0.6:
        return roots[0].rect, roots  # an iPad's floating keyboard
    roots += [e for e in low if e.identifier in _SUGGESTIONS or e.label in _SUGGESTIONS]
    top = min(root.rect.top for root in roots)
    # The globe and the microphone lie below the keys, and follow them in the tree.
    last = max(root.end for root in roots)
    roots += [e for e in low if e.index >= last and e.rect.top >= top and _is_extra_key(e)]
    return bounds._replace(top=top), roots


def _is_extra_key(element: Element) -> bool:
    return element.identifier.lower() in _SPECIAL_KEYS or element.label == "Next keyboard"


def _untyped(elements: list[Element], low: list[Element], bounds: Rect) -> list[Element]:
    delete = next((e for e in reversed(low) if e.identifier.lower() == "delete"), None)
    if delete is None:
        return []
    siblings = [e for e in elements if e.parent == delete.parent]
    backdrop = next((e for e in siblings if _is_backdrop(e, delete, bounds)), None)
    if not backdrop and not any(e.identifier.lower() in _SPECIAL_KEYS for e in siblings):
        return []  # an app's own button
    holder = delete
    while holder.parent >= 0 and elements[holder.parent].rect.top > bounds.height * 0.2:
        holder = elements[holder.parent]
    if holder is not delete:
        return [holder]
    return _run_of_keys(siblings, siblings.index(delete), backdrop)


def _is_backdrop(element: Element, key: Element, bounds: Rect) -> bool:
    rect = element.rect
    return (
        element.type in _BLANK
        and not element.texts
        and (rect.width, rect.bottom) == (bounds.width, bounds.bottom)
        and bounds.height * 0.2 < rect.top <= key.rect.top
        and element.index > key.index
    )


def _run_of_keys(siblings: list[Element], at: int, backdrop: Element | None) -> list[Element]:
    """In the tree the keys follow the app's last element, row by row, with nothing between."""
    first, top = at, siblings[at].rect.top
    while first > 0:
        earlier = siblings[first - 1]
        rect = earlier.rect
        if rect.top > top + _ROW_GAP or rect.bottom < top - _ROW_GAP:
            break
        above_keys = backdrop is not None and rect.top < backdrop.rect.top
        if above_keys and (earlier.type not in _BLANK or rect.height > _SUGGESTIONS_HEIGHT):
            break
        if not backdrop and rect.height > 2 * _SUGGESTIONS_HEIGHT:
            break
        first, top = first - 1, min(top, rect.top)
    top = min(top, backdrop.rect.top) if backdrop else top
    return [key for key in siblings[first:] if key.rect.top >= top]
