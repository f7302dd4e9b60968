"""Looking into the server, and getting it unstuck."""

import asyncio
import os
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import model_validator

from podium_actors.devices.actor import turn_lost
from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.runtime.deadline import now
from podium_actors.runtime.ledger import Entry
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload, preload
from podium_actors.tools.calls import CallInfo, Cancel, ListCalls
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Done, Effect, Result, Toolset
from podium_actors.ui.text import quoted
from podium_actors.version import __version__

if TYPE_CHECKING:
    from podium_actors.automation.capture.session import Session

_CALLS_SHOWN = 50
_TIDYING_S = 10.0
tools = Toolset("server")


class StatusOf(Arguments):
    udid: str | None = None
    cursor: str | None = None


class Status(Result):
    version: str = __version__
    pid: int
    processes: dict[str, int]
    orphans: list[dict[str, Any]]
    proxies: list[dict[str, Any]] | None
    sessions: list[dict[str, Any]] | None
    call_count: int
    task_count: int  # of the event loop
    calls: list[dict[str, Any]]
    actors: list[dict[str, Any]]
    next_cursor: str | None
    next: list[str] | None


@tools.tool(Effect.READS)
async def server_status(args: StatusOf, ctx: Context) -> Status:
    """Shows running calls, actors (turn, queue, restarts), sessions, mocks and orphans."""
    pages, processes = ctx.services.pages, ctx.host.processes
    if args.cursor:
        page = pages.follow("actors", args.cursor)
    else:
        tops = _device_handles(ctx, args.udid) if args.udid else [ctx.services.root]
        page = pages.first("actors", [_actor(h) for top in tops for h in top.walk() if h.path])
    calls = await _other_calls(ctx, args.udid)
    return Status(
        pid=os.getpid(),
        processes={"running": processes.running, "started": processes.started},
        orphans=[_process(entry) for entry in await offload(processes.ledger.orphans)],
        proxies=ctx.services.network.status(args.udid) or None,
        sessions=[_session(each, ctx) for each in _recording(ctx, args.udid)][:_CALLS_SHOWN]
        or None,
        call_count=len(calls),
        task_count=len(asyncio.all_tasks()),
        calls=[] if args.cursor else [_call(call) for call in calls[:_CALLS_SHOWN]],
        actors=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints,
    )


class Cleanup(Arguments):
    action: Literal["orphans", "cancel", "restart", "mocks", "sessions", "journals", "all"] = (
        "orphans"
    )
    udid: str | None = None
    call_id: int | None = None
    task_id: str | None = None
    session_id: str | None = None
    reason: str | None = None
    older_than_hours: float = 24
    dry_run: bool = False

    @model_validator(mode="after")
    def _names_what_to_cancel(self) -> Self:
        names_one = self.call_id is not None or self.task_id is not None
        if self.action == "cancel" and self.udid is None and not names_one:
            raise ValueError("cancel needs taskId, callId or udid")
        if self.action != "cancel" and names_one:
            raise ValueError("callId and taskId go with action cancel")
        if self.session_id is not None and self.action not in ("sessions", "journals"):
            raise ValueError("sessionId goes with action sessions or journals")
        if self.action != "journals" and self.model_fields_set & {"older_than_hours", "dry_run"}:
            raise ValueError("olderThanHours and dryRun go with action journals")
        if self.action == "journals" and (self.udid or self.older_than_hours < 0):
            raise ValueError("journals takes a sessionId, or olderThanHours from 0")
        return self


class Cleaned(Done):
    cancelled: list[dict[str, Any]]
    restarted: list[str]
    reaped: list[dict[str, Any]]
    mocks_removed: int | None
    aborted: list[str] | None
    journals: dict[str, Any] | None
    errors: list[str] | None


@tools.tool(Effect.ACTS)
async def server_cleanup(args: Cleanup, ctx: Context) -> Cleaned:
    """Gets the server unstuck, for one udid or for every device.

    cancel ends calls (or one callId or taskId); restart revokes the turn and resets the links;
    orphans ends processes left by dead servers; mocks removes them; sessions aborts recordings;
    all does each. journals deletes ended recordings.
    """
    doomed: list[CallInfo] = []
    handles: list[Handle] = []
    reaped: list[Entry] = []
    if args.action in ("cancel", "all"):
        doomed = await _cancel(args, ctx)
    if args.action in ("restart", "all"):
        if args.udid:
            handles = [(await ctx.observe(args.udid)).device.handle]
        else:
            handles = _device_handles(ctx, None)
        await asyncio.gather(*(handle.restart(turn_lost(handle.path)) for handle in handles))
    if args.action in ("orphans", "all"):
        reaped = await offload(ctx.host.processes.ledger.reap)
    aborted, errors = await _abort(args, ctx) if args.action in ("sessions", "all") else ([], [])
    mocks = ctx.services.network.mocks(args.udid) if args.action in ("mocks", "all") else []
    errors += await ctx.services.network.clear(mocks)
    return Cleaned(
        mocks_removed=len(mocks) or None,
        aborted=aborted or None,
        journals=await _prune(args, ctx) if args.action == "journals" else None,
        errors=errors or None,
        cancelled=[_call(call) for call in doomed[:_CALLS_SHOWN]],
        restarted=[handle.path for handle in handles],
        reaped=[_process(entry) for entry in reaped],
    )


