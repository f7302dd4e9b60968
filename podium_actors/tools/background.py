"""Following work that was started with `background: true`."""

import asyncio
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, cast, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema

from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Effect, Result, Toolset
from podium_actors.tools.tasks import KEPT_LINES, State, Task

_TAIL_BYTES = 8000
tools = Toolset("server")


def _moment(text: object) -> datetime:
    with suppress(TypeError, ValueError, OverflowError):
        return datetime.fromisoformat(cast("str", text)).astimezone()
    raise ValueError("must be a time such as 2026-01-31T09:00:00Z")


_States = Annotated[
    list[State],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    WithJsonSchema({"type": "string", "enum": list(get_args(State))}),
]
_Moment = Annotated[datetime, BeforeValidator(_moment), WithJsonSchema({"type": "string"})]


class TaskQuery(Arguments):
    task_id: str | None = Field(None, description="Omit to list")
    wait_ms: int = Field(0, ge=0, le=45_000)
    max_lines: int = Field(10, ge=0, le=KEPT_LINES)
    kind: str | None = None
    state: _States | None = None
    since: _Moment | None = Field(None, description="ISO time")
    cursor: str | None = None

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002 - no device is involved
        return self.wait_ms / 1000 + 1


class TaskReport(Result):
    task_id: str | None = None
    not_found: bool | None = None
    kind: str | None = None
    state: State | None = None
    udid: str | None = None
    started_at: str | None = None
    duration_ms: int | None = None
    line_count: int | None = None
    lines: list[str] | None = None
    result: dict[str, Any] | None = None
    error: Any = None
    tasks: list[dict[str, Any]] | None = None
    total: int | None = None
    next_cursor: str | None = None
    next: list[str] | None = None


@tools.tool(Effect.READS)
async def task_status(args: TaskQuery, ctx: Context) -> TaskReport:
    """A background task's state, news and result, after waiting up to waitMs for its end."""
    if args.task_id is None:
        return _listing(args, ctx)
    if not (task := ctx.services.tasks.get(args.task_id)):
        hint = "It ended over an hour ago, or the server restarted. Omit taskId to list the tasks."
        return TaskReport(task_id=args.task_id[:100], not_found=True, next=[hint])
    with suppress(TimeoutError):
        await asyncio.wait_for(task.over.wait(), args.wait_ms / 1000)
    report = summary(task)
    report.line_count = task.line_count
    report.result = dict(task.result) if task.result is not None else None
    if task.error:
        # A failed flow has its steps and its trace beside its error.
        keys = task.error.envelope()
        report.error = keys.pop("error")
        report.result = keys if len(keys) > 1 else None
    # Beside a result the news is stale, and costs tokens.
    if report.result is None or "max_lines" in args.model_fields_set:
        report.lines = _tail(task, args.max_lines)
    return report


def summary(task: Task) -> TaskReport:
    return TaskReport(
        task_id=task.id,
        kind=task.call.tool,
        state=task.state,
        udid=task.call.udid,
        started_at=task.started_at.isoformat(timespec="seconds"),
        duration_ms=task.duration_ms,
    )


def _listing(args: TaskQuery, ctx: Context) -> TaskReport:
    if args.cursor:
        page = ctx.services.pages.follow("tasks", args.cursor)
    else:
        rows = [
            {key: value for key, value in summary(task).as_json().items() if key != "status"}
            for task in ctx.services.tasks.newest_first()
            if args.kind in (None, task.call.tool)
            and (not args.state or task.state in args.state)
            and (not args.since or task.started_at >= args.since)
        ]
        page = ctx.services.pages.first("tasks", rows)
    return TaskReport(
        tasks=list(page.items), total=page.total, next_cursor=page.next_cursor, next=page.hints
    )


def _tail(task: Task, count: int) -> list[str]:
    lines: list[str] = []
    size = 0
    for line in reversed(task.lines):
        size += len(line.encode(errors="replace")) + 3
        if len(lines) == count or size > _TAIL_BYTES:
            break
        lines.append(line)
    return lines[::-1]
