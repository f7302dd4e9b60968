"""What every source of traffic has in common. On its own, the source `none`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.network.forms import TrafficKind
from podium_actors.bridges.metro import local_origin
from podium_actors.bridges.metro_link import MetroLinks
from podium_actors.devices.device import Operator
from podium_actors.errors import PodiumError
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.formats.traffic.urls import is_among, is_http
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.shield import uninterrupted

IN_FLIGHT_WAIT_S = 1.0
_LAST_FLUSH_S = 30.0
_MAX_GAPS = 10

Heard = Callable[[Exchange], None]


class Server(Surroundings, Protocol):
    @property
    def metro(self) -> MetroLinks: ...


@dataclass(frozen=True, kw_only=True)
class TrafficWish:
    kind: TrafficKind
    session_id: str
    bundle_id: str | None = None
    har_path: Path | str | None = None
    metro_origin: str = local_origin(8081)
    domains: Sequence[str] = ()  # each with its subdomains; none means all


class Feed:
    """Tells `heard` of each exchange once: when it ends, or unfinished at `stop`."""

    def __init__(self, server: Server, wish: TrafficWish, heard: Heard) -> None:
        self.kind = wish.kind
        self.notes: list[str] = []
        self.exported_at: float | None = None  # of a file, which holds nothing later
        self._server = server
        self._wish = wish
        self._heard = heard
        self._began_ms = time.time() * 1000
        self._gaps: dict[str, None] = {}
        self._stopped = False

    @property
    def gaps(self) -> list[str]:
        """Why some traffic is known to be missing."""
        return list(self._gaps)

    @property
    def pending(self) -> list[Exchange]:
        """Begun, and not told of yet."""
        return []

    async def start(self, operator: Operator) -> None:
        pass

    async def flush(self, deadline: Deadline) -> None:
        """Tells of all that has ended, after a short wait for what is under way."""
        until = min(deadline, Deadline.after(IN_FLIGHT_WAIT_S))
        while self.pending and not until.passed:
            await until.nap(0.01)

    async def stop(self, operator: Operator | None = None) -> list[str]:
        """What went wrong, if anything. Without an operator it takes a turn if it needs one."""
        if self._stopped:
            return []
        self._stopped = True
        return await uninterrupted(self._stop(operator))

    async def _stop(self, operator: Operator | None) -> list[str]:
        network, session, problems = self._server.network, self._wish.session_id, []
        network.sessions.pop(session, None)
        try:
            await self.flush(Deadline.after(_LAST_FLUSH_S))
        except PodiumError as error:
            problems.append(f"{error.message} {error.remediation}")
            self._missed(error.message)
        finally:
            for unfinished in self.pending:
                self._tell(unfinished)
            problems += await self._close(operator)
            problems += await network.clear(network.mocks(session_id=session), operator)
        return problems

    async def _close(self, operator: Operator | None) -> list[str]:  # noqa: ARG002 - for subclasses
        return []

    def _wants(self, url: str) -> bool:
        return is_http(url) and is_among(url, self._wish.domains)

    def _tell(self, exchange: Exchange) -> None:
        if self._wants(exchange.url):
            self._heard(exchange)

    def _missed(self, why: str) -> None:
        if len(self._gaps) < _MAX_GAPS:
            self._gaps[why] = None
