"""Seeing and touching the tab in front, with input that the page cannot tell from a finger's."""

import asyncio
import base64
from contextlib import suppress
from typing import Any

from podium_actors.bridges.cdp import Params
from podium_actors.bridges.cdp_page import DialogOpenError
from podium_actors.bridges.page_link import Inspector
from podium_actors.devices.browser.dialogs import ACCEPT, dialog_screen, shell
from podium_actors.devices.browser.tabs import Tabs
from podium_actors.devices.capabilities import Key
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid, partly_delivered
from podium_actors.formats.media.images import Picture, png_within
from podium_actors.runtime.deadline import now
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.text import quoted
from podium_actors.web.dom import DOM

Event = tuple[str, Params]

_FRAME_S = 1 / 60
_DOUBLE_TAP_GAP_S = 0.06
_HELD_BACK_S = 3.0
_TWO_FRAMES = {
    "expression": "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))",
    "awaitPromise": True,
}
_MAX_KEYSTROKES = 200  # longer text arrives as a paste does
_KEYS = {"enter": ("Enter", 13, "\r"), "backspace": ("Backspace", 8, ""), "tab": ("Tab", 9, "")}
_LIFT: Event = ("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


class BrowserUi:
    name = Tabs.name

    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._shell: Screen | None = None

    async def ready(self) -> None:
        await self._tabs.ready()

    async def read_screen(self) -> Screen:
        """An empty WebView, which is filled from its page as any other is."""
        bounds = (await self._tabs.metrics()).bounds
        if dialog := self._tabs.dialog:
            return dialog_screen(dialog, bounds, self.name)
        if not self._shell or self._shell.bounds != bounds:
            self._shell = shell(bounds, self.name)
        return self._shell

    async def screenshot(self) -> Picture:
        self._tabs.require_running()
        shot = await self._tabs.page.command("Page.captureScreenshot", {"optimizeForSpeed": True})
        return png_within(base64.b64decode(shot["data"]))

    async def tap(self, point: Point) -> None:
        if dialog := self._tabs.dialog:
            pressed = [e for e in (await self.read_screen()).elements if e.rect.holds(point)]
            if pressed and pressed[-1].role is Role.BUTTON:
                await self._answer(dialog, accept=pressed[-1].identifier == ACCEPT)
            return
        await self._send(_touch("touchStart", point, await self._zoom()), _LIFT)

    async def double_tap(self, point: Point) -> None:
        down = _touch("touchStart", point, await self._zoom())
        await self._send(down, _LIFT)
        await asyncio.sleep(_DOUBLE_TAP_GAP_S)
        with partly_delivered():
            await self._send(down, _LIFT)

    async def long_press(self, point: Point, ms: int) -> None:
        await self._send(_touch("touchStart", point, await self._zoom()))
        with partly_delivered():
            await asyncio.sleep(ms / 1000)
            await self._send(_LIFT)

    async def swipe(self, start: Point, end: Point, ms: int) -> None:
        zoom = await self._zoom()
        await self._send(_touch("touchStart", start, zoom))
        began, done = now(), 0.0
        with partly_delivered():
            while done < 1:
                await asyncio.sleep(_FRAME_S)
                # Several moves however late we are, or the page would see a jump and no drag.
                done = min(1.0, done + 0.25, (now() - began) * 1000 / max(ms, 1))
                x, y = (round(a + (b - a) * done) for a, b in zip(start, end, strict=True))
                await self._send(_touch("touchMove", Point(x, y), zoom))
            await self._send(_LIFT)

    async def press(self, key: Key) -> None:
        if (dialog := self._tabs.dialog) and key in ("enter", "back"):
            await self._answer(dialog, accept=key == "enter")
        elif key in _KEYS:
            self._require_running()
            await self._send(*_keystroke(*_KEYS[key]))
        elif key == "back":
            await self._go_back()
        elif key == "home":
            await self._tabs.page.navigate("about:blank")
        else:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"A browser has no {key} key.",
                "It has enter, tab, backspace, back and home.",
            )

    async def hide_keyboard(self) -> None:
        """There never is one."""

    async def type_text(self, text: str, replacing: Element | None) -> None:
        if (dialog := self._tabs.dialog) and dialog.get("type") == "prompt":
            dialog["defaultPrompt"] = ("" if replacing else dialog.get("defaultPrompt", "")) + text
            return
        self._require_running()
        if (chosen := await DOM.call(self._tabs.page, "choose", text)) is not None:
            await self._send(*_keystroke("Escape", 27, ""))  # closes the picker that the tap opened
            if isinstance(chosen, str):
                raise invalid(f"The field does not take {quoted(text)}.", f"Write it as {chosen}.")
            if chosen is not True:
                raise PodiumError(
                    Code.NOT_FOUND,
                    f"The list has no option {quoted(text)}.",
                    "Type the whole label of one of the candidates.",
                    candidates=[{"label": label} for label in chosen],
                )
            return
        events: list[Event] = []
        if replacing:
            select_all = {"type": "rawKeyDown", "commands": ["selectAll"]}
            events += [("Input.dispatchKeyEvent", select_all), *_keystroke(*_KEYS["backspace"])]
        by_key = text.isascii() and text.isprintable() and len(text) <= _MAX_KEYSTROKES
        for character in text if by_key else "":
            code = ord(character.upper()) if character.isalnum() or character == " " else 0
            events += _keystroke(character, code, character)
        await self._send(*events)
        if not by_key:
            with partly_delivered():
                await self._send(("Input.insertText", {"text": text}))

    async def finish_typing(self) -> None:
        """Nothing was borrowed."""

    async def _go_back(self) -> None:
        page = self._tabs.page
        history = await page.command("Page.getNavigationHistory")
        if earlier := history["entries"][: history["currentIndex"]]:
            await page.go_to_entry(earlier[-1]["id"])
        elif len(await self._tabs.list_pages()) > 1:
            await self._tabs.close_front()
        else:
            raise UndeliveredError(
                Code.NOT_ACTIONABLE, "There is no page to go back to.", "Use open_url."
            )

    async def _answer(self, dialog: dict[str, Any], *, accept: bool) -> None:
        answer = {"accept": accept, "promptText": dialog.get("defaultPrompt", "")}
        await self._send(("Page.handleJavaScriptDialog", answer))

    async def _zoom(self) -> float:
        """Input is in CSS pixels, which are smaller on a page that is laid out for a desktop."""
        try:
            zoom = await self._tabs.page.evaluate("visualViewport.scale")
        except PodiumError as error:
            raise UndeliveredError.like(error) from None
        return zoom if isinstance(zoom, int | float) and zoom > 0 else 1.0

    def _require_running(self) -> None:
        try:
            self._tabs.require_running()
        except PodiumError as error:
            raise UndeliveredError.like(error) from None

    async def _send(self, *events: Event) -> None:
        """All at once, in order. A dialog that opens in answer shows that they arrived."""

        async def send(inspector: Inspector) -> None:
            sent = [asyncio.create_task(inspector.send(*event)) for event in events]
            try:
                await _unless_held_back(sent, inspector)
            finally:
                for each in sent:
                    each.cancel()
                outcomes = await asyncio.gather(*sent, return_exceptions=True)
            for outcome in outcomes:
                if isinstance(outcome, BaseException):
                    raise outcome

        with suppress(DialogOpenError):
            await self._tabs.page.use(send)


