"""Watches a session's screen for what a person does by hand."""

import asyncio
from collections.abc import Callable

from podium_actors.automation.acting.effects import content_of
from podium_actors.automation.capture.scribe import Scribe, wall_ms
from podium_actors.devices.device import Observer
from podium_actors.errors import PodiumError
from podium_actors.formats.capture.journey import WINDOW_MS
from podium_actors.formats.capture.records import Opening, Poll
from podium_actors.runtime.deadline import Deadline
from podium_actors.ui.inference import touch_between, typing_between
from podium_actors.ui.screen import Screen

DEBOUNCE_S = 0.3
_READ_LIMIT_S = 15.0
_REST_PER_READ = 4  # a slow device is left alone for longer, so that a tap seldom waits for us


class Watcher:
    """It leaves the device alone while we act, and until what we set off has had time to show."""

    def __init__(self, opening: Opening, scribe: Scribe, keep: Callable[[Poll], None]) -> None:
        self._opening = opening
        self._scribe = scribe
        self._keep = keep
        self._writes = scribe.device.stillness.writes
        self._quiet_from = 0.0
        self._paused = False
        self._seen: Screen | None = None
        self._seen_at = 0.0
        self._touched_at = 0.0
        self._read_ms = 0.0
        self._looking = asyncio.Lock()

    @property
    def rest_s(self) -> float:
        return (
            max(self._opening.poll_ms, 0 if self._paused else _REST_PER_READ * self._read_ms) / 1000
        )

    async def begin(self) -> bool:
        """Pointing the device at a proxy is no action to wait out."""
        self._writes = self._scribe.device.stillness.writes
        return await self.look()

    async def look(self) -> bool:
        """Whether the screen was read."""
        async with self._looking:
            began = wall_ms()
            if self._disturbed():
                self._writes = self._scribe.device.stillness.writes
                self._seen, self._quiet_from = None, began + self._opening.settle_ms
            if began < self._quiet_from or self._scribe.busy:
                if not self._paused:
                    self._keep(Poll(at=began, result="paused"))
                self._paused = True
                return False
            self._paused = False
            try:
                await self._compare(began)
            except PodiumError:
                self._keep(Poll(at=began, result="error", took=round(wall_ms() - began)))
                return False
            return True

    def _disturbed(self) -> bool:
        return self._scribe.busy or self._writes != self._scribe.device.stillness.writes

    async def _read(self) -> Screen:
        began = wall_ms()
        screen = await Observer(self._scribe.device, Deadline.after(_READ_LIMIT_S)).screen()
        self._read_ms = min(wall_ms() - began, self._read_ms * 2 + 50)  # a first read is slow
        return screen

    async def _compare(self, began: float) -> None:
        before, after = self._seen, await self._read()
        took = round(wall_ms() - began)
        if before is None or after is before or content_of(after) == content_of(before):
            self._keep(Poll(at=began, result="same" if before else "baseline", took=took))
            self._seen, self._seen_at = after, began
            return
        self._keep(Poll(at=began, result="changed", took=took))
        reads, last_at = [before, after], began
        while wall_ms() - began < self._opening.settle_ms or len(reads) == 2:
            await asyncio.sleep(max(DEBOUNCE_S, _REST_PER_READ * self._read_ms / 1000))
            if self._disturbed():
                break
            last_at = wall_ms()
            reads.append(await self._read())
            self._keep(Poll(at=last_at, result="changed", took=round(wall_ms() - last_at)))
            self._infer_typing(reads[-3], reads[-2], began)
            if touch_between(reads[-2], reads[-1]) is None:
                break
        if self._disturbed():
            return
        self._infer_typing(reads[-2], reads[-1], began)
        unprompted = began - self._touched_at > WINDOW_MS
        if guess := touch_between(before, reads[-1], unprompted=unprompted):
            self._scribe.inferred(guess, self._seen_at, began - self._seen_at)
            self._touched_at = began
        self._seen, self._seen_at = reads[-1], last_at

    def _infer_typing(self, before: Screen, after: Screen, began: float) -> None:
        # It happened at some time since the last read, and its requests must come after it.
        for guess in typing_between(before, after):
            self._scribe.inferred(guess, self._seen_at, began - self._seen_at)
