"""The moment by which something must be over."""

import asyncio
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
