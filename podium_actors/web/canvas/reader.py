"""What the scripts beside this file are asked, and what they answer."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.ui.canvas.ranking import Aim
from podium_actors.ui.canvas.scene import Scene
from podium_actors.web.page import Page
from podium_actors.web.script import Script

T = TypeVar("T")
Box = tuple[float, float, float, float]

MAX_OBJECTS = 50_000
_LIBRARIES = ("pixi", "konva", "fabric", "phaser", "three", "babylon", "playcanvas", "flutter")
_PARTS = (
    *("declared", "geometry", "discovery", "scene", "touch"),
    *(f"libraries/{name}" for name in _LIBRARIES),
    *("bridge", "requests", "assemble"),
)
_SCRIPT = Script(*(Path(__file__).parent / f"{part}.js" for part in _PARTS))
_EARLY = Script(Path(__file__).with_name("early.js"))


class Cover(msgspec.Struct, frozen=True):
    """Something native that lies over the page."""

    name: str
    box: Box


class Shown(msgspec.Struct, frozen=True):
    """The part of a page that a finger can reach, in its CSS pixels."""

    box: Box
    covers: Sequence[Cover] = ()


class Landing(msgspec.Struct, frozen=True):
    """Where the touch after `prepare_tap` went."""

    hit: bool | None = None  # unknown once the page has been left
    cover: str = ""
    receiver: int = 0


async def read_scene(page: Page, at: tuple[float, float] | None = None) -> Scene:
    return await _ask(page, "scene", Scene, at=at, limit=MAX_OBJECTS)


async def aim_at(page: Page, handles: Sequence[int], shown: Shown) -> dict[int, Aim]:
    aims = await _ask(page, "aims", list[Aim], handles=handles, screen=shown, limit=MAX_OBJECTS)
    return dict(zip(handles, aims, strict=True))


async def prepare_tap(page: Page, handle: int, shown: Shown) -> Aim:
    """Also refuses a moving object. If there is a point, the page watches for the touch."""
    return await _ask(page, "prepare", Aim, handle=handle, screen=shown, limit=MAX_OBJECTS)


async def await_landing(page: Page, seconds: float) -> Landing:
    return await _ask(page, "landing", Landing, waitMs=seconds * 1000)


async def listen_from_next_load(page: Page) -> bool:
    """For bundled libraries. False where the route to the page cannot do it."""
    with suppress(PodiumError):
        await _EARLY.install_early(page)
        return True
    return False


async def _ask(page: Page, name: str, shape: type[T], **request: object) -> T:
    answer = await _SCRIPT.call(page, "ask", name, msgspec.to_builtins(request))
    try:
        return msgspec.json.decode(answer, type=shape)
    except (msgspec.DecodeError, TypeError) as error:
        raise PodiumError(
            Code.UNREADABLE,
            f"The page's answer about its canvas makes no sense: {excerpt(str(error))}.",
            "Check that the page does not replace JSON.stringify or give arrays a toJSON.",
        ) from None
