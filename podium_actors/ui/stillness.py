"""Whether a target has come to rest, judged with as few extra reads as possible.

Earlier reads are only ever evidence about movement. A touch always rests on a fresh one.
"""

import math

from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Screen

FRAME_GAP_S = 0.04  # two reads closer than this may show the same frame of an animation
TRANSITION_S = 0.8
FLING_S = 2.0
_REMEMBERED_PLACES = 256

_Place = tuple[str, str, Point]


def _place(element: Element) -> _Place:
    # Not its text or size: a countdown or a pulsing button stays where it is.
    return element.type, element.identifier, element.rect.center


class Stillness:
    def __init__(self) -> None:
        self.latest: Screen | None = None
        self.writes = 0  # it only grows, so whoever noted it can tell that one has happened
        self._latest_at = -math.inf
        self._earlier: Screen | None = None
        self._transition_until = -math.inf  # after our own actions
        self._may_move_until = -math.inf  # after those, and after the screen's own changes
        self._resting_places: dict[_Place, None] = {}

    def note_write(self, at: float, settles_in: float = TRANSITION_S) -> None:
        self.writes += 1
        self._transition_until = max(self._transition_until, at + settles_in)
        self._may_move_until = max(self._may_move_until, self._transition_until)

    def note_read(self, screen: Screen, at: float) -> None:
        if screen is not self.latest:
            # It changed by itself, at some time since the read before.
            self._may_move_until = max(self._may_move_until, self._latest_at + TRANSITION_S)
        if at - self._latest_at >= FRAME_GAP_S:
            self._earlier = self.latest
        self.latest, self._latest_at = screen, at

    def read_since(self, moment: float) -> Screen | None:
        return self.latest if self._latest_at >= moment else None

    @property
    def settled(self) -> bool:
        """Whether the latest read came after what our last action began had time to end."""
        return self._latest_at > self._transition_until

    def at_rest(self, element: Element) -> bool:
        """Of an element of the latest read."""
        place = _place(element)
        if place in self._resting_places or self._latest_at > self._may_move_until:
            return True
        if not self._earlier or all(_place(other) != place for other in self._earlier.elements):
            return False
        # A transition ends where it ended before, so this place needs no second read again.
        self._resting_places[place] = None
        if len(self._resting_places) > _REMEMBERED_PLACES:
            del self._resting_places[next(iter(self._resting_places))]
        return True
