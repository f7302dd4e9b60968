"""Unity and other game engines, by their own objects."""

from typing import Any

import msgspec
from pydantic import Field

from podium_actors.automation.inside.games import (
    find,
    object_json,
    open_game,
    require_reachable,
    the_one,
)
from podium_actors.automation.steps import MAX_SELECTOR
from podium_actors.errors import invalid
from podium_actors.formats.engine import By
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Result, Toolset
from podium_actors.tools.exports import fitted_value
from podium_actors.tools.paging import Rendered
from podium_actors.web.engine import Method
from podium_actors.web.guard import require_eval

tools = Toolset("engine")

MAX_SWIPE_MS = 30_000
MAX_PARAMETER_BYTES = 100_000


class InGame(OnDevice):
    app_name: str | None = Field(None, max_length=200)
    webview_id: str | None = None


class OnObjects(InGame):
    by: By = "name"
    value: str = Field(min_length=1, max_length=MAX_SELECTOR)


class InspectEngine(OnObjects):
    cursor: str | None = None


class EngineObjects(Result):
    count: int
    total: int
    objects: list[dict[str, Any]]
    backend: str
    next_cursor: str | None = None
    next: list[str] | None = None


@tools.tool(Effect.READS)
async def engine_inspect(args: InspectEngine, ctx: Context) -> EngineObjects:
    """Finds a game's objects through AltTester or window.__podiumEngine. Path //* lists all."""
    if args.cursor:
        page = ctx.services.pages.follow("engine", args.cursor)
    else:
        observer = await ctx.observe(args.udid)
        game = await open_game(observer, ctx.services, args.app_name, args.webview_id)
        found = await find(observer, game, args.by, args.value)
        objects = Rendered(found, object_json, held=len(found))
        page = ctx.services.pages.first("engine", objects, backend=game.in_order[0].name)
    return EngineObjects(
        count=len(page.items),
        total=page.total,
        objects=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints,
        **page.about,
    )


class Played(Done):
    backend: str


class EngineTapped(Played):
    tapped: dict[str, Any]


@tools.tool(Effect.ACTS)
async def engine_tap(args: OnObjects, ctx: Context) -> EngineTapped:
    """Taps the one game object that matches."""
    async with ctx.operate(args.udid) as operator:
        game = await open_game(operator, ctx.services, args.app_name, args.webview_id)
        target = await the_one(operator, game, args.by, args.value)
        require_reachable(target)
        served = await operator.write(game, lambda b: b.tap(target))
    return EngineTapped(backend=served.backend, tapped=object_json(target))


class SwipeInGame(InGame):
    from_x: float
    from_y: float
    to_x: float
    to_y: float
    duration_ms: int = Field(300, ge=1)

    def time_limit_s(self, default_s: float) -> float:
        return default_s + min(self.duration_ms, MAX_SWIPE_MS) / 1000


@tools.tool(Effect.ACTS)
async def engine_swipe(args: SwipeInGame, ctx: Context) -> Played:
    """Swipes in a game, in engine_inspect's coordinates."""
    if args.duration_ms > MAX_SWIPE_MS:
        raise invalid(f"A swipe takes at most {MAX_SWIPE_MS} ms.", "Lower durationMs.")
    start, end = (args.from_x, args.from_y), (args.to_x, args.to_y)
    async with ctx.operate(args.udid) as operator:
        game = await open_game(operator, ctx.services, args.app_name, args.webview_id)
        served = await operator.write(game, lambda b: b.swipe(start, end, args.duration_ms))
    return Played(backend=served.backend)


_ANY_JSON: dict[str, Any] = {"items": {"type": ["string", "number", "boolean", "object"]}}


class CallInGame(OnObjects):
    component: str = Field(min_length=1, max_length=MAX_SELECTOR)
    method: str = Field(min_length=1, max_length=MAX_SELECTOR)
    parameters: list[Any] = Field([], json_schema_extra=_ANY_JSON)
    assembly: str | None = Field(None, max_length=MAX_SELECTOR)


class Returned(Played):
    result: Any
    path: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "result": self.result}  # null, for a void method


@tools.tool(Effect.ACTS)
async def engine_call(args: CallInGame, ctx: Context) -> Returned:
    """Calls a method of a component of the one game object that matches."""
    require_eval(ctx.host.settings, "engine_call")
    if len(msgspec.json.encode(args.parameters)) > MAX_PARAMETER_BYTES:
        raise invalid(f"parameters may take {MAX_PARAMETER_BYTES} bytes as JSON.", "Send less.")
    method = Method(args.component, args.method, args.parameters, args.assembly)
    async with ctx.operate(args.udid) as operator:
        game = await open_game(operator, ctx.services, args.app_name, args.webview_id)
        target = await the_one(operator, game, args.by, args.value)
        served = await operator.write(game, lambda b: b.call(target, method))
    result, path = await fitted_value(served.value, ctx, "engine-call", redact=False)
    return Returned(backend=served.backend, result=result, path=path)
