"""One script across several devices, all of whose turns it holds throughout."""

import asyncio
from collections.abc import AsyncIterator, Collection, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from podium_actors.automation.flow.model import Block, Do, Flow, StepResult
from podium_actors.automation.runs.playing import Player, Recorder
from podium_actors.automation.runs.trace import Trace, Track
from podium_actors.automation.saved.compiler import Compiler, Scope
from podium_actors.automation.saved.templates import wrong_step
from podium_actors.devices.device import Device, Operator
from podium_actors.errors import excerpt
from podium_actors.runtime.deadline import Deadline

# What runs at the same time: for each device's name, its steps in order.
Beat = Mapping[str, Sequence[Do | Block]]


def beats_of(steps: Sequence[Any], names: Collection[str], compiler: Compiler) -> list[Beat]:
    beats: list[Beat] = []
    for i, step in enumerate(steps):
        members: dict[str, list[tuple[str, Any]]] = {}
        for where, member in _members(step, f"steps[{i}]"):
            for name in _devices_of(member, names, where):
                keys = {key: value for key, value in member.items() if key != "on"}
                members.setdefault(name, []).append((where, keys))
        beats.append(_compiled(members, compiler, f"steps[{i}]"))
    return beats


def _members(step: object, where: str) -> Iterator[tuple[str, Any]]:
    if not isinstance(step, dict) or "parallel" not in step:
        yield where, step
        return
    branches = step["parallel"]
    if len(step) > 1 or not isinstance(branches, list) or not branches:
        raise wrong_step(where, "parallel stands alone, and takes a list of steps")
    taken: set[str] = set()
    for b, branch in enumerate(branches):
        if not isinstance(branch, list):
            yield f"{where}.parallel[{b}]", branch
            continue
        # Steps keep their order on a device only, so a branch across two would lose its own.
        on = {repr(member.get("on")) for member in branch if isinstance(member, dict)}
        if len(on) != 1 or on & taken:
            raise wrong_step(f"{where}.parallel[{b}]", "a branch has one device, all to itself")
        taken |= on
        yield from ((f"{where}.parallel[{b}][{n}]", member) for n, member in enumerate(branch))


def _devices_of(step: object, names: Collection[str], where: str) -> list[str]:
    if not isinstance(step, dict):
        raise wrong_step(where, "a step is an object")
    if "parallel" in step:
        raise wrong_step(where, "parallel blocks do not nest")
    on = step.get("on")
    chosen = on if isinstance(on, list) and on else [on]
    if not all(isinstance(name, str) and name in names for name in chosen):
        raise wrong_step(where, f"on must be one of {excerpt(', '.join(names))}, or a list of them")
    return list(dict.fromkeys(map(str, chosen)))


def _compiled(members: Mapping[str, list[tuple[str, Any]]], compiler: Compiler, at: str) -> Beat:
    """What one device reads, another may use only after the block: within it, that is a race."""
    beat, reads, uses = {}, {}, {}
    for name, steps in members.items():
        first = len(compiler.mentions)
        beat[name] = [compiler.node(keys, Scope(), where) for where, keys in steps]
        mentions = compiler.mentions[first:]
        reads[name] = {variable for variable, is_read in mentions if is_read}
        uses[name] = {variable for variable, _ in mentions}
    for name, variables in reads.items():
        if shared := variables & {v for other in uses if other != name for v in uses[other]}:
            raise wrong_step(at, f"{min(shared)} is read on {name} while another device uses it")
    return beat


@asynccontextmanager
async def turns_of(
    devices: Mapping[str, Device], holder: str, deadline: Deadline
) -> AsyncIterator[dict[str, Operator]]:
    """Everyone takes them in the order of their ids, so no two can wait for each other."""
    async with AsyncExitStack() as held:
        yield {
            name: await held.enter_async_context(device.operate(holder, deadline))
            for name, device in sorted(devices.items(), key=lambda entry: entry[1].id)
        }


class _CalledOffError(Exception):
    """Another device's step has failed."""


@dataclass
class Ran:
    on: str
    step: StepResult


class Scenario:
    def __init__(self, compiler: Compiler, player: Player, trace: Trace) -> None:
        self.ran: list[Ran] = []  # in the order in which they began
        self.shown: dict[str, str] = {}
        self.values = dict(compiler.values)
        self.failed_on: str | None = None
        self.failed_at: int | None = None
        self.tracks: dict[str, Track] = {}
        self._env = compiler.given
        self._player = player
        self._trace = trace

    async def run(self, beats: Sequence[Beat], operators: Mapping[str, Operator]) -> None:
        with ExitStack() as open_tracks:
            for name, operator in operators.items():
                opened = self._trace.track(name, operator.device)
                self.tracks[name] = open_tracks.enter_context(opened)
            for i, beat in enumerate(beats):
                await self.play(beat, operators)
                if self.failed_on:
                    self.failed_at = i
                    break
        for track in self.tracks.values():
            if self.failed_on and not track.failure:
                track.status = "cancelled"

    async def play(self, beat: Beat, operators: Mapping[str, Operator]) -> None:
        """The parts of those devices, each of which has a track."""
        async with asyncio.TaskGroup() as group:
            for name, nodes in beat.items():
                if name in operators:
                    group.create_task(self._part(name, nodes, operators[name]))

    async def _part(self, name: str, nodes: Sequence[Do | Block], operator: Operator) -> None:
        with suppress(_CalledOffError):
            flow, recorder = Flow.of_steps(name, nodes), _Part(self, name)
            result = await self._player.telling(name).record(operator, flow, self._env, recorder)
            if not result.passed:
                self.failed_on = self.failed_on or name


class _Part(Recorder):
    """Numbers steps across all devices, and lets none begin once the scenario has failed."""

    of_a_part = True

    def __init__(self, scenario: Scenario, name: str) -> None:
        super().__init__(scenario.tracks[name], scenario.values)
        self.shown = scenario.shown
        self._scenario = scenario
        self._name = name
        self._numbers: dict[int, int] = {}

    def number(self, step: StepResult) -> int:
        return self._numbers[step.i]

    async def before(self, operator: Operator, step: StepResult) -> None:  # noqa: ARG002
        if self._scenario.failed_on not in (None, self._name):
            raise _CalledOffError
        self._numbers[step.i] = len(self._scenario.ran)
        self._scenario.ran.append(Ran(self._name, step))

    async def after(self, operator: Operator, step: StepResult) -> None:
        # At once, not after the evidence. Only a Maestro step (file:line) may yet be excused.
        if not step.passed and step.where.endswith("]"):
            self._scenario.failed_on = self._scenario.failed_on or self._name
        await super().after(operator, step)
