"""Points and rectangles in a device's tap space: pixels on Android, points on iOS."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Point(NamedTuple):
    x: int
    y: int

    def __str__(self) -> str:
        return f"({self.x}, {self.y})"


class Rect(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return 0 if self.empty else self.width * self.height

    @property
    def empty(self) -> bool:
        return self.right <= self.left or self.bottom <= self.top

    @property
    def center(self) -> Point:
        return Point((self.left + self.right) // 2, (self.top + self.bottom) // 2)

    @property
    def frame(self) -> dict[str, int]:
        """As results give it."""
        return {"x": self.left, "y": self.top, "width": self.width, "height": self.height}

    def holds(self, point: Point) -> bool:
        return self.left <= point.x < self.right and self.top <= point.y < self.bottom

    def clip(self, other: "Rect") -> "Rect":
        return Rect(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def without(self, hole: "Rect") -> Iterator["Rect"]:
        """The rectangles that are left when `hole` is cut out."""
        cut = self.clip(hole)
        if cut.empty:
            yield self
            return
        pieces = (
            self._replace(bottom=cut.top),
            self._replace(top=cut.bottom),
            cut._replace(left=self.left, right=cut.left),
            cut._replace(left=cut.right, right=self.right),
        )
        yield from (piece for piece in pieces if not piece.empty)


NOWHERE = Rect(0, 0, 0, 0)


def around(rects: Iterable[Rect]) -> Rect:
    """The smallest rectangle that holds all the others."""
    solid = [rect for rect in rects if not rect.empty]
    if not solid:
        return NOWHERE
    lefts, tops, rights, bottoms = zip(*solid, strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))
