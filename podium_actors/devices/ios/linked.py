"""A backend that works through a supervised link."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from podium_actors.bridges.resident import Ping
from podium_actors.errors import Code, PodiumError, UndeliveredError, outcome_unknown
from podium_actors.runtime.actor import Actor
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.mailbox import Message
from podium_actors.runtime.supervision import Handle, Policy
from podium_actors.settings import Settings

R = TypeVar("R")
Presence = Callable[[], Awaitable[None]]  # raises `DeviceGoneError` if the device has gone

_REFUSAL_MEMORY_S = 60.0
_NO_LIMIT_S = 24 * 3600.0  # each call has a deadline of its own


class LinkedBackend:
    name: str

    def __init__(
        self, parent: Handle, build: Callable[[], Actor], settings: Settings, presence: Presence
    ) -> None:
        policy = Policy(idle_s=settings.idle_ms / 1000, decline_s=_REFUSAL_MEMORY_S)
        self.link = parent.child(self.name, build, policy)
        self._presence = presence
        self._declined_until: Deadline | None = None

    async def ready(self) -> None:
        if self.link.state == "running":
            return
        await self._require()
        declined = self._declined_until and not self._declined_until.passed
        if self.link.state != "starting" and not declined:
            await self._presence()  # xcodebuild would boot a simulator that was shut down
        try:
            await self.link.ask(Ping(), Deadline.after(_NO_LIMIT_S))
        except PodiumError as error:
            if error.code is Code.UNSUPPORTED and not declined:
                self._declined_until = Deadline.after(_REFUSAL_MEMORY_S)
            raise

    async def _require(self) -> None:
        """Raises `NotInstalledError` if the user does not have this backend."""

    async def _ask(self, message: Message[R], *, acts: bool = False) -> R:
        try:
            return await self.link.ask(message, Deadline.after(_NO_LIMIT_S))
        except PodiumError as error:
            # A device that went during an action says nothing about whether the action landed.
            unsent = isinstance(error, UndeliveredError) or not acts
            if unsent and error.code in (Code.COMMAND_FAILED, Code.LINK_LOST):
                await self._presence()
            if not unsent and error.code is Code.COMMAND_FAILED:
                raise outcome_unknown(error.message) from None
            raise


class Facet:
    """A backend, for one capability that has its own idea of being ready."""

    def __init__(self, whole: LinkedBackend) -> None:
        self.name = whole.name
        self._whole = whole

    def __eq__(self, other: object) -> bool:
        """So that it is held back, or set aside for Maestro, whenever its backend is."""
        return other is self or other is self._whole

    def __hash__(self) -> int:
        return hash(self._whole)


@contextmanager
def reading_the_tree() -> Iterator[None]:
    """A backend that fails at it may succeed in a moment, when the app has settled."""
    try:
        yield
    except PodiumError as error:
        if error.code is not Code.COMMAND_FAILED:
            raise
        remedy = f"Try again, or take a screenshot. {error.remediation}"
        raise PodiumError(Code.UNREADABLE, error.message, remedy) from None


def slow_read(udid: str) -> PodiumError:
    return PodiumError(
        Code.TIMEOUT,
        f"{udid} did not finish describing its screen in time, as happens with very long lists.",
        "Take a screenshot and tap by x and y, or narrow what the app shows (search, filter) "
        "before the next read.",
    )
