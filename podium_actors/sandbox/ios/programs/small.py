"""`idevicescreenshot` and `open`."""

from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.programs import Invocation


async def idevicescreenshot(mac: Mac, call: Invocation) -> int:
    """It complains on stdout."""
    arguments = Arguments(call.argv[1:], ("--udid", "-u"))
    udid = arguments.value("--udid", "-u")
    device = mac.find(udid)
    if not device or device.simulated or not device.online or device.faults.wireless:
        call.out(f"No device found with udid {udid}.\n")
        return 255
    if not device.has_screenshot_service:
        call.out("Could not start screenshotr service: Invalid service\n")
        call.out("Remember that you have to mount the Developer disk image.\n")
        return 255
    path = call.path(arguments.operands[0])
    path.write_bytes(await device.picture(upright=True))
    call.out(f"Screenshot saved to {path}\n")
    return 0


async def open_application(mac: Mac, call: Invocation) -> int:
    match call.argv[1:]:
        case ["-a", "Simulator", "--args", "-CurrentDeviceUDID", udid] if mac.toolchain.xcode:
            if device := mac.find(udid):
                device.has_window = True
            return 0
        case ["-a", name, *_]:
            raise ProgramError(f"Unable to find application named '{name}'")
    raise ProgramError("Usage: open [-a <application>] [filenames] [--args arguments]")
