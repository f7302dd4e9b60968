"""A worker's end of the lines: each call runs once, in time, and only while its caller lives."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from nats.aio.msg import Msg

from podium_actors.bridges.nats.bus import Bus
from podium_actors.errors import Code, PodiumError, UndeliveredError, outcome_unknown
from podium_actors.runtime.actor import cancel_once
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.tools.lab import wire
from podium_actors.tools.lab.line import Hear
from podium_actors.tools.lab.wire import Frame, Json

Serve = Callable[[Json, Deadline, Hear], Awaitable[Json]]

_KEPT_BYTES = 64 * 2**20
logger = logging.getLogger(__name__)


def clock() -> float:
    """Not the monotonic one, which stands still while a Mac sleeps with calls in its socket."""
    return time.time()


@dataclass
class _Running:
    task: asyncio.Task[None]
    renewed: float

    def stop(self) -> None:
        cancel_once(self.task)


class Desk:
    def __init__(self, host: str, bus: Bus, serve: Serve) -> None:
        self._host = host
        self._bus = bus
        self._serve = serve
        self._running: dict[str, _Running] = {}
        # For a caller whose answer was lost on the way. The oldest come first.
        self._answered: OrderedDict[str, tuple[float, bytes]] = OrderedDict()
        self._kept_bytes = 0
        self._forgotten_until = 0.0
        self._chores: set[asyncio.Task[None]] = set()

    async def receive(self, message: Msg) -> None:
        try:
            frame = wire.decode(message.data)
        except ValueError:
            logger.warning("ignored a message that is not of this protocol")
            return
        running = self._running.get(frame.id)
        if frame.kind == "ask" and not running and frame.id not in self._answered:
            task = asyncio.create_task(self._answer(frame, message.reply))
            self._running[frame.id] = _Running(task, now())
            task.add_done_callback(lambda _: self._running.pop(frame.id))
        elif frame.kind == "cancel" and running:
            running.stop()
        elif frame.kind == "pulse":
            await self._account_for(frame.body, message.reply)

    async def keep_order(self) -> None:
        while True:
            await asyncio.sleep(wire.PULSE_S / 2)
            for running in self._running.values():
                if now() > running.renewed + wire.LEASE_S:
                    running.stop()
            self._forget_old()

    async def close(self) -> None:
        for running in self._running.values():
            running.stop()
        tasks = [running.task for running in self._running.values()]
        await asyncio.gather(*tasks, *self._chores, return_exceptions=True)

    async def _account_for(self, calls: dict[str, float], reply: str) -> None:
        alive = [call_id for call_id in calls if call_id in self._running]
        for call_id in alive:
            self._running[call_id].renewed = now()
        for call_id, sent in calls.items():
            if call_id in alive:
                continue
            if call_id not in self._answered:
                # Remembering this refusal makes it true, should the call yet arrive.
                lost: PodiumError = wire.not_delivered(f"The call never reached {self._host}.")
                if sent <= self._forgotten_until:
                    lost = outcome_unknown(f"{self._host} no longer has its answer.")
                self._remember(call_id, _refusal(call_id, lost))
            await self._send(reply, self._answered[call_id][1])
        await self._send(reply, wire.encode(Frame("alive", at=clock(), body=alive)))

    async def _answer(self, frame: Frame, reply: str) -> None:
        def tell(note: object) -> None:
            self._later(self._send(reply, wire.encode(Frame("note", frame.id, clock(), note))))

        try:
            data = await self._outcome(frame, tell)
        except PodiumError as error:
            data = _refusal(frame.id, error)
        except asyncio.CancelledError:
            why = f"{self._host} ended the call, as it was stopping or had lost touch."
            data = _refusal(frame.id, outcome_unknown(why))
        except Exception as error:
            logger.exception("a call failed")
            bug = f"{self._host} failed with {type(error).__name__}, a bug in podium-actors."
            remedy = "Report it with the worker's stderr. Look at the device before you repeat it."
            data = _refusal(frame.id, PodiumError(Code.INTERNAL, bug, remedy))
        self._remember(frame.id, data)
        self._later(self._send(reply, data))  # behind its notes

    async def _outcome(self, frame: Frame, tell: Hear) -> bytes:
        if not frame.stored and clock() > frame.at + wire.LEASE_S:
            raise wire.not_delivered(f"The call took too long to reach {self._host}.")
        body = await wire.body_of(frame, self._bus)
        if (left_s := body["until"] - clock()) <= 0:
            late = f"The call reached {self._host} after its deadline. Nothing was done."
            raise UndeliveredError(Code.TIMEOUT, late, "Try again.")
        said = await self._serve(body, Deadline.after(left_s), tell)
        try:
            return await wire.packed(Frame("answer", frame.id, clock(), said), self._bus)
        except PodiumError as error:
            raise outcome_unknown(f"Its answer could not be stored. {error.message}") from None

    def _remember(self, call_id: str, data: bytes) -> None:
        self._answered[call_id] = clock(), data
        self._kept_bytes += len(data)

    def _forget_old(self) -> None:
        while self._answered:
            at, data = next(iter(self._answered.values()))
            if clock() < at + wire.REMEMBERED_S and self._kept_bytes <= _KEPT_BYTES:
                return
            self._answered.popitem(last=False)
            self._kept_bytes -= len(data)
            self._forgotten_until = max(self._forgotten_until, at)

    def _later(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    async def _send(self, subject: str, data: bytes) -> None:
        with suppress(PodiumError):  # the caller's next pulse asks again
            await self._bus.send(subject, data)


def _refusal(call_id: str, error: PodiumError) -> bytes:
    return wire.encode(Frame("answer", call_id, clock(), {"refusal": error.envelope()}))
