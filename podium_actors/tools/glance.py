"""A look at a device for a person who watches. It is dispatched like a tool, but never listed."""

import asyncio
import base64
import zlib
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import replace
from typing import TypeVar

from podium_actors.automation.looking.screenshots import photograph, tap_space
from podium_actors.automation.looking.snapshots import work_on
from podium_actors.devices.backends import Backend, Backends
from podium_actors.devices.device import Intruder, Observer, Served
from podium_actors.errors import PodiumError
from podium_actors.formats.media.images import shrunk
from podium_actors.runtime.threads import offload
from podium_actors.tools.catalogue import TOOLS
from podium_actors.tools.context import Context, Services
from podium_actors.tools.declaration import Effect, OnDevice, Result, Toolset
from podium_actors.tools.paging import Pages
from podium_actors.ui.screen import Role, Screen

B = TypeVar("B", bound=Backend)
T = TypeVar("T")
Row = tuple[str, str, str, str, tuple[int, ...]]  # as in a trace

MAX_ELEMENTS = 500
_LIMIT_S = 8.0
_PICTURE_SIDE = 900
_TEXT_LIMIT = 200
tools = Toolset("dashboard")


class _Bystander(Observer):
    """Shares no read with an agent, and starts nothing that throws an agent off the device."""

    async def read(
        self,
        backends: Backends[B],
        work: Callable[[B], Awaitable[T]],
        key: Hashable | None = None,  # noqa: ARG002
    ) -> Served[T]:
        quiet = (backend for backend in backends.in_order if not isinstance(backend, Intruder))
        return await super().read(Backends(*quiet, lacking=backends.lacking), work)

    async def screen(self, css: str | None = None) -> Screen:
        """During a turn, what its holder last read. Ours is never evidence about movement."""
        latest = self.device.stillness.latest
        if latest and "turn" in self.device.handle.details():
            return latest
        return await self.device.web.read(self, css)


class Glance(OnDevice):
    picture_id: int | None = None  # of the picture that the caller has

    def time_limit_s(self, default_s: float) -> float:
        return min(default_s, _LIMIT_S)


class Glimpse(Result):
    bounds: tuple[int, ...]
    elements: list[Row]
    image: str | None  # a data URL, unless the caller has it
    picture_id: int | None
    lacking: str | None  # why there is no picture, or no element
    writes: int  # it grows while an agent drives the device
    actor: dict[str, object]  # who has the turn, and how many wait


@tools.tool(Effect.READS)
async def glance(args: Glance, ctx: Context) -> Glimpse:
    """The screen's picture and elements. It takes no turn, numbers no ref and keeps no file."""
    device = (await ctx.observe(args.udid)).device
    observer = _Bystander(device, ctx.deadline)
    screen, photo = await asyncio.gather(_tried(observer.screen()), _tried(photograph(observer)))
    if isinstance(screen, Screen):
        bounds = tuple(screen.bounds)
        rows = await work_on(device, screen, lambda: _rows(screen))
    elif isinstance(photo, PodiumError):
        raise photo
    else:
        bounds, rows = (0, 0, *await tap_space(observer, photo)), []
    picture = picture_id = None
    if not isinstance(photo, PodiumError):
        picture_id = zlib.crc32(photo.data)
        if picture_id != args.picture_id:
            small = await offload(lambda: shrunk(photo, _PICTURE_SIDE), owner="dashboard")
            picture = f"data:{small.mime_type};base64,{base64.b64encode(small.data).decode()}"
    return Glimpse(
        bounds=bounds,
        elements=rows,
        image=picture,
        picture_id=picture_id,
        lacking=next((e.message for e in (screen, photo) if isinstance(e, PodiumError)), None),
        writes=device.stillness.writes,
        actor=device.handle.details(),
    )


async def _tried(work: Awaitable[T]) -> T | PodiumError:
    try:
        return await work
    except PodiumError as error:
        return error


def _rows(screen: Screen) -> list[Row]:
    return [
        (e.role.value, e.short_id, e.name[:_TEXT_LIMIT], e.value[:_TEXT_LIMIT], tuple(e.rect))
        for e in screen.elements
        if (e.texts or e.clickable or e.role is Role.INPUT)
        and not (e.hidden or e.rect.empty or screen.is_chrome(e))
    ][:MAX_ELEMENTS]


def for_watching(services: Services) -> Services:
    """The tools of a watcher, whatever the profile. Its cursors push out none of an agent's."""
    offered = [*tools.tools, TOOLS["device_list"], TOOLS["server_status"]]
    return replace(services, tools={tool.name: tool for tool in offered}, pages=Pages())
