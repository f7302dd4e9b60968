"""Reading the screen with the stock commands."""

from podium_actors.sandbox.android import hierarchy
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.shell.process import STRAY_BYTE, Process, encode
from podium_actors.sandbox.app.painter import screenshot
from podium_actors.sandbox.arguments import ProgramError
from podium_actors.sandbox.loop import pause

IDLE_WAIT_SECONDS = 10
MANY_DISPLAYS = (
    b"[Warning] Multiple displays were found, but no display id was specified! Defaulting to the "
    b"first display found, however this default is not guaranteed to be consistent across "
    b"captures. A display id should be specified.\n"
    b"A display ID can be specified with the [-d display-id] option.\n"
    b'See "dumpsys SurfaceFlinger --display-id" for valid display IDs.\n'
)


def displays(device: Device) -> dict[str, bool]:
    """Whether each display is on, by its id."""
    if device.faults.second_display:
        return {"4600000000000000001": False, "4600000000000000002": device.handset.awake}
    return {"4600000000000000001": device.handset.awake}


async def screencap(process: Process) -> None:
    device, known = process.device, displays(process.device)
    args = [arg for arg in process.args if arg != "-p"]
    display = next(iter(known))
    if "-d" in args[:-1]:
        at = args.index("-d")
        display, args = args[at + 1], args[:at] + args[at + 2 :]
    elif len(known) > 1:
        process.streams.stdout(MANY_DISPLAYS)
    if display not in known:
        raise ProgramError(f"Failed to take screenshot. Display Id '{display}' is not valid.")
    await pause(device.delays.screenshot)
    if device.faults.broken_screenshot:
        process.say("Capturing failed.")
        return
    image = await screenshot(device.handset, dark=not known[display])
    if not args:
        process.streams.stdout(image)
        return
    try:
        device.files.write(args[0], image)
    except OSError as error:
        raise ProgramError(f"Error opening file: {args[0]} ({error.strerror})") from None


async def uiautomator(process: Process) -> None:
    device = process.device
    if process.args[:1] != ["dump"]:
        raise ProgramError("Usage: uiautomator <subcommand> [options]")
    if not device.automation_free:
        raise ProgramError("Killed", 137)
    device.automation_holder = process.pid
    try:
        xml = await _read(device)
    finally:
        device.automation_holder = None
    path = next(iter(process.flags_and_operands()[1][1:]), "/sdcard/window_dump.xml")
    try:
        if path in {"/dev/tty", "/dev/stdout"}:
            process.streams.stdout(xml)
        else:
            device.files.write(path, xml)
    except OSError:
        pass  # The real one only logs this, and claims success all the same.
    process.say(f"UI hierchary dumped to: {path}")


async def _read(device: Device) -> bytes:
    handset = device.handset
    await pause(device.delays.stock_read)
    rests_in = 0 if handset.captured else handset.foreground.rests_in()
    if device.faults.never_idle or rests_in > IDLE_WAIT_SECONDS:
        device.journal.reads["stock"] += 1
        raise ProgramError("ERROR: could not get idle state.", 0)
    await pause(rests_in)
    window = handset.active_window()
    if not device.finds_window("stock") or not window:
        raise ProgramError("ERROR: null root node returned by UiTestAutomationBridge.", 0)
    windows = handset.captured if window in handset.captured else [window]
    xml = hierarchy.dump(windows, handset.rotation, hierarchy.Dialect(device.api, resident=False))
    if device.faults.garbled_output:
        xml = xml.replace('content-desc="', f'content-desc="{STRAY_BYTE}', 1)
        xml = xml.replace("><", ">\r\n<")
    return encode(xml)
