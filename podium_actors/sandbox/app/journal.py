"""What reached a phone. Times are `time.monotonic()`, and points are in the device's own units."""

import time
from collections import Counter
from dataclasses import dataclass, field
from typing import TypeVar

from podium_actors.sandbox.app.views import Rect

LIMIT = 2000
T = TypeVar("T")


class Log(list[T]):
    """A list that forgets its older half when it is full."""

    def add(self, entry: T) -> None:
        if len(self) >= LIMIT:
            del self[: LIMIT // 2]
        self.append(entry)


@dataclass(slots=True)
class Entry:
    at: float = field(default_factory=time.monotonic, kw_only=True, compare=False)


@dataclass(slots=True)
class Touch(Entry):
    x: float
    y: float
    hold: float
    route: str
    id: str = ""
    label: str = ""
    bounds: Rect | None = None
    layer: str = ""
    under: tuple[str, ...] = ()
    """The labels of everything at the point, whether or not it took the touch."""


@dataclass(slots=True)
class Swipe(Entry):
    start: tuple[float, float]
    end: tuple[float, float]
    duration: float
    route: str


@dataclass(slots=True)
class Key(Entry):
    name: str
    route: str


@dataclass(slots=True)
class Typed(Entry):
    text: str
    field: str
    route: str


@dataclass(slots=True)
class Command(Entry):
    argv: list[str]


@dataclass(slots=True)
class Call(Entry):
    method: str
    params: list[object]


@dataclass(slots=True)
class Launch(Entry):
    action: str = ""
    url: str = ""
    app: str = ""
    component: str = ""
    extras: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Journal:
    touches: Log[Touch] = field(default_factory=Log)
    swipes: Log[Swipe] = field(default_factory=Log)
    keys: Log[Key] = field(default_factory=Log)
    typed: Log[Typed] = field(default_factory=Log)
    commands: Log[Command] = field(default_factory=Log)
    calls: Log[Call] = field(default_factory=Log)
    intents: Log[Launch] = field(default_factory=Log)
    toasts: Log[str] = field(default_factory=Log)
    crashes: Log[str] = field(default_factory=Log)
    # The counts go on when the logs forget.
    touch_counts: Counter[str] = field(default_factory=Counter)
    """By the id of what was hit, else its label."""
    reads: Counter[str] = field(default_factory=Counter)
    """By route."""
    pipes: Counter[str] = field(default_factory=Counter)
    """By service."""

    def clear(self) -> None:
        for name in self.__dataclass_fields__:
            getattr(self, name).clear()
