"""A wait is a loop of short reads."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

from podium_actors.devices.device import Observer
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.ui.screen import Screen

T = TypeVar("T")

POLL_S = 0.1


class NotYetError(PodiumError):
    """What is wrong now, but may come right. It is the answer if the wait ends first."""

    pause_s = POLL_S
    worth_s = 0.0  # keep waiting at least this long, however little patience is left


async def watch(
    observer: Observer,
    patience_s: float,
    judge: Callable[[Screen], T],
    read: Callable[[Observer], Awaitable[Screen]] = Observer.screen,
) -> T:
    """Reads until `judge` returns. It always gets at least one screen."""
    until = Deadline.after(patience_s)
    extended = False
    while True:
        began = now()
        try:
            return judge(await read(observer))
        except NotYetError as error:
            problem = error
        except PodiumError as error:
            if error.code is not Code.UNREADABLE:
                raise
            problem = NotYetError.like(error)
        if problem.worth_s and not extended:
            until, extended = max(until, Deadline.after(problem.worth_s)), True
        took = now() - began
        # A read that cannot finish in time would turn a clear answer into a time-out.
        if until.passed or observer.deadline.remaining < 1.5 * took + problem.pause_s:
            raise PodiumError.like(problem)
        # A wait for rest only needs its reads a frame apart, which slow ones are anyway.
        await until.nap(max(0.0, problem.pause_s - took) if problem.worth_s else problem.pause_s)
