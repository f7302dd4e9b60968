"""`xcrun devicectl`."""

import json
from pathlib import Path
from typing import Any

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.journal import Command
from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.bundles import executable, read_bundle
from podium_actors.sandbox.ios.device import ORIENTATIONS, Device, stable_uuid
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.ios.programs import devicectl_settings
from podium_actors.sandbox.ios.programs.devicectl_listing import describe, displays
from podium_actors.sandbox.ios.programs.plutil import apple_json
from podium_actors.sandbox.loop import pause
from podium_actors.sandbox.programs import Invocation

DOMAIN = "com.apple.dt.CoreDeviceError"
VALUED = (
    "--device", "-d", "--json-output", "-j", "--timeout", "-t", "--payload-url", "--pid", "-p",
    "--bundle-id", "--environment-variables", "-e", "--log-output", "--destination",
    *devicectl_settings.VALUED,
)  # fmt: skip
# Each command, with its number of operands and the Xcode that brought it.
COMMANDS = {
    "list devices": (0, 15),
    "device info apps": (0, 15),
    "device info processes": (0, 15),
    "device info displays": (0, 15),
    "device install app": (1, 15),
    "device uninstall app": (1, 15),
    "device process launch": (1, 15),
    "device process terminate": (0, 15),
    "device orientation set": (1, 27),
    "device capture screenshot": (0, 27),
} | dict.fromkeys(devicectl_settings.COMMANDS, (0, 27))
Result = dict[str, Any]


class CoreDeviceError(Exception):
    def __init__(self, code: int, description: str, reason: str = "") -> None:
        super().__init__(description)
        self.code, self.reason = code, reason

    def as_json(self) -> Result:
        info: Result = {"NSLocalizedDescription": {"string": str(self)}}
        if self.reason:
            inner = {"NSLocalizedDescription": {"string": self.reason}}
            cause = {"code": 1, "domain": "NSPOSIXErrorDomain", "userInfo": inner}
            info["NSUnderlyingError"] = {"error": cause}
        return {"code": self.code, "domain": DOMAIN, "userInfo": info}


async def devicectl(mac: Mac, call: Invocation) -> int:
    arguments, xcode = Arguments(call.argv[1:], VALUED), mac.toolchain.xcode or (0, 0)
    json_version, version = (5, "651.13.4") if xcode >= (26, 6) else (2, "477.30")
    if arguments.has("--version"):
        call.out(f"{version}\n")
        return 0
    name, operand = _command(arguments.operands, xcode[0])
    info = {
        "arguments": call.argv,
        "commandType": f"devicectl.{name.replace(' ', '.')}",
        "environment": {},
        "jsonVersion": json_version,
        "outcome": "success",
        "version": version,
    }
    envelope: Result = {"info": info}
    listed = [device for device in mac.devices if json_version >= 5 or not device.simulated]
    try:
        if name == "list devices":
            envelope["result"] = {"devices": [describe(each, json_version) for each in listed]}
        else:
            device = await _reach(listed, arguments.value("--device", "-d"), call)
            result = await _act(device, name, operand, arguments, call)
            envelope["result"] = {"deviceIdentifier": device.identifier} | result
    except CoreDeviceError as error:
        info["outcome"], envelope["error"] = "failed", error.as_json()
        call.err(f"ERROR: {error} ({DOMAIN} error {error.code} (0x{error.code:X}))\n")
        call.err(f"       {error.reason}\n" if error.reason else "")
    if (output := arguments.value("--json-output", "-j")) == "-":
        call.out(apple_json(envelope))
    elif output:
        call.path(output).write_text(apple_json(envelope), encoding="utf-8")
    return int("error" in envelope)


def _command(words: list[str], xcode: int) -> tuple[str, str]:
    for name, (operands, since) in COMMANDS.items():
        length = len(name.split())
        if words[:length] == name.split() and xcode >= since:
            if len(words) < length + operands:
                raise ProgramError("Error: Missing expected argument", 64)
            return name, "".join(words[length : length + operands])
    unknown = " ".join(words[1:2] or words)
    raise ProgramError(f"Error: Unknown subcommand '{unknown}'\nUsage: devicectl <subcommand>", 64)


async def _reach(devices: list[Device], name: str, call: Invocation) -> Device:
    if not name:
        raise ProgramError("Error: Missing expected argument '--device <uuid|udid|name>'", 64)
    named = [each for each in devices if name in {each.udid, each.identifier, each.model.name}]
    if not named:
        raise CoreDeviceError(1000, f"The specified device was not found. (Name: {name})")
    device = named[0]
    device.journal.commands.add(Command(call.argv))
    if not device.online:
        message = "CoreDeviceService was unable to locate a device matching the requested"
        raise CoreDeviceError(1011, f"{message} device identifier.")
    if device.faults.developer_mode_off:
        raise CoreDeviceError(10005, "The operation failed because Developer Mode is disabled.")
    await device.responsive.wait()
    await pause(device.delays.command)
    return device


