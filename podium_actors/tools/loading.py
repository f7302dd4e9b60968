"""From a call's arguments to checked flows. It is loaded on first use."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from podium_actors.automation.confinement import confine_path
from podium_actors.automation.runs import playing  # noqa: F401 - whoever loads a flow plays it
from podium_actors.automation.runs.trace import masking
from podium_actors.automation.saved.compiler import Compiler
from podium_actors.automation.saved.project import load_project
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context

T = TypeVar("T")


async def compiler_for(
    ctx: Context,
    project: str | None,
    env: Mapping[str, str] | None,
    *,
    flows_dir: str | None = None,
    bundle_id: str | None = None,
) -> Compiler:
    found = await load_project(ctx.host.settings, project)
    folder = user_path(flows_dir) if flows_dir else found.flows_dir
    if found.config.paths.flows_dir != "flows":  # a caller can set it, with the project tool
        await confine_path(folder, ctx.host.settings)
    return Compiler(found, env, flows_dir=folder, bundle_id=bundle_id)


async def compiled(compiler: Compiler, work: Callable[[], T]) -> T:
    """Raises for any mistake, and for all the variables that have no value at once."""
    with masking(compiler.mask):
        done = await offload(work, owner="flows")
    compiler.require_values()
    return done
