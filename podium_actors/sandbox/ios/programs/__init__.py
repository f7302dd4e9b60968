"""The programs of the stand-in Mac."""

import asyncio
from collections.abc import Awaitable, Callable

from podium_actors.sandbox.arguments import ProgramError
from podium_actors.sandbox.ios.idb.program import idb_companion
from podium_actors.sandbox.ios.mac import Mac, Run
from podium_actors.sandbox.ios.programs.devicectl import devicectl
from podium_actors.sandbox.ios.programs.iproxy import iproxy
from podium_actors.sandbox.ios.programs.mobilecli import mobilecli
from podium_actors.sandbox.ios.programs.oslog import idevicesyslog, ps
from podium_actors.sandbox.ios.programs.plutil import plutil
from podium_actors.sandbox.ios.programs.signing import codesign, security
from podium_actors.sandbox.ios.programs.simctl import SERVICE_GONE, simctl
from podium_actors.sandbox.ios.programs.small import idevicescreenshot, open_application
from podium_actors.sandbox.ios.programs.xcodebuild import xcodebuild
from podium_actors.sandbox.maestro.program import maestro
from podium_actors.sandbox.programs import Invocation

JOURNALLED = (
    "USE_", "MJPEG_", "TEST_RUNNER_", "SIMCTL_CHILD_", "DEVICECTL_CHILD_", "MAESTRO_", "DEVELOP",
)  # fmt: skip


async def xcrun(mac: Mac, call: Invocation) -> int:
    xcode = mac.toolchain.xcode or (0, 0)
    since = {"simctl": (6, 0), "xcodebuild": (6, 0), "devicectl": (15, 0)}
    tools = {name for name, version in since.items() if xcode >= version}
    match call.argv[1:]:
        case ["--version"]:
            call.out("xcrun version 72.\n")
            return 0
        case ["-f" | "--find", name] if name in tools:
            call.out(f"/Applications/Xcode.app/Contents/Developer/usr/bin/{name}\n")
            return 0
        case [name, *_] if name in tools:
            call.argv = call.argv[1:]
            tool = {"simctl": simctl, "devicectl": devicectl, "xcodebuild": xcodebuild}[name]
            return await tool(mac, call)
        case ["-f" | "--find", name] | [name, *_]:
            missing = f'unable to find utility "{name}", not a developer tool or in PATH'
            raise ProgramError(f"xcrun: error: {missing}", 72)
    raise ProgramError("Usage: xcrun [options] <tool name> ... arguments ...", 64)


PROGRAMS: dict[str, Callable[[Mac, Invocation], Awaitable[int]]] = {
    program.__name__: program
    for program in (
        xcrun, xcodebuild, plutil, codesign, security, iproxy, idb_companion, maestro, mobilecli,
        idevicesyslog, idevicescreenshot, ps,
    )
} | {"open": open_application}  # fmt: skip
USUAL_PROGRAMS = frozenset(PROGRAMS) - {"maestro", "mobilecli"}


async def run_program(mac: Mac, call: Invocation) -> int:
    env = {name: value for name, value in call.env.items() if name.startswith(JOURNALLED)}
    run = Run(list(call.argv), env, call.pid)
    mac.runs.add(run)
    try:
        await _obey_faults(mac, call.argv[1:] if call.argv[0] == "xcrun" else call.argv)
        run.status = await PROGRAMS[call.argv[0]](mac, call)
    except ProgramError as error:
        call.err(f"{error}\n")
        run.status = error.status
    except ConnectionResetError:
        call.err("Connection reset by peer\n")
        run.status = 1
    finally:
        run.running = False
    return run.status


async def _obey_faults(mac: Mac, words: list[str]) -> None:
    beginnings = {" ".join(words[:count]) for count in range(1, len(words) + 1)}
    while beginnings & mac.toolchain.hanging:  # noqa: ASYNC110 - another thread clears it
        await asyncio.sleep(0.02)
    if beginnings & mac.toolchain.failing:
        raise ProgramError(SERVICE_GONE if words[0] == "simctl" else f"{words[0]}: internal error")
