"""A tap on a point that looks for its own effect: in the tree, or without one in the picture."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Literal, NamedTuple

from podium_actors.automation.acting.aiming import on_screen
from podium_actors.automation.acting.effects import EFFECT_WAIT_S, await_change
from podium_actors.automation.acting.gestures import tap_at
from podium_actors.automation.acting.waiting import POLL_S
from podium_actors.automation.looking.audit import take_shot
from podium_actors.automation.looking.screenshots import photograph
from podium_actors.devices.device import Observer, Operator
from podium_actors.errors import PodiumError
from podium_actors.formats.media.images import decode
from podium_actors.formats.media.pixel_diff import difference, is_blank
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.threads import offload
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Screen

# podium's names. Its second compares the files' sizes, and ours the pixels.
Oracle = Literal["a11y-change", "screenshot-bytesize", "unverified"]
_Judge = Callable[[], Awaitable[bool]]

_CLOCK_SHARE = 0.07  # of the height, where the device does not say how high its status bar is


class Attempts(NamedTuple):
    backend: str
    point: Point  # of the last
    made: int
    oracle: Oracle
    changed: bool | None

    @property
    def note(self) -> str | None:
        if self.changed is None:
            return "The tap was sent, but the screen could not be read."
        if not self.changed:
            return (
                f"No change was seen within {EFFECT_WAIT_S:g} s. A slow screen may still follow: "
                "look before you tap again."
            )
        if self.oracle == "screenshot-bytesize":
            return "The picture changed. That is no proof: an animation changes it too."
        return None


async def tap_and_check(
    operator: Operator, x: float, y: float, *, most: int, step: float
) -> Attempts:
    """Up to `most` taps, each `step` higher than the last."""
    point = await on_screen(operator, x, y)
    oracle, judge = await _choose(operator)
    made = 0
    while True:
        backend, changed = await tap_at(operator, point), None
        made += 1
        with suppress(PodiumError):
            changed = await judge() if judge else None
        higher = point._replace(y=round(y - made * step))
        # Only a screen that was seen, and seen unchanged, earns another tap.
        if changed is not False or made >= most or higher.y < 0:
            return Attempts(
                backend, point, made, "unverified" if changed is None else oracle, changed
            )
        point = higher


async def _choose(operator: Operator) -> tuple[Oracle, _Judge | None]:
    def briefly() -> Operator:  # this tap is for screens whose tree is slow or missing
        return operator.until(Deadline.after(operator.deadline.remaining / 4))

    before = None
    with suppress(PodiumError):
        before = await briefly().screen()
    # A game's tree is one bare view, which stays as it is whatever the tap does.
    if not (before and any(e.texts for e in before.elements if not before.is_chrome(e))):
        with suppress(PodiumError):
            if judge := await _by_picture(briefly(), operator):
                return "screenshot-bytesize", judge
    return "a11y-change", partial(_tree_changed, operator, before) if before else None


async def _tree_changed(observer: Observer, before: Screen) -> bool:
    return await await_change(observer, before) is not None


async def _by_picture(now: Observer, later: Observer) -> _Judge | None:
    """None for a blank picture, which is what a screen that forbids screenshots gives."""
    shot, owner = await take_shot(now), now.device.id
    bar = (await now.metrics()).value.status_bar * shot.zoom
    from_row = round(bar or shot.picture.height * _CLOCK_SHARE)
    before = await offload(lambda: decode(shot.picture.data), owner=owner)

    def differs(data: bytes) -> bool:
        after = decode(data)
        return after.size != before.size or difference(before, after, from_row).changed > 0

    async def judge() -> bool:
        until = Deadline.after(EFFECT_WAIT_S)
        while True:
            is_last, data = until.passed, (await photograph(later)).data
            if data != shot.picture.data and await offload(partial(differs, data), owner=owner):
                return True
            if is_last:
                return False
            await until.nap(POLL_S)

    return None if await offload(lambda: is_blank(before, from_row), owner=owner) else judge
