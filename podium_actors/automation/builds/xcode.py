"""xcodebuild's side of a build: its scheme and destination, its .app and its result bundle."""

import hashlib
import plistlib
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

from podium_actors.automation.builds.plan import Product, Stamp, Wish, stamps
from podium_actors.bridges.xcode import INSTALL_XCODE, RefusedError, Xcode
from podium_actors.devices.ios.inventory import PHONE, SIMULATOR
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.apple.xcodebuild_json import parse_products, parse_schemes
from podium_actors.formats.build_log import BuildLog
from podium_actors.formats.test_results import Tally, parse_xcresult
from podium_actors.runtime.files import safe_name, user_path
from podium_actors.runtime.host import Host
from podium_actors.runtime.processes import Argv
from podium_actors.runtime.threads import offload

SUFFIXES = (".xcworkspace", ".xcodeproj")
_QUESTION_LIMIT_S = 300.0  # xcodebuild resolves packages first


def projects_in(folder: Path) -> list[Path]:
    """Workspaces win: with CocoaPods the project alone does not build."""
    for suffix in SUFFIXES:
        if found := sorted(path for path in folder.glob("*") if path.suffix.lower() == suffix):
            return found
    return []


class Xcodebuild:
    def __init__(self, project: Path, wish: Wish, host: Host) -> None:
        self.folder = project.parent
        self._project = project
        self._wish = wish
        self._host = host
        self._xcode = Xcode(host)
        self._scheme = wish.scheme or ""
        self._configuration = wish.configuration or "Debug"
        self._sdk = "iphonesimulator"
        digest = hashlib.sha256(bytes(project)).hexdigest()[:8]
        usual = host.settings.state_dir / "builds" / f"{safe_name(project.stem)}-{digest}"
        self._derived = user_path(wish.derived_data_path) if wish.derived_data_path else usual
        self._results = self._derived / "podium-tests.xcresult"
        self._chosen: Argv = []  # the program, and what it is to build
        self._earlier: dict[Path, Stamp] = {}

    async def command(self, devices: Sequence[DeviceInfo]) -> Argv:
        wish = self._wish
        destination = self._destination(devices)
        kind = "-workspace" if self._project.suffix.lower() == ".xcworkspace" else "-project"
        argv: list[str | Path] = [await self._xcode.xcodebuild.require(), kind, str(self._project)]
        self._scheme = self._scheme or await self._only_scheme(argv)
        argv += ["-scheme", self._scheme, "-configuration", self._configuration]
        argv += ["-destination", destination, "-derivedDataPath", self._derived]
        self._chosen, self._earlier = list(argv), await offload(self._apps)
        if wish.action == "test":
            await offload(lambda: shutil.rmtree(self._results, ignore_errors=True))
            argv += ["-resultBundlePath", self._results]
            argv += ["-testPlan", wish.test_plan] if wish.test_plan else []
            argv += [f"-only-testing:{name}" for name in wish.only_testing or ()]
        return [*argv, wish.action]

    async def product(self) -> Product | None:
        """Schemes share the folder, and a build with nothing to do touches nothing in it."""
        apps = await offload(self._apps)
        found = [app for app in apps if self._earlier.get(app) != apps[app]]
        if len(found) != 1:
            if (named := await self._apps_of_the_scheme()) is None:
                usual = f"{self._configuration}-{self._sdk}"
                found = found or [app for app in apps if app.parent.name == usual]
                found.sort(key=lambda app: (app.stem == self._scheme, apps[app]), reverse=True)
            else:  # its settings may send the app elsewhere
                found = [app for app in named if app.suffix == ".app"]
                found = await offload(lambda: [app for app in found if app.is_dir()])
        return await offload(lambda: _described(found[0])) if found else None

    async def tests(self, log: BuildLog) -> tuple[Tally, str | None]:
        """From the result bundle where Xcode can read it out: a parallel run logs no reasons."""
        try:
            tally = await self._bundled_tests()
        except PodiumError as error:
            why = error.message
        else:
            if tally.total:
                return tally, None
            why = "The result bundle holds no test."
        caveat = f"These results are from the output, which may lack tests and reasons. {why}"
        return log.tests.tally, caveat if log.tests.tally.total else None

    async def _bundled_tests(self) -> Tally:
        if not await offload(self._results.exists):
            return Tally()
        question = ["xcresulttool", "get", "test-results", "tests", "--compact", "--path"]
        argv: Argv = [await self._xcode.xcrun.require(), *question, self._results]
        done = await self._host.processes.run(argv, timeout=_QUESTION_LIMIT_S)
        try:
            return await offload(lambda: parse_xcresult(done.stdout))
        except ValueError as error:
            said = done.output if done.status else str(error)
            raise RefusedError("xcresulttool", f"{said} (it takes Xcode 16)") from None

    def _destination(self, devices: Sequence[DeviceInfo]) -> str:
        kinds, given = {info.platform for info in devices}, self._wish.destination
        if len(kinds) > 1 or kinds - {SIMULATOR, PHONE}:
            raise invalid(
                "One Xcode build runs either on simulators or on iPhones.",
                "Give only one of those kinds in udids, and call again for the other.",
            )
        if PHONE in kinds or (not kinds and "platform=iOS," in f"{given},"):
            self._sdk = "iphoneos"
        if given:
            return given
        if self._wish.action == "build":
            return "generic/platform=iOS" + ("" if PHONE in kinds else " Simulator")
        if len(devices) != 1:
            raise invalid(
                "Xcode runs tests on one device.",
                "Give one simulator from device_list in udids, or a destination.",
            )
        return f"id={devices[0].udid}"

    async def _only_scheme(self, argv: Argv) -> str:
        done = await self._host.processes.run([*argv, "-list", "-json"], timeout=_QUESTION_LIMIT_S)
        try:
            schemes = parse_schemes(done.stdout)
        except ValueError:
            error = RefusedError("xcodebuild -list", done.stderr or done.stdout)
            error.remediation = f"Check that Xcode opens {self._project.name}. {INSTALL_XCODE}"
            raise error from None
        if not schemes:
            raise PodiumError(
                Code.NOT_FOUND,
                f"{self._project.name} has no scheme.",
                "In Xcode, add one under Product > Scheme > Manage Schemes, and tick Shared.",
            )
        if len(schemes) == 1 or self._project.stem in schemes:
            return schemes[0] if len(schemes) == 1 else self._project.stem
        raise PodiumError(
            Code.AMBIGUOUS,
            f"{self._project.name} has {len(schemes)} schemes.",
            "Name one in scheme.",
            candidates=[{"scheme": scheme} for scheme in schemes[:40]],
        )

    def _apps(self) -> dict[Path, Stamp]:
        apps = (self._derived / "Build" / "Products").glob("*-iphone*/*.app")
        return stamps(app for app in apps if not app.stem.endswith("-Runner"))

    async def _apps_of_the_scheme(self) -> list[Path] | None:
        """None if Xcode does not tell."""
        question = [*self._chosen, "-showBuildSettings", "-json"]
        with suppress(PodiumError, ValueError):
            said = (await self._host.processes.run(question, timeout=_QUESTION_LIMIT_S)).stdout
            return await offload(lambda: parse_products(said))
        return None


def _described(app: Path) -> Product:
    with suppress(OSError, ValueError, LookupError, TypeError, ExpatError):
        info = plistlib.loads((app / "Info.plist").read_bytes())
        return Product(app, str(info["CFBundleIdentifier"]))
    return Product(app, None)
