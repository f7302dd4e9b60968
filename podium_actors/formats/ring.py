"""A buffer that keeps the newest items, and tells each reader how many it missed."""

import itertools
import math
from collections import deque
from collections.abc import Iterator
from typing import Generic, TypeVar

import msgspec

T = TypeVar("T")


class Since(msgspec.Struct, Generic[T], frozen=True):
    items: list[T]  # oldest first
    dropped: int  # added after the mark, and no longer held
    mark: int  # where the next read takes up


class Ring(Generic[T]):
    """Holds at most `capacity` items, whose sizes add up to at most `max_size`."""

    def __init__(self, capacity: int, max_size: float = math.inf) -> None:
        self.mark = 0  # how many were ever added
        self._capacity = capacity
        self._max_size = max_size
        self._items: deque[T] = deque()
        self._sizes: deque[int] = deque()
        self._size = 0

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[T]:
        return iter(self._items)

    @property
    def dropped(self) -> int:
        return self.mark - len(self._items)

    def add(self, item: T, size: int = 0) -> None:
        self.mark += 1
        self._items.append(item)
        self._sizes.append(size)
        self._size += size
        while len(self._items) > self._capacity or self._size > self._max_size:
            self._items.popleft()
            self._size -= self._sizes.popleft()

    def since(self, mark: int = 0) -> Since[T]:
        """Reading removes nothing, so any number of readers can each keep a mark."""
        skipped = mark - self.dropped
        items = list(itertools.islice(self._items, max(skipped, 0), None))
        return Since(items, max(-skipped, 0), self.mark)
