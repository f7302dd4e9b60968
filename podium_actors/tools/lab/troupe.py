"""One host's part in a scenario: it holds its devices' turns, and plays each beat on cue."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Self

from podium_actors.automation.runs.playing import Player, failure_report, step_keys
from podium_actors.automation.runs.scenario import Beat, Scenario, turns_of
from podium_actors.automation.runs.trace import Trace, Track
from podium_actors.automation.saved.compiler import Compiler
from podium_actors.devices.device import Operator
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.tools.context import Context
from podium_actors.tools.lab.line import Hear
from podium_actors.tools.lab.tracks import exported
from podium_actors.tools.lab.wire import Json
from podium_actors.tools.runs import running
from podium_actors.tools.runs.forms import RunScenario

_ELSEWHERE = "\0"  # as the name of the device that failed


class Troupe:
    def __init__(
        self, compiler: Compiler, beats: Sequence[Beat], ctx: Context, whole: Deadline
    ) -> None:
        self.turns = AsyncExitStack()
        self._beats = beats
        self._ctx = ctx
        self._tell: Hear = ctx.progress
        self._trace = Trace(ctx.host, "run_scenario", compiler.mask)
        telling = Context(ctx.services, ctx.call_name, whole, lambda line: self._tell(line))  # noqa: PLW0108
        player = Player(ctx.services, telling.pace(stop_on_error=True), whole)
        self._scenario = Scenario(compiler, player, self._trace)
        self._operators: Mapping[str, Operator] = {}

    @classmethod
    @asynccontextmanager
    async def gathered(cls, args: RunScenario, ctx: Context, _: object) -> AsyncIterator[Self]:
        troupe = cls(*await running.scripted(args, ctx), ctx, Deadline.after(args.whole_s))
        async with troupe.turns:
            yield troupe

    async def do(self, body: Json, deadline: Deadline, tell: Hear) -> Json:
        match body["op"]:
            case "hold":
                await self._hold(body["devices"], deadline)
            case "beat":
                self._tell = tell
                return await self._beat(body)
            case "call off":
                self._scenario.failed_on = self._scenario.failed_on or _ELSEWHERE
            case _:
                return await self._bow()
        return {}

    async def _hold(self, udids: Mapping[str, str], deadline: Deadline) -> None:
        ctx = Context(self._ctx.services, self._ctx.call_name, deadline, self._tell)
        turns = turns_of(await running.cast_of(udids, ctx), ctx.call_name, deadline)
        self._operators = await self.turns.enter_async_context(turns)
        for name, operator in self._operators.items():
            self._scenario.tracks[name] = Track(self._trace, name, operator.device)
        self._trace.tracks += self._scenario.tracks.values()

    async def _beat(self, body: Json) -> Json:
        scenario, mask = self._scenario, self._trace.mask
        scenario.values |= body["read"]
        for name in body["read"].keys() - body["shown"]:
            mask.add(name, body["read"][name])
        first, known = len(scenario.ran), dict(scenario.values)
        await scenario.play(self._beats[body["beat"]], self._operators)
        return {
            "steps": [{**step_keys(ran.step, mask), "on": ran.on} for ran in scenario.ran[first:]],
            "read": {name: v for name, v in scenario.values.items() if known.get(name) != v},
            "shown": scenario.shown,
            "failedOn": scenario.failed_on if scenario.failed_on in self._operators else None,
        }

    async def _bow(self) -> Json:
        scenario, failure = self._scenario, None
        if (on := scenario.failed_on) and on in self._operators:
            failure = await failure_report(scenario.tracks[on], self._operators[on])
        for track in self._trace.tracks:
            track.ended = now()
        await self.turns.aclose()
        return {"failure": failure, "trace": await exported(self._trace)}
