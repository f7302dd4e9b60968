"""Many steps in one call."""

from functools import partial
from typing import Any

from pydantic import Field

from podium_actors.automation.batch import perform, run_in_order
from podium_actors.automation.steps import Step
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset

MAX_STEPS = 200
tools = Toolset("flows")


class RunSteps(OnDevice):
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)
    bundle_id: str | None = None
    stop_on_error: bool = True
    step_delay_ms: int = Field(0, ge=0, le=10_000)

    def time_limit_s(self, default_s: float) -> float:
        # The wait for the turn counts too, and must not be cut short by a brief first step.
        first = self.steps[0]
        return first.time_limit_s(default_s) + (default_s if first.action == "waitMs" else 0)

    def later_steps_s(self, default_s: float) -> float:
        return sum(s.time_limit_s(default_s) + self.step_delay_ms / 1000 for s in self.steps[1:])


class StepsResult(Done):
    backend: str
    total: int
    ran: int
    failed_at_index: int | None
    results: list[dict[str, Any]]


@tools.tool(Effect.ACTS)
async def run_steps(args: RunSteps, ctx: Context) -> StepsResult:
    """Runs steps in order, with no other call's action in between.

    tap(x,y), tapText(text|id), type(text), key(key), swipe(direction), waitFor, assertVisible and
    assertNotVisible(text|id), waitMs(ms), screenshot. Options are those of the single tools.
    """
    pace = ctx.pace(stop_on_error=args.stop_on_error, step_delay_s=args.step_delay_ms / 1000)
    async with ctx.operate(args.udid) as operator:
        results = await run_in_order(
            operator, args.steps, partial(perform, around=ctx.services), pace
        )
        read = operator.device.stillness.latest
    failed_at = next((result["i"] for result in results if not result["ok"]), None)
    backends = (result["backend"] for result in results if "backend" in result)
    return StepsResult(
        status="ok" if failed_at is None else "failed",
        ok=failed_at is None,
        backend=next(backends, read.backend if read else "none"),
        total=len(args.steps),
        ran=len(results),
        failed_at_index=failed_at,
        results=results,
    )
