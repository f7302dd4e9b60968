"""The folder that a call's relative paths start from.

A daemon serves callers in many folders at once, so it cannot be the process's own.
"""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

_callers: ContextVar[Path | None] = ContextVar("working_folder", default=None)


def working_folder() -> Path:
    return _callers.get() or Path.cwd()


@contextmanager
def working_in(folder: Path | None) -> Iterator[None]:
    token = _callers.set(folder)
    try:
        yield
    finally:
        _callers.reset(token)


def from_here(work: Callable[[], Awaitable[T]]) -> Callable[[], Awaitable[T]]:
    """For work that an actor runs, since an actor inherits nothing from whoever asks."""
    if (folder := _callers.get()) is None:
        return work

    async def in_that_folder() -> T:
        with working_in(folder):
            return await work()

    return in_that_folder
