"""An Android device's controls: through its shell, and an emulator's through its console too."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.bridges.emulator_console import EmulatorConsole
from podium_actors.devices.android import console_controls, dials
from podium_actors.devices.android.resident import ResidentUi
from podium_actors.devices.backends import Backends
from podium_actors.devices.controls import Controls, Dial, Extra, LaunchOptions
from podium_actors.errors import Code, PodiumError, UndeliveredError, partly_delivered
from podium_actors.formats.apk import describe_apk
from podium_actors.formats.app_file import AppFile
from podium_actors.formats.dumpsys import parse_windows
from podium_actors.runtime.threads import offload

_KEY_NAMES = {"DELETE": "DEL", "NOTIFICATIONS": "NOTIFICATION"}
_SCAN = "android.intent.action.MEDIA_SCANNER_SCAN_FILE"
_LAUNCH = ("-a", "android.intent.action.MAIN", "-c", "android.intent.category.LAUNCHER")


class ShellControls(dials.AndroidShell):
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

    async def launch_with(self, bundle_id: str, options: LaunchOptions) -> str:
        if options.arguments or options.environment:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "An Android app takes no arguments and no environment.",
                "Pass extras, which it reads from its intent.",
            )
        await self._require(bundle_id)
        if not (activity := await self._launcher_activity(bundle_id)):
            if not options.extras:  # before Android 7 only `monkey` finds the activity
                await self.terminate(bundle_id)
                return await self.launch(bundle_id)
            raise self._failed(
                f"launch {bundle_id}", "it has no launcher activity", "Open it with open_url."
            )
        extras = [word for pair in options.extras.items() for word in _extra(*pair)]
        intent = ["-S", *_LAUNCH, "-n", activity, *extras]
        return await self._start(f"launch {bundle_id}", intent, "Install the app again.")

    async def clear_data(self, bundle_id: str) -> None:
        await self._require(bundle_id)
        if "Success" not in (output := await self.run("pm", "clear", bundle_id)):
            raise self._failed(f"clear {bundle_id}", output, "Uninstall it and install it again.")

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


def _extra(name: str, value: Extra) -> tuple[str, str, str]:
    if isinstance(value, bool):
        return "--ez", name, str(value).lower()
    if isinstance(value, int):
        return "--ei" if -(2**31) <= value < 2**31 else "--el", name, str(value)
    return "--ef" if isinstance(value, float) else "--es", name, str(value)


def android_controls(
    adb: AdbDevice, console: EmulatorConsole | None, resident: ResidentUi
) -> Controls:
    shell = Backends(ShellControls(adb))
    everywhere: dict[str, Dial] = {
        "appearance": dials.Appearance(adb),
        "fontScale": dials.FontScale(adb),
        "reduceMotion": dials.ReduceMotion(adb),
        "screenReader": dials.ScreenReader(adb),
        "autoRotate": dials.AutoRotate(adb),
        "permissions": dials.Permissions(adb),
        "locale": dials.AppLocale(adb),
        "clipboard": dials.Clipboard(resident),
        "airplane": dials.Radio(adb, "airplane_mode_on", "cmd", "connectivity", "airplane-mode"),
        "wifi": dials.Radio(adb, "wifi_on", "svc", "wifi"),
        "mobileData": dials.MobileData(adb, "mobile_data", "svc", "data"),
        "proxy": dials.PhoneProxy(adb),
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
