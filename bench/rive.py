"""Analysing the largest Rive sample, against only loading it in Rive's runtime under Node."""

import asyncio
import json
import runpy
import shutil
import statistics
import sys
import time
from pathlib import Path

from figures import Figure

from podium_actors.formats.rive.advisor import advise_rive
from podium_actors.formats.rive.reader import read_rive

ROOT = Path(__file__).resolve().parents[1]
RUNTIME = ROOT / ".testbed" / "node_modules" / "@rive-app" / "canvas-advanced"
ROUNDS = 7
# As in runtime.mjs, the clock starts before the import, and each run reads the file.
OURS = """
import json, pathlib, sys, time
began, loads = time.perf_counter(), []
from podium_actors.formats.rive.advisor import advise_rive
from podium_actors.formats.rive.reader import read_rive
for _ in range(60):
    at = time.perf_counter()
    inventory = read_rive(pathlib.Path(sys.argv[1]).read_bytes())
    advise_rive(inventory), inventory.counts
    loads.append((time.perf_counter() - at) * 1000)
    if len(loads) == 1:
        cold = (time.perf_counter() - began) * 1000
print(json.dumps({"coldMs": cold, "loads": loads}))
"""


async def _cold_and_warm_ms(*command: str | Path) -> tuple[float, float]:
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    times = json.loads((await process.communicate())[0])
    return times["coldMs"], statistics.median(times["loads"][10:])


def _seconds_a_byte(data: bytes) -> float:
    times = []
    for _ in range(3):
        began = time.process_time()
        advise_rive(read_rive(data))
        times.append(time.process_time() - began)
    return min(times) / len(data)


def _growth() -> Figure:
    """Linear time gives 1, and quadratic time 8."""
    files = runpy.run_path(str(ROOT / "tests" / "rive" / "files.py"))
    ratios = {}
    for name, body in files["SWOLLEN"].items():
        small, large = (files["riv"](files["artboard"]("A"), body(n)) for n in (40_000, 320_000))
        ratios[name] = _seconds_a_byte(large) / _seconds_a_byte(small)
    name = "Rive time a byte at 8 times the size, worst shape"
    return Figure(name, max(ratios.values()), at_most=2, basis=ratios)


async def analysis() -> list[Figure]:
    samples = list((ROOT.parent / "shared" / "samples" / "rive").glob("*.riv"))
    node = shutil.which("node", path=ROOT / ".testbed" / "bin") or shutil.which("node")
    if not (samples and node and RUNTIME.is_dir()):
        print("skipped: it needs ../shared/samples/rive and the test bed")
        return [_growth()]
    largest = max(samples, key=lambda path: path.stat().st_size)
    script = ROOT / "tests" / "rive" / "runtime.mjs"
    rounds = [
        (
            await _cold_and_warm_ms(sys.executable, "-c", OURS, largest),
            await _cold_and_warm_ms(node, script, RUNTIME, "time", largest),
        )
        for _ in range(ROUNDS)
    ]
    figures = []
    for i, state in enumerate(("first time", "warm")):
        ours, theirs = (statistics.median(pair[side][i] for pair in rounds) for side in (0, 1))
        name = f"Rive analysis / load in Rive's runtime, {state}"
        basis = {"ours ms": ours, "runtime ms": theirs}
        figures.append(Figure(name, ours / theirs, at_most=1, basis=basis))
    return [*figures, _growth()]
