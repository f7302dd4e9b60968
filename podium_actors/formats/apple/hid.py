"""Touches and key presses as the events that a simulator's hardware would send."""

import string
from typing import NamedTuple

ENTER, BACKSPACE, TAB, SHIFT, COMMAND = 40, 42, 43, 225, 227

# A US keyboard in the order of its USB codes, which start at 4. NUL stands for no character.
_PLAIN = string.ascii_lowercase + "1234567890\n\0\0\t -=[]\\\0;'`,./"
_SHIFTED = string.ascii_uppercase + '!@#$%^&*()\0\0\0\0\0_+{}|\0:"~<>?'
_CODES = {key: code for row in (_PLAIN, _SHIFTED) for code, key in enumerate(row, 4) if key != "\0"}


class Finger(NamedTuple):
    point: tuple[int, int]
    down: bool


class KeyStroke(NamedTuple):
    code: int
    down: bool


class Button(NamedTuple):
    name: str
    down: bool


class Slide(NamedTuple):
    start: tuple[int, int]
    end: tuple[int, int]
    seconds: float


class Pause(NamedTuple):
    seconds: float


Event = Finger | KeyStroke | Button | Slide | Pause


def touch(point: tuple[int, int], hold_s: float = 0.0) -> list[Event]:
    hold = [Pause(hold_s)] if hold_s else []
    return [Finger(point, down=True), *hold, Finger(point, down=False)]


def button(name: str) -> list[Event]:
    return [Button(name, down=True), Button(name, down=False)]


def chord(*codes: int) -> list[Event]:
    """Holds the keys in order, and lets go in reverse."""
    downs = [KeyStroke(code, down=True) for code in codes]
    return [*downs, *(KeyStroke(code, down=False) for code in reversed(codes))]


def shortcut(letter: str) -> list[Event]:
    return chord(COMMAND, _CODES[letter])


def typable(text: str) -> bool:
    return all(character in _CODES for character in text)


def typing(text: str) -> list[Event]:
    chords = (chord(SHIFT, _CODES[c]) if c in _SHIFTED else chord(_CODES[c]) for c in text)
    return [event for events in chords for event in events]
