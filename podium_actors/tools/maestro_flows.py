"""Running Maestro's flows. The compiler loads on first use."""

import re
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from podium_actors.automation.steps import InputFile
from podium_actors.devices.device import Operator
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload, preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Backgroundable, Done, Effect, OnDevice, Toolset
from podium_actors.tools.paging import Page

if TYPE_CHECKING:
    from podium_actors.automation.flow.maestro.workspace import Suite
    from podium_actors.automation.flow.model import Flow, FlowResult

USUAL_FLOW_MS = 120_000
MAX_FLOW_MS = 6 * 3_600_000
_WIND_DOWN_S = 15.0  # for the evidence of a failure, and a recording's file
tools = Toolset("flows")


def _variable_names(env: dict[str, str]) -> dict[str, str]:
    if not all(re.fullmatch(r"[^=\s\0-][^=\0]*", name) for name in env):
        raise ValueError("has a name that is empty, begins with - or holds =")
    return env


class RunFlow(Backgroundable, OnDevice):
    udid: str = ""
    yaml: str | None = None
    files: list[InputFile] | None = Field(None, min_length=1, max_length=2000)
    dir: InputFile | None = None
    include_tags: list[str] | None = None
    exclude_tags: list[str] | None = None
    env: Annotated[dict[str, str], AfterValidator(_variable_names)] | None = None
    timeout_ms: int = USUAL_FLOW_MS
    dry_run: bool = False
    cursor: str | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if not self.cursor and sum(map(bool, (self.yaml, self.files, self.dir))) != 1:
            raise ValueError("exactly one of yaml, files and dir is needed")
        if not (self.udid or self.dry_run or self.cursor):
            raise ValueError("udid is required, except for a dry run")
        return self

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        # podium puts no bounds on this one, so every value must stay valid.
        return min(self.timeout_ms if self.timeout_ms > 0 else USUAL_FLOW_MS, MAX_FLOW_MS) / 1000

    def overtime_s(self, default_s: float) -> float:  # noqa: ARG002 - as above
        return _WIND_DOWN_S


class FlowsRun(Done):
    passed: bool | None = None
    steps: list[dict[str, Any]] | None = None
    retries: int | None = None
    duration_ms: int | None = None
    raw_output: str | None = None
    native: bool | None = None
    flows: list[dict[str, Any]] | None = None
    output: dict[str, Any] | None = None
    warnings: list[str] | None = None
    total: int | None = None  # of the list that is paged
    next_cursor: str | None = None


@tools.tool(Effect.ACTS)
async def run_flow(args: RunFlow, ctx: Context) -> FlowsRun:
    """Runs Maestro flows: one of yaml, files, dir. dryRun only checks them."""
    if args.cursor:
        return _next_page(args.cursor, ctx)
    suite = await load_suite(args, ctx)
    if args.dry_run:
        return _dry_run(suite, ctx)
    from podium_actors.automation.flow.delegate import require_runnable  # noqa: PLC0415 - loaded
    from podium_actors.tools.flow_results import summary  # noqa: PLC0415 - as above

    flows = suite.flows
    for flow in flows:
        await require_runnable(flow, ctx.services)
    results: list[FlowResult] = []
    async with ctx.operate(args.udid) as operator:
        for position, flow in enumerate(flows):
            if suite.goes_on(position, results):
                results.append(await _play(operator, flow, args, ctx))
    return FlowsRun.model_validate(summary(flows, results, ctx.services.pages))


async def _play(operator: Operator, flow: "Flow", args: RunFlow, ctx: Context) -> "FlowResult":
    from podium_actors.automation.flow.run import Setting, run  # noqa: PLC0415 - loaded

    setting = Setting(env=args.env or {}, deadline=ctx.deadline)
    return await run(operator, flow, ctx.services, ctx.pace(stop_on_error=True), setting)


async def load_suite(args: RunFlow, ctx: Context) -> "Suite":
    await preload("podium_actors.tools.flow_results")
    from podium_actors.automation.flow.maestro import workspace  # noqa: PLC0415 - loaded

    def load() -> "Suite":
        settings = ctx.host.settings
        if args.yaml:
            return workspace.load_text(args.yaml, settings)
        if args.files:
            return workspace.load_files([user_path(file) for file in args.files], settings)
        tags = args.include_tags or (), args.exclude_tags or ()
        return workspace.load_folder(user_path(args.dir or ""), settings, *tags)

    return await offload(load, owner="flows")


def _dry_run(suite: "Suite", ctx: Context) -> FlowsRun:
    from podium_actors.tools.flow_results import verdict_on  # noqa: PLC0415 - loaded

    sound = not any(entry.error for entry in suite.entries)
    rows = [verdict_on(entry, ctx.services) for entry in suite.entries]
    page = ctx.services.pages.first("flows", rows, key="flows", ok=sound)
    return _paged(page)


def _next_page(cursor: str, ctx: Context) -> FlowsRun:
    return _paged(ctx.services.pages.follow("flows", cursor))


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
