"""What Android makes of an app's life: its uid, its lines in the log, and its files in /proc."""

from typing import TYPE_CHECKING

from podium_actors.sandbox.android.logbook import SYSTEM_SERVER
from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.vitals import COLD_START_MS, Said

if TYPE_CHECKING:
    from podium_actors.sandbox.android.device import Device


class Proc:
    def __init__(self, device: "Device") -> None:
        self._device = device
        self._uids: dict[App | str, int] = {}
        self._vitals = device.handset.vitals
        self._vitals.listeners.append(self._log)
        self._vitals.start_listeners.append(self._displayed)
        for app in device.app_processes().values():
            self._expose(app)

    def uid(self, package: str) -> int:
        """An app that is installed anew gets another."""
        app = self._device.handset.apps.get(package, package)
        return self._uids.setdefault(app, 10100 + len(self._uids))

    def _log(self, said: Said) -> None:
        pid, uid = self._device.pid_of(said.app.id), self.uid(said.app.id)
        self._device.logbook.add("main", pid, said.level, said.tag, said.text, uid=uid)

    def _displayed(self, app: App) -> None:
        self._expose(app)
        activity = f"{app.id}/{self._device.handset.activity(app.id)}"
        notice = f"Displayed {activity} for user 0: +{COLD_START_MS}ms"
        self._device.logbook.add("system", SYSTEM_SERVER, "I", "ActivityTaskManager", notice)

    def _expose(self, app: App) -> None:
        pid, files = self._device.pid_of(app.id), self._device.files.generated

        def stat() -> bytes:
            ticks = round(self._vitals.cpu_seconds(app) * 100)
            times = f"{ticks - ticks // 4} {ticks // 4}"
            return f"{pid} ({app.id[-15:]}) S 412 412 0 0 -1 64 9 0 0 0 {times} 0 0 10\n".encode()

        files[f"/proc/{pid}/stat"] = stat
        files[f"/proc/{pid}/status"] = lambda: b"VmRSS:\t%8d kB\n" % self._vitals.resident_kb
