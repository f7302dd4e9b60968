"""Windows as uiautomator's XML, in the stock command's dialect and the resident server's."""

import re
from functools import lru_cache
from typing import NamedTuple

from podium_actors.sandbox.app.handset import Handset
from podium_actors.sandbox.app.views import Rect, View, Window

DECLARATION = "<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>"
CLASSES = {
    "group": "android.widget.FrameLayout",
    "scroll": "android.widget.ScrollView",
    "title": "android.widget.TextView",
    "label": "android.widget.TextView",
    "button": "android.widget.Button",
    "field": "android.widget.EditText",
    "checkbox": "android.widget.CheckBox",
    "switch": "android.widget.Switch",
    "radio": "android.widget.RadioButton",
    "tab": "android.widget.TextView",
    "key": "android.widget.FrameLayout",
    "icon": "android.widget.ImageView",
    "webview": "android.webkit.WebView",
}
FLAGS = (
    "checkable", "checked", "clickable", "enabled", "focusable", "focused", "scrollable",
    "long-clickable", "password", "selected",
)  # fmt: skip
# The real order is that of a hash set. This one is fixed, and is neither z-order nor its reverse.
LISTING_ORDER = {"keyboard": 0, "dialog": 1, "system_dialog": 1, "bar": 2, "app": 3}
ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
NEEDS_ESCAPE = re.compile('[&<>"\x00-\x1f\ud800-\udfff\ufffe-\U0010ffff]')


class Dialect(NamedTuple):
    api: int
    resident: bool
    max_depth: int = 1000


class Node(NamedTuple):
    """All that a view's attributes depend on, so that an unchanged one is written only once."""

    index_in_parent: int
    role: str
    id: str
    package: str
    text: str
    description: str
    hint: str
    flags: tuple[bool, ...]
    bounds: Rect


def listed_windows(handset: Handset) -> list[Window]:
    """Accessibility does not report what lies behind a modal window."""
    windows = handset.windows()
    if not handset.faults.list_covered_windows:
        windows = windows[max((i for i, w in enumerate(windows) if w.modal), default=0) :]
    return sorted(windows, key=lambda window: LISTING_ORDER[window.layer])


def dump(windows: list[Window], rotation: int, dialect: Dialect) -> str:
    newline = "\r\n" if dialect.resident else ""
    opening = f'{DECLARATION}{newline}<hierarchy rotation="{rotation}"'
    if not windows:
        return f"{opening} />"
    body = "".join(_window_xml(window, dialect) for window in windows)
    return f"{opening}>{body}{newline}</hierarchy>"


def attributes_of(window: Window, api: int) -> list[tuple[View, dict[str, str]]]:
    """Each view on screen, with what the resident server says of it."""
    found: list[tuple[View, dict[str, str]]] = []

    def visit(view: View, index: int, clip: Rect) -> None:
        bounds = view.frame.within(clip)
        if view.native is not None or not bounds.empty:
            node = _node(view, index, window.owner, bounds)
            found.append((view, view.native or _attributes(node, Dialect(api, resident=True))))
            for position, child in enumerate(view.children):
                visit(child, position, bounds)

    visit(window.root, 0, window.root.frame)
    return found


def _window_xml(window: Window, dialect: Dialect) -> str:
    if dialect in window.renderings:
        return window.renderings[dialect]
    parts: list[str] = []

    def visit(view: View, index: int, clip: Rect, depth: int) -> None:
        bounds = view.frame.within(clip)
        if view.native is not None:
            attributes = _join(_as_captured(view.native, dialect))
        elif bounds.empty:
            return
        else:
            attributes = _attribute_text(_node(view, index, window.owner, bounds), dialect)
        indent = "\r\n" + "  " * (depth + 1) if dialect.resident else ""
        if not view.children or depth >= dialect.max_depth:
            parts.append(f"{indent}<node {attributes} />")
            return
        parts.append(f"{indent}<node {attributes}>")
        for position, child in enumerate(view.children):
            visit(child, position, bounds, depth + 1)
        parts.append(f"{indent}</node>")

    visit(window.root, 0, window.root.frame, 0)
    window.renderings[dialect] = "".join(parts)
    return window.renderings[dialect]


def _node(view: View, index: int, package: str, bounds: Rect) -> Node:
    tappable, editor = view.tappable, view.editor
    flags = (
        view.checked is not None,
        bool(view.checked),
        tappable,
        view.enabled,
        tappable,
        view.focused,
        view.on_scroll is not None,
        view.on_hold is not None or editor is not None,
        editor is not None and editor.secret,
        view.selected,
    )
    return Node(
        index, view.role, view.id, package, view.text, view.description, view.hint, flags, bounds
    )


def _attributes(node: Node, dialect: Dialect) -> dict[str, str]:
    qualified = not node.id or ":" in node.id
    attributes = {
        "index": str(node.index_in_parent),
        # An empty field reports its hint as its text.
        "text": node.text or node.hint,
        "resource-id": node.id if qualified else f"{node.package}:id/{node.id}",
        "class": CLASSES[node.role],
        "package": node.package,
        "content-desc": node.description,
    }
    attributes.update(zip(FLAGS, ("true" if on else "false" for on in node.flags), strict=True))
    if dialect.resident:
        _lose_emoji(attributes)
        attributes["visible-to-user"] = "true"
    attributes["bounds"] = "[{},{}][{},{}]".format(*node.bounds)
    if dialect.api >= (24 if dialect.resident else 35):
        attributes["drawing-order"] = str(node.index_in_parent + 1)
    if dialect.api >= (26 if dialect.resident else 35):
        attributes["hint"] = node.hint
    if dialect.resident and dialect.api >= 30:
        attributes["display-id"] = "0"
    return attributes


def _as_captured(native: dict[str, str], dialect: Dialect) -> dict[str, str]:
    if not dialect.resident:
        return native
    added = {"visible-to-user": "true", "drawing-order": "0", "hint": "", "display-id": "0"}
    attributes = native | {name: value for name, value in added.items() if name not in native}
    _lose_emoji(attributes)
    return attributes


def _lose_emoji(attributes: dict[str, str]) -> None:
    """The resident server writes a full stop for each half of a surrogate pair."""
    for name in ("text", "content-desc", "hint"):
        if not attributes.get(name, "").isascii():
            attributes[name] = re.sub("[\U00010000-\U0010ffff]", "..", attributes[name])


@lru_cache(maxsize=4096)
def _attribute_text(node: Node, dialect: Dialect) -> str:
    return _join(_attributes(node, dialect))


def _join(attributes: dict[str, str]) -> str:
    return " ".join(f'{name}="{NEEDS_ESCAPE.sub(_escape, v)}"' for name, v in attributes.items())


def _escape(match: re.Match[str]) -> str:
    character = match[0]
    if character in "\t\n\r" or character > "\uffff":
        return f"&#{ord(character)};"
    # What XML cannot hold becomes a full stop, as on a phone.
    return ENTITIES.get(character, ".")
