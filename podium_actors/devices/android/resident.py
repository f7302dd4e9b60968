"""The tuned path: the screen and input through the resident UI server."""

import asyncio
from typing import Any

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.bridges.resident import Ping
from podium_actors.bridges.uiautomator import START_LIMIT_S, Rpc, UiAutomatorLink, focused_selector
from podium_actors.devices.android.shell import KEY_CODES, system_report, typable
from podium_actors.devices.capabilities import Key
from podium_actors.devices.parsing import ScreenParser
from podium_actors.errors import (
    Code,
    PodiumError,
    UndeliveredError,
    outcome_unknown,
    partly_delivered,
)
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import Handle, Policy
from podium_actors.settings import Settings
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.trees.android import DumpReader
from podium_actors.ui.trees.android_windows import has_unexplained_window

MAX_DEPTH = 200  # the server drops deeper nodes without a word; its default is 50
_RPC_LIMIT_S = 20.0
_REFUSAL_MEMORY_S = 60.0
_BETWEEN_WINDOWS_S = (0.1, 0.2, 0.4)
_SWIPE_STEP_MS = 5
_DOUBLE_TAP_GAP_S = 0.05  # Android wants between 40 and 300 ms


class ResidentUi:
    name = "uiautomator2"

    def __init__(self, adb: AdbDevice, parent: Handle, settings: Settings) -> None:
        self._adb = adb
        self._switched_off = settings.disable_ui_server
        policy = Policy(idle_s=settings.idle_ms / 1000, decline_s=_REFUSAL_MEMORY_S)
        self.link = parent.child(self.name, lambda: UiAutomatorLink(adb), policy)
        self._parser = ScreenParser(adb.serial, DumpReader(self.name, loses_emoji=True).read)
        self._focused: Element | None = None  # at the latest read
        self._borrowed_clipboard: str | None = None

    async def ready(self) -> None:
        if self._switched_off:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "The resident UI server is switched off.",
                "Unset PODIUM_DISABLE_UI_SERVER to use it.",
            )
        if self.link.state != "running":
            await self.link.ask(Ping(), Deadline.after(START_LIMIT_S + 5))

    async def read_screen(self) -> Screen:
        for pause in _BETWEEN_WINDOWS_S:
            try:
                return await self._read_once()
            except PodiumError as error:
                if error.code is not Code.UNREADABLE:
                    raise
            await asyncio.sleep(pause)
        return await self._read_once()

    async def take_toast(self) -> str | None:
        if toast := await self._call("getLastToast"):
            await self._call("clearLastToast")
        return toast if isinstance(toast, str) else None

    async def tap(self, point: Point) -> None:
        await self._inject("click", *point)

    async def double_tap(self, point: Point) -> None:
        await self.tap(point)
        await asyncio.sleep(_DOUBLE_TAP_GAP_S)
        with partly_delivered():
            await self.tap(point)

    async def long_press(self, point: Point, ms: int) -> None:
        await self._inject("click", *point, ms)

    async def swipe(self, start: Point, end: Point, ms: int) -> None:
        await self._inject("swipe", *start, *end, max(2, ms // _SWIPE_STEP_MS))

    async def press(self, key: Key) -> None:
        await self._inject("pressKeyCode", KEY_CODES[key])

    async def type_text(self, text: str, replacing: Element | None) -> None:
        """The clipboard comes last: Android shows what is copied, and other apps may read it."""
        field = replacing or self._focused
        if field and (replacing or not field.value) and await self._set_text(field, text):
            return
        if typable(text):
            raise UndeliveredError(
                Code.UNSUPPORTED, "The field's text cannot be set as a whole.", "Try again."
            )
        await self._load_clipboard(text)
        if replacing:
            await self._call("clearInputText")
        with partly_delivered():
            await self._call("pasteClipboard")

    async def finish_typing(self) -> None:
        before, self._borrowed_clipboard = self._borrowed_clipboard, None
        if before is not None:
            await self.set_clipboard(before)

    async def clipboard(self) -> str:
        return await self._call("getClipboard") or ""

    async def set_clipboard(self, text: str) -> None:
        await self._call("setClipboard", None, text)

    async def _load_clipboard(self, text: str) -> None:
        try:
            before = await self.clipboard()
            if self._borrowed_clipboard is None:
                self._borrowed_clipboard = before
            await self.set_clipboard(text)
            loaded = await self.clipboard() == text
        except PodiumError:
            loaded = False
        if not loaded:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "The device does not let the UI server use its clipboard.",
                "Allow the shell to use the clipboard in the device's privacy settings.",
            )

    async def _read_once(self) -> Screen:
        xml = await self._call("dumpWindowHierarchy", False, MAX_DEPTH) or ""  # noqa: FBT003 - positional on the wire
        screen = await self._parser.parse(xml)
        if has_unexplained_window(screen):
            screen = await self._parser.parse(xml, await system_report(self._adb))
        self._focused = screen.focused_input
        return screen

    async def _set_text(self, field: Element, text: str) -> bool:
        try:
            return (
                await self._call("setText", focused_selector(field.type, field.identifier), text)
                is True
            )
        except UndeliveredError as error:
            if error.code is Code.LINK_LOST:
                raise
            return False

    async def _inject(self, method: str, *params: int) -> None:
        if await self._call(method, *params) is not True:
            raise outcome_unknown("The device reported that part of the input was not accepted.")

    async def _call(self, method: str, *params: object) -> Any:  # noqa: ANN401 - any JSON
        rpc = Rpc(method, params, _RPC_LIMIT_S)
        return await self.link.ask(rpc, Deadline.after(_RPC_LIMIT_S + START_LIMIT_S))
