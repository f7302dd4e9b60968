"""Virtual devices: listing them, booting them, and what only their console can do."""

import asyncio
import re
import socket
import subprocess
from collections import defaultdict
from contextlib import suppress

from podium_actors.bridges.adb import AdbServer
from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.bridges.android_sdk import emulator_program, read_log
from podium_actors.bridges.emulator_console import EmulatorConsole, console_port
from podium_actors.devices.sources import Booted, Progress
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.android.adb_text import AdbEntry
from podium_actors.runtime.host import Host
from podium_actors.runtime.ledger import kill_group
from podium_actors.runtime.threads import offload

AVD_PREFIX = "android-avd:"
PORTS = range(5554, 5683, 2)
_AVD_NAME = re.compile(r"\w[\w.-]{0,99}")
_POLL_S = 0.25
_QUERY_LIMIT_S = 5.0
GLANCE_S = 1.0


class ConsoleBackend:
    name = "emulator-console"

    def __init__(self, console: EmulatorConsole) -> None:
        self._console = console

    async def ready(self) -> None:
        pass

    async def set_location(self, latitude: float, longitude: float) -> str:
        return await self._console.run(f"geo fix {_plain(longitude)} {_plain(latitude)}") or "OK"


class Emulators:
    def __init__(self, host: Host, server: AdbServer) -> None:
        self._host = host
        self._server = server
        self._boots: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._claimed_ports: set[int] = set()
        self._names: dict[str, tuple[str, str]] = {}  # by serial: its connection, and its AVD

    def console(self, serial: str) -> EmulatorConsole | None:
        port = console_port(serial)
        # Behind a remote adb server, that port on this machine would be another emulator's.
        if port is None or not self._server.address.is_local:
            return None
        return EmulatorConsole(port, self._host.settings.home)

    async def avds(self) -> list[str]:
        """Without a working `emulator` there are none, which must not hide the phones."""
        if not self._server.address.is_local:  # it would never see one that boots here
            return []
        with suppress(PodiumError):
            emulator = await offload(emulator_program(self._host.settings).require)
            listed = await self._host.processes.run(
                [emulator, "-list-avds"], timeout=_QUERY_LIMIT_S
            )
            return [line for line in listed.stdout.splitlines() if _AVD_NAME.fullmatch(line)]
        return []

    async def running(
        self, entries: list[AdbEntry], patience_s: float = _QUERY_LIMIT_S
    ) -> dict[str, AdbEntry]:
        """By the name of their AVD. One that hangs keeps its name, or it would pass for stopped."""

        async def avd_of(entry: AdbEntry) -> str | None:
            connection, name = self._names.get(entry.serial, ("", ""))
            known = name if connection == entry.transport_id else None
            with suppress(PodiumError, TimeoutError):
                if console := self.console(entry.serial):
                    limit = GLANCE_S if known else patience_s
                    name = await asyncio.wait_for(console.run("avd name"), limit)
                    self._names[entry.serial] = entry.transport_id, name
                    return name
            return known

        names = await asyncio.gather(*map(avd_of, entries))
        return {name: entry for name, entry in zip(names, entries, strict=True) if name}

    def nameless(self, entries: list[AdbEntry], running: dict[str, AdbEntry]) -> list[str]:
        """The emulators that have never told their AVD. Each may be any that seems stopped."""
        unnamed = (entry.serial for entry in entries if entry not in running.values())
        return list(filter(self.console, unnamed))

    async def boot(self, avd: str, progress: Progress) -> Booted:
        async with self._boots[avd]:
            if entry := (await self.running(await self._server.devices())).get(avd):
                await self.await_boot(entry.serial, progress)
                return Booted(entry.serial, already=True)
            port = self._claim_port()
            try:
                return await self._launch(avd, port, progress)
            finally:
                self._claimed_ports.discard(port)

    async def await_boot(
        self, serial: str, progress: Progress, process: subprocess.Popen[bytes] | None = None
    ) -> bool:
        """False if `process` ends first."""
        while process is None or process.poll() is None:
            with suppress(PodiumError, TimeoutError):  # absent, then offline, then booting
                asked = AdbDevice(self._server, serial).shell("getprop", "sys.boot_completed")
                if (await asyncio.wait_for(asked, _QUERY_LIMIT_S)).stdout.strip() == "1":
                    return True
            progress(f"{serial} is booting")
            await asyncio.sleep(_POLL_S)
        return False

    async def _launch(self, avd: str, port: int, progress: Progress) -> Booted:
        emulator = await offload(emulator_program(self._host.settings).require)
        serial = f"emulator-{port}"
        log = self._host.settings.state_dir / "logs" / f"{serial}.log"
        argv = [str(emulator), "-avd", avd, "-port", str(port)]
        # It reports to the server on this port, and does not read ADB_SERVER_SOCKET.
        env = {"ANDROID_ADB_SERVER_PORT": str(self._server.address.port)}
        process = await self._host.processes.start_detached(argv, log, env)
        try:
            if await self.await_boot(serial, progress, process):
                return Booted(serial, already=False)
        except BaseException:
            kill_group(process.pid)
            await offload(process.wait)
            raise
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"The emulator for {avd} ended with status {process.returncode}: {await read_log(log)}",
            f"Read {log}, or run `emulator -avd {avd}` in a terminal.",
        )

    def _claim_port(self) -> int:
        for port in PORTS:
            if port not in self._claimed_ports and _is_free(port) and _is_free(port + 1):
                self._claimed_ports.add(port)
                return port
        raise PodiumError(
            Code.BUSY,
            f"All emulator ports from {PORTS[0]} to {PORTS[-1]} are in use.",
            "Shut an emulator down first.",
        )


def _is_free(port: int) -> bool:
    with socket.socket() as probe, suppress(OSError):
        probe.bind(("127.0.0.1", port))
        return True
    return False


def _plain(degrees: float) -> str:
    """With no exponent."""
    return f"{degrees:.10f}".rstrip("0").rstrip(".")
