"""The screen as idb describes it: no focus, no visibility, and few containers."""

import json
from typing import Any

from podium_actors.sandbox.app.views import View
from podium_actors.sandbox.ios.nodes import Node, Snapshot

# idb's type, subrole and role description, by XCTest's type.
KINDS = {
    "Alert": ("Sheet", None, "alert"),
    "Key": ("Button", None, "button"),
    "Other": ("GenericElement", None, ""),
    "ScrollView": ("Group", None, "group"),
    "SecureTextField": ("TextField", "AXSecureTextField", "secure text field"),
    "StaticText": ("StaticText", None, "text"),
    "Switch": ("CheckBox", "AXSwitch", "switch"),
    "TabBar": ("Group", None, "group"),
    "Table": ("Group", None, "group"),
    "TextField": ("TextField", None, "text field"),
}
Element = dict[str, Any]


def describe_all(snapshot: Snapshot, pid: int, *, nested: bool) -> str:
    def render() -> str:
        root = _application(snapshot, pid)
        return json.dumps([root] if nested else _flat(root), ensure_ascii=False)

    return snapshot.rendered(("idb", nested), render)


def describe_point(snapshot: Snapshot, pid: int, x: float, y: float) -> str:
    def holds(element: Element) -> bool:
        left, top, width, height = element["frame"].values()
        return bool(left <= x < left + width and top <= y < top + height)

    elements = _flat(_application(snapshot, pid))
    return json.dumps(next(filter(holds, reversed(elements)), elements[0]), ensure_ascii=False)


def _flat(element: Element) -> list[Element]:
    own = {key: value for key, value in element.items() if key != "children"}
    return [own, *(each for child in element["children"] for each in _flat(child))]


def _application(snapshot: Snapshot, pid: int) -> Element:
    application = _element(snapshot.application, pid)
    # An alert is all that accessibility offers while it is up.
    for root in [snapshot.alert] if snapshot.alert else snapshot.roots.values():
        application["children"] += _elements(root, pid)
    if any(window.layer == "system_dialog" for window in snapshot.windows):
        application["AXLabel"] = " "
    return application


def _elements(node: Node, pid: int) -> list[Element]:
    from_idb = node.view.native is not None and "role" in node.view.native
    if node.type == "Other" and node.label and node.view.native is None:
        # A labelled view is one element, whatever is inside it.
        return [_element(node, pid)]
    inside = [element for child in node.children for element in _elements(child, pid)]
    if node.type == "Keyboard":
        # Its keys are loose buttons. Only a nameless element, below the suggestions, is the whole.
        frame = node.view.frame._replace(top=node.children[0].view.frame.bottom)
        return [*inside, _element(Node("Other", View("group", frame)), pid)]
    plain = node.type in {"Other", "Window"} and not node.label and not from_idb
    if plain or node.type == "Application":
        return inside
    return [_element(node, pid) | {"children": inside}]


def _element(node: Node, pid: int) -> Element:
    kind, subrole, description = KINDS.get(node.type, (node.type, None, node.type.lower()))
    if node.view.role == "title":
        kind, description = "Heading", "heading"
    native = node.view.native or {}
    if "role" in native:
        kind, subrole = node.type, native.get("subrole")
    return {
        "AXFrame": node.frame_text,
        "AXLabel": node.label or None,
        "AXUniqueId": node.view.id or None,
        "AXValue": node.value,
        "content_required": False,
        "custom_actions": [],
        "enabled": node.view.enabled,
        "frame": node.rect,
        "help": None,
        "pid": pid,
        "role": native.get("role", f"AX{kind}"),
        "role_description": native.get("role_description", description),
        "subrole": subrole,
        "title": None,
        "type": kind,
        "children": [],
    }
