"""Running Maestro's flows, and saved ones. What runs them loads on first use."""

from podium_actors.runtime.threads import preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, Toolset
from podium_actors.tools.flow_forms import USUAL_FLOW_MS, FlowsRun, RunFlow

__all__ = ["USUAL_FLOW_MS", "tools"]

tools = Toolset("flows")


@tools.tool(Effect.ACTS)
async def run_flow(args: RunFlow, ctx: Context) -> FlowsRun:
    """Runs Maestro flows (one of yaml, files, dir), or a saved one by name. dryRun only checks."""
    await preload("podium_actors.tools.flow_running")
    from podium_actors.tools import flow_running  # noqa: PLC0415 - start-up is timed

    return await flow_running.run_flow(args, ctx)
