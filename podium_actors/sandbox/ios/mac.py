"""The Mac of one sandbox: its simulators, the iPhones plugged into it, and what it has run."""

import plistlib
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from podium_actors.sandbox.android.rack import Rack
from podium_actors.sandbox.app.demo_state import ChatRoom
from podium_actors.sandbox.app.journal import Entry, Log
from podium_actors.sandbox.ios.crash_report import write_report
from podium_actors.sandbox.ios.device import Device, Model, stable_uuid
from podium_actors.sandbox.ios.faults import Toolchain


@dataclass(slots=True)
class Run(Entry):
    """One process of a stand-in program."""

    argv: list[str]
    env: dict[str, str]
    """Only the variables that these programs care about."""
    pid: int
    running: bool = True
    status: int | None = None
    """None for one that a signal ended."""
    flow: str = ""
    """The text of the flows that Maestro was given."""


class Mac:
    def __init__(self, home: Path, rack: Rack, chat: ChatRoom) -> None:
        self.home = home
        self.rack = rack
        """The Android phones, which Maestro drives too."""
        self.devices: list[Device] = []
        self.toolchain = Toolchain()
        self.runs: Log[Run] = Log()
        self.crash_reports = home / "Library" / "Logs" / "DiagnosticReports"
        self._chat = chat

    def add(self, model: Model, udid: str | None, *, simulated: bool) -> Device:
        number = len(self.devices) + 1
        # Unique to the sandbox, so that two on one host share no lock or build folder.
        unique = stable_uuid(self.home, number)
        usual = unique if simulated else f"00008140-{unique.replace('-', '')[:16]}"
        device = Device(udid or usual, model, self.rack.delays, self._chat, simulated=simulated)
        if simulated:
            device.handset.crash_watchers.append(partial(write_report, self.crash_reports, device))
        self.devices.append(device)
        return device

    def find(self, udid: str) -> Device | None:
        return next((each for each in self.devices if each.udid.upper() == udid.upper()), None)

    def data_folder(self, device: Device) -> Path:
        return self.home / "Library/Developer/CoreSimulator/Devices" / device.udid / "data"

    def wda_project(self) -> Path:
        project = self.home / "WebDriverAgent" / "WebDriverAgent.xcodeproj"
        if not project.exists():
            project.mkdir(parents=True)
            (project / "project.pbxproj").write_bytes(plistlib.dumps({"objects": {}}))
        return project
