"""A React Native app that floods its console, through real Metro, while other phones are tapped."""

import asyncio
import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import psutil
from android import phones
from figures import Figure
from rig import PRODUCT, Client, Tally, server, warm_up

T = TypeVar("T")
ROOT = Path(__file__).parents[1]
NODE = ROOT / ".testbed" / "bin" / "node"
LINES_A_SECOND = 5_000
ROUNDS, SECONDS = 3, 3.5


async def flood() -> list[Figure]:
    if not _has_node():
        return []
    async with _rig(8, modelled=True) as (metro, launch, sandbox, product):
        flood, tally = Flood(metro.port, await launch(), product), Tally(sandbox)
        process = psutil.Process(product.process.pid)
        await flood.heard()
        await warm_up(product, sandbox.ids)
        cpu_s = sum(process.cpu_times()[:2])
        await flood.during(asyncio.sleep(3))  # fills the buffer
        cpu_us = (sum(process.cpu_times()[:2]) - cpu_s) / flood.sent * 1e6
        full_mb, normal, disturbed = product.megabytes, [], []
        for _ in range(ROUNDS):
            normal += (await tally.under_load(product, sandbox.ids, SECONDS))[1]
            disturbed += (await flood.during(tally.under_load(product, sandbox.ids, SECONDS)))[1]
        last_mb = product.megabytes
    before, during = _p95(normal), _p95(disturbed)
    basis = {"normal ms": before, "flood ms": during, "lines/s": flood.sent / flood.seconds}
    memory = {"full MB": full_mb, "last MB": last_mb, "lines": flood.sent}
    return [
        Figure("Others' p95, Metro flood / normal", during / before, 1.5, basis=basis),
        Figure(
            "Memory, end of a Metro flood / buffer just full", last_mb / full_mb, 1.05, basis=memory
        ),
        Figure("Server's CPU for a Metro line, µs", cpu_us),
    ]


async def flood_with_no_delay() -> list[Figure]:
    """Metro and the app want cores too. A flood that another server hears shows their share."""
    if not _has_node():
        return []
    async with (
        _rig(1, modelled=False) as (metro, launch, sandbox, product),
        server(PRODUCT, sandbox.env) as other,
    ):
        here, elsewhere = [Flood(metro.port, await launch(), each) for each in (product, other)]
        tally, normal, heard, unheard = Tally(sandbox), [], [], []
        await asyncio.gather(here.heard(), elsewhere.heard(), warm_up(product, sandbox.ids))
        for _ in range(ROUNDS):
            normal += (await tally.under_load(product, sandbox.ids, SECONDS))[1]
            for each, times in ((here, heard), (elsewhere, unheard)):
                times.extend(
                    (await each.during(tally.under_load(product, sandbox.ids, SECONDS)))[1]
                )
    ms = {"normal ms": _p95(normal), "flood ms": _p95(heard), "elsewhere ms": _p95(unheard)}
    name = "Tap's p95 with no delay, Metro flood"
    return [
        Figure(f"{name} / normal", ms["flood ms"] / ms["normal ms"], basis=ms),
        Figure(f"{name} / one that another server hears", ms["flood ms"] / ms["elsewhere ms"]),
    ]


@dataclass
class Flood:
    port: int
    app: Any
    listener: Client
    sent: int = 0
    seconds: float = 0.0

    async def heard(self) -> int:
        arguments = {"port": self.port, "wsUrl": self.app.url, "durationMs": 100, "maxLogs": 1}
        return (await self.listener.call("metro_logs", **arguments))["mark"]

    async def during(self, work: Awaitable[T]) -> T:
        began = time.perf_counter()
        await self.app.js(f"flood({LINES_A_SECOND})")
        result = await work
        self.sent += await self.app.js("clearInterval(flooding), flooded")
        self.seconds += time.perf_counter() - began
        if (arrived := await self.heard()) != self.sent:
            raise RuntimeError(f"{self.sent} lines were logged, but {arrived} arrived")
        return result


@asynccontextmanager
async def _rig(count: int, *, modelled: bool) -> AsyncIterator[tuple[Any, Any, Any, Client]]:
    sys.path.append(str(ROOT))
    running_metro = importlib.import_module("tests.react_native.rig").running_metro
    with (
        tempfile.TemporaryDirectory() as folder,
        running_metro(NODE, ROOT / ".testbed" / "node_modules", folder) as metro,
        phones(count, modelled=modelled) as sandbox,
    ):
        async with metro.apps() as launch, server(PRODUCT, sandbox.env) as product:
            yield metro, launch, sandbox, product


def _has_node() -> bool:
    if not NODE.exists():
        print("skipped: run .ci/testbed/install")
    return NODE.exists()


def _p95(times: list[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]
