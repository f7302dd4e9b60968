"""What a step reports of itself."""

from typing import Literal, Self

from pydantic import Field, InstanceOf

from podium_actors.models import Output
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Screen

Change = Literal["none", "moved", "changed", "new-screen", "unreadable"]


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

    @classmethod
    def of(cls, start: Point, end: Point) -> Self:
        return cls(x1=start.x, y1=start.y, x2=end.x, y2=end.y)


class Report(Output):
    pass


class Acted(Report):
    """Of an action. All but `before` are filled in only when the caller asks what it did."""

    before: InstanceOf[Screen] | None = Field(None, exclude=True, repr=False)  # if it read first
    change: Change | None = None
    snapshot: str | None = None
    toast: str | None = None
    crash: str | None = None


class Touched(Acted):
    backend: str
    selector: str
    tapped_at: Spot


class Typed(Acted):
    backend: str
    text: str  # masked for a secure field
    submit: bool
    verified: bool
    value: str | None = None  # what the field holds, where that is more than the text


class Pressed(Acted):
    backend: str
    key: str


class Swiped(Acted):
    backend: str
    points: SwipePoints | None
    swipes: int | None = None


class Seen(Report):
    via: str
    text: str | None = None
    id: str | None = None


class Paused(Report):
    ms: int


class Saved(Report):
    path: str
    byte_size: int
