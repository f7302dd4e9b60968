"""Crash reports, with the frames that matter pulled out."""

import re
from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from podium_actors.devices.capabilities import CrashRecord, CrashRecords
from podium_actors.devices.crash_files import SUFFIXES, read_report
from podium_actors.devices.crashes import find_crashes
from podium_actors.errors import Code, PodiumError, excerpt, invalid
from podium_actors.formats.crash import Crash
from podium_actors.models import Output
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Effect, Result, Toolset
from podium_actors.ui.text import quoted

MAX_BODY = 8_000
MAX_HEADER = 2_000
_MAX_FRAME = 160
_ONLY_FILES = "These are this machine's files. For an Android device, give its udid."
tools = Toolset("crash")


class ListCrashes(Arguments):
    process_name: str | None = Field(None, description="Part of a process name or bundle id")
    since_hours: float | None = Field(None, gt=0)
    udid: str | None = None
    cursor: str | None = None


class CrashList(Result):
    count: int
    total: int
    crashes: list[dict[str, Any]]
    warnings: list[str] | None
    next_cursor: str | None
    next: list[str] | None


@tools.tool(Effect.READS)
async def crash_list(args: ListCrashes, ctx: Context) -> CrashList:
    """Lists crashes and ANRs, newest first: one device's, or with no udid this Mac's reports."""
    pages = ctx.services.pages
    if args.cursor:
        page = pages.follow("crashes", args.cursor)
    else:
        found = await _find(args.udid, ctx)
        entries = [_entry(record) for record in found.records if _wanted(record, args)]
        page = pages.first("crashes", entries, warnings=found.gaps or None)
    return CrashList(
        count=len(page.items),
        total=page.total,
        crashes=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints or (None if page.total or args.udid else [_ONLY_FILES]),
        **page.about,
    )


class GetCrash(Arguments):
    id: str
    udid: str | None = None
    offset: int = Field(0, ge=0, description="Where body starts, in characters")


class Summary(Output):
    process_name: str
    bundle_id: str | None
    version: str | None
    pid: int | None
    crashed_at: str | None
    exception: str | None
    reason: str | None
    cause: str | None
    thread: str | None
    app_frame: str | None
    frames: list[str]


class CrashReport(Result):
    id: str
    source: str
    kind: str
    path: str | None
    summary: Summary
    header: dict[str, Any]
    truncated: bool
    next_offset: int | None
    body: str  # last, so that a client that cuts long results keeps the rest


@tools.tool(Effect.READS)
async def crash_get(args: GetCrash, ctx: Context) -> CrashReport:
    """One report from crash_list: its cause, its faulting frames, and 8,000 characters of text."""
    if re.search(r"[/\\\0]", args.id) or not args.id.lower().endswith(SUFFIXES):
        raise invalid(
            f"{quoted(args.id)} is not a bare file name that ends in .ips or .crash.",
            "Take an id from crash_list.",
        )
    record = next((r for r in (await _find(args.udid, ctx)).records if r.id == args.id), None)
    if record is None:
        raise PodiumError(
            Code.NOT_FOUND,
            f"There is no crash report {quoted(args.id)}.",
            "Take an id from crash_list, and give the same udid as there.",
        )
    crash, path = record.crash, record.path
    if path:
        crash = await offload(lambda: read_report(path), owner="crash files")
    end = args.offset + MAX_BODY
    return CrashReport(
        id=record.id,
        source=record.source,
        kind=crash.kind,
        path=str(path) if path else None,
        summary=_summary(crash, record.process),
        header=_brief(crash.header),
        truncated=len(crash.body) > end,
        next_offset=end if len(crash.body) > end else None,
        body=crash.body[args.offset : end],
    )


async def _find(udid: str | None, ctx: Context) -> CrashRecords:
    found = await find_crashes(udid, ctx.services.directory, ctx.host.settings, ctx.deadline)
    return CrashRecords(sorted(found.records, key=lambda r: (r.date, r.id))[::-1], found.gaps)


def _wanted(record: CrashRecord, args: ListCrashes) -> bool:
    part = (args.process_name or "").casefold()
    names = record.process, record.crash.process, record.crash.bundle_id
    recent = args.since_hours is None or record.age_s <= args.since_hours * 3600
    return recent and any(part in name.casefold() for name in names)


def _entry(record: CrashRecord) -> dict[str, object]:
    crash = record.crash
    optional = {"udid": crash.simulator, "summary": crash.headline}
    return {
        "id": record.id,
        "processName": excerpt(record.process),
        "date": _iso(record.date),
        "sizeBytes": record.size,
        "source": record.source,
        "kind": crash.kind,
        **{key: value for key, value in optional.items() if value},
    }


def _summary(crash: Crash, fallback_name: str) -> Summary:
    return Summary(
        process_name=excerpt(crash.process) or fallback_name,
        bundle_id=excerpt(crash.bundle_id) or None,
        version=excerpt(crash.version) or None,
        pid=crash.pid,
        crashed_at=_iso(crash.time) if crash.time else None,
        exception=excerpt(crash.exception) or None,
        reason=excerpt(crash.reason) or None,
        cause=excerpt(crash.cause) or None,
        thread=excerpt(crash.thread) or None,
        app_frame=excerpt(crash.own_frame, _MAX_FRAME) or None,
        frames=[excerpt(frame, _MAX_FRAME) for frame in crash.frames],
    )


def _brief(header: dict[str, Any]) -> dict[str, Any]:
    kept, room = {}, MAX_HEADER
    for name, value in header.items():
        if (size := len(name) + len(str(value))) <= room:
            kept[name], room = value, room - size
    return kept


def _iso(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
