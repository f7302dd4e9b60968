"""The `input` command."""

import math
import re

from podium_actors.sandbox.android import keys
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.java import bad_argument, thrown
from podium_actors.sandbox.android.shell.process import Process
from podium_actors.sandbox.arguments import ProgramError
from podium_actors.sandbox.loop import pause

ROUTE = "input"
SOURCES = {"touchscreen", "keyboard", "mouse", "dpad", "touchpad"}


async def input_(process: Process) -> None:
    device, args = process.device, _without_source(process.args)
    await pause(device.delays.stock_touch)
    match args:
        case ["tap", *rest]:
            x, y, *_ = _numbers("tap", rest, 2)
            device.stroke((x, y), (x, y), 0, ROUTE)
        case ["swipe" | "draganddrop" as command, *rest]:
            x1, y1, x2, y2, milliseconds, *_ = [*_numbers(command, rest, 4), 300]
            await pause(milliseconds / 1000)
            device.stroke((x1, y1), (x2, y2), milliseconds / 1000, ROUTE)
        case ["keyevent", *words] if words:
            for word in words:
                if not word.startswith("--"):
                    keys.press(device.handset, keys.code_of(word), ROUTE)
        case ["keycombination", *held, last] if held and device.api >= 31:
            # The modifiers of a combination count only from Android 13.
            control = device.api >= 33 and {113, 114} & set(map(keys.code_of, held))
            keys.press(device.handset, keys.code_of(last), ROUTE, keys.META_CTRL if control else 0)
        case ["text", text, *_]:
            _type(device, text.replace("%s", " "))
        case ["text" | "keyevent" as command]:
            raise bad_argument(command, f'Argument expected after "{command}"')
        case _:
            raise ProgramError(f"Unknown command: {' '.join(args[:1])}", 255)


def _without_source(args: list[str]) -> list[str]:
    args = args[1:] if args and args[0] in SOURCES else args
    return args[2:] if args[:1] == ["-d"] else args


def _numbers(command: str, words: list[str], needed: int) -> list[float]:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        numbers = []
    if len(numbers) < needed or not all(map(math.isfinite, numbers)):
        raise bad_argument(command, f"Invalid arguments for command: {command}")
    return numbers


def _type(device: Device, text: str) -> None:
    if not re.fullmatch(r"[ -~\n\t]*", text):
        if device.faults.silent_non_ascii:
            return
        raise thrown("text", "NullPointerException: Attempt to get length of null array")
    for piece in re.findall(r"[\n\t]|[^\n\t]+", text):
        if piece in "\n\t":
            keys.press(device.handset, keys.CODES["ENTER" if piece == "\n" else "TAB"], ROUTE)
        else:
            device.handset.typist.type(piece, ROUTE)
