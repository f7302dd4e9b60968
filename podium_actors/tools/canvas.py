"""What a page draws on a canvas, by its library's own scene graph."""

from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from podium_actors.automation.inside.canvas import LANDING_WAIT_S, Canvas, object_json, tap
from podium_actors.automation.inside.pages import open_page
from podium_actors.automation.steps import MAX_SELECTOR, Action
from podium_actors.errors import excerpt
from podium_actors.formats.redaction import redact_url
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Result, Toolset
from podium_actors.tools.paging import Page, Rendered
from podium_actors.ui.canvas.scene import By, SceneObject
from podium_actors.ui.geometry import Point
from podium_actors.web.guard import require_eval

tools = Toolset("canvas")

_MAX_CANDIDATES = 8
Intent = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_SELECTOR)
]


class OnPage(OnDevice):
    webview_id: str | None = None


class InspectCanvas(OnPage):
    by: By | None = None
    value: str | None = Field(None, max_length=MAX_SELECTOR)
    x: float | None = None
    y: float | None = None
    cursor: str | None = None

    @model_validator(mode="after")
    def _in_pairs(self) -> Self:
        if self.by and self.value is None:
            raise ValueError("by needs value")
        if (self.x is None) != (self.y is None):
            raise ValueError("x and y come together")
        return self

    def chosen_from(self, canvas: Canvas, at: Point | None) -> list[SceneObject]:
        scene = canvas.scene
        found = scene.under(*canvas.placement.css(at)) if at else scene.objects
        if self.value is None:
            return found
        wanted = {each.handle for each in scene.matching(self.by or "name", self.value)}
        return [each for each in found if each.handle in wanted]


class CanvasObjects(Result):
    webview_id: str
    url: str
    framework: str
    count: int
    total: int
    objects: list[dict[str, Any]]
    hit: str | None = None
    hint: str | None = None
    next_cursor: str | None = None
    next: list[str] | None = None


@tools.tool(Effect.READS)
async def canvas_inspect(args: InspectCanvas, ctx: Context) -> CanvasObjects:
    """Lists a page's Pixi, Konva, Fabric, Phaser, Three, Babylon, PlayCanvas or Flutter objects.

    x,y lists those at a point.
    """
    require_eval(ctx.host.settings, "canvas_inspect")
    if args.cursor:
        page = ctx.services.pages.follow("canvas", args.cursor)
    else:
        page = await _first_page(args, ctx)
    return CanvasObjects(
        count=len(page.items),
        total=page.total,
        objects=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints,
        **page.about,
    )


async def _first_page(args: InspectCanvas, ctx: Context) -> Page:
    opened = await open_page(await ctx.observe(args.udid), args.webview_id)
    at = None if args.x is None or args.y is None else Point(round(args.x), round(args.y))
    canvas = await Canvas.read(opened, at)
    scene, placement = canvas.scene, canvas.placement
    found = await offload(lambda: args.chosen_from(canvas, at), owner=args.udid)
    receiver = scene.by_handle.get(scene.receiver)
    return ctx.services.pages.first(
        "canvas",
        Rendered(found, lambda each: object_json(scene, placement, each), held=len(scene.objects)),
        webview_id=opened.hosted.id,
        url=excerpt(redact_url(opened.hosted.url)),
        framework=canvas.framework,
        hit=scene.id_of(receiver) if receiver else None,
        hint=await canvas.hint(),
    )


class ResolveCanvas(OnPage):
    intent: Intent


class Resolution(Result):
    webview_id: str
    framework: str
    intent: str
    confident_enough: bool
    best: dict[str, Any] | None
    candidates: list[dict[str, Any]]
    hint: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "best": self.best}  # podium's callers expect a null


@tools.tool(Effect.READS)
async def canvas_resolve(args: ResolveCanvas, ctx: Context) -> Resolution:
    """Ranks the canvas objects that fit an intent such as "close", without tapping."""
    require_eval(ctx.host.settings, "canvas_resolve")
    canvas = await Canvas.read(await open_page(await ctx.observe(args.udid), args.webview_id))
    verdict = await canvas.resolve(args.intent)
    candidates = [canvas.candidate_json(each) for each in verdict.candidates[:_MAX_CANDIDATES]]
    return Resolution(
        webview_id=canvas.opened.hosted.id,
        framework=canvas.framework,
        intent=args.intent,
        confident_enough=verdict.confident,
        best=next(iter(candidates), None),
        candidates=candidates,
        hint=await canvas.hint(),
    )


class TapCanvas(Action, OnPage):
    intent: Intent | None = None
    id: str | None = Field(None, min_length=1, max_length=MAX_SELECTOR)
    bundle_id: str | None = None

    @model_validator(mode="after")
    def _names_something(self) -> Self:
        if not (self.intent or self.id):
            raise ValueError("intent or id is needed")
        return self

    def overtime_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        return 2 * LANDING_WAIT_S


class CanvasTapped(Done):
    intent: str
    framework: str
    tapped: dict[str, Any]
    screen_x: int
    screen_y: int
    backend: str
    verified: bool


@tools.tool(Effect.ACTS)
async def canvas_tap(args: TapCanvas, ctx: Context) -> CanvasTapped:
    """Taps the one canvas object that fits intent or id, and checks that the touch reached it."""
    require_eval(ctx.host.settings, "canvas_tap")
    async with ctx.operate(args.udid) as operator:
        opened = await open_page(operator, args.webview_id)
        done = await tap(operator, opened, args.intent, args.id, args.patience_s)
    chosen = done.canvas.candidate_json(done.chosen)
    described = {k: v for k, v in chosen["object"].items() if k in ("name", "id", "text", "type")}
    return CanvasTapped(
        intent=args.intent or args.id or "",
        framework=done.chosen.object.framework,
        tapped={**described, "score": done.chosen.score, "reasons": done.chosen.reasons},
        screen_x=done.point.x,
        screen_y=done.point.y,
        backend=done.backend,
        verified=done.verified,
    )
