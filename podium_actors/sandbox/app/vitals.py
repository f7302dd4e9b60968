"""What a phone's apps log, and what they cost while they run."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from podium_actors.sandbox.app.base import App

COLD_START_MS = 412
_BURSTS_A_SECOND = 20


@dataclass(frozen=True, slots=True)
class Said:
    at: float
    app: App
    level: str
    """Android's letter for it."""
    tag: str
    """On iOS a tag with a dot is a subsystem."""
    text: str


class Vitals:
    def __init__(self) -> None:
        self.said: deque[Said] = deque(maxlen=5000)
        self.listeners: list[Callable[[Said], None]] = []
        self.start_listeners: list[Callable[[App], None]] = []
        self.cpu_share = 0.25
        self.resident_kb = 98_304
        self._started: dict[str, float] = {}
        self._chatter: asyncio.Task[None] | None = None

    def started(self, app: App) -> None:
        self._started[app.id] = time.monotonic()
        for listener in self.start_listeners:
            listener(app)

    def cpu_seconds(self, app: App) -> float:
        return (time.monotonic() - self._started[app.id]) * self.cpu_share

    def say(self, app: App, level: str, tag: str, text: str) -> None:
        said = Said(time.time(), app, level, tag, text)
        self.said.append(said)
        for listener in self.listeners:
            listener(said)

    def chatter(self, app: App, rate: float) -> None:
        """Numbered lines, `rate` a second, until it is set to 0."""
        if self._chatter:
            self._chatter.cancel()
        self._chatter = asyncio.create_task(self._keep_saying(app, rate)) if rate else None

    async def _keep_saying(self, app: App, rate: float) -> None:
        began = time.monotonic()
        for number in itertools.count():
            if number % 100 == 0:
                await asyncio.sleep(0)  # even when it has fallen behind
            while number > (time.monotonic() - began) * rate:  # noqa: ASYNC110 - it keeps a pace
                await asyncio.sleep(1 / _BURSTS_A_SECOND)
            self.say(
                app,
                "D",
                "Feed",
                f"row {number} was bound to its view holder in 3 ms, with 14 children",
            )
