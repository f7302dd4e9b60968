"""Ten times the usual size of a job may cost no more than twelve times the time or the memory."""

import gc
import importlib
import pkgutil
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from figures import Figure

from podium_actors.frontends.serving import lasting_imports

AT_MOST = 12
ROUNDS = 9


@dataclass(frozen=True)
class Job:
    """Every module here has a list of these, named JOBS."""

    name: str  # what `usual` counts, such as "flow commands compiled"
    usual: int
    prepare: Callable[[int], Callable[[], object]]  # makes the input, and gives the work on it


def _seconds(work: Callable[[], object], times: int, caches: list[Any]) -> float:
    """Every pass starts alike, or the small job, which fits in the caches, would gain by them."""
    spent = 0.0
    for _ in range(times):
        for cache in caches:
            cache.cache_clear()
        gc.collect()
        began = time.process_time()
        work()
        spent += time.process_time() - began
    return spent / times


def _peak_bytes(work: Callable[[], object]) -> int:
    gc.collect()  # empties the free lists, which would hide much of a small job
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def measure(job: Job) -> list[Figure]:
    small, large = job.prepare(job.usual), job.prepare(10 * job.usual)
    small()
    wrappers = (each for each in gc.get_objects() if type(each).__name__ == "_lru_cache_wrapper")
    caches = [each for each in wrappers if each.cache_info().maxsize]  # the others hold no input
    with lasting_imports():  # the collector then works as in the server
        gc.collect()
    pairs = [(_seconds(small, 10, caches), _seconds(large, 1, caches)) for _ in range(ROUNDS)]
    # Of one pair, since the machine's speed changes from one moment to the next.
    small_s, large_s = sorted(pairs, key=lambda pair: pair[1] / pair[0])[ROUNDS // 2]
    small_b, large_b = _peak_bytes(small), _peak_bytes(large)
    gc.unfreeze()
    name = f"{10 * job.usual:,} {job.name} / {job.usual:,}"
    return [
        Figure(f"{name}, time", large_s / small_s, AT_MOST, basis={"ms": large_s * 1000}),
        Figure(f"{name}, memory", large_b / small_b, AT_MOST, basis={"MB": large_b / 2**20}),
    ]


async def ten_times() -> list[Figure]:
    areas = [
        importlib.import_module(f"{__name__}.{m.name}") for m in pkgutil.iter_modules(__path__)
    ]
    return [figure for area in areas for job in area.JOBS for figure in measure(job)]
