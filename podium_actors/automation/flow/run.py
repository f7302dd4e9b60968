"""Running a flow within one turn. Each of its steps goes through `batch.perform`."""

import asyncio
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.basic_steps import Step
from podium_actors.automation.batch import FATAL, OwnStep, Pace, perform
from podium_actors.automation.flow.delegate import delegated, run_in_maestro
from podium_actors.automation.flow.model import (
    AbortError,
    Block,
    Do,
    Flow,
    FlowResult,
    StepResult,
    Watcher,
)
from podium_actors.automation.flow.stage import Stage
from podium_actors.automation.steps import READ_GRACE_S
from podium_actors.automation.witness import Deed, doing
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline, now

MAX_STEPS_RUN = 10_000


@dataclass(frozen=True, kw_only=True)
class Setting:
    """How one run differs from another."""

    env: Mapping[str, str] = field(default_factory=dict)  # for `${NAME}`
    placeholders: Mapping[str, str] = field(default_factory=dict)  # for `{{ name }}`
    watcher: Watcher = field(default_factory=Watcher)
    deadline: Deadline | None = None  # of the whole; each step has its own as well
    is_a_part: bool = False  # of a longer script, so its mocks last until the turn ends


async def run(
    operator: Operator, flow: Flow, around: Surroundings, pace: Pace, setting: Setting | None = None
) -> FlowResult:
    """A failed step is a result. Raises only before the first step, if Maestro is missing."""
    setting = setting or Setting()
    variables = ChainMap(cast("dict[str, str]", setting.placeholders), dict(setting.env))
    deed = Deed("flow", subject=flow.name, path=flow.path, variables=variables)
    with doing(operator, deed):
        result = await _run(operator, flow, around, pace, setting)
        deed.passed, deed.opaque = result.passed, not result.native
    return result


async def _run(
    operator: Operator, flow: Flow, around: Surroundings, pace: Pace, setting: Setting
) -> FlowResult:
    if delegated(flow, around):
        whole = operator.until(setting.deadline) if setting.deadline else operator
        return await run_in_maestro(whole, flow, around, setting.env, setting.watcher)
    environ = around.host.settings.environ
    env = {
        **{name: value for name, value in environ.items() if name.startswith("MAESTRO_") and value},
        "MAESTRO_SHARD_ID": "1",
        "MAESTRO_SHARD_INDEX": "0",
        "MAESTRO_FILENAME": flow.path.stem if flow.path else flow.name,
        "MAESTRO_DEVICE_UDID": operator.device.id,
        **setting.env,
    }
    stage = Stage(around, operator.device, env, setting.placeholders)
    own = operator if setting.is_a_part else replace(operator, leftovers=stage.leftovers)
    running = _Run(own, stage, pace, setting)
    async with stage.leftovers:
        await running.node(flow.root)
    return FlowResult(
        flow=flow,
        steps=running.results,
        duration_ms=running.elapsed_ms,
        values=stage.values,
        output="\n".join(stage.scripts.logged),
    )


