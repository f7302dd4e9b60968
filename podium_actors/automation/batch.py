"""Running steps in order, within one turn."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar, get_args

from pydantic import GetJsonSchemaHandler
from pydantic_core import CoreSchema

from podium_actors.automation.acting import gestures
from podium_actors.automation.acting.effects import Surroundings, observed
from podium_actors.automation.acting.oracle import look
from podium_actors.automation.acting.text_entry import enter_text
from podium_actors.automation.basic_steps import PauseStep, Step
from podium_actors.automation.confinement import confine
from podium_actors.automation.looking import screenshots
from podium_actors.automation.reports import Acted, Paused, Report
from podium_actors.automation.steps import Drag, Entry, Look, Press, Timed, Touch
from podium_actors.automation.trail import trail_of
from podium_actors.devices.device import Operator
from podium_actors.devices.sources import Progress
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline

# After these the device is gone, hung or in an unknown state, so going on would be guesswork.
FATAL = (
    Code.TIMEOUT,
    Code.TURN_LOST,
    Code.OUTCOME_UNKNOWN,
    Code.DEVICE_NOT_FOUND,
    Code.DEVICE_UNAVAILABLE,
    Code.CANCELLED,
)

Gesture = Touch | Entry | Press | Drag


class Runnable(Protocol):
    @property
    def action(self) -> str: ...
    def time_limit_s(self, default_s: float) -> float: ...


S = TypeVar("S", bound=Runnable)


class OwnStep(Timed):
    """A kind of step that brings its own code, so that any module can add one.

    Subclass it with `action: Literal[...]`. To offer it to callers, name it in `vocabulary.py`.
    """

    action: str

    async def perform(self, operator: Operator, around: Surroundings, /) -> Report:
        raise NotImplementedError

    @classmethod
    def __get_pydantic_json_schema__(
        cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        """Lists the action alone: its options are those of a tool, which has listed them."""
        actions = list(get_args(cls.model_fields["action"].annotation))
        listed = {"action": {"type": "string", "enum": actions}}
        return {"type": "object", "properties": listed, "required": ["action"]}


@dataclass(frozen=True)
class Pace:
    default_s: float  # the server's default deadline
    progress: Progress
    stop_on_error: bool = True
    step_delay_s: float = 0.0


async def gesture(operator: Operator, step: Gesture, around: Surroundings) -> Acted:
    """The executor under the single tools and under batches alike."""

    async def act() -> Acted:
        match step:
            case Touch():
                return await gestures.touch(operator, step)
            case Entry():
                return await enter_text(operator, step)
            case Press():
                return await gestures.press(operator, step)
            case Drag():
                return await gestures.swipe(operator, step)

    return await observed(operator, step, around, lambda: trail_of(operator).following(step, act()))


async def perform(operator: Operator, step: Step | OwnStep, around: Surroundings) -> dict[str, Any]:
    await confine(step, around.host.settings)
    report: Report
    if isinstance(step, OwnStep):
        report = await step.perform(operator, around)
    elif isinstance(step, Gesture):
        report = await gesture(operator, step, around)
    elif isinstance(step, Look):
        report = await look(operator, step)
    elif isinstance(step, PauseStep):
        fits = step.ms / 1000 <= operator.deadline.remaining
        await operator.deadline.nap(step.ms / 1000)
        if not fits:
            raise PodiumError(Code.TIMEOUT, "Time ran out during the wait.", "Raise timeoutMs.")
        report = Paused(ms=step.ms)
    else:
        picture = await screenshots.photograph(operator)
        artifacts = around.host.artifacts
        report = await screenshots.save(picture, step.save_to, artifacts, operator.device.id)
    keys = report.as_json()
    # podium has its own name for the point in this step.
    return {**keys, "at": keys["tappedAt"]} if step.action == "tap" else keys


async def run_in_order(
    operator: Operator,
    steps: Sequence[S],
    run_one: Callable[[Operator, S], Awaitable[dict[str, Any]]],
    pace: Pace,
) -> list[dict[str, Any]]:
    """The first step keeps the operator's deadline; each later one gets its own."""
    results: list[dict[str, Any]] = []
    for i, step in enumerate(steps):
        if i:
            await asyncio.sleep(pace.step_delay_s)
            operator = operator.until(Deadline.after(step.time_limit_s(pace.default_s)))
        pace.progress(f"step {i + 1} of {len(steps)}: {step.action}")
        head = {"i": i, "action": step.action}
        try:
            results.append({**head, "ok": True, **await run_one(operator, step)})
        except PodiumError as error:
            results.append({**head, "ok": False, **failure_keys(error)})
            if pace.stop_on_error or error.code in FATAL:
                break
    return results


def failure_keys(error: PodiumError) -> dict[str, Any]:
    keys = {"code": error.code.value, "error": error.message, "remediation": error.remediation}
    return {**keys, "candidates": list(error.candidates)} if error.candidates else keys
