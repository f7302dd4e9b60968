"""A React Native app that floods its console, through real Metro, while other phones are tapped."""

import asyncio
import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable
from pathlib import Path
from typing import TypeVar

import psutil
from android import phones
from figures import Figure
from rig import PRODUCT, Tally, server, warm_up

T = TypeVar("T")
ROOT = Path(__file__).parents[1]
LINES_A_SECOND = 5_000
ROUNDS, SECONDS = 3, 3.5


async def flood() -> list[Figure]:
    return await _flood(8, modelled=True)


async def flood_with_no_delay() -> list[Figure]:
    """No target: Metro, the app, the phone and the server all want a core of their own."""
    return await _flood(1, modelled=False)


async def _flood(count: int, *, modelled: bool) -> list[Figure]:
    node = ROOT / ".testbed" / "bin" / "node"
    if not node.exists():
        print("skipped: run .ci/testbed/install")
        return []
    sys.path.append(str(ROOT))
    running_metro = importlib.import_module("tests.react_native.rig").running_metro
    with (
        tempfile.TemporaryDirectory() as folder,
        running_metro(node, ROOT / ".testbed" / "node_modules", folder) as metro,
        phones(count, modelled=modelled) as sandbox,
    ):
        async with metro.apps() as launch, server(PRODUCT, sandbox.env) as product:
            app, tally, process = (
                await launch(),
                Tally(sandbox),
                psutil.Process(product.process.pid),
            )
            sent, flooded_s = 0, 0.0

            async def heard() -> int:
                arguments = {"port": metro.port, "durationMs": 100, "maxLogs": 1}
                return (await product.call("metro_logs", **arguments))["mark"]

            async def flooding(work: Awaitable[T]) -> T:
                nonlocal sent, flooded_s
                began = time.perf_counter()
                await app.js(f"flood({LINES_A_SECOND})")
                result = await work
                sent += await app.js("clearInterval(flooding), flooded")
                flooded_s += time.perf_counter() - began
                if (arrived := await heard()) != sent:
                    raise RuntimeError(f"{sent} lines were logged, but {arrived} arrived")
                return result

            await heard()
            await warm_up(product, sandbox.ids)
            cpu_s = sum(process.cpu_times()[:2])
            await flooding(asyncio.sleep(3))  # fills the buffer
            cpu_us = (sum(process.cpu_times()[:2]) - cpu_s) / sent * 1e6
            full_mb, normal, disturbed = product.megabytes, [], []
            for _ in range(ROUNDS):
                normal += (await tally.under_load(product, sandbox.ids, SECONDS))[1]
                disturbed += (await flooding(tally.under_load(product, sandbox.ids, SECONDS)))[1]
            last_mb = product.megabytes
    before, during = (statistics.quantiles(times, n=20)[-1] for times in (normal, disturbed))
    basis = {"normal ms": before, "flood ms": during, "lines/s": sent / flooded_s}
    if not modelled:
        return [
            Figure("Tap's p95 with no delay, Metro flood / normal", during / before, basis=basis)
        ]
    memory = {"full MB": full_mb, "last MB": last_mb, "lines": sent}
    return [
        Figure("Others' p95, Metro flood / normal", during / before, 1.5, basis=basis),
        Figure(
            "Memory, end of a Metro flood / buffer just full", last_mb / full_mb, 1.05, basis=memory
        ),
        Figure("Server's CPU for a Metro line, µs", cpu_us),
    ]
