"""One verdict from a flow, assertions, crash reports and Metro's logs and requests."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, Self

from pydantic import Field, model_validator

from podium_actors.automation.acting.oracle import look, via
from podium_actors.automation.intent.steps import Assertion
from podium_actors.automation.steps import READ_GRACE_S
from podium_actors.devices.capabilities import CrashRecord
from podium_actors.devices.crashes import find_crashes
from podium_actors.devices.device import Observer, Operator
from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.threads import offload, preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset
from podium_actors.tools.flows.forms import USUAL_FLOW_MS
from podium_actors.tools.step_rows import SHORTENED, fitted

if TYPE_CHECKING:
    from podium_actors.automation.flow.model import Flow

MAX_ASSERTIONS = 1_000
_CHECK_S = 20.0
_VERDICTS = (Code.ASSERTION_FAILED, Code.UNVERIFIABLE, Code.UNREADABLE)
tools = Toolset("assertions")


class Validate(OnDevice):
    assertions: list[Assertion] | None = Field(None, max_length=MAX_ASSERTIONS)
    bundle_id: str | None = None
    metro_port: int = Field(8081, ge=1, le=65535)
    since_seconds: int = Field(120, ge=1, le=3600)
    check_crashes: bool = True
    check_network: bool = True
    check_logs: bool = True
    flow: str | None = None

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        checks = (self.check_crashes, self.check_network, self.check_logs)
        if not (self.assertions or self.flow or any(checks)):
            raise ValueError("with no assertions, flow or check, there is nothing to validate")
        return self

    def overtime_s(self, default_s: float) -> float:
        looks = len(self.assertions or ()) * (3 + max(default_s, READ_GRACE_S))
        return bool(self.flow) * USUAL_FLOW_MS / 1000 + looks + 3 * _CHECK_S


class Validated(Done):
    assertions: list[dict[str, Any]]
    auto_checks: list[dict[str, Any]]
    flow: dict[str, Any] | None
    next: list[str] | None


@tools.tool(Effect.ACTS)
async def validate_flow(args: Validate, ctx: Context) -> Validated:
    """Runs flow (Maestro YAML), then checks assertions, crashes and Metro's errors."""
    flow = await _compiled(args.flow, ctx) if args.flow else None
    await preload("podium_actors.automation.inside.metro_checks")
    from podium_actors.automation.inside.metro_checks import MetroWatch  # noqa: PLC0415 - loaded

    began, services, ran = now(), ctx.services, None
    metro = MetroWatch(
        services.metro,
        services.directory,
        args.udid,
        args.metro_port,
        args.bundle_id,
        look_back_s=0 if flow else args.since_seconds,
    )
    # The turn lasts through the assertions, so that they judge what the flow left.
    async with ctx.operate(args.udid) if flow else nullcontext(await ctx.observe(args.udid)) as on:
        if args.check_logs or args.check_network:
            await metro.begin(Deadline.after(_CHECK_S))
        if flow and isinstance(on, Operator):
            ran = await _run(on, flow, ctx)
        assertions = [await _judge(on, assertion, ctx) for assertion in args.assertions or ()]
    findings = await metro.finish(
        Deadline.after(_CHECK_S), logs=args.check_logs, network=args.check_network
    )
    checks = [await _crashes(args, ctx, began)] if args.check_crashes else []
    checks += [_check(f.name, f.detail, ok=f.ok, skipped=f.skipped) for f in findings]
    ok = all([*(a["pass"] for a in assertions), *(c["ok"] for c in checks), not ran or ran["ok"]])
    rows = fitted(assertions, [checks, ran])
    return Validated(
        status="ok" if ok else "failed",
        ok=ok,
        assertions=rows,
        auto_checks=checks,
        flow=ran,
        next=None if rows is assertions else [SHORTENED],
    )


async def _compiled(text: str, ctx: Context) -> "Flow":
    await preload("podium_actors.tools.flows.results")
    from podium_actors.automation.flow.delegate import require_runnable  # noqa: PLC0415 - loaded
    from podium_actors.automation.flow.maestro.compiler import compile_text  # noqa: PLC0415

    flow = await offload(lambda: compile_text(text, ctx.host.settings), owner="flows")
    await require_runnable(flow, ctx.services)
    return flow


async def _run(operator: Operator, flow: "Flow", ctx: Context) -> dict[str, Any]:
    from podium_actors.automation.flow.run import Setting, run  # noqa: PLC0415 - loaded

    setting = Setting(deadline=Deadline.after(USUAL_FLOW_MS / 1000))
    result = await run(operator, flow, ctx.services, ctx.pace(stop_on_error=True), setting)
    keys = {"ok": result.passed, "ran": len(result.steps), "durationMs": result.duration_ms}
    return {**keys, "failure": result.failure.as_json()} if result.failure else keys


async def _judge(observer: Observer, assertion: Assertion, ctx: Context) -> dict[str, Any]:
    step = assertion.within(None)
    limit = Deadline.after(step.time_limit_s(ctx.host.settings.timeout_ms / 1000))
    named = assertion.model_dump(include={"text", "selector"}, exclude_none=True)
    head: dict[str, Any] = {"kind": assertion.kind} | {k: excerpt(v, 100) for k, v in named.items()}
    try:
        seen = await look(observer.until(limit), step)
    except PodiumError as error:
        if error.code not in _VERDICTS:
            raise
        told, read = error.code is Code.ASSERTION_FAILED, observer.device.stillness.latest
        rung = "webview-dom" if assertion.selector else via(read) if read else "none"
        verdict = {"pass": False, "via": rung if told else "none", "verifiable": told}
        return {**head, **verdict, "detail": excerpt(error.message, 160)}
    return {**head, "pass": True, "via": seen.via, "verifiable": True}


async def _crashes(args: Validate, ctx: Context, began: float) -> dict[str, Any]:
    try:
        found = await find_crashes(
            args.udid, ctx.services.directory, ctx.host.settings, Deadline.after(_CHECK_S)
        )
    except PodiumError as error:
        lacking = error.code is Code.UNSUPPORTED
        return _check("crashes", error.message, ok=lacking, skipped=lacking)
    window_s = args.since_seconds + now() - began
    fresh = [r for r in found.records if r.age_s <= window_s and _of_app(r, args.bundle_id)]
    if fresh:
        named = (f"{r.process}: {r.crash.headline} (crash_get {r.id})" for r in fresh[:3])
        return _check("crashes", f"{len(fresh)} found. {' | '.join(named)}", ok=False)
    return _check("crashes", " ".join([f"None in {args.since_seconds} s.", *found.gaps]), ok=True)


def _of_app(record: CrashRecord, bundle_id: str | None) -> bool:
    """An Android app's further processes are named `package:name`."""
    return not bundle_id or bundle_id in (record.crash.bundle_id, record.process.partition(":")[0])


def _check(name: str, detail: str, *, ok: bool, skipped: bool = False) -> dict[str, Any]:
    keys = {"name": name, "ok": ok, "detail": excerpt(detail, 700)}
    return {**keys, "skipped": True} if skipped else keys
