"""`logcat`, `date`, and the drop box that `dumpsys` prints."""

import asyncio
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime

from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.logbook import STAMP, Line, Logbook
from podium_actors.sandbox.android.shell.process import Process
from podium_actors.sandbox.arguments import Arguments, ProgramError

BUFFERS = {"main", "system", "crash", "events", "radio"}
GROUPS = {"all": BUFFERS, "default": {"main", "system", "crash"}}
LEVELS = "VDIWEFS"
VALUED = ("-b", "-v", "-t", "-T", "--pid", "--uid", "--buffer", "--format")
FORMATS = {"threadtime", "time", "brief", "raw", "year", "epoch", "UTC", "zone", "printable", "uid"}


async def logcat(process: Process) -> None:
    arguments, logbook = Arguments(process.args, VALUED), process.device.logbook
    _check_options(process, arguments)
    buffers = _buffers(arguments)
    if arguments.has("-c"):
        logbook.lines = [line for line in logbook.lines if line.buffer not in buffers]
        return
    style, wanted, begun = _style(arguments), _filter(arguments), set[str]()

    rows: list[str] = []

    def flush() -> None:
        process.say(*rows)
        rows.clear()

    def show(line: Line) -> None:
        if line.buffer in buffers and wanted(line):
            if not rows:  # a write for each line would make a flood cost the phones their taps
                asyncio.get_running_loop().call_soon(flush)
            if line.buffer not in begun:
                begun.add(line.buffer)
                rows.append(f"--------- beginning of {line.buffer}")
            rows.append(_format(logbook, line, style))

    kept = [line for line in logbook.lines if line.buffer in buffers]
    for line in _tail(logbook, kept, arguments.value("-t", "-T")):
        show(line)
    flush()
    if not arguments.has("-d", "-t"):
        logbook.followers.append(show)
        try:
            await asyncio.Event().wait()
        finally:
            logbook.followers.remove(show)


def _check_options(process: Process, arguments: Arguments) -> None:
    for option, _ in arguments.options:
        if option not in {*VALUED, "-d", "-c", "-s"} or (
            option == "--uid" and process.device.api < 31
        ):
            raise ProgramError(f"logcat: Unknown option '{option}'.")


def _style(arguments: Arguments) -> set[str]:
    style = set(",".join(arguments.every("-v", "--format") or ["threadtime"]).split(","))
    if unknown := style - FORMATS:
        raise ProgramError(f"logcat: Invalid -v '{unknown.pop()}'.")
    return style


def _buffers(arguments: Arguments) -> set[str]:
    names = ",".join(arguments.every("-b", "--buffer") or ["default"]).split(",")
    buffers = {buffer for name in names for buffer in GROUPS.get(name, {name})}
    if unknown := buffers - BUFFERS:
        raise ProgramError(f"logcat: Unknown -b buffer '{unknown.pop()}'.")
    return buffers


def _filter(arguments: Arguments) -> Callable[[Line], bool]:
    least = {"*": "S" if arguments.has("-s") else "V"}
    for rule in " ".join(arguments.operands).split():
        tag, _, level = rule.partition(":")
        least[tag] = level.upper() or "V"
    pid, uid = arguments.value("--pid"), arguments.value("--uid")
    return lambda line: (
        pid in {"", str(line.pid)}
        and uid in {"", str(line.uid)}
        and LEVELS.find(line.level) >= LEVELS.find(least.get(line.tag, least["*"]))
    )


def _tail(logbook: Logbook, lines: list[Line], start: str) -> list[Line]:
    """Whole numbers count lines, so a time in seconds needs its fraction."""
    if not start or start.isdecimal():
        return lines[-max(1, int(start)) :] if start else lines
    if stamp := re.fullmatch(STAMP, start):
        since = logbook.moment(stamp["time"], stamp["year"])
    elif re.fullmatch(r"\d+\.\d+", start):
        since = float(start)
    else:
        raise ProgramError(f"logcat: -t '{start}' not in time format.")
    return [line for line in lines if line.at >= since]


def _format(logbook: Logbook, line: Line, style: set[str]) -> str:
    when = datetime.fromtimestamp(line.at, UTC if "UTC" in style else logbook.zone)
    stamp = f"{when:%Y-%m-%d %H:%M:%S.%f}"[0 if "year" in style else 5 : -3]
    if "epoch" in style:
        stamp = f"{line.at:19.3f}"
    elif style & {"zone", "UTC"}:
        stamp += f" {when:%z}"
    brief = f"{line.level}/{line.tag:<8}({line.pid:>5}): {line.text}"
    if style & {"raw", "brief"}:
        return line.text if "raw" in style else brief
    if "time" in style:
        return f"{stamp} {brief}"
    stamp += f" {line.uid:>5}" if "uid" in style else ""
    return f"{stamp} {line.pid:>5} {line.tid:>5} {line.level} {line.tag:<8}: {line.text}"


async def date(process: Process) -> None:
    now = time.time()
    when = datetime.fromtimestamp(now, UTC if "-u" in process.args else process.device.logbook.zone)
    operands = process.flags_and_operands()[1] or ["+%a %b %d %H:%M:%S %Z %Y"]
    if len(operands) > 1 or not operands[0].startswith("+"):
        raise ProgramError(f"date: bad date '{operands[-1]}'")

    def fill(found: re.Match[str]) -> str:
        if found[0].endswith("N"):
            return f"{when.microsecond:06}000"[: int(found[1] or 9)]
        return str(int(now)) if found[0] == "%s" else when.strftime(found[0])

    process.say(re.sub(r"%(\d?)N|%.", fill, operands[0][1:]))


def dropbox(device: Device, args: list[str]) -> list[str]:
    logbook, tags = device.logbook, [arg for arg in args if not arg.startswith("-")]
    lines = [f"Drop box contents: {len(logbook.anr_stacks)} entries", "Max entries: 1000"]
    lines += [f"Searching for: {' '.join(tags)}", ""] if tags else [""]
    entries = logbook.anr_stacks if not tags or "data_app_anr" in tags else []
    for at, stacks in entries:
        title = f"{logbook.local(at):%Y-%m-%d %H:%M:%S} data_app_anr (text, {len(stacks)} bytes)"
        lines += ["=" * 40, title, stacks, ""] if {"--print", "-p"} & set(args) else [title]
    return lines if entries else [*lines, "(No entries found.)"]
