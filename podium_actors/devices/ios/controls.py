"""The controls of a simulator or an iPhone."""

import asyncio
import json
import re
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from podium_actors.bridges.scratch import scratch_folder
from podium_actors.bridges.wda import value_of
from podium_actors.bridges.xcode import SLOW_LIMIT_S, RefusedError, Xcode
from podium_actors.devices.backends import Backends
from podium_actors.devices.controls import Controls, Dial, LaunchOptions
from podium_actors.devices.ios import dials
from podium_actors.devices.ios.idb_ui import IdbUi
from podium_actors.devices.ios.linked import Presence
from podium_actors.devices.ios.phone import Devicectl, WdaApps
from podium_actors.devices.ios.simulator import Simctl, checked_bundle_id
from podium_actors.devices.ios.wda_ui import WdaUi
from podium_actors.errors import Code, PodiumError, UndeliveredError, partly_delivered
from podium_actors.formats.app_file import AppFile, describe_bundle
from podium_actors.formats.apple.simctl import HOME_SCREEN
from podium_actors.runtime.files import explained
from podium_actors.runtime.host import Host
from podium_actors.runtime.programs import Sought, program
from podium_actors.runtime.threads import offload


def _arguments(options: LaunchOptions) -> list[str]:
    """Extras become user defaults. As in Maestro, a boolean one gets no dash."""
    words = list(options.arguments)
    for name, value in options.extras.items():
        words += [name, str(value).lower()] if isinstance(value, bool) else [f"-{name}", str(value)]
    if (tag := options.locale) and tag != "system":
        words += ["-AppleLanguages", f"({tag})", "-AppleLocale", tag.replace("-", "_")]
    return words


class Bundles:
    name = "codesign"

    def __init__(self, host: Host) -> None:
        self._host = host
        self._codesign = Sought(
            program("codesign", "It comes with macOS.", host.settings, last=[Path("/usr/bin")]),
            "codesign",
        )

    async def ready(self) -> None:
        pass

    async def describe(self, path: Path) -> AppFile | None:
        """The signature's own team where codesign tells it, else the provisioning profile's."""
        app = await offload(lambda: describe_bundle(path))
        if app and app.signed and not app.for_simulator and path.suffix.lower() == ".app":
            with suppress(PodiumError):
                argv: list[str | Path] = [await self._codesign.require(), "-dv", path]
                said = (await self._host.processes.run(argv, timeout=10)).output
                if team := re.search(r"^TeamIdentifier=(\w+)$", said, re.MULTILINE):
                    return msgspec.structs.replace(app, team=team[1])
        return app


class SimulatorControls(Simctl):
    def __init__(
        self, xcode: Xcode, udid: str, presence: Presence, changed: Callable[[], None]
    ) -> None:
        super().__init__(xcode, udid, presence)
        self._changed = changed

    async def launch_with(self, bundle_id: str, options: LaunchOptions) -> str:
        await self._require(bundle_id)
        environment = {f"SIMCTL_CHILD_{name}": v for name, v in options.environment.items()}
        command = ("launch", "--terminate-running-process", self.udid, bundle_id)
        return (await self._xcode.simctl(*command, *_arguments(options), env=environment)).strip()

    async def clear_data(self, bundle_id: str) -> None:
        """By installing it again, since the system keeps an app's defaults in memory too."""
        await self._require(bundle_id)
        installed = Path(await self._run("get_app_container", bundle_id))
        async with scratch_folder() as folder:
            copy = folder / installed.name
            with explained("copy", installed):
                await offload(
                    lambda: shutil.copytree(installed, copy, symlinks=True), owner=self.udid
                )
            await self._run("uninstall", bundle_id)
            with partly_delivered():
                try:
                    await self._run("install", copy, timeout=SLOW_LIMIT_S)
                except RefusedError as error:
                    error.remediation = "The app is now uninstalled: install it with app_install."
                    raise

    async def reset_keychain(self) -> None:
        await self._run("keychain", "reset")

    async def add_certificate(self, path: Path, *, root: bool) -> None:
        await self._run("keychain", "add-root-cert" if root else "add-cert", path)

    async def add_media(self, paths: Sequence[Path]) -> None:
        await self._run("addmedia", *paths, timeout=SLOW_LIMIT_S)

    async def push(self, bundle_id: str, payload: bytes) -> None:
        await self._require(bundle_id)  # an older simctl reports it sent all the same
        try:
            await self._run("push", bundle_id, "-", stdin=payload)
        except RefusedError as error:
            if error.mentions("not authorized"):
                error.remediation = (
                    "Have the app ask to send notifications, and accept with handle_alert."
                )
            raise

    async def shut_down(self) -> None:
        try:
            await shut_down(self._xcode, self.udid)
        finally:
            self._changed()


