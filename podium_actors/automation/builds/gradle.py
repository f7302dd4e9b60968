"""Gradle's side of a build: its tasks, its APK and its JUnit reports."""

import json
import os
import platform
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from podium_actors.automation.builds.plan import Product, Stamp, Wish, stamps
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.build_log import BuildLog
from podium_actors.formats.test_results import Tally, add_junit
from podium_actors.runtime.files import explained
from podium_actors.runtime.processes import Argv
from podium_actors.runtime.programs import program
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings

_ALWAYS_TEST = Path(__file__).with_name("always_test.gradle")
_INSTALL = "Add the wrapper to the project (`gradle wrapper`), or install Gradle."
_MARKS = ("gradlew", "settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts")
# Also what Windows' cmd, which runs gradlew.bat, reads as plain text.
_NAME = re.compile(r"[\w.:*$#\[\] -]+")
_PHONE_ABI = "arm64-v8a"
_PACKAGING = re.compile(r"(?:.*:)?(?:(?:assemble|package|install)(?P<variant>\w*)|build)")


def is_project(folder: Path) -> bool:
    return any((folder / mark).is_file() for mark in _MARKS)


def _script(folder: Path, stem: str) -> str | None:
    for name in (f"{stem}.gradle", f"{stem}.gradle.kts"):
        with suppress(OSError):
            return (folder / name).read_text("utf-8", "replace")
    return None


