"""Night mode, locales, radios and permissions."""

from podium_actors.sandbox.android.conditions import PREFIX, RUNTIME_PERMISSIONS
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.java import thrown
from podium_actors.sandbox.android.shell.process import Process
from podium_actors.sandbox.arguments import ProgramError


async def uimode(process: Process) -> None:
    conditions, api = process.device.conditions, process.device.api
    scheduled = ["custom_schedule", "custom_bedtime"] if api >= 33 else ["custom"] * (api >= 30)
    match process.args:
        case ["night"]:
            pass
        case ["night", mode] if mode in ("yes", "no", "auto", *scheduled):
            conditions.night = mode
        case _:
            raise ProgramError("Error: mode must be 'yes', 'no', or 'auto'", 255)
    process.say(f"Night mode: {conditions.night}")


async def locale(process: Process) -> None:
    device = process.device
    if device.api < 33:
        raise ProgramError("cmd: Can't find service: locale", 20)
    match process.args:
        case [_, package, *_] if package not in device.handset.apps:
            process.say(f"Unknown package {package} for userId 0")
        case ["get-app-locales", package]:
            tags = device.conditions.locales.get(package, "")
            process.say(f"Locales for {package} for user 0 are [{tags}]")
        case ["set-app-locales", package, "--locales", tags]:
            device.conditions.locales[package] = tags
        case _:
            raise ProgramError(f"Unknown command: {' '.join(process.args[:1])}", 255)


async def connectivity(process: Process) -> None:
    table = process.device.settings["global"]
    match process.args:
        case ["airplane-mode", "enable" | "disable" as verb] if process.device.api >= 30:
            table["airplane_mode_on"] = str(int(verb == "enable"))
            wifi = {"1": "3"} if verb == "enable" else {"3": "1", "2": "1"}
            table["wifi_on"] = wifi.get(table["wifi_on"], table["wifi_on"])
        case _:
            raise ProgramError(f"Unknown command: {' '.join(process.args[:1])}", 255)


async def svc(process: Process) -> None:
    table = process.device.settings["global"]
    match process.args:
        case ["wifi", "enable"] if table["airplane_mode_on"] == "1":
            table["wifi_on"] = "2"
        case ["wifi" | "data" as radio, "enable" | "disable" as verb]:
            two_sims = process.device.properties.get("persist.radio.multisim.config") == "dsds"
            data = "mobile_data" + (table.get("multi_sim_data_call", "") if two_sims else "")
            table["wifi_on" if radio == "wifi" else data] = str(int(verb == "enable"))
        case _:
            raise ProgramError("Available commands: help, data, wifi")


def change_permission(device: Device, verb: str, package: str, name: str) -> None:
    if verb == "clear-permission-flags" and device.api < 33:
        raise ProgramError(f"Unknown command: {verb}", 255)
    if not (app := device.handset.apps.get(package)):
        raise thrown(verb, f"IllegalArgumentException: Unknown package: {package}")
    if app.built_in or name not in RUNTIME_PERMISSIONS:
        raise thrown(verb, f"SecurityException: Package {package} has not requested {name}")
    granted = device.conditions.granted
    if verb == "grant":
        granted.add((package, name))
    elif verb == "revoke" and (package, name) in granted:
        granted.remove((package, name))
        device.handset.stop(app)


def permission_report(device: Device, package: str) -> list[str]:
    """As in `dumpsys package`. Old releases list a run-time permission only once it is granted."""
    if device.handset.apps[package].built_in:
        return []
    states = {name: (package, name) in device.conditions.granted for name in RUNTIME_PERMISSIONS}
    return [
        "    requested permissions:",
        *(f"      {name}" for name in (f"{PREFIX}INTERNET", *states)),
        "    install permissions:",
        f"      {PREFIX}INTERNET: granted=true",
        "    User 0: ceDataInode=1 installed=true hidden=false",
        "      runtime permissions:",
        *(
            f"        {name}: granted={str(granted).lower()}, flags=[ USER_SENSITIVE_WHEN_GRANTED]"
            for name, granted in states.items()
            if granted or device.api >= 29
        ),
    ]