async def _cancel(args: Cleanup, ctx: Context) -> list[CallInfo]:
    tasks = ctx.services.tasks
    doomed = [c for c in await _other_calls(ctx, args.udid) if args.call_id in (None, c.number)]
    if args.task_id is not None:
        task = tasks.get(args.task_id)
        if not task or task.call not in doomed:
            state = f"is {task.state} already" if task else "is unknown"
            message = f"The task {quoted(args.task_id)} {state}."
            raise PodiumError(Code.NOT_FOUND, message, "See task_status.")
        doomed = [task.call]
    elif args.call_id is not None and not doomed:
        message = f"Call {args.call_id} is not running."
        raise PodiumError(Code.NOT_FOUND, message, "See server_status.")
    for call in doomed:
        await ctx.services.calls.ask(Cancel(call, args.reason), ctx.deadline)
    endings = [task.over.wait() for task in tasks.newest_first() if task.call in doomed]
    with suppress(TimeoutError):  # it is then still "cancelling" in task_status
        await asyncio.wait_for(asyncio.gather(*endings), min(_TIDYING_S, ctx.deadline.remaining))
    return doomed


async def _abort(args: Cleanup, ctx: Context) -> tuple[list[str], list[str]]:
    """Their ids, and what went wrong. Each can still be compiled."""
    doomed = [s for s in _recording(ctx, args.udid) if args.session_id in (None, s.opening.id)]
    if args.session_id is not None and not doomed:
        message = f"The session {quoted(args.session_id)} is not recording."
        raise PodiumError(Code.NOT_FOUND, message, "See server_status.")
    why = excerpt(args.reason or "") or "server_cleanup"
    endings = (ctx.services.captures.end(each, aborted=why) for each in doomed)
    problems = [problem for some in await asyncio.gather(*endings) for problem in some]
    return [each.opening.id for each in doomed], problems


async def _prune(args: Cleanup, ctx: Context) -> dict[str, Any]:
    await preload("podium_actors.automation.capture.sessions")
    from podium_actors.automation.capture.sessions import prune  # noqa: PLC0415 - seldom needed

    age_s = args.older_than_hours * 3600
    return await offload(lambda: prune(ctx.host.settings, age_s, args.session_id, dry=args.dry_run))


def _recording(ctx: Context, udid: str | None) -> "list[Session]":
    return ctx.services.captures.on(udid and ctx.services.directory.bare(udid))


def _session(session: "Session", ctx: Context) -> dict[str, object]:
    mocks = ctx.services.network.mocks(session_id=session.opening.id)
    return {**session.summary(), "mockCount": len(mocks)}


def _device_handles(ctx: Context, udid: str | None) -> list[Handle]:
    directory = ctx.services.directory
    return [d.handle for d in directory.in_use if udid is None or d.id == directory.bare(udid)]


async def _other_calls(ctx: Context, udid: str | None) -> list[CallInfo]:
    bare = ctx.services.directory.bare
    return [
        call
        for call in await ctx.services.calls.ask(ListCalls(), ctx.deadline)
        if str(call) != ctx.call_name and (udid is None or bare(udid) in map(bare, call.udids))
    ]


def _call(call: CallInfo) -> dict[str, object]:
    device = {"udid": call.udid} if call.udid else {}
    age_ms = round((now() - call.began) * 1000)
    return {"callId": call.number, "tool": call.tool, **device, "ageMs": age_ms}


def _actor(handle: Handle) -> dict[str, object]:
    failure = handle.last_failure.message if handle.last_failure else None
    counters = {"mailbox": handle.load, "restarts": handle.restarts, "lastFailure": failure}
    notable = {key: value for key, value in counters.items() if value}
    return {"path": handle.path, "state": handle.state, **notable, **handle.details()}


def _process(entry: Entry) -> dict[str, object]:
    return {"pid": entry.child.pid, "program": entry.program}
