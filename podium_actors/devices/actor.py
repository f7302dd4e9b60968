"""The device's actor: one writer at a time, in arrival order. It never awaits device I/O."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic

import msgspec

from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.actor import PromptActor, answer, cancel_once
from podium_actors.runtime.deadline import Alarms, Deadline, now
from podium_actors.runtime.file_lock import FileLock
from podium_actors.runtime.mailbox import Message, R, Reply

MAX_WAITING = 256
# A touch can stall for 10 s and still land. The next turn waits this long past its deadline.
SETTLE_LIMIT_S = 15.0
_LOCK_POLL_S = 0.02
_SHARE_WINDOW_S = 1.0  # an older read may be stuck, and is not worth joining

logger = logging.getLogger(__name__)
_epochs = itertools.count(1)


@dataclass(eq=False)
class Claim:
    """One call's place in the queue."""

    holder: str
    blocked_by: str = "a call that is still being queued"


class Turn(msgspec.Struct, frozen=True):
    device: str
    epoch: int
    claim: Claim


@dataclass
class Attempt:
    """How far a write has come, which its asker needs to know if no answer arrives."""

    abortable: bool = False  # such as an install; a touch under way is left to settle
    delivering: bool = False


class Acquire(Message[Turn], frozen=True):
    claim: Claim


class Release(Message[None], frozen=True):
    """Gives up the turn, or the place in the queue."""

    urgent: ClassVar[bool] = True
    claim: Claim


class Write(Message[R], Generic[R], frozen=True):
    turn: Turn
    work: Callable[[], Awaitable[R]]
    attempt: Attempt
    deadline: Deadline


class Read(Message[R], Generic[R], frozen=True):
    work: Callable[[], Awaitable[R]]
    key: Hashable | None = None  # reads with equal keys may share one trip to the device
    may_join: bool = True


@dataclass(eq=False)
class _SharedRead:
    began: float
    replies: set[Reply] = field(default_factory=set)
    task: asyncio.Task[None] | None = None


class DeviceActor(PromptActor):
    def __init__(self, device: str, lock_path: Path) -> None:
        super().__init__()
        self._device = device
        self._epoch = next(_epochs)
        self._queue: dict[Claim, Reply] = {}
        self._holder: Claim | None = None
        self._last_holder = ""
        self._writes: set[asyncio.Task[None]] = set()
        self._overdue = Alarms[asyncio.Task[None]](asyncio.Task.cancel)  # its asker has long left
        self._reads: dict[Hashable, _SharedRead] = {}
        self._host_lock = FileLock(lock_path)
        self._lock_poll: asyncio.TimerHandle | None = None

    def react(self, message: Message[Any], reply: Reply) -> None:
        match message:
            case Read():
                self._read(message, reply)
            case Write():
                self._write(message, reply)
            case Acquire(claim):
                self._enqueue(claim, reply)
            case Release(claim):
                self._queue.pop(claim, None)
                if claim is self._holder:
                    self._holder = None
                self._advance()

    async def stopping(self) -> None:
        if self._lock_poll:
            self._lock_poll.cancel()
        self._overdue.close()
        self._host_lock.close()

    def details(self) -> dict[str, object]:
        turn = {"turn": self._holder.holder} if self._holder else {}
        return {**turn, **({"waiting": len(self._queue)} if self._queue else {})}

    def _enqueue(self, claim: Claim, reply: Reply) -> None:
        if len(self._queue) >= MAX_WAITING:
            raise UndeliveredError(
                Code.BUSY,
                f"{self._device} already has {MAX_WAITING} calls waiting for their turn.",
                "Send fewer calls at once, or batch them with run_steps.",
            )
        self._queue[claim] = reply
        self._advance()

    def _advance(self) -> None:
        """Grants the next turn if the device is free, and tells the others what they wait for."""
        if self.actor_stopped.is_set():
            return
        if self._holder is None and not self._writes:
            # Letting go between two of our own turns gives another server its chance.
            self._host_lock.release()
            claim = next((c for c, reply in self._queue.items() if reply.awaited), None)
            if claim and self._lock_host():
                self._holder, self._last_holder = claim, claim.holder
                self._queue.pop(claim).set(Turn(self._device, self._epoch, claim))
        for waiting in self._queue:
            waiting.blocked_by = self._last_holder

    def _lock_host(self) -> bool:
        try:
            if self._host_lock.try_acquire():
                return True
        except OSError as error:
            logger.warning("%s is not locked against other servers: %s", self._device, error)
            return True
        self._last_holder = "another podium-actors server on this machine"
        if self._lock_poll:
            self._lock_poll.cancel()
        self._lock_poll = asyncio.get_running_loop().call_later(_LOCK_POLL_S, self._advance)
        return False

    def _write(self, write: Write[Any], reply: Reply) -> None:
        if write.turn.epoch != self._epoch or write.turn.claim is not self._holder:
            raise turn_lost(self._device)

        def asker_left() -> None:
            if write.attempt.abortable or not write.attempt.delivering:
                cancel_once(task)

        self._reads.clear()
        task = self.spawn(answer(reply, write.work))
        self._writes.add(task)
        self._overdue.set(task, write.deadline.at + SETTLE_LIMIT_S)
        task.add_done_callback(self._settled)
        reply.when_over(asker_left)

    def _settled(self, task: asyncio.Task[None]) -> None:
        self._writes.discard(task)
        self._overdue.clear(task)
        self._reads.clear()
        self._advance()

    def _read(self, read: Read[Any], reply: Reply) -> None:
        if read.key is None:
            self.answer_from_task(reply, read.work)
            return
        shared = self._reads.get(read.key) if read.may_join else None
        if shared is None or now() - shared.began > _SHARE_WINDOW_S:
            shared = self._reads[read.key] = _SharedRead(now())
            shared.task = self.spawn(self._read_for_all(read, shared))
        shared.replies.add(reply)
        reply.when_over(lambda: self._leave(read.key, shared, reply))

    async def _read_for_all(self, read: Read[Any], shared: _SharedRead) -> None:
        try:
            result = await read.work()
        except PodiumError as error:
            for reply in list(shared.replies):
                reply.fail(type(error).like(error))
        else:
            for reply in list(shared.replies):
                reply.set(result)
        finally:
            self._forget(read.key, shared)

    def _leave(self, key: Hashable, shared: _SharedRead, reply: Reply) -> None:
        shared.replies.discard(reply)
        if not shared.replies and shared.task:
            self._forget(key, shared)
            cancel_once(shared.task)

    def _forget(self, key: Hashable, shared: _SharedRead) -> None:
        if self._reads.get(key) is shared:
            del self._reads[key]


def turn_lost(device: str) -> UndeliveredError:
    return UndeliveredError(
        Code.TURN_LOST,
        f"{device} was disconnected or restarted during this call.",
        "Check device_list and inspect_screen, then send what remains.",
    )