def _url(app: App) -> str:
    own = f"/private/var/containers/Bundle/Application/{stable_uuid(app.id)}"
    return f"file://{'/Applications' if app.built_in else own}/{executable(app)}.app/"


def _process(device: Device, app: App) -> Result:
    return {"executable": _url(app) + executable(app), "processIdentifier": device.pid(app)}


async def _act(  # noqa: C901 - a case for each command
    device: Device, name: str, operand: str, arguments: Arguments, call: Invocation
) -> Result:
    handset = device.handset
    result: Result = {}
    running = [app for app in handset.apps.values() if app.running]
    match name.removeprefix("device "):
        case "info apps":
            result = {"apps": _apps(device, arguments)}
        case "info processes":
            result = {"runningProcesses": [_process(device, app) for app in running]}
        case "info displays":
            result = displays(device)
        case "install app":
            await pause(device.delays.install)
            result = {"installedApplications": [_install(device, call.path(operand))]}
        case "uninstall app":
            result = {"uninstalledApplications": [_uninstall(device, operand)]}
        case "process launch":
            result = {"process": _launch(device, operand, arguments)}
        case "process terminate":
            result = {"process": _terminate(device, running, arguments.value("--pid", "-p"))}
        case "capture screenshot":
            picture = await device.picture(upright=True)
            call.path(arguments.value("--destination")).write_bytes(picture)
        case "orientation set":
            if operand not in ORIENTATIONS:
                raise ProgramError(f"Error: The value '{operand}' is invalid for the device", 64)
            handset.rotate(ORIENTATIONS.index(operand))
        case _:
            result = devicectl_settings.answer(handset.conditions, name, arguments)
    return result


def _apps(device: Device, arguments: Arguments) -> list[Result]:
    everything = arguments.has("--include-all-apps", "--include-default-apps")
    return [
        {
            "appClip": False,
            "builtByDeveloper": not app.built_in,
            "bundleIdentifier": app.id,
            "bundleVersion": "1",
            "defaultApp": app.built_in,
            "hidden": False,
            "internalApp": False,
            "name": app.name,
            "removable": not app.built_in,
            "url": _url(app),
            "version": "1.0",
        }
        for app in device.handset.apps.values()
        if app is not device.handset.launcher
        and (everything or not app.built_in)
        and arguments.value("--bundle-id") in {"", app.id}
    ]


def _install(device: Device, path: Path) -> Result:
    if not (bundle := read_bundle(path)):
        raise CoreDeviceError(3000, f"The item at {path.name} is not a valid bundle.")
    unverified = f"Failed to verify code signature of {path.name} :"
    reason = ""
    if bundle.for_device == device.simulated:
        reason = "This app was not built to support this device."
    elif bundle.for_device and not bundle.signed:
        reason = f"{unverified} 0xe800801c (No code signature found.)"
    elif device.faults.unregistered:
        reason = "0xe8008012 (This provisioning profile cannot be installed on this device.)"
    if reason:
        raise CoreDeviceError(3002, "Failed to install the app on the device.", reason)
    device.handset.install(bundle.id)
    return {"bundleID": bundle.id, "installationURL": _url(device.handset.apps[bundle.id])}


def _uninstall(device: Device, bundle_id: str) -> Result:
    if (app := device.handset.apps.get(bundle_id)) and not app.built_in:
        device.handset.uninstall(app)
    return {"bundleID": bundle_id}


def _terminate(device: Device, running: list[App], pid: str) -> Result:
    for app in running:
        if str(device.pid(app)) == pid:
            device.handset.stop(app)
            return _process(device, app)
    raise CoreDeviceError(3, f"Failed to send a signal to {pid}.", "No such process")


def _launch(device: Device, bundle_id: str, arguments: Arguments) -> Result:
    app, failed = device.handset.apps.get(bundle_id), "The application failed to launch."
    if not app:
        reason = f"The requested application {bundle_id} is not installed."
        raise CoreDeviceError(10002, failed, reason)
    if not device.handset.awake:
        reason = f"Unable to launch {bundle_id} because the device was not, or could not be,"
        raise CoreDeviceError(10002, failed, f"{reason} unlocked.")
    try:
        extras = json.loads(arguments.value("--environment-variables", "-e") or "{}")
    except ValueError:
        raise ProgramError("Error: The environment variables are not valid JSON", 64) from None
    device.handset.conditions.arguments = arguments.operands[4:]
    device.launch(app, restart=arguments.has("--terminate-existing"), extras=extras)
    if url := arguments.value("--payload-url"):
        device.open_url(url)
    return _process(device, app)
