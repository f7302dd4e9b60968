"""Properties, settings and the window manager's switches."""

import re

from podium_actors.sandbox.android.shell.process import Process
from podium_actors.sandbox.arguments import ProgramError


async def getprop(process: Process) -> None:
    properties = process.device.properties
    if process.args:
        name, default, *_ = [*process.args, ""]
        process.say(properties.get(name, default))
    else:
        process.say(*(f"[{name}]: [{value}]" for name, value in sorted(properties.items())))


async def settings(process: Process) -> None:
    tables = process.device.settings
    match process.args:
        case [_, namespace, *_] if namespace not in tables:
            raise ProgramError(f"Invalid namespace '{namespace}'", 255)
        case ["get", namespace, name]:
            process.say(tables[namespace].get(name, "null"))
        case ["put", namespace, name, value]:
            tables[namespace][name] = value
            if name.endswith("_rotation"):
                process.device.apply_rotation()
        case ["delete", namespace, name]:
            process.say(f"Deleted {int(tables[namespace].pop(name, None) is not None)} rows")
        case ["list", namespace]:
            process.say(*(f"{name}={value}" for name, value in tables[namespace].items()))
        case _:
            raise ProgramError("Bad arguments", 255)


async def wm(process: Process) -> None:
    match process.args:
        case ["size", *rest]:
            _size(process, rest)
        case ["density", *rest]:
            _density(process, rest)
        case ["user-rotation", *rest] if process.device.api >= 31:
            _user_rotation(process, rest)
        case ["set-user-rotation", *rest] if process.device.api in {29, 30}:
            _user_rotation(process, rest)
        case ["dismiss-keyguard"]:
            pass  # Only a passcode brings a lock screen, and this does not get past one.
        case _:
            raise ProgramError(f"Unknown command: {' '.join(process.args[:1])}", 255)


def _size(process: Process, args: list[str]) -> None:
    handset, physical = process.device.handset, process.device.physical_size
    if not args:
        process.say("Physical size: {}x{}".format(*physical))
        if handset.natural_size != physical:
            process.say("Override size: {}x{}".format(*handset.natural_size))
    elif args[0] == "reset":
        handset.natural_size = physical
    elif match := re.fullmatch(r"([1-9]\d{2,3})x([1-9]\d{2,3})", args[0]):
        handset.natural_size = (int(match[1]), int(match[2]))
    else:
        raise ProgramError(f"Error: bad size {args[0]}", 255)
    handset.changed()


def _density(process: Process, args: list[str]) -> None:
    handset, physical = process.device.handset, process.device.hardware.density
    if not args:
        process.say(f"Physical density: {physical}")
        if round(handset.scale * 160) != physical:
            process.say(f"Override density: {round(handset.scale * 160)}")
    elif args[0] == "reset":
        handset.scale = physical / 160
    elif args[0].isdecimal() and int(args[0]) >= 72:
        handset.scale = int(args[0]) / 160
    else:
        raise ProgramError("Error: density must be >= 72", 255)
    handset.changed()


def _user_rotation(process: Process, args: list[str]) -> None:
    device = process.device
    match args:
        case []:
            locked = device.settings["system"].get("accelerometer_rotation") == "0"
            process.say(f"lock {device.handset.rotation}" if locked else "free")
        case ["free"]:
            device.free_rotation()
        case ["lock"]:
            device.lock_rotation(device.handset.rotation)
        case ["lock", "0" | "1" | "2" | "3" as turns]:
            device.lock_rotation(int(turns))
        case _:
            raise ProgramError("Error: argument needs to be either -d, free or lock.", 255)
