"""Host ports that the adb server forwards to a phone."""

import asyncio
import re
from dataclasses import dataclass, field

from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.services import open_service
from podium_actors.sandbox.loop import Listener


class AdbError(Exception):
    """Its text goes to the client after `FAIL`."""


@dataclass(slots=True)
class Forward:
    device: Device
    remote: str
    listener: Listener = field(init=False)

    def __post_init__(self) -> None:
        self.listener = Listener(self._serve)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if service := await open_service(self.device, self.remote):
            await service(reader, writer)


class Forwards:
    def __init__(self) -> None:
        self._by_local: dict[str, Forward] = {}

    async def add(self, device: Device, request: str) -> int:
        if not (match := re.fullmatch(r"(norebind:)?tcp:(\d+);(.+)", request)):
            raise AdbError(f"bad forward: {request}")
        if forward := self._by_local.get(f"tcp:{match[2]}"):
            if match[1]:
                raise AdbError("cannot rebind existing socket")
            forward.device, forward.remote = device, match[3]
            return forward.listener.port
        forward = Forward(device, match[3])
        try:
            await forward.listener.open(int(match[2]))
        except (OSError, OverflowError):
            raise AdbError("cannot bind listener: Address already in use") from None
        self._by_local[f"tcp:{forward.listener.port}"] = forward
        return forward.listener.port

    def remove(self, local: str) -> None:
        if local not in self._by_local:
            raise AdbError(f"listener '{local}' not found")
        self._by_local.pop(local).listener.close()

    def remove_all(self, device: Device | None = None) -> None:
        for local, forward in list(self._by_local.items()):
            if device in {None, forward.device}:
                self.remove(local)

    def listing(self) -> str:
        forwards = self._by_local.items()
        return "".join(f"{f.device.serial} {local} {f.remote}\n" for local, f in forwards)
