"""Android devices as the directory sees them, and the backends that each one gets."""

import asyncio
import functools
import re
from contextlib import suppress

from podium_actors.bridges.adb import AdbServer, Address, remedy_for
from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.bridges.android_sdk import adb_program, emulator_program
from podium_actors.bridges.uiautomator import jar_path
from podium_actors.devices.android.apps import PackageManager
from podium_actors.devices.android.controls import android_controls
from podium_actors.devices.android.crashes import CrashLog
from podium_actors.devices.android.development import Development
from podium_actors.devices.android.display import Display
from podium_actors.devices.android.emulators import AVD_PREFIX, GLANCE_S, ConsoleBackend, Emulators
from podium_actors.devices.android.logcat import Logcat
from podium_actors.devices.android.resident import ResidentUi
from podium_actors.devices.android.screenrecord import ScreenRecord
from podium_actors.devices.android.stock import StockUi
from podium_actors.devices.android.tracker import AdbTracker, Entries
from podium_actors.devices.android.usage import Proc
from podium_actors.devices.android.webviews import android_pages
from podium_actors.devices.backends import Backends
from podium_actors.devices.capabilities import Driver
from podium_actors.devices.sources import Booted, Check, DeviceInfo, Progress
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.android.adb_text import AdbEntry
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload

_APPLE_ID = re.compile(r"[0-9a-fA-F]{8}-[0-9a-fA-F-]{16,27}|[0-9a-fA-F]{40}")
_TRACKER_LIMIT_S = 30.0


class AndroidSource:
    name = "android"
    platforms: tuple[str, ...] = ("android",)

    def __init__(self, host: Host, parent: Handle) -> None:
        self._host = host
        self._tracker = parent.child("adb", lambda: AdbTracker(host, self._server))

    # Lazy, so that a mistake in adb's variables fails Android calls and not the whole server.
    @functools.cached_property
    def _server(self) -> AdbServer:
        return AdbServer(Address.from_environment(self._host.settings.environ))

    @functools.cached_property
    def _emulators(self) -> Emulators:
        return Emulators(self._host, self._server)

    def recognises(self, udid: str) -> bool:
        return not _APPLE_ID.fullmatch(udid)

    async def survey(self) -> list[DeviceInfo]:
        await self._tracked()
        entries, avds = await asyncio.gather(self._server.devices(), self._emulators.avds())
        running = await self._emulators.running(entries, GLANCE_S) if avds else {}
        nameless = self._emulators.nameless(entries, running)
        others = [_avd(avd, nameless) for avd in avds if avd not in running]
        return [*map(_connected, entries), *others]

    async def find(self, udid: str) -> DeviceInfo | None:
        entry = (await self._tracked()).get(udid)
        if entry and entry.state == "device":
            return _connected(entry)
        # The news of a device that has just come may still be on its way.
        entries = await self._server.devices()
        if entry := next((entry for entry in entries if entry.serial == udid), None):
            return _connected(entry)
        avd = udid.removeprefix(AVD_PREFIX)
        if avd not in await self._emulators.avds():
            return None
        running = await self._emulators.running(entries)
        if entry := running.get(avd):
            return _connected(entry)
        return _avd(avd, self._emulators.nameless(entries, running))

    async def boot(self, info: DeviceInfo, progress: Progress) -> Booted:
        if info.bootable:
            return await self._emulators.boot(info.name, progress)
        if info.remedy and not (info.state == "offline" and self._emulators.console(info.udid)):
            raise PodiumError(Code.DEVICE_UNAVAILABLE, f"{info.udid} is {info.state}.", info.remedy)
        await self._emulators.await_boot(info.udid, progress)
        return Booted(info.udid, already=True)

    def build_driver(self, info: DeviceInfo, parent: Handle) -> Driver:
        adb = AdbDevice(self._server, info.udid)
        resident, stock = ResidentUi(adb, parent, self._host.settings), StockUi(adb)
        display = Display(adb)
        console = self._emulators.console(info.udid)
        return Driver(
            screen=Backends(resident, stock),
            display=Backends(display),
            camera=Backends(display),
            touch=Backends(resident, stock),
            keys=Backends(resident, stock),
            keyboard=Backends(stock),
            typing=Backends(resident, stock),
            apps=Backends(PackageManager(adb)),
            rotation=Backends(display),
            location=Backends(
                *([ConsoleBackend(console)] if console else []),
                lacking="Only an emulator on this machine takes a location. On a phone, choose a "
                "mock location app in its developer options.",
            ),
            recording=Backends(ScreenRecord(adb)),
            crashes=Backends(CrashLog(adb)),
            logs=Backends(Logcat(adb)),
            sampling=Backends(Proc(adb)),
            naming=Backends(stock),
            toasts=Backends(resident),
            pages=android_pages(self._host, adb, parent),
            introduction=Backends(Development(adb)),
            host_ports=Backends(Development(adb)),
            controls=android_controls(adb, console, resident),
            ui_links=(resident.link,),
            unity_platform="Android",
        )

    async def checks(self) -> list[Check]:
        settings = self._host.settings
        adb, emulator = adb_program(settings), emulator_program(settings)
        has_adb, has_emulator, has_jar = await offload(
            lambda: (bool(adb.find()), bool(emulator.find()), bool(jar_path()))
        )
        with suppress(PodiumError, TimeoutError):  # a running server needs no program here
            has_adb = has_adb or bool(await asyncio.wait_for(self._server.query("host:version"), 2))
        resident = ResidentUi.name if has_adb and not settings.disable_ui_server else ""
        return [
            Check("uiautomator2", has_jar, "pip install uiautomator2", resident),
            Check("adb", has_adb, f"{adb.install} {adb.searched}", StockUi.name),
            Check("emulator", has_emulator, emulator.install),
        ]

    async def _tracked(self) -> dict[str, AdbEntry]:
        return await self._tracker.ask(Entries(), Deadline.after(_TRACKER_LIMIT_S))


def _connected(entry: AdbEntry) -> DeviceInfo:
    wireless = ":" in entry.serial or "._adb" in entry.serial
    return DeviceInfo(
        udid=entry.serial,
        platform="android",
        name=entry.model or entry.serial,
        state=entry.state,
        remedy=None if entry.state == "device" else remedy_for(entry.state),
        extras={"transport": "network" if wireless else "usb"},
    )


def _avd(avd: str, nameless: list[str]) -> DeviceInfo:
    """One that no emulator owns to. Booting it is safe: the emulator refuses a second copy."""
    doubt = f"It may be {' or '.join(nameless)}, whose console does not tell its name. "
    return DeviceInfo(
        udid=AVD_PREFIX + avd,
        platform="android",
        name=avd,
        state="unconfirmed" if nameless else "stopped",
        remedy=f"{doubt if nameless else ''}Start it with device_boot.",
        bootable=True,
        extras={"transport": "usb", **({"mayBe": nameless} if nameless else {})},
    )
