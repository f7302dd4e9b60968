"""Blocking work, kept off the event loop in a pool that one device cannot fill."""

import asyncio
import contextvars
import importlib
import sys
import weakref
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")

POOL_SIZE = 16
THREADS_PER_OWNER = 2

_pool = ThreadPoolExecutor(POOL_SIZE, thread_name_prefix="podium")
_shares: weakref.WeakValueDictionary[tuple[int, str], asyncio.Semaphore] = (
    weakref.WeakValueDictionary()
)
_imported: set[str] = set()


async def offload(work: Callable[[], T], *, owner: str = "server") -> T:
    loop = asyncio.get_running_loop()
    share = _shares.setdefault((id(loop), owner), asyncio.Semaphore(THREADS_PER_OWNER))

    def release(_: Future[T]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(share.release)

    await share.acquire()
    # The share is held until the thread is free, not merely until the caller gives up.
    job = _pool.submit(contextvars.copy_context().run, work)
    job.add_done_callback(release)
    return await asyncio.wrap_future(job)


async def preload(module: str) -> None:
    """Imports a heavy module in a thread, so that a later `import` of it is instant."""
    if module not in _imported or module not in sys.modules:
        await offload(lambda: importlib.import_module(module), owner="imports")
        _imported.add(module)
