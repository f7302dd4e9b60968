"""The console's commands for power, network, sensors, telephony and snapshots."""

import copy
import re

from podium_actors.sandbox.android.conditions import Conditions
from podium_actors.sandbox.android.device import Device

BAD = "KO:  bad sub-command"
SPEEDS = {
    "gprs": (28.8, 57.6), "edge": (473.6, 473.6), "umts": (384, 384), "lte": (58000, 173000),
    "full": (0, 0),
}  # fmt: skip
DELAYS = {"gprs": (35, 200), "edge": (80, 400), "umts": (35, 200), "lte": (0, 0), "none": (0, 0)}
STATUSES = {"unknown", "charging", "discharging", "not-charging", "full"}
ESCAPE = re.compile(r"\\(?:(\\)|(n)|x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4}))")


def power(state: Conditions, words: list[str]) -> str:
    if not state.has_battery:
        state = Conditions(has_battery=False, battery=0, battery_status="unknown")
    match words:
        case ["display"]:
            health, present = ("Good", "true") if state.has_battery else ("Unknown", "false")
            status = state.battery_status.replace("-", " ").capitalize()
            return (
                f"AC: {'online' if state.mains else 'offline'}\nstatus: {status}\n"
                f"health: {health}\npresent: {present}\ncapacity: {state.battery}\nOK"
            )
        case ["capacity", level] if level.isdecimal() and int(level) <= 100:
            state.battery = int(level)
        case ["ac", "on" | "off" as mains]:
            state.mains = mains == "on"
        case ["status", status] if status in STATUSES:
            state.battery_status = status
        case ["capacity" | "ac" | "status" as command, *_]:
            return f'KO: Usage: "{command} <value>"'
        case _:
            return BAD
    return "OK"


def network(state: Conditions, words: list[str]) -> str:
    match words:
        case ["status"]:
            up, down = (round(kbps * 1000) for kbps in state.speed)
            return (
                "Current network status:\n"
                f"  download speed:   {down:8} bits/s ({down / 8192:.1f} KB/s)\n"
                f"  upload speed:     {up:8} bits/s ({up / 8192:.1f} KB/s)\n"
                f"  minimum latency:  {state.delay[0]:.0f} ms\n"
                f"  maximum latency:  {state.delay[1]:.0f} ms\nOK"
            )
        case ["speed" | "delay" as what, word]:
            figures = re.fullmatch(r"(\d+(?:\.\d+)?)(?::(\d+(?:\.\d+)?))?", word)
            named = (SPEEDS if what == "speed" else DELAYS).get(word)
            if not (pair := (float(figures[1]), float(figures[2] or word)) if figures else named):
                return f"KO: invalid <{what}> argument, see 'help network {what}' for valid values"
            setattr(state, what, pair)
            return "OK"
    return BAD


def proxy(state: Conditions, words: list[str]) -> str:
    match words:
        case ["clear"]:
            state.proxy = None
        case ["set", address] if re.fullmatch(r"(http://)?[\w.-]+:\d+", address):
            state.proxy = address
        case _:
            return BAD
    return "OK"


def sensor(state: Conditions, words: list[str]) -> str:
    match words:
        case ["get" | "set", name, *_] if name not in state.sensors:
            return f"KO: unknown sensor name: {name}, run 'sensor status' to get available sensors"
        case ["get", name]:
            return f"{name} = {':'.join(f'{value:g}' for value in state.sensors[name])}\nOK"
        case ["set", name, values] if re.fullmatch(r"-?[\d.]+(:-?[\d.]+){0,2}", values):
            old, new = state.sensors[name], [float(value) for value in values.split(":")]
            state.sensors[name] = (new + old[len(new) :])[: len(old)]
            return "OK"
    return BAD


def gsm(state: Conditions, words: list[str]) -> str:
    match words:
        case [_, number] if not re.fullmatch(r"\+?[\d#]+", number):
            return "KO: bad phone number format, use digits, # and + only"
        case ["call", number]:
            state.calls[number] = "call"
        case ["busy", number] if state.calls.get(number) != "dialled":
            return f"KO: no current outbound call to number '{number}'"
        case ["accept" | "hold" | "cancel", number] if number not in state.calls:
            return f"KO: no current call to/from number '{number}'"
        case ["accept" | "hold" as action, number]:
            state.calls[number] = action
        case ["busy" | "cancel", number]:
            del state.calls[number]
        case _:
            return BAD
    return "OK"


def finger(state: Conditions, words: list[str]) -> str:
    match words:
        case ["touch", number] if number.isdecimal():
            state.finger = int(number)
        case ["remove"]:
            state.finger = None
        case _:
            return BAD
    return "OK"


def sms(state: Conditions, line: str) -> str:
    if not (message := re.fullmatch(r"sms send (\+?\d+) (.+)", line)):
        return "KO: missing argument, try 'sms send <phonenumber> <text message>'"
    if "\\" in ESCAPE.sub("", message[2]):
        return "KO: badly formatted text"
    units = ESCAPE.sub(lambda m: m[1] or ("\n" if m[2] else chr(int(m[3] or m[4], 16))), message[2])
    text = units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    state.messages.append((message[1], text))
    return "OK"


COMMANDS = {each.__name__: each for each in (power, network, proxy, sensor, gsm, finger)}


class Snapshots:
    """They hold the conditions and the settings, not the apps."""

    def __init__(self) -> None:
        self._saved: dict[str, tuple[Conditions, dict[str, dict[str, str]]]] = {}

    def answer(self, device: Device, words: list[str]) -> str:
        match words:
            case ["list"] if not self._saved:
                return "There is no snapshot available.\nOK"
            case ["list"]:
                return (
                    "List of snapshots present on all disks:\n"
                    "ID        TAG                 VM SIZE                DATE       VM CLOCK\n"
                    + "".join(
                        f"--        {name:<20} 68M 2026-01-01 12:00:00   00:02:10.039\n"
                        for name in self._saved
                    )
                    + "OK"
                )
            case ["save", name]:
                self._saved[name] = copy.deepcopy((device.conditions, device.settings))
            case ["load" | "del", name] if name not in self._saved:
                return f"KO: Snapshot '{name}' does not exist"
            case ["load", name]:
                device.conditions, device.settings = copy.deepcopy(self._saved[name])
                device.pipes.cancel()
            case ["del", name]:
                del self._saved[name]
            case _:
                return BAD
        return "OK"
