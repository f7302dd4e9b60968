"""Puts a dump from a real device on the screen. It takes touches, and never changes."""

import re
from xml.etree import ElementTree as ET

from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.app.views import Rect, Role, View, Window

ROLES: dict[str, Role] = {
    "EditText": "field",
    "Button": "button",
    "CheckBox": "checkbox",
    "Switch": "switch",
    "RadioButton": "radio",
}


def show_dump(device: Device, xml: str | bytes) -> None:
    hierarchy = ET.fromstring(xml)  # noqa: S314 - the sandbox's owner supplies it
    windows = [
        Window("app", node.get("package", ""), _view(node)) for node in hierarchy.findall("node")
    ]
    if not windows:
        raise ValueError("the dump has no nodes")
    rotation = int(hierarchy.get("rotation", "0"))
    frames = [window.root.frame for window in windows]
    width, height = (int(max(frame[edge] for frame in frames)) for edge in (2, 3))
    if all(frame.top > 0 for frame in frames):
        # A dialog alone does not show how large its screen is, but it is about centred.
        width, height = int(frames[0].left) + width, int(frames[0].top) + height
        usual = device.hardware.size[::-1] if rotation % 2 else device.hardware.size
        height = usual[1] if width == usual[0] and frames[0].bottom <= usual[1] else height
    device.physical_size = (height, width) if rotation % 2 else (width, height)
    device.handset.natural_size = device.physical_size
    device.handset.captured = windows
    device.handset.rotate(rotation)
    device.handset.typist.hide_keyboard()


def _view(node: ET.Element) -> View:
    frame = Rect(*map(int, re.findall(r"-?\d+", node.get("bounds", "0 0 0 0"))))
    return View(
        ROLES.get(node.get("class", "").rpartition(".")[2], "label"),
        frame,
        node.get("resource-id", ""),
        node.get("text", ""),
        node.get("content-desc", ""),
        enabled=node.get("enabled") != "false",
        checked=node.get("checked") == "true",
        children=[_view(child) for child in node.findall("node")],
        on_tap=(lambda: None) if node.get("clickable") == "true" else None,
        native=dict(node.attrib),
    )
