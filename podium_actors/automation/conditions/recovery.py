"""Putting back the conditions that a killed server had borrowed, such as a proxy."""

import asyncio
import logging

from podium_actors.automation.conditions.changes import devices_owed
from podium_actors.automation.conditions.setting import RESTORE_LIMIT_S, new_loan, restore
from podium_actors.devices.directory import Directory
from podium_actors.errors import PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host
from podium_actors.runtime.threads import offload

logger = logging.getLogger(__name__)
_POLL_S = 0.5


async def return_overdue(directory: Directory, host: Host) -> None:
    """With nothing owed it asks no device. One that is away is seen to when a call finds it."""

    async def settle(udid: str) -> None:
        if await _returned(udid, directory, host):
            return
        while all(device.id != udid for device in directory.in_use):  # noqa: ASYNC110 - no event tells
            await asyncio.sleep(_POLL_S)
        await _returned(udid, directory, host)

    await asyncio.gather(*map(settle, await offload(lambda: devices_owed(host.settings))))


async def _returned(udid: str, directory: Directory, host: Host) -> bool:
    deadline = Deadline.after(RESTORE_LIMIT_S)
    try:
        device = await directory.get(udid, deadline)
        async with device.operate("putting back a dead server's conditions", deadline) as operator:
            done = await restore(operator, host, new_loan())  # which has nothing of its own
    except PodiumError as error:
        logger.warning("%s still has a dead server's conditions: %s", udid, error.message)
        return False
    if done.restored:
        logger.warning("put back %s on %s, left by a dead server", ", ".join(done.restored), udid)
    for name, reason in (done.not_restored or {}).items():
        logger.warning("%s still has a dead server's %s: %s", udid, name, reason)
    return not done.not_restored
