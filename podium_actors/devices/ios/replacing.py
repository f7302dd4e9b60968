"""Emptying one field, and no other, with keys that go to whichever has the focus."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from dataclasses import dataclass

from podium_actors.devices.ios.habits import Hands, look
from podium_actors.errors import Code, PodiumError, partly_delivered
from podium_actors.runtime.deadline import comes_true
from podium_actors.ui.fields import counterpart, inputs
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.text import quoted

_PROBE = "1"  # a field for numbers takes it too
_ECHO_S = 1.0
_ERASING_ROUNDS = 4

_Change = tuple[Element, Element]  # a field before and after


@dataclass(frozen=True)
class Keys:
    hands: Hands
    type: Callable[[str], Awaitable[object]]
    erase: Callable[[int], Awaitable[object]]


async def replace_text(keys: Keys, field: Element, text: str) -> None:
    if field.value:
        probed = not field.focused
        field = await with_proven_focus(keys, field)
        with partly_delivered() if probed else nullcontext():
            await _empty(keys, field)
        with partly_delivered():
            await keys.type(text)
    else:
        await keys.type(text)


async def with_proven_focus(keys: Keys, field: Element) -> Element:
    """The field, one character longer or shorter if only a key could show that it has the focus."""
    if field.focused:
        return field
    before = await look(keys.hands)
    if (target := _same_field(field, before)) is None:
        raise _not_reached("It has left the screen.")
    await keys.type(_PROBE)
    with partly_delivered():
        changes = await _changes(keys.hands, before)
        if erased := not changes:
            # A full field takes no more, and one that is out of sight gets rid of the probe.
            await keys.erase(1)
            changes = await _changes(keys.hands, before)
        if not changes:
            raise _not_reached("No field on the screen shows them.")
        # A search bar and the field inside it change together.
        strays = [c for c in changes if c[0].rect.clip(target.rect).empty]
        if not strays:
            return changes[-1][1]
        was, now = strays[0]
        if not erased:
            await keys.erase(1)
        elif not was.secure:
            await keys.type(_missing(was.value, now.value))

        async def restored() -> bool:
            return not _changed(before, await keys.hands.read_screen())

        state = "is as it was" if await comes_true(restored, _ECHO_S) else "was changed by one key"
    name = quoted(was.identifier or was.name or was.type)
    raise _not_reached(f"They go to the field {name}, which {state}.")


def _not_reached(why: str) -> PodiumError:
    return PodiumError(
        Code.NOT_ACTIONABLE,
        f"The keys do not reach the field, so it was not cleared and the text was not typed. {why}",
        "See with inspect_screen what keeps the focus from it, or hide the keyboard first.",
    )


async def _changes(hands: Hands, before: Screen) -> list[_Change]:
    found: list[_Change] = []

    async def echoed() -> bool:
        found[:] = _changed(before, await hands.read_screen())
        return bool(found)

    await comes_true(echoed, _ECHO_S)
    return found


def _changed(before: Screen, after: Screen) -> list[_Change]:
    pairs = ((field, counterpart(field, before, after)) for field in inputs(before))
    return [(was, now) for was, now in pairs if now and now.value != was.value]


def _missing(whole: str, rest: str) -> str:
    at = next((i for i, (a, b) in enumerate(zip(whole, rest, strict=False)) if a != b), len(rest))
    return whole[at : at + len(whole) - len(rest)]


async def _empty(keys: Keys, field: Element) -> None:
    """With Backspace alone, which leaves what follows the caret until that is moved to the end."""
    left = field
    for attempt in range(_ERASING_ROUNDS):
        if not left.value:
            return
        with partly_delivered() if attempt else nullcontext():
            if attempt:
                rect = left.rect
                await keys.hands.tap(Point(rect.right - 4, rect.bottom - rect.height // 4))
            await keys.erase(len(left.value.encode("utf-16-le", "surrogatepass")) // 2)
        with partly_delivered():
            after = _same_field(field, await keys.hands.read_screen())
        if after is None:
            break
        left = after
    if left.value:
        raise PodiumError(
            Code.COMMAND_FAILED,
            "The field could not be emptied, so the new text was not typed.",
            "See what it holds with inspect_screen, and use the app's own way to clear it.",
        )


def _same_field(field: Element, screen: Screen) -> Element | None:
    """The keyboard may have moved it. A secure field with nothing in it may look like any other."""
    kin = [e for e in inputs(screen) if (e.identifier, e.name) == (field.identifier, field.name)]
    return min(kin, key=lambda e: (not e.focused, abs(e.rect.top - field.rect.top)), default=None)
