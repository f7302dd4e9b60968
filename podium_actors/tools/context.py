"""What a tool's handler is given."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from podium_actors.devices.device import Observer, Operator
from podium_actors.devices.directory import Directory
from podium_actors.devices.sources import Progress
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle
from podium_actors.tools.paging import Pages


@dataclass(frozen=True)
class Services:
    """The running server's parts."""

    host: Host
    root: Handle
    calls: Handle
    directory: Directory
    pages: Pages


@dataclass(frozen=True)
class Context:
    services: Services
    call_name: str  # as `server_status` and a BUSY error show it
    deadline: Deadline
    progress: Progress

    @property
    def host(self) -> Host:
        return self.services.host

    async def observe(self, udid: str) -> Observer:
        return Observer(await self.services.directory.get(udid, self.deadline), self.deadline)

    @asynccontextmanager
    async def operate(self, udid: str) -> AsyncIterator[Operator]:
        device = await self.services.directory.get(udid, self.deadline)
        async with device.operate(self.call_name, self.deadline) as operator:
            yield operator
