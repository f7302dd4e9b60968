"""Stand-in phones for `--sandbox` and the demo. The server finds them as it would real ones."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from podium_actors.sandbox import SandboxProcess


@contextmanager
def sandbox_environment(
    android: int, *, modelled: bool = False
) -> Iterator[tuple[SandboxProcess, dict[str, str]]]:
    """The sandbox, and the environment of a server that sees it and no real device."""
    with SandboxProcess(android, modelled=modelled) as sandbox:
        state = {"PODIUM_STATE_DIR": str(Path(sandbox.env["HOME"], "podium-actors"))}
        environ = {**state, **os.environ, **sandbox.env}
        environ.pop("ANDROID_SERIAL", None)
        yield sandbox, environ
