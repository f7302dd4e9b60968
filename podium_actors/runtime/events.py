"""News that travels up the tree. It may be lost, so nothing relies on it to be correct."""

import logging
from collections.abc import Callable
from typing import TypeVar

import msgspec
from pyee import EventEmitter

logger = logging.getLogger(__name__)


class Event(msgspec.Struct, frozen=True):
    pass


E = TypeVar("E", bound=Event)


class Events:
    def __init__(self) -> None:
        self._emitter = EventEmitter()

    def subscribe(self, kind: type[E], listener: Callable[[E], None]) -> Callable[[], None]:
        """Returns the function that unsubscribes."""

        def isolated(event: E) -> None:
            # pyee would hand the exception to the emitter, and skip the other listeners.
            try:
                listener(event)
            except Exception:
                logger.exception("a listener of %s failed", kind.__name__)

        self._emitter.on(kind.__name__, isolated)
        return lambda: self._emitter.remove_listener(kind.__name__, isolated)

    def publish(self, event: Event) -> None:
        self._emitter.emit(type(event).__name__, event)
