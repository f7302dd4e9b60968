"""The moment by which something must be over."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Generic, Self, TypeVar

import msgspec

T = TypeVar("T")


def now() -> float:
    return asyncio.get_running_loop().time()


class Deadline(msgspec.Struct, frozen=True, order=True):
    at: float

    @classmethod
    def after(cls, seconds: float) -> Self:
        return cls(now() + seconds)

    @property
    def remaining(self) -> float:
        return max(0.0, self.at - now())

    @property
    def passed(self) -> bool:
        return now() >= self.at

    def plus(self, seconds: float) -> "Deadline":
        return Deadline(self.at + seconds)

    async def nap(self, seconds: float) -> None:
        """Sleeps between two polls, but not past the deadline."""
        await asyncio.sleep(min(seconds, self.remaining))


class Alarms(Generic[T]):
    """Many deadlines that seldom pass, on one timer: setting and cancelling one each is dear."""

    def __init__(self, ring: Callable[[T], object]) -> None:
        self.due: dict[T, float] = {}
        self._ring = ring
        self._timer: asyncio.TimerHandle | None = None

    def set(self, item: T, at: float) -> None:
        self.due[item] = at
        if self._timer is None or at < self._timer.when():
            self._wind(at)

    def clear(self, item: T) -> None:
        self.due.pop(item, None)

    def close(self) -> None:
        """Lets go of the loop, which would keep the owner alive until the timer ends."""
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _wind(self, at: float) -> None:
        self.close()
        self._timer = asyncio.get_running_loop().call_at(at, self._go_off, at)

    def _go_off(self, at: float) -> None:
        self._timer, moment = None, max(at, now())  # a coarse clock fires a timer early
        passed = [item for item, due in self.due.items() if due <= moment]
        for item in passed:
            del self.due[item]
        if self.due:
            self._wind(min(self.due.values()))
        for item in passed:
            self._ring(item)


async def comes_true(check: Callable[[], Awaitable[bool]], within_s: float) -> bool:
    """Polls a read-back that takes a device a moment."""
    until = Deadline.after(within_s)
    while not await check():
        if until.passed:
            return False
        await until.nap(0.1)
    return True
