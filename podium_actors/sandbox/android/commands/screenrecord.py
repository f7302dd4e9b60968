"""`screenrecord`, whose file plays only if it is allowed to finish it."""

import asyncio
import signal

from podium_actors.sandbox.android.shell.process import Process
from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.video import UNFINISHED, Recording

USUAL_LIMIT = 180
UNLIMITED_SINCE_API = 34
VALUED = ("--time-limit", "--size", "--bit-rate", "--display-id", "--output-format")


async def screenrecord(process: Process) -> None:
    device, arguments = process.device, Arguments(process.args, VALUED)
    liftable = device.api >= UNLIMITED_SINCE_API
    if arguments.has("--help"):
        process.warn(_usage(liftable=liftable))
        return
    if len(arguments.operands) != 1:
        raise ProgramError("Must specify output file (see --help).", 2)
    limit = arguments.value("--time-limit") or str(USUAL_LIMIT)
    if not limit.isdecimal() or not (liftable or 1 <= int(limit) <= USUAL_LIMIT):
        raise ProgramError(f"Time limit {limit}s outside acceptable range [1,{USUAL_LIMIT}]", 2)
    path = arguments.operands[0]
    try:
        device.files.write(path, UNFINISHED)
    except OSError as error:
        raise ProgramError(f"Unable to open '{path}': {error.strerror}") from None
    if device.faults.recorder_exits:
        raise ProgramError("ERROR: unable to configure video/avc codec (err=-38)", 218)
    if arguments.has("--verbose"):
        process.say("Content area is {}x{} at offset x=0 y=0".format(*device.handset.size))
    with Recording(device.handset) as recording:
        interrupted = await _until_limit_or_interrupt(process, int(limit))
    if interrupted:
        await asyncio.sleep(device.delays.recorder_finish)
    video = await recording.finished()
    if device.files.is_file(path):
        device.files.write(path, video)


async def _until_limit_or_interrupt(process: Process, limit: int) -> bool:
    seconds = min(limit, process.device.faults.recording_cap or limit) if limit else float("inf")
    try:
        await asyncio.sleep(seconds)
    except asyncio.CancelledError:
        # Signals arrive as cancellations, and only this one is caught.
        running = process.device.processes.get(process.pid)
        if not running or running.killed_by != signal.SIGINT:
            raise
        running.task.uncancel()
        return True
    return False


def _usage(*, liftable: bool) -> str:
    limit = "Default is 180. Set to 0\n    to remove the time limit."
    return (
        "Usage: screenrecord [options] <filename>\n\nOptions:\n--size WIDTHxHEIGHT\n"
        "--bit-rate RATE\n--time-limit TIME\n    Set the maximum recording time, in seconds.  "
        f"{limit if liftable else 'Default / maximum is 180.'}\n--verbose\n--help"
    )
