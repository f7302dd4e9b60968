"""The pages inside an app."""

import itertools
from typing import Any, Literal, Self
from urllib.parse import unquote

import msgspec
from pydantic import Field, model_validator

from podium_actors.automation.inside import webviews
from podium_actors.automation.inside.pages import OpenPage
from podium_actors.automation.steps import Url
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.abridge import abridged
from podium_actors.formats.redaction import redact_url
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, OnDevice, Result, Toolset
from podium_actors.tools.paging import Page as ResultPage
from podium_actors.tools.traffic import (
    TrafficArguments,
    TrafficReport,
    check_save_to,
    later_traffic,
    report_traffic,
)
from podium_actors.web import history
from podium_actors.web.dom import DomReader
from podium_actors.web.evaluation import run_script
from podium_actors.web.guard import check_url, require_eval
from podium_actors.web.matches import matches, unread
from podium_actors.web.page import Page
from podium_actors.web.placement import Placement
from podium_actors.web.traffic import capture

tools = Toolset("webview")

_CONTROLS = "button, a, input, textarea, [role=button]"
MAX_MATCHES = 500
MAX_SHOWN = 8_500
_MAX_URL = 400  # shown
MAX_SCRIPT = 2**20
_AROUND_CAPTURE_S = 20.0  # to find the page, and to read its record


class InWebView(OnDevice):
    webview_id: str | None = None


class Limited(InWebView):
    timeout_ms: int | None = Field(None, ge=100, le=600_000)

    def time_limit_s(self, default_s: float) -> float:
        return self.timeout_ms / 1000 if self.timeout_ms else default_s


class Inspect(InWebView):
    selector: str = Field(_CONTROLS, min_length=1, max_length=10_000)
    max: int = Field(100, ge=1, le=MAX_MATCHES)
    cursor: str | None = None


class Inspected(Result):
    webview: dict[str, Any]
    others: list[dict[str, Any]] | None = None
    backend: str
    count: int
    elements: list[dict[str, Any]]
    truncated: bool
    warnings: list[str] | None = None
    next_cursor: str | None = None
    next: list[str] | None = None


@tools.tool(Effect.READS)
async def webview_inspect(args: Inspect, ctx: Context) -> Inspected:
    """A WebView's elements by CSS selector, with tap points. Needs an inspectable debug build."""
    subject = f"webview_inspect {args.udid}"
    if args.cursor:
        return _inspected(ctx.services.pages.follow(subject, args.cursor))
    opened = await webviews.choose_page(await ctx.observe(args.udid), args.webview_id)
    tree = await DomReader().read(opened.page, args.selector)
    warnings = ["Part of the page could not be read, so matches may be missing."] * unread(tree)
    placement = await _placement(opened, warnings)
    if placement and not tree.fills(placement.frame):
        warnings.append("The page does not fill its WebView, so tapY may be off by an inset.")
    found = list(itertools.islice(matches(tree, placement), args.max + 1))
    hosted = opened.hosted
    about = {
        "webview": {
            "id": hosted.id,
            "url": _shown(await opened.page.evaluate("location.href")),
            "title": tree.document.title,
            **({"bounds": placement.frame.frame} if placement else {}),
            "isVisible": hosted.visible,
        },
        "others": [
            {"id": page.id, "url": _shown(page.url)[:120], "isVisible": page.visible}
            for page in opened.listed[:10]
            if page is not hosted
        ]
        or None,
        "backend": opened.backend,
        "truncated": len(found) > args.max,
        "warnings": warnings or None,
    }
    return _inspected(
        ctx.services.pages.first(subject, found[: args.max], at_least=1, beside=None, **about)
    )


async def _placement(opened: OpenPage, warnings: list[str]) -> Placement | None:
    if not opened.hosted.visible:
        warnings.append("No tap points: the page is not on the screen.")
        return None
    try:
        return await opened.placement()
    except PodiumError as error:
        if error.code in (Code.TIMEOUT, Code.CANCELLED, Code.LINK_LOST):
            raise
        warnings.append(f"No tap points. {error.message}")
        return None


