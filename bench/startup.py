"""Time to the first listing, and resident memory, against an empty `mcp` server."""

import statistics
import time

from android import phones
from figures import Figure
from rig import EMPTY, PRODUCT, Tally, server, warm_up

STARTS = 15


async def _start_ms(command: list[str]) -> float:
    began = time.perf_counter()
    async with server(command, {}):
        return (time.perf_counter() - began) * 1000


async def start_and_memory() -> list[Figure]:
    pairs = [(await _start_ms(PRODUCT), await _start_ms(EMPTY)) for _ in range(STARTS + 1)][1:]
    ours, empty = map(statistics.median, zip(*pairs, strict=True))
    basis = {"ours ms": ours, "empty ms": empty}
    # Each start is compared with its neighbour, since the machine's speed drifts.
    ratio = statistics.median(one / other for one, other in pairs)
    figures = [Figure("Start to tools/list / empty server", ratio, at_most=1.3, basis=basis)]
    async with server(EMPTY, {}) as client:
        await client.call("noop")
        empty_mb = client.megabytes
    for count in (1, 32, 128):
        with phones(count, modelled=True) as sandbox:
            async with server(PRODUCT, sandbox.env) as client:
                await warm_up(client, sandbox.ids)
                await Tally(sandbox).under_load(client, sandbox.ids, 2)
                used, allowed = client.megabytes, 1.5 * empty_mb + 0.5 * count
        basis = {"ours MB": used, "empty MB": empty_mb, "allowed MB": allowed}
        figures.append(Figure(f"Memory with {count} / allowance", used / allowed, 1, basis=basis))
    return figures
