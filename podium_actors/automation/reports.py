"""What a step reports of itself."""

from typing import Self

from podium_actors.models import Output
from podium_actors.ui.geometry import Point


class Spot(Output):
    x: int
    y: int

    @classmethod
    def of(cls, point: Point) -> Self:
        return cls(x=point.x, y=point.y)


class SwipePoints(Output):
    x1: int
    y1: int
    x2: int
    y2: int


class Report(Output):
    pass


class Touched(Report):
    backend: str
    selector: str
    tapped_at: Spot


class Typed(Report):
    backend: str
    text: str  # masked for a secure field
    submit: bool
    verified: bool
    value: str | None = None  # what the field holds, where that is more than the text


class Pressed(Report):
    backend: str
    key: str


class Swiped(Report):
    backend: str
    points: SwipePoints


class Seen(Report):
    via: str = "native-a11y"
    text: str | None = None
    id: str | None = None


class Paused(Report):
    ms: int


class Saved(Report):
    path: str
    byte_size: int
