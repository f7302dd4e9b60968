"""What a simulator's app costs. It is a process of the Mac, so `ps` can tell."""

import re
from functools import reduce
from pathlib import Path

from podium_actors.bridges.xcode import INSTALL_XCODE, Xcode
from podium_actors.devices.diagnostics import Usage
from podium_actors.formats.apple.simctl import running_apps
from podium_actors.runtime.host import Host
from podium_actors.runtime.programs import Sought, program

_ROW = re.compile(r"\s*(?P<time>[\d:]+(?:[.,]\d+)?)\s+(?P<kilobytes>\d+)\s*")


class HostProcesses:
    name = "ps"

    def __init__(self, host: Host, xcode: Xcode, udid: str) -> None:
        self._host = host
        self._xcode = xcode
        self._udid = udid
        self._ps = Sought(program("ps", INSTALL_XCODE, host.settings, last=[Path("/bin")]))

    async def ready(self) -> None:
        await self._ps.require()

    async def usage(self, app: str) -> Usage | None:
        jobs = await self._xcode.simctl("spawn", self._udid, "launchctl", "list")
        if (pid := running_apps(jobs).get(app)) is None:
            return None
        argv: list[str | Path] = [await self._ps.require(), "-o", "time=,rss=", "-p", str(pid)]
        if not (row := _ROW.fullmatch((await self._host.processes.run(argv)).stdout)):
            return None  # it has just ended
        parts = map(float, row["time"].replace(",", ".").split(":"))
        cpu_s = reduce(lambda total, part: total * 60 + part, parts)
        return Usage(pid, cpu_s, int(row["kilobytes"]) * 1024)

    async def launch_ms(self, app: str, seconds: float) -> int | None:  # noqa: ARG002
        return None  # iOS tells only Instruments
