"""Running Maestro's flows, and saved ones. What runs them loads on first use."""

import re
from pathlib import Path

from podium_actors.errors import PodiumError
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload, preload
from podium_actors.runtime.user_files import read_text
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, Toolset
from podium_actors.tools.flows.forms import FlowsRun, RunFlow

_FEATURE = re.compile(r"""\bappBundleId["']? *:""")
_FLOW = re.compile(r"""^["']?(?:appId|url)["']? *:""", re.MULTILINE)

tools = Toolset("flows")


def _text_of(path: Path) -> str:
    try:
        return read_text(path)
    except PodiumError:
        return ""  # loading it as a flow says what is wrong


@tools.tool(Effect.ACTS)
async def run_flow(args: RunFlow, ctx: Context) -> FlowsRun:
    """Runs Maestro flows (one of yaml, files, dir), a feature spec, or a saved flow by name.

    dryRun only checks.
    """
    path = user_path(args.files[0]) if args.files and len(args.files) == 1 else None
    text = await offload(lambda: _text_of(path), owner="flows") if path else args.yaml or ""
    if _FEATURE.search(text) and not _FLOW.search(text) and not args.cursor:
        await preload("podium_actors.tools.flows.features")
        from podium_actors.tools.flows.features import run_feature  # noqa: PLC0415 - seldom needed

        return await run_feature(text, path, args, ctx)
    await preload("podium_actors.tools.flows.running")
    from podium_actors.tools.flows import running as flow_running  # noqa: PLC0415 - start-up is timed

    return await flow_running.run_flow(args, ctx)
