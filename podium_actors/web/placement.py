"""From a page's CSS pixels to the tap space of the device that shows it."""

from collections.abc import Sequence
from typing import Self

import msgspec

from podium_actors.ui.geometry import Point, Rect

# What is shown of the page, which a pinch or a desktop layout makes differ from its window.
VIEWPORT = (
    "(v => v ? [v.offsetLeft, v.offsetTop, innerWidth > v.width && v.scale === 1"
    " ? innerWidth : v.width] : [0, 0, innerWidth])(window.visualViewport)"
)


class Placement(msgspec.Struct, frozen=True):
    """CSS pixels are those of `getBoundingClientRect` in the main frame."""

    frame: Rect  # of the WebView; a point outside it is not on the page
    scale: float = 1.0  # tap units in one CSS pixel
    left: float = 0.0  # the CSS pixel at the frame's corner
    top: float = 0.0

    @classmethod
    def of(cls, frame: Rect, viewport: Sequence[float]) -> Self:
        left, top, width = viewport
        return cls(frame, frame.width / width if width > 0 else 1.0, left, top)

    def point(self, x: float, y: float) -> Point:
        return Point(
            self.frame.left + round((x - self.left) * self.scale),
            self.frame.top + round((y - self.top) * self.scale),
        )

    def rect(self, x: float, y: float, width: float, height: float) -> Rect:
        return Rect(*self.point(x, y), *self.point(x + width, y + height))

    def css(self, point: Point) -> tuple[float, float]:
        return (
            (point.x - self.frame.left) / self.scale + self.left,
            (point.y - self.frame.top) / self.scale + self.top,
        )
