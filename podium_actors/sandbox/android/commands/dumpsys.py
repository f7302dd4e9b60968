"""`dumpsys`, cut down to the lines that tools read and enough around them."""

from collections.abc import Callable

from podium_actors.sandbox.android.commands import conditions, dumpsys_window, logs
from podium_actors.sandbox.android.commands.screen import displays
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.shell.process import Process
from podium_actors.sandbox.arguments import ProgramError


def _display(device: Device, _: list[str]) -> list[str]:
    handset, known = device.handset, displays(device)
    (width, height), (natural_width, natural_height) = handset.size, device.physical_size
    frame = f"Rect(0, 0 - {width}, {height})"
    lines = [
        "DISPLAY MANAGER (dumpsys display)",
        (
            "  mViewports=[DisplayViewport{type=INTERNAL, valid=true, isActive=true, displayId=0, "
            f"uniqueId='local:{list(known)[-1]}', physicalPort=0, orientation={handset.rotation}, "
            f"logicalFrame={frame}, physicalFrame={frame}, deviceWidth={width}, "
            f"deviceHeight={height}}}]"
        ),
        "",
        f"Display Devices: size={len(known)}",
    ]
    for port, (display, on) in enumerate(known.items()):
        state = "ON" if on else "OFF"
        lines += [
            (
                f'  DisplayDeviceInfo{{"Built-in Screen": uniqueId="local:{display}", '
                f"{natural_width} x {natural_height}, modeId=1, density {device.hardware.density}, "
                f"touch INTERNAL, rotation 0, type INTERNAL, address {{port={port}}}, "
                f"state {state}, committedState {state}, FLAG_ROTATES_WITH_CONTENT}}"
            ),
            f"    mPhysicalDisplayId={display}",
        ]
    return lines


def _surface_flinger(device: Device, _: list[str]) -> list[str]:
    return [
        f'Display {display} (HWC display {port}): port={port} pnpId=PDM displayName="panel_{port}"'
        for port, display in enumerate(displays(device))
    ]


def _input_method(device: Device, _: list[str]) -> list[str]:
    shown = str(device.handset.typist.keyboard_shown).lower()
    return [
        "Current Input Method Manager state:",
        f"  mCurMethodId={device.settings['secure'].get('default_input_method')}",
        f"  mShowRequested={shown} mShowForced=false mInputShown={shown}",
    ]


def _power(device: Device, _: list[str]) -> list[str]:
    awake = device.handset.awake
    return [
        "POWER MANAGER (dumpsys power)",
        "",
        "Power Manager State:",
        f"  mWakefulness={'Awake' if awake else 'Asleep'}",
        f"  mHoldingDisplaySuspendBlocker={str(awake).lower()}",
        f"Display Power: state={'ON' if awake else 'OFF'}",
    ]


def _activity(device: Device, args: list[str]) -> list[str]:
    if args[:1] == ["top"]:
        component = dumpsys_window.resumed_component(device)
        apps = device.app_processes().items()
        pid = next((pid for pid, app in apps if component.startswith(f"{app.id}/")), 1999)
        return [f"TASK {component.partition('/')[0]} id=12", f"  ACTIVITY {component} 1 pid={pid}"]
    record = dumpsys_window.activity_record(device)
    resumed = "topResumedActivity=" if device.api >= 33 else "mResumedActivity: "
    return [
        "ACTIVITY MANAGER ACTIVITIES (dumpsys activity activities)",
        "Display #0 (activities from top to bottom):",
        f"    {resumed}{record}",
        f"    * Hist #0: {record}",
        "",
        f"  ResumedActivity: {record}",
    ]


def _package(device: Device, args: list[str]) -> list[str]:
    if args and args[0] not in device.handset.apps:
        return [f"Unable to find package: {args[0]}"]
    lines = ["Packages:"]
    for package in args[:1] or device.handset.apps:
        lines += [
            f"  Package [{package}] (5e1f00d):",
            f"    versionCode=1 minSdk=21 targetSdk={device.api}",
            "    versionName=1.0",
            *conditions.permission_report(device, package),
        ]
    return lines


SERVICES: dict[str, Callable[[Device, list[str]], list[str]]] = {
    "SurfaceFlinger": _surface_flinger,
    "activity": _activity,
    "display": _display,
    "dropbox": logs.dropbox,
    "input_method": _input_method,
    "package": _package,
    "power": _power,
    "window": dumpsys_window.window,
}


async def dumpsys(process: Process) -> None:
    name, *args = process.args or ["-l"]
    if name == "-l":
        process.say("Currently running services:", *(f"  {service}" for service in SERVICES))
    elif name in SERVICES and process.device.booted:
        process.report(*SERVICES[name](process.device, args))
    else:
        raise ProgramError(f"Can't find service: {name}", 0)
