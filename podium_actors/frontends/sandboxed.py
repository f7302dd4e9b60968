"""Stand-in phones for `--sandbox` and the demo. The server finds them as it would real ones."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from podium_actors.sandbox import USUAL_PROGRAMS, SandboxProcess

# Each of these would lead past the stand-ins, to a real device or program.
_REAL_THINGS = (
    "ANDROID_SERIAL",
    "MAESTRO_BIN",
    "PODIUM_MAESTRO_BIN",
    "PODIUM_MOBILECLI",
    "PODIUM_WDA_TEAM",
    "PODIUM_WDA_URL",
    "PODIUM_WDA_URLS",
    "PODIUM_WEBKIT_PROXY_URL",
)


@contextmanager
def sandbox_environment(
    android: int, simulators: int = 0, *, modelled: bool = False
) -> Iterator[tuple[SandboxProcess, dict[str, str]]]:
    """The sandbox, and the environment of a server that sees it and no real device."""
    # The stand-in Xcode comes even with no simulators, so that it hides a real one.
    programs = USUAL_PROGRAMS | {"maestro", "mobilecli"}
    with SandboxProcess(
        android, simulators=simulators, ios_programs=programs, modelled=modelled
    ) as sandbox:
        state = {"PODIUM_STATE_DIR": str(Path(sandbox.env["HOME"], "podium-actors"))}
        ours = {name: value for name, value in os.environ.items() if name not in _REAL_THINGS}
        project = {"PODIUM_WDA_PROJECT": str(sandbox.wda_project)}
        yield sandbox, {**state, **ours, **sandbox.env, **project}
