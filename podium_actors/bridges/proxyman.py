"""Proxyman's command line, for the one thing that we ask of it: its session as HAR."""

import tempfile
from pathlib import Path

from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.har_files import load_har
from podium_actors.runtime.host import Host
from podium_actors.runtime.programs import named_by, program
from podium_actors.runtime.threads import offload

_VARIABLE = "PROXYMAN_CLI_PATH"
_INSTALL = f"Install Proxyman (macOS), or set {_VARIABLE}; or use traffic proxy, which is free."
_HOME = Path("/Applications/Proxyman.app/Contents/MacOS")


async def export(host: Host, deadline: Deadline) -> list[Exchange]:
    """All that it has ever seen, from every client.

    Its `--domains` takes whole hosts only, and would leave out subdomains and other ports.
    """
    usual = program("proxyman-cli", _INSTALL, host.settings, last=[_HOME])
    path = await offload(named_by(host.settings.environ.get(_VARIABLE), _VARIABLE, usual).require)
    folder = await offload(lambda: tempfile.TemporaryDirectory(prefix="podium-proxyman-"))
    try:
        file = Path(folder.name, "export.har")
        argv: list[str | Path] = [path, "export-log", "-m", "all", "-o", file, "--format", "har"]
        done = await host.processes.run(argv, timeout=deadline.remaining)
        if done.status:
            raise PodiumError(
                Code.COMMAND_FAILED,
                f"Proxyman did not export its traffic: {excerpt(done.output)}",
                "Start Proxyman 5.20 or later, and check that it is recording.",
            )
        # With nothing to export it writes no file.
        return await offload(lambda: load_har(file) if file.exists() else [], owner="traffic")
    finally:
        await offload(folder.cleanup)
