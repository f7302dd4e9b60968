"""What an app costs, from `/proc`, and how long the system says it took to show."""

import re

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.devices.android.logcat import Logcat
from podium_actors.devices.android.shell import ShellBackend
from podium_actors.devices.diagnostics import Usage

_TICKS_PER_S = 100  # USER_HZ, which is fixed on Android
_RESIDENT = re.compile(r"^VmRSS:\s+(\d+) kB", re.MULTILINE)
_DISPLAYED = r"Displayed {app}/\S+(?: for user \d+)?: \+(?:(\d+)m(?!s))?(?:(\d+)s)?(\d+)ms"


class Proc(ShellBackend):
    def __init__(self, adb: AdbDevice) -> None:
        super().__init__(adb)
        self._logcat = Logcat(adb)

    async def usage(self, app: str) -> Usage | None:
        pids = (await self._adb.shell("pidof", app)).stdout.split()
        if not pids or not pids[0].isdecimal():
            return None
        done = await self._adb.shell("cat", f"/proc/{pids[0]}/stat", f"/proc/{pids[0]}/status")
        # The process's name, in brackets, may hold spaces.
        fields = done.stdout.partition("\n")[0].rpartition(")")[2].split()
        if not (resident := _RESIDENT.search(done.stdout)) or len(fields) < 13:
            return None  # it has just ended
        ticks = int(fields[11]) + int(fields[12])
        return Usage(int(pids[0]), ticks / _TICKS_PER_S, int(resident[1]) * 1024)

    async def launch_ms(self, app: str, seconds: float) -> int | None:
        since = f"{await self._logcat.clock() - seconds:.3f}"
        tags = "ActivityTaskManager:I", "ActivityManager:I"
        log = (await self._adb.shell("logcat", "-d", "-T", since, "-s", *tags)).stdout
        if found := re.search(_DISPLAYED.format(app=re.escape(app)), log):
            minutes, whole, rest = (int(part or 0) for part in found.groups())
            return (minutes * 60 + whole) * 1000 + rest
        return None
