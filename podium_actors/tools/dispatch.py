"""The one way into a tool: validation, deadline, supervision, and the shape of the answer."""

import difflib
import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import msgspec

from podium_actors.automation.confinement import confine
from podium_actors.devices.sources import Progress
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.media.images import Picture
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.working_folder import from_here
from podium_actors.tools.background import summary
from podium_actors.tools.calls import CallInfo, Run
from podium_actors.tools.catalogue import TOOLS
from podium_actors.tools.context import Context, Services
from podium_actors.tools.declaration import Arguments, Backgroundable, Result, Tool
from podium_actors.tools.defaults import with_defaults
from podium_actors.tools.tasks import Task
from podium_actors.tools.validation import validate
from podium_actors.ui.text import quoted

if TYPE_CHECKING:
    from podium_actors.tools.lab.lab import Route

# The waits inside a call end first, because they can say what they were waiting for.
_BACKSTOP_S = 1.5
logger = logging.getLogger(__name__)


def _unheard(_: str) -> None:
    pass


class Call(msgspec.Struct, frozen=True):
    tool: str
    arguments: Mapping[str, Any]
    progress: Progress = _unheard
    deadline: Deadline | None = None  # of one that began on another machine


class Answer(msgspec.Struct, frozen=True):
    payload: Mapping[str, Any]
    is_error: bool = False
    picture: Picture | None = None
    text: str | None = None  # the payload for a reader, where that is not its JSON


class _Work(msgspec.Struct, frozen=True):
    tool: Tool
    arguments: Arguments
    info: CallInfo
    deadline: Deadline | None
    route: "Route | None"


async def dispatch(call: Call, services: Services) -> Answer:
    """Never raises: every failure is an answer."""
    try:
        result = await _run(_tool(call.tool, services), call, services)
    except PodiumError as error:
        return Answer(_envelope(error, services), is_error=True)
    return Answer(result.as_json(), picture=result.picture(), text=result.plain_text())


def _envelope(error: PodiumError, services: Services) -> dict[str, Any]:
    """With podium's `suggestedTool`: the first that the remedy names, if it is offered."""
    envelope: dict[str, Any] = error.envelope()
    named = re.findall(r"(?<![\w/.])[a-z]+(?:_[a-z0-9]+)+(?![\w/])", error.remediation)
    if tool := next((name for name in named if name in services.tools), None):
        envelope["error"]["suggestedTool"] = tool
    return envelope


def _tool(name: str, services: Services) -> Tool:
    if tool := services.tools.get(name):
        return tool
    if tool := TOOLS.get(name):
        raise PodiumError(
            Code.UNKNOWN_TOOL,
            f"{name} is not in the {services.host.settings.profile} profile.",
            f"Start the server with PODIUM_TOOLSETS={tool.toolset}, or PODIUM_PROFILE=full.",
        )
    close = difflib.get_close_matches(name[:60], services.tools, n=1)
    raise PodiumError(
        Code.UNKNOWN_TOOL,
        f"There is no tool {quoted(name)}.",
        f"Did you mean {close[0]}?" if close else "Take a name from tools/list.",
    )


async def _run(tool: Tool, call: Call, services: Services) -> Result:
    given = await with_defaults(tool, call.arguments, services.host.settings)
    arguments = validate(tool, given)
    several = getattr(arguments, "device_ids", ())
    info = CallInfo.begin(tool.name, getattr(arguments, "udid", None), several)
    route = await services.lab.route(tool, given, arguments) if services.lab else None
    work = _Work(route.tool if route else tool, arguments, info, call.deadline, route)
    if isinstance(arguments, Backgroundable) and arguments.background:
        return _in_background(work, services)
    return await _supervised(partial(_handle, work), work, call.progress, services)


def _in_background(work: _Work, services: Services) -> Result:
    task = Task(work.info)
    if work.route and work.route.host:
        task.id = f"{work.route.host}/{task.id}"

    async def handle(context: Context) -> Result:
        task.idle.clear()
        try:
            return await _handle(work, context)
        finally:
            task.idle.set()

    async def answer() -> Mapping[str, Any]:
        return (await _supervised(handle, work, task.note, services)).as_json()

    services.tasks.start(task, answer)
    report = summary(task)
    report.next = ["Call task_status with this taskId and a waitMs. server_cleanup cancels it."]
    return report


async def _supervised(
    handle: Callable[[Context], Awaitable[Result]],
    work: _Work,
    progress: Progress,
    services: Services,
) -> Result:
    default_s = services.host.settings.timeout_ms / 1000
    arguments, info = work.arguments, work.info
    deadline = work.deadline or Deadline.after(arguments.time_limit_s(default_s))
    context = Context(services, str(info), deadline, progress)
    spare_s = work.route.spare_s if work.route else _BACKSTOP_S
    backstop = deadline.plus(arguments.overtime_s(default_s) + spare_s)
    return await services.calls.ask(Run(info, from_here(partial(handle, context))), backstop)


async def _handle(work: _Work, context: Context) -> Result:
    tool, arguments = work.tool, work.arguments
    try:
        await confine(arguments, context.host.settings)
        return await tool.handler(arguments, context)
    except PodiumError:
        raise
    except Exception as error:
        # The arguments and the error's text stay out of the result: either may hold a secret.
        logger.exception("%s failed", context.call_name)
        raise PodiumError(
            Code.INTERNAL,
            f"{tool.name} failed with {type(error).__name__}, which is a bug in podium-actors.",
            "Report it with the server's stderr. Look at the device before you repeat it.",
        ) from error
