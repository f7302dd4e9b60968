"""What iOS has no command for, done as a person would, through whichever backend can touch."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol

from podium_actors.devices.capabilities import Key, Measuring, Orientation
from podium_actors.devices.unsent import nothing_sent_yet
from podium_actors.errors import Code, PodiumError, UndeliveredError, partly_delivered
from podium_actors.runtime.deadline import comes_true
from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.reach import describe_dialog
from podium_actors.ui.screen import LayerKind, Screen
from podium_actors.ui.trees.ios_navigation import back_button, blank_spot, keyboard_dismisser

TYPED_KEYS: dict[Key, str] = {"enter": "\n", "backspace": "\b", "tab": "\t"}
_KEYBOARD_SLIDE_S = 0.8
_TURN_S = 3.0
_NUDGE = 40  # enough to begin a scroll, too little to pull a sheet down


class Hands(Protocol):
    async def read_screen(self) -> Screen: ...
    async def tap(self, point: Point) -> None: ...
    async def swipe(self, start: Point, end: Point, ms: int) -> None: ...


async def look(hands: Hands) -> Screen:
    with nothing_sent_yet():
        return await hands.read_screen()


async def go_back(hands: Hands) -> None:
    screen = await look(hands)
    if dialog := screen.top(LayerKind.DIALOG, LayerKind.SYSTEM_DIALOG):
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            f"iOS cannot go back while {describe_dialog(screen, dialog)} is in front.",
            "Answer the dialog first: tap one of its buttons.",
        )
    if point := back_button(screen):
        await hands.tap(point)
    else:
        y = screen.bounds.height // 3  # above any keyboard
        await hands.swipe(Point(1, y), Point(screen.bounds.width * 4 // 5, y), 300)


async def hide_keyboard(hands: Hands, ask: Callable[[], Awaitable[object]] | None = None) -> None:
    """Each app chooses what dismisses its keyboard, so the harmless ways are tried in turn."""
    screen = await look(hands)

    async def gone() -> bool:
        nonlocal screen
        screen = await hands.read_screen()
        return _keyboard(screen) is None

    if (keyboard := _keyboard(screen)) is None:
        return
    with partly_delivered():
        if key := keyboard_dismisser(screen, keyboard):
            await hands.tap(key)
            if await comes_true(gone, _KEYBOARD_SLIDE_S):
                return
        if ask:
            with suppress(PodiumError):
                await ask()
            if await gone():
                return
        for by_dragging in (False, True):
            if spot := blank_spot(screen, keyboard):
                above = Point(spot.x, spot.y - _NUDGE)
                await (hands.swipe(spot, above, 150) if by_dragging else hands.tap(spot))
                if await comes_true(gone, _KEYBOARD_SLIDE_S):
                    return
    raise PodiumError(
        Code.COMMAND_FAILED,
        "The keyboard is still shown: iOS has no general way to hide it, and this app answers to "
        "none of the usual ones.",
        'Tap what dismisses it in this app, or press_key "enter" if submitting is harmless.',
    )


def _keyboard(screen: Screen) -> Rect | None:
    layer = screen.top(LayerKind.KEYBOARD)
    return layer.rect if layer else None


async def has_turned(display: Measuring, wanted: Orientation, *, exactly: bool = False) -> bool:
    """Unless `exactly`, the right shape will do where the direction cannot be read."""

    async def turned() -> bool:
        metrics = await display.metrics()
        direction = metrics.orientation is wanted or not (metrics.orientation or exactly)
        return direction and (metrics.width > metrics.height) == ("LANDSCAPE" in wanted)

    with partly_delivered():
        return await comes_true(turned, _TURN_S)


async def confirm_turn(display: Measuring, wanted: Orientation) -> None:
    if not await has_turned(display, wanted):
        raise kept_by_the_app(wanted)


def kept_by_the_app(wanted: Orientation) -> PodiumError:
    return PodiumError(
        Code.COMMAND_FAILED,
        f"The screen did not turn to {wanted}: the app in front keeps its own orientation.",
        "Open an app or a screen that allows that orientation.",
    )


def no_such_key(backend: str, key: str) -> UndeliveredError:
    return UndeliveredError(
        Code.UNSUPPORTED,
        f'{backend} cannot press "{key}" on this device.',
        "Use another key, or another backend: podium_health lists them.",
    )
