"""A React Native app's console, requests and state, through Metro."""

import re
from typing import Any, Literal

from pydantic import Field

from podium_actors.automation.inside.metro_apps import ChosenApp, Wish, choose_app
from podium_actors.automation.steps import Artifact
from podium_actors.bridges.metro import Endpoint, list_targets, local_origin
from podium_actors.errors import invalid
from podium_actors.formats.abridge import abridged
from podium_actors.formats.console import Line
from podium_actors.formats.redaction import redact_text
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Effect, Result, Toolset
from podium_actors.tools.exports import check_replaceable, fitted_value, save_export
from podium_actors.tools.traffic import (
    TrafficArguments,
    TrafficReport,
    check_save_to,
    later_traffic,
    report_traffic,
)
from podium_actors.web.guard import require_eval

REDUX_STATE = "typeof store !== 'undefined' && store && store.getState ? store.getState() : null"
MAX_EXPRESSION = 2**20
MAX_ENTRIES = 1_000
_CONNECTING_S = 16.0  # listing, telling devices apart, and the app's first and last answers
_SAVED_LOG = re.compile(rb"\[\w+ \d+\] ")
tools = Toolset("metro")


class OnMetro(Arguments):
    port: int = Field(8081, ge=1, le=65535)


class ListApps(OnMetro):
    cursor: str | None = None


class Apps(Result):
    value: list[dict[str, Any]]
    next_cursor: str | None
    next: list[str] | None


@tools.tool(Effect.READS)
async def metro_apps(args: ListApps, ctx: Context) -> Apps:
    """Lists the React Native apps connected to Metro."""
    pages = ctx.services.pages
    if args.cursor:
        page = pages.follow("metro apps", args.cursor)
    else:
        targets = await list_targets(local_origin(args.port))
        page = pages.first("metro apps", [target.listed() for target in targets])
    none = None if page.total else ["Launch a debug build. Metro lists it a second after it loads."]
    return Apps(value=list(page.items), next_cursor=page.next_cursor, next=page.hints or none)


class OnApp(OnMetro):
    udid: str | None = None
    web_socket_debugger_url: str | None = None
    ws_url: str | None = None
    take_over: bool = False


class Sampling(OnApp):
    duration_ms: int = Field(3000, ge=100, le=30_000)
    since: int = Field(0, ge=0, description="An earlier mark")

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002
        return self.duration_ms / 1000 + _CONNECTING_S


class ReadLogs(Sampling):
    max_logs: int = Field(100, ge=1, le=MAX_ENTRIES)
    level: Literal["warning", "error"] | None = None
    contains: str | None = None
    save_to: Artifact | None = None
    redact: bool = True
    cursor: str | None = None


class Logs(Result):
    chosen_app: str | None
    count: int
    total: int
    dropped: int | None
    omitted: int | None
    mark: int
    saved_to: str | None
    warnings: list[str] | None
    logs: list[dict[str, Any]]
    next_cursor: str | None
    next: list[str] | None


@tools.tool(Effect.SETS)
async def metro_logs(args: ReadLogs, ctx: Context) -> Logs:
    """A React Native app's newest console lines, those from before the call included."""
    pages = ctx.services.pages
    if args.cursor:
        page = pages.follow("metro logs", args.cursor)
    else:
        path = user_path(args.save_to) if args.save_to else None
        if path:
            await offload(lambda: check_replaceable(path, _SAVED_LOG), owner="metro")
        app = await _choose(args, ctx)
        heard = await app.sample(args.duration_ms / 1000, ctx.deadline)
        read = heard.lines.since(_checked(args.since, heard.lines.mark))

        def render() -> tuple[list[dict[str, Any]], int]:
            wanted = [line for line in read.items if _wanted(line, args)]
            entries = [_entry(line, args) for line in wanted[-args.max_logs :]]
            if path:
                text = "".join(f"[{e['level']} {e['ts']}] {e['text']}\n" for e in entries)
                save_export(path, text.encode(), _SAVED_LOG)
            return [abridged(entry, 8_000) for entry in entries], len(wanted) - len(entries)

        entries, omitted = await offload(render, owner="metro")
        page = pages.first(
            "metro logs",
            entries,
            chosen_app=app.name,
            dropped=read.dropped or None,
            omitted=omitted or None,
            mark=read.mark,
            saved_to=path and str(path),
            warnings=app.warnings or None,
        )
    return Logs(
        count=len(page.items),
        total=page.total,
        logs=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints,
        **page.about,
    )


