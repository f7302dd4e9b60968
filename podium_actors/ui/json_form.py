"""A screen as podium's list of elements."""

from podium_actors.ui.reach import Obstacle, visible_parts
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.semantic import semantic_ids

MAX_TEXT = 1000


def element_list(screen: Screen, *, compact: bool) -> list[dict[str, object]]:
    """Compact keeps what can be read, named or touched, and drops the keyboard and the bars."""
    names = semantic_ids(screen)
    return [
        _describe(screen, element, names[element.index])
        for element in screen.elements
        if not compact or (_matters(element) and not screen.is_chrome(element))
    ]


def _matters(element: Element) -> bool:
    control = element.clickable or element.checked is not None or element.role is Role.INPUT
    return control or bool(element.identifier or element.texts)


def _cut(text: str) -> str:
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…"


def _describe(screen: Screen, element: Element, semantic_id: str) -> dict[str, object]:
    rect = element.rect
    label = element.label or element.value or element.hint
    optional = {
        "value": _cut(element.value),
        "description": _cut(element.description),
        "hint": _cut(element.hint) if element.hint != label else "",
        "identifier": _cut(element.identifier),
        "type": element.type,
        "disabled": not element.enabled,
        "focused": element.focused,
        "selected": element.selected,
        "secure": element.secure,
        "hidden": isinstance(visible_parts(screen, element), Obstacle),
    }
    return {
        "label": _cut(label),
        **{key: value for key, value in optional.items() if value},
        **({} if element.checked is None else {"checked": element.checked}),
        "frame": {"x": rect.left, "y": rect.top, "width": rect.width, "height": rect.height},
        "semanticId": _cut(semantic_id),
    }
