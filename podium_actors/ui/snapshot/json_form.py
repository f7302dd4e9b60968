"""A screen as podium's list of elements."""

from podium_actors.ui.reach import Cause, Obstacle, visible_parts
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.select.semantic import semantic_ids
from podium_actors.ui.text import cut, mentions

MAX_TEXT = 1000


def element_list(
    screen: Screen, *, compact: bool, only: str | None = None
) -> tuple[list[dict[str, object]], int]:
    """The list, and how many elements it leaves out for being scrolled out of view.

    Compact keeps what can be read, named or touched, and drops the keyboard and the bars.
    """
    names = semantic_ids(screen)
    listed, out_of_view = [], 0
    for element in screen.elements:
        if compact and (screen.is_chrome(element) or not _matters(element)):
            continue
        if only and not mentions((*element.texts, element.identifier, element.type), only):
            continue
        parts = visible_parts(screen, element)
        cause = parts.cause if isinstance(parts, Obstacle) else None
        if compact and cause is Cause.OUT_OF_VIEW and (element.hidden or not element.rect.empty):
            out_of_view += 1
        else:
            listed.append(_describe(element, names[element.index], hidden=cause is not None))
    return listed, out_of_view


def _matters(element: Element) -> bool:
    control = element.clickable or element.checked is not None or element.role is Role.INPUT
    return control or bool(element.identifier or element.texts)


def _cut(text: str) -> str:
    return cut(text, MAX_TEXT)


def _describe(element: Element, semantic_id: str, *, hidden: bool) -> dict[str, object]:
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
        "hidden": hidden,
    }
    return {
        "label": _cut(label),
        **{key: value for key, value in optional.items() if value},
        **({} if element.checked is None else {"checked": element.checked}),
        "frame": element.rect.frame,
        "semanticId": _cut(semantic_id),
    }
