"""Installing, starting and stopping apps."""

import asyncio
import re
from pathlib import Path

from podium_actors.devices.android.shell import ShellBackend
from podium_actors.devices.capabilities import App, AppState
from podium_actors.devices.controls import Extra, LaunchOptions
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid, partly_delivered
from podium_actors.formats.android.adb_text import complaint, parse_packages
from podium_actors.runtime.deadline import comes_true
from podium_actors.runtime.files import explained
from podium_actors.runtime.threads import offload
from podium_actors.ui.text import quoted

_PACKAGE = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)+|android", re.ASCII)
_MAIN, _VIEW = "android.intent.action.MAIN", "android.intent.action.VIEW"
_LAUNCHER = "android.intent.category.LAUNCHER"
_BUNDLES = (".aab", ".apks", ".xapk")
_INSTALL_REMEDIES = {
    "UPDATE_INCOMPATIBLE": "It is signed with another key: app_uninstall the old one first.",
    "VERSION_DOWNGRADE": "A newer version is installed: app_uninstall it first.",
    "INSUFFICIENT_STORAGE": "Free some space on the device.",
    "NO_MATCHING_ABIS": "Build the app for this device's processor.",
    "OLDER_SDK": "Lower the app's minSdk, or use a newer device.",
    "USER_RESTRICTED": "Turn on 'Install via USB' in the developer options.",
}


