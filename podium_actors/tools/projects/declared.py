"""A project's configuration, saved flows and waypoints."""

from podium_actors.runtime.threads import preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, Toolset
from podium_actors.tools.projects.forms import Configured, FlowStore, OfProject, Stored

tools = Toolset("projects")


@tools.tool(Effect.ACTS)
async def flow_store(args: FlowStore, ctx: Context) -> Stored:
    """Saved flows: save steps (with {{ variables }}, {flow:name}) or yaml; run_flow runs a name.

    Waypoints: mark keeps the screen with the steps since app_launch, or given ones; goto returns.
    segment names a compiled capture_session.
    """
    await preload("podium_actors.tools.projects.storing")
    from podium_actors.tools.projects import storing  # noqa: PLC0415 - start-up is timed

    return await storing.flow_store(args, ctx)


@tools.tool(Effect.ACTS)
async def project(args: OfProject, ctx: Context) -> Configured:
    """Makes a folder a project for saved flows, or gets or sets a dotted key of its config."""
    await preload("podium_actors.tools.projects.configuring")
    from podium_actors.tools.projects import configuring  # noqa: PLC0415 - start-up is timed

    return await configuring.configure(args, ctx)
