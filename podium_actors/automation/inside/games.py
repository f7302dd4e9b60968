"""Which game a device's call means, and which of its objects."""

from typing import Any

import msgspec

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.inside.pages import list_pages, open_page
from podium_actors.bridges.alttester import DEFAULT_APP
from podium_actors.devices.backends import Backends
from podium_actors.devices.device import Observer
from podium_actors.devices.games import AltTester, Game, GameLinks
from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.formats.engine import By, Found
from podium_actors.runtime.deadline import Deadline
from podium_actors.ui.text import quoted
from podium_actors.web.engine import PageEngine
from podium_actors.web.guard import require_eval

_PAGE_LOOK_S = 5.0  # a stuck advert must not keep a call from the game beside it


async def open_game(
    observer: Observer, around: Surroundings, app: str | None, webview_id: str | None
) -> Backends[Game]:
    """What the call names; else the open link, a page's bridge, or AltTester's default game."""
    settings, links = around.host.settings, observer.device.part(GameLinks)
    if webview_id:
        require_eval(settings, "A page's __podiumEngine")
        return Backends(await _named_bridge(observer, webview_id))
    if not app and len(linked := links.running) == 1:
        app = linked[0]
    if not app:
        if not settings.disable_webview_eval and (bridge := await _any_bridge(observer)):
            return Backends(bridge)
        await _refuse_among_twins(observer, around)
    screen = (await observer.metrics()).value.bounds
    link = await links.to(app or DEFAULT_APP, settings)
    return Backends(AltTester(link, screen, observer.deadline))


async def find(observer: Observer, game: Backends[Game], by: By, value: str) -> list[Found]:
    return (await observer.read(game, lambda b: b.find(by, value))).value


async def the_one(observer: Observer, game: Backends[Game], by: By, value: str) -> Found:
    found = await find(observer, game, by, value)
    if len(found) == 1:
        return found[0]
    if not found:
        raise PodiumError(
            Code.NOT_FOUND,
            f"No active object has the {by} {quoted(value)}.",
            'List them with engine_inspect, by "path" and value "//*".',
        )
    raise PodiumError(
        Code.AMBIGUOUS,
        f"{len(found)} objects have the {by} {quoted(value)}, so nothing was done.",
        'Call again with by "id" and the id of one of the candidates.',
        candidates=[object_json(each) for each in found[:10]],
    )


def require_reachable(target: Found) -> None:
    """AltTester reports a tap as played wherever it went."""
    name = quoted(target.object.name)
    if target.object.enabled is False:
        why, remedy = "is disabled", "Do what enables it first."
    elif target.object.offscreen:
        why, remedy = "is outside the screen", "Bring it into view with engine_swipe."
    else:
        return
    raise PodiumError(Code.NOT_ACTIONABLE, f"Nothing was tapped: {name} {why}.", remedy)


def object_json(found: Found) -> dict[str, Any]:
    fields = msgspec.to_builtins(found.object)
    return {
        key: excerpt(v, 200) if isinstance(v, str) and len(v) > 200 else v
        for key, v in fields.items()
    }


async def _named_bridge(observer: Observer, webview_id: str) -> PageEngine:
    bridge = PageEngine((await open_page(observer, webview_id)).page)
    if not await bridge.present():
        raise PodiumError(
            Code.UNSUPPORTED,
            f"The page {quoted(webview_id)} has no window.__podiumEngine.",
            "Have the game define it, or use canvas_inspect for a JavaScript library's scene.",
        )
    return bridge


async def _any_bridge(observer: Observer) -> PageEngine | None:
    soon = min(observer.deadline, Deadline.after(_PAGE_LOOK_S))
    try:
        for hosted in (await list_pages(observer.until(soon))).value:
            if hosted.visible and await PageEngine(hosted.page.until(soon)).present():
                return PageEngine(hosted.page.until(observer.deadline))
    except PodiumError:
        pass  # a native game has no page to inspect
    return None


async def _refuse_among_twins(observer: Observer, around: Surroundings) -> None:
    """The relay knows a game by name and platform only, so it might hand over another device's."""
    ours = observer.device.info
    for found in (await around.directory.survey(observer.deadline)).values():
        usable = [] if isinstance(found, PodiumError) else [i.udid for i in found if not i.remedy]
        if ours.udid in usable and len(usable) > 1:
            raise PodiumError(
                Code.AMBIGUOUS,
                f"AltTester cannot tell the game on {ours.udid} from one on another such device.",
                f'Pass appName: the name set in that build, or "{DEFAULT_APP}" if the game runs on '
                "this device only.",
                candidates=[{"udid": udid} for udid in usable[:10]],
            )
