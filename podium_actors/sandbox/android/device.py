"""The state of one phone. Only the sandbox's loop touches it; other threads go through `Phone`."""

import asyncio
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from podium_actors.sandbox.android.conditions import Conditions
from podium_actors.sandbox.android.files import Files
from podium_actors.sandbox.android.handset import AndroidHandset
from podium_actors.sandbox.android.logbook import Logbook
from podium_actors.sandbox.android.proc import Proc
from podium_actors.sandbox.app import touch
from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.demo_state import ChatRoom
from podium_actors.sandbox.app.faults import Delays
from podium_actors.sandbox.loop import Service, Tasks

RELEASES = {
    21: "5.0", 22: "5.1", 23: "6.0", 24: "7.0", 25: "7.1", 26: "8.0.0", 27: "8.1.0", 28: "9",
    29: "10", 30: "11", 31: "12", 32: "12", 33: "13", 34: "14", 35: "15", 36: "16",
}  # fmt: skip
FEATURE_SINCE = {"shell_v2": 24, "cmd": 24, "abb_exec": 30}


@dataclass(frozen=True, slots=True)
class Hardware:
    size: tuple[int, int] = (1080, 2400)
    density: int = 420
    api: int = 35
    features: tuple[str, ...] | None = None
    """By default, those of the API level."""
    avd: str | None = None
    """Set for an emulator."""


@dataclass(slots=True)
class Running:
    argv: list[str]
    task: asyncio.Task[int]
    killed_by: int = 0

    def kill(self, signal: int) -> None:
        self.killed_by = signal
        self.task.cancel()


class Device:
    def __init__(self, serial: str, hardware: Hardware, delays: Delays, chat: ChatRoom) -> None:
        self.serial = serial
        self.hardware = hardware
        self.delays = delays
        self.api = hardware.api
        usual = tuple(name for name, since in FEATURE_SINCE.items() if self.api >= since)
        self.features = usual if hardware.features is None else hardware.features
        self.handset = AndroidHandset(serial, hardware.size, hardware.density / 160, chat)
        self.journal, self.faults = self.handset.journal, self.handset.faults
        self.state = "device"
        self.plugged = True
        self.transport_id = 0
        self.watchers: list[Callable[[], None]] = []
        """Told when the phone's connection changes."""
        self.pipes = Tasks()
        self.responsive = asyncio.Event()
        self.responsive.set()
        self.files = Files()
        self.logbook = Logbook()
        self.handset.crash_watchers.append(
            lambda app: self.logbook.java_crash(app.id, self.pid_of(app.id), self.proc.uid(app.id))
        )
        self.physical_size = hardware.size
        self.properties = _properties(serial, hardware)
        self.settings: dict[str, dict[str, str]] = {
            "system": {"accelerometer_rotation": "1", "user_rotation": "0"},
            "secure": {"default_input_method": f"{self.handset.keyboard_id}/.LatinIME"},
            "global": {"airplane_mode_on": "0", "wifi_on": "1", "mobile_data": "1"},
        }
        self.conditions = Conditions()
        self.location: tuple[float, float] | None = None
        """Latitude, then longitude."""
        self.processes: dict[int, Running] = {}
        self.pids = itertools.count(20000)
        self.sockets: dict[str, Service] = {}
        """What listens on the phone, by adb's name for it, such as `tcp:9008`."""
        self.reverses: dict[str, str] = {}
        self.authorities: list[str] = []
        """The certificates that its apps trust, as PEM."""
        self.automation_holder: int | None = None
        """The pid that has the only UiAutomation connection."""
        self._app_pids: dict[tuple[str, int], int] = {}
        self.proc = Proc(self)

    @property
    def booted(self) -> bool:
        return self.properties.get("sys.boot_completed") == "1"

    @property
    def automation_free(self) -> bool:
        return self.automation_holder is None and not self.faults.automation_taken

    def proxy(self) -> str | None:
        """As the host knows it. The phone's own loopback leads there only through a reverse."""
        address = self.settings["global"].get("http_proxy", ":0")
        if address in {"", ":0"}:
            return self.conditions.proxy
        host, _, port = address.rpartition(":")
        if host not in {"127.0.0.1", "localhost"} or f"tcp:{port}" not in self.reverses:
            raise ConnectionRefusedError(address)
        return self.reverses[f"tcp:{port}"].replace("tcp", "127.0.0.1")

    def set_link(self, *, state: str | None = None, plugged: bool | None = None) -> None:
        link = (state or self.state, self.plugged if plugged is None else plugged)
        if link != (self.state, self.plugged):
            self.state, self.plugged = link
            self.pipes.cancel()
            for watcher in self.watchers:
                watcher()

    async def kill_all(self, program: str) -> None:
        for running in [each for each in self.processes.values() if each.argv[0] == program]:
            running.kill(9)
            await asyncio.wait([running.task])

    def app_processes(self) -> dict[int, App]:
        running = [app for app in self.handset.apps.values() if app.running]
        pids = self._app_pids
        return {pids.setdefault((app.id, app.starts), 2000 + len(pids)): app for app in running}

    def pid_of(self, package: str) -> int:
        """What is not one of the running apps passes for a process of the system."""
        return next((pid for pid, app in self.app_processes().items() if app.id == package), 1999)

    def lock_rotation(self, quarter_turns: int) -> None:
        self.settings["system"].update(accelerometer_rotation="0", user_rotation=str(quarter_turns))
        self.apply_rotation()

    def free_rotation(self) -> None:
        self.settings["system"]["accelerometer_rotation"] = "1"
        self.apply_rotation()

    def apply_rotation(self) -> None:
        """The phone is held upright, so only a lock turns its screen."""
        system = self.settings["system"]
        wanted = system.get("user_rotation", "0")
        locked = system.get("accelerometer_rotation") == "0" and wanted in {"1", "2", "3"}
        self.handset.rotate(int(wanted) if locked else 0)

    def stroke(self, start: touch.Point, end: touch.Point, duration: float, route: str) -> None:
        touch.stroke(self.handset, start, end, duration, route)
        if self.faults.drop_reply_after_touch:
            self.faults.drop_reply_after_touch = False
            raise ConnectionResetError

    def finds_window(self, route: str) -> bool:
        """Count a read, and say whether it finds anything."""
        self.journal.reads[route] += 1
        if self.faults.null_roots > 0:
            self.faults.null_roots -= 1
            return False
        return self.handset.awake


def _properties(serial: str, hardware: Hardware) -> dict[str, str]:
    emulator = {"ro.kernel.qemu": "1", "ro.boot.qemu.avd_name": hardware.avd or ""}
    return {
        "ro.serialno": serial,
        "ro.build.version.sdk": str(hardware.api),
        "ro.build.version.release": RELEASES.get(hardware.api, str(hardware.api - 20)),
        "ro.product.manufacturer": "Podium",
        "ro.product.brand": "podium",
        "ro.product.name": "sdk_gphone64_x86_64" if hardware.avd else "sandbox",
        "ro.product.model": "sdk_gphone64_x86_64" if hardware.avd else "Sandbox Phone",
        "ro.product.device": "emu64xa" if hardware.avd else "sandbox",
        "ro.product.cpu.abi": "x86_64" if hardware.avd else "arm64-v8a",
        "ro.sf.lcd_density": str(hardware.density),
        "persist.sys.locale": "en-US",
        "sys.boot_completed": "1",
        **(emulator if hardware.avd else {}),
    }
