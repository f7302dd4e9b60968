"""One running recording: of one device, its actions and its traffic."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from podium_actors.automation.capture.journal import Journal
from podium_actors.automation.capture.scribe import Scribe, wall_ms
from podium_actors.automation.capture.watcher import Watcher
from podium_actors.automation.witness import Seat
from podium_actors.devices.device import Device, Operator
from podium_actors.devices.directory import Directory
from podium_actors.errors import PodiumError
from podium_actors.formats.capture.records import Entry, Gap, Lifecycle, Opening, Recording, Request
from podium_actors.formats.capture.tracked import is_tracking, tracked_in
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.runtime.actor import Actor
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import PERMANENT, Handle

if TYPE_CHECKING:
    from podium_actors.automation.network.sources import Feed

MAX_REQUESTS = 100_000
MAX_BODIES = 256 * 2**20
MAX_POLLS = 100_000
_IDLE_S = 1.0
_LAST_LOOK_S = 5.0


class Session:
    def __init__(self, opening: Opening, device: Device, path: Path) -> None:
        self.opening = opening
        self.recording = Recording(opening)  # in memory its traffic is as it was sent
        self.scribe = Scribe(device, self.keep)
        self.journal = Journal(path, lambda: self.scribe.secrets)
        self.watcher = Watcher(opening, self.scribe, self.keep)
        self.feed: Feed | None = None
        self.handle: Handle | None = None
        self._heard: set[tuple[str, float, str]] = set()
        self._bodies = 0
        self._notes_told = 0
        self._ending: asyncio.Task[list[str]] | None = None

    @property
    def status(self) -> str:
        return "compiling" if self._ending else "recording"

    @property
    def watches(self) -> bool:
        """For what a hand does."""
        return bool(self.opening.poll_ms) and len(self.recording.polls) < MAX_POLLS

    def summary(self) -> dict[str, object]:
        polls = self.recording.polls
        health = "failing" if polls and polls[-1].result == "error" else "ok"
        return {
            "sessionId": self.opening.id,
            "udid": self.opening.udid,
            "state": self.status,
            "traffic": self.opening.traffic,
            "requests": len(self.recording.exchanges),
            "poller": health if self.watches else "off",
        }

    def keep(self, entry: Entry) -> None:
        self.recording.add(entry)
        self.journal.add(entry)

    def heard(self, exchange: Exchange) -> None:
        key = exchange.url, exchange.started_ms, exchange.id
        grain = 1 if exchange.started_ms % 1000 else 1000  # sources count in one or the other
        if exchange.started_ms < self.opening.at - grain or key in self._heard:
            return
        if len(self._heard) >= MAX_REQUESTS:
            self._missed(f"Only the first {MAX_REQUESTS:,} requests were kept.")
            return
        self._heard.add(key)
        tracking = is_tracking(exchange, self.opening.track_paths)
        if tracking and (did := tracked_in(exchange, self.opening.at)):
            self.scribe.tracked(did)
        self._bodies += sum(
            len(b.text) for b in (exchange.request_body, exchange.response_body) if b
        )
        if self._bodies > MAX_BODIES:
            self._missed(f"Bodies were no longer kept after {MAX_BODIES // 2**20} MiB.")
            exchange = msgspec.structs.replace(exchange, request_body=None, response_body=None)
        self.keep(Request(exchange=exchange))

    def _missed(self, why: str) -> None:
        if why not in self.recording.gaps:
            self.keep(Gap(why=why))

    def sit_at(self, device: Device) -> None:
        """A device that reconnects is a new object."""
        self.scribe.device, device.part(Seat).witness = device, self.scribe

    def watch(self, root: Handle, directory: Directory) -> None:
        self._notes_told = len(self.feed.notes) if self.feed else 0
        self.sit_at(self.scribe.device)
        self.handle = root.child(
            f"capture-{self.opening.id}", lambda: _Vigil(self, directory), PERMANENT
        )
        self.handle.start()

    async def so_far(self, deadline: Deadline) -> Recording:
        """With the requests that are still under way."""
        if not self.feed or self._ending:
            return self.recording.copy()
        await self.feed.flush(deadline)
        recording = self.recording.copy()
        recording.exchanges += self.feed.pending
        recording.gaps += self.feed.gaps
        recording.exported_at = self.feed.exported_at
        return recording

    async def end(self, operator: Operator | None = None, *, aborted: str = "") -> list[str]:
        """Runs once and to its end, whoever asks and whoever is cancelled. Returns problems."""
        self._ending = self._ending or asyncio.create_task(self._end(operator, aborted))
        return await asyncio.shield(self._ending)

    async def _end(self, operator: Operator | None, aborted: str) -> list[str]:
        try:
            if self.watches and not aborted:
                with suppress(TimeoutError):  # for what a hand has only just done
                    await asyncio.wait_for(self.watcher.look(), _LAST_LOOK_S)
            if self.handle:
                await self.handle.stop()
        finally:
            at = wall_ms()
            self.scribe.device.part(Seat).witness = None
            problems = await self.feed.stop(operator) if self.feed else []
            problems += self.feed.notes[self._notes_told :] if self.feed else []
            for why in self.feed.gaps if self.feed else ():
                self._missed(why)
            self.keep(
                Lifecycle(
                    at=at,
                    status="aborted" if aborted else "compiling",
                    why=aborted,
                    exported_at=self.feed.exported_at if self.feed else None,
                )
            )
            await self.journal.close()
        if self.opening.poll_ms and not self.watches:
            problems.append(f"After {MAX_POLLS:,} reads of the screen, hands were not watched.")
        return problems + ([self.journal.failure.message] if self.journal.failure else [])


class _Vigil(Actor):
    def __init__(self, session: Session, directory: Directory) -> None:
        super().__init__()
        self._session = session
        self._directory = directory

    async def started(self) -> None:
        self.spawn(self._keep_watch())

    async def _keep_watch(self) -> None:
        session = self._session
        while True:
            polling = session.watches
            await asyncio.sleep(session.watcher.rest_s if polling else _IDLE_S)
            with suppress(PodiumError):  # the look will fail too, and is counted
                session.sit_at(
                    await self._directory.get(session.opening.udid, Deadline.after(_IDLE_S))
                )
            if polling:
                await session.watcher.look()
