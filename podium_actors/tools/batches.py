"""Many steps in one call."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator

from podium_actors.automation.batch import run_in_order
from podium_actors.automation.reports import Acted
from podium_actors.automation.runs.evidence import EVIDENCE_S, screenshot_of
from podium_actors.automation.runs.plain_steps import traced
from podium_actors.automation.runs.step_logs import StepLogs, attach_logs
from podium_actors.automation.runs.trace import Trace, Track, tracing
from podium_actors.automation.saved.project import load_project
from podium_actors.automation.steps import READ_GRACE_S, InputFile, Watched
from podium_actors.automation.vocabulary import AnyStep
from podium_actors.devices.device import Operator
from podium_actors.formats.short_steps import is_short
from podium_actors.runtime.threads import preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Backgroundable, Done, Effect, OnDevice, Toolset
from podium_actors.tools.step_rows import SHORTENED, fitted

MAX_STEPS = 200
# Until its includes are read, nobody knows how long a flow may take. Each step has its own limit.
LONGEST_FLOW_S = 6 * 3600.0
tools = Toolset("flows")


class Written(list[Any]):
    """Steps that mean something only within a project, so the handler checks them."""


def _unless_written(
    steps: object, check: ValidatorFunctionWrapHandler, info: ValidationInfo
) -> object:
    if isinstance(steps, list) and 0 < len(steps) <= MAX_STEPS:
        named = any(info.data.get(key) is not None for key in ("env", "project"))
        ours = any(isinstance(s, dict) and s.get("action") in ("flow", "read") for s in steps)
        if named or ours or any(map(is_short, steps)):
            return Written(steps)
    return check(steps)


class RunSteps(Backgroundable, OnDevice):
    env: dict[str, str] | None = None
    project: InputFile | None = None
    steps: Annotated[
        list[AnyStep], Field(min_length=1, max_length=MAX_STEPS), WrapValidator(_unless_written)
    ]
    bundle_id: str | None = None
    snapshot: bool = Field(default=False, description="Return what changed in all")
    logs: bool = False
    stop_on_error: bool = True
    step_delay_ms: int = Field(0, ge=0, le=10_000)

    def time_limit_s(self, default_s: float) -> float:
        if isinstance(self.steps, Written):
            return default_s
        # The wait for the turn counts too, and must not be cut short by a brief first step.
        first = self.steps[0]
        return first.time_limit_s(default_s) + (default_s if first.action == "waitMs" else 0)

    def overtime_s(self, default_s: float) -> float:
        if isinstance(self.steps, Written):
            return LONGEST_FLOW_S
        later = sum(s.time_limit_s(default_s) + self.step_delay_ms / 1000 for s in self.steps[1:])
        watching = sum(s.overtime_s(default_s) for s in self.steps) + self.snapshot * READ_GRACE_S
        return later + watching + EVIDENCE_S


class StepsResult(Acted, Done):
    backend: str
    total: int
    ran: int
    failed_at_index: int | None
    results: list[dict[str, Any]]
    screenshot: str | None = None
    trace: str | None = None
    next: list[str] | None = None


@tools.tool(Effect.ACTS)
async def run_steps(args: RunSteps, ctx: Context) -> StepsResult:
    """Runs steps in order, with no other call's action in between.

    tap(x,y), tapText(text|id), type(text), key(key), swipe(direction), waitFor, assertVisible and
    assertNotVisible(text|id), waitMs(ms), screenshot. Options are those of the single tools.
    """
    if isinstance(args.steps, Written):
        return await _run_written(args, ctx)
    pace = ctx.pace(stop_on_error=args.stop_on_error, step_delay_s=args.step_delay_ms / 1000)
    exclude = await _excluded_logs(args, ctx)

    async def act(operator: Operator) -> StepsResult:
        logs = StepLogs(operator, exclude) if args.logs else None
        with trace.track("steps", operator.device) as track:
            run_one = traced(track, ctx.services, logs.end_step if logs else None)
            results = await run_in_order(operator, args.steps, run_one, pace)
        attach_logs(results, track, logs)
        return _result(results, len(args.steps), operator, track)

    async with tracing(ctx.host, "run_steps", hurry=True) as trace:
        result = await ctx.act(args.udid, Watched(snapshot=args.snapshot), act)
        _fit(result, trace)
    result.trace = trace.path
    return result


async def _run_written(args: RunSteps, ctx: Context) -> StepsResult:
    await preload("podium_actors.tools.flows.loading")
    from podium_actors.automation.runs import playing  # noqa: PLC0415 - start-up is timed
    from podium_actors.tools.flows import loading  # noqa: PLC0415

    compiler = await loading.compiler_for(ctx, args.project, args.env, bundle_id=args.bundle_id)
    program = await loading.compiled(compiler, lambda: compiler.of_steps("steps", args.steps))
    pace = ctx.pace(stop_on_error=args.stop_on_error, step_delay_s=args.step_delay_ms / 1000)
    player, exclude = playing.Player(ctx.services, pace), await _excluded_logs(args, ctx)

    async def act(operator: Operator) -> StepsResult:
        logs = StepLogs(operator, exclude) if args.logs else None
        with trace.track("steps", operator.device) as track:
            recorder = playing.Recorder(
                track, dict(program.values), logs.end_step if logs else None
            )
            done = await player.record(operator, program.flow, program.env, recorder)
        results = [playing.step_keys(step, trace.mask) for step in done.steps]
        attach_logs(results, track, logs)
        result = _result(results, max(compiler.steps, len(results)), operator, track)
        if not result.ok:
            result.snapshot = await playing.screen_as_seen(track, operator)
        return result

    async with tracing(ctx.host, "run_steps", compiler.mask, hurry=True) as trace:
        result = await ctx.act(args.udid, Watched(snapshot=args.snapshot), act)
        result.snapshot, result.toast, result.crash = trace.mask(
            [result.snapshot, result.toast, result.crash]
        )
        _fit(result, trace)
    result.trace = trace.path
    return result


def _fit(result: StepsResult, trace: Trace) -> None:
    beside = [result.snapshot, result.toast, result.crash, result.screenshot]
    if (rows := fitted(result.results, beside)) is not result.results:
        result.results, result.next = rows, [f"{SHORTENED} The trace has all."]
        trace.hurry = False


async def _excluded_logs(args: RunSteps, ctx: Context) -> Sequence[str]:
    if not args.logs:
        return ()
    return (await load_project(ctx.host.settings, args.project)).config.logs.exclude_subsystems


def _result(
    results: list[dict[str, Any]], total: int, operator: Operator, track: Track
) -> StepsResult:
    failed_at = next((result["i"] for result in results if not result["ok"]), None)
    backends = (result["backend"] for result in results if "backend" in result)
    read = operator.device.stillness.latest
    return StepsResult(
        status="ok" if failed_at is None else "failed",
        ok=failed_at is None,
        backend=next(backends, read.backend if read else "none"),
        total=total,
        ran=len(results),
        failed_at_index=failed_at,
        results=results,
        screenshot=screenshot_of(track),
    )
