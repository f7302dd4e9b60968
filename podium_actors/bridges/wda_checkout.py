"""Where WebDriverAgent's source is: the user's own, one fetched at their request, or Appium's."""

import tempfile
from pathlib import Path

from podium_actors.errors import Code, PodiumError, excerpt, invalid
from podium_actors.runtime.files import explained
from podium_actors.runtime.host import Host
from podium_actors.runtime.programs import Program, Sought, program
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings

PROJECT = "WebDriverAgent.xcodeproj"
REPOSITORY, RELEASE = "https://github.com/appium/WebDriverAgent", "v16.7.0"
_CLONE_IT = f"`git clone {REPOSITORY}` and set PODIUM_WDA_PROJECT to that folder."
GET_WDA = f"Call driver_setup with fetch true, which downloads it, or run {_CLONE_IT}"

_CLONE_LIMIT_S = 600.0  # the caller's deadline ends it sooner
_IN_APPIUM = "node_modules/appium-xcuitest-driver/node_modules/appium-webdriveragent"


class _Checkout(Program, frozen=True):
    def find(self) -> Path | None:
        found = (p if p.suffix.lower() == ".xcodeproj" else p / PROJECT for p in self.places)
        return next((path for path in found if path.is_dir()), None)


def sought_project(settings: Settings) -> Sought:
    if chosen := settings.wda_project:
        advice = f"Correct or unset PODIUM_WDA_PROJECT. To get a copy, run {_CLONE_IT}"
        checkout = _Checkout(PROJECT, advice, [chosen.expanduser().absolute()])
        return Sought(checkout, f"WebDriverAgent (at {chosen})")
    appium = Path(settings.environ.get("APPIUM_HOME") or settings.home / ".appium")
    usual = [_fetched(settings), appium / _IN_APPIUM, appium / "node_modules/appium-webdriveragent"]
    return Sought(_Checkout(PROJECT, GET_WDA, usual), "WebDriverAgent")


async def fetch(host: Host) -> None:
    """Unless that was done before. The folder appears whole or not at all."""
    if host.settings.wda_project:
        raise invalid(
            "PODIUM_WDA_PROJECT names the WebDriverAgent to build, so none was fetched.",
            "Leave fetch out, or unset that variable.",
        )
    folder = _fetched(host.settings)
    if await offload((folder / PROJECT).is_dir):
        return
    with explained("write", folder):
        await offload(lambda: folder.parent.mkdir(parents=True, exist_ok=True))
        beside = await offload(lambda: tempfile.TemporaryDirectory(dir=folder.parent))
        try:
            await _clone(host, draft := Path(beside.name, folder.name))
            await offload(lambda: _put_in_place(draft, folder))
        finally:
            await offload(beside.cleanup)


def _fetched(settings: Settings) -> Path:
    return settings.state_dir / "wda-source" / RELEASE


async def _clone(host: Host, folder: Path) -> None:
    git = program("git", "Run `xcode-select --install`.", host.settings, last=[Path("/usr/bin")])
    clone = ["clone", "--quiet", "--depth", "1", "--branch", RELEASE, REPOSITORY]
    done = await host.processes.run(
        [await offload(git.require), *clone, folder],
        timeout=_CLONE_LIMIT_S,
        env={"GIT_TERMINAL_PROMPT": "0"},
    )
    if done.status or not await offload((folder / PROJECT).is_dir):
        said = excerpt(done.output) if done.status else f"it holds no {PROJECT}."
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"WebDriverAgent {RELEASE} could not be fetched: {said}",
            f"Check the network and try again, or run {_CLONE_IT}",
        )


def _put_in_place(draft: Path, folder: Path) -> None:
    try:
        draft.rename(folder)
    except OSError:
        if not (folder / PROJECT).is_dir():  # else another call was quicker
            raise
