"""A device as the layers above use it: read at any time, write during a turn."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Protocol, Self, TypeVar, cast, runtime_checkable

import msgspec

from podium_actors.devices.actor import Acquire, Attempt, Claim, Read, Release, Turn, Write
from podium_actors.devices.backends import Backend, Backends
from podium_actors.devices.capabilities import Driver, Metrics
from podium_actors.devices.operations import operation_of
from podium_actors.devices.pages import HostedPage
from podium_actors.devices.sources import DeviceGoneError, DeviceInfo
from podium_actors.devices.unsent import attempt_under_way
from podium_actors.devices.web_content import WebContent
from podium_actors.errors import Code, PodiumError, UndeliveredError, outcome_unknown
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.programs import NotInstalledError
from podium_actors.runtime.supervision import Handle
from podium_actors.ui.extent import Extent
from podium_actors.ui.screen import Screen
from podium_actors.ui.snapshot.refs import RefBook
from podium_actors.ui.stillness import Stillness

B = TypeVar("B", bound=Backend)
T = TypeVar("T")

_TRIES = 3
_RETRY_PAUSE_S = 0.05
_ABOUT_THE_DEVICE = (Code.DEVICE_NOT_FOUND, Code.TURN_LOST, Code.CANCELLED, Code.TIMEOUT)
_OUT_OF_REACH = (Code.DEVICE_UNAVAILABLE, Code.LINK_LOST, Code.BUSY)


class Intruder:
    """A backend that is slow and throws the others off the device.

    It is for what they cannot do, not for a device that they cannot reach.
    """


@runtime_checkable
class Explaining(Protocol):
    def holdup(self) -> PodiumError | None:
        """What a call that has just run out of time was waiting for, if this backend knows."""


class Served(msgspec.Struct, Generic[T], frozen=True):
    value: T
    backend: str


class Device:
    def __init__(self, info: DeviceInfo, handle: Handle, driver: Driver, refs: RefBook) -> None:
        self.info = info
        self.id = info.udid
        self.handle = handle
        self.driver = driver
        self.refs = refs
        self.stillness = Stillness()
        self.extent = Extent()
        self.web = WebContent()
        self._intrusion = asyncio.Lock()
        self._parts: dict[object, Any] = {}

    def part(self, kind: Callable[["Device"], T]) -> T:
        """What a feature keeps for each device: made on first use, and gone with the device."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)
        return cast("T", self._parts[kind])

    @asynccontextmanager
    async def cleared(self) -> AsyncIterator[None]:
        """Leaves the screen to another program: ours are suspended, and not started meanwhile."""
        async with self._intrusion:
            await asyncio.gather(*(link.suspend() for link in self.driver.ui_links))
            yield

    async def make_ready(self, backend: Backend) -> None:
        if self._intrusion.locked() and backend in self.driver.screen.in_order:
            async with self._intrusion:
                pass
        await backend.ready()

    @asynccontextmanager
    async def operate(self, holder: str, deadline: Deadline) -> AsyncIterator["Operator"]:
        """Only the outermost call takes a turn; the code below it is handed the operator."""
        claim = Claim(holder)
        try:
            operator = Operator(self, deadline, await self._acquire(claim, deadline))
            async with operator.leftovers:
                yield operator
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
        try:
            return await self.device.handle.ask(read, self.deadline)
        except PodiumError as error:
            raise _explained(error, backends) from None

    async def screen(self, css: str | None = None) -> Screen:
        """With what its WebViews show. `css` asks which of their elements it selects."""
        screen = await self.device.web.read(self, css)
        self.device.stillness.note_read(screen, now())
        self.device.extent.note(screen.bounds, now())
        return screen

    async def native_screen(self) -> Screen:
        return (await self.read(self.driver.screen, lambda b: b.read_screen(), "screen")).value

    async def pages(self) -> Served[list[HostedPage]]:
        return await self.read(self.driver.pages, lambda b: b.list_pages())

    async def metrics(self) -> Served[Metrics]:
        served = await self.read(self.driver.display, lambda b: b.metrics(), "metrics")
        self.device.extent.note(served.value.bounds, now())
        return served


@dataclass(frozen=True)
class Operator(Observer):
    """An observer that holds the device's turn. Each write happens at most once."""

    turn: Turn
    # What a step sets up for the rest of its batch or flow. It is undone before the turn ends.
    leftovers: AsyncExitStack = field(default_factory=AsyncExitStack)

    async def write(
        self, backends: Backends[B], work: Callable[[B], Awaitable[T]], *, abortable: bool = False
    ) -> Served[T]:
        attempt = Attempt(abortable)

        async def deliver() -> Served[T]:
            attempt_under_way.set(attempt)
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
            raise _explained(error, backends) from None


def _explained(error: PodiumError, backends: Backends[Backend]) -> PodiumError:
    if error.code is not Code.TIMEOUT:
        return error
    for backend in backends.in_order:
        if isinstance(backend, Explaining) and (holdup := backend.holdup()):
            return holdup
    return error


async def _first_that_can(
    device: Device, backends: Backends[B], work: Callable[[B], Awaitable[T]], attempt: Attempt
) -> Served[T]:
    """Moves on to the next backend only when the one before provably delivered nothing."""
    refusals: list[PodiumError] = []
    absent: list[PodiumError] = []
    for backend in backends.in_order:
        if isinstance(backend, Intruder) and refusals and refusals[-1].code in _OUT_OF_REACH:
            continue
        for tries_left in reversed(range(_TRIES)):
            try:
                await device.make_ready(backend)
                attempt.delivering = True
                return Served(await work(backend), backend.name)
            except NotInstalledError as error:
                attempt.delivering = False
                absent.append(error)
                break
            except UndeliveredError as error:
                attempt.delivering = False
                if error.code in _ABOUT_THE_DEVICE or isinstance(error, DeviceGoneError):
                    raise
                if error.code is not Code.LINK_LOST or not tries_left:  # else its link restarts
                    refusals.append(error)
                    break
    if refusals:
        raise _combined(refusals)
    if absent:
        raise UndeliveredError(
            Code.TOOLCHAIN_MISSING,
            " ".join(dict.fromkeys(error.message for error in absent)),
            f"{absent[0].remediation} podium_health lists the other ways.",
        )
    message = f"{device.id} cannot {operation_of(device.driver, backends)}."
    raise UndeliveredError(Code.UNSUPPORTED, message, backends.lacking)


def _combined(refusals: list[PodiumError]) -> UndeliveredError:
    """The last backend's refusal, followed by why the better ones were not used."""
    last_first = refusals[::-1]
    return UndeliveredError(
        last_first[0].code,
        " ".join(dict.fromkeys(error.message for error in last_first)),
        " ".join(dict.fromkeys(error.remediation for error in last_first)),
    )
