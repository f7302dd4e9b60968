"""Building and signing WebDriverAgent, in a folder for each device."""

import logging
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from podium_actors.bridges.wda_checkout import sought_project
from podium_actors.bridges.xcode import UPDATE_XCODE, Xcode
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.formats.apple.devicectl import signing_teams
from podium_actors.runtime.files import safe_name, write_atomically
from podium_actors.runtime.host import Host
from podium_actors.runtime.programs import NotInstalledError, Sought, program
from podium_actors.runtime.threads import offload

SIGN_IN = "Sign in to Xcode with your Apple ID (Settings > Accounts)."
REGISTER = "Register the phone's UDID with the team, then call driver_setup with force true."
TRUST = "On the phone, trust the certificate (Settings > General > VPN & Device Management)."
AUTOMATION = "On the phone, turn on Settings > Developer > Enable UI Automation, and unlock it."
MANUAL_STEPS = (SIGN_IN, REGISTER, TRUST, AUTOMATION)

_BUILD_LIMIT_S = 1800.0
_SYMPTOMS = {
    r"enabling automation mode": AUTOMATION,
    r"Unable to find a destination": "Reconnect the device, unlock it, and trust this computer.",
    r"Developer Mode": "On the phone, turn on Settings > Privacy & Security > Developer Mode.",
    r"is locked|Unlock .{1,60} to Continue": "Unlock the phone.",
    r"not (been explicitly )?trusted|Untrusted Developer": TRUST,
    r"No Accounts?\b|No signing certificate|Unable to log in": SIGN_IN,
    r"requires a development team": "Call driver_setup with team.",
    r"not signed|provisioning profile|No profiles for|isn't registered|0xe80080": REGISTER,
    r"requires Xcode|future Xcode|newer version of Xcode": UPDATE_XCODE,
}
_ERROR_LINE = re.compile(r"^.*\b(?:error|failed)\b.*$", re.MULTILINE | re.IGNORECASE)
logger = logging.getLogger(__name__)


class _Stored(msgspec.Struct, frozen=True, kw_only=True):
    version: Literal[1] = 1


class _Built(_Stored, frozen=True):
    options: list[str]


class _Signing(_Stored, frozen=True):
    team: str


S = TypeVar("S", bound=_Stored)


def diagnosis(output: str) -> tuple[str, str]:
    """The line of xcodebuild's output that matters, and what to do about it."""
    logger.debug("xcodebuild failed at WebDriverAgent, and printed:\n%s", output)
    for symptom, advice in _SYMPTOMS.items():
        if found := re.search(f"^.*(?:{symptom}).*$", _tail(output), re.MULTILINE | re.IGNORECASE):
            return excerpt(found[0]), advice
    errors = _ERROR_LINE.findall(_tail(output))
    said = excerpt(errors[0] if errors else output[-300:]) or "it gave no reason."
    return said, "Call driver_setup with force true, or open the project in Xcode to see why."


def _tail(output: str) -> str:
    """Without the compiler's command lines, which are long and full of alarming words."""
    return "\n".join(line for line in output.splitlines()[-200:] if len(line) < 1000)


class WdaTools:
    """What building and running it takes."""

    def __init__(self, host: Host) -> None:
        settings, system = host.settings, [Path("/usr/bin")]
        self.host = host
        self.project = sought_project(settings)
        self.xcodebuild = Xcode(host).xcodebuild
        self.iproxy = Sought(program("iproxy", "Run `brew install libusbmuxd`.", settings))
        self._security = Sought(program("security", "", settings, last=system))

    async def teams(self) -> list[str]:
        """Those for which the keychain holds a development certificate."""
        pem = ""
        with suppress(NotInstalledError):
            find = [str(await self._security.require()), "find-certificate", "-a", "-p", "-c"]
            for name in ("Apple Development", "iPhone Developer"):
                pem += (await self.host.processes.run([*find, name])).stdout
        return signing_teams(pem)