class _Run:
    """Its methods return whether what they ran has passed."""

    def __init__(self, operator: Operator, stage: Stage, pace: Pace, setting: Setting) -> None:
        self.results: list[StepResult] = []
        self._operator = operator
        self._stage = stage
        self._pace = pace
        self._watcher = setting.watcher
        self._deadline = setting.deadline
        self._began = now()
        self._visits = 0
        self._aborted = False

    @property
    def elapsed_ms(self) -> int:
        return round((now() - self._began) * 1000)

    async def node(self, node: Do | Block) -> bool:
        if isinstance(node, Do):
            return await self._step(node)
        first = len(self.results)
        try:
            passed = await self._rounds(node)
        except PodiumError as error:
            return await self._finish(await self._begin(node), node, error)
        if passed or self._aborted or not node.optional:
            return passed
        for result in self.results[first:]:
            result.status = result.status if result.passed else "warned"
        return True

    async def _step(self, node: Do) -> bool:
        result = await self._begin(node)
        try:
            await self._checkpoint()
            if await self._applies(node):
                step: Step | OwnStep = await self._stage.built(node.step)
                operator = self._within(step.time_limit_s(self._pace.default_s))
                result.report = await perform(operator, step, self._stage)
                result.status = "warned" if "warning" in result.report else "passed"
            else:
                result.status = "skipped"
        except PodiumError as error:
            return await self._finish(result, node, error)
        return await self._finish(result, node)

    async def _rounds(self, block: Block) -> bool:
        times, rounds = await self._stage.built(block.times), 0
        while (times is None or rounds < times) and await self._applies(block):
            if not await self._tries(block):
                return False
            rounds += 1
        if not rounds:
            result = await self._begin(block)
            result.status = "skipped"
            await self._finish(result, block)
        return True

    async def _tries(self, block: Block) -> bool:
        for _ in range(await self._stage.built(block.retries)):
            first = len(self.results)
            if (passed := await self._once(block)) or self._aborted:
                return passed
            for result in self.results[first:]:
                result.status = result.status if result.passed else "retried"
        return await self._once(block)

    async def _once(self, block: Block) -> bool:
        await self._checkpoint()
        with self._stage.scope():
            for env in block.env:
                self._stage.env.update(await self._stage.filled(dict(env)))
            passed = await self._in_order(block.on_start) and await self._in_order(block.body)
            return not self._aborted and await self._in_order(block.on_complete) and passed

    async def _in_order(self, nodes: Sequence[Do | Block]) -> bool:
        passed = True
        for node in nodes:
            passed = await self.node(node) and passed
            if self._aborted or (not passed and self._pace.stop_on_error):
                return False
        return passed

    async def _applies(self, node: Do | Block) -> bool:
        condition = await self._stage.built(node.when)
        if condition is None:
            return True
        operator = self._within(condition.time_limit_s(self._pace.default_s))
        return await condition.holds(operator, self._stage)

    async def _checkpoint(self) -> None:
        """Also lets a cancellation in, where a loop holds nothing that waits."""
        await asyncio.sleep(self._pace.step_delay_s if self._visits > 1 else 0)
        self._visits += 1
        if self._deadline and self._deadline.passed:
            raise _out_of_time()
        if self._visits > MAX_STEPS_RUN:
            raise AbortError(
                Code.COMMAND_FAILED,
                f"The flow has run {MAX_STEPS_RUN:,} steps and rounds, which is the limit.",
                "Give its repeat a number of times, or a condition that ends.",
            )

    def _within(self, seconds: float) -> Operator:
        own = Deadline.after(seconds)
        return self._operator.until(min(own, self._deadline or own))

    async def _begin(self, node: Do | Block) -> StepResult:
        result = StepResult(
            i=len(self.results), action=node.action, name=node.title, where=node.where
        )
        self.results.append(result)
        self._pace.progress(f"step {result.i + 1}: {node.action}")
        await self._watcher.before(self._operator.until(Deadline.after(READ_GRACE_S)), result)
        result.at_ms = self.elapsed_ms
        return result

    async def _finish(
        self, result: StepResult, node: Do | Block, error: PodiumError | None = None
    ) -> bool:
        result.duration_ms = self.elapsed_ms - result.at_ms
        if error:
            late = error.code is Code.TIMEOUT and self._deadline and self._deadline.passed
            self._aborted |= isinstance(error, AbortError) or error.code in FATAL
            result.error = _out_of_time() if late else error
            result.status = "warned" if node.optional and not self._aborted else "failed"
        await self._watcher.after(self._operator.until(Deadline.after(READ_GRACE_S)), result)
        return result.passed


def _out_of_time() -> AbortError:
    return AbortError(
        Code.TIMEOUT, "The flow's time ran out.", "Raise timeoutMs, and run it in the background."
    )
