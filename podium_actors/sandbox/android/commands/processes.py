"""Finding and ending processes."""

import re

from podium_actors.sandbox.android.shell.process import Process, Program
from podium_actors.sandbox.arguments import ProgramError

SIGNALS = {"HUP": 1, "INT": 2, "QUIT": 3, "KILL": 9, "TERM": 15}


def _table(process: Process) -> dict[int, list[str]]:
    device = process.device
    apps = {pid: [app.id] for pid, app in device.app_processes().items()}
    own = {pid: running.argv for pid, running in device.processes.items() if pid != process.pid}
    return apps | own


def _matching(process: Process) -> list[int]:
    flags, operands = process.flags_and_operands()
    if not operands:
        raise ProgramError("No matching criteria")
    try:
        pattern = re.compile(operands[-1])
    except re.error as error:
        raise ProgramError(f"bad regex: {error}") from None
    table = _table(process).items()
    return [
        pid for pid, argv in table if pattern.search(" ".join(argv if "f" in flags else argv[:1]))
    ]


def _signal(process: Process, name: str, pids: list[int]) -> int:
    words = [arg.lstrip("-").removeprefix("SIG") for arg in process.args]
    numbers = [int(arg[1:]) for arg in process.args if re.fullmatch(r"-\d+", arg)]
    number = next(iter(numbers + [SIGNALS[word] for word in words if word in SIGNALS]), 15)
    status = 0 if pids else 1
    for pid in pids:
        if running := process.device.processes.get(pid):
            if number:
                running.kill(number)
            continue
        # The shell's user cannot signal an app.
        known = pid in process.device.app_processes()
        process.warn(f"{name}: {pid}: {'Operation not permitted' if known else 'No such process'}")
        status = 1
    return status


async def ps(process: Process) -> None:
    with_args = any(word in " ".join(process.args) for word in ("f", "ARGS", "CMDLINE"))
    process.say("USER           PID  PPID        VSZ    RSS WCHAN            ADDR S NAME")
    for pid, argv in _table(process).items():
        user = "shell" if pid in process.device.processes else f"u0_a{pid % 1000}"
        name = " ".join(argv) if with_args else argv[0]
        process.say(f"{user:<12} {pid:>5}   412   14523412  98204 0                   0 S {name}")


async def pidof(process: Process) -> int:
    names = process.flags_and_operands()[1]
    pids = [str(pid) for pid, argv in _table(process).items() if argv[0] in names]
    if pids:
        process.say(" ".join(pids))
    return 0 if pids else 1


async def pgrep(process: Process) -> int:
    pids = _matching(process)
    process.say(*map(str, pids))
    return 0 if pids else 1


async def kill(process: Process) -> int:
    return _signal(process, "kill", [int(arg) for arg in process.args if arg.isdecimal()])


async def pkill(process: Process) -> int:
    return _signal(process, "pkill", _matching(process))


PROGRAMS: dict[str, Program] = {
    "kill": kill,
    "pgrep": pgrep,
    "pidof": pidof,
    "pkill": pkill,
    "ps": ps,
}