def _inspected(page: ResultPage) -> Inspected:
    return Inspected(
        count=len(page.items),
        elements=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints,
        **page.about,
    )


class Evaluate(Limited):
    expression: str = Field(min_length=1, max_length=MAX_SCRIPT)


class Evaluation(Result):
    webview_id: str
    url: str
    result: Any
    truncated: bool | None = None
    path: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "result": self.result}  # null is an answer too


@tools.tool(Effect.ACTS)
async def webview_eval(args: Evaluate, ctx: Context) -> Evaluation:
    """Run JavaScript in a WebView, once. Returns its value as JSON, awaiting a promise."""
    require_eval(ctx.host.settings, "webview_eval")
    async with ctx.operate(args.udid) as operator:
        hosted, done = await webviews.evaluate(operator, args.webview_id, args.expression)
    value = abridged(done.value, MAX_SHOWN)
    answer = Evaluation(webview_id=hosted.id, url=_shown(done.url), result=value)
    if value is not done.value:
        path = ctx.host.artifacts.new_path("webview_eval", ".json")
        await offload(lambda: write_atomically(path, msgspec.json.encode(done.value)))
        answer.truncated, answer.path = True, str(path)
    return answer


class Navigate(Limited):
    action: Literal["goto", "back", "forward", "reload"]
    url: Url | None = None

    @model_validator(mode="after")
    def _goto_has_a_url(self) -> Self:
        if self.action == "goto" and not self.url:
            raise ValueError("goto needs url")
        return self


class Navigated(Result):
    webview_id: str
    action: str
    url: str | None


@tools.tool(Effect.ACTS)
async def webview_navigate(args: Navigate, ctx: Context) -> Navigated:
    """Move a WebView; goto needs url. Returns the URL at which it arrived."""
    url = args.url or ""
    check_url(ctx.host.settings, url)

    async def move(page: Page) -> None:
        if args.action == "reload":
            await page.reload()
        elif args.action != "goto":
            await history.step(page, args.action)
        elif url.lower().startswith("javascript:"):  # it loads nothing to wait for
            await run_script(page, unquote(url.partition(":")[2]))
        else:
            await page.navigate(url)

    async with ctx.operate(args.udid) as operator:
        opened = await webviews.choose_page(operator, args.webview_id)
        await webviews.act_on(operator, opened.hosted, move)
        arrived = await webviews.address_of(opened.page)
    return Navigated(
        webview_id=opened.hosted.id, action=args.action, url=arrived and _shown(arrived)
    )


class Network(InWebView, TrafficArguments):
    duration_ms: int = Field(5000, ge=100, le=60_000)
    include_resources: bool = True

    def time_limit_s(self, default_s: float) -> float:
        return max(default_s, self.duration_ms / 1000 + _AROUND_CAPTURE_S)


class Requests(TrafficReport):
    webview_id: str
    url: str


@tools.tool(Effect.SETS)
async def webview_network(args: Network, ctx: Context) -> Requests:
    """Capture a WebView's requests for durationMs, as redacted JSON or HAR."""
    require_eval(ctx.host.settings, "webview_network")
    if args.cursor:
        return later_traffic(Requests, args.cursor, ctx)
    await check_save_to(args)
    opened = await webviews.choose_page(await ctx.observe(args.udid), args.webview_id)
    captured = await capture(opened.page, args.duration_ms / 1000, resources=args.include_resources)
    hosted = opened.hosted
    return await report_traffic(
        Requests,
        captured.records,
        args,
        ctx,
        webview_id=hosted.id,
        url=_shown(hosted.url) if args.redact else hosted.url[:_MAX_URL],
        dropped=captured.dropped or None,
    )


def _shown(url: str) -> str:
    return redact_url(url[: 8 * _MAX_URL])[:_MAX_URL]