async def _unless_held_back(sent: list[asyncio.Task[Any]], inspector: Inspector) -> None:
    """Under one of the browser's own prompts a page runs on, and input to it is never answered."""
    pending, draws = set(sent), False
    while pending:
        answered, pending = await asyncio.wait(pending, timeout=_HELD_BACK_S)
        if answered:
            draws = False
        elif draws:
            raise PodiumError(
                Code.NOT_ACTIONABLE,
                "The page runs but gets no input: the browser holds it behind a prompt of its "
                "own, as after a redirect to an app's URL.",
                "Leave the site with press_key home, then open it again.",
            )
        else:
            with suppress(PodiumError):  # what was sent fails in the same way
                await inspector.send("Runtime.evaluate", _TWO_FRAMES)
            draws = True


def _touch(kind: str, point: Point, zoom: float) -> Event:
    spot = {"x": point.x / zoom, "y": point.y / zoom}
    return "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [spot]}


def _keystroke(key: str, code: int, text: str) -> list[Event]:
    which = {"key": key, "windowsVirtualKeyCode": code, **({"code": key} if len(key) > 1 else {})}
    down = {"type": "keyDown" if text else "rawKeyDown", "text": text, **which}
    return [("Input.dispatchKeyEvent", event) for event in (down, {"type": "keyUp", **which})]
