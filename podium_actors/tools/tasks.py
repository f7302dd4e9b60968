"""Calls that nobody waits for: their latest news, and their answers until they are fetched."""

import asyncio
import secrets
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any, Literal

from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import now
from podium_actors.tools.calls import CallInfo

State = Literal["running", "cancelling", "done", "failed", "cancelled"]
Payload = Mapping[str, Any]

KEPT_LINES = 500
KEPT_PER_KIND = 50
LIFE_S = 3600
_LINE_CHARACTERS = 200  # so the lines of one task stay within 100,000


class Task:
    def __init__(self, call: CallInfo) -> None:
        # Not the call's number: an id from an earlier server must not name another task.
        self.id = f"task-{secrets.token_hex(4)}"
        self.call = call
        self.started_at = datetime.now(UTC)
        self.lines: deque[str] = deque(maxlen=KEPT_LINES)
        self.line_count = 0
        self.result: Payload | None = None
        self.error: PodiumError | None = None
        self.ended: float | None = None
        self.over = asyncio.Event()
        # Clear while its handler runs, which a cancelled one still does.
        self.idle = asyncio.Event()
        self.idle.set()

    def note(self, line: str) -> None:
        self.lines.append(line[:_LINE_CHARACTERS])
        self.line_count += 1

    @property
    def state(self) -> State:
        cancelled = self.error is not None and self.error.code is Code.CANCELLED
        if self.ended is None:
            return "cancelling" if cancelled else "running"
        if self.error:
            return "cancelled" if cancelled else "failed"
        return "done"

    @property
    def duration_ms(self) -> int:
        return round(((self.ended or now()) - self.call.began) * 1000)


class Tasks:
    def __init__(self, life_s: float = LIFE_S, kept_per_kind: int = KEPT_PER_KIND) -> None:
        self._life_s = life_s
        self._kept_per_kind = kept_per_kind
        self._tasks: dict[str, Task] = {}
        self._waiters: set[asyncio.Task[None]] = set()

    def start(self, task: Task, answer: Callable[[], Awaitable[Payload]]) -> None:
        self._tasks[task.id] = task
        waiter = asyncio.create_task(self._wait_for(task, answer))
        self._waiters.add(waiter)
        waiter.add_done_callback(self._waiters.discard)

    def get(self, task_id: str) -> Task | None:
        self._forget_old()
        return self._tasks.get(task_id)

    def newest_first(self) -> Iterator[Task]:
        self._forget_old()
        return reversed(self._tasks.values())

    async def stop(self) -> None:
        for waiter in self._waiters:
            waiter.cancel()
        await asyncio.gather(*self._waiters, return_exceptions=True)

    async def _wait_for(self, task: Task, answer: Callable[[], Awaitable[Payload]]) -> None:
        try:
            task.result = await answer()
        except PodiumError as error:
            task.error = error
        await task.idle.wait()
        task.ended = now()
        task.over.set()
        self._forget_old()

    def _forget_old(self) -> None:
        """Never one that still runs."""
        kept: dict[str, int] = {}
        finished = [(task.ended, task) for task in self._tasks.values() if task.ended is not None]
        for ended, task in sorted(finished, key=lambda pair: -pair[0]):
            kept[task.call.tool] = kept.get(task.call.tool, 0) + 1
            if kept[task.call.tool] > self._kept_per_kind or now() - ended > self._life_s:
                del self._tasks[task.id]
