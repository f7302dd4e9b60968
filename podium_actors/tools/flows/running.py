"""The body of `run_flow`, loaded on first use."""

import re
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from podium_actors.automation.flow.delegate import require_runnable
from podium_actors.automation.flow.maestro.workspace import Entry, Suite
from podium_actors.automation.flow.model import Flow, FlowResult
from podium_actors.automation.profiling import profiling
from podium_actors.automation.runs.junit import junit_keys, report_pending
from podium_actors.automation.runs.playing import Player, failure_report, masked
from podium_actors.automation.runs.trace import Trace, Track, masking, tracing
from podium_actors.automation.saved.compiler import Compiler, Program
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload, preload
from podium_actors.tools.context import Context
from podium_actors.tools.flows.forms import FlowsRun, RunFlow
from podium_actors.tools.flows.loading import compiled, compiler_for, programs_of, suite_of
from podium_actors.tools.flows.results import summary, verdict_on
from podium_actors.tools.paging import Page

if TYPE_CHECKING:
    from podium_actors.automation.network.replay import Replay

_PROFILES_SHOWN = 5  # of a suite; its trace has all
_VARIABLE = re.compile(r"\$\{\s*(\w+)\s*\}")


async def run_flow(args: RunFlow, ctx: Context) -> FlowsRun:
    if args.cursor:
        return _paged(ctx.services.pages.follow("flows", args.cursor))
    if args.dry_run:
        return await _dry_run(args, ctx)
    async with report_pending("run_flow", args.junit):
        flows, results, evidence = await _run(args, ctx)
    return FlowsRun.model_validate(summary(flows, results, ctx.services.pages, evidence))


async def _run(args: RunFlow, ctx: Context) -> tuple[list[Flow], list[FlowResult], dict[str, Any]]:
    compiler = await compiler_for(ctx, args.project, args.env, flows_dir=args.dir)
    suite, programs = await compiled(compiler, lambda: _load(args, compiler))
    if not (udid := args.udid or compiler.project.config.udid):
        raise invalid("udid is required.", "Pass it, or set the project's device.")
    for program in programs:
        await require_runnable(program.flow, ctx.services, program.values)
    player = Player(ctx.services, ctx.pace(stop_on_error=True), ctx.deadline)
    async with tracing(ctx.host, "run_flow", compiler.mask) as trace, ctx.operate(udid) as operator:
        replay = await _replay(args, operator, ctx)
        programs = list(map(replay.told, programs)) if replay else programs
        play = partial(_profiled, player, compiler.app_id) if args.profile else player.play
        results = await _in_order(operator, suite, programs, trace, play)
        failed = next((track for track in trace.tracks if track.failure), None)
        seen = await failure_report(failed, operator) if failed else {}
    # The screen is that of the last flow, so it tells nothing of an earlier one's failure.
    shown = ("screenshot", "snapshot") if len(programs) == 1 else ("screenshot",)
    evidence = {key: seen[key] for key in shown if key in seen}
    evidence |= {"trace": trace.path} if trace.path else {}
    evidence |= {"replay": compiler.mask(replay.report())} if replay else {}
    if args.profile:
        by_flow = {track.name: track.metrics for track in trace.tracks[:_PROFILES_SHOWN]}
        evidence["profiling"] = by_flow if len(programs) > 1 else trace.tracks[0].metrics
    evidence |= await junit_keys(trace, args.junit)
    # What a plain Maestro flow hands back in `output` is data, which a mask would spoil.
    of_output = compiler.mask if args.name else compiler.variables
    results = [masked(result, compiler.mask, of_output) for result in results]
    return [program.flow for program in programs], results, evidence


async def _replay(args: RunFlow, operator: Operator, ctx: Context) -> "Replay | None":
    if not args.stubs_dir:
        return None
    await preload("podium_actors.automation.network.replay")
    from podium_actors.automation.network.replay import replaying  # noqa: PLC0415 - seldom needed

    stubs = replaying(operator, ctx.services, user_path(args.stubs_dir), args.stub_server_port)
    return await operator.leftovers.enter_async_context(stubs)


def _load(args: RunFlow, compiler: Compiler) -> tuple[Suite, list[Program]]:
    if not args.name:
        suite = suite_of(args, compiler)
        return suite, programs_of(suite, args, compiler)
    program = compiler.of_name(args.name)
    return Suite([Entry(str(compiler.folder.locate(args.name)), program.flow)]), [program]


async def _profiled(
    player: Player, app_id: str | None, operator: Operator, program: Program, track: Track
) -> FlowResult:
    named = program.flow.app_id and _VARIABLE.sub(
        lambda name: program.env.get(name[1], ""), program.flow.app_id
    )
    async with profiling(operator, named or app_id) as profile:
        result = await player.play(operator, program, track)
        launches = (s for s in result.steps if s.action in ("launch", "launchApp") and s.passed)
        profile.first_launch_step_ms = next((step.duration_ms for step in launches), None)
    track.metrics = profile.metrics
    return result


async def _in_order(
    operator: Operator,
    suite: Suite,
    programs: Sequence[Program],
    trace: Trace,
    play: Callable[[Operator, Program, Track], Awaitable[FlowResult]],
) -> list[FlowResult]:
    results: list[FlowResult] = []
    failures: set[Code] = set()
    for position, program in enumerate(programs):
        with trace.track(program.flow.name, operator.device) as track:
            if suite.goes_on(position, failures):
                results.append(await play(operator, program, track))
                if (step := results[-1].failure) and step.error:
                    failures.add(step.error.code)
            else:
                why = "It was not run, because of an earlier flow's failure."
                track.status, track.failure = "skipped", {"code": Code.CANCELLED, "error": why}
    return results


async def _dry_run(args: RunFlow, ctx: Context) -> FlowsRun:
    compiler = await compiler_for(ctx, args.project, args.env, flows_dir=args.dir)

    def load() -> Suite:
        if not args.name:
            return suite_of(args, compiler)
        path = str(compiler.folder.locate(args.name))
        try:
            with masking(compiler.mask):
                return _load(args, compiler)[0]
        except PodiumError as error:
            return Suite([Entry(path, error=error)])

    suite = await offload(load, owner="flows")
    sound = not any(entry.error for entry in suite.entries)
    rows = [verdict_on(entry, ctx.services) for entry in suite.entries]
    return _paged(ctx.services.pages.first("flows", rows, key="flows", ok=sound))


def _paged(page: Page) -> FlowsRun:
    ok = page.about["ok"]
    listed: dict[str, Any] = {page.about["key"]: list(page.items)}
    return FlowsRun(
        status="ok" if ok else "failed",
        ok=ok,
        total=page.total,
        next_cursor=page.next_cursor,
        **listed,
    )
