"""The `emulator` program."""

import asyncio

from podium_actors.sandbox.android.console import Console
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.rack import Rack
from podium_actors.sandbox.loop import first_of
from podium_actors.sandbox.programs import Invocation

VERSION = "Android emulator version 35.4.9.0 (build_id 13025442) (CL:N/A)"


async def emulator(rack: Rack, call: Invocation) -> int:
    args = call.argv[1:]
    values = dict(zip(args, args[1:], strict=False))  # noqa: RUF007 - an option and what follows it
    if "-list-avds" in args or "-version" in args:
        call.out(
            "".join(f"{line}\n" for line in (rack.avds if "-list-avds" in args else [VERSION]))
        )
        return 0
    name = values.get("-avd") or next((arg[1:] for arg in args if arg.startswith("@")), None)
    port = values.get("-port", "0")
    if problem := _problem(rack, name, port):
        call.out(problem)
        return 1
    try:
        phone, console = await rack.add_emulator(rack.avds[name or ""], "offline", int(port))
    except OSError:
        call.out(f"ERROR        | It seems too many emulator instances are running: port {port}\n")
        return 1
    phone.device.properties.pop("sys.boot_completed")
    call.out(f"INFO         | {VERSION}\n")
    try:
        await first_of(_run(phone.device, console, call), console.killed.wait())
    finally:
        console.killed.set()
    return 0


def _problem(rack: Rack, name: str | None, port: str) -> str | None:
    if name is None:
        return "ERROR        | No AVD specified. Use '@foo' or '-avd foo' to launch one\n"
    if name not in rack.avds:
        return (
            f"ERROR        | Unknown AVD name [{name}], use -list-avds to see valid list.\n"
            f"ERROR        | HOME is defined but there is no file {name}.ini in "
            "$HOME/.android/avd\n"
        )
    if any(phone.device.hardware.avd == name for phone in rack.phones):
        return (
            "FATAL        | Running multiple emulators with the same AVD is an experimental "
            "feature. Please use -read-only flag to enable this feature.\n"
        )
    if not port.isdecimal() or int(port) > 65535:
        return f"ERROR        | option -port must be followed by an integer, not '{port}'\n"
    return None


async def _run(device: Device, console: Console, call: Invocation) -> None:
    await asyncio.sleep(device.delays.boot / 2)
    device.set_link(state="device")
    await asyncio.sleep(device.delays.boot / 2)
    device.properties["sys.boot_completed"] = "1"
    call.out(f"INFO         | Boot completed in {device.delays.boot * 1000:.0f} ms\n")
    await console.killed.wait()
