"""Reading the screen as numbered items, under its name."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec

from podium_actors.devices.device import Device, Observer
from podium_actors.errors import PodiumError
from podium_actors.runtime.threads import offload
from podium_actors.ui.screen import Screen
from podium_actors.ui.snapshot.outline import outline
from podium_actors.ui.snapshot.refs import Snapshot

T = TypeVar("T")

LARGE_SCREEN = 1000  # elements; from here on the work would hold up other devices


async def work_on(device: Device, screen: Screen, work: Callable[[], T]) -> T:
    """In a thread if the screen is large."""
    return work() if len(screen.elements) < LARGE_SCREEN else await offload(work, owner=device.id)


async def snapshot_of(device: Device, screen: Screen) -> Snapshot:
    return device.refs.read(screen, await work_on(device, screen, lambda: outline(screen)))


async def screen_name(observer: Observer) -> str:
    """Where the tree does not tell. It is a nicety, so a failure to learn it is none."""
    with suppress(PodiumError):
        if observer.driver.naming.in_order:
            return (await observer.read(observer.driver.naming, lambda b: b.screen_name())).value
    return ""


async def named_screen(observer: Observer) -> Screen:
    screen, name = await asyncio.gather(observer.screen(), screen_name(observer))
    return msgspec.structs.replace(screen, name=name) if name else screen
