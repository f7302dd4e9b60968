"""Many steps in one call."""

from functools import partial
from typing import Any

from pydantic import Field

from podium_actors.automation.batch import perform, run_in_order
from podium_actors.automation.reports import Acted
from podium_actors.automation.steps import READ_GRACE_S, Step, Watched
from podium_actors.devices.device import Operator
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset

MAX_STEPS = 200
tools = Toolset("flows")


class RunSteps(OnDevice):
    steps: list[Step] = Field(min_length=1, max_length=MAX_STEPS)
    bundle_id: str | None = None
    snapshot: bool = Field(default=False, description="Return what changed in all")
    stop_on_error: bool = True
    step_delay_ms: int = Field(0, ge=0, le=10_000)

    def time_limit_s(self, default_s: float) -> float:
        # The wait for the turn counts too, and must not be cut short by a brief first step.
        first = self.steps[0]
        return first.time_limit_s(default_s) + (default_s if first.action == "waitMs" else 0)

    def overtime_s(self, default_s: float) -> float:
        later = sum(s.time_limit_s(default_s) + self.step_delay_ms / 1000 for s in self.steps[1:])
        return (
            later + sum(s.overtime_s(default_s) for s in self.steps) + self.snapshot * READ_GRACE_S
        )


class StepsResult(Acted, Done):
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

    async def act(operator: Operator) -> StepsResult:
        run_one = partial(perform, around=ctx.services)
        results = await run_in_order(operator, args.steps, run_one, pace)
        failed_at = next((result["i"] for result in results if not result["ok"]), None)
        backends = (result["backend"] for result in results if "backend" in result)
        read = operator.device.stillness.latest
        return StepsResult(
            status="ok" if failed_at is None else "failed",
            ok=failed_at is None,
            backend=next(backends, read.backend if read else "none"),
            total=len(args.steps),
            ran=len(results),
            failed_at_index=failed_at,
            results=results,
        )

    return await ctx.act(args.udid, Watched(snapshot=args.snapshot), act)