class ReadRequests(TrafficArguments, Sampling):
    max_entries: int = Field(100, ge=1, le=MAX_ENTRIES)


class Requests(TrafficReport):
    chosen_app: str | None = None
    omitted: int | None = None
    mark: int
    warnings: list[str] | None = None


@tools.tool(Effect.SETS)
async def metro_network(args: ReadRequests, ctx: Context) -> Requests:
    """A React Native app's newest requests, since the first metro call on it."""
    if args.cursor:
        return later_traffic(Requests, args.cursor, ctx)
    await check_save_to(args)
    app = await _choose(args, ctx)
    traffic = (await app.sample(args.duration_ms / 1000, ctx.deadline, of_network=True)).traffic
    read = traffic.since(_checked(args.since, traffic.mark))
    if traffic.unreadable:
        app.warnings.append(f"{traffic.unreadable} of the app's events could not be read.")
    return await report_traffic(
        Requests,
        read.items[-args.max_entries :],
        args,
        ctx,
        chosen_app=app.name,
        dropped=read.dropped or None,
        omitted=max(len(read.items) - args.max_entries, 0) or None,
        mark=read.mark,
        warnings=app.warnings or None,
    )


class ReadState(OnApp):
    expression: str | None = Field(None, max_length=MAX_EXPRESSION)
    timeout_ms: int = Field(5000, ge=100, le=30_000)
    redact: bool = True

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002
        return self.timeout_ms / 1000 + _CONNECTING_S


class State(Result):
    chosen_app: str | None
    expression: str
    value: Any
    path: str | None  # the whole of a value that had to be cut
    warnings: list[str] | None

    def as_json(self) -> dict[str, Any]:
        return {**super().as_json(), "value": self.value}  # null is an answer


@tools.tool(Effect.ACTS)
async def metro_state(args: ReadState, ctx: Context) -> State:
    """Evaluates ES5 in a React Native app, awaiting a promise. Default: store.getState()."""
    require_eval(ctx.host.settings, "metro_state")
    app = await _choose(args, ctx, may_write=bool(args.expression))
    expression = args.expression or REDUX_STATE
    value = await app.evaluate(
        expression, args.timeout_ms / 1000, ctx.deadline, may_write=bool(args.expression)
    )
    value, path = await fitted_value(value, ctx, "metro-state", redact=args.redact)
    return State(
        chosen_app=app.name,
        expression=abridged(redact_text(expression) if args.redact else expression, 1_000),
        value=value,
        path=path,
        warnings=app.warnings or None,
    )


async def _choose(args: OnApp, ctx: Context, *, may_write: bool = False) -> ChosenApp:
    links, services = ctx.services.metro, ctx.services
    urls = {Endpoint.parse(url) for url in (args.web_socket_debugger_url, args.ws_url) if url}
    if len(urls) + bool(args.udid) > 1:
        raise invalid("The app is named more than once.", "Give either a udid or one URL.")
    if urls:
        app = ChosenApp(await links.to(urls.pop()))
    else:
        wish = Wish(args.port, args.udid)
        app = await choose_app(links, services.directory, wish, ctx.deadline, may_write=may_write)
    if args.take_over and not app.gone:
        app.attachment.heard.evicted = False
    return app


def _checked(since: int, mark: int) -> int:
    if since > mark:
        raise invalid(
            f"since is {since}, but this app's latest mark is {mark}.",
            "Give a mark from this tool's last answer for the same app, or none.",
        )
    return since


def _wanted(line: Line, args: ReadLogs) -> bool:
    part = (args.contains or "").casefold()
    return line.at_least(args.level or "") and (not part or part in line.text.casefold())


def _entry(line: Line, args: ReadLogs) -> dict[str, Any]:
    text = redact_text(line.text) if args.redact else line.text
    return {"level": line.level, "ts": round(line.ts), "text": text}
