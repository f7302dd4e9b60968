"""What `simctl` does for one simulator: apps, location, pictures and the pasteboard."""

import re
from collections.abc import Mapping
from pathlib import Path

from podium_actors.bridges.xcode import SLOW_LIMIT_S, RefusedError, Xcode
from podium_actors.devices.capabilities import App, AppState, Take
from podium_actors.devices.ios.linked import Presence
from podium_actors.devices.ios.pictures import ProgramCamera
from podium_actors.devices.ios.recording import SimctlTake
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid
from podium_actors.formats.apple import simctl
from podium_actors.runtime.threads import offload
from podium_actors.ui.text import quoted

_BUNDLE_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9-]*(\.[A-Za-z0-9_-]+)+")
_NOT_RUNNING = ("current state: Shut", "invalid device", "not booted")
_UTF_8 = {"LC_ALL": "en_US.UTF-8"}  # without it the pasteboard commands read MacRoman


def checked_bundle_id(bundle_id: str) -> str:
    if not _BUNDLE_ID.fullmatch(bundle_id):
        raise invalid(
            f"{quoted(bundle_id)} is not an iOS bundle id.",
            "Give one such as com.example.app; app_list shows them.",
        )
    return bundle_id


def not_installed(bundle_id: str, udid: str) -> PodiumError:
    return PodiumError(
        Code.NOT_FOUND,
        f"{bundle_id} is not installed on {udid}.",
        "Install it with app_install, or take a bundleId from app_list.",
    )


class Simctl(ProgramCamera):
    name = "simctl"
    last_resort = True  # its picture of a turned simulator may lie on its side

    def __init__(self, xcode: Xcode, udid: str, presence: Presence) -> None:
        super().__init__(udid)
        self.presence = presence
        self._xcode = xcode

    async def ready(self) -> None:
        await self._xcode.xcrun.require()

    async def install(self, path: Path) -> str:
        if path.suffix.lower() != ".app" or not await offload(path.is_dir):
            raise invalid(
                f"{path} is not an .app folder.",
                "Give the .app of a build for the simulator. An .ipa runs only on a phone.",
            )
        try:
            return await self._run("install", path, timeout=SLOW_LIMIT_S)
        except RefusedError as error:
            error.remediation = "Build the app for the simulator (`-sdk iphonesimulator`)."
            raise

    async def uninstall(self, bundle_id: str) -> str:
        await self._require(bundle_id)  # simctl is silent about an app that is not there
        return await self._run("uninstall", bundle_id)

    async def launch(self, bundle_id: str) -> str:
        try:
            return await self._run("launch", checked_bundle_id(bundle_id))
        except RefusedError:
            # The words are the same for a missing app and for a simulator that is still booting.
            await self._require(bundle_id)
            raise

    async def terminate(self, bundle_id: str) -> str:
        try:
            return await self._run("terminate", checked_bundle_id(bundle_id))
        except RefusedError as error:
            await self._require(bundle_id)
            if not error.mentions("found nothing to terminate", "not currently running"):
                raise
            return ""

    async def open_url(self, url: str) -> str:
        try:
            return await self._run("openurl", url)
        except RefusedError as error:
            error.remediation = "Install an app that handles this kind of link."
            raise

    async def list_apps(self) -> list[App]:
        output = await self._run("listapps")
        if not (apps := simctl.parse_apps(output)):  # a simulator always has Settings
            raise RefusedError("simctl listapps", output)
        return [
            App(
                bundle_id,
                app.get("CFBundleDisplayName") or app.get("CFBundleName") or bundle_id,
                app.get("ApplicationType", "User"),
            )
            for bundle_id, app in sorted(apps.items())
        ]

    async def app_state(self, bundle_id: str) -> AppState:
        if not await self.installed(bundle_id):
            return AppState(installed=False, running=False)
        try:
            jobs = await self._run("spawn", "launchctl", "list")
        except RefusedError as error:
            raise UndeliveredError.like(error) from None  # WebDriverAgent can tell too
        return AppState(installed=True, running=bundle_id in simctl.running_apps(jobs))

    async def set_location(self, latitude: float, longitude: float) -> str:
        return await self._run("location", "set", f"{latitude:.8f},{longitude:.8f}")

    async def _save(self, path: Path) -> None:
        await self._run("io", "screenshot", "--type=png", path)

    async def start_recording(self, path: Path) -> Take:
        command = ("io", self.udid, "recordVideo", "--force", "--codec", "h264", path)
        try:
            return await SimctlTake.begin(await self._xcode.start_simctl(*command))
        except RefusedError:
            await self.presence()
            raise

    async def pasteboard(self) -> str:
        return await self._xcode.simctl("pbpaste", self.udid, env=_UTF_8)

    async def set_pasteboard(self, text: str) -> None:
        await self._run("pbcopy", env=_UTF_8, stdin=text.encode(errors="replace"))

    async def installed(self, bundle_id: str) -> bool:
        """Any other failure is an error, never "not installed"."""
        try:
            await self._run("get_app_container", checked_bundle_id(bundle_id))
        except RefusedError as error:
            if not error.mentions("No such file or directory"):
                raise
            return False
        return True

    async def _require(self, bundle_id: str) -> None:
        if not await self.installed(bundle_id):
            raise not_installed(bundle_id, self.udid)

    async def _run(
        self,
        command: str,
        *arguments: str | Path,
        timeout: float = 60.0,
        env: Mapping[str, str] | None = None,
        stdin: bytes | None = None,
    ) -> str:
        try:
            output = await self._xcode.simctl(
                command, self.udid, *arguments, timeout=timeout, env=env, stdin=stdin
            )
        except RefusedError as error:
            if error.mentions(*_NOT_RUNNING):
                await self.presence()
            raise
        return output.strip()
