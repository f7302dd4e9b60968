"""The display: its size, its rotation and its picture."""

import asyncio

from podium_actors.devices.android.shell import ShellBackend
from podium_actors.devices.capabilities import Metrics, Orientation
from podium_actors.errors import partly_delivered
from podium_actors.formats.android import adb_text, dumpsys
from podium_actors.formats.media.images import Picture, png_within
from podium_actors.runtime.deadline import comes_true

_BASE_DENSITY = 160
_TURNS = list(Orientation)


class Display(ShellBackend):
    async def metrics(self) -> Metrics:
        (width, height), rotation, density = await asyncio.gather(
            self._natural_size(), self._rotation(), self._adb.shell("wm", "density")
        )
        # A television or a tablet may be landscape when it is not rotated at all.
        orientation = _TURNS[(rotation + (width > height)) % 4]
        if rotation % 2:
            width, height = height, width
        dpi = adb_text.parse_density(density.stdout) or _BASE_DENSITY
        return Metrics(
            width=width, height=height, units_per_dp=dpi / _BASE_DENSITY, orientation=orientation
        )

    async def rotate(self, orientation: Orientation) -> None:
        width, height = await self._natural_size()
        wanted = (_TURNS.index(orientation) - (width > height)) % 4

        async def turned() -> bool:
            return await self._rotation() == wanted

        locked = await self._adb.shell("wm", "user-rotation", "lock", str(wanted))
        with partly_delivered():
            if locked.status or locked.output:  # before Android 12
                await self._adb.script(
                    ["settings", "put", "system", "accelerometer_rotation", "0"],
                    ["settings", "put", "system", "user_rotation", str(wanted)],
                )
            if not await comes_true(turned, within_s=3):
                raise self._failed(
                    f"turn to {orientation}",
                    "the app in front keeps its own orientation",
                    "Open an app or a screen that allows that orientation.",
                )

    async def screenshot(self) -> Picture:
        output = await self._adb.raw_output("screencap", "-p")
        if b"Multiple displays" in output[:1000] and (display := await self._display_that_is_on()):
            output = await self._adb.raw_output("screencap", "-p", "-d", display)
        return png_within(output)

    async def _display_that_is_on(self) -> str | None:
        listed, described = await asyncio.gather(
            self._adb.shell("dumpsys", "SurfaceFlinger", "--display-id"),
            self._adb.shell("dumpsys", "display"),
        )
        on = dumpsys.displays_on(described.stdout)
        return next((d for d in dumpsys.parse_display_ids(listed.stdout) if d in on), None)

    async def _natural_size(self) -> tuple[int, int]:
        output = (await self._adb.shell("wm", "size")).output
        if (size := adb_text.parse_size(output)) is None:
            raise self._failed("report its size", output, "Wait until it has finished booting.")
        return size

    async def _rotation(self) -> int:
        rotation = dumpsys.parse_rotation((await self._adb.shell("dumpsys", "display")).stdout)
        if rotation is None:
            raise self._failed("report its rotation", "", "Wait until it has finished booting.")
        return rotation
