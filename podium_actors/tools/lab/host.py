"""What a worker does for its callers."""

import asyncio
import base64
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any

import msgspec

from podium_actors.automation.confinement import confine
from podium_actors.bridges.nats.bus import Bus
from podium_actors.bridges.nats.jetstream import Objects
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.actor import cancel_once
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.shield import uninterrupted
from podium_actors.runtime.threads import offload
from podium_actors.runtime.working_folder import working_in
from podium_actors.tools import element_lists, glance
from podium_actors.tools.context import Context, Services
from podium_actors.tools.dispatch import Call, dispatch
from podium_actors.tools.lab.arrivals import parcels_of
from podium_actors.tools.lab.crew import Crew
from podium_actors.tools.lab.guest import Guest, Vacancies
from podium_actors.tools.lab.lab import takes_a_device
from podium_actors.tools.lab.line import Hear
from podium_actors.tools.lab.picking import with_versions
from podium_actors.tools.lab.renaming import paths_named
from podium_actors.tools.lab.stock import Stock
from podium_actors.tools.lab.troupe import Troupe
from podium_actors.tools.lab.visit import Party
from podium_actors.tools.lab.wire import Json, not_delivered
from podium_actors.tools.validation import validate
from podium_actors.ui.text import quoted

_FOR_THE_ANSWER_S = 0.5


class Host:
    def __init__(self, services: Services, bus: Bus, labels: Mapping[str, Sequence[str]]) -> None:
        """`labels` are by device. Those of "" are for all."""
        unlisted = {
            tool.name: tool for each in (glance, element_lists) for tool in each.tools.tools
        }
        self._services = replace(services, tools={**services.tools, **unlisted})
        self._bus = bus
        self._labels = labels
        self._objects = Objects(bus)
        self._stock = Stock(services.host.settings.state_dir / "stock", self._objects)
        self._visits: dict[str, tuple[Party, Guest, set[asyncio.Task[Any]]]] = {}
        self._vacancies = Vacancies(self._services)

    async def serve(self, body: Json, deadline: Deadline, tell: Hear) -> Json:
        match body["op"]:
            case "call":
                return await self._call(body, deadline, tell)
            case "survey":
                return {"devices": await self._survey(deadline, versions=body["versions"])}
            case "stock":
                return {"stocked": await self._stock.fetch(body["digest"], bundle=body["bundle"])}
            case "visit":
                return await self._visit(body, deadline, tell)
            case _:
                return await self._within_a_visit(body, deadline, tell)

    async def _survey(self, deadline: Deadline, *, versions: bool) -> list[DeviceInfo]:
        deadline = deadline.plus(-_FOR_THE_ANSWER_S)
        found = await self._services.directory.survey(deadline)
        infos = [info for listed in found.values() if isinstance(listed, list) for info in listed]
        if versions:
            infos = await with_versions(infos, self._services, deadline)
        return [self._labelled(info) for info in infos]

    def _labelled(self, info: DeviceInfo) -> DeviceInfo:
        labels = [*self._labels.get("", ()), *self._labels.get(info.udid, ())]
        extras = {**info.extras, "labels": labels} if labels else info.extras
        return msgspec.structs.replace(info, extras=extras)

    async def _call(self, body: Json, deadline: Deadline, tell: Hear) -> Json:
        tool = self._services.tools.get(body["tool"])
        if not tool or not takes_a_device(tool):
            raise _not_offered(body["tool"])
        said: Json = {}
        async with self._guest(body, said) as guest:
            given = guest.arguments(tool.arguments, body["arguments"])
            given.pop("background", None)  # the task is its caller's
            answer = await dispatch(Call(tool.name, given, tell, deadline), guest.services)
            shown = answer.picture
            said |= {
                "payload": answer.payload,
                "isError": answer.is_error,
                "text": answer.text,
                "picture": shown
                and [base64.b64encode(shown.data).decode(), *msgspec.structs.astuple(shown)[1:]],
            }
            if "luggage" in body or any(paths_named(answer.payload)):
                # A crash report is the one file that lies where the system put it.
                report = answer.payload.get("path") if tool.name == "crash_get" else None
                said |= await self._parcels(guest, answer.payload, report)
        return said

    async def _visit(self, body: Json, deadline: Deadline, tell: Hear) -> Json:
        """Lasts until its caller cancels it, or falls silent."""
        kind = {"run_matrix": Crew, "run_scenario": Troupe}.get(body["tool"])
        if not kind or not (tool := self._services.tools.get(body["tool"])):
            raise _not_offered(body["tool"])
        async with self._guest(body, {}) as guest:
            args = validate(tool, guest.arguments(tool.arguments, body["arguments"]))
            await confine(args, guest.services.host.settings)
            ctx = Context(guest.services, body["holder"], deadline, tell)
            async with kind.gathered(args, ctx, self._bus) as party:  # type: ignore[attr-defined]
                busy: set[asyncio.Task[Any]] = set()
                self._visits[body["visit"]] = party, guest, busy
                try:
                    while True:  # again and again, since a note may be lost
                        tell("ready")
                        await asyncio.sleep(1)
                finally:
                    del self._visits[body["visit"]]
                    for task in busy:
                        cancel_once(task)
                    await asyncio.gather(*busy, return_exceptions=True)

    async def _within_a_visit(self, body: Json, deadline: Deadline, tell: Hear) -> Json:
        if body["visit"] not in self._visits:
            raise not_delivered("The host has given this run up, after it lost touch.")
        party, guest, busy = self._visits[body["visit"]]
        with working_in(guest.here):
            task = asyncio.create_task(party.do(body, deadline, tell))
        busy.add(task)
        task.add_done_callback(busy.discard)
        return await task | await self._parcels(guest)

    @asynccontextmanager
    async def _guest(self, body: Json, said: Json) -> AsyncIterator[Guest]:
        has_files = "luggage" in body
        guest = Guest(self._services, body) if has_files else self._vacancies.take(body)
        try:
            if has_files:
                await uninterrupted(offload(lambda: guest.unpack(self._stock), owner="guests"))
            with working_in(guest.here):
                yield guest
        finally:
            if has_files:
                await offload(lambda: guest.leave(said.get("payload")), owner="guests")
        if not has_files:
            self._vacancies.give_back(guest, body)

    async def _parcels(self, guest: Guest, payload: object = None, also: str | None = None) -> Json:
        try:
            made = await offload(lambda: guest.made(payload, also=also), owner="guests")
            return {"parcels": await parcels_of(made, self._objects)}
        except PodiumError as error:
            return {"parcelError": error.envelope()}


def _not_offered(name: str) -> PodiumError:
    return PodiumError(
        Code.UNKNOWN_TOOL,
        f"That worker does not offer {quoted(name)}.",
        "Start it with PODIUM_PROFILE=full, or use one of this machine's devices.",
    )
