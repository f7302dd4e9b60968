"""What a tool's handler is given."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from podium_actors.automation.acting.effects import A, observed
from podium_actors.automation.batch import Pace
from podium_actors.automation.capture.registry import Captures
from podium_actors.automation.network.proxies import Network
from podium_actors.automation.steps import Watched
from podium_actors.bridges.metro_link import MetroLinks
from podium_actors.devices.device import Observer, Operator
from podium_actors.devices.directory import Directory
from podium_actors.devices.sources import Progress
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle
from podium_actors.tools.paging import Pages
from podium_actors.tools.tasks import Tasks

if TYPE_CHECKING:
    from podium_actors.tools.declaration import Tool
    from podium_actors.tools.lab.lab import Lab


@dataclass(frozen=True)
class Services:
    """The running server's parts."""

    host: Host
    root: Handle
    calls: Handle
    directory: Directory
    metro: MetroLinks
    relay: Handle
    network: Network
    captures: Captures
    pages: Pages
    tasks: Tasks
    tools: Mapping[str, "Tool"]  # those that the profile offers
    listing: Callable[[], list[dict[str, Any]]]
    lab: "Lab | None" = None  # other machines' devices, with PODIUM_NATS_URL


@dataclass(frozen=True)
class Context:
    services: Services
    call_name: str  # as `server_status` and a BUSY error show it
    deadline: Deadline
    progress: Progress

    @property
    def host(self) -> Host:
        return self.services.host

    def pace(self, *, stop_on_error: bool, step_delay_s: float = 0.0) -> Pace:
        return Pace(
            self.host.settings.timeout_ms / 1000, self.progress, stop_on_error, step_delay_s
        )

    async def observe(self, udid: str) -> Observer:
        return Observer(await self.services.directory.get(udid, self.deadline), self.deadline)

    @asynccontextmanager
    async def operate(self, udid: str) -> AsyncIterator[Operator]:
        device = await self.services.directory.get(udid, self.deadline)
        async with device.operate(self.call_name, self.deadline) as operator:
            yield operator

    async def act(self, udid: str, wish: Watched, action: Callable[[Operator], Awaitable[A]]) -> A:
        """One action in one turn, with the `snapshot` and `expect` that its caller asked for."""
        async with self.operate(udid) as operator:
            return await observed(operator, wish, self.services, lambda: action(operator))
