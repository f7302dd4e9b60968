"""Floods of output: sixteen phones' logs, and a build's."""

import asyncio
import json
import statistics
import sys
import tempfile
from pathlib import Path

from figures import Figure
from rig import LOAD_SECONDS, PRODUCT, Tally, server, warm_up

from podium_actors.sandbox import SandboxProcess

PHONES, LINES_A_SECOND = 16, 700
COMPILER = """
import sys
line = b"CompileSwift normal arm64 /src/Sources/Feature/View.swift (in target 'App') " * 2 + b"\\n"
for number in range({megabytes} * 2**20 // len(line) // 100):
    sys.stdout.buffer.write(line * 99 + b"/src/View.swift:%d:1: error: no such thing\\n" % number)
sys.exit(1)
"""


async def log_flood() -> list[Figure]:
    with SandboxProcess(PHONES, modelled=True) as sandbox:
        sandbox.show("home")
        tally, ids = Tally(sandbox), sandbox.ids
        async with server(PRODUCT, sandbox.env) as product:
            await warm_up(product, ids)
            _, normal = await tally.under_load(product, ids, LOAD_SECONDS)
            for udid in ids:
                await product.call("device_logs", udid=udid, action="start")
            # A faster burst first, since memory is flat only once the buffers are full.
            sandbox.command("chatter", rate=4 * LINES_A_SECOND)
            while not (await product.call("device_logs", udid=ids[-1])).get("dropped"):  # noqa: ASYNC110
                await asyncio.sleep(0.5)
            sandbox.command("chatter", rate=LINES_A_SECOND)
            await asyncio.sleep(1)
            full, dropped = (
                product.megabytes,
                (await product.call("device_logs", udid=ids[0]))["dropped"],
            )
            _, flooded = await tally.under_load(product, ids, 2 * LOAD_SECONDS)
            arrived = (await product.call("device_logs", udid=ids[0]))["dropped"] - dropped
            later = product.megabytes
    before, during = (statistics.quantiles(times, n=20)[-1] for times in (normal, flooded))
    rate = {"lines/s each": arrived / (2 * LOAD_SECONDS)}
    times, sizes = {"normal ms": before, "flood ms": during}, {"MB": full, "later MB": later}
    return [
        Figure("Taps' p95, 16 phones logging / normal", during / before, 1.5, basis=times | rate),
        Figure("Memory, 12 s into the log flood / before", later / full, 1.05, basis=sizes),
    ]


async def _peak_megabytes(log_megabytes: int) -> float:
    with tempfile.TemporaryDirectory() as project:
        Path(project, "compiler.py").write_text(COMPILER.format(megabytes=log_megabytes))  # noqa: ASYNC240
        Path(project, "gradlew").write_text(f"exec {json.dumps(sys.executable)} compiler.py")  # noqa: ASYNC240
        async with server(PRODUCT, {}) as product:
            call = {"name": "app_build", "arguments": {"projectPath": project}}
            build, peak = asyncio.ensure_future(product.request("tools/call", call)), 0.0
            while not (await asyncio.wait([build], timeout=0.02))[0]:
                peak = max(peak, product.megabytes)
            if not build.result()["structuredContent"].get("errors"):
                raise RuntimeError(build.result())
    return peak


async def big_build_log() -> list[Figure]:
    small, large = await _peak_megabytes(20), await _peak_megabytes(200)
    basis = {"20 MB log": small, "200 MB log": large}
    return [Figure("Peak memory, 200 MB build log / 20 MB", large / small, 1.02, basis=basis)]
