"""One run of a `simctl` subcommand on one simulator, and the ways in which it fails."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.programs import Invocation

POSIX = "NSPOSIXErrorDomain"
SIMULATOR = "com.apple.CoreSimulator.SimError"
INCOMPLETE = "The operation couldn\N{RIGHT SINGLE QUOTATION MARK}t be completed."


@dataclass(slots=True)
class Command:
    mac: Mac
    call: Invocation
    device: Device
    arguments: Arguments
    operands: list[str]
    """Those after the device."""

    def exactly(self, count: int) -> list[str]:
        if len(self.operands) != count:
            raise self.misused()
        return self.operands

    def misused(self) -> ProgramError:
        return ProgramError(f"Usage: simctl {self.call.argv[1]} <device> <arguments>", 117)


Subcommand = Callable[[Command], Awaitable[None]]


def failure(domain: str, code: int, *lines: str) -> ProgramError:
    header = f"An error was encountered processing the command (domain={domain}, code={code}):"
    return ProgramError("\n".join([header, *lines]), code % 256)


def wrong_state(action: str, device: Device) -> ProgramError:
    error = failure(SIMULATOR, 405, f"Unable to {action} in current state: {device.state}")
    error.status = 149
    return error


def no_such_file() -> ProgramError:
    return failure(POSIX, 2, f"{INCOMPLETE} No such file or directory", "No such file or directory")
