"""An iPhone's apps: through `devicectl`, and what WebDriverAgent can do without Xcode."""

from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import unquote

from podium_actors.bridges.wda import value_of
from podium_actors.bridges.xcode import INSTALL_XCODE, SLOW_LIMIT_S, RefusedError, Xcode
from podium_actors.devices.capabilities import App, AppState
from podium_actors.devices.ios.linked import Presence
from podium_actors.devices.ios.simulator import Simctl, checked_bundle_id, not_installed
from podium_actors.devices.ios.wda_ui import WdaUi
from podium_actors.errors import Code, UndeliveredError, invalid
from podium_actors.formats.app_file import describe_bundle
from podium_actors.formats.apple.devicectl import records
from podium_actors.runtime.threads import offload

_SAFARI = "com.apple.mobilesafari"
_BUILD_FOR_THE_PHONE = (
    "This build is for a simulator, or for another kind of device. Build for the phone "
    "(`-sdk iphoneos`), with a deployment target no newer than its iOS."
)
_SIGN_IT = (
    "A phone takes only a signed build. In Xcode choose a team under Signing & Capabilities, "
    "register the phone with it, and build for the device; then trust the certificate on the "
    "phone (Settings > General > VPN & Device Management)."
)
_REMEDIES = {
    ("not built to support",): _BUILD_FOR_THE_PHONE,
    ("signature", "not signed", "verif", "provisioning profile", "0xe80080"): _SIGN_IT,
    ("Developer Mode",): "On the phone, turn on Settings > Privacy & Security > Developer Mode.",
    ("locked",): "Unlock the phone.",
}
_RUNNING_FROM = 2  # XCUIApplicationState: 1 is not running, and above that it is


class Devicectl:
    name = "devicectl"

    def __init__(self, xcode: Xcode, udid: str, presence: Presence) -> None:
        self._xcode = xcode
        self._udid = udid
        self._presence = presence

    async def ready(self) -> None:
        await self._xcode.xcrun.require()

    async def install(self, path: Path) -> str:
        if path.suffix.lower() not in (".app", ".ipa") or not await offload(path.exists):
            raise invalid(f"{path} is not an .app or an .ipa.", "Give the path of a signed build.")
        app = await offload(lambda: describe_bundle(path), owner=self._udid)
        if app and app.for_simulator:
            raise invalid(f"{path.name} is a build for a simulator.", _BUILD_FOR_THE_PHONE)
        if app and not app.signed:  # iOS itself would say only ApplicationVerificationFailed
            raise invalid(
                f"{path.name} has no signature, most likely from CODE_SIGNING_ALLOWED=NO.", _SIGN_IT
            )
        await self._run("install app", path, timeout=SLOW_LIMIT_S)
        return f"Installed {path.name}"

    async def uninstall(self, bundle_id: str) -> str:
        await self._require(bundle_id)
        await self._run("uninstall app", bundle_id)
        return f"Uninstalled {bundle_id}"

    async def launch(self, bundle_id: str) -> str:
        try:
            await self._run("process launch", checked_bundle_id(bundle_id))
        except RefusedError:
            await self._require(bundle_id)
            raise
        return f"Launched {bundle_id}"

    async def terminate(self, bundle_id: str) -> str:
        for pid in await self._pids(await self._require(bundle_id)):
            await self._run("process terminate", "--pid", str(pid))
        return ""

    async def open_url(self, url: str) -> str:
        if not url.lower().startswith(("http:", "https:")):
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "devicectl opens a link only in an app that it is told, such as Safari.",
                "Other links need WebDriverAgent: call driver_setup.",
            )
        await self._run("process launch", "--payload-url", url, _SAFARI)
        return ""

    async def list_apps(self) -> list[App]:
        return [
            App(bundle_id, str(app.get("name") or bundle_id), _kind(bundle_id, app))
            for bundle_id, app in sorted((await self._apps()).items())
        ]

    async def app_state(self, bundle_id: str) -> AppState:
        app = (await self._apps()).get(checked_bundle_id(bundle_id))
        return AppState(app is not None, app is not None and bool(await self._pids(app)))

    async def _apps(self) -> dict[str, dict[str, Any]]:
        apps = records(await self._run("info apps", "--include-all-apps"), "result.apps")
        return {str(app.get("bundleIdentifier")): app for app in apps}

    async def _require(self, bundle_id: str) -> dict[str, Any]:
        checked_bundle_id(bundle_id)
        if (app := (await self._apps()).get(bundle_id)) is None:
            raise not_installed(bundle_id, self._udid)
        return app

    async def _pids(self, app: dict[str, Any]) -> list[int]:
        """A process has no bundle id. The app's is right in its folder, an extension's deeper."""
        folder = _location(app.get("url")).rstrip("/")
        return [
            pid
            for process in records(await self._run("info processes"), "result.runningProcesses")
            if folder
            and _location(process.get("executable")).rpartition("/")[0] == folder
            and (pid := process.get("processIdentifier"))
        ]

    async def _run(self, command: str, *arguments: str | Path, timeout: float = 60.0) -> object:
        try:
            return await self._xcode.devicectl(
                f"device {command}", "--device", self._udid, *arguments, timeout=timeout
            )
        except RefusedError as error:
            remedy = next((r for signs, r in _REMEDIES.items() if error.mentions(*signs)), None)
            if remedy is None:
                await self._presence()
            error.remediation = remedy or error.remediation
            raise


def _location(url: object) -> str:
    return unquote(str(url or "")).removeprefix("file://").removeprefix("/private")


def _kind(bundle_id: str, app: dict[str, Any]) -> str:
    return "System" if app.get("defaultApp") or bundle_id.startswith("com.apple.") else "User"


class WdaApps:
    name = WdaUi.name

    def __init__(self, wda: WdaUi, simctl: Simctl | None = None) -> None:
        self._wda = wda
        self._simctl = simctl

    async def ready(self) -> None:
        await self._wda.ready()

    async def launch(self, bundle_id: str) -> str:
        """`activate` also starts an app, and unlike `launch` never restarts one."""
        await self._command("/wda/apps/activate", bundleId=checked_bundle_id(bundle_id))
        return ""

    async def terminate(self, bundle_id: str) -> str:
        await self._command("/wda/apps/terminate", bundleId=checked_bundle_id(bundle_id))
        return ""

    async def open_url(self, url: str) -> str:
        await self._wda.act("/url", url=url)
        return ""

    async def app_state(self, bundle_id: str) -> AppState:
        state = await self._command("/wda/apps/state", bundleId=checked_bundle_id(bundle_id))
        if isinstance(state, int) and state >= _RUNNING_FROM:
            return AppState(installed=True, running=True)
        if self._simctl is None or not isinstance(state, int):
            _needs_xcode(f"tell whether {bundle_id}, which is not running, is installed")
        return AppState(installed=await self._simctl.installed(bundle_id), running=False)

    async def install(self, path: Path) -> str:
        _needs_xcode(f"install {path.name}")

    async def uninstall(self, bundle_id: str) -> str:
        _needs_xcode(f"uninstall {bundle_id}")

    async def list_apps(self) -> list[App]:
        _needs_xcode("list the installed apps")

    async def _command(self, path: str, **body: object) -> object:
        return value_of(await self._wda.request("POST", path, body))


def _needs_xcode(what: str) -> NoReturn:
    raise UndeliveredError(Code.UNSUPPORTED, f"WebDriverAgent alone cannot {what}.", INSTALL_XCODE)
