"""The screen as WebDriverAgent's `/source` gives it."""

from collections.abc import Collection
from typing import Any
from xml.sax.saxutils import quoteattr

from podium_actors.sandbox.ios.nodes import Node

PREFIX = "XCUIElementType"
TRAITS = {"Button": "Button", "StaticText": "StaticText", "Key": "KeyboardKey"}
XML_FLAGS = ("enabled", "visible", "accessible")
"""The XML tells of focus only on tvOS."""


def attributes(node: Node) -> dict[str, Any]:
    """By the names that queries use."""
    view = node.view
    text = node.label if node.type == "StaticText" and view.native is None else None
    return {
        "type": PREFIX + node.type,
        "value": node.value or text,
        "name": node.name or None,
        "label": node.label or None,
        "placeholderValue": view.hint or None,
        "identifier": view.id or None,
        "enabled": view.enabled,
        "visible": node.visible,
        "accessible": node.accessible,
        "focused": view.focused,
        "selected": view.selected,
        "hittable": node.visible,
        "rect": {key: round(value) for key, value in node.rect.items()},
    }


def as_json(node: Node, depth: int, excluded: Collection[str] = ()) -> dict[str, Any]:
    known = attributes(node)
    optional = {
        "frame": ("frame", node.frame_text),
        "traits": ("traits", "Header" if node.view.role == "title" else TRAITS.get(node.type, "")),
        **{flag: (f"is{flag.title()}", str(int(known[flag]))) for flag in (*XML_FLAGS, "focused")},
    }
    if node.type.endswith("Field"):
        optional["placeholderValue"] = ("placeholderValue", known["placeholderValue"])
    result = {"type": node.type, "rawIdentifier": known["identifier"]}
    result |= {key: known[key] for key in ("name", "label", "value", "rect")}
    result |= dict(pair for name, pair in optional.items() if name not in excluded)
    if node.children and depth > 0:
        result["children"] = [as_json(child, depth - 1, excluded) for child in node.children]
    return result


def as_xml(root: Node, depth: int, excluded: Collection[str] = ()) -> str:
    lines = ['<?xml version="1.0" encoding="UTF-8"?>']

    def visit(node: Node, index: int, level: int) -> None:
        known = attributes(node)
        shown = {key: known[key] for key in ("type", "value", "name", "label") if known[key]}
        shown |= {flag: str(known[flag]).lower() for flag in XML_FLAGS}
        shown |= known["rect"] | {"index": index}
        if known["placeholderValue"]:
            shown["placeholderValue"] = known["placeholderValue"]
        pairs = (f"{key}={quoteattr(str(shown[key]))}" for key in shown if key not in excluded)
        children, indent = node.children if level < depth else [], "  " * level
        lines.append(f"{indent}<{known['type']} {' '.join(pairs)}{'>' if children else '/>'}")
        for position, child in enumerate(children):
            visit(child, position, level + 1)
        if children:
            lines.append(f"{indent}</{known['type']}>")

    visit(root, 0, 0)
    return "\n".join(lines) + "\n"
