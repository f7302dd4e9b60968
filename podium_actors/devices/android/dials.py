"""Appearance, radios, the lock and the clipboard, on any Android device."""

import asyncio
import re

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.devices.android.apps import PackageManager
from podium_actors.devices.android.resident import ResidentUi
from podium_actors.devices.controls import About, Dial, Reading, Value
from podium_actors.errors import Code, UndeliveredError, partly_delivered
from podium_actors.formats.android import dumpsys


class ShellDial(PackageManager, Dial):
    pass


class Appearance(ShellDial):
    async def get(self, _: About) -> Reading | None:
        await self.need(29, "10", "change its appearance")
        mode = re.search(r"Night mode: (\w+)", await self.run("cmd", "uimode", "night"))
        if not mode or mode[1] == "unknown":  # which it would not take back
            return None
        return Reading({"yes": "dark", "no": "light"}.get(mode[1], mode[1]))

    async def set(self, value: Value, _: About) -> None:
        """Putting back may also bring `auto` or a schedule."""
        mode = {"dark": "yes", "light": "no"}.get(value) or value
        await self.run("cmd", "uimode", "night", mode)


class Radio(ShellDial):
    def __init__(self, adb: AdbDevice, setting: str, *command: str) -> None:
        super().__init__(adb)
        self._setting = setting
        self._command = command

    async def get(self, _: About) -> Reading | None:
        value = await self.run("settings", "get", "global", await self._entry())
        # Wi-Fi is 2 when on in spite of airplane mode, and 3 when off because of it.
        return None if value == "null" else Reading(value in ("1", "2"))

    async def set(self, value: Value, _: About) -> None:
        airplane, serial = "airplane-mode" in self._command, self._adb.serial
        if airplane:
            await self.need(30, "11", "switch airplane mode")
        cuts_wifi = value if airplane else "wifi" in self._command and not value
        wireless = "._adb" in serial or (
            ":" in serial and not serial.startswith(("127.", "localhost"))
        )
        if cuts_wifi and wireless:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"{serial} is attached over Wi-Fi, so nothing could switch that on again.",
                "Attach it by USB.",
            )
        await self.run(*self._command, "enable" if value else "disable")

    async def _entry(self) -> str:
        return self._setting


class MobileData(Radio):
    async def _entry(self) -> str:
        """With two SIM slots each subscription has its own, and the plain one goes stale."""
        slots, subscription = await asyncio.gather(
            self.run("getprop", "persist.radio.multisim.config"),
            self.run("settings", "get", "global", "multi_sim_data_call"),
        )
        several = slots in ("dsds", "dsda", "tsts") and subscription.isdecimal()
        return self._setting + (subscription if several else "")


class Locked(ShellDial):
    async def get(self, _: About) -> Reading:
        power, window = await asyncio.gather(
            self._adb.shell("dumpsys", "power"), self._adb.shell("dumpsys", "window")
        )
        if "mWakefulness" not in power.stdout:
            raise self._failed("tell whether it is awake", power.output, "Try again.")
        return Reading(dumpsys.is_locked(power.stdout, window.stdout))

    async def set(self, value: Value, _: About) -> None:
        await self.run("input", "keyevent", "KEYCODE_SLEEP" if value else "KEYCODE_WAKEUP")
        if not value:
            with partly_delivered():
                await self._adb.shell("wm", "dismiss-keyguard")


class Clipboard(Dial):
    name = ResidentUi.name

    def __init__(self, resident: ResidentUi) -> None:
        self._resident = resident

    async def ready(self) -> None:
        await self._resident.ready()

    async def get(self, _: About) -> Reading:
        return Reading(await self._resident.clipboard())

    async def set(self, value: Value, _: About) -> None:
        await self._resident.set_clipboard(value)
