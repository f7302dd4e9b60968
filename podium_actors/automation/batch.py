"""Running steps in order, within one turn."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from podium_actors.automation import gestures, screenshots
from podium_actors.automation.oracle import look
from podium_actors.automation.reports import Paused, Report
from podium_actors.automation.steps import Drag, Entry, Look, PauseStep, Press, Step, Touch
from podium_actors.automation.text_entry import enter_text
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host

# After these the device is gone, hung or in an unknown state, so going on would be guesswork.
_FATAL = (
    Code.TIMEOUT,
    Code.TURN_LOST,
    Code.OUTCOME_UNKNOWN,
    Code.DEVICE_NOT_FOUND,
    Code.DEVICE_UNAVAILABLE,
    Code.CANCELLED,
)


async def perform(operator: Operator, step: Step, host: Host) -> Report:  # noqa: PLR0911 - one a step
    match step:
        case Touch():
            return await gestures.touch(operator, step)
        case Entry():
            return await enter_text(operator, step)
        case Press():
            return await gestures.press(operator, step)
        case Drag():
            return await gestures.swipe(operator, step)
        case Look():
            return await look(operator, step)
        case PauseStep():
            await asyncio.sleep(step.ms / 1000)
            return Paused(ms=step.ms)
    picture = await screenshots.photograph(operator)
    return await screenshots.save(picture, step.save_to, host.artifacts, operator.device.id)


@dataclass(frozen=True)
class Batch:
    steps: Sequence[Step]
    stop_on_error: bool = True
    step_delay_s: float = 0.0

    async def run(
        self, operator: Operator, host: Host, progress: Callable[[str], None]
    ) -> list[dict[str, Any]]:
        """The first step keeps the operator's deadline; each later one gets its own."""
        results: list[dict[str, Any]] = []
        for i, step in enumerate(self.steps):
            if i:
                await asyncio.sleep(self.step_delay_s)
                limit_s = step.time_limit_s(host.settings.timeout_ms / 1000)
                operator = operator.until(Deadline.after(limit_s))
            progress(f"step {i + 1} of {len(self.steps)}: {step.action}")
            head = {"i": i, "action": step.action}
            try:
                report = (await perform(operator, step, host)).as_json()
            except PodiumError as error:
                results.append({**head, "ok": False, **failure_keys(error)})
                if self.stop_on_error or error.code in _FATAL:
                    break
            else:
                if step.action == "tap":
                    report["at"] = report["tappedAt"]  # podium's name for it in this step
                results.append({**head, "ok": True, **report})
        return results


def failure_keys(error: PodiumError) -> dict[str, Any]:
    keys = {"code": error.code.value, "error": error.message, "remediation": error.remediation}
    return {**keys, "candidates": list(error.candidates)} if error.candidates else keys
