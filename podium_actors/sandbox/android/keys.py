"""Android's key codes, and what pressing each does."""

import string

from podium_actors.sandbox.app.handset import Handset
from podium_actors.sandbox.app.journal import Key
from podium_actors.sandbox.app.typist import Edit

META_SHIFT = 0x1
META_CTRL = 0x1000
CODES = {
    "UNKNOWN": 0, "HOME": 3, "BACK": 4, "CALL": 5, "ENDCALL": 6, "DPAD_UP": 19, "DPAD_DOWN": 20,
    "DPAD_LEFT": 21, "DPAD_RIGHT": 22, "DPAD_CENTER": 23, "VOLUME_UP": 24, "VOLUME_DOWN": 25,
    "POWER": 26, "CAMERA": 27, "CLEAR": 28, "COMMA": 55, "PERIOD": 56, "SHIFT_LEFT": 59, "TAB": 61,
    "SPACE": 62, "ENTER": 66, "DEL": 67, "AT": 77, "MENU": 82, "NOTIFICATION": 83, "SEARCH": 84,
    "MEDIA_PLAY_PAUSE": 85, "MEDIA_STOP": 86, "MEDIA_NEXT": 87, "MEDIA_PREVIOUS": 88, "MUTE": 91,
    "PAGE_UP": 92, "PAGE_DOWN": 93, "ESCAPE": 111, "FORWARD_DEL": 112, "CTRL_LEFT": 113,
    "CTRL_RIGHT": 114, "MOVE_HOME": 122, "MOVE_END": 123, "VOLUME_MUTE": 164, "APP_SWITCH": 187,
    "SLEEP": 223, "WAKEUP": 224, "CUT": 277, "COPY": 278, "PASTE": 279,
    **{digit: 7 + index for index, digit in enumerate(string.digits)},
    **{letter: 29 + index for index, letter in enumerate(string.ascii_uppercase)},
}  # fmt: skip
NAMES = {code: name for name, code in CODES.items()}
CHARACTERS = {"SPACE": " ", "COMMA": ",", "PERIOD": ".", "AT": "@"}
EDITS: dict[str, Edit] = {
    "DEL": "erase_back",
    "FORWARD_DEL": "erase_forward",
    "MOVE_HOME": "start",
    "MOVE_END": "end",
    "DPAD_LEFT": "left",
    "DPAD_RIGHT": "right",
    "ENTER": "submit",
    "TAB": "next_field",
    "COPY": "copy",
    "CUT": "cut",
    "CTRL+A": "select_all",
    "CTRL+C": "copy",
    "CTRL+X": "cut",
}


def code_of(word: str) -> int:
    """A name that Android does not know is no error: it presses the key UNKNOWN."""
    return int(word) if word.isdecimal() else CODES.get(word.removeprefix("KEYCODE_"), 0)


def press(handset: Handset, code: int, route: str, meta: int = 0) -> None:
    name = NAMES.get(code, str(code))
    if meta & META_CTRL and len(name) == 1:
        name = f"CTRL+{name}"
    handset.journal.keys.add(Key(name, route))
    if name in {"POWER", "SLEEP", "WAKEUP"}:
        handset.set_awake(awake=not handset.awake if name == "POWER" else name == "WAKEUP")
    elif handset.awake:
        _act(handset, name, route, shifted=bool(meta & META_SHIFT))


def _act(handset: Handset, name: str, route: str, *, shifted: bool) -> None:
    if name in {"HOME", "APP_SWITCH"}:
        handset.go_home()
    elif name == "BACK":
        handset.go_back()
    elif name == "ESCAPE":
        handset.typist.hide_keyboard()
    elif name in {"PASTE", "CTRL+V"}:
        handset.typist.paste()
    elif name in EDITS:
        handset.typist.edit(EDITS[name])
    elif name in CHARACTERS or (len(name) == 1 and name in CODES):
        handset.typist.type(CHARACTERS.get(name, name if shifted else name.lower()), route)
