"""`xcrun simctl`: its listing, the life of a simulator, and the way to its other subcommands."""

from podium_actors.sandbox.app import journal
from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.conditions import Conditions
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.ios.programs import simctl_apps, simctl_device
from podium_actors.sandbox.ios.programs.plutil import apple_json
from podium_actors.sandbox.ios.programs.simctl_command import (
    SIMULATOR,
    Command,
    Subcommand,
    failure,
    wrong_state,
)
from podium_actors.sandbox.loop import pause
from podium_actors.sandbox.programs import Invocation

RUNTIME = "com.apple.CoreSimulator.SimRuntime"
NO_RUNTIME = 'runtime profile not found using "System" match policy'
SERVICE_GONE = (
    "CoreSimulatorService connection became invalid.  Simulator services will no longer be "
    "available."
)
VALUED = ("--type", "--codec", "--display", "--mask", "--speed")


async def boot(command: Command) -> None:
    device = command.device
    if not device.available:
        raise failure(SIMULATOR, 401, "The runtime of this device is not available.", NO_RUNTIME)
    if device.state != "Shutdown":
        raise wrong_state("boot device", device)
    device.boot()


async def bootstatus(command: Command) -> None:
    device = command.device
    command.call.out(f"Monitoring boot status for {device.model.name} ({device.udid}).\n")
    if not device.online and command.arguments.has("-b"):
        await boot(command)
    while not device.online:
        await pause(0.05)
    await pause(device.boot_remaining)
    command.call.out("Status=4294967295, isTerminal=YES\n\tFinished\n")


async def shutdown(command: Command) -> None:
    if command.device.state == "Shutdown":
        raise wrong_state("shutdown device", command.device)
    command.device.shut_down()


async def erase(command: Command) -> None:
    device, handset = command.device, command.device.handset
    if device.state != "Shutdown":
        raise wrong_state("erase contents and settings", device)
    for app in list(handset.apps.values()):
        app.clear_data()
        if not app.built_in:
            handset.uninstall(app)
    device.permissions, device.media, device.location = {}, [], None
    handset.typist.clipboard, handset.conditions = None, Conditions()


async def getenv(command: Command) -> None:
    (name,) = command.exactly(1)
    if not command.device.online:
        raise wrong_state("getenv", command.device)
    if name in command.device.environment:
        command.call.out(f"{command.device.environment[name]}\n")
    else:
        command.call.err(f"'{name}' not found\n")


LIFECYCLE: dict[str, Subcommand] = {
    each.__name__: each for each in (boot, bootstatus, shutdown, erase, getenv)
}
SUBCOMMANDS = LIFECYCLE | simctl_apps.SUBCOMMANDS | simctl_device.SUBCOMMANDS
USAGE = "usage: simctl [--set <path>] <subcommand> ...\nSubcommands:\n" + "".join(
    f"\t{name}\n" for name in sorted([*SUBCOMMANDS, "help", "list"])
)


async def simctl(mac: Mac, call: Invocation) -> int:
    arguments = Arguments(call.argv[1:], VALUED)
    match arguments.operands:
        case [] | ["help", *_]:
            call.out(USAGE)
        case ["list", *words]:
            call.out(_listing(mac, words, as_json=arguments.has("-j", "--json")))
        case [name, *_] if name not in SUBCOMMANDS:
            raise ProgramError(f"Unrecognized subcommand: {name}\n{USAGE}")
        case [name, target, *operands]:
            device = _simulator(mac, target)
            device.journal.commands.add(journal.Command(call.argv))
            await device.responsive.wait()
            await pause(device.delays.command)
            if name not in LIFECYCLE and not device.online:
                raise wrong_state("lookup", device)
            await SUBCOMMANDS[name](Command(mac, call, device, arguments, operands))
        case [name]:
            raise ProgramError(f"Usage: simctl {name} <device> <arguments>", 117)
    return 0


def _simulator(mac: Mac, target: str) -> Device:
    for device in mac.devices:
        named = target.upper() == device.udid.upper() or target == device.model.name
        if device.simulated and (named or (target == "booted" and device.online)):
            return device
    if target == "booted":
        raise ProgramError("No devices are booted.", 148)
    raise ProgramError(f"Invalid device: {target}", 148)


def _listing(mac: Mac, words: list[str], *, as_json: bool) -> str:
    simulators = [
        device
        for device in mac.devices
        if device.simulated
        and (device.available or "available" not in words)
        and (device.online or "booted" not in words)
    ]
    if not as_json:
        rows = (f"    {each.model.name} ({each.udid}) ({each.state}) \n" for each in simulators)
        return "== Devices ==\n-- iOS --\n" + "".join(rows)
    runtimes: dict[str, list[object]] = {f"{RUNTIME}.watchOS-26-5": []}
    for device in simulators:
        runtime = f"{RUNTIME}.iOS-{device.model.os_version.replace('.', '-')}"
        kind = device.model.name.replace(" ", "-")
        entry = {
            "dataPath": str(mac.data_folder(device)),
            "udid": device.udid,
            "isAvailable": device.available,
            "deviceTypeIdentifier": f"com.apple.CoreSimulator.SimDeviceType.{kind}",
            "state": device.state if device.available else "Shutdown",
            "name": device.model.name,
        }
        problem = {} if device.available else {"availabilityError": NO_RUNTIME}
        runtimes.setdefault(runtime, []).append(entry | problem)
    return apple_json({"devices": runtimes})
