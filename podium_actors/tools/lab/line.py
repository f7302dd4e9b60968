"""A caller's line to one worker. A call is sent once; pulses find out what became of it."""

import asyncio
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from nats.aio.msg import Msg

from podium_actors.bridges.nats.bus import Bus, nobody_listened
from podium_actors.errors import Code, PodiumError, UndeliveredError, outcome_unknown
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.tools.lab import wire
from podium_actors.tools.lab.wire import Card, Frame, Json

Hear = Callable[[Any], None]

_CARD_LIFE_S = 10.0  # within which two clocks do not drift apart


class AbsentError(UndeliveredError):
    """No worker has that name now."""


@dataclass
class _Open:
    sent: float  # by the worker's clock
    instance: str
    answer: asyncio.Future[Frame]
    hear: Hear | None
    silent: int = 0


class Line:
    def __init__(self, host: str, bus: Bus, inbox: str) -> None:
        self.host = host
        self._bus = bus
        self._inbox = f"{inbox}.{host}"
        self._card: Card | None = None
        self._greeted_at = 0.0
        self._offset = 0.0
        self._open: dict[str, _Open] = {}
        self._pulsing: asyncio.Task[None] | None = None

    async def card(self, deadline: Deadline) -> Card:
        if self._card and now() < self._greeted_at + _CARD_LIFE_S:
            return self._card
        try:
            async with asyncio.timeout_at(deadline.at):
                said = await self._bus.ask(wire.greeting_subject(self.host))
        except TimeoutError:
            raise wire.not_delivered(f"{self.host} was not reached in time.") from None
        if said is None:
            raise AbsentError(
                Code.DEVICE_NOT_FOUND,
                f"No worker named {self.host} is in the lab now.",
                f"Take a udid from device_list, or start podium-actors worker --name {self.host}.",
            )
        card = wire.card_of(said, self.host)
        self._card, self._greeted_at, self._offset = card, now(), card.clock - now()
        return card

    async def ask(
        self, body: Json, deadline: Deadline, overtime_s: float = 0, hear: Hear | None = None
    ) -> Json:
        """The worker starts nothing after `deadline`. Its answer may take `overtime_s` longer."""
        try:
            return await self._ask(body, deadline, overtime_s, hear)
        except AbsentError:  # it reached no one, so a worker that was restarted may have it
            self._card = None
            return await self._ask(body, deadline, overtime_s, hear)

    async def _ask(
        self, body: Json, deadline: Deadline, overtime_s: float, hear: Hear | None
    ) -> Json:
        call_id, card = secrets.token_hex(8), await self.card(deadline)
        until = deadline.at + self._offset
        frame = Frame("ask", call_id, now() + self._offset, {**body, "until": until})
        try:
            data = await wire.packed(frame, self._bus, deadline.at)
        except TimeoutError:
            raise wire.not_delivered(f"{self.host} was not reached in time.") from None
        answer = asyncio.get_running_loop().create_future()
        call = self._open[call_id] = _Open(frame.at, card.instance, answer, hear)
        if not self._pulsing or self._pulsing.done():
            self._pulsing = asyncio.create_task(self._pulse())
        try:
            await self._send(card.instance, data, call_id)
            async with asyncio.timeout_at(deadline.at + overtime_s):
                answered: Frame = await answer
        except TimeoutError:
            raise outcome_unknown(f"{self.host} did not answer in time.") from None
        finally:
            del self._open[call_id]
            if answer.cancelled() or not answer.done():
                await self._tell(call.instance, Frame("cancel", call_id))
        try:
            said = await wire.body_of(answered, self._bus)
        except PodiumError as error:
            raise outcome_unknown(f"Its answer was lost. {error.message}") from None
        if "refusal" in said:
            raise wire.RelayedError(said["refusal"])
        return said

    def receive(self, message: Msg) -> None:
        if nobody_listened(message):
            call = self._open.get(message.subject.rpartition(".")[2])
            if call and not call.answer.done():
                why = f"{self.host} has left the lab. Nothing was done."
                call.answer.set_exception(AbsentError(Code.LINK_LOST, why, "Try again."))
            return
        frame = wire.decode(message.data)
        # A frame's way here only ever makes the worker's clock seem earlier than it is.
        self._offset = max(self._offset, frame.at - now())
        if frame.kind == "alive":
            for known in filter(None, map(self._open.get, frame.body)):
                known.silent = 0
        elif (call := self._open.get(frame.id)) and not call.answer.done():
            if frame.kind == "answer":
                call.answer.set_result(frame)
            elif call.hear:
                call.hear(frame.body)

    async def close(self) -> None:
        if self._pulsing:
            self._pulsing.cancel()
            await asyncio.wait([self._pulsing])

    async def _pulse(self) -> None:
        while self._open:
            await asyncio.sleep(wire.PULSE_S)
            waiting: dict[str, dict[str, float]] = {}
            for call_id, call in self._open.items():
                call.silent += 1  # counted, not timed, so that a stall here blames no worker
                if call.silent <= wire.SILENT_PULSES:
                    waiting.setdefault(call.instance, {})[call_id] = call.sent
                elif not call.answer.done():
                    self._card = None
                    call.answer.set_exception(outcome_unknown(f"{self.host} stopped answering."))
            for instance, calls in waiting.items():
                await self._tell(instance, Frame("pulse", body=calls))

    async def _tell(self, instance: str, frame: Frame) -> None:
        with suppress(PodiumError, TimeoutError):  # the lease covers for one that is lost
            async with asyncio.timeout(wire.PULSE_S / 2):
                await self._send(instance, wire.encode(frame), "pulse")

    async def _send(self, instance: str, data: bytes, about: str) -> None:
        await self._bus.send(wire.desk_subject(self.host, instance), data, f"{self._inbox}.{about}")
