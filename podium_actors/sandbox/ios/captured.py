"""Puts a tree from a real device on the screen. It takes touches, and never changes."""

import json
import re
from typing import Any
from xml.etree import ElementTree as ET

from podium_actors.sandbox.app.views import Rect, Role, View, Window
from podium_actors.sandbox.ios.handset import IosHandset

ROLES: dict[str, Role] = {
    "Button": "button",
    "Key": "key",
    "SecureTextField": "field",
    "Switch": "switch",
    "TextField": "field",
}
TAPPABLE = {*ROLES, "Cell", "Icon", "Link"}
# Each attribute, under the names that idb and WebDriverAgent's two formats have for it.
ALIASES = {
    "type": ("type", "_type"),
    "id": ("AXUniqueId", "rawIdentifier", "id"),
    "name": ("name",),
    "label": ("AXLabel", "label"),
    "value": ("AXValue", "value"),
    "placeholder": ("placeholderValue",),
    "enabled": ("enabled", "isEnabled"),
    "visible": ("visible", "isVisible"),
    "role": ("role",),
    "subrole": ("subrole",),
    "role_description": ("role_description",),
}


def show_tree(handset: IosHandset, text: str | bytes, rotation: int | None) -> None:
    """A wide tree is taken to have the device's top edge on the left, unless told otherwise."""
    source = text.decode() if isinstance(text, bytes) else text
    if source.lstrip().startswith("<"):
        document = ET.fromstring(source.encode())  # noqa: S314 - the sandbox's owner supplies it
        root = _view(_from_xml(document[0] if document.tag == "AppiumAUT" else document))
    else:
        root = _view(_from_json(json.loads(source)))
    width, height = round(root.frame.width), round(root.frame.height)
    turns = int(width > height) if rotation is None else rotation
    handset.natural_size = (height, width) if turns % 2 else (width, height)
    handset.captured = [Window("app", handset.foreground.id, root)]
    handset.rotate(turns)
    handset.typist.hide_keyboard()


def _from_xml(element: ET.Element) -> dict[str, Any]:
    return {"type": element.tag, **element.attrib, "children": list(map(_from_xml, element))}


def _from_json(document: Any) -> dict[str, Any]:  # noqa: ANN401 - any JSON
    if isinstance(document, list):
        root, *rest = document
        return {**root, "children": [*root.get("children", ()), *rest]}
    if "type" in document or "_type" in document:
        return dict(document)
    for wrapper in ("value", "tree", "data", "jsonHierarchy"):
        if wrapper in document:
            return _from_json(document[wrapper])
    raise ValueError("this is not a tree from idb or WebDriverAgent")


def _frame(node: dict[str, Any]) -> Rect:
    box = node.get("rect") or node.get("frame") or node
    if isinstance(box, str):
        x, y, width, height = map(float, re.findall(r"-?[\d.]+(?:e[-+]?\d+)?", box))
    else:
        box = {**box, **box.get("origin", {}), **box.get("size", {})}
        x, y, width, height = (float(box.get(key, 0)) for key in ("x", "y", "width", "height"))
    return Rect(x, y, x + width, y + height)


def _view(node: dict[str, Any]) -> View:
    native = {
        name: str(node[alias])
        for name, aliases in ALIASES.items()
        for alias in aliases
        if node.get(alias) is not None
    }
    kind = native["type"] = re.sub(r"^(XCUIElementType|UIA)", "", native.get("type", "Other"))
    label, name = native.get("label", ""), native.get("name", "")
    return View(
        ROLES.get(kind, "group" if node.get("children") else "label"),
        _frame(node),
        native.get("id") or (name if name != label else ""),
        label,
        hint=native.get("placeholder", ""),
        enabled=native.get("enabled", "").lower() not in {"false", "0"},
        children=[_view(child) for child in node.get("children") or ()],
        on_tap=(lambda: None) if kind in TAPPABLE else None,
        native=native,
    )
