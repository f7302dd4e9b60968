"""The steadiest selector that finds an element again, by Maestro's rules."""

from collections.abc import Iterator

import msgspec

from podium_actors.formats.capture.records import Target
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.select.maestro import Query, as_literal
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.select.targets import parse_target

_LONGEST_TEXT = 200


def target_for(screen: Screen, element: Element, point: Point | None = None) -> Target:
    """An id, else a text, else a text inside it; then the same by position; then the point."""
    by_position = None
    for named, target in _candidates(screen, element):
        found = _matches(screen, target)
        if found == [named]:
            return target
        if named in found and by_position is None:
            found.sort(key=lambda e: (e.rect.top, e.rect.left))
            by_position = msgspec.structs.replace(target, index=found.index(named))
    x, y = point or element.rect.center
    return by_position or Target(point=(x, y), label=element.name[:_LONGEST_TEXT])


def _candidates(screen: Screen, element: Element) -> Iterator[tuple[Element, Target]]:
    identifier, label = element.short_id, element.name or element.description
    text = label if len(label) <= _LONGEST_TEXT else ""
    if identifier:
        yield element, Target(id=identifier, label=text)
    if text:
        yield element, Target(text=text, label=text)
    if identifier and text:
        yield element, Target(id=identifier, text=text, label=text)
    if element.role is not Role.INPUT:
        inside = screen.descendants(element)
        controls = [e for e in inside if e.clickable]
        for inner in inside[:8]:
            plain = not any(c is inner or c.contains(inner) for c in controls)
            if plain and 0 < len(inner.label) <= _LONGEST_TEXT:
                yield inner, Target(text=inner.label, label=inner.label)


def _matches(screen: Screen, target: Target) -> list[Element]:
    keys = {"id": target.id, "text": target.text}
    query = Query.model_construct(**{k: as_literal(v) for k, v in keys.items() if v})  # type: ignore[arg-type]
    return query.matches(screen, screen.without_bars() if target.text else screen.elements)


def button_at(screen: Screen, point: Point) -> Element | None:
    """For a touch that was aimed without a selector, as at a dialog's button."""
    top = screen.dialog
    buttons = screen.buttons_of(top) if top else []
    return next((e for e in reversed(buttons) if e.rect.holds(point)), None)


def target_of(selector: Selector, screen: Screen | None) -> Target:
    """What an assertion asked for, but with a bare word settled as an id or as a text."""
    found = selector.find(screen).elements if screen else ()
    element = found[0] if found else None
    query = parse_target(selector.target) if selector.target else None
    if screen and element and not (query or selector.text or selector.id):
        return target_for(screen, element)
    identifier = element.short_id if element and selector.id else selector.id or ""
    target = Target(id=identifier, pattern=selector.text or "", contains=selector.contains)
    if element and query and not (query.form or query.relation):
        if query.value in (element.identifier, element.short_id) or not element.texts:
            return msgspec.structs.replace(target, id=element.short_id)
        alike = (text for text in element.texts if text.casefold() == query.value.casefold())
        return msgspec.structs.replace(target, text=next(alike, element.texts[0]))
    return msgspec.structs.replace(target, query=selector.target or "")
