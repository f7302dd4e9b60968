"""The supervision tree. A handle outlives the actors that it starts and restarts."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar, cast

import msgspec

from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.actor import Actor, Ending
from podium_actors.runtime.deadline import Alarms, Deadline, now
from podium_actors.runtime.mailbox import Message, Reply

R = TypeVar("R")
logger = logging.getLogger(__name__)

State = Literal["idle", "starting", "running", "failed", "stopped"]


class Policy(msgspec.Struct, frozen=True, kw_only=True):
    """One-for-one restarts: at most `budget` crashes in `window_s`, with growing pauses."""

    permanent: bool = False  # restart at once; otherwise the next ask does it
    stops_first: bool = False  # before its siblings, which it needs in order to stop well
    idle_s: float | None = None
    decline_s: float = 0.0  # how long an actor that cannot run here is not tried again
    budget: int = 5
    window_s: float = 30.0
    backoff_s: float = 0.05
    max_backoff_s: float = 2.0


PERMANENT = Policy(permanent=True)
ON_DEMAND = Policy()


class Handle:
    """The only way to reach an actor. The first ask starts it."""

    def __init__(
        self,
        name: str,
        build: Callable[[], Actor] = Actor,
        policy: Policy = ON_DEMAND,
        parent: "Handle | None" = None,
    ) -> None:
        self.path: str = f"{parent.path}/{name}" if parent and parent.path else name
        self.restarts = 0
        self.last_failure: PodiumError | None = None
        self._build = build
        self._policy = policy
        self._parent = parent
        self._children: list[Handle] = []
        self._actor: Actor | None = None
        self._alarms = Alarms[Reply](lambda reply: reply.fail(self._timed_out()))
        self._crashes: deque[float] = deque()
        self._not_before = 0.0
        self._cleanups: set[asyncio.Task[None]] = set()
        self._idle_timer: asyncio.TimerHandle | None = None
        self._retired: PodiumError | None = None
        self._declined: tuple[Deadline, PodiumError] | None = None

    def child(
        self, name: str, build: Callable[[], Actor] = Actor, policy: Policy = ON_DEMAND
    ) -> "Handle":
        child = Handle(name, build, policy, self)
        child._retired = self._retired
        self._children.append(child)
        return child

    async def ask(self, message: Message[R], deadline: Deadline) -> R:
        if deadline.passed:
            raise UndeliveredError.like(self._timed_out())
        reply = cast("Reply", self.start().actor_ref.ask(message, block=False))
        try:
            if reply.awaited:
                self._alarms.set(reply, deadline.at)
            return cast("R", await reply.future)
        finally:
            self._alarms.clear(reply)
            reply.settle()  # if the asker was cancelled

    def tell(self, message: Message[Any]) -> None:
        """Reaches only a living actor: a message about its state means nothing to the next."""
        if self._actor:
            self._actor.actor_ref.tell(message)

    def start(self) -> Actor:
        if self._actor:
            return self._actor
        if self._retired:
            raise UndeliveredError.like(self._retired)
        if self._declined and not self._declined[0].passed:
            raise UndeliveredError.like(self._declined[1])
        if self._over_budget():
            raise UndeliveredError(
                Code.DEVICE_UNAVAILABLE,
                f"{self.path} crashed {len(self._crashes)} times in a row: {self.last_failure}",
                f"Wait {self._policy.window_s:g} s, or call server_cleanup with action restart.",
            )
        actor = self._actor = self._build()
        actor.begin(self)
        self._watch_idleness()
        return actor

    async def suspend(self, reason: PodiumError | None = None) -> None:
        """Ends the actor and those below it. The next ask starts it again."""
        if self._actor:
            self._actor.end(Ending.STOPPED, reason)
        else:
            await self.suspend_children()
        await self._cleaned_up()

    async def restart(self, reason: PodiumError | None = None) -> None:
        """Suspends the subtree and forgives its crashes."""
        for handle in self.walk():
            handle.forgive()
        await self.suspend(reason)

    def forgive(self) -> None:
        self._crashes.clear()
        self._not_before = 0.0
        self._declined = None

    def retire(self, reason: PodiumError) -> None:
        """Refuses all further asks in the subtree. `stop` completes it."""
        self._retired = self._retired or reason
        for child in self._children:
            child.retire(reason)

    async def stop(self, reason: PodiumError | None = None) -> None:
        """Ends the subtree for good, children first."""
        self.retire(
            reason
            or PodiumError(
                Code.CANCELLED,
                f"{self.path or 'The server'} has stopped.",
                "Start the server again.",
            )
        )
        await self.suspend(self._retired)
        for handle in self.walk():
            handle._alarms.close()  # noqa: SLF001 - its own class
        if self._parent and self in self._parent._children:  # noqa: SLF001 - its own class
            self._parent._children.remove(self)  # noqa: SLF001

    @property
    def state(self) -> State:
        if self._actor:
            return "running" if self._actor.ready else "starting"
        if self._retired:
            return "stopped"
        return "failed" if self._over_budget() else "idle"

    @property
    def load(self) -> int:
        return self._actor.load if self._actor else 0

    def details(self) -> dict[str, object]:
        return self._actor.details() if self._actor else {}

    def walk(self) -> Iterator["Handle"]:
        yield self
        for child in self._children:
            yield from child.walk()

    # The three methods below are the `Supervisor` protocol, for the actor's use.

    async def clear_to_start(self) -> None:
        await self._cleaned_up()
        if (pause := self._not_before - now()) > 0:
            await asyncio.sleep(pause)

    async def suspend_children(self) -> None:
        if early := [child for child in self._children if child._policy.stops_first]:  # noqa: SLF001
            await asyncio.gather(*(child.suspend(self._retired) for child in early))
        await asyncio.gather(*(child.suspend(self._retired) for child in self._children))

    def ended(self, ending: Ending, reason: PodiumError, cleanup: asyncio.Task[None]) -> None:
        self._actor = None
        self._cleanups.add(cleanup)
        cleanup.add_done_callback(self._cleanups.discard)
        if self._idle_timer:
            self._idle_timer.cancel()
        if ending is Ending.DECLINED and reason.code is Code.UNSUPPORTED:
            self._declined = Deadline.after(self._policy.decline_s), reason
            self.last_failure = reason
        if ending is not Ending.CRASHED:
            return
        logger.info("%s crashed: %s", self.path, reason)
        self.restarts += 1
        self.last_failure = reason
        self._crashes.append(now())
        exhausted = self._over_budget()
        pause = self._policy.backoff_s * 2 ** (len(self._crashes) - 1)
        self._not_before = now() + min(pause, self._policy.max_backoff_s)
        if self._policy.permanent and not exhausted and not self._retired:
            self.start()

    async def _cleaned_up(self) -> None:
        if self._cleanups:
            await asyncio.wait(self._cleanups)

    def _over_budget(self) -> bool:
        while self._crashes and self._crashes[0] <= now() - self._policy.window_s:
            self._crashes.popleft()
        return len(self._crashes) > self._policy.budget

    def _watch_idleness(self) -> None:
        actor, idle_s = self._actor, self._policy.idle_s
        if actor is None or idle_s is None:
            return
        left = idle_s if actor.load or not actor.ready else actor.last_active + idle_s - now()
        if left <= 0:
            actor.end()
        else:
            self._idle_timer = asyncio.get_running_loop().call_later(left, self._watch_idleness)

    def _timed_out(self) -> PodiumError:
        return PodiumError(
            Code.TIMEOUT,
            f"{self.path} did not answer in time.",
            "Check that the device responds, then try again, with a larger timeoutMs if it is "
            "merely slow. server_cleanup with action restart resets its links.",
        )
