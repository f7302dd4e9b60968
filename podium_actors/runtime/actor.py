"""One life of an actor: Pykka's actor, run as an asyncio task instead of a thread."""

import asyncio
import contextvars
import logging
import weakref
from collections.abc import Awaitable, Callable, Coroutine
from enum import Enum, auto
from typing import Any, ClassVar, Protocol, TypeVar

import pykka

from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.deadline import now
from podium_actors.runtime.mailbox import Mailbox, Message, Reply

T = TypeVar("T")
logger = logging.getLogger(__name__)
_cancelled = weakref.WeakSet[asyncio.Task[Any]]()


class Ending(Enum):
    STOPPED = auto()  # asked to, idle, or done
    DECLINED = auto()  # could not start, for a reason that its askers were told
    CRASHED = auto()


class Supervisor(Protocol):
    """What an actor needs from the handle that supervises it."""

    path: str

    async def clear_to_start(self) -> None: ...
    async def suspend_children(self) -> None: ...
    def ended(self, ending: Ending, reason: PodiumError, cleanup: asyncio.Task[None]) -> None: ...


class Actor(pykka.Actor):
    """Subclasses override `receive`, and `started` and `stopping` if they own something.

    A `PodiumError` from a handler is its reply. Any other exception is a crash.
    """

    mailbox_capacity: ClassVar[int] = 256
    stop_limit_s: ClassVar[float] = 3.0

    actor_inbox: Mailbox
    _supervisor: Supervisor
    _serving: asyncio.Task[None]

    def __init__(self) -> None:
        super().__init__()
        self.ready = False
        self.last_active = now()
        self._unanswered: set[Reply] = set()
        self._tasks: set[asyncio.Task[Any]] = set()

    async def started(self) -> None:
        """Runs before the first message. A `PodiumError` here answers all who wait."""

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        """Handles one message. Answer through `reply`, now or later."""
        raise NotImplementedError

    async def stopping(self) -> None:
        """Runs once, however the actor ends, after its children and tasks are gone."""

    def details(self) -> dict[str, object]:
        """What `server_status` shows of this actor."""
        return {}

    @property
    def load(self) -> int:
        """Requests that are waiting or being worked on."""
        return len(self._unanswered) + len(self.actor_inbox)

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """A task that ends with the actor, and crashes it by raising."""
        task = asyncio.get_running_loop().create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._task_done)
        return task

    def answer_from_task(self, reply: Reply, work: Callable[[], Awaitable[object]]) -> None:
        """Frees the mailbox while `work` runs. It is cancelled, once, if the asker leaves."""
        task = self.spawn(answer(reply, work))
        reply.when_over(lambda: cancel_once(task))

    def crash(self, reason: PodiumError) -> None:
        """For an actor whose connection or process is gone."""
        self.end(Ending.CRASHED, reason)

    def begin(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self.actor_inbox.owner = supervisor.path
        self.actor_inbox.capacity = self.mailbox_capacity
        pykka.ActorRegistry.register(self.actor_ref)
        self._start_actor_loop()

    def end(self, ending: Ending = Ending.STOPPED, reason: PodiumError | None = None) -> None:
        """Fails every pending ask at once, then cleans up. It bypasses the mailbox."""
        if self.actor_stopped.is_set():
            return
        self.actor_stopped.set()
        pykka.ActorRegistry.unregister(self.actor_ref)
        reason = reason or PodiumError(
            Code.LINK_LOST, f"{self._supervisor.path} was stopped.", "Try again."
        )
        for reply in list(self._unanswered):
            reply.fail(PodiumError.like(reason))
        while not self.actor_inbox.empty():
            if unread := self.actor_inbox.get()[1]:
                unread.fail(UndeliveredError.like(reason))
        self._serving.cancel()
        self._supervisor.ended(ending, reason, asyncio.create_task(self._clean_up()))

    @staticmethod
    def _create_actor_inbox() -> Mailbox:
        return Mailbox()

    @staticmethod
    def _create_future() -> Reply:
        return Reply()

    def _start_actor_loop(self) -> None:
        # A lazily started actor must not inherit the context of whoever asked first.
        self._serving = asyncio.create_task(
            self._serve(), name=self._supervisor.path, context=contextvars.Context()
        )
        self._serving.add_done_callback(self._task_done)

    async def _serve(self) -> None:
        await self._supervisor.clear_to_start()
        try:
            await self.started()
        except PodiumError as error:
            self.end(Ending.DECLINED, error)
            return
        self.ready = True
        while not self.actor_stopped.is_set():
            message, reply = await self.actor_inbox.next()
            if admitted := self._admit(reply):
                try:
                    await self.receive(message, admitted)
                except PodiumError as error:
                    admitted.fail(error)

    def _admit(self, reply: Reply | None) -> Reply | None:
        if reply is None:
            reply = Reply()
            reply.set()  # a tell: nobody listens
        elif reply.awaited:
            self._unanswered.add(reply)
            reply.when_over(lambda: self._answered(reply))
        else:
            return None  # cancelled or out of time before it started, so it never runs
        return reply

    def _answered(self, reply: Reply) -> None:
        self._unanswered.discard(reply)
        self.last_active = now()

    def _task_done(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._crash_by(error)

    def _crash_by(self, error: BaseException) -> None:
        if isinstance(error, PodiumError):
            self.crash(error)
            return
        logger.error("%s crashed", self._supervisor.path, exc_info=error)
        self.crash(
            PodiumError(
                Code.LINK_LOST,
                f"{self._supervisor.path} crashed with {type(error).__name__}.",
                "Try again. If it repeats, report it with the server's stderr.",
            )
        )

    async def _clean_up(self) -> None:
        await self._supervisor.suspend_children()
        for task in self._tasks:
            cancel_once(task)
        await asyncio.wait({self._serving, *self._tasks}, timeout=self.stop_limit_s)
        try:
            async with asyncio.timeout(self.stop_limit_s):
                await self.stopping()
        except (PodiumError, TimeoutError) as error:
            logger.warning("%s did not stop cleanly: %r", self._supervisor.path, error)
        except Exception:
            logger.exception("%s failed while stopping", self._supervisor.path)


class PromptActor(Actor):
    """Its handler never awaits, so it runs as a message arrives, and not a turn of the loop later.

    Subclasses override `react`. Messages still come one at a time, and in order.
    """

    def react(self, message: Message[Any], reply: Reply) -> None:
        raise NotImplementedError

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        self.actor_inbox.taker = None
        try:
            self.react(message, reply)
        finally:
            self.actor_inbox.taker = self._take

    def _take(self, message: Message[Any], reply: Reply | None) -> None:
        if admitted := self._admit(reply):
            self.actor_inbox.taker = None
            try:
                # What it spawns must not inherit the asker's context.
                contextvars.Context().run(self.react, message, admitted)
            except PodiumError as error:
                admitted.fail(error)
            except Exception as error:  # noqa: BLE001 - a crash, which is not the asker's to catch
                self._crash_by(error)
            self.actor_inbox.taker = self._take


def cancel_once(task: asyncio.Task[Any]) -> bool:
    """A second time would cut its `finally` short. A task that gives the answer ends by itself.

    `task.cancelling()` cannot tell: it also counts the task's own timeout, which is then withdrawn.
    """
    if task.done() or task in _cancelled or task is asyncio.current_task():
        return False
    _cancelled.add(task)
    return task.cancel()


async def answer(reply: Reply, work: Callable[[], Awaitable[object]]) -> None:
    """Sends the result of `work`, or its expected failure, as the reply."""
    try:
        reply.set(await work())
    except PodiumError as error:
        reply.fail(error)
