"""What `maestro hierarchy` prints, as a `Screen`."""

import html
import re

from podium_actors.ui.geometry import NOWHERE, Rect
from podium_actors.ui.screen import MASK, Element, Screen
from podium_actors.ui.trees.android import parse_dump
from podium_actors.ui.trees.ios import (
    Node,
    decode_json,
    element_of,
    screen_of,
    text_at,
    unreadable,
)

_BOUNDS = re.compile(r"\[(-?\d{1,9}),(-?\d{1,9})\]\[(-?\d{1,9}),(-?\d{1,9})\]")
_DOCUMENT = re.compile(r"^\{.*\}", re.MULTILINE | re.DOTALL)
_TWO_STATE = ("CheckBox", "RadioButton", "Switch", "SwitchCompat", "ToggleButton")
_SAME_IN_A_DUMP = ("text", "resource-id", "class", "bounds", "clickable", "enabled", "focused")
_DUMP_NAMES = {
    **{name: name for name in (*_SAME_IN_A_DUMP, "checked", "scrollable", "selected")},
    "accessibilityText": "content-desc",
    "hintText": "hint",
}


def parse_hierarchy(output: str, backend: str = "", *, ios: bool) -> Screen:
    """`output` may have Maestro's own chatter around the JSON."""
    document = _DOCUMENT.search(output)
    windows = _outermost_framed(decode_json(document[0])) if document else []
    if not windows:
        raise unreadable("it holds no elements")
    if not ios:
        return parse_dump(f"<hierarchy>{''.join(map(_as_dump, windows))}</hierarchy>", backend)
    app = max(windows, key=lambda window: _rect(window).area)
    ordered = [app, *(window for window in windows if window is not app)]
    return screen_of(ordered, lambda node: _from_ios(node, is_app=node is app), backend)


def _attributes(node: Node) -> Node:
    attributes = node.get("attributes")
    return attributes if isinstance(attributes, dict) else {}


def _children(node: Node) -> list[Node]:
    children = node.get("children")
    return [c for c in children if isinstance(c, dict)] if isinstance(children, list) else []


def _rect(node: Node) -> Rect:
    match = _BOUNDS.fullmatch(text_at(_attributes(node), "bounds"))
    return Rect(*map(int, match.groups())) if match else NOWHERE


def _outermost_framed(root: object) -> list[Node]:
    found: list[Node] = []
    pending: list[Node] = [root] if isinstance(root, dict) else []
    while pending:
        node = pending.pop()
        if _rect(node).empty:
            pending += reversed(_children(node))
        else:
            found.append(node)
    return found


def _from_ios(node: Node, *, is_app: bool) -> Element:
    """Maestro drops the element's type, so its attributes have to tell."""
    attributes = _attributes(node)
    value, hint = text_at(attributes, "value"), text_at(attributes, "hintText")
    label = text_at(attributes, "accessibilityText") or text_at(attributes, "title")
    focused = attributes.get("focused") == "true"
    kind = "Application" if is_app else "Unknown"
    if hint or focused or value.startswith(MASK):
        kind = "TextField"
    elif value in ("0", "1") and value != label:
        kind = "Switch"
    element = element_of(
        kind,
        _rect(node),
        label=label or ("" if value else text_at(attributes, "text")),
        value=value,
        hint=hint,
        identifier=text_at(attributes, "resource-id"),
    )
    element.enabled = attributes.get("enabled") != "false"
    element.selected = attributes.get("selected") == "true"
    element.focused = focused
    return element


def _as_dump(window: Node) -> str:
    """Back into the XML that Maestro made it from, so that one parser knows Android's ways."""
    pieces: list[str] = []
    package = ""
    pending: list[Node | None] = [window]
    while pending:
        if (node := pending.pop()) is None:
            pieces.append("</node>")
            continue
        given = _attributes(node)
        attributes = {_DUMP_NAMES[key]: text_at(given, key) for key in given if key in _DUMP_NAMES}
        kind, text = attributes.get("class", ""), attributes.get("text", "")
        if kind.endswith(_TWO_STATE) or attributes.get("checked") == "true":
            attributes["checkable"] = "true"
        if kind.endswith("EditText") and text.startswith(MASK):
            attributes["password"] = "true"  # noqa: S105 - a flag
        owner = attributes.get("resource-id", "").rpartition(":id/")[0]
        package = package or ("" if owner == "android" else owner)
        pieces += ["<node", *(f' {k}="{_escaped(v)}"' for k, v in attributes.items()), ">"]
        pending += [None, *reversed(_children(node))]
    pieces.insert(1, f' package="{_escaped(package)}"')
    return "".join(pieces)


def _escaped(text: str) -> str:
    return html.escape(text).replace("\n", "&#10;").replace("\t", "&#9;")
