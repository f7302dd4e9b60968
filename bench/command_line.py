"""A warm `podium-actors tap`, as a whole process, against the start of a bare Python."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from android import phones
from figures import Figure
from rig import Tally

ROUNDS = 60
COMMAND = str(Path(sys.executable).with_name("podium-actors"))


def _run_ms(command: list[str], env: dict[str, str]) -> float:
    began = time.perf_counter()
    subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
    return (time.perf_counter() - began) * 1000


async def warm_tap() -> list[Figure]:
    tap, bare = [COMMAND, "tap", "Count"], [sys.executable, "-c", "pass"]
    with phones(1, modelled=False) as sandbox, tempfile.TemporaryDirectory() as state:
        env = {k: v for k, v in os.environ.items() if not k.startswith(("PODIUM_", "ANDROID_"))}
        env.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        env |= {"PODIUM_STATE_DIR": state, "XDG_RUNTIME_DIR": state, **sandbox.env}
        try:
            cold = _run_ms(tap, env)
            pairs = [(_run_ms(tap, env), _run_ms(bare, env)) for _ in range(ROUNDS)]
        finally:
            _run_ms([COMMAND, "daemon", "stop"], env)
        Tally(sandbox).expect(0, ROUNDS + 1, *sandbox.ids)
    ours, python = map(statistics.median, zip(*pairs, strict=True))
    # Each run is compared with its neighbour, since the machine's speed drifts.
    ratio = statistics.median(one / other for one, other in pairs)
    basis = {"ours ms": ours, "Python ms": python, "first tap ms": cold}
    return [Figure("Warm command-line tap / bare Python", ratio, at_most=5, basis=basis)]
