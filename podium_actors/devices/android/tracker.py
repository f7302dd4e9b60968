"""The actor that follows the adb server's device list as it changes."""

import asyncio
from typing import Any

from podium_actors.bridges.adb import AdbServer, ServerUnreachableError
from podium_actors.bridges.android_sdk import start_adb_server
from podium_actors.devices.sources import DeviceLost
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.android.adb_text import AdbEntry
from podium_actors.runtime.actor import Actor, Ending
from podium_actors.runtime.host import Host
from podium_actors.runtime.mailbox import Message, Reply

_ANSWER_LIMIT_S = 10.0


class Entries(Message[dict[str, AdbEntry]], frozen=True):
    pass


class AdbTracker(Actor):
    mailbox_capacity = 1024  # every device's first call may arrive while adb starts

    def __init__(self, host: Host, server: AdbServer) -> None:
        super().__init__()
        self._host = host
        self._server = server
        self._entries: dict[str, AdbEntry] = {}
        self._listed = asyncio.Event()

    async def started(self) -> None:
        address = self._server.address
        try:
            await self._server.query("host:version")
        except ServerUnreachableError:
            if not address.is_local:
                raise
            await start_adb_server(self._host, address)
        self.spawn(self._follow())
        try:
            await asyncio.wait_for(self._listed.wait(), _ANSWER_LIMIT_S)
        except TimeoutError:
            raise PodiumError(
                Code.TIMEOUT,
                f"The adb server at {address} does not list its devices.",
                "Restart it: `adb kill-server`, then try again.",
            ) from None

    async def receive(self, message: Message[Any], reply: Reply) -> None:  # noqa: ARG002 - it has one message
        reply.set(self._entries)

    async def stopping(self) -> None:
        self._update([])

    def details(self) -> dict[str, object]:
        return {"server": str(self._server.address), "devices": len(self._entries)}

    async def _follow(self) -> None:
        try:
            async with self._server.track_devices() as lists:
                async for entries in lists:
                    self._update(entries)
                    self._listed.set()
        except PodiumError as error:
            # People restart adb at will, so this is not held against the restart budget.
            self.end(Ending.STOPPED, error)

    def _update(self, entries: list[AdbEntry]) -> None:
        before, self._entries = self._entries, {entry.serial: entry for entry in entries}
        for serial, entry in before.items():
            if entry.state == "device" and self._entries.get(serial) != entry:
                self._host.events.publish(DeviceLost(serial))
