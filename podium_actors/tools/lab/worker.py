"""A worker's life: it takes its name, answers to it, and keeps it."""

import asyncio
import logging
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from nats.aio.msg import Msg

from podium_actors.bridges.nats.bus import Bus
from podium_actors.bridges.nats.jetstream import NAME_LIFE_S, Names
from podium_actors.errors import PodiumError, invalid
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Services
from podium_actors.tools.lab import wire
from podium_actors.tools.lab.desk import Desk, clock
from podium_actors.tools.lab.guest import clear_old_guests
from podium_actors.tools.lab.host import Host
from podium_actors.version import __version__

_TIDYING_EVERY_S = 3600
logger = logging.getLogger(__name__)


class Worker:
    def __init__(
        self, name: str, services: Services, bus: Bus, labels: Mapping[str, Sequence[str]]
    ) -> None:
        self._name = name
        self._instance = secrets.token_hex(6)
        self._state_dir = services.host.settings.state_dir
        self._bus = bus
        self._names = Names(bus)
        self._desk = Desk(name, bus, Host(services, bus, labels).serve)

    async def run(self, ready: Callable[[], None]) -> None:
        """Until it is cancelled. Raises if NATS refuses it at first, or if its name is taken."""
        await self._take_the_name()
        self._bus.listen(wire.desk_subject(self._name, self._instance), self._desk.receive)
        self._bus.listen(wire.greeting_subject(self._name), self._greet)
        chores = [asyncio.create_task(work) for work in (self._desk.keep_order(), self._tidy())]
        try:
            await self._bus.flush()
            ready()
            await self._keep_the_name()
        finally:
            for chore in chores:
                chore.cancel()
            await self._desk.close()
            with suppress(PodiumError, TimeoutError):
                async with asyncio.timeout(2):
                    if await self._names.claim(self._name, self._instance):
                        await self._names.release(self._name)

    async def _take_the_name(self) -> None:
        """The name of a worker that has just died is free once it has expired."""
        patience = Deadline.after(NAME_LIFE_S * 2)
        while not await self._bus.ask(wire.greeting_subject(self._name)):
            if await self._names.claim(self._name, self._instance):
                return
            if patience.passed:
                break
            await asyncio.sleep(wire.PULSE_S / 2)
        raise self._taken()

    async def _keep_the_name(self) -> None:
        troubled = False
        while True:
            await asyncio.sleep(wire.PULSE_S)
            try:
                kept = await self._names.claim(self._name, self._instance)
            except PodiumError as error:
                if not troubled:
                    logger.warning("%s It keeps trying.", error.message)
                troubled = True
                continue
            if not kept:
                raise self._taken()
            if troubled:
                logger.warning("%s is back in the lab.", self._name)
            troubled = False

    async def _tidy(self) -> None:
        while True:
            await offload(lambda: clear_old_guests(self._state_dir))
            await asyncio.sleep(_TIDYING_EVERY_S)

    async def _greet(self, message: Msg) -> None:
        card = wire.Card(wire.PROTOCOL, __version__, self._instance, clock(), str(self._state_dir))
        with suppress(PodiumError):
            await self._bus.send(message.reply, wire.encode(card))

    def _taken(self) -> PodiumError:
        return invalid(
            f"Another worker is named {self._name} at {self._bus.address}.",
            "Choose another --name, or stop that one.",
        )
