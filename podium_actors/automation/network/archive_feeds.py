"""Traffic that another program recorded, and hands over as HAR."""

import asyncio
import time
from collections import Counter
from collections.abc import Hashable
from pathlib import Path

import msgspec

from podium_actors.automation.confinement import confine_path, serves_a_guest
from podium_actors.automation.network.feed import Feed, Heard, Server, TrafficWish
from podium_actors.bridges import proxyman
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.files import explained, user_path
from podium_actors.runtime.har_files import load_har
from podium_actors.runtime.threads import offload

_COARSE = (
    "The archive has whole seconds only, so a request may be put with the step before its own."
)


class _ArchiveFeed(Feed):
    """Each archive is the whole of a session, so what was told before is left out."""

    def __init__(self, server: Server, wish: TrafficWish, heard: Heard) -> None:
        super().__init__(server, wish, heard)
        self._told: set[Hashable] = set()
        self._unanswered: list[Exchange] = []
        self._reading = asyncio.Lock()

    @property
    def pending(self) -> list[Exchange]:
        return self._unanswered

    def _take(self, archive: list[Exchange]) -> None:
        """One without an answer may have it in the next export."""
        self._unanswered = []
        # Some exporters give whole seconds, within which equal requests are not one.
        coarse = bool(archive) and not any(each.started_ms % 1000 for each in archive)
        if coarse and _COARSE not in self.notes:
            self.notes.append(_COARSE)
        since, seen = self._began_ms - self._began_ms % (1000 if coarse else 1), Counter[Hashable]()
        for exchange in archive:
            if not self._wants(exchange.url):
                continue
            call = exchange.url, exchange.started_ms, exchange.method, hash(exchange.request_body)
            seen[call] += coarse
            key = call, max(seen[call], 1)
            if exchange.started_ms < since or key in self._told:
                continue
            if exchange.error == "no answer":
                self._unanswered.append(exchange)
            else:
                self._told.add(key)
                self._tell(msgspec.structs.replace(exchange, id=f"{self.kind}-{len(self._told)}"))


class HarFeed(_ArchiveFeed):
    _path: Path
    _stamp: tuple[int, int] | None = None
    _stale: str | None = None

    async def start(self, operator: Operator) -> None:
        if not self._wish.har_path:
            raise invalid("Traffic har needs a file.", "Give the path that you will export it to.")
        if serves_a_guest(self._server.host.settings):
            raise PodiumError(
                Code.UNSUPPORTED,
                "A lab's host cannot see a HAR file that is exported later on your machine.",
                "Record with traffic proxy, page or metro.",
            )
        self._path = user_path(str(self._wish.har_path))
        await confine_path(self._path, self._server.host.settings)
        if await offload(self._path.is_dir):
            raise invalid(f"{self._path} is a folder.", "Give harPath the path of a .har file.")
        self.notes.append(
            f"Export the HAR to {self._path} before you stop. It does not tell the traffic of "
            f"{operator.device.id} apart from that of other devices."
        )
        self._stale = f"{self._path} does not exist yet."

    @property
    def gaps(self) -> list[str]:
        return [*super().gaps, *filter(None, [self._stale])]

    async def flush(self, deadline: Deadline) -> None:  # noqa: ARG002 - a file does not hang
        def read() -> tuple[tuple[int, int] | None, list[Exchange] | None]:
            with explained("read", self._path):
                found = self._path.stat() if self._path.exists() else None
            stamp = (found.st_mtime_ns, found.st_size) if found else None
            return stamp, load_har(self._path) if stamp and stamp != self._stamp else None

        async with self._reading:
            self._stamp, archive = await offload(read, owner="traffic")
            if self._stamp and archive is not None:
                self.exported_at = min(self._stamp[0] / 1e6, time.time() * 1000)
                self._take(archive)
                fresh = self._told or self._unanswered
                scope = " of those filterDomains" if self._wish.domains else ""
                self._stale = None if fresh else f"{self._path} has nothing since the start{scope}."


class ProxymanFeed(_ArchiveFeed):
    async def start(self, operator: Operator) -> None:
        await self.flush(operator.deadline)  # so that a Proxyman which is not there shows now
        self.notes.append(
            f"Proxyman does not tell the traffic of {operator.device.id} apart from that of other "
            "devices, or of this machine. It must be set up for the device and for HTTPS already."
        )

    async def flush(self, deadline: Deadline) -> None:
        async with self._reading:
            self._take(await proxyman.export(self._server.host, deadline))