class Gradle:
    def __init__(self, folder: Path, wish: Wish, settings: Settings) -> None:
        for name in filter(None, (wish.module, wish.variant, wish.gradle_task, wish.test_filter)):
            if not _NAME.fullmatch(name):
                raise invalid(f"{name!r} is no Gradle name.", "Use letters, digits and . : * - _")
        self.folder = folder
        self._wish = wish
        self._settings = settings
        self._variant = wish.variant or "debug"
        self._module: list[str] = []
        self._abi = _PHONE_ABI
        self._earlier: dict[Path, Stamp] = {}
        self._earlier_apks: dict[Path, Stamp] = {}

    async def command(self, devices: Sequence[DeviceInfo]) -> Argv:
        if stranger := next((info for info in devices if info.platform != "android"), None):
            raise invalid(
                f"{stranger.udid} cannot run what Gradle builds.", "Give Android devices in udids."
            )
        emulated = devices and all(info.udid.startswith("emulator-") for info in devices)
        if emulated and platform.machine().lower() in ("x86_64", "amd64"):
            self._abi = "x86_64"  # an emulator has this machine's processor
        return await offload(self._command)

    async def product(self) -> Product | None:
        return await offload(self._product)

    async def tests(self, log: BuildLog) -> tuple[Tally, None]:  # noqa: ARG002 - its reports tell more
        return await offload(self._tests), None

    def _command(self) -> Argv:
        wish = self._wish
        self._module = self._module_path()
        self._earlier, self._earlier_apks = self._reports(), self._apks()
        argv = [*self._program(), self._task(), "--console=plain"]
        if wish.action == "test":
            argv += ["--tests", wish.test_filter] if wish.test_filter else []
            argv += ["--init-script", _ALWAYS_TEST]
        return argv if self._settings.gradle_daemon else [*argv, "--no-daemon"]

    def _program(self) -> list[str | Path]:
        wrapper = self.folder / ("gradlew.bat" if os.name == "nt" else "gradlew")
        if not wrapper.is_file():
            return [program("gradle", _INSTALL, self._settings).require()]
        with explained("read", wrapper), wrapper.open("rb") as file:
            if os.name != "nt" and file.readline(200).endswith(b"\r\n"):
                raise invalid(
                    f"{wrapper} has Windows line endings, with which no shell runs it.",
                    "Save it with LF, and add `gradlew text eol=lf` to .gitattributes.",
                )
        # An unpacked archive, or a checkout made on Windows, loses the executable bit.
        return [wrapper] if os.access(wrapper, os.X_OK) else ["/bin/sh", wrapper]

    def _module_path(self) -> list[str]:
        task = self._wish.gradle_task or ""
        if named := self._wish.module or task.rpartition(":")[0]:
            return [part for part in named.split(":") if part]
        has_app = (self.folder / "app").is_dir() or re.search(
            r"""['"]:?app['"]""", _script(self.folder, "settings") or ""
        )
        return ["app"] if has_app or _script(self.folder, "build") is None else []

    def _task(self) -> str:
        wish = self._wish
        script = _script(self.folder.joinpath(*self._module), "build")
        variant = self._variant[0].upper() + self._variant[1:]
        if wish.gradle_task:
            task = wish.gradle_task
        elif wish.variant or script is None or re.search("(?i)android|debug", script):
            task = f"test{variant}UnitTest" if wish.action == "test" else f"assemble{variant}"
        else:  # a plain JVM module has no variants
            task = "test" if wish.action == "test" else "assemble"
        return task if ":" in task or not self._module else ":".join(["", *self._module, task])

    def _build_folders(self) -> list[Path]:
        """Flutter moves them beside the project, and a task of the root runs in every module."""
        if not self._module:
            return [self.folder / "build", *self.folder.glob("*/build")]
        own = self.folder.joinpath(*self._module, "build")
        return [own, self.folder.parent.joinpath("build", *self._module)]

    def _reports(self) -> dict[Path, Stamp]:
        return stamps(
            p for build in self._build_folders() for p in build.glob("test-results/**/*.xml")
        )

    def _tests(self) -> Tally:
        tally = Tally()
        for path, stamp in sorted(self._reports().items()):
            if self._earlier.get(path) != stamp:
                try:
                    with path.open("rb") as report:
                        add_junit(tally, report)
                except (OSError, ValueError) as error:
                    raise PodiumError(
                        Code.UNVERIFIABLE,
                        f"The test report {path} cannot be read: {error}",
                        "Run the tests again, and check the free space on the disk.",
                    ) from None
        return tally

    def _apks(self) -> dict[Path, Stamp]:
        return stamps(
            p for build in self._build_folders() for p in build.glob("outputs/apk/**/*.apk")
        )

    def _product(self) -> Product | None:
        """An APK that this run did not write counts only if its task holds it to be up to date."""
        task = _PACKAGING.fullmatch(self._wish.gradle_task or "assemble")
        wanted = ((task and task["variant"]) or self._variant).lower()
        apks = self._apks()
        written = [apk for apk in apks if self._earlier_apks.get(apk) != apks[apk]]
        folders = {
            _variant_of(apk): apk.parent for apk in reversed(list(apks) if task else written)
        }
        if not task and not self._wish.variant and len(folders) == 1:
            wanted = next(iter(folders)).lower()
        # `assembleDebug` makes the debug build of every flavour.
        fitting = [name for name in folders if name.lower() == wanted] or [
            name
            for name in sorted(folders)
            if name.lower().endswith(wanted) and not name.startswith("androidTest")
        ]
        if len(fitting) > 1:
            raise PodiumError(
                Code.AMBIGUOUS,
                f"The build passed, and made {len(fitting)} apps.",
                "Name one in variant.",
                candidates=[{"variant": name} for name in fitting[:40]],
            )
        return _apk_in(folders[fitting[0]], self._abi) if fitting else None


def _variant_of(apk: Path) -> str:
    """`outputs/apk/free/debug/app.apk` is of `freeDebug`."""
    first, *rest = apk.parent.as_posix().rpartition("/outputs/apk")[2].strip("/").split("/")
    return first + "".join(part[0].upper() + part[1:] for part in rest)


def _apk_in(folder: Path, abi: str) -> Product:
    """The one that the metadata names: an older name's file may lie beside it."""

    def misfit(element: dict[str, Any]) -> tuple[bool, bool]:
        """A build that is split by processor has no universal APK unless it asks for one."""
        filters = element.get("filters") or []
        return bool(filters), {"filterType": "ABI", "value": abi} not in filters

    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        metadata = json.loads((folder / "output-metadata.json").read_bytes())
        whole = min(metadata["elements"], key=misfit)
        if (named := folder / whole["outputFile"]).is_file():
            return Product(named, str(metadata["applicationId"]))
    return Product(max(folder.glob("*.apk"), key=lambda apk: apk.stat().st_mtime_ns), None)
