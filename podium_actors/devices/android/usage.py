"""What an app costs, from `/proc`, and how long the system says it took to show."""

import re

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.devices.android.logcat import Logcat
from podium_actors.devices.android.shell import ShellBackend
from podium_actors.devices.diagnostics import Usage
from podium_actors.formats.android.adb_text import whole_number

_TICKS_PER_S = 100  # USER_HZ, which is fixed on Android
# The process's name, in brackets, may hold spaces. Eleven fields later come its times.
_TICKS = re.compile(r".*\)(?: \S+){11} (\d{1,18}) (\d{1,18}) ")
_RESIDENT = re.compile(r"^VmRSS:\s+(\d{1,18}) kB", re.MULTILINE)
_TOOK = r"/\S+(?: for user \d+)?: \+(?:(\d{1,3})m(?!s))?(?:(\d\d?)s)?(\d{1,3})ms"


class Proc(ShellBackend):
    def __init__(self, adb: AdbDevice) -> None:
        super().__init__(adb)
        self._logcat = Logcat(adb)

    async def usage(self, app: str) -> Usage | None:
        pids = (await self._adb.shell("pidof", app)).stdout.split()
        if not (pid := whole_number("".join(pids[:1]))):
            return None
        done = await self._adb.shell("cat", f"/proc/{pid}/stat", f"/proc/{pid}/status")
        ticks, resident = _TICKS.match(done.stdout), _RESIDENT.search(done.stdout)
        if not (ticks and resident):
            return None  # it has just ended
        return Usage(pid, sum(map(int, ticks.groups())) / _TICKS_PER_S, int(resident[1]) * 1024)

    async def launch_ms(self, app: str, seconds: float) -> int | None:
        since = f"{await self._logcat.clock() - seconds:.3f}"
        tags = "ActivityTaskManager:I", "ActivityManager:I"
        log = (await self._adb.shell("logcat", "-d", "-T", since, "-s", *tags)).stdout
        if found := re.search(f"Displayed {re.escape(app)}{_TOOK}", log):
            minutes, whole, rest = (int(part or 0) for part in found.groups())
            return (minutes * 60 + whole) * 1000 + rest
        return None
