"""Running Xcode's `simctl` and `devicectl`, and saying what their failures mean."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from podium_actors.bridges.scratch import scratch_folder
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.formats.apple import devicectl, simctl
from podium_actors.runtime.host import Host
from podium_actors.runtime.processes import Child, Completed
from podium_actors.runtime.programs import Sought, program
from podium_actors.runtime.threads import offload

INSTALL_XCODE = (
    "iOS needs a Mac with Xcode: install it from the App Store, then run "
    "`sudo xcode-select -s /Applications/Xcode.app`."
)
UPDATE_XCODE = "Install Xcode 15 or later, and choose it with `sudo xcode-select -s`."
BOOT_IT = "Start it with device_boot."
SLOW_LIMIT_S = 600.0  # the caller's deadline ends these sooner

_SYSTEM = Path("/usr/bin")
_NO_TOOLS = ("unable to find utility", "invalid active developer path", "no developer tools")
_TOO_OLD = ("unexpected argument", "unknown subcommand", "unrecognized subcommand", "not a valid")


class RefusedError(PodiumError):
    """The tool ran and said no. `said` has its words, for telling one cause from another."""

    def __init__(self, command: str, said: str) -> None:
        super().__init__(
            Code.COMMAND_FAILED,
            f"`{command}` failed: {excerpt(said, 400) or 'it gave no reason'}",
            "Check that the device is running and unlocked, then try again.",
        )
        self.said = said

    def mentions(self, *signs: str) -> bool:
        return any(sign.lower() in self.said.lower() for sign in signs)


class Xcode:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.xcrun, self.xcodebuild = (
            Sought(program(name, INSTALL_XCODE, host.settings, last=[_SYSTEM]), "Xcode")
            for name in ("xcrun", "xcodebuild")
        )

    async def simctl(
        self,
        *arguments: str | Path,
        timeout: float = 60.0,
        env: Mapping[str, str] | None = None,
        stdin: bytes | None = None,
    ) -> str:
        argv = [await self.xcrun.require(), "simctl", *arguments]
        done = await self._host.processes.run(argv, timeout=timeout, env=env, stdin=stdin)
        if done.status:
            raise _failure("simctl", str(arguments[0]), done, simctl.error_text(done.output))
        return done.stdout

    async def start_simctl(self, *arguments: str | Path) -> Child:
        return await self._host.processes.start([await self.xcrun.require(), "simctl", *arguments])

    async def show_simulator(self, udid: str) -> None:
        opener = program("open", "It comes with macOS.", self._host.settings, last=[_SYSTEM])
        arguments = ["-a", "Simulator", "--args", "-CurrentDeviceUDID", udid]
        done = await self._host.processes.run([await offload(opener.require), *arguments])
        if done.status:
            error = RefusedError("open -a Simulator", done.output)
            error.remediation = "The simulator runs without a window. Open one from Xcode."
            raise error

    async def devicectl(
        self, command: str, *arguments: str | Path, timeout: float = 60.0
    ) -> object:
        """Its JSON answer. Only a file is a supported way to get that."""
        xcrun = await self.xcrun.require()
        async with scratch_folder() as folder:
            answer = folder / "answer.json"
            options = ["--quiet", "--json-output", str(answer)]
            argv = [xcrun, "devicectl", *command.split(), *options, *arguments]
            done = await self._host.processes.run(argv, timeout=timeout)
            document = await offload(lambda: _read_json(answer))
        if done.status or document is None or devicectl.dig(document, "info.outcome") == "failed":
            raise _failure("devicectl", command, done, devicectl.error_text(document))
        return document


def _read_json(path: Path) -> object:
    with suppress(OSError, ValueError):
        return json.loads(path.read_bytes())
    return None


def _failure(tool: str, command: str, done: Completed, said: str) -> PodiumError:
    output = done.output.lower()
    if "license" in output and "xcodebuild" in output:
        return UndeliveredError(
            Code.TOOLCHAIN_MISSING,
            "Xcode's licence has not been accepted.",
            "Run `sudo xcodebuild -license accept`.",
        )
    if any(sign in output for sign in _NO_TOOLS):
        return UndeliveredError(
            Code.TOOLCHAIN_MISSING,
            f"The selected Xcode has no {tool}: it is too old, or only the command line tools.",
            UPDATE_XCODE,
        )
    if tool == "devicectl" and not said and any(sign in output for sign in _TOO_OLD):
        return UndeliveredError(
            Code.TOOLCHAIN_MISSING,
            f"This Xcode is too old for `devicectl {command}`.",
            "Update Xcode, and choose it with `sudo xcode-select -s`.",
        )
    return RefusedError(f"{tool} {command}", said or done.output)
