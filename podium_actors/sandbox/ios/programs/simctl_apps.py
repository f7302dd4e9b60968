"""The `simctl` subcommands for apps."""

from pathlib import Path

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.ios.bundles import executable, make_app, read_bundle
from podium_actors.sandbox.ios.device import stable_uuid
from podium_actors.sandbox.ios.programs import oslog, simctl_conditions
from podium_actors.sandbox.ios.programs.plutil import old_style
from podium_actors.sandbox.ios.programs.simctl_command import (
    INCOMPLETE,
    POSIX,
    Command,
    Subcommand,
    failure,
    no_such_file,
)
from podium_actors.sandbox.loop import pause

CHILD = "SIMCTL_CHILD_"


def _installed(command: Command, bundle_id: str) -> App:
    if bundle_id not in command.device.handset.apps:
        raise no_such_file()
    return command.device.handset.apps[bundle_id]


def _container(command: Command, app: App, kind: str) -> Path:
    containers = command.mac.data_folder(command.device) / "Containers"
    folder = containers / kind / "Application" / stable_uuid(app.id, kind)
    return folder / f"{executable(app)}.app" if kind == "Bundle" else folder


def _information(command: Command, app: App) -> dict[str, object]:
    bundle, data = _container(command, app, "Bundle"), _container(command, app, "Data")
    groups = {} if app.built_in else {f"group.{app.id}": f"{data.parent.as_uri()}/"}
    return {
        "ApplicationType": "System" if app.built_in else "User",
        "Bundle": f"{bundle.as_uri()}/",
        "CFBundleDisplayName": app.name,
        "CFBundleExecutable": executable(app),
        "CFBundleIdentifier": app.id,
        "CFBundleName": app.name,
        "CFBundleVersion": 1,
        "DataContainer": f"{data.as_uri()}/",
        "GroupContainers": groups,
        "Path": bundle,
    }


async def listapps(command: Command) -> None:
    handset = command.device.handset
    apps = [app for app in handset.apps.values() if app is not handset.launcher]
    command.call.out(old_style({app.id: _information(command, app) for app in apps}) + "\n")


async def appinfo(command: Command) -> None:
    (bundle_id,) = command.exactly(1)
    app = command.device.handset.apps.get(bundle_id)
    # It describes an app that is not there all the same.
    known = _information(command, app) if app else {"CFBundleIdentifier": bundle_id}
    command.call.out(old_style(known) + "\n")


async def get_app_container(command: Command) -> None:
    if not command.operands:
        raise command.misused()
    app = _installed(command, command.operands[0])
    folder = _container(command, app, "Data" if command.operands[1:] == ["data"] else "Bundle")
    folder.mkdir(parents=True, exist_ok=True)
    if folder.suffix == ".app":
        make_app(folder, app.id)
    command.call.out(f"{folder}\n")


async def install(command: Command) -> None:
    path = command.call.path(*command.exactly(1))
    if not path.exists():
        raise no_such_file()
    if not (bundle := read_bundle(path)):
        raise failure("IXErrorDomain", 13, "Missing bundle ID.")
    if bundle.for_device:
        reason = "Failed to find matching arch for input file"
        raise failure("IXUserPresentableErrorDomain", 4, f"Unable to Install “{path.stem}”", reason)
    await pause(command.device.delays.install)
    command.device.handset.install(bundle.id)


async def uninstall(command: Command) -> None:
    (bundle_id,) = command.exactly(1)
    app = command.device.handset.apps.get(bundle_id)
    if app and app.built_in:
        raise failure("IXErrorDomain", 22, f"Uninstall prohibited: {app.id} is a system app.")
    if app:
        command.device.handset.uninstall(app)


async def launch(command: Command) -> None:
    if not command.operands:
        raise command.misused()
    device, bundle_id = command.device, command.operands[0]
    app = device.handset.apps.get(bundle_id)
    if not app or device.boot_remaining:
        refusal = f'The request to open "{bundle_id}" failed.'
        raise failure("FBSOpenApplicationServiceErrorDomain", 4, refusal)
    variables = command.call.env.items()
    extras = {key.removeprefix(CHILD): value for key, value in variables if key.startswith(CHILD)}
    argv = command.call.argv
    device.handset.conditions.arguments = argv[argv.index(bundle_id) + 1 :]
    restart = command.arguments.has("--terminate-running-process")
    command.call.out(f"{bundle_id}: {device.launch(app, restart=restart, extras=extras)}\n")


async def terminate(command: Command) -> None:
    (bundle_id,) = command.exactly(1)
    app = command.device.handset.apps.get(bundle_id)
    if not app or not app.running:
        request = f"Simulator device failed to terminate {bundle_id}."
        raise failure(POSIX, 3, request, "found nothing to terminate")
    command.device.handset.stop(app)


async def openurl(command: Command) -> None:
    (url,) = command.exactly(1)
    if not command.device.open_url(url):
        request = f"Simulator device failed to open {url}."
        cause = f"{INCOMPLETE} (OSStatus error -10814.)"
        raise failure("NSOSStatusErrorDomain", -10814, request, cause)


async def spawn(command: Command) -> None:
    if command.operands[:1] == ["log"]:
        await oslog.log(command.device, command.call)
        return
    if command.operands[:1] == ["defaults"]:
        simctl_conditions.defaults(command)
        return
    if command.operands != ["launchctl", "list"]:
        raise no_such_file()
    device = command.device
    lines = ["PID\tStatus\tLabel", "-\t0\tcom.apple.progressd", "39990\t0\tcom.apple.SpringBoard"]
    lines += [
        f"{device.pid(app)}\t0\tUIKitApplication:{app.id}[{device.pid(app):x}][rb-legacy]"
        for app in device.handset.apps.values()
        if app.running and app is not device.handset.launcher
    ]
    command.call.out("\n".join(lines) + "\n")


SUBCOMMANDS: dict[str, Subcommand] = {
    each.__name__: each
    for each in (
        listapps, appinfo, get_app_container, install, uninstall, launch, terminate, openurl, spawn,
    )
}  # fmt: skip
