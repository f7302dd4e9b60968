"""What is known of a screen's edges, so that a tap by coordinates need not measure each time."""

from podium_actors.ui.geometry import NOWHERE, Point, Rect

_TRUSTED_S = 2.0  # the user or the app may turn the screen at any time


class Extent:
    def __init__(self) -> None:
        self._bounds = NOWHERE
        self._at = 0.0

    def note(self, bounds: Rect, at: float) -> None:
        self._bounds, self._at = bounds, at

    def forget(self) -> None:
        self._bounds = NOWHERE

    def surely(self, point: Point, at: float) -> Rect | None:
        """The bounds, if they can be trusted to hold the point."""
        side = min(self._bounds.width, self._bounds.height)
        fits_either_way = Rect(0, 0, side, side).holds(point)
        fresh = at - self._at < _TRUSTED_S
        return self._bounds if self._bounds.holds(point) and (fresh or fits_either_way) else None
