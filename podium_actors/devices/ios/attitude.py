"""Which way a simulator's screen is turned. idb does not say, and a whole tree may take long."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Protocol

from podium_actors.devices.capabilities import Orientation
from podium_actors.devices.ios import turning
from podium_actors.runtime.deadline import Deadline
from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.screen import Screen

_FRESH_S = 0.25  # a tap follows its read within this
_REMEMBERED_S = 60.0  # longer than a read that runs out of time
_HIT_TESTS_S = 1.0
_TREE_S = 1.5
_TABLET_WIDTH = 700
# As shares of the upright panel. Each lands somewhere else under each of the four turns.
_SPOTS = ((0.2, 0.9), (0.3, 0.2), (0.8, 0.65), (0.7, 0.1), (0.25, 0.75), (0.85, 0.3))

Attitude = tuple[Rect, Orientation | None]


class Senses(Protocol):
    tree_is_slow: bool

    async def upright_panel(self) -> tuple[int, int, float]: ...

    async def told_orientation(self) -> Orientation | None:
        """Of the device, which an app need not follow."""

    async def frame_at(self, point: Point) -> Rect | None:
        """A hit test takes a touch's coordinates and answers in the tree's."""

    async def shape(self) -> tuple[Rect, Screen | None]:
        """From the whole tree."""


class Compass:
    def __init__(self, senses: Senses) -> None:
        self._senses = senses
        self._screen: tuple[Deadline, Screen] | None = None
        self._found: tuple[Deadline, Attitude] | None = None
        self._known: tuple[Deadline, Orientation] | None = None

    def note_read(self, screen: Screen) -> None:
        self._screen, self._found = (Deadline.after(_FRESH_S), screen), None
        if self._remembered not in turning.possible_for(screen.bounds):
            self._known = None
        if _is_upright_phone(screen.bounds):
            self._remember(self._remembered or Orientation.PORTRAIT)

    def note_input(self) -> None:
        self._screen = self._found = None

    def note_turn(self) -> None:
        self._screen = self._found = self._known = None

    async def attitude(self) -> Attitude:
        if self._found and not self._found[0].passed:
            return self._found[1]
        told = await self._senses.told_orientation()
        if self._screen and not self._screen[0].passed:
            found = await self._by_tree(self._screen[1].bounds, self._screen[1], told)
        else:
            found = await self._unread(told)
        self._found = Deadline.after(_FRESH_S), found
        return found

    @property
    def _remembered(self) -> Orientation | None:
        return self._known[1] if self._known and not self._known[0].passed else None

    def _remember(self, orientation: Orientation | None) -> None:
        if orientation:
            self._known = Deadline.after(_REMEMBERED_S), orientation

    async def _unread(self, told: Orientation | None) -> Attitude:
        short, long, _ = await self._senses.upright_panel()
        panel = Rect(0, 0, short, long)
        left = await self._by_hit_tests(panel)
        if len(left) == 1:
            self._remember(left[0])
            return turning.turned(panel, left[0]), left[0]
        bounds = turning.turned(panel, left[0])
        if set(left) == set(turning.possible_for(bounds)):  # the shape is certain
            if told in left:
                return bounds, told
            if _is_upright_phone(bounds) and self._remembered is not Orientation.UPSIDE_DOWN:
                return bounds, Orientation.PORTRAIT
        likely = next((o for o in (told, self._remembered) if o and o in left), None)
        if not (likely and self._senses.tree_is_slow):
            with suppress(TimeoutError):
                shape, screen = await asyncio.wait_for(self._senses.shape(), _TREE_S)
                if not shape.empty:  # else accessibility is off, or the app is hung
                    return await self._by_tree(shape, screen, told)
        return turning.turned(panel, likely or left[0]), likely

    async def _by_hit_tests(self, panel: Rect) -> list[Orientation]:
        """The turns that agree with what lies at a few points."""
        left = list(Orientation)
        with suppress(TimeoutError):
            async with asyncio.timeout(_HIT_TESTS_S):
                for across, down in _SPOTS:
                    spot = Point(round(panel.width * across), round(panel.height * down))
                    if frame := await self._senses.frame_at(spot):
                        left = turning.agreeing(left, panel, spot, frame) or left
                    if len(left) == 1:
                        break
        return left

    async def _by_tree(
        self, bounds: Rect, screen: Screen | None, told: Orientation | None
    ) -> Attitude:
        """The tree's shape leaves two ways to be turned."""
        usual, other = turning.possible_for(bounds)
        fallback = told if told in (usual, other) else None
        if usual is Orientation.PORTRAIT:
            if other not in (told, self._remembered) and (told or _is_upright_phone(bounds)):
                return bounds, usual
            fallback = fallback or usual
        order = (other, usual) if fallback is other else (usual, other)
        found = await self._finding_an_element(screen, order) if screen else None
        self._remember(found)
        return bounds, found or fallback

    async def _finding_an_element(
        self, screen: Screen, order: Sequence[Orientation]
    ) -> Orientation | None:
        for element in turning.probes(screen):
            for orientation in order:
                point = turning.on_panel(element.rect.center, screen.bounds, orientation)
                if "LANDSCAPE" in orientation and element.rect.holds(point):
                    continue  # a companion that hit-tests in the tree's space would find it too
                if await self._senses.frame_at(point) == element.rect:
                    return orientation
        return None


def _is_upright_phone(bounds: Rect) -> bool:
    return bounds.width < min(bounds.height, _TABLET_WIDTH)
