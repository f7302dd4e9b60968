"""Steps on a live instance: each happens at most once, and says whether it was seen to work."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from podium_actors.automation.batch import Pace, run_in_order
from podium_actors.automation.rive.steps import RiveStep
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.ui.text import quoted
from podium_actors.web.rive.live import LiveRive, Outcome, Value

NOT_VERIFIED = "driven, not verified"
_SHOWN_TEXT = 500
_HALTED = "The instance is paused or its page is hidden, so it does not advance."


def clipped(value: Value, limit: int = _SHOWN_TEXT) -> Value:
    return value[: limit - 1] + "…" if isinstance(value, str) and len(value) > limit else value


async def drive(operator: Operator, live: LiveRive, step: Mapping[str, Any]) -> Outcome:
    bounded = live.until(operator.deadline)
    return (await operator.write(operator.driver.pages, lambda _: bounded.drive(step))).value


def doubt(outcome: Outcome) -> str:
    """Why a trigger is not verified."""
    seen = "Only what also comes by itself" if outcome.events or outcome.recurs else "No effect"
    return f"{NOT_VERIFIED}: " + (f"{seen} was seen." if outcome.running else _HALTED)


def failure(step: Mapping[str, Any], outcome: Outcome) -> PodiumError | None:
    """A trigger with no expectation cannot fail: it may have an effect that is only drawn."""
    name, expected = quoted(step["name"]), step.get("expectEvent")
    if outcome.verified or (step["action"] == "fire" and not expected):
        return None
    if expected:
        seen = ", ".join(list(dict.fromkeys(quoted(e["name"]) for e in outcome.events))[:10])
        return PodiumError(
            Code.ASSERTION_FAILED,
            f"{name} was driven, but {quoted(expected)} did not follow within "
            f"{step['timeoutMs']} ms. Seen: {seen or 'nothing'}.",
            "Check the name and the current state, or raise timeoutMs."
            if outcome.running
            else _HALTED,
        )
    wrote, read = (
        json.dumps(clipped(value, 80), ensure_ascii=False)
        for value in (outcome.value, outcome.read_back)
    )
    return PodiumError(
        Code.ASSERTION_FAILED,
        f"{name} was set to {wrote}, but reads {read} after the next frame.",
        "A data binding, an animation or the page overrides it. Set what it is bound to.",
    )


async def perform(operator: Operator, live: LiveRive, step: RiveStep) -> dict[str, Any]:
    wish = step.model_dump(by_alias=True, exclude_none=True)
    outcome = await drive(operator, live, wish)
    if error := failure(wish, outcome):
        raise error
    keys = {key: clipped(value) for key, value in msgspec.structs.asdict(outcome).items()}
    return {**keys, "name": step.name, "note": None if outcome.verified else doubt(outcome)}


async def run(
    operator: Operator, live: LiveRive, steps: Sequence[RiveStep], pace: Pace
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The result of each step that ran, and the events that came during them."""
    outcomes: list[Outcome] = []

    async def run_one(operator: Operator, step: RiveStep) -> dict[str, Any]:
        wish = step.model_dump(by_alias=True, exclude_none=True)
        outcomes.append(outcome := await drive(operator, live, wish))
        if error := failure(wish, outcome):
            raise error
        return {} if outcome.verified else {"note": doubt(outcome)}

    results = await run_in_order(operator, steps, run_one, pace)
    for i, result in enumerate(results):  # a run stops at its first failure, so these line up
        result |= {"name": steps[i].name, "verified": False}
        if i < len(outcomes):
            outcome = outcomes[i]
            keys = {"via": outcome.via, "effect": outcome.effect, "readBack": outcome.read_back}
            result["verified"] = outcome.verified
            result |= {key: clipped(value, 100) for key, value in keys.items() if value is not None}
    return results, [event for outcome in outcomes for event in outcome.events]
