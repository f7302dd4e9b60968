"""What a key or a button does, by whichever route it is pressed."""

import re

from podium_actors.sandbox.app.handset import Handset
from podium_actors.sandbox.app.journal import Key
from podium_actors.sandbox.app.typist import Edit

EDITS: dict[str, Edit] = {
    "ENTER": "submit",
    "DELETE": "erase_back",
    "FORWARD_DELETE": "erase_forward",
    "TAB": "next_field",
    "LEFT": "left",
    "RIGHT": "right",
    "CMD+LEFT": "start",
    "CMD+RIGHT": "end",
    "CMD+A": "select_all",
    "CMD+C": "copy",
    "CMD+X": "cut",
}
CONTROL_CHARACTERS = {"\n": "ENTER", "\r": "ENTER", "\b": "DELETE", "\x7f": "DELETE", "\t": "TAB"}


def press(handset: Handset, name: str, route: str) -> None:
    handset.journal.keys.add(Key(name, route))
    if name in {"LOCK", "SIDE_BUTTON"}:
        handset.set_awake(awake=not handset.awake)
    elif name == "HOME" and not handset.awake:
        handset.set_awake(awake=True)
    elif name == "HOME":
        handset.go_home()
    elif name == "CMD+V":
        handset.typist.paste()
    elif name in EDITS:
        handset.typist.edit(EDITS[name])


def type_text(handset: Handset, text: str, route: str) -> None:
    """As XCTest types: any script, with control characters standing for keys."""
    for piece in filter(None, re.split(f"([{''.join(CONTROL_CHARACTERS)}])", text)):
        if piece in CONTROL_CHARACTERS:
            press(handset, CONTROL_CHARACTERS[piece], route)
        else:
            handset.typist.type(piece, route)
