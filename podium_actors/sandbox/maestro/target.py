"""The device under Maestro's driver, and what the driver sees of it."""

import re
from dataclasses import dataclass
from typing import Any

from lxml import etree

from podium_actors.sandbox.android import keys as android_keys
from podium_actors.sandbox.android.device import Device as AndroidDevice
from podium_actors.sandbox.android.hierarchy import Dialect, dump, listed_windows
from podium_actors.sandbox.app.views import Rect, View, Window
from podium_actors.sandbox.ios import keys as ios_keys
from podium_actors.sandbox.ios.device import Device as IosDevice

ROUTE = "maestro"
# Android's name for each key, then iOS's.
KEYS = {
    "enter": ("ENTER", "ENTER"),
    "backspace": ("DEL", "DELETE"),
    "home": ("HOME", "HOME"),
    "lock": ("POWER", "LOCK"),
    "power": ("POWER", ""),
    "volume up": ("VOLUME_UP", ""),
    "volume down": ("VOLUME_DOWN", ""),
    "back": ("BACK", ""),
    "tab": ("TAB", ""),
    "escape": ("ESCAPE", ""),
}
FLAGS = ("clickable", "enabled", "focused", "checked", "selected")
ANDROID_NAMES = {
    **{name: name for name in (*FLAGS, "text", "resource-id", "class", "bounds", "scrollable")},
    "content-desc": "accessibilityText",
    "hint": "hintText",
}


class StepError(Exception):
    pass


@dataclass(slots=True)
class Target:
    device: AndroidDevice | IosDevice

    @property
    def android(self) -> bool:
        return isinstance(self.device, AndroidDevice)

    def press(self, key: str) -> None:
        """A key that iOS lacks does nothing there."""
        if key.lower() not in KEYS:
            raise StepError(f"Unknown key name: {key}")
        on_android, on_ios = KEYS[key.lower()]
        if self.android:
            android_keys.press(self.device.handset, android_keys.code_of(on_android), ROUTE)
        elif on_ios:
            ios_keys.press(self.device.handset, on_ios, ROUTE)

    def type(self, text: str) -> None:
        if not self.android:
            ios_keys.type_text(self.device.handset, text, ROUTE)
        elif text.isascii():
            self.device.handset.typist.type(text, ROUTE)
        else:
            raise StepError(f"Unicode character input is not supported: {text}")

    def rotate(self, quarter_turns: int) -> None:
        if isinstance(self.device, AndroidDevice):
            self.device.lock_rotation(quarter_turns)
        else:
            self.device.handset.rotate(quarter_turns)

    def _windows(self) -> list[Window]:
        self.device.journal.reads[ROUTE] += 1
        windows = self.device.handset.windows()
        return [window for window in windows if window.modal][-1:] or windows

    def find(self, selector: dict[str, str]) -> View | None:
        screen = Rect(0, 0, *self.device.handset.size)
        found = [
            view
            for window in self._windows()
            for view in _shown(window.root, screen)
            if _selected(view, selector) and not any(_selected(v, selector) for v in view.children)
        ]
        if "index" not in selector:
            return min(found, key=lambda view: not view.tappable, default=None)
        found.sort(key=lambda view: (view.frame.top, view.frame.left))
        return next(iter(found[int(selector["index"]) :]), None)

    def hierarchy(self) -> dict[str, Any]:
        if isinstance(self.device, AndroidDevice):
            self.device.journal.reads[ROUTE] += 1
            handset, dialect = self.device.handset, Dialect(api=34, resident=True)
            xml = dump(listed_windows(handset), handset.rotation, dialect)
            return {"attributes": {}, "children": [_from_dump(etree.fromstring(xml.encode()))]}
        screen = View("group", Rect(0, 0, *self.device.handset.size))
        screen.children = [window.root for window in self._windows()]
        return _ios_node(screen)


def _from_dump(node: etree._Element) -> dict[str, Any]:
    """Maestro keeps some of a dump's attributes, and neither the package nor `password`."""
    attributes = {ANDROID_NAMES[str(k)]: v for k, v in node.items() if k in ANDROID_NAMES}
    flags = {name: attributes[name] == "true" for name in FLAGS if name in attributes}
    return {"attributes": attributes, "children": [*map(_from_dump, node)], **flags}


def _ios_node(view: View) -> dict[str, Any]:
    left, top, right, bottom = map(round, view.frame)
    flags = {
        "enabled": view.enabled,
        "focused": view.focused,
        "checked": bool(view.checked),
        "selected": view.selected,
    }
    value = view.text if view.editor else ""
    attributes = {
        "hintText": view.hint,
        "bounds": f"[{left},{top}][{right},{bottom}]",
        "text": value,
        "value": value,
        "title": "",
        "accessibilityText": view.label,
        "resource-id": view.id,
        **{name: str(flag).lower() for name, flag in flags.items()},
    }
    return {"attributes": attributes, "children": [*map(_ios_node, view.children)], **flags}


def _shown(view: View, clip: Rect) -> list[View]:
    visible = view.frame.within(clip)
    inner = visible if view.on_scroll else clip
    inside = [each for child in view.children for each in _shown(child, inner)]
    return inside if visible.empty else [view, *inside]


def _matches(pattern: str, *texts: str) -> bool:
    try:
        regex = re.compile(pattern, re.IGNORECASE | re.DOTALL)
    except re.error:
        regex = re.compile(re.escape(pattern), re.IGNORECASE)
    return any(text == pattern or regex.fullmatch(text) for text in texts if text)


def _selected(view: View, selector: dict[str, str]) -> bool:
    text, id_ = selector.get("text"), selector.get("id")
    if text is not None and not _matches(text, view.text, view.hint, view.description):
        return False
    # On Android the id may be given in full, with its package.
    return id_ is None or _matches(id_.rpartition(":id/")[2], view.id, view.id.rpartition("/")[2])
