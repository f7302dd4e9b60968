"""An app's log by its executable's name, which stays the same across a relaunch."""

import asyncio
import json
import math
from pathlib import PurePosixPath
from urllib.parse import unquote

from podium_actors.bridges.resident import last_words
from podium_actors.bridges.xcode import Xcode
from podium_actors.devices.diagnostics import GATHER_S, Feed, Sink
from podium_actors.devices.ios.simulator import checked_bundle_id, not_installed
from podium_actors.errors import Code, PodiumError
from podium_actors.formats import simctl
from podium_actors.formats.device_log import APPLE_RECORD_START, Record, apple_record
from podium_actors.formats.devicectl import records
from podium_actors.runtime.host import Host
from podium_actors.runtime.processes import Argv
from podium_actors.runtime.programs import Sought, program
from podium_actors.settings import Settings

INSTALL_SYSLOG = "brew install libimobiledevice"
_UNREAD_BYTES = 8 * 2**20
_SILENT_START_S = 2.0
_USE_CRASH_LIST = PodiumError(
    Code.UNSUPPORTED, "iOS has no crash buffer.", "Its crashes are reports: call crash_list."
)


class _Printed:
    """What a program prints for as long as it runs. It has no way to take up an earlier run."""

    def __init__(self, host: Host, argv: Argv) -> None:
        self._host = host
        self._argv = argv

    async def run(self, sink: Sink) -> None:
        child = await self._host.processes.start(self._argv, cap=_UNREAD_BYTES)
        try:
            await child.hears_news(_SILENT_START_S)  # each greets once it listens
            while not child.closed.is_set():
                lines = child.take_lines()
                sink(APPLE_RECORD_START.split(lines) if lines else ())
                await asyncio.sleep(GATHER_S)
                await child.hears_news(1.0)
            raise PodiumError(
                Code.COMMAND_FAILED,
                f"The log stream ended: {last_words(child)}",
                "Check that the device is running and unlocked, then try again.",
            )
        finally:
            await child.end()


class SimulatorLog:
    name = "simctl"

    def __init__(self, host: Host, xcode: Xcode, udid: str) -> None:
        self._host = host
        self._xcode = xcode
        self._udid = udid

    async def ready(self) -> None:
        await self._xcode.xcrun.require()

    def record(self, raw: str) -> Record | None:
        return apple_record(raw)

    async def feed(self, app: str | None) -> Feed:
        stream = [
            "simctl",
            "spawn",
            self._udid,
            "log",
            "stream",
            "--level",
            "debug" if app else "default",
        ]
        return _Printed(
            self._host, [await self._xcode.xcrun.require(), *stream, *await self._of(app)]
        )

    async def past(self, app: str | None, seconds: float, *, crashes: bool) -> list[bytes]:
        if crashes:
            raise PodiumError.like(_USE_CRASH_LIST)
        show = ["log", "show", "--info", "--last", f"{math.ceil(seconds / 60)}m"]
        text = await self._xcode.simctl("spawn", self._udid, *show, *await self._of(app))
        return APPLE_RECORD_START.split(text.encode())

    async def _of(self, app: str | None) -> list[str]:
        if app is None:
            return ["--style", "compact"]
        apps = simctl.parse_apps(await self._xcode.simctl("listapps", self._udid))
        if not (name := apps.get(checked_bundle_id(app), {}).get("CFBundleExecutable")):
            raise not_installed(app, self._udid)
        return [
            "--style",
            "compact",
            "--predicate",
            f"process == {json.dumps(name, ensure_ascii=False)}",
        ]


def syslog_program(settings: Settings) -> Sought:
    return Sought(program(PhoneLog.name, INSTALL_SYSLOG, settings))


class PhoneLog:
    name = "idevicesyslog"

    def __init__(self, host: Host, xcode: Xcode, udid: str) -> None:
        self._host = host
        self._xcode = xcode
        self._udid = udid
        self._program = syslog_program(host.settings)

    async def ready(self) -> None:
        await self._program.require()

    def record(self, raw: str) -> Record | None:
        return apple_record(raw)

    async def feed(self, app: str | None) -> Feed:
        # Without --exit it waits in silence for a phone that has gone.
        options = ["--udid", self._udid, "--no-colors", "--exit"]
        options += ["--process", await self._name(app)] if app else []
        return _Printed(self._host, [await self._program.require(), *options])

    async def past(self, app: str | None, seconds: float, *, crashes: bool) -> list[bytes]:  # noqa: ARG002
        if crashes:
            raise PodiumError.like(_USE_CRASH_LIST)
        raise PodiumError(
            Code.UNSUPPORTED,
            "An iPhone's past log cannot be read.",
            "Call device_logs with action start, repeat the steps, and then read.",
        )

    async def _name(self, app: str) -> str:
        asked = "--device", self._udid, "--include-all-apps"
        for found in records(
            await self._xcode.devicectl("device info apps", *asked), "result.apps"
        ):
            if found.get("bundleIdentifier") == app:
                return PurePosixPath(unquote(str(found.get("url")))).stem
        raise not_installed(checked_bundle_id(app), self._udid)
