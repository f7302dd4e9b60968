"""The conditions that any Android device takes through its shell."""

import asyncio
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import ClassVar

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.devices.android.apps import PackageManager
from podium_actors.devices.android.development import Development
from podium_actors.devices.android.resident import ResidentUi
from podium_actors.devices.controls import About, Dial, Reading, Value
from podium_actors.errors import Code, PodiumError, UndeliveredError, partly_delivered
from podium_actors.formats import android_state, text_sizes

TALKBACK = "com.google.android.marvin.talkback"
_COMPLAINT = re.compile(r"Exception|^Error|Unknown command|Can't find service", re.MULTILINE)
_NOT_REQUESTED = "not requested"

Stored = Mapping[str, str | None]  # settings by name; None for one that is not there


class AndroidShell(PackageManager):
    """Commands whose failure may show only in what they print."""

    def __init__(self, adb: AdbDevice) -> None:
        super().__init__(adb)
        self._api = 0

    async def run(self, *argv: str) -> str:
        done = await self._adb.shell(*argv)
        if done.status or _COMPLAINT.search(done.output):
            remedy = "Some phones need 'USB debugging (Security settings)' for this."
            raise self._failed(f"run `{' '.join(argv[:3])}`", done.output, remedy)
        return done.stdout.strip()

    async def api(self) -> int:
        if not self._api:
            with suppress(ValueError):
                self._api = int(await self.run("getprop", "ro.build.version.sdk"))
        return self._api

    async def need(self, api: int, release: str, what: str) -> None:
        if await self.api() < api:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"{self._adb.serial} is too old to {what} from outside.",
                f"Use Android {release} or later, or the device's Settings app.",
            )


class ShellDial(AndroidShell, Dial):
    pass


class Setting(ShellDial):
    """Kept in `settings`. Putting back restores each entry as it was, or as absent."""

    table: ClassVar[str]
    names: ClassVar[tuple[str, ...]]

    def meaning(self, stored: Stored) -> Value:
        raise NotImplementedError

    async def stored(self) -> dict[str, str | None]:
        values = await asyncio.gather(
            *(self.run("settings", "get", self.table, name) for name in self.names)
        )
        return {n: None if v == "null" else v for n, v in zip(self.names, values, strict=True)}

    async def store(self, entries: Stored) -> None:
        with partly_delivered():
            for name, value in entries.items():
                verb, rest = ("delete", []) if value is None else ("put", [value])
                await self.run("settings", verb, self.table, name, *rest)

    async def get(self, _: About) -> Reading:
        stored = await self.stored()
        return Reading(self.meaning(stored), stored)

    async def put_back(self, before: Reading, _: About) -> None:
        await self.store(before.exact)


def _number(text: str | None, absent: float) -> float:
    with suppress(ValueError):
        return float(text or absent)
    return absent


class FontScale(Setting):
    table, names = "system", ("font_scale",)

    def meaning(self, stored: Stored) -> float:
        return _number(stored["font_scale"], 1.0)

    async def set(self, value: Value, _: About) -> None:
        await self.store({"font_scale": str(text_sizes.as_factor(value))})

    def agrees(self, wanted: Value, found: Value) -> bool:
        return bool(abs(text_sizes.as_factor(wanted) - found) < 0.001)


class ReduceMotion(Setting):
    table = "global"
    names = ("window_animation_scale", "transition_animation_scale", "animator_duration_scale")

    def meaning(self, stored: Stored) -> bool:
        return not any(_number(scale, 1) for scale in stored.values())

    async def set(self, value: Value, _: About) -> None:
        await self.store(dict.fromkeys(self.names, "0" if value else "1"))


class AutoRotate(Setting):
    table, names = "system", ("user_rotation", "accelerometer_rotation")

    def meaning(self, stored: Stored) -> bool:
        return stored["accelerometer_rotation"] == "1"

    async def set(self, value: Value, _: About) -> None:
        await self.store({"accelerometer_rotation": str(int(value))})


class ScreenReader(Setting):
    """Other accessibility services, such as a password manager, stay as they are."""

    table, names = "secure", ("enabled_accessibility_services", "accessibility_enabled")

    def meaning(self, stored: Stored) -> bool:
        return f"{TALKBACK}/" in (stored[self.names[0]] or "")

    async def set(self, value: Value, _: About) -> None:
        if value and not await self._installed(TALKBACK):
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"TalkBack is not installed on {self._adb.serial}.",
                "Install Android Accessibility Suite, or use a Google Play system image.",
            )
        listed = ((await self.stored())[self.names[0]] or "").split(":")
        services = [each for each in listed if each and not each.startswith(f"{TALKBACK}/")]
        services += [f"{TALKBACK}/.TalkBackService"] if value else []
        entries = (":".join(services) or None, str(int(bool(services))))
        await self.store(dict(zip(self.names, entries, strict=True)))


