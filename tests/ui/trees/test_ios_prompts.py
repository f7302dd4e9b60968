"""Alerts with a text field, in a tree that gives them no type."""

import json

import pytest

from podium_actors.ui.screen import LayerKind
from podium_actors.ui.trees.ios import parse_idb

PAIR = [(66, 110, 135, 44), (201, 110, 135, 44)]
STACK = [(66, 110, 270, 44), (66, 154, 270, 44)]


def loose(kind, frame, label=None, down=0):
    x, y, width, height = frame
    frame = {"x": x, "y": y + down, "width": width, "height": height}
    return {"type": kind, "AXLabel": label, "frame": frame}


@pytest.mark.parametrize(
    ("top", "buttons", "keyboard", "is_alert"),
    [
        (360, PAIR, False, True),
        (205, PAIR, True, True),  # it makes way for the keyboard
        (205, PAIR, False, False),
        (340, STACK, False, False),  # a sign-in page
        (360, STACK[:1], False, False),
    ],
)
def test_a_prompt_is_known_by_its_shape(top, buttons, keyboard, is_alert):
    parts = [
        loose("Application", (0, 0, 402, 874), "Shop"),
        loose("StaticText", (82, 0, 238, 22), "Name the list", top),
        loose("TextField", (89, 60, 224, 18), None, top),
        *(loose("Button", frame, "OK", top) for frame in buttons),
        *[loose("Keyboard", (0, 538, 402, 336))] * keyboard,
    ]
    screen = parse_idb(json.dumps(parts))
    assert (screen.dialog is not None, bool(screen.top(LayerKind.KEYBOARD))) == (is_alert, keyboard)
    if is_alert:
        assert [button.label for button in screen.buttons_of(screen.dialog)] == ["OK", "OK"]
