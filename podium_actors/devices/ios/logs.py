"""An app's log by its executable's name, which stays the same across a relaunch."""

import asyncio
import json
import math
import time
from pathlib import PurePosixPath
from urllib.parse import unquote

from podium_actors.bridges.resident import last_words
from podium_actors.bridges.xcode import Xcode
from podium_actors.devices.diagnostics import GATHER_S, Feed, Sink
from podium_actors.devices.ios.simulator import checked_bundle_id, not_installed
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.apple import simctl
from podium_actors.formats.apple.devicectl import records
from podium_actors.formats.device_log import APPLE_RECORD_START, Record, apple_record
from podium_actors.runtime.host import Host
from podium_actors.runtime.processes import Argv, Child
from podium_actors.runtime.programs import Sought, program
from podium_actors.settings import Settings

INSTALL_LIBIMOBILEDEVICE = "Run `brew install libimobiledevice`."
_UNREAD_BYTES = 8 * 2**20
_HOME_SCREEN_PROCESS = "SpringBoard"
_SILENT_START_S = 5.0
CONNECT_LIMIT_S = 15.0
_NOT_CONNECTING = ("Waiting for device", "Could not start logger", "passcode protected")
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
            lines = await self._greeting(child)
            while not child.closed.is_set():
                sink(APPLE_RECORD_START.split(lines) if lines else ())
                await asyncio.sleep(GATHER_S)
                await child.hears_news(1.0)
                lines = child.take_lines()
            raise PodiumError(
                Code.COMMAND_FAILED,
                f"The log stream ended: {last_words(child)}",
                "Check that the device is running and unlocked, then try again.",
            )
        finally:
            await child.end()

    async def _greeting(self, child: Child) -> bytes:
        """Only stdout shows that it listens: a simulator's `log` first warns on stderr."""
        began = time.monotonic()
        while not (lines := child.take_lines()) and not child.closed.is_set():
            if not self._keeps_waiting(child, time.monotonic() - began):
                break
            await child.hears_news(0.5)
        return lines

    def _keeps_waiting(self, child: Child, waited_s: float) -> bool:  # noqa: ARG002
        return waited_s < _SILENT_START_S


class _Syslog(_Printed):
    """It runs on in spite of `--exit` until it has reached the phone once."""

    _has_connected = False

    async def _greeting(self, child: Child) -> bytes:
        lines = await super()._greeting(child)
        self._has_connected |= bool(lines)
        return lines

    def _keeps_waiting(self, child: Child, waited_s: float) -> bool:
        refused = any(sign in child.completed.stderr for sign in _NOT_CONNECTING)
        if self._has_connected or (not refused and waited_s < CONNECT_LIMIT_S):
            return True  # a phone that was unplugged may come back
        raise PodiumError(
            Code.DEVICE_UNAVAILABLE,
            f"idevicesyslog does not reach the iPhone: {last_words(child)}",
            "Attach it by USB, unlock it and trust this computer, then try again.",
        )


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
        stream = ["log", "stream", "--level", "debug" if app else "default", *await self._of(app)]
        xcrun = await self._xcode.xcrun.require()
        return _Printed(self._host, [xcrun, "simctl", "spawn", self._udid, *stream])

    async def past(self, app: str | None, seconds: float, *, crashes: bool) -> list[bytes]:
        if crashes:
            raise PodiumError.like(_USE_CRASH_LIST)
        show = ["log", "show", "--info", "--last", f"{math.ceil(seconds / 60)}m"]
        text = await self._xcode.simctl("spawn", self._udid, *show, *await self._of(app))
        return APPLE_RECORD_START.split(text.encode())

    async def _of(self, app: str | None) -> list[str]:
        if app is None:
            return ["--style", "compact"]
        predicate = f"process == {json.dumps(await self._executable(app), ensure_ascii=False)}"
        return ["--style", "compact", "--predicate", predicate]

    async def _executable(self, app: str) -> str:
        if app == simctl.HOME_SCREEN:
            return _HOME_SCREEN_PROCESS
        apps = simctl.parse_apps(await self._xcode.simctl("listapps", self._udid))
        if not (name := apps.get(checked_bundle_id(app), {}).get("CFBundleExecutable")):
            raise not_installed(app, self._udid)
        return str(name)


def syslog_program(settings: Settings) -> Sought:
    return Sought(program(PhoneLog.name, INSTALL_LIBIMOBILEDEVICE, settings))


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
        options = ["--udid", self._udid, "--no-colors", "--exit"]
        if app:
            # Given just one name, release 1.4 follows the pid that has it now, and no relaunch.
            name = await self._name(app)
            options += ["--process", f"{name}|{name}.app"]
        return _Syslog(self._host, [await self._program.require(), *options])

    async def past(self, app: str | None, seconds: float, *, crashes: bool) -> list[bytes]:  # noqa: ARG002
        if crashes:
            raise PodiumError.like(_USE_CRASH_LIST)
        raise PodiumError(
            Code.UNSUPPORTED,
            "An iPhone's past log cannot be read.",
            "Call device_logs with action start, repeat the steps, and then read.",
        )

    async def _name(self, app: str) -> str:
        if app == simctl.HOME_SCREEN:
            return _HOME_SCREEN_PROCESS
        asked = "--device", self._udid, "--include-all-apps"
        for found in records(
            await self._xcode.devicectl("device info apps", *asked), "result.apps"
        ):
            if found.get("bundleIdentifier") == app:
                return PurePosixPath(unquote(str(found.get("url")))).stem
        raise not_installed(checked_bundle_id(app), self._udid)
