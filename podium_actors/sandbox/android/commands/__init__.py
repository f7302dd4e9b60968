"""The programs on the phone."""

from dataclasses import replace

from podium_actors.sandbox.android.commands import (
    activities,
    conditions,
    dumpsys,
    input_events,
    logs,
    packages,
    processes,
    screen,
    settings,
    toybox,
)
from podium_actors.sandbox.android.commands.screenrecord import screenrecord
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.shell.process import Process, Program
from podium_actors.sandbox.android.ui_server import app_process
from podium_actors.sandbox.arguments import ProgramError

SERVICES: dict[str, Program] = {
    "activity": activities.am,
    "connectivity": conditions.connectivity,
    "input": input_events.input_,
    "locale": conditions.locale,
    "package": packages.pm,
    "settings": settings.settings,
    "uimode": conditions.uimode,
    "window": settings.wm,
}


async def cmd(process: Process) -> int | None:
    name, *args = process.args or [""]
    if name not in SERVICES or not process.device.booted:
        raise ProgramError(f"cmd: Can't find service: {name}", 20)
    return await SERVICES[name](replace(process, args=args))


async def multicall(process: Process) -> int | None:
    name, *args = process.args or [""]
    if name not in TOYBOX:
        raise ProgramError(f"toybox: Unknown command {name}", 127)
    return await TOYBOX[name](replace(process, args=args))


def _once_booted(service: str) -> Program:
    return lambda process: cmd(replace(process, args=[service, *process.args]))


TOYBOX = toybox.PROGRAMS | processes.PROGRAMS | {"date": logs.date}
PROGRAMS: dict[str, Program] = TOYBOX | {
    "am": _once_booted("activity"),
    "app_process": app_process,
    "cmd": cmd,
    "dumpsys": dumpsys.dumpsys,
    "getprop": settings.getprop,
    "input": _once_booted("input"),
    "logcat": logs.logcat,
    "monkey": activities.monkey,
    "pm": _once_booted("package"),
    "screencap": screen.screencap,
    "screenrecord": screenrecord,
    "settings": _once_booted("settings"),
    "svc": conditions.svc,
    "toybox": multicall,
    "uiautomator": screen.uiautomator,
    "wm": _once_booted("window"),
}


def find_program(device: Device, name: str) -> Program | None:
    if (name == "cmd" and "cmd" not in device.features) or (name == "toybox" and device.api < 23):
        return None
    return PROGRAMS.get(name)