class WdaBuild:
    def __init__(self, tools: WdaTools, udid: str, *, phone: bool) -> None:
        self.tools = tools
        self.udid = udid
        self.phone = phone
        self.folder = tools.host.settings.state_dir / "wda" / safe_name(udid)
        self.under_way = False
        self._stamp = self.folder / "built.json"
        self._chosen_team = self.folder.with_suffix(".json")
        self._team_on_trial: str | None = None

    async def require(self) -> None:
        await self.tools.project.require()
        await self.tools.xcodebuild.require()
        if self.phone:
            await self.tools.iproxy.require()

    async def team(self) -> str | None:
        """A simulator needs none. With several to choose from, the choice is the user's."""
        if not self.phone:
            return None
        if team := await self._chosen() or self.tools.host.settings.wda_team:
            return team
        teams = await self.tools.teams()
        if len(teams) == 1:
            return teams[0]
        choose = "Call driver_setup with team, or set PODIUM_WDA_TEAM."
        raise UndeliveredError(
            Code.UNSUPPORTED,
            f"WebDriverAgent must be signed for a phone, and this Mac has {len(teams)} signing "
            f"teams{': ' if teams else ''}{', '.join(teams)}.",
            choose if teams else f"{SIGN_IN} {choose}",
        )

    async def choose_team(self, team: str) -> bool:
        """Returns whether that is news. It is remembered once a build with it has succeeded."""
        before = await self._chosen()
        self._team_on_trial = team
        return team != before

    async def discard(self) -> None:
        await offload(lambda: shutil.rmtree(self.folder, ignore_errors=True), owner=self.udid)

    async def distrust(self) -> None:
        """Has the next start build again: a profile expires, and Xcode is updated."""
        await offload(lambda: self._stamp.unlink(missing_ok=True))

    async def built(self) -> list[str]:
        """Builds unless that was done before, and returns the command that runs the result."""
        xcodebuild = str(await self.tools.xcodebuild.require())
        on_trial, options = self._team_on_trial, await self._options()
        if await _recall(self._stamp, _Built) != _Built(options):
            self.under_way = True
            try:
                await self.distrust()  # a build that fails may spoil the one before
                await self._build([xcodebuild, "build-for-testing", *options])
            except PodiumError:
                if self._team_on_trial == on_trial:
                    self._team_on_trial = None
                raise
            finally:
                self.under_way = False
            await _store(self._stamp, _Built(options))
        if on_trial:
            await _store(self._chosen_team, _Signing(on_trial))
        return [xcodebuild, "test-without-building", *options]

    async def _chosen(self) -> str | None:
        remembered = await _recall(self._chosen_team, _Signing)
        return self._team_on_trial or (remembered.team if remembered else None)

    async def _options(self) -> list[str]:
        options = [
            *("-project", str(await self.tools.project.require())),
            *("-scheme", "WebDriverAgentRunner"),
            *("-destination", f"id={self.udid}"),
            *("-derivedDataPath", str(self.folder)),
        ]
        if team := await self.team():
            options += [
                "-allowProvisioningUpdates",
                f"DEVELOPMENT_TEAM={team}",
                "CODE_SIGN_IDENTITY=Apple Development",
                # The project's own bundle id belongs to another team.
                f"PRODUCT_BUNDLE_IDENTIFIER=dev.podium.{team.lower()}.WebDriverAgentRunner",
            ]
        return options

    async def _build(self, argv: list[str]) -> None:
        try:
            done = await self.tools.host.processes.run(argv, timeout=_BUILD_LIMIT_S)
        except PodiumError as error:
            raise UndeliveredError(Code.UNSUPPORTED, error.message, error.remediation) from None
        if done.status:
            said, advice = diagnosis(f"{done.stdout}\n{done.stderr}")
            message = f"WebDriverAgent did not build for {self.udid}: {said}"
            raise UndeliveredError(Code.UNSUPPORTED, message, advice)
        logger.debug("xcodebuild built WebDriverAgent, and printed:\n%s", done.output)


async def _recall(path: Path, kind: type[S]) -> S | None:
    try:
        return msgspec.json.decode(await offload(path.read_bytes), type=kind)
    except (OSError, msgspec.DecodeError, UnicodeError):
        return None


async def _store(path: Path, record: _Stored) -> None:
    await offload(lambda: write_atomically(path, msgspec.json.encode(record)))
