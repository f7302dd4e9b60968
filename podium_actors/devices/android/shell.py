"""What the backends that work through the device's shell have in common."""

import re

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.devices.capabilities import Key
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.formats.android import dumpsys
from podium_actors.formats.android.adb_text import complaint, whole_number
from podium_actors.ui.geometry import Rect
from podium_actors.ui.trees.android_windows import SystemReport

KEY_CODES: dict[Key, int] = {
    "home": 3,
    "back": 4,
    "volume up": 24,
    "volume down": 25,
    "power": 26,
    "tab": 61,
    "enter": 66,
    "backspace": 67,
    "lock": 223,  # SLEEP: unlike POWER, it never wakes the screen
}


def typable(text: str) -> bool:
    """Whether Android's `input` has keys for it."""
    return bool(re.fullmatch(r"[ -~\n\t]*", text))


class ShellBackend:
    name = "adb"

    def __init__(self, adb: AdbDevice) -> None:
        self._adb = adb
        self._api = 0

    async def ready(self) -> None:
        await self._adb.features()

    async def run(self, *argv: str) -> str:
        """For a command whose failure may show only in what it prints."""
        done = await self._adb.shell(*argv)
        if done.status or complaint(f"{done.stdout}\n{done.stderr}"):
            remedy = "Some phones need 'USB debugging (Security settings)' for this."
            raise self._failed(f"run `{' '.join(argv[:3])}`", done.output, remedy)
        return done.stdout.strip()

    async def api(self) -> int:
        if not self._api:
            self._api = whole_number(await self.run("getprop", "ro.build.version.sdk")) or 0
        return self._api

    async def need(self, api: int, release: str, what: str) -> None:
        if await self.api() < api:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"{self._adb.serial} is too old to {what} from outside.",
                f"Use Android {release} or later, or the device's Settings app.",
            )

    def _failed(self, what: str, output: str, remedy: str) -> PodiumError:
        """Names the cause in one line, never as a Java stack trace."""
        lines = [line for line in output.splitlines() if not re.match(r"\s+at |\s*$", line)]
        said = excerpt(" ".join(lines[:3])) or "it gave no reason"
        return PodiumError(
            Code.COMMAND_FAILED, f"{self._adb.serial} could not {what}: {said}", remedy
        )


async def system_report(adb: AdbDevice) -> SystemReport:
    state = dumpsys.parse_windows((await adb.shell("dumpsys", "window")).stdout)
    keyboard = state.keyboard
    if keyboard is None:
        shown = await keyboard_shown(adb)
        return SystemReport(system_dialog=state.system_dialog, keyboard_shown=shown)
    return SystemReport(
        system_dialog=state.system_dialog,
        keyboard_shown=True,
        keyboard_rect=Rect(*keyboard.touchable) if keyboard.touchable else None,
        keyboard_package=keyboard.package,
    )


async def keyboard_shown(adb: AdbDevice) -> bool:
    return dumpsys.keyboard_shown((await adb.shell("dumpsys", "input_method")).stdout)
