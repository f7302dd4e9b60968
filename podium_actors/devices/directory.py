"""From a device id to its supervised device, across all sources."""

import asyncio
import hashlib
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TypeVar

from podium_actors.bridges.maestro import Maestro
from podium_actors.devices.actor import DeviceActor, turn_lost
from podium_actors.devices.device import Device
from podium_actors.devices.maestro import with_maestro
from podium_actors.devices.sources import Booted, DeviceInfo, DeviceLost, Progress, Source, Unlisted
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.files import safe_name
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import PERMANENT, Handle
from podium_actors.ui.snapshot.refs import RefBook
from podium_actors.ui.text import quoted

T = TypeVar("T")

SURVEY_LIMIT_S = 20.0


class Directory:
    def __init__(self, host: Host, root: Handle, sources: Sequence[Source]) -> None:
        self.sources = sources
        self.maestro = Maestro(host)
        self._host = host
        self._root = root
        self._devices: dict[str, Device] = {}
        # Kept across a reconnection, or an old ref would name something new.
        self._refs: defaultdict[str, RefBook] = defaultdict(RefBook)
        self._retiring: set[asyncio.Task[None]] = set()
        host.events.subscribe(DeviceLost, self._drop)

    @property
    def in_use(self) -> list[Device]:
        return list(self._devices.values())

    async def get(self, udid: str, deadline: Deadline) -> Device:
        """An unknown id is an error, never some other device."""
        if device := self._devices.get(udid) or self._devices.get(self.bare(udid)):
            return device
        source, info = await self.locate(udid, deadline)
        if info.remedy:
            raise PodiumError(Code.DEVICE_UNAVAILABLE, f"{info.udid} is {info.state}.", info.remedy)
        if info.udid not in self._devices:
            self._devices[info.udid] = self._adopt(source, info)
        return self._devices[info.udid]

    async def survey(self, deadline: Deadline) -> dict[str, list[DeviceInfo] | PodiumError]:
        """By source. One that fails or hangs never hides the others."""
        limit = min(deadline, Deadline.after(SURVEY_LIMIT_S))
        found = await asyncio.gather(*(_outcome(s, s.survey, limit) for s in self.sources))
        results: dict[str, list[DeviceInfo] | PodiumError] = {}
        for source, result in zip(self.sources, found, strict=True):
            if isinstance(result, PodiumError):
                results[source.name] = result
            else:
                results[source.name] = [info for info in result if isinstance(info, DeviceInfo)]
                results |= {gap.tool: gap.error for gap in result if isinstance(gap, Unlisted)}
        return results

    async def locate(self, udid: str, deadline: Deadline) -> tuple[Source, DeviceInfo]:
        bare, limit = self.bare(udid), min(deadline, Deadline.after(SURVEY_LIMIT_S))
        failure = None
        for source in sorted(self.sources, key=lambda source: not source.recognises(bare)):
            found = await _outcome(source, partial(source.find, bare), limit)
            if isinstance(found, DeviceInfo):
                return source, found
            if found and source.recognises(bare):
                failure = failure or found
        raise failure or PodiumError(
            Code.DEVICE_NOT_FOUND,
            f"No device has the id {quoted(udid)}.",
            "Take a udid from device_list.",
        )

    async def boot(self, udid: str, deadline: Deadline, progress: Progress) -> Booted:
        source, info = await self.locate(udid, deadline)
        if not info.bootable:
            # It runs already, so it gets the usual time to answer rather than a boot's.
            deadline = min(deadline, Deadline.after(self._host.settings.timeout_ms / 1000))
        try:
            async with asyncio.timeout_at(deadline.at):
                return await source.boot(info, progress)
        except TimeoutError:
            raise PodiumError(
                Code.TIMEOUT,
                f"{info.udid} did not finish booting in time.",
                "Try again with a larger timeoutMs, or start it by hand to see why.",
            ) from None

    def bare(self, udid: str) -> str:
        """`android:emulator-5554` means `emulator-5554`."""
        prefix, _, rest = udid.partition(":")
        return rest if rest and any(prefix == source.name for source in self.sources) else udid

    def _adopt(self, source: Source, info: DeviceInfo) -> Device:
        digest = hashlib.sha256(info.udid.encode()).hexdigest()[:8]
        lock = self._host.settings.state_dir / "locks" / f"{safe_name(info.udid)}-{digest}.lock"
        handle = self._root.child(info.udid, lambda: DeviceActor(info.udid, lock), PERMANENT)
        device = Device(info, handle, source.build_driver(info, handle), self._refs[info.udid])
        forced = bool(self._host.settings.disable_native)
        if device.driver.takes_maestro:
            device.driver = with_maestro(device, self.maestro, forced=forced)
        return device

    def _drop(self, lost: DeviceLost) -> None:
        if device := self._devices.pop(lost.udid, None):
            device.handle.retire(turn_lost(lost.udid))
            task = asyncio.create_task(device.handle.stop())
            self._retiring.add(task)
            task.add_done_callback(self._retiring.discard)


async def _outcome(
    source: Source, work: Callable[[], Awaitable[T]], deadline: Deadline
) -> T | PodiumError:
    try:
        async with asyncio.timeout_at(deadline.at):
            return await work()
    except PodiumError as error:
        return error
    except TimeoutError:
        return PodiumError(
            Code.TIMEOUT,
            f"The {source.name} toolchain did not list its devices in time.",
            "Call podium_health, and restart the program that hangs.",
        )
