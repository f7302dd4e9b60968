"""The conditions of a simulator or an iPhone: through simctl, devicectl and WebDriverAgent."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from podium_actors.bridges.wda import value_of
from podium_actors.bridges.xcode import RefusedError, Xcode
from podium_actors.devices.controls import About, Dial, Reading, Value
from podium_actors.devices.ios.simulator import Simctl
from podium_actors.devices.ios.wda_ui import WdaUi
from podium_actors.errors import Code, UndeliveredError, partly_delivered
from podium_actors.formats import text_sizes
from podium_actors.formats.apple.devicectl import dig
from podium_actors.formats.apple.status_bar import parse_overrides

SERVICES = (
    "all", "calendar", "contacts", "contacts-limited", "location", "location-always", "photos",
    "photos-add", "media-library", "microphone", "motion", "reminders", "siri",
    "camera",  # simctl takes it, though its help leaves it out
)  # fmt: skip


class SimctlDial(Simctl, Dial):
    pass


class Ui(SimctlDial):
    option: str
    words: Mapping[str, Value]

    async def get(self, _: About) -> Reading | None:
        word = await self._run("ui", self.option)
        if word == "unsupported":
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"The runtime of {self.udid} has no {self.option}.",
                "Use a simulator with a newer iOS.",
            )
        return Reading(self.words[word]) if word in self.words else None

    async def set(self, value: Value, _: About) -> None:
        await self._run("ui", self.option, next(w for w, v in self.words.items() if v == value))


class Appearance(Ui):
    option, words = "appearance", {"light": "light", "dark": "dark"}


class Contrast(Ui):
    option, words = "increase_contrast", {"enabled": True, "disabled": False}


class BySizeName(Dial):
    """Mixed into a dial that takes only the names of text sizes."""

    def agrees(self, wanted: Value, found: Value) -> bool:
        return bool(text_sizes.as_name(wanted) == found)


class ContentSize(Ui, BySizeName):
    option, words = "content_size", {name: name for name in text_sizes.SIZES}

    async def set(self, value: Value, about: About) -> None:
        await super().set(text_sizes.as_name(value), about)


class Privacy(SimctlDial):
    per_app = True
    usual = "reset"

    async def get(self, about: About) -> None:
        self._service(about)
        await self._require(about.app)  # simctl would accept any id

    async def set(self, value: Value, about: About) -> None:
        await self._run("privacy", value, self._service(about), about.app)

    @staticmethod
    def _service(about: About) -> str:
        if (service := about.item.replace("medialibrary", "media-library")) not in SERVICES:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"simctl cannot set the permission {about.item}.",
                f"Answer the app's request with handle_alert. It can set {', '.join(SERVICES)}.",
            )
        return service


class Locale(SimctlDial):
    """Of the whole simulator. An app takes it up when it starts."""

    at_launch = True

    async def get(self, _: About) -> Reading:
        languages = re.findall(r"[\w-]+", await self._default("AppleLanguages"))
        region = await self._default("AppleLocale")
        return Reading(languages[0] if languages else "system", [languages, region])

    async def set(self, value: Value, about: About) -> None:
        if value == "system":
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "On a simulator the locale is the system's own.",
                "Name one, or go back to the earlier one with restore:true.",
            )
        await self.put_back(Reading(value, [[value], value.replace("-", "_")]), about)

    async def put_back(self, before: Reading, _: About) -> None:
        languages, region = before.exact
        await self._store("AppleLanguages", ["-array", *languages] if languages else [])
        with partly_delivered():
            await self._store("AppleLocale", ["-string", region] if region else [])

    async def _store(self, key: str, value: list[str]) -> None:
        if value or await self._default(key):
            await self._run("spawn", "defaults", "write" if value else "delete", "-g", key, *value)

    async def _default(self, key: str) -> str:
        try:
            return await self._run("spawn", "defaults", "read", "-g", key)
        except RefusedError as error:
            if not error.mentions("does not exist"):
                raise
            return ""


class StatusBar(SimctlDial):
    usual: Value = {}  # noqa: RUF012 - never changed

    async def get(self, _: About) -> Reading | None:
        overrides = parse_overrides(await self._run("status_bar", "list"))
        return None if overrides is None else Reading(overrides)

    async def set(self, value: Value, _: About) -> None:
        options = [word for name, each in value.items() for word in (f"--{name}", str(each))]
        await self._run("status_bar", "override" if options else "clear", *options)

    async def put_back(self, before: Reading, about: About) -> None:
        await self.set({}, about)
        if before.value:
            await self.set(before.value, about)

    def agrees(self, wanted: Value, found: Value) -> bool:
        """Simctl rewrites the time, and may list one network for another."""
        exact = ("wifiBars", "cellularBars", "batteryLevel", "wifiMode", "cellularMode")
        same = all(found.get(name) == wanted[name] for name in exact if name in wanted)
        return bool(wanted) and bool(found) and same


class Pasteboard(SimctlDial):
    async def get(self, _: About) -> Reading:
        return Reading(await self.pasteboard())

    async def set(self, value: Value, _: About) -> None:
        await self.set_pasteboard(value)


class Route(SimctlDial):
    usual: Value = {"points": []}  # noqa: RUF012 - never changed

    async def set(self, value: Value, _: About) -> None:
        if points := [f"{north:.8f},{east:.8f}" for north, east in value["points"]]:
            # On stdin, where a southern latitude cannot be taken for an option.
            waypoints = "".join(f"{point}\n" for point in points).encode()
            await self._run(
                "location", "start", f"--speed={value['speed']:g}", "-", stdin=waypoints
            )
        else:
            await self._run("location", "clear")


class CoreDevice:
    """The settings that `devicectl` has from Xcode 27."""

    name = "devicectl"

    def __init__(self, xcode: Xcode, udid: str) -> None:
        self._xcode = xcode
        self._udid = udid

    async def ready(self) -> None:
        await self._xcode.xcrun.require()

    async def _run(self, command: str, *arguments: str | Path) -> Any:  # noqa: ANN401 - any JSON
        try:
            answer = await self._xcode.devicectl(
                f"device {command}", "--device", self._udid, *arguments
            )
        except (RefusedError, UndeliveredError) as error:
            # An older devicectl has no such command, or does not see simulators.
            if error.code is not Code.TOOLCHAIN_MISSING and "was not found" not in error.message:
                raise
            raise UndeliveredError(
                Code.TOOLCHAIN_MISSING,
                f"`devicectl device {command}` needs Xcode 27. {error.message}",
                "Install Xcode 27 or later, and choose it with `sudo xcode-select -s`.",
            ) from None
        return dig(answer, "result") or {}


class Look(CoreDevice, Dial):
    def __init__(self, xcode: Xcode, udid: str, option: str, key: str) -> None:
        super().__init__(xcode, udid)
        self._option = option
        self._key = key

    async def get(self, _: About) -> Reading | None:
        value = dig(await self._run("info appearance"), self._key)
        value = value.get("enabled") if isinstance(value, dict) else value
        if isinstance(value, str):
            return Reading(value.lower().replace(" ", "-"))
        return Reading(value) if isinstance(value, bool) else None

    async def set(self, value: Value, _: About) -> None:
        word = value if isinstance(value, str) else "on" if value else "off"
        await self._run("settings appearance", self._option, word)


class TextSize(Look, BySizeName):
    async def get(self, _: About) -> Reading | None:
        look = await self._run("info appearance")
        size = str(dig(look, self._key)).lower().replace(" ", "-")
        larger = dig(look, "largerAccessibilitySizesEnabled")
        return Reading(size, larger) if size in text_sizes.SIZES else None

    async def set(self, value: Value, about: About) -> None:
        """The five largest sizes are refused until a switch is on."""
        if not (size := text_sizes.as_name(value)).startswith("accessibility-"):
            await super().set(size, about)
            return
        await self._allow_larger("on")
        with partly_delivered():
            await super().set(size, about)

    async def put_back(self, before: Reading, about: About) -> None:
        await self.set(before.value, about)
        if before.exact is False:
            with partly_delivered():
                await self._allow_larger("off")

    async def _allow_larger(self, word: str) -> None:
        await self._run("settings appearance", "--larger-accessibility-sizes", word)


class VoiceOver(CoreDevice, Dial):
    usual = False

    async def get(self, _: About) -> Reading | None:
        enabled = dig(await self._run("info voiceover"), "enabled")
        return Reading(enabled) if isinstance(enabled, bool) else None

    async def set(self, value: Value, _: About) -> None:
        await self._run("settings voiceover", "--enable" if value else "--disable")


class Enrolment(CoreDevice, Dial):
    usual = False

    async def get(self, _: About) -> Reading | None:
        kinds = dig(await self._run("settings biometrics"), "biometrics")
        if not isinstance(kinds, list) or not kinds:
            return None
        return Reading(any(dig(kind, "enabled") is True for kind in kinds))

    async def set(self, value: Value, _: About) -> None:
        await self._run("settings biometrics", "--enable" if value else "--disable")

    async def present(self, *, matching: bool, finger: int | None) -> None:  # noqa: ARG002 - it has one face
        if await self.get(About()) == Reading(value=False):  # devicectl would say nothing
            raise UndeliveredError(
                Code.NOT_ACTIONABLE,
                f"No face or finger is enrolled on {self._udid}.",
                "Call device_set with biometricsEnrolled:true first.",
            )
        await self._run("simulate biometrics", "--success" if matching else "--failure")

    async def lift_finger(self) -> None:
        raise UndeliveredError(
            Code.UNSUPPORTED, "A simulator's match ends by itself.", "Leave this event out."
        )


class Locked(Dial):
    name = WdaUi.name

    def __init__(self, wda: WdaUi) -> None:
        self._wda = wda

    async def ready(self) -> None:
        await self._wda.ready()

    async def get(self, _: About) -> Reading:
        answer = await self._wda.request("GET", "/wda/locked", in_session=False)
        return Reading(value_of(answer) is True)

    async def set(self, value: Value, _: About) -> None:
        path = "/wda/lock" if value else "/wda/unlock"
        await self._wda.request("POST", path, acts=True, in_session=False)
