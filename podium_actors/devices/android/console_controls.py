"""What only an emulator's console can do: battery, network, sensors, telephony and snapshots."""

import math
import re

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.bridges.emulator_console import EmulatorConsole
from podium_actors.devices.android.emulators import ConsoleBackend
from podium_actors.devices.controls import About, CallAction, Dial, Reading, Value
from podium_actors.errors import Code, PodiumError, UndeliveredError, partly_delivered
from podium_actors.formats.android.adb_text import real_number, whole_number
from podium_actors.formats.android.state import sms_text, snapshot_names
from podium_actors.runtime.deadline import comes_true

_UNENROLLED_FINGER = 9999


class ConsoleDial(ConsoleBackend, Dial):
    async def _facts(self, command: str) -> dict[str, str]:
        lines = (line.partition(":") for line in (await self._console.run(command)).splitlines())
        return {name.strip(): "".join(value.split()[:1]) for name, _, value in lines}


class BatteryDial(ConsoleDial):
    async def _battery(self) -> dict[str, str]:
        """Without a battery the console says OK to every change, and makes none."""
        facts = await self._facts("power display")
        if (facts.get("present"), facts.get("health")) == ("false", "Unknown"):
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "This virtual device has no battery.",
                "Set hw.battery=yes in its config.ini, and boot it cold.",
            )
        return facts


class BatteryLevel(BatteryDial):
    async def get(self, _: About) -> Reading | None:
        level = whole_number((await self._battery()).get("capacity", ""))
        return None if level is None else Reading(level)

    async def set(self, value: Value, _: About) -> None:
        await self._console.run(f"power capacity {value}")


class Charging(BatteryDial):
    async def get(self, _: About) -> Reading | None:
        facts = await self._battery()
        status = {"Not": "not-charging"}.get(facts.get("status", ""), facts.get("status", ""))
        return Reading(facts["AC"] == "online", status.lower()) if "AC" in facts else None

    async def set(self, value: Value, about: About) -> None:
        full = (await self._battery()).get("capacity") == "100"
        status = ("full" if full else "charging") if value else "discharging"
        await self.put_back(Reading(value, status), about)

    async def put_back(self, before: Reading, _: About) -> None:
        await self._console.run(f"power ac {'on' if before.value else 'off'}")
        with partly_delivered():
            await self._console.run(f"power status {before.exact or 'unknown'}")


class Shaping(ConsoleDial):
    """It reads back as the figures behind a name, which differ from one release to the next."""

    def __init__(self, console: EmulatorConsole, what: str) -> None:
        super().__init__(console)
        self._what = what
        self.usual = "full" if what == "speed" else "none"

    async def get(self, _: About) -> Reading | None:
        facts = await self._facts("network status")
        names, unit = ("minimum latency", "maximum latency"), 1
        if self._what == "speed":
            names, unit = ("upload speed", "download speed"), 1000
        low, high = (whole_number(facts.get(name, "")) for name in names)
        if low is None or high is None:
            return None
        figures = low / unit, high / unit
        return Reading(":".join(f"{f:.10g}" for f in figures) if any(figures) else self.usual)

    async def set(self, value: Value, _: About) -> None:
        await self._console.run(f"network {self._what} {value}")

    def agrees(self, wanted: Value, found: Value) -> bool:
        no_delay = (self._what, wanted) == ("delay", "lte")
        return no_delay or (str(wanted).isalpha() and self.usual not in (wanted, found))


class Proxy(ConsoleDial):
    usual = "none"

    async def set(self, value: Value, _: About) -> None:
        await self._console.run("proxy clear" if value == "none" else f"proxy set {value}")


class Sensors(ConsoleDial):
    async def get(self, about: About) -> Reading | None:
        values = (await self._console.run(f"sensor get {about.item}")).rpartition("=")[2]
        numbers = [real_number(each) for each in values.split(":")]
        return None if None in numbers else Reading(numbers)

    async def set(self, value: Value, about: About) -> None:
        await self._console.run(f"sensor set {about.item} {':'.join(f'{v:f}' for v in value)}")

    def agrees(self, wanted: Value, found: Value) -> bool:
        pairs = zip(wanted, found, strict=False)
        return all(math.isclose(a, b, rel_tol=1e-4, abs_tol=1e-4) for a, b in pairs)


class EmulatorControls(ConsoleBackend):
    def __init__(self, console: EmulatorConsole, adb: AdbDevice) -> None:
        super().__init__(console)
        self._adb = adb
        self._avd = ""

    async def identity(self) -> str:
        """The port, and so the serial, goes to whichever virtual device starts first."""
        if not self._avd:
            said = await self._adb.script(
                ["getprop", "ro.boot.qemu.avd_name"], ["getprop", "ro.kernel.qemu.avd_name"]
            )
            self._avd = "".join(said.stdout.split()[:1]) or await self._console.run("avd name")
        return f"avd:{self._avd}"

    async def sms(self, number: str, text: str) -> None:
        await self._console.run(f"sms send {number} {sms_text(text)}")

    async def call(self, action: CallAction, number: str) -> None:
        await self._console.run(f"gsm {action} {number}")

    async def present(self, *, matching: bool, finger: int | None) -> None:
        await self._console.run(f"finger touch {(finger or 1) if matching else _UNENROLLED_FINGER}")

    async def lift_finger(self) -> None:
        await self._console.run("finger remove")

    async def turn_clockwise(self) -> None:
        await self._console.run("rotate")

    async def shut_down(self) -> None:
        async def gone() -> bool:
            return all(each.serial != self._adb.serial for each in await self._adb.server.devices())

        await self._console.run("kill")
        with partly_delivered():
            await comes_true(gone, math.inf)  # the caller has a deadline

    async def snapshots(self) -> list[str]:
        return snapshot_names(await self._console.run("avd snapshot list"))

    async def save_snapshot(self, name: str) -> None:
        await self._snapshot("save", name)

    async def load_snapshot(self, name: str) -> None:
        await self._require(name)
        await self._snapshot("load", name)

    async def delete_snapshot(self, name: str) -> None:
        await self._require(name)
        await self._snapshot("del", name)

    async def _snapshot(self, verb: str, name: str) -> None:
        """QEMU's own complaints come before an OK."""
        said = await self._console.run(f"avd snapshot {verb} {name}")
        if re.search(r"(?i)error|fail|not ", said):
            raise PodiumError(
                Code.COMMAND_FAILED,
                f"{self._adb.serial} could not {verb} the snapshot {name}: {said[:300]}",
                "Check the free disk space, and that the emulator is not read-only.",
            )

    async def _require(self, name: str) -> None:
        if name not in (names := await self.snapshots()):
            raise UndeliveredError(
                Code.NOT_FOUND,
                f"{self._adb.serial} has no snapshot {name}.",
                f"It has: {', '.join(names[:30]) or 'none'}.",
            )