class PhoneProxy(Setting):
    """An address on this machine's loopback reaches the phone over adb's own link."""

    table, names = "global", ("http_proxy",)
    _OFF = ":0"  # deleting the entry alone leaves the proxy in force until a reboot

    def meaning(self, stored: Stored) -> str:
        return (
            "none" if stored["http_proxy"] in (None, "", self._OFF) else str(stored["http_proxy"])
        )

    async def set(self, value: Value, _: About) -> None:
        old, new = self._local_port(self.meaning(await self.stored())), self._local_port(value)
        if new:
            await Development(self._adb).reach_host(int(new))
        await self.store({"http_proxy": self._OFF if value == "none" else value})
        if old and old != new:
            with suppress(PodiumError):  # it went with the cable
                await Development(self._adb).put_back_route(int(old), None)

    async def put_back(self, before: Reading, about: About) -> None:
        await self.set(before.value, about)
        await super().put_back(before, about)

    @staticmethod
    def _local_port(address: str) -> str | None:
        host, _, port = address.rpartition(":")
        return port if host in ("127.0.0.1", "localhost") else None


class Appearance(ShellDial):
    async def get(self, _: About) -> Reading | None:
        await self.need(29, "10", "change its appearance")
        mode = re.search(r"Night mode: (\w+)", await self.run("cmd", "uimode", "night"))
        return mode and Reading({"yes": "dark", "no": "light"}.get(mode[1], mode[1]))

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
        # The report opens with the state at the last ANR, if there was one.
        present = window.stdout.rpartition("WINDOW MANAGER POLICY STATE")[2]
        return Reading(android_state.is_locked(power.stdout, present))

    async def set(self, value: Value, _: About) -> None:
        await self.run("input", "keyevent", "KEYCODE_SLEEP" if value else "KEYCODE_WAKEUP")
        if not value:
            with partly_delivered():
                await self._adb.shell("wm", "dismiss-keyguard")


class AppLocale(ShellDial):
    per_app = True

    async def get(self, about: About) -> Reading | None:
        await self.need(33, "13", "set an app's locale")
        await self._require(about.app)
        output = await self.run("cmd", "locale", "get-app-locales", about.app)
        tags = re.search(r"are \[(.*)\]", output)
        return tags and Reading(tags[1].replace("_", "-") or "system")

    async def set(self, value: Value, about: About) -> None:
        tags = "" if value == "system" else value
        await self.run("cmd", "locale", "set-app-locales", about.app, "--locales", tags)

    def agrees(self, wanted: Value, found: Value) -> bool:
        return str(wanted).lower() == str(found).lower()


class Permissions(ShellDial):
    per_app = True

    async def get(self, about: About) -> Reading:
        granted = await self._granted(about)
        states = {"grant" if each else "revoke" for each in granted.values()} or {_NOT_REQUESTED}
        return Reading(states.pop() if len(states) == 1 else "some", granted)

    async def set(self, value: Value, about: About) -> None:
        granted = await self._granted(about)
        if not granted and value == "grant" and about.item != "all":
            raise UndeliveredError(
                Code.INVALID_ARGUMENT,
                f"{about.app} asks for no run-time permission {about.item}.",
                "Declare it in the app's manifest. Other kinds are granted at install.",
            )
        await self._change(about.app, granted, dict.fromkeys(granted, value == "grant"))
        if value == "reset" and await self.api() >= 33:  # so that the app may ask again
            for name in granted:
                await self.run(
                    "pm", "clear-permission-flags", about.app, name, "user-set", "user-fixed"
                )

    async def put_back(self, before: Reading, about: About) -> None:
        await self._change(about.app, await self._granted(about), before.exact)

    def agrees(self, wanted: Value, found: Value) -> bool:
        return found in (_NOT_REQUESTED, "revoke" if wanted == "reset" else wanted)

    async def _change(self, app: str, now: dict[str, bool], wanted: dict[str, bool]) -> None:
        """Only what differs: revoking ends the app's process."""
        with partly_delivered():
            for name, grant in wanted.items():
                if now.get(name, grant) != grant:
                    await self.run("pm", "grant" if grant else "revoke", app, name)

    async def _granted(self, about: About) -> dict[str, bool]:
        names = android_state.permission_names(about.item)
        if names is None and about.item != "all":
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"Android has no permission {about.item}.",
                f"Use all, {', '.join(android_state.GROUPS)}, or a name such as CAMERA.",
            )
        await self.need(23, "6", "change permissions")
        await self._require(about.app)
        report = (await self._adb.shell("dumpsys", "package", about.app)).stdout
        granted = android_state.runtime_permissions(report, await self.api())
        return {name: state for name, state in granted.items() if names is None or name in names}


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
