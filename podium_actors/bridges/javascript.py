"""A flow's scripts, on QuickJS in a child process.

The engine's own time limit does not reach into its built-in functions, and only a process can be
ended from outside.
"""

import asyncio
import json
import sys
from collections import deque
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.formats.json_file import MAX_NESTING
from podium_actors.runtime.processes import Child, Processes

CPU_LIMIT_S = 2
MEMORY_LIMIT_MB = 64
MAX_REPLY = 1_000_000
_WAIT_LIMIT_S = 20.0  # on a loaded machine, and where there is no CPU timer
KEPT_LINES = 100
_WORKER = Path(__file__).with_name("javascript_worker.py")


class EngineLostError(PodiumError):
    """A script went over a limit, and what earlier ones left is gone with it."""


class JavaScript:
    """One flow's engine, which starts on first use."""

    def __init__(self, processes: Processes) -> None:
        self.output: dict[str, Any] = {}  # the scripts' `output`, as far as it is JSON
        self.logged: deque[str] = deque(maxlen=KEPT_LINES)
        self._processes = processes
        self._child: Child | None = None

    async def evaluate(
        self, script: str, env: Mapping[str, str], facts: Mapping[str, str | None]
    ) -> str:
        """The value of its last statement as text. `facts` go into the `maestro` object."""
        if self._child is None:
            limits = map(str, (CPU_LIMIT_S, MEMORY_LIMIT_MB, MAX_REPLY))
            argv = [sys.executable, "-P", str(_WORKER), *limits]
            self._child = await self._processes.start(argv, converse=True, cap=8 * MAX_REPLY)
        request = json.dumps({"script": script, "env": env, "facts": facts, "depth": MAX_NESTING})
        try:
            line = await asyncio.wait_for(self._child.ask(request.encode()), _WAIT_LIMIT_S)
        except TimeoutError:
            line = None
        if line is None:
            raise await self._lost(self._child)
        reply = json.loads(line)
        self.logged += reply["logged"]
        self.output = reply.get("output", self.output)
        if "error" not in reply:
            return str(reply["value"])
        if reply["error"] == "InternalError: out of memory":
            raise _over(f"used over {MEMORY_LIMIT_MB} MB")
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"The script threw {excerpt(reply['error'])}",
            "Correct the script, or pass the variables that it needs in env.",
        )

    async def close(self) -> None:
        if self._child:
            await self._child.end(grace_s=0.2)

    async def _lost(self, child: Child) -> EngineLostError:
        await self.close()
        if said := child.completed.stderr.strip():
            return EngineLostError(
                Code.TOOLCHAIN_MISSING,
                f"The JavaScript engine failed: {excerpt(said.splitlines()[-1])}",
                "Install podium-actors again, which brings quickjs-ng.",
            )
        return _over(f"ran for over {CPU_LIMIT_S} s")


def _over(what: str) -> EngineLostError:
    return EngineLostError(
        Code.COMMAND_FAILED,
        f"The script {what}, and was stopped.",
        "Look for a loop that never ends. To wait for the app, use extendedWaitUntil.",
    )
