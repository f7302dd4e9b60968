"""The resident server's selectors."""

import re
from collections.abc import Callable
from typing import Any

from podium_actors.sandbox.android import hierarchy
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.app.views import View

Selector = dict[str, Any]
Match = tuple[View, dict[str, str]]

TESTS: dict[str, Callable[[str, str], object]] = {
    "": str.__eq__,
    "Contains": str.__contains__,
    "Matches": lambda actual, pattern: re.fullmatch(pattern, actual),
    "StartsWith": str.startswith,
}
# In the order of their bits in the mask: the key, the attribute that it tests, and how.
CRITERIA = [
    *((f"text{test}", "text", test) for test in TESTS),
    ("className", "class", ""),
    ("classNameMatches", "class", "Matches"),
    *((f"description{test}", "content-desc", test) for test in TESTS),
    *((flag, flag, "") for flag in ("checkable", "checked", "clickable")),
    ("longClickable", "long-clickable", ""),
    *((flag, flag, "") for flag in ("scrollable", "enabled", "focusable", "focused", "selected")),
    ("packageName", "package", ""),
    ("packageNameMatches", "package", "Matches"),
    ("resourceId", "resource-id", ""),
    ("resourceIdMatches", "resource-id", "Matches"),
    ("index", "index", ""),
]
INSTANCE_BIT = 1 << len(CRITERIA)


def find(device: Device, selector: Selector) -> list[Match]:
    """A key whose bit is not in the mask is ignored, as the real server ignores it."""
    mask = selector.get("mask", 0)
    windows = hierarchy.listed_windows(device.handset)
    found = [match for window in windows for match in hierarchy.attributes_of(window, device.api)]
    for bit, (key, attribute, test) in enumerate(CRITERIA):
        if mask >> bit & 1:
            value = selector.get(key, "")
            wanted = value if isinstance(value, str) else str(value).lower()
            found = [match for match in found if TESTS[test](match[1].get(attribute, ""), wanted)]
    return found[selector.get("instance", 0) :][:1] if mask & INSTANCE_BIT else found


def describe(match: Match) -> dict[str, object]:
    view, attributes = match
    edges = map(int, re.findall(r"-?\d+", attributes["bounds"]))
    bounds = dict(zip(("left", "top", "right", "bottom"), edges, strict=True))
    flags = {
        key: attributes.get(name) == "true" for key, name, _ in CRITERIA if name in hierarchy.FLAGS
    }
    return {
        "bounds": bounds,
        "visibleBounds": bounds,
        "childCount": len(view.children),
        "className": attributes.get("class"),
        "contentDescription": attributes.get("content-desc") or None,
        "packageName": attributes.get("package"),
        "resourceName": attributes.get("resource-id") or None,
        "text": attributes.get("text") or None,
        **flags,
    }
