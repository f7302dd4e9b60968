"""The log and the cost of an app: a simulator's `log`, `idevicesyslog` and the Mac's `ps`."""

import asyncio
import json
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime

from podium_actors.sandbox.app.vitals import Said
from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.bundles import executable
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.loop import pause
from podium_actors.sandbox.programs import Invocation

HEADING = "Timestamp               Ty Process[PID:TID]\n"
TYPES = {"V": "Db", "D": "Db", "I": "I ", "W": "Df", "E": "E ", "F": "F "}
SYSLOG_LEVELS = {
    "V": "Debug",
    "D": "Debug",
    "I": "Notice",
    "W": "Warning",
    "E": "Error",
    "F": "Fault",
}


async def log(device: Device, call: Invocation) -> None:
    words = call.argv[call.argv.index("log") + 1 :]
    arguments = Arguments(words, ("--style", "--level", "--predicate", "--last"))
    predicate, verb = arguments.value("--predicate"), arguments.operands
    process = re.fullmatch(r'process == (".*")', predicate)
    if arguments.value("--style") != "compact" or verb not in (["stream"], ["show"]):
        raise ProgramError("usage: log <command>", 64)
    if predicate and not process:
        raise ProgramError(
            f"log: Bad predicate (Unable to parse the format string): {predicate}", 64
        )
    hidden = {"Db", "I "} - ({"I "} if arguments.has("--info") else set())
    hidden = set() if arguments.value("--level") == "debug" else hidden

    def show(said: Said) -> None:
        name, kind = executable(said.app), TYPES[said.level]
        if kind not in hidden and (not process or json.loads(process[1]) == name):
            stamp = f"{datetime.fromtimestamp(said.at, UTC):%Y-%m-%d %H:%M:%S.%f}"[:-3]
            source = f"[{said.tag}:general]" if "." in said.tag else "(Foundation)"
            call.out(f"{stamp} {kind} {name}[{device.pid(said.app)}:1a2b] {source} {said.text}\n")

    if verb == ["show"]:
        since = time.time() - int(arguments.value("--last").removesuffix("m")) * 60
        call.out(HEADING)
        for said in device.handset.vitals.said:
            if said.at >= since:
                show(said)
        return
    call.err("getpwuid_r did not find a match for uid 501\n")
    await pause(device.faults.slow_log_start)
    call.out(f'Filtering the log data using "{predicate}"\n' * bool(predicate) + HEADING)
    await _follow(device, show)


async def idevicesyslog(mac: Mac, call: Invocation) -> int:
    arguments = Arguments(call.argv[1:], ("--udid", "-u", "--process", "-p"))
    udid = arguments.value("--udid", "-u")

    def attached() -> Device | None:
        found = mac.find(udid)
        usable = found and found.online and not found.simulated and not found.faults.wireless
        return found if usable else None

    if not attached():
        call.err(f"Waiting for device with UDID {udid} to become available...\n")
    while not (found := attached()):  # noqa: ASYNC110 - faults are plain attributes
        await asyncio.sleep(0.05)
    device, names = found, list(filter(None, arguments.value("--process", "-p").split("|")))
    # As from release 1.4, a single name stands for the process that has it now.
    running = (app for app in device.handset.apps.values() if app.running)
    pid = next((device.pid(app) for app in running if names == [executable(app)]), None)

    def show(said: Said) -> None:
        name = executable(said.app)
        if (not names or name in names) and pid in (None, device.pid(said.app)):
            library = "UIKitCore" if said.tag.startswith("com.apple.") else "Foundation"
            head = f"{datetime.fromtimestamp(said.at, UTC):%b %d %H:%M:%S.%f} {name}({library})"
            call.out(f"{head}[{device.pid(said.app)}] <{SYSLOG_LEVELS[said.level]}>: {said.text}\n")

    call.out(f"[connected:{device.udid}]\n")
    await _follow(device, show)
    call.out(f"[disconnected:{device.udid}]\n")
    return 0


async def _follow(device: Device, show: Callable[[Said], None]) -> None:
    device.handset.vitals.listeners.append(show)
    try:
        await device.went_offline()
    finally:
        device.handset.vitals.listeners.remove(show)


async def ps(mac: Mac, call: Invocation) -> int:
    arguments = Arguments(call.argv[1:], ("-o", "-p"))
    if arguments.value("-o") != "time=,rss=":
        raise ProgramError("ps: no valid keywords")
    for device in mac.devices:
        for app in device.handset.apps.values():
            if device.simulated and app.running and str(device.pid(app)) == arguments.value("-p"):
                minutes, seconds = divmod(device.handset.vitals.cpu_seconds(app), 60)
                call.out(f"{minutes:3.0f}:{seconds:05.2f} {device.handset.vitals.resident_kb:6}\n")
                return 0
    return 1
