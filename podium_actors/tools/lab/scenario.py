"""A scenario across hosts. The caller gives the cues, and carries what is read between them."""

import asyncio
from collections.abc import Sequence
from contextlib import AsyncExitStack, suppress
from typing import Any

from podium_actors.automation.batch import failure_keys
from podium_actors.automation.runs.evidence import screenshot_of
from podium_actors.automation.runs.scenario import Beat
from podium_actors.automation.runs.trace import Trace, tracing
from podium_actors.errors import PodiumError, invalid
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.tools.context import Context
from podium_actors.tools.lab.caller import Caller
from podium_actors.tools.lab.names import by_host, is_a_pick
from podium_actors.tools.lab.tracks import absorb
from podium_actors.tools.lab.troupe import Troupe
from podium_actors.tools.lab.visit import Party, visiting
from podium_actors.tools.lab.wire import Json
from podium_actors.tools.runs import running
from podium_actors.tools.runs.forms import Played, RunScenario

_BOWING_S = 20.0


async def spread(args: RunScenario, ctx: Context, caller: Caller) -> Played:
    if any(map(is_a_pick, args.devices.values())):
        raise invalid("Only run_matrix picks devices.", "Give each name a udid from device_list.")
    compiler, beats = await running.scripted(args, ctx)
    whole = Deadline.after(args.whole_s)
    async with tracing(ctx.host, "run_scenario", compiler.mask) as trace, AsyncExitStack() as stays:
        stage = _Stage(args, ctx, trace)
        # Everyone takes hosts in this order, and a host its devices in theirs.
        for host in sorted(stage.casts):
            if host:
                visit = visiting(host, "run_scenario", args, ctx, caller)
                party: Party = await stays.enter_async_context(visit)
            else:
                party = here = Troupe(compiler, beats, ctx, whole)
                await stays.enter_async_context(here.turns)
            await party.do({"op": "hold", "devices": stage.casts[host]}, ctx.deadline, ctx.progress)
            stage.parties[host] = party
        await stage.play(beats, whole)
    return await running.played(stage.ending, compiler, trace, args)


class _Stage:
    def __init__(self, args: RunScenario, ctx: Context, trace: Trace) -> None:
        self.casts: dict[str, dict[str, str]] = {}  # for each host, its ids by their names
        for name, udid in args.devices.items():
            host, bare = by_host(udid)
            self.casts.setdefault(host, {})[name] = bare
        self.parties: dict[str, Party] = {}
        self.ending = running.Ending(now(), [], {})
        self._udids = args.devices
        self._ctx = ctx
        self._trace = trace
        self._read: dict[str, str] = {}
        self._numbers: dict[str, list[int]] = {host: [] for host in self.casts}
        self._failed_on: str | None = None

    async def play(self, beats: Sequence[Beat], whole: Deadline) -> None:
        for i, beat in enumerate(beats):
            cued = [host for host, cast in self.casts.items() if cast.keys() & beat.keys()]
            async with asyncio.TaskGroup() as group:
                for host in cued:
                    group.create_task(self._cue(host, i, beat, cued, whole))
            if self._failed_on:
                self.ending.failed_at = i
                break
        await asyncio.gather(*map(self._bow, list(self.parties)))
        # Again, since a step may have shown what only a later one made a secret.
        self.ending.results = self._trace.mask(self.ending.results)
        self.ending.failure = self._trace.mask(self.ending.failure)
        for track in self._trace.tracks:
            if self._failed_on and not track.failure:
                track.status = "cancelled"

    async def _cue(self, host: str, i: int, beat: Beat, cued: list[str], whole: Deadline) -> None:
        ask = {"op": "beat", "beat": i, "read": dict(self._read), "shown": list(self.ending.shown)}
        try:
            said = await self.parties[host].do(ask, whole, self._ctx.progress)
        except PodiumError as error:
            self._lose(host, next(name for name in beat if name in self.casts[host]), error)
        else:
            self._note(host, said)
        if self._failed_on in self.casts[host]:
            others = (self.parties[h] for h in cued if h != host and h in self.parties)
            await asyncio.gather(*map(self._call_off, others))

    def _note(self, host: str, said: Json) -> None:
        self._read |= said["read"]
        self.ending.shown |= said["shown"]
        for name in said["read"].keys() - said["shown"].keys():
            self._trace.mask.add(name, said["read"][name])
        for step in said["steps"]:
            self._numbers[host].append(number := len(self.ending.results))
            self.ending.results.append({**step, "i": number})
        self._failed_on = self._failed_on or said["failedOn"]

    def _lose(self, host: str, on: str, error: PodiumError) -> None:
        del self.parties[host]
        for name in self.casts[host]:
            with self._trace.track(name, None) as track:
                track.udid = self._udids[name]
                track.fail(failure_keys(error))
        self._failed_on = self._failed_on or on
        if self._failed_on in self.casts[host]:
            self.ending.failure = {"on": self._failed_on, **failure_keys(error)}

    async def _call_off(self, party: Party) -> None:
        with suppress(PodiumError):
            await party.do({"op": "call off"}, Deadline.after(_BOWING_S), self._ctx.progress)

    async def _bow(self, host: str) -> None:
        try:
            ask, deadline = {"op": "bow"}, Deadline.after(_BOWING_S)
            said = await self.parties[host].do(ask, deadline, self._ctx.progress)
        except PodiumError as error:
            self._lose(host, next(iter(self.casts[host])), error)
            return
        numbers = dict(enumerate(self._numbers[host]))
        for track in await absorb(said["trace"], host, self._trace, numbers):
            if track.name == self._failed_on:
                seen: dict[str, Any] = {**said["failure"], **(track.failure or {})}
                seen["screenshot"] = screenshot_of(track)
                self.ending.failure = {"on": track.name} | {
                    key: value for key, value in seen.items() if value is not None
                }