class PackageManager(ShellBackend):
    async def install(self, path: Path) -> str:
        if path.suffix.lower() in _BUNDLES:
            raise invalid(
                f"{path} is a bundle, not an .apk file.",
                "Build an APK (assembleDebug), or use `bundletool build-apks --mode=universal`.",
            )
        with explained("read", path):
            if path.suffix.lower() != ".apk" or not await offload(path.is_file):
                raise invalid(
                    f"{path} is not an .apk file, or is missing.", "Give the path of a built .apk."
                )
        output = await self._adb.install(path)
        if not re.search(r"^Success", output, re.MULTILINE):
            remedies = (remedy for sign, remedy in _INSTALL_REMEDIES.items() if sign in output)
            remedy = next(remedies, "Check that the file is a complete, signed APK.")
            raise self._failed(f"install {path.name}", output, remedy)
        return output

    async def uninstall(self, bundle_id: str) -> str:
        await self._require(bundle_id)
        output = (await self._adb.shell("pm", "uninstall", bundle_id)).output
        if "Success" not in output:
            raise self._failed(f"uninstall {bundle_id}", output, "A system app cannot be removed.")
        return output

    async def launch(self, bundle_id: str) -> str:
        """By its activity where possible: `monkey` also switches auto-rotation on."""
        if activity := await self._launcher_activity(_checked(bundle_id)):
            return await self._open(activity)
        await self._require(bundle_id)
        output = (await self._adb.shell("monkey", "-p", bundle_id, "-c", _LAUNCHER, "1")).output
        if "Events injected: 1" not in output:
            raise self._not_launchable(bundle_id)
        return "Events injected: 1"

    async def launch_with(self, bundle_id: str, options: LaunchOptions) -> str:
        if options.arguments or options.environment:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "An Android app takes no arguments and no environment.",
                "Pass extras, which it reads from its intent.",
            )
        await self._require(bundle_id)
        if activity := await self._launcher_activity(bundle_id):
            extras = [word for pair in options.extras.items() for word in _extra(*pair)]
            return await self._open(activity, "-S", *extras)
        if options.extras:
            raise self._not_launchable(bundle_id)
        await self.terminate(bundle_id)  # before Android 7 only `monkey` finds the activity
        return await self.launch(bundle_id)

    async def clear_data(self, bundle_id: str) -> None:
        await self._require(bundle_id)
        if "Success" not in (output := await self.run("pm", "clear", bundle_id)):
            raise self._failed(f"clear {bundle_id}", output, "Uninstall it and install it again.")

    async def terminate(self, bundle_id: str) -> str:
        async def stopped() -> bool:
            return not await self._running(bundle_id)

        await self._require(bundle_id)
        done = await self._adb.shell("am", "force-stop", bundle_id)
        with partly_delivered():
            if done.status or not await comes_true(stopped, within_s=2):
                said = done.output or "it is still running"
                raise self._failed(f"stop {bundle_id}", said, "The system restarts its own apps.")
        return done.output

    async def open_url(self, url: str) -> str:
        remedy = "Install an app that handles this kind of link."
        return await self._start("open the URL", ["-a", _VIEW, "-d", url], remedy)

    async def list_apps(self) -> list[App]:
        user, system = await asyncio.gather(self._packages("-3"), self._packages("-s"))
        kinds = {"User": user, "System": system}
        return [App(name, name, kind) for kind, names in kinds.items() for name in sorted(names)]

    async def app_state(self, bundle_id: str) -> AppState:
        installed = await self._installed(bundle_id)
        return AppState(installed, installed and await self._running(bundle_id))

    async def _launcher_activity(self, bundle_id: str) -> str | None:
        """A debug build may have a second one, and then resolving gives the system's chooser."""
        for question in (["resolve-activity"], ["query-activities", "-a", _MAIN]):
            asked = ["cmd", "package", question[0], "--brief", *question[1:], "-c", _LAUNCHER]
            for word in (await self._adb.shell(*asked, bundle_id)).stdout.split():
                if word.startswith(f"{bundle_id}/") and "leakcanary" not in word.lower():
                    return word
        return None

    async def _open(self, activity: str, *options: str) -> str:
        intent = ["-a", _MAIN, "-c", _LAUNCHER, "-n", activity, *options]
        app = activity.partition("/")[0]
        return await self._start(f"launch {app}", intent, "Install the app again.")

    def _not_launchable(self, bundle_id: str) -> PodiumError:
        reason = "it has no launcher activity"
        return self._failed(f"launch {bundle_id}", reason, "Open it with open_url.")

    async def _start(self, what: str, intent: list[str], remedy: str) -> str:
        done = await self._adb.shell("am", "start", "-W", *intent)
        if (error := complaint(f"{done.stdout}\n{done.stderr}")) or done.status:
            raise self._failed(what, error or done.output, remedy)
        return done.output

    async def _packages(self, which: str) -> list[str]:
        """A listing that failed is an error, never "not installed"."""
        done = await self._adb.shell("pm", "list", "packages", which)
        if "SecurityException" in done.output:  # a secure folder or a work profile is locked
            done = await self._adb.shell("pm", "list", "packages", "--user", "0", which)
        packages = parse_packages(done.stdout)
        if not packages and done.output:
            raise self._failed("list its apps", done.output, "Wait until it has finished booting.")
        return packages

    async def _installed(self, bundle_id: str) -> bool:
        return bundle_id in await self._packages(_checked(bundle_id))

    async def _require(self, bundle_id: str) -> None:
        if not await self._installed(bundle_id):
            raise PodiumError(
                Code.NOT_FOUND,
                f"{bundle_id} is not installed on {self._adb.serial}.",
                "Install it with app_install, or take a bundleId from app_list.",
            )

    async def _running(self, bundle_id: str) -> bool:
        found = await self._adb.shell("pidof", bundle_id)
        if found.status in (0, 1):
            return bool(found.stdout.strip())
        processes = (await self._adb.shell("ps")).stdout  # before Android 7
        return any(line.split()[-1:] == [bundle_id] for line in processes.splitlines())


def _extra(name: str, value: Extra) -> tuple[str, str, str]:
    if isinstance(value, bool):
        return "--ez", name, str(value).lower()
    if isinstance(value, int):
        return "--ei" if -(2**31) <= value < 2**31 else "--el", name, str(value)
    return "--ef" if isinstance(value, float) else "--es", name, str(value)


def _checked(bundle_id: str) -> str:
    if not _PACKAGE.fullmatch(bundle_id):
        raise invalid(
            f"{quoted(bundle_id)} is not an Android package name.",
            "Give one such as com.example.app; app_list shows them.",
        )
    return bundle_id
