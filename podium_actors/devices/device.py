"""A device as the layers above use it: read at any time, write during a turn."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import msgspec

from podium_actors.devices.actor import Acquire, Attempt, Claim, Read, Release, Turn, Write
from podium_actors.devices.capabilities import Backend, Backends, Driver, Metrics
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError, UndeliveredError, outcome_unknown
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.supervision import Handle
from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Screen
from podium_actors.ui.stillness import Stillness

B = TypeVar("B", bound=Backend)
T = TypeVar("T")

_TRIES = 3
_RETRY_PAUSE_S = 0.05
_ABOUT_THE_DEVICE = (Code.DEVICE_NOT_FOUND, Code.TURN_LOST, Code.CANCELLED, Code.TIMEOUT)


class Served(msgspec.Struct, Generic[T], frozen=True):
    value: T
    backend: str


class Device:
    def __init__(self, info: DeviceInfo, handle: Handle, driver: Driver) -> None:
        self.info = info
        self.id = info.udid
        self.handle = handle
        self.driver = driver
        self.stillness = Stillness()
        self.last_bounds: Rect | None = None

    @asynccontextmanager
    async def operate(self, holder: str, deadline: Deadline) -> AsyncIterator["Operator"]:
        """Only the outermost call takes a turn; the code below it is handed the operator."""
        claim = Claim(holder)
        try:
            yield Operator(self, deadline, await self._acquire(claim, deadline))
        finally:
            # Also when no turn arrived: it may have been granted just as the wait ended.
            self.handle.tell(Release(claim))

    async def _acquire(self, claim: Claim, deadline: Deadline) -> Turn:
        try:
            return await self.handle.ask(Acquire(claim), deadline)
        except PodiumError as error:
            if error.code is not Code.TIMEOUT or isinstance(error, UndeliveredError):
                raise
            raise UndeliveredError(
                Code.BUSY,
                f"{self.id} is busy with {claim.blocked_by}, so nothing was sent.",
                "Try again, or cancel that call with server_cleanup.",
            ) from None


@dataclass(frozen=True)
class Observer:
    """Reads a device on behalf of one call. Reads take no turn, and are retried."""

    device: Device
    deadline: Deadline

    @property
    def driver(self) -> Driver:
        return self.device.driver

    def until(self, deadline: Deadline) -> Self:
        return replace(self, deadline=deadline)

    async def read(
        self, backends: Backends[B], work: Callable[[B], Awaitable[T]], key: Hashable | None = None
    ) -> Served[T]:
        async def with_retries() -> Served[T]:
            for _ in range(_TRIES - 1):
                try:
                    return await _first_that_can(self.device, backends, work, Attempt())
                except PodiumError as error:
                    if error.code is not Code.LINK_LOST:
                        raise
                await asyncio.sleep(_RETRY_PAUSE_S)
            return await _first_that_can(self.device, backends, work, Attempt())

        # Whoever is about to act reads afresh, never from a trip that someone else began.
        read = Read(with_retries, key, may_join=not isinstance(self, Operator))
        return await self.device.handle.ask(read, self.deadline)

    async def screen(self) -> Screen:
        screen = (await self.read(self.driver.screen, lambda b: b.read_screen(), "screen")).value
        self.device.stillness.note_read(screen, now())
        self.device.last_bounds = screen.bounds
        return screen

    async def metrics(self) -> Served[Metrics]:
        served = await self.read(self.driver.display, lambda b: b.metrics(), "metrics")
        self.device.last_bounds = served.value.bounds
        return served


@dataclass(frozen=True)
class Operator(Observer):
    """An observer that holds the device's turn. Each write happens at most once."""

    turn: Turn

    async def write(
        self, backends: Backends[B], work: Callable[[B], Awaitable[T]], *, abortable: bool = False
    ) -> Served[T]:
        attempt = Attempt(abortable)

        async def deliver() -> Served[T]:
            try:
                served = await _first_that_can(self.device, backends, work, attempt)
            except PodiumError as error:
                # Any other error is the device's own verdict, so the outcome is known.
                attempt.delivering &= error.code in (Code.LINK_LOST, Code.TIMEOUT)
                raise
            finally:
                self.device.stillness.note_write(now())
            return served

        try:
            write = Write(self.turn, deliver, attempt, self.deadline)
            return await self.device.handle.ask(write, self.deadline)
        except PodiumError as error:
            if attempt.delivering:
                raise outcome_unknown(error.message) from error
            raise


async def _first_that_can(
    device: Device, backends: Backends[B], work: Callable[[B], Awaitable[T]], attempt: Attempt
) -> Served[T]:
    """Moves on to the next backend only when the one before provably delivered nothing."""
    refusals: list[PodiumError] = []
    for backend in backends.in_order:
        for tries_left in reversed(range(_TRIES)):
            try:
                await backend.ready()
                attempt.delivering = True
                return Served(await work(backend), backend.name)
            except UndeliveredError as error:
                attempt.delivering = False
                if error.code in _ABOUT_THE_DEVICE:
                    raise
                if error.code is not Code.LINK_LOST or not tries_left:  # else its link restarts
                    refusals.append(error)
                    break
    if not refusals:
        raise UndeliveredError(Code.UNSUPPORTED, f"{device.id} cannot do that.", backends.lacking)
    raise _combined(refusals)


def _combined(refusals: list[PodiumError]) -> UndeliveredError:
    """The last backend's refusal, followed by why the better ones were not used."""
    last_first = refusals[::-1]
    return UndeliveredError(
        last_first[0].code,
        " ".join(dict.fromkeys(error.message for error in last_first)),
        " ".join(dict.fromkeys(error.remediation for error in last_first)),
    )
