"""Getting a device's driver ready ahead of the first call that needs it."""

import asyncio
import re

from pydantic import Field

from podium_actors.automation.saved.project import load_project
from podium_actors.automation.steps import MAX_TIMEOUT_MS
from podium_actors.bridges import wda_checkout
from podium_actors.bridges.wda_build import MANUAL_STEPS
from podium_actors.devices.device import Device
from podium_actors.devices.ios.wda_ui import WdaUi
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.settings import Settings
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, OnDevice, Result, Toolset

_NEWS_S = 5.0
_TEAM = "^[A-Z0-9]{10}$"
tools = Toolset("device")


class Setup(OnDevice):
    team: str | None = Field(None, pattern=_TEAM, description="Apple team id")
    force: bool = Field(default=False, description="Build afresh")
    fetch: bool = Field(default=False, description="Download its source from GitHub")
    timeout_ms: int = Field(50_000, ge=100, le=MAX_TIMEOUT_MS)

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        return self.timeout_ms / 1000


class SetUp(Result):
    udid: str
    ready: bool
    team: str | None = None
    build_folder: str | None = None
    manual_steps: list[str]
    next: list[str] | None = None


@tools.tool(Effect.SETS)
async def driver_setup(args: Setup, ctx: Context) -> SetUp:
    """Builds, signs and starts WebDriverAgent for an iOS device, and lists the manual steps left.

    If ready is false it is still building: call again.
    """
    wanted = args.team or await _team_of_the_project(ctx.host.settings)
    replaced = args.fetch and await _fetch(_agent_of((await ctx.observe(args.udid)).device))
    async with ctx.operate(args.udid) as operator:
        wda = _agent_of(operator.device)
        build = wda.build
        team = await _prepare(wda, wanted, force=args.force or replaced)
    ready = await _comes_up(wda, ctx)
    return SetUp(
        status="ok" if ready else "needs_retry",
        udid=args.udid,
        ready=ready,
        team=team,
        build_folder=str(build.folder) if build else None,
        # That it answers is the only proof that they were all done.
        manual_steps=list(MANUAL_STEPS) if team and not ready else [],
        next=None if ready else ["It is still starting. Call driver_setup again, without force."],
    )


async def _team_of_the_project(settings: Settings) -> str | None:
    """PODIUM_WDA_TEAM is about this machine, so it wins over a file that a team shares."""
    if settings.wda_team:
        return None
    project = await load_project(settings)
    if (team := project.config.wda.team_id) and not re.fullmatch(_TEAM, team):
        raise invalid(
            f"wda.team_id in {project.config_path} is not ten capitals and digits.",
            "Give the OU of your development certificate, or leave it blank.",
        )
    return team or None


def _agent_of(device: Device) -> WdaUi:
    for backend in device.driver.touch.in_order:
        if isinstance(backend, WdaUi):
            return backend
    raise PodiumError(
        Code.UNSUPPORTED,
        f"{device.id} does not use WebDriverAgent.",
        "Android needs no set-up. For iOS, unset PODIUM_DISABLE_NATIVE.",
    )


async def _fetch(wda: WdaUi) -> bool:
    """Whether that takes the place of another copy. An agent that the user runs needs none."""
    if wda.build is None:
        return False
    project = wda.build.tools.project
    before = await project.find()
    await wda_checkout.fetch(wda.build.tools.host)
    return before not in (None, await project.find())


async def _prepare(wda: WdaUi, team: str | None, *, force: bool) -> str | None:
    """Forgets earlier failures, which the user may have put right. Returns the signing team."""
    wda.link.forgive()
    if (build := wda.build) is None:
        return None
    tools_needed = (build.tools.project, build.tools.xcodebuild, build.tools.iproxy)
    await asyncio.gather(*(tool.find() for tool in tools_needed))
    await build.require()
    changed = bool(team and build.phone and await build.choose_team(team))
    if force or changed:
        await wda.link.restart()
    if force:
        await build.discard()
    return await build.team()


async def _comes_up(wda: WdaUi, ctx: Context) -> bool:
    """The build belongs to the link, so it goes on when this call ends."""
    while not ctx.deadline.passed:
        try:
            await asyncio.wait_for(wda.ready(), min(_NEWS_S, ctx.deadline.remaining))
        except TimeoutError:
            ctx.progress(f"WebDriverAgent is starting on {wda.udid}")
        else:
            return True
    return False
