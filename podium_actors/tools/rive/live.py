"""Live Rive instances, read and driven by name."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from podium_actors.automation.rive.steps import Driven, Name, RiveStep, Text, Value
from podium_actors.runtime.threads import offload
from podium_actors.tools.batches import MAX_STEPS
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset
from podium_actors.tools.rive.access import (
    Entries,
    Paged,
    live_instance,
    observe_permitted,
    paged_keys,
    permit,
)

# The reader and the page's scripts load on first use.
# ruff: noqa: PLC0415

tools = Toolset("rive")


class OnInstance(OnDevice):
    instance: int | str | None = None
    webview_id: str | None = None


class Listing(OnInstance):
    cursor: str | None = None


class RiveInspection(Paged):
    webview_id: str
    instance: int | str
    instances: list[int | str]
    artboard: str
    running: bool
    artboards: list[str]
    state_machines: Entries
    view_model: Entries
    text_runs: Entries
    nested_inputs: Entries
    events: list[str]


@tools.tool(Effect.READS)
async def rive_inspect(args: Listing, ctx: Context) -> RiveInspection:
    """A page's Rive inputs, view model, text runs and events, with values."""
    pages = ctx.services.pages
    if args.cursor:
        page = pages.follow("rive_inspect", args.cursor)
    else:
        observer = await observe_permitted(args.udid, ctx)
        from podium_actors.automation.rive.listings import inspection

        webview_id, live = await live_instance(observer, args.webview_id, args.instance)
        seen = await live.describe()
        controls = await live.controls(seen)
        page = pages.first(
            "rive_inspect",
            await offload(lambda: inspection(seen, controls)),
            webviewId=webview_id,
            instance=seen.instance,
            instances=seen.instances[:50],
            artboard=seen.artboard,
            running=seen.running,
        )
    sections = ("artboards", "stateMachines", "viewModel", "textRuns", "nestedInputs", "events")
    return RiveInspection(**paged_keys(page, *sections))


class OneStep(OnInstance):
    name: Name


class Fire(Driven, OneStep):
    state_machine: Name | None = None


class Set(OneStep):
    value: Value
    state_machine: Name | None = None


class SetText(OneStep):
    value: Text


class RiveDriven(Done):
    name: str
    kind: str
    type: str
    state_machine: str | None
    verified: bool
    via: str | None


class RiveFired(RiveDriven):
    effect: str | None
    note: str | None


class RiveWritten(RiveDriven):
    value: bool | int | float | str
    previous: bool | int | float | str | None
    read_back: bool | int | float | str


async def _step(action: str, args: OneStep, ctx: Context, kind: type[RiveDriven]) -> dict[str, Any]:
    given = args.model_dump(by_alias=True, exclude=set(OnInstance.model_fields))
    await permit(ctx)
    from podium_actors.automation.rive.driving import perform

    async with ctx.operate(args.udid) as operator:
        _, live = await live_instance(operator, args.webview_id, args.instance)
        keys = await perform(operator, live, RiveStep.model_validate({"action": action, **given}))
    return {name: keys.get(name) for name in kind.model_fields.keys() - Done.model_fields.keys()}


@tools.tool(Effect.ACTS)
async def rive_fire(args: Fire, ctx: Context) -> RiveFired:
    """Fires a Rive trigger. verified says if an effect was seen. Nested names: a/b."""
    return RiveFired(**await _step("fire", args, ctx, RiveFired))


@tools.tool(Effect.ACTS)
async def rive_set(args: Set, ctx: Context) -> RiveWritten:
    """Sets a Rive boolean, number, enum or #colour, and reads it back."""
    return RiveWritten(**await _step("set", args, ctx, RiveWritten))


@tools.tool(Effect.ACTS)
async def rive_set_text(args: SetText, ctx: Context) -> RiveWritten:
    """Sets a Rive string or text run, and reads it back."""
    return RiveWritten(**await _step("setText", args, ctx, RiveWritten))


class RiveEvents(Paged):
    count: int
    dropped: int
    events: Entries


@tools.tool(Effect.READS)
async def rive_events(args: Listing, ctx: Context) -> RiveEvents:
    """Takes the Rive events and state changes buffered since the first rive_ call."""
    pages = ctx.services.pages
    if args.cursor:
        page = pages.follow("rive_events", args.cursor)
    else:
        _, live = await live_instance(
            await observe_permitted(args.udid, ctx), args.webview_id, args.instance
        )
        events, dropped = await live.drain()
        page = pages.first("rive_events", _rows("events", events), dropped=dropped)
    return RiveEvents(count=page.total, **paged_keys(page, "events"))


def _rows(key: str, entries: Sequence[object]) -> list[tuple[str, object]]:
    return [(key, entry) for entry in entries]


class Run(Listing):
    steps: Annotated[list[RiveStep], Field(min_length=1, max_length=MAX_STEPS)] | None = None

    @model_validator(mode="after")
    def _has_steps(self) -> Self:
        if (self.steps is None) == (self.cursor is None):
            raise ValueError("give steps, or a cursor alone")
        return self

    def time_limit_s(self, default_s: float) -> float:
        return self.steps[0].time_limit_s(default_s) if self.steps else default_s

    def overtime_s(self, default_s: float) -> float:
        return sum(step.time_limit_s(default_s) for step in (self.steps or [])[1:])


class RiveRan(Paged, Done):
    total: int
    ran: int
    verified: int
    failed_at_index: int | None
    results: Entries
    events: Entries


@tools.tool(Effect.ACTS)
async def rive_run(args: Run, ctx: Context) -> RiveRan:
    """Runs Rive steps in order, until one fails."""
    pages = ctx.services.pages
    if args.steps is None:
        return RiveRan(
            **paged_keys(pages.follow("rive_run", args.cursor or ""), "results", "events")
        )
    await permit(ctx)
    from podium_actors.automation.rive.driving import run

    async with ctx.operate(args.udid) as operator:
        _, live = await live_instance(operator, args.webview_id, args.instance)
        results, events = await run(operator, live, args.steps, ctx.pace(stop_on_error=True))
    ok = results[-1]["ok"]
    page = pages.first(
        "rive_run",
        _rows("results", results) + _rows("events", events),
        status="ok" if ok else "failed",
        ok=ok,
        total=len(args.steps),
        ran=len(results),
        verified=sum(result["verified"] for result in results),
        failedAtIndex=None if ok else len(results) - 1,
    )
    return RiveRan(**paged_keys(page, "results", "events"))
