"""The `simctl` subcommands for appearance, the status bar, defaults and push notifications."""

import asyncio
import json

from podium_actors.sandbox.arguments import ProgramError
from podium_actors.sandbox.ios.conditions import CONTENT_SIZES
from podium_actors.sandbox.ios.programs.simctl_command import POSIX, Command, Subcommand, failure

SIGNAL = {"searching": 1, "failed": 2, "active": 3}
NETWORKS = ("3g", "4g", "lte", "lte-a", "lte+", "5g", "5g+", "5g-uwb", "5g-uc")
CODES: dict[str, dict[str, int]] = {
    "dataNetwork": {"hide": 0, "wifi": 1} | {name: 6 + i for i, name in enumerate(NETWORKS)},
    "wifiMode": SIGNAL,
    "wifiBars": {str(bars): bars for bars in range(4)},
    "cellularMode": {"notSupported": 0} | SIGNAL,
    "cellularBars": {str(bars): bars for bars in range(5)},
    "batteryState": {"discharging": 0, "charging": 1, "charged": 2},
    "batteryLevel": {str(level): level for level in range(101)},
}
LINES = (
    {"time": "Time"},
    {"dataNetwork": "DataNetworkType"},
    {"wifiMode": "WiFi Mode", "wifiBars": "WiFi Bars"},
    {"cellularMode": "Cell Mode", "cellularBars": "Cell Bars"},
    {"operatorName": "Operator Name"},
    {"batteryState": "Battery State", "batteryLevel": "Battery Level"},
)


async def ui(command: Command) -> None:
    state = command.device.handset.conditions
    match command.operands:
        case ["appearance" | "content_size" as option]:
            command.call.out(f"{getattr(state, option)}\n")
        case ["increase_contrast"]:
            command.call.out("enabled\n" if state.increase_contrast else "disabled\n")
        case ["appearance", "light" | "dark" as mode]:
            state.appearance = mode
        case ["content_size", size] if size in CONTENT_SIZES:
            state.content_size = size
        case ["increase_contrast", "enabled" | "disabled" as word]:
            state.increase_contrast = word == "enabled"
        case _:
            raise command.misused()


async def status_bar(command: Command) -> None:
    overrides = command.device.handset.conditions.status_bar
    match command.call.argv[3:]:
        case ["clear"]:
            overrides.clear()
        case ["list"]:
            command.call.out(f"Current Status Bar Overrides:\n{'=' * 29}\n")
            codes = {k: CODES[k][v] if k in CODES else v for k, v in overrides.items()}
            for line in (each for each in LINES if each.keys() & codes.keys()):
                parts = (f"{label}: {codes.get(name, 0)}" for name, label in line.items())
                command.call.out(", ".join(parts) + "\n")
        case ["override", *words] if words and not len(words) % 2:
            given = {k.removeprefix("--"): v for k, v in zip(words[::2], words[1::2], strict=True)}
            for name, value in given.items():
                if name not in {"time", "operatorName"} and value not in CODES.get(name, ()):
                    raise ProgramError(f"Invalid {name}: {value}", 22)
            overrides.update(given)
        case _:
            raise command.misused()


async def push(command: Command) -> None:
    bundle_id, source = command.exactly(2)
    try:
        read = command.call.stdin.read if source == "-" else None
        data = await (read() if read else asyncio.to_thread(command.call.path(source).read_bytes))
        payload = json.loads(data)
    except (OSError, ValueError):
        raise failure(
            "NSCocoaErrorDomain", 3840, "The data is not in the correct format."
        ) from None
    if len(data) > 4096 or not isinstance(payload, dict) or "aps" not in payload:
        raise failure(POSIX, 22, "Notification payload is too large, or is missing the aps key")
    if command.device.faults.notifications_not_allowed:
        raise failure("UNErrorDomain", 2003, "Source is not authorized.")
    command.device.handset.conditions.pushes.append((bundle_id, payload))
    command.call.out(f"Notification sent to '{bundle_id}'\n")


def defaults(command: Command) -> None:
    """The program, as `spawn` runs it."""
    stored = command.device.handset.conditions.defaults
    match command.call.argv[4:]:
        case ["read" | "delete", "-g", key] if key not in stored:
            pair = f"(kCFPreferencesAnyApplication, {key})"
            raise ProgramError(f"The domain/default pair of {pair} does not exist")
        case ["read", "-g", key] if isinstance(value := stored[key], list):
            command.call.out("(\n" + ",\n".join(f'    "{each}"' for each in value) + "\n)\n")
        case ["read", "-g", key]:
            command.call.out(f"{stored[key]}\n")
        case ["delete", "-g", key]:
            del stored[key]
        case ["write", "-g", key, "-array", *values]:
            stored[key] = values
        case ["write", "-g", key, "-string", text]:
            stored[key] = text
        case _:
            raise ProgramError("Command line interface to a user's defaults.", 255)


SUBCOMMANDS: dict[str, Subcommand] = {each.__name__: each for each in (ui, status_bar, push)}
