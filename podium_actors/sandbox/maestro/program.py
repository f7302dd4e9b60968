"""Maestro's command line, and the life of its driver."""

import contextlib
import json
from collections.abc import Iterator
from pathlib import Path

from podium_actors.sandbox.android.device import Device as AndroidDevice
from podium_actors.sandbox.android.ui_server import ALREADY_REGISTERED
from podium_actors.sandbox.app.journal import Command
from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.maestro import flow as flows
from podium_actors.sandbox.maestro.steps import STEPS, Driver, describe
from podium_actors.sandbox.maestro.target import StepError, Target
from podium_actors.sandbox.programs import Invocation

VALUED = (
    "--device", "--udid", "-e", "--env", "--format", "--output", "--debug-output", "--platform",
    "-p", "--test-output-dir", "--include-tags", "--exclude-tags", "--driver-host-port",
)  # fmt: skip
NO_DRIVER = "java.net.ConnectException: Failed to connect to 127.0.0.1:7001"


async def maestro(mac: Mac, call: Invocation) -> int:
    arguments = Arguments(call.argv[1:], VALUED)
    if arguments.has("--version", "-v"):
        call.out("2.8.0\n")
        return 0
    command, *paths = arguments.operands or [""]
    if command != "hierarchy" and not (command == "test" and paths):
        raise ProgramError(f"Unmatched argument at index 0: '{command}'", 2)
    name, target = _target(mac, arguments.value("--device", "--udid"))
    target.device.journal.commands.add(Command(call.argv))
    chosen = _flows(mac, call, arguments, paths)
    await target.device.responsive.wait()
    with _driver(mac, target):
        call.out(f"Running on {name}\n")
        if command == "hierarchy":
            call.out(json.dumps(target.hierarchy(), indent=2, separators=(",", " : ")) + "\n")
        passed = [await _run(mac, call, target, flow) for flow in chosen]
    return int(not all(passed))


def _target(mac: Mac, wanted: str) -> tuple[str, Target]:
    connected = {each.udid: Target(each) for each in mac.devices if each.online and each.simulated}
    for phone in mac.rack.phones:
        if phone.device.plugged and phone.device.state == "device":
            connected[phone.id] = Target(phone.device)
    if wanted and wanted not in connected:
        raise ProgramError(f"Device {wanted} was requested, but it is not connected.")
    if not connected:
        raise ProgramError("You have 0 devices connected, which is not enough to run 1 shards.")
    name = wanted or next(iter(connected))
    return name, connected[name]


def _flows(mac: Mac, call: Invocation, arguments: Arguments, names: list[str]) -> list[flows.Flow]:
    variables = {name: value for name, value in call.env.items() if name.startswith("MAESTRO_")}
    variables |= dict(pair.partition("=")[::2] for pair in arguments.every("-e", "--env"))
    paths: list[Path] = []
    for path in map(call.path, names):
        if not path.exists():
            raise ProgramError(f"Flow path does not exist: {path}")
        paths += sorted(path.glob("*.y*ml")) if path.is_dir() else [path]
    texts = {path: path.read_text(encoding="utf-8") for path in paths}
    next(run for run in reversed(mac.runs) if run.pid == call.pid).flow = "\n".join(texts.values())
    found = [flows.parse(text, path.stem, variables) for path, text in texts.items()]
    for name in (name for flow in found for name, _ in flow.commands if name not in STEPS):
        raise ProgramError(f"> Invalid Command: {name}")
    included, excluded = (
        set(filter(None, arguments.value(option).split(",")))
        for option in ("--include-tags", "--exclude-tags")
    )
    return [
        flow
        for flow in found
        if excluded.isdisjoint(flow.tags) and (not included or included & set(flow.tags))
    ]


@contextlib.contextmanager
def _driver(mac: Mac, target: Target) -> Iterator[None]:
    if mac.toolchain.maestro_connect_failures > 0:
        mac.toolchain.maestro_connect_failures -= 1
        raise ProgramError(NO_DRIVER)
    if not isinstance(device := target.device, AndroidDevice):
        yield
        return
    if not device.automation_free:
        # The cause is only in the phone's log.
        cause = f"FATAL EXCEPTION: main\n{ALREADY_REGISTERED}"
        device.logbook.add("crash", next(device.pids), "E", "AndroidRuntime", cause)
        raise ProgramError("Maestro Android driver did not start up in time")
    device.automation_holder = next(device.pids)
    try:
        yield
    finally:
        device.automation_holder = None


async def _run(mac: Mac, call: Invocation, target: Target, flow: flows.Flow) -> bool:
    toolchain = mac.toolchain
    driver = Driver(target, flow.app_id, Path(call.cwd), toolchain.maestro_lookup_seconds)
    call.out(f" > Flow {flow.name}\n")
    for name, value in flow.commands:
        step = STEPS[name]
        options = value if isinstance(value, dict) else {step.shorthand: value} if value else {}
        title = step.title.format(describe(options)).strip()
        try:
            await step.run(driver, options)
        except (StepError, KeyError, ValueError) as error:
            if options.get("optional") == "true":
                call.out(f"{title}... WARNED\n")
                continue
            reason = error if isinstance(error, StepError) else f"Incorrect Format: {error}"
            call.out(f"{title}... FAILED\n\n{reason}\n")
            return False
        call.out(f"{title}... COMPLETED\n")
        if toolchain.maestro_midway_failures > 0:
            toolchain.maestro_midway_failures -= 1
            raise ProgramError(NO_DRIVER)
    return True
