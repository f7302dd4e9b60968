"""Tracing a plain list of steps, which needs no flow around it."""

import itertools
from collections.abc import Awaitable, Callable
from typing import Any

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.basic_steps import Step
from podium_actors.automation.batch import OwnStep, failure_keys, perform
from podium_actors.automation.runs.evidence import keep_evidence
from podium_actors.automation.runs.trace import Track
from podium_actors.devices.device import Operator
from podium_actors.errors import PodiumError
from podium_actors.runtime.deadline import now


def traced(
    track: Track, around: Surroundings, ended: Callable[[int], None] | None = None
) -> Callable[[Operator, Step | OwnStep], Awaitable[dict[str, Any]]]:
    numbers = itertools.count()

    async def run_one(operator: Operator, step: Step | OwnStep) -> dict[str, Any]:
        i, began = next(numbers), now()
        head = {"i": i, "action": step.action, "name": step.action}
        try:
            report = await perform(operator, step, around)
        except PodiumError as error:
            track.step({**head, "status": "failed", **failure_keys(error)}, began)
            if not track.failure:
                track.fail({"i": i, "step": step.action, **failure_keys(error)})
                await keep_evidence(track, operator, i, error.code)
            raise
        finally:
            if ended:
                ended(i)
        track.step({**report, **head, "status": "passed"}, began)
        return report

    return run_one
