"""The capabilities for looking at a running app: its log, and what it costs."""

from collections.abc import Callable, Sequence
from typing import Protocol

import msgspec

from podium_actors.devices.backends import Backend
from podium_actors.formats.device_log import Record

MAX_RECORD_BYTES = 8192
# Gathering for a moment turns hundreds of wake-ups a second into a few.
GATHER_S = 0.1

Sink = Callable[[Sequence[bytes]], None]


class Feed(Protocol):
    async def run(self, sink: Sink) -> None:
        """Calls `sink` once it listens, and then with records. A later run follows on."""


class Logging(Backend, Protocol):
    """`app` None means the whole device. Records stay bytes until someone reads them."""

    def record(self, raw: str) -> Record | None: ...
    async def feed(self, app: str | None) -> Feed: ...
    async def past(self, app: str | None, seconds: float, *, crashes: bool) -> list[bytes]: ...


class Usage(msgspec.Struct, frozen=True):
    pid: int
    cpu_s: float  # since the process began
    memory: int  # resident bytes


class Sampling(Backend, Protocol):
    async def usage(self, app: str) -> Usage | None:
        """None while the app does not run."""

    async def launch_ms(self, app: str, seconds: float) -> int | None:
        """To its first frame, if the system timed a launch within the last `seconds`."""
