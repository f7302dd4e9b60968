"""A device's log stream: a supervised collector, and a buffer that outlives its restarts."""

import asyncio
import secrets
from collections.abc import Sequence
from typing import Any

from podium_actors.devices.device import Device
from podium_actors.devices.diagnostics import MAX_RECORD_BYTES, Feed, Logging
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.ring import Ring
from podium_actors.runtime.actor import Actor
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.supervision import Policy

KEPT_RECORDS = 20_000
KEPT_BYTES = 4 * 2**20


class _Listen(Message[None], frozen=True):
    """Answered once records are being collected."""


class _Collector(Actor):
    def __init__(self, stream: "LogStream") -> None:
        super().__init__()
        self._stream = stream
        self._listening = asyncio.Event()

    async def started(self) -> None:
        self.spawn(self._collect())

    async def receive(self, message: Message[Any], reply: Reply) -> None:  # noqa: ARG002 - one kind
        self.answer_from_task(reply, self._listening.wait)

    def details(self) -> dict[str, object]:
        return {"lines": self._stream.records.mark, "dropped": self._stream.records.dropped}

    async def _collect(self) -> None:
        await self._stream.feed.run(self._keep)
        raise PodiumError(Code.LINK_LOST, "The device's log stream ended.", "Try again.")

    def _keep(self, records: Sequence[bytes]) -> None:
        self._listening.set()
        add = self._stream.records.add
        for record in records:
            add(record[:MAX_RECORD_BYTES], min(len(record), MAX_RECORD_BYTES))


class LogStream:
    def __init__(self, device: Device, backend: Logging, feed: Feed, app: str | None) -> None:
        self.id = secrets.token_hex(3)
        self.app = app
        self.backend = backend
        self.feed = feed
        self.records: Ring[bytes] = Ring(KEPT_RECORDS, KEPT_BYTES)
        self.stopped = False
        self.handle = device.handle.child("logs", lambda: _Collector(self), Policy(permanent=True))

    async def listen(self, deadline: Deadline) -> None:
        await self.handle.ask(_Listen(), deadline)

    async def stop(self) -> None:
        """What it has collected can still be read."""
        self.stopped = True
        await self.handle.stop()


class Logs:
    """What a device has of logs: at most one stream."""

    def __init__(self, device: Device) -> None:
        self.stream: LogStream | None = None
        self._device = device
        self._changing = asyncio.Lock()

    async def start(
        self, backend: Logging, feed: Feed, app: str | None, until: Deadline
    ) -> LogStream:
        """A stream of the same app goes on, with its lines and cursors."""
        async with self._changing:
            earlier = self.stream
            if earlier and not earlier.stopped and earlier.app == app:
                earlier.handle.forgive()
                await earlier.listen(until)
                return earlier
            stream = LogStream(self._device, backend, feed, app)
            try:
                await stream.listen(until)
            except BaseException:
                await stream.stop()
                raise
            self.stream = stream
            if earlier:
                await earlier.stop()
            return stream
