"""The moment by which something must be over."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Self

import msgspec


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


async def comes_true(check: Callable[[], Awaitable[bool]], within_s: float) -> bool:
    """Polls a read-back that takes a device a moment."""
    until = Deadline.after(within_s)
    while not await check():
        if until.passed:
            return False
        await until.nap(0.1)
    return True
