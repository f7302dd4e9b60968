"""The bodies of `run_matrix` and `run_scenario`, loaded on first use."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from podium_actors.automation.flow.delegate import require_runnable
from podium_actors.automation.runs.jobs import Job, LocalQueue
from podium_actors.automation.runs.junit import junit_keys, report_pending
from podium_actors.automation.runs.matrix import Matrix
from podium_actors.automation.runs.plan import Plan
from podium_actors.automation.runs.playing import Player, failure_report, step_keys
from podium_actors.automation.runs.scenario import Beat, Scenario, beats_of, turns_of
from podium_actors.automation.runs.table import table_of
from podium_actors.automation.runs.trace import Trace, tracing
from podium_actors.automation.saved.compiler import Compiler
from podium_actors.devices.device import Device
from podium_actors.errors import excerpt, invalid
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.tools.context import Context
from podium_actors.tools.flows.loading import compiled, compiler_for, programs_of, suite_of
from podium_actors.tools.paging import Page
from podium_actors.tools.runs.forms import Played, RunMatrix, RunScenario, Table
from podium_actors.tools.step_rows import SHORTENED, fitted

_SUBJECT = "matrix"
_LOST_SHOWN = 16

Make = Callable[[Plan, list[Job], Player, Trace], Matrix]


async def matrix(args: RunMatrix, ctx: Context) -> Table:
    if args.cursor:
        return _table(ctx.services.pages.follow(_SUBJECT, args.cursor))
    async with report_pending("run_matrix", args.junit):
        return await tabled(args, ctx, Matrix)


async def planned(args: RunMatrix, ctx: Context) -> tuple[Compiler, Plan, list[Job]]:
    udids = _distinct(map(ctx.services.directory.bare, args.udids), "udids")
    compiler = await compiler_for(
        ctx, args.project, args.env, flows_dir=args.dir, bundle_id=args.bundle_id
    )
    plan = await compiled(compiler, lambda: _plan(args, udids, compiler))
    jobs = await compiled(compiler, plan.jobs)
    for program in plan.programs:
        await require_runnable(program.flow, ctx.services, program.values)
    return compiler, plan, jobs


async def tabled(args: RunMatrix, ctx: Context, make: Make) -> Table:
    compiler, plan, jobs = await planned(args, ctx)
    deadline = Deadline.after(args.whole_s)
    began, player = now(), Player(ctx.services, ctx.pace(stop_on_error=True), deadline)
    async with tracing(ctx.host, "run_matrix", compiler.mask) as trace:
        done = make(plan, jobs, player, trace)
        await done.run(LocalQueue(jobs), ctx.call_name, deadline)
    rows = table_of(done.cells.values(), trace.mask)
    counts = Counter(cell.track.status for cell in done.cells.values() if cell.track)
    ok = counts["passed"] == len(done.cells) and not done.not_restored
    compared = len(plan.udids) > 1 and not plan.shard
    lost = {udid: excerpt(trace.mask(e.message), 160) for udid, e in done.lost.items()}
    about: dict[str, Any] = {
        "status": "ok" if ok else "failed",
        "ok": ok,
        "passed_count": counts["passed"],
        "failed_count": counts["failed"] + counts["cancelled"],
        "not_run": counts["skipped"] or None,
        "identical": not any(row.get("differs") for row in rows) if compared else None,
        "duration_ms": round((now() - began) * 1000),
        "lost": dict(list(lost.items())[:_LOST_SHOWN]) or None,
        "not_restored": done.not_restored or None,
        "trace": trace.path,
        **await junit_keys(trace, args.junit),
    }
    return _table(ctx.services.pages.first(_SUBJECT, rows, **about))


def _table(page: Page) -> Table:
    return Table(**page.about, rows=list(page.items), next_cursor=page.next_cursor, next=page.hints)


def _plan(args: RunMatrix, udids: list[str], compiler: Compiler) -> Plan:
    ordered, go_on = 0, True
    if args.steps:
        programs = [compiler.of_steps("steps", args.steps)]
    elif args.flows:
        programs = [compiler.of_name(name) for name in _distinct(args.flows, "flows")]
    else:
        suite = suite_of(args, compiler)
        programs = programs_of(suite, args, compiler)
        ordered, go_on = suite.ordered, suite.continue_on_failure
    return Plan(
        programs=programs,
        udids=udids,
        axes=args.axes or {},
        shard=bool(args.axes) if args.shard is None else args.shard,
        audit=bool(args.axes) if args.audit is None else args.audit,
        app_id=compiler.app_id,
        ordered=ordered,
        continue_on_failure=go_on,
    )


def _distinct(names: Iterable[str], argument: str) -> list[str]:
    counts = Counter(names)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise invalid(f"{argument} has {excerpt(repeated[0], 80)} twice.", "Give each one once.")
    return list(counts)


async def scenario(args: RunScenario, ctx: Context) -> Played:
    async with report_pending("run_scenario", args.junit):
        return await _scenario(args, ctx)


@dataclass
class Ending:
    """How a scenario went."""

    began: float
    results: list[dict[str, Any]]
    shown: dict[str, str]
    failed_at: int | None = None
    failure: dict[str, Any] | None = None


async def scripted(args: RunScenario, ctx: Context) -> tuple[Compiler, list[Beat]]:
    compiler = await compiler_for(ctx, args.project, args.env, bundle_id=args.bundle_id)
    return compiler, await compiled(compiler, lambda: beats_of(args.steps, args.devices, compiler))


async def cast_of(udids: Mapping[str, str], ctx: Context) -> dict[str, Device]:
    directory = ctx.services.directory
    found = await asyncio.gather(*(directory.get(udid, ctx.deadline) for udid in udids.values()))
    _distinct((device.id for device in found), "devices")
    return dict(zip(udids, found, strict=True))


async def _scenario(args: RunScenario, ctx: Context) -> Played:
    compiler, beats = await scripted(args, ctx)
    began, devices = now(), await cast_of(args.devices, ctx)
    player = Player(ctx.services, ctx.pace(stop_on_error=True), Deadline.after(args.whole_s))
    failure = None
    async with (
        tracing(ctx.host, "run_scenario", compiler.mask) as trace,
        turns_of(devices, ctx.call_name, ctx.deadline) as operators,
    ):
        done = Scenario(compiler, player, trace)
        await done.run(beats, operators)
        if on := done.failed_on:
            failure = {"on": on, **await failure_report(done.tracks[on], operators[on])}
    results = [
        {**step_keys(ran.step, trace.mask), "i": i, "on": ran.on} for i, ran in enumerate(done.ran)
    ]
    ending = Ending(began, results, done.shown, done.failed_at, failure)
    return await played(ending, compiler, trace, args)


async def played(ending: Ending, compiler: Compiler, trace: Trace, args: RunScenario) -> Played:
    results, failure = ending.results, ending.failure
    for result in results:
        result.pop("backend", None)
        result.pop("candidates", None)  # `failure` has them
    values = {name: excerpt(value) for name, value in trace.mask(ending.shown).items()}
    rows = fitted(results, [failure, values, args.junit])
    return Played(
        status="failed" if failure else "ok",
        ok=not failure,
        total=max(compiler.steps, len(results)),
        ran=len(results),
        failed_at_index=ending.failed_at,
        failure=failure,
        values=values or None,
        duration_ms=round((now() - ending.began) * 1000),
        results=rows,
        trace=trace.path,
        next=None if rows is results else [f"{SHORTENED} The trace has all."],
        **await junit_keys(trace, args.junit),
    )
