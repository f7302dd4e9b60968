"""The reads with which a backend begins a write. If they fail or stall, nothing was sent."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from podium_actors.devices.actor import Attempt
from podium_actors.errors import PodiumError, UndeliveredError

attempt_under_way: ContextVar[Attempt] = ContextVar("attempt")  # in the task of a write


@contextmanager
def nothing_sent_yet() -> Iterator[None]:
    """Only ahead of a write's first action. A caller who gives up meanwhile cancels the write."""
    attempt = attempt_under_way.get(Attempt())
    before, attempt.delivering = attempt.delivering, False
    try:
        yield
    except PodiumError as error:
        attempt.delivering = before
        if isinstance(error, UndeliveredError):
            raise
        raise UndeliveredError.like(error) from None
    attempt.delivering = before  # not if cancelled: its asker may yet have to read it