async def shut_down(xcode: Xcode, udid: str) -> None:
    try:
        await xcode.simctl("shutdown", udid, timeout=SLOW_LIMIT_S)
    except RefusedError as error:
        if not error.mentions("current state: Shutdown"):
            raise


class PhoneLauncher(Devicectl):
    async def launch_with(self, bundle_id: str, options: LaunchOptions) -> str:
        await self._require(bundle_id)
        variables = ("--environment-variables", json.dumps(dict(options.environment)))
        command = ("--terminate-existing", *variables, "--", bundle_id, *_arguments(options))
        await self._run("process launch", *command)
        return f"Launched {bundle_id}"


class WdaControls(WdaApps):
    async def launch_with(self, bundle_id: str, options: LaunchOptions) -> str:
        await self.terminate(bundle_id)  # a running app would only come to the front
        with partly_delivered():
            await self._command(
                "/wda/apps/launch",
                bundleId=checked_bundle_id(bundle_id),
                arguments=_arguments(options),
                environment=dict(options.environment),
            )
        return ""

    async def foreground(self) -> str:
        app = value_of(await self._wda.request("GET", "/wda/activeAppInfo"), "value.bundleId")
        if not isinstance(app, str) or not app:
            raise UndeliveredError(
                Code.NOT_FOUND, "WebDriverAgent names no app in front.", "Give a bundleId."
            )
        return app

    async def is_home_screen(self, app: str) -> bool:
        return app == HOME_SCREEN


class NamedInTheTree:
    """The app in front without WebDriverAgent: idb's tree starts with its name."""

    name = IdbUi.name

    def __init__(self, idb: IdbUi, simctl: Simctl) -> None:
        self._idb = idb
        self._simctl = simctl

    async def ready(self) -> None:
        await self._idb.ready()

    async def foreground(self) -> str:
        screen, apps = await asyncio.gather(self._idb.read_screen(), self._simctl.list_apps())
        name = next((e.label for e in screen.elements if e.type == "Application"), None)
        if name is not None and not name.strip():
            return HOME_SCREEN
        if len(named := [app.bundle_id for app in apps if app.name == name]) != 1:
            raise UndeliveredError(
                Code.NOT_FOUND, "The screen does not tell which app it is of.", "Give a bundleId."
            )
        return named[0]

    async def is_home_screen(self, app: str) -> bool:
        return app == HOME_SCREEN


def ios_controls(host: Host, wda: WdaUi) -> Controls:
    """What needs no Xcode."""
    agent = Backends(WdaControls(wda))
    return Controls(
        dials={"locked": dials.Locked(wda)},
        describing=Backends(Bundles(host)),
        launching=agent,
        foreground=agent,
    )


def _newer_dials(xcode: Xcode, udid: str) -> dict[str, Dial]:
    return {
        "reduceMotion": dials.Look(xcode, udid, "--reduce-motion", "reduceMotion"),
        "reduceTransparency": dials.Look(
            xcode, udid, "--reduce-transparency", "reduceTransparency"
        ),
        "screenReader": dials.VoiceOver(xcode, udid),
    }


def of_phone(base: Controls, xcode: Xcode, udid: str, presence: Presence) -> Controls:
    own: dict[str, Dial] = {
        "appearance": dials.Look(xcode, udid, "--mode", "userInterfaceStyle"),
        "fontScale": dials.TextSize(xcode, udid, "--text-size", "textSize"),
        "increaseContrast": dials.Look(xcode, udid, "--increase-contrast", "increaseContrast"),
    }
    return replace(
        base,
        dials={**base.dials, **_newer_dials(xcode, udid), **own},
        launching=Backends(PhoneLauncher(xcode, udid, presence), *base.launching.in_order),
    )


def of_simulator(
    base: Controls, xcode: Xcode, own: Simctl, idb: IdbUi, changed: Callable[[], None]
) -> Controls:
    """`changed` is told when it has been shut down."""
    udid, presence = own.udid, own.presence
    kinds: dict[str, Callable[[Xcode, str, Presence], Dial]] = {
        "appearance": dials.Appearance,
        "fontScale": dials.ContentSize,
        "increaseContrast": dials.Contrast,
        "permissions": dials.Privacy,
        "locale": dials.Locale,
        "statusBar": dials.StatusBar,
        "clipboard": dials.Pasteboard,
        "route": dials.Route,
    }
    older = {name: kind(xcode, udid, presence) for name, kind in kinds.items()}
    simctl = Backends(SimulatorControls(xcode, udid, presence, changed))
    enrolment = dials.Enrolment(xcode, udid)
    return replace(
        base,
        dials={**base.dials, **_newer_dials(xcode, udid), **older, "biometricsEnrolled": enrolment},
        launching=simctl,
        foreground=Backends(NamedInTheTree(idb, own), *base.foreground.in_order),
        resetting=simctl,
        keychain=simctl,
        media=simctl,
        pushing=simctl,
        biometrics=Backends(enrolment),
        power=simctl,
    )
