import asyncio
from contextlib import suppress

from podium_actors.runtime.actor import cancel_once


async def test_a_cancel_is_not_lost_while_the_tasks_own_timeout_unwinds():
    unwinding, unwound, done = asyncio.Event(), asyncio.Event(), []

    async def work():
        with suppress(TimeoutError):
            async with asyncio.timeout(0):
                try:
                    await asyncio.Future()
                finally:
                    unwinding.set()
                    await unwound.wait()
        done.append("the next tap")

    task = asyncio.create_task(work())
    await unwinding.wait()
    cancel_once(task)
    unwound.set()
    await asyncio.wait([task])
    assert (task.cancelled(), done) == (True, [])
