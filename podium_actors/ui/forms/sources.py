"""A form's schema from a screen as an outsider has it: a dump, or `inspect_screen`'s answer."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from podium_actors.errors import invalid
from podium_actors.ui.forms import generate as forms
from podium_actors.ui.forms.schema import UISchema
from podium_actors.ui.geometry import NOWHERE, Rect, around
from podium_actors.ui.screen import Element, Layer, LayerKind, Role, Screen, close_subtrees
from podium_actors.ui.trees.android import parse_dump, role_of
from podium_actors.ui.trees.ios import decode_json, element_of, parse_idb, parse_xctest, text_at

Listed = Mapping[str, Any]

_CALLED_A_BUTTON = re.compile(r"(?i)(button|btn)$")


def generate_schema(screen: str | bytes | Listed | Sequence[Listed]) -> UISchema | None:
    """The form on a screen, or None if it has no field.

    `screen` is a uiautomator dump; a tree from idb, WebDriverAgent or mobilecli; or the result of
    `inspect_screen`, whole or only its elements. JSON may be text or already decoded.
    Raises `PodiumError` for anything else.
    """
    if isinstance(screen, bytes):
        screen = screen.decode(json.detect_encoding(screen), "replace")  # it suits XML too
    if isinstance(screen, str):
        screen = screen.removeprefix("\ufeff")
    if isinstance(screen, str) and not screen.lstrip().startswith(("{", "[")):
        parse = parse_dump if "<hierarchy" in screen else parse_xctest
        return forms.generate_schema(parse(screen))
    document = decode_json(screen) if isinstance(screen, str) else screen
    items = document.get("elements", [document]) if isinstance(document, Mapping) else document
    if not isinstance(items, list | tuple) or not all(isinstance(i, Mapping) for i in items):
        raise invalid(
            "This is neither a UI tree nor a list of elements.",
            "Pass a uiautomator dump, an iOS tree, or the elements that inspect_screen returns.",
        )
    if all("semanticId" in item for item in items):
        return forms.generate_schema(_rebuilt(items), [text_at(i, "semanticId") for i in items])
    from_idb = any(key.startswith("AX") for key in items[0])
    return forms.generate_schema((parse_idb if from_idb else parse_xctest)(json.dumps(document)))


def _rebuilt(items: Sequence[Listed]) -> Screen:
    """The list is in tree order, so an element's parent is the last one that it lies in."""
    elements = [_element(index, item) for index, item in enumerate(items)]
    open_ones: list[Element] = []
    for element in elements:
        while open_ones and element.rect.clip(open_ones[-1].rect) != element.rect:
            open_ones.pop()
        element.parent = open_ones[-1].index if open_ones else -1
        open_ones.append(element)
    close_subtrees(elements)
    shown = [e.rect for e, item in zip(elements, items, strict=True) if not item.get("hidden")]
    bounds = around(shown)._replace(left=0, top=0)
    return Screen(elements=elements, layers=[Layer(LayerKind.APP, bounds)], bounds=bounds)


def _element(index: int, item: Listed) -> Element:
    kind, label, value = (text_at(item, key) for key in ("type", "label", "value"))
    element = element_of(
        kind,
        _frame(item),
        label="" if label == value else label,  # the list calls a nameless field by its value
        value=value,
        hint=text_at(item, "hint"),
        identifier=text_at(item, "identifier"),
    )
    checked = item.get("checked")
    element.index, element.checked = index, None if checked is None else bool(checked)
    element.secure |= bool(item.get("secure"))
    if "." in kind:
        element.role = Role.INPUT if element.secure else role_of(kind)
        # The list does not say what takes touches, but a nameless view is in it for that reason.
        element.clickable = (
            element.role is Role.BUTTON
            or (element.role is Role.ELEMENT and not element.identifier)
            or _CALLED_A_BUTTON.search(element.identifier) is not None
        )
    return element


def _frame(item: Listed) -> Rect:
    try:
        x, y, width, height = (round(item["frame"][key]) for key in ("x", "y", "width", "height"))
    except (KeyError, TypeError, ValueError, OverflowError):
        return NOWHERE
    return Rect(x, y, x + width, y + height)
