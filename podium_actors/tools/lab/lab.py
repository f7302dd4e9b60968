"""Which calls go to the lab. The client loads, and connects, when the first one does."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from podium_actors.automation.confinement import confine
from podium_actors.automation.saved.project import load_project
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.threads import preload
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import TOOLS
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Result, Tool
from podium_actors.tools.lab.names import ROUTING_KEYS, is_a_pick, split
from podium_actors.tools.runs.forms import RunMatrix, RunScenario
from podium_actors.tools.validation import validate
from podium_actors.ui.text import quoted

if TYPE_CHECKING:
    from podium_actors.tools.lab.caller import Caller

_SPARE_S = 3600.0  # for files on their way


@dataclass(frozen=True)
class Route:
    tool: Tool  # with a handler that goes to the lab
    host: str | None  # None for a call that spans hosts
    spare_s: float  # the handler keeps its own time, since only it knows what may have happened


class Lab:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._caller: Caller | None = None

    def owns(self, udid: str) -> bool:
        return split(udid) is not None

    async def route(self, tool: Tool, given: Mapping[str, Any], args: Arguments) -> Route | None:
        """None for a call that is this machine's."""
        if isinstance(args, RunMatrix | RunScenario):
            spread = any(self.owns(udid) or is_a_pick(udid) for udid in args.device_ids)
            if not spread or given.get("cursor"):
                return None
            return Route(replace(tool, handler=self._spread), None, _SPARE_S)
        if _stays_here(tool, given):
            return None
        if _may_take_the_projects_device(tool, given):
            await confine(args, self._settings)
            project = await load_project(self._settings, given.get("project"))
            given = {**given, "udid": project.config.udid}
        if not (found := next(filter(None, (split(given.get(k)) for k in ROUTING_KEYS)), None)):
            return None

        async def forward(args: Arguments, ctx: Context) -> Result:
            return await (await self.caller()).forward(found[0], tool, given, args, ctx)

        return Route(replace(tool, handler=forward), found[0], _SPARE_S)

    async def call(self, name: str, given: Mapping[str, Any], ctx: Context) -> Result:
        """A part of another call, on the lab's device `udid`."""
        host, tool = given["udid"].partition("/")[0], TOOLS[name]
        return await (await self.caller()).forward(host, tool, given, validate(tool, given), ctx)

    async def survey(self, deadline: Deadline) -> dict[str, list[DeviceInfo] | PodiumError]:
        """By host. A lab that cannot be reached hides none of this machine's devices."""
        try:
            return await (await self.caller()).survey(deadline)
        except PodiumError as error:
            return {"lab": error}

    async def describe(self, udid: str, deadline: Deadline) -> DeviceInfo:
        listed = await (await self.caller()).devices_of(udid.partition("/")[0], deadline)
        if not (info := next((info for info in listed if info.udid == udid), None)):
            message = f"No device has the id {quoted(udid)}."
            raise PodiumError(Code.DEVICE_NOT_FOUND, message, "Take a udid from device_list.")
        if info.remedy:
            raise PodiumError(Code.DEVICE_UNAVAILABLE, f"{udid} is {info.state}.", info.remedy)
        return info

    async def caller(self) -> "Caller":
        if not self._caller:
            require_client()
            await preload("podium_actors.tools.lab.caller")
            from podium_actors.tools.lab.caller import Caller  # noqa: PLC0415 - start-up is timed

            self._caller = self._caller or Caller(self._settings)
        return self._caller

    async def close(self) -> None:
        if self._caller:
            await self._caller.close()

    async def _spread(self, args: RunMatrix | RunScenario, ctx: Context) -> Result:
        await preload("podium_actors.automation.runs.junit")
        from podium_actors.automation.runs.junit import report_pending  # noqa: PLC0415 - as above

        name = "run_matrix" if isinstance(args, RunMatrix) else "run_scenario"
        async with report_pending(name, args.junit):
            return await self._run(args, ctx)

    async def _run(self, args: RunMatrix | RunScenario, ctx: Context) -> Result:
        caller = await self.caller()
        await preload("podium_actors.tools.lab.matrix")
        await preload("podium_actors.tools.lab.scenario")
        from podium_actors.tools.lab import matrix, scenario  # noqa: PLC0415 - as above

        if isinstance(args, RunMatrix):
            return await matrix.spread(args, ctx, caller)
        return await scenario.spread(args, ctx, caller)


def require_client() -> None:
    if not (find_spec("nats") and find_spec("nkeys")):
        raise PodiumError(
            Code.TOOLCHAIN_MISSING,
            "A lab needs the NATS client, which is not installed.",
            "pip install 'podium-actors[fleet]'",
        )


def takes_a_device(tool: Tool) -> bool:
    """Workers run no other, so no caller has one build a project or change its files."""
    return not tool.arguments.model_fields.keys().isdisjoint(("udid", "session_id"))


def _stays_here(tool: Tool, given: Mapping[str, Any]) -> bool:
    if tool.name == "flow_store":
        return given.get("action") not in ("mark", "goto")
    if tool.name == "run_flow":
        return bool(given.get("dryRun"))
    return not takes_a_device(tool) or given.get("taskId") is not None


def _may_take_the_projects_device(tool: Tool, given: Mapping[str, Any]) -> bool:
    return tool.name in ("run_flow", "flow_store") and not any(map(given.get, ROUTING_KEYS))
