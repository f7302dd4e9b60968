"""A device's log: streamed from a start, or read once from its past."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, Self

import msgspec
from pydantic import BeforeValidator, Field, model_validator

from podium_actors.automation.conditions.forms import BundleId
from podium_actors.automation.conditions.setting import foreground
from podium_actors.automation.logs import Sieve, past_lines
from podium_actors.automation.saved.project import load_project
from podium_actors.automation.steps import Pattern
from podium_actors.devices.device import Observer
from podium_actors.devices.diagnostics import Feed, Logging
from podium_actors.devices.logs import Logs, LogStream
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.device_log import Level
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, OnDevice, Result, Toolset
from podium_actors.tools.paging import PAGE_ITEMS
from podium_actors.ui.select.patterns import any_match

MAX_MINUTES = 1440
_PAGE_BYTES = 8500
_CRASH_MINUTES = 60
_NETWORK = r"https?://|wss?://|\b(GET|POST|PUT|PATCH|DELETE)\b /|\bHTTP\b"
tools = Toolset("logs")


def _full_name(level: object) -> object:
    return "warning" if level == "warn" else level


class LogQuery(OnDevice):
    action: Literal["start", "read", "stop"] = "read"
    bundle_id: BundleId | None = None
    raw: bool = Field(default=False, description="Not only the app's own")
    level: Annotated[Level, BeforeValidator(_full_name)] = "verbose"
    pattern: Pattern | None = None
    network: bool = False
    max_lines: int = Field(100, ge=1, le=5000)
    cursor: str | None = None
    since_minutes: float | None = Field(None, gt=0, le=MAX_MINUTES, description="Needs no start")
    crash: bool = Field(default=False, description="Android's crash buffer")

    @property
    def looks_back(self) -> bool:
        return self.crash or self.since_minutes is not None

    @model_validator(mode="after")
    def _one_way_to_read(self) -> Self:
        if self.looks_back and (self.cursor or self.action != "read"):
            raise ValueError("sinceMinutes and crash go with action read, and take no cursor")
        return self


class LogLines(Result):
    bundle_id: str | None = None
    collecting: bool | None = None
    lines: list[str] | None = None
    omitted: int | None = None
    dropped: int | None = None
    more: bool | None = None
    cursor: str | None = None
    path: str | None = None
    next: list[str] | None = None


@tools.tool(Effect.SETS)
async def device_logs(args: LogQuery, ctx: Context) -> LogLines:
    """An app's log. start, then read: the newest lines, or those after cursor."""
    observer = await ctx.observe(args.udid)
    logs, config = observer.device.part(Logs), (await load_project(ctx.host.settings, None)).config
    patterns = [args.pattern, (config.logs.network_pattern or _NETWORK) if args.network else None]
    exclude = () if args.raw else config.logs.exclude_subsystems
    sieve = Sieve(args.level, exclude, [any_match(pattern) for pattern in patterns if pattern])
    if args.action == "start" or args.looks_back:
        app = args.bundle_id
        if not (app or args.raw or args.crash):
            # After a crash, which is when the past is wanted, the home screen is in front.
            followed = logs.stream.app if logs.stream and args.looks_back else None
            app = followed or config.app_id or await foreground(observer)
        if args.looks_back:
            past = await _past(observer, app, sieve, args, ctx)
            if app and not (past.lines or args.bundle_id or args.crash):
                past.next = [f"Only {app} was read. Name another app in bundleId, or pass raw."]
            return past
        return await _start(observer, app)
    if not (stream := logs.stream):
        raise PodiumError(
            Code.NOT_FOUND,
            f"The log of {observer.device.id} is not being collected.",
            "Call device_logs with action start first, or read the past with sinceMinutes.",
        )
    if args.bundle_id not in (None, stream.app):
        raise invalid(
            f"What is collected is the log of {stream.app or 'the whole device'}.",
            "Call device_logs with action start and this bundleId, or leave bundleId out.",
        )
    if args.action == "stop":
        await stream.stop()
    return await _read(stream, sieve, args, observer)


async def _start(observer: Observer, app: str | None) -> LogLines:
    async def prepare(backend: Logging) -> tuple[Logging, Feed]:
        return backend, await backend.feed(app)

    backend, feed = (await observer.read(observer.driver.logs, prepare)).value
    stream = await observer.device.part(Logs).start(backend, feed, app, observer.deadline)
    return LogLines(bundle_id=app, collecting=True, cursor=f"{stream.id}-{stream.records.mark}")


async def _read(stream: LogStream, sieve: Sieve, args: LogQuery, observer: Observer) -> LogLines:
    result = LogLines(bundle_id=stream.app, collecting=not stream.stopped)
    if not stream.stopped:
        try:
            await stream.listen(observer.deadline)
        except PodiumError as error:  # what it has is still worth reading
            result.collecting, result.next = False, [f"{error.message} Call start again."]
    since = stream.records.since(_mark(args.cursor, stream) if args.cursor else 0)
    records = since.items if args.cursor else since.items[::-1]
    lines, read = await offload(
        lambda: _page(sieve.lines(stream.backend, records), args.max_lines),
        owner=observer.device.id,
    )
    unread = len(records) - read
    result.lines, result.dropped = lines if args.cursor else lines[::-1], since.dropped or None
    result.cursor = f"{stream.id}-{since.mark - (unread if args.cursor else 0)}"
    if unread and args.cursor:
        result.more = True
    elif unread:
        result.omitted = unread
        result.next = [*(result.next or ()), f"The cursor {stream.id}-0 reads from the start."]
    if args.raw and stream.app:
        result.next = [*(result.next or ()), "For other apps' lines too, start with raw true."]
    return result


def _mark(cursor: str, stream: LogStream) -> int:
    found = re.fullmatch(rf"{stream.id}-([0-9]{{1,15}})", cursor)
    if not found or int(found[1]) > stream.records.mark:
        raise invalid("That cursor is not of this log stream.", "Call again without a cursor.")
    return int(found[1])


def _page(candidates: Iterable[str | None], most: int) -> tuple[list[str], int]:
    """The lines that fit, and how many records that used up."""
    lines: list[str] = []
    size = read = 0
    for line in candidates:
        if line is not None:
            size += len(msgspec.json.encode(line))
            if lines and (size > _PAGE_BYTES or len(lines) == min(most, PAGE_ITEMS)):
                break
            lines.append(line)
        read += 1
    return lines, read


async def _past(
    observer: Observer, app: str | None, sieve: Sieve, args: LogQuery, ctx: Context
) -> LogLines:
    seconds = (args.since_minutes or _CRASH_MINUTES) * 60
    every = await past_lines(observer, app, seconds, sieve, crashes=args.crash)
    lines, _ = _page(reversed(every), args.max_lines)
    result = LogLines(bundle_id=None if args.crash else app, lines=lines[::-1])
    if len(lines) < len(every):
        path = ctx.host.artifacts.new_path(f"log-{observer.device.id}", ".log")
        await offload(lambda: write_atomically(path, "\n".join([*every, ""]).encode()))
        result.omitted, result.path = len(every) - len(lines), str(path)
    return result
