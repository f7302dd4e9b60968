"""An Android device's controls: through its shell, and an emulator's through its console too."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.bridges.emulator_console import EmulatorConsole
from podium_actors.devices.android import app_dials, console_controls, dials, settings_dials
from podium_actors.devices.android.apps import PackageManager
from podium_actors.devices.android.resident import ResidentUi
from podium_actors.devices.backends import Backends
from podium_actors.devices.controls import Controls, Dial
from podium_actors.errors import Code, PodiumError, partly_delivered
from podium_actors.formats.android.apk import describe_apk
from podium_actors.formats.android.dumpsys import parse_windows
from podium_actors.formats.app_file import AppFile
from podium_actors.runtime.threads import offload

_KEY_NAMES = {"DELETE": "DEL", "NOTIFICATIONS": "NOTIFICATION"}
_HOME = ("-a", "android.intent.action.MAIN", "-c", "android.intent.category.HOME")
_SCAN = "android.intent.action.MEDIA_SCANNER_SCAN_FILE"


class ShellControls(PackageManager):
    async def describe(self, path: Path) -> AppFile | None:
        return await offload(lambda: describe_apk(path), owner=self._adb.serial)

    async def foreground(self) -> str:
        """The app whose window has the focus; under a dialog or the shade, the app behind."""
        state = parse_windows((await self._adb.shell("dumpsys", "window")).stdout)
        for component in (state.focus, state.activity):
            if found := re.match(r"([\w.]+)/", component):
                return found[1]
        raise PodiumError(
            Code.NOT_FOUND, f"No app is in front on {self._adb.serial}.", "Give a bundleId."
        )

    async def is_home_screen(self, app: str) -> bool:
        asked = await self._adb.shell("cmd", "package", "resolve-activity", "--brief", *_HOME)
        return any(word.startswith(f"{app}/") for word in asked.stdout.split())

    async def add_media(self, paths: Sequence[Path]) -> None:
        """A file of the same name is kept: the new one gets a number."""
        for path in paths:
            folder = "/sdcard/Download" if path.suffix.lower() == ".vcf" else "/sdcard/Pictures"
            await self.run("mkdir", "-p", folder)
            with partly_delivered():
                stem = re.sub(r"[^A-Za-z0-9._-]", "_", path.stem).lstrip(".")[:110] or "media"
                remote, copies = f"{folder}/{stem}{path.suffix}", 1
                while await self._adb.file_size(remote):
                    copies += 1
                    remote = f"{folder}/{stem}-{copies}{path.suffix}"
                await self._adb.push(path, remote)
                await self.run("am", "broadcast", "-a", _SCAN, "-d", f"file://{remote}")

    async def press_named(self, key: str) -> None:
        await self.run("input", "keyevent", f"KEYCODE_{_KEY_NAMES.get(key, key)}")


def android_controls(
    adb: AdbDevice, console: EmulatorConsole | None, resident: ResidentUi
) -> Controls:
    shell = Backends(ShellControls(adb))
    everywhere: dict[str, Dial] = {
        "appearance": dials.Appearance(adb),
        "fontScale": settings_dials.FontScale(adb),
        "reduceMotion": settings_dials.ReduceMotion(adb),
        "screenReader": settings_dials.ScreenReader(adb),
        "autoRotate": settings_dials.AutoRotate(adb),
        "permissions": app_dials.Permissions(adb),
        "locale": app_dials.AppLocale(adb),
        "clipboard": dials.Clipboard(resident),
        "airplane": dials.Radio(adb, "airplane_mode_on", "cmd", "connectivity", "airplane-mode"),
        "wifi": dials.Radio(adb, "wifi_on", "svc", "wifi"),
        "mobileData": dials.MobileData(adb, "mobile_data", "svc", "data"),
        "proxy": settings_dials.PhoneProxy(adb),
        "locked": dials.Locked(adb),
    }
    controls = Controls(
        dials=everywhere,
        proxy_advice="For HTTPS the device must trust {certificate}: get it from http://mitm.it "
        "on the device, and install it in Settings > Security > Install a certificate > CA. The "
        'app\'s network security config needs <certificates src="user"/> in its debug-overrides.',
        describing=shell,
        launching=shell,
        foreground=shell,
        resetting=shell,
        media=shell,
        keys=shell,
    )
    if console is None:
        return controls
    emulated: dict[str, Dial] = {
        "batteryLevel": console_controls.BatteryLevel(console),
        "charging": console_controls.Charging(console),
        "sensors": console_controls.Sensors(console),
        "networkSpeed": console_controls.Shaping(console, "speed"),
        "networkDelay": console_controls.Shaping(console, "delay"),
        "proxy": console_controls.Proxy(console),
    }
    emulator = Backends(console_controls.EmulatorControls(console, adb))
    return replace(
        controls,
        dials=everywhere | emulated,
        identity=emulator,
        telephony=emulator,
        biometrics=emulator,
        turning=emulator,
        power=emulator,
        snapshots=emulator,
    )
