"""The fallback: the screen and input through commands that every Android has."""

import asyncio
import re
from collections.abc import Sequence

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.devices.android.shell import (
    KEY_CODES,
    ShellBackend,
    keyboard_shown,
    system_report,
    typable,
)
from podium_actors.devices.capabilities import Key
from podium_actors.devices.parsing import ScreenParser
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt, partly_delivered
from podium_actors.formats.android.dumpsys import parse_windows
from podium_actors.runtime.deadline import comes_true
from podium_actors.runtime.processes import decode
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.trees.android import DumpReader

_DUMP_TRIES = 3
_DUMP_PAUSE_S = 0.3
_MOVE_END, _FORWARD_DELETE = 123, 112
_CHUNK = 400  # an old adbd takes 4 KiB a command
_CONTROL_KEYS: dict[str, Key] = {"\n": "enter", "\t": "tab"}


class StockUi(ShellBackend):
    def __init__(self, adb: AdbDevice) -> None:
        super().__init__(adb)
        self._one_dump_at_a_time = asyncio.Lock()
        self._parser = ScreenParser(adb.serial, DumpReader(self.name).read)

    async def read_screen(self) -> Screen:
        async with self._one_dump_at_a_time:
            xml = await self._dump()
        # The dump shows the active window only: not the keyboard that lies over it.
        return await self._parser.parse(xml, await system_report(self._adb))

    async def screen_name(self) -> str:
        """The activity in front. Which section names it depends on the release."""
        for section in ("displays", "windows"):
            output = (await self._adb.shell("dumpsys", "window", section)).stdout
            if activity := parse_windows(output).activity:
                return activity
        return ""

    async def tap(self, point: Point) -> None:
        await self._input(["tap", *point])

    async def double_tap(self, point: Point) -> None:
        await self._input(["tap", *point], ["tap", *point])

    async def long_press(self, point: Point, ms: int) -> None:
        await self.swipe(point, point, ms)

    async def swipe(self, start: Point, end: Point, ms: int) -> None:
        await self._input(["swipe", *start, *end, ms])

    async def press(self, key: Key) -> None:
        await self._input(["keyevent", KEY_CODES[key]])

    async def hide_keyboard(self) -> None:
        async def hidden() -> bool:
            return not await keyboard_shown(self._adb)

        if await hidden():
            return  # Back would leave the screen
        await self.press("back")
        with partly_delivered():
            if not await comes_true(hidden, within_s=3):
                raise self._failed(
                    "hide the keyboard", "it is still shown", "Tap outside the field."
                )

    async def type_text(self, text: str, replacing: Element | None) -> None:
        if not typable(text):
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "Nothing was typed: Android's own `input text` takes only ASCII.",
                "Other scripts need the resident UI server (`pip install uiautomator2`).",
            )
        commands = [*(_erasing(replacing.value) if replacing else []), *_typing(text)]
        if commands:
            await self._input(commands[0])
        with partly_delivered():
            for command in commands[1:]:
                await self._input(command)

    async def finish_typing(self) -> None:
        pass

    async def _dump(self) -> str:
        """Straight to the socket: a file on the device could be one left by an earlier dump."""
        for tries_left in reversed(range(_DUMP_TRIES)):
            output = decode(await self._adb.raw_output("uiautomator", "dump", "/dev/tty"))
            if "</hierarchy>" in output:
                return output
            if "idle state" in output:
                raise UndeliveredError(
                    Code.UNREADABLE,
                    "The screen never rests (could not get idle state), and `uiautomator dump` "
                    "reads only a still one.",
                    "Use the resident UI server, or take a screenshot and tap by x and y.",
                )
            if tries_left:
                await asyncio.sleep(_DUMP_PAUSE_S)
        raise UndeliveredError(
            Code.UNREADABLE,
            f"`uiautomator dump` gave no screen: {excerpt(output, 160) or 'it was killed'}.",
            'Wake the screen (press_key "power") and stop any other automation on the device.',
        )

    async def _input(self, *commands: Sequence[str | int]) -> None:
        done = await self._adb.script(*(["input", *map(str, command)] for command in commands))
        if done.status or "Exception" in done.output or "Error" in done.output:
            raise self._input_refused(done.output)

    def _input_refused(self, output: str) -> PodiumError:
        return self._failed(
            "take input",
            output,
            "On Xiaomi, Oppo and Realme phones, turn on 'USB debugging (Security settings)'.",
        )


def _erasing(value: str) -> list[list[str | int]]:
    """End goes to the end of a line only, so what follows it is deleted forwards."""
    length = len(value.encode("utf-16-le", "surrogatepass")) // 2
    keys = [_MOVE_END, *[KEY_CODES["backspace"]] * length, *[_FORWARD_DELETE] * length]
    return [["keyevent", *keys[at : at + _CHUNK]] for at in range(0, len(keys), _CHUNK)]


def _typing(text: str) -> list[list[str | int]]:
    """`input text` turns %s into a space and has no escape, so the text is cut between the two."""
    commands: list[list[str | int]] = []
    for piece in re.split(r"([\n\t])|(?<=%)(?=s)", text):
        if piece in _CONTROL_KEYS:
            commands.append(["keyevent", KEY_CODES[_CONTROL_KEYS[piece]]])
        elif piece:
            chunks = (piece[at : at + _CHUNK] for at in range(0, len(piece), _CHUNK))
            commands += [["text", chunk.replace(" ", "%s")] for chunk in chunks]
    return commands
