"""One flow on many devices, and one script across several."""

from podium_actors.runtime.threads import preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, Toolset
from podium_actors.tools.runs.forms import Played, RunMatrix, RunScenario, Table

tools = Toolset("runs")


@tools.tool(Effect.ACTS)
async def run_matrix(args: RunMatrix, ctx: Context) -> Table:
    """Runs steps (as run_steps), saved flows or Maestro files on all udids at once.

    One table shows where they differ. shard shares the work out instead. axes, such as
    {"appearance":["light","dark"]}, runs each mix of device_set conditions, audits, restores.
    In a lab a udid may pick: "platform=android,version=14,label=x".
    """
    await preload("podium_actors.tools.runs.running")
    from podium_actors.tools.runs import running  # noqa: PLC0415 - start-up is timed

    return await running.matrix(args, ctx)


@tools.tool(Effect.ACTS)
async def run_scenario(args: RunScenario, ctx: Context) -> Played:
    """Runs steps (as run_steps) across devices; each has on: a name.

    {parallel:[steps]} runs devices at once. {action:"read",on,target,pattern?,as:"x"} takes a text
    for {{ x }} in later steps.
    """
    await preload("podium_actors.tools.runs.running")
    from podium_actors.tools.runs import running  # noqa: PLC0415 - start-up is timed

    return await running.scenario(args, ctx)
