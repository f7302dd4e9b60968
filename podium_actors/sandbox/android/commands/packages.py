"""The package manager."""

import asyncio

from podium_actors.sandbox.android.apk import InstallError, package_of
from podium_actors.sandbox.android.commands.activities import Intent
from podium_actors.sandbox.android.commands.conditions import change_permission
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.handset import PERMISSIONS, SYSTEM_UI
from podium_actors.sandbox.android.shell.process import Process
from podium_actors.sandbox.arguments import ProgramError
from podium_actors.sandbox.loop import pause


def _installed(device: Device) -> dict[str, bool]:
    """Whether each package is part of the system."""
    system = ("android", SYSTEM_UI, PERMISSIONS, device.handset.keyboard_id)
    apps = device.handset.apps.values()
    return dict.fromkeys(system, True) | {app.id: app.built_in for app in apps}


def _path(package: str, *, system: bool) -> str:
    if system:
        return f"/system/app/{package}/{package}.apk"
    return f"/data/app/~~c2FuZGJveA==/{package}-cG9kaXVt==/base.apk"


async def pm(process: Process) -> int | None:
    installed, args = _installed(process.device), list(process.args)
    if "--user" in args:
        del args[args.index("--user") : args.index("--user") + 2]
    match args:
        case ["list", "packages", *rest]:
            _list(process, rest)
        case ["path", package]:
            if package not in installed:
                return 1
            process.say(f"package:{_path(package, system=installed[package])}")
        case ["install", *rest]:
            return await _install(process, rest)
        case ["uninstall", *_, package]:
            return _uninstall(process, package)
        case ["clear", package]:
            _clear(process, package)
        case ["grant" | "revoke" | "clear-permission-flags" as verb, package, name, *_]:
            change_permission(process.device, verb, package, name)
        case ["resolve-activity", *rest]:
            _resolve(process, Intent.parse("resolve-activity", rest))
        case _:
            raise ProgramError(f"Unknown command: {' '.join(args[:1])}", 255)
    return None


def _list(process: Process, args: list[str]) -> None:
    if process.device.faults.second_user and "--user" not in process.args:
        denied = "java.lang.SecurityException: Shell does not have permission to access user 150"
        raise ProgramError(f"Exception occurred while executing 'list':\n{denied}", 255)
    wanted = next((arg for arg in args if not arg.startswith("-")), "")
    lines = []
    for package, system in _installed(process.device).items():
        if wanted in package and ("-3" if system else "-s") not in args and "-d" not in args:
            path = f"{_path(package, system=system)}=" if "-f" in args else ""
            version = " versionCode:1" if "--show-versioncode" in args else ""
            uid = f" uid:{process.device.proc.uid(package)}" if "-U" in args else ""
            lines.append(f"package:{path}{package}{version}{uid}")
    process.report(*lines)


async def _install(process: Process, args: list[str]) -> int:
    device = process.device
    try:
        if "-S" in args:
            apk = await process.streams.stdin.readexactly(int(args[args.index("-S") + 1]))
        else:
            apk = device.files.read(args[-1])
    except OSError:
        raise ProgramError(f"Error: Unable to open file: {args[-1]}", 255) from None
    except (IndexError, ValueError):
        raise ProgramError("Error: must either specify a package size or an APK file") from None
    except asyncio.IncompleteReadError:
        raise ProgramError("Error: failed to write; unexpected end of stream") from None
    await pause(device.delays.install)
    try:
        package = package_of(apk)
    except InstallError as error:
        process.say(str(error))
        return 1
    # Replacing is the default from Android 9.
    if package in device.handset.apps and device.api < 28 and "-r" not in args:
        process.say("Failure [INSTALL_FAILED_ALREADY_EXISTS]")
        return 1
    device.handset.install(package)
    process.say("Success")
    return 0


def _uninstall(process: Process, package: str) -> int:
    app = process.device.handset.apps.get(package)
    if not app or app.built_in:
        process.say("Failure [DELETE_FAILED_INTERNAL_ERROR]")
        return 1
    process.device.handset.uninstall(app)
    process.device.conditions.forget(package)
    process.say("Success")
    return 0


def _clear(process: Process, package: str) -> None:
    if package not in _installed(process.device):
        raise ProgramError("Failed")
    if app := process.device.handset.apps.get(package):
        process.device.handset.stop(app)
        app.clear_data()
        process.device.conditions.forget(package)
    process.say("Success")


def _resolve(process: Process, intent: Intent) -> None:
    handset = process.device.handset
    if app := intent.resolve(handset):
        process.say(
            "priority=0 preferredOrder=0 match=0x108000 specificIndex=-1 isDefault=false",
            f"{app.id}/{handset.activity(app.id)}",
        )
    else:
        process.say("No activity found")
