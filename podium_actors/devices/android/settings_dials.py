"""The conditions that Android keeps in its `settings` tables."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import ClassVar

from podium_actors.devices.android.development import Development
from podium_actors.devices.android.dials import ShellDial
from podium_actors.devices.controls import About, Reading, Value
from podium_actors.errors import Code, PodiumError, UndeliveredError, partly_delivered
from podium_actors.formats import text_sizes
from podium_actors.formats.android.adb_text import real_number, whole_number

TALKBACK = "com.google.android.marvin.talkback"

Stored = Mapping[str, str | None]  # settings by name; None for one that is not there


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
    return absent if (number := real_number(text or "")) is None else number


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
            await Development(self._adb).reach_host(new)
        await self.store({"http_proxy": self._OFF if value == "none" else value})
        if old and old != new:
            with suppress(PodiumError):  # it went with the cable
                await Development(self._adb).put_back_route(old, None)

    async def put_back(self, before: Reading, about: About) -> None:
        await self.set(before.value, about)
        await super().put_back(before, about)

    @staticmethod
    def _local_port(address: str) -> int | None:
        host, _, port = address.rpartition(":")
        return whole_number(port) if host in ("127.0.0.1", "localhost") else None
