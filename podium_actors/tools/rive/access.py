"""What the Rive tools share: the way to a live instance, and results of several lists."""

from typing import TYPE_CHECKING, Any

from podium_actors.automation.inside.pages import open_page
from podium_actors.devices.device import Observer
from podium_actors.runtime.threads import preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Result
from podium_actors.tools.paging import Page
from podium_actors.web.guard import require_eval

# The reader and the page's scripts load on first use.
# ruff: noqa: PLC0415
if TYPE_CHECKING:
    from podium_actors.web.rive.live import LiveRive

Entries = list[dict[str, Any]]


class Paged(Result):
    next_cursor: str | None
    next: list[str] | None


def paged_keys(page: Page, *sections: str) -> dict[str, Any]:
    """The keys of a result whose lists are paged as one list of `(key, entry)`."""
    lists = {key: [entry for of, entry in page.items if of == key] for key in sections}
    return {**page.about, **lists, "nextCursor": page.next_cursor, "next": page.hints}


async def observe_permitted(udid: str, ctx: Context) -> Observer:
    await permit(ctx)
    return await ctx.observe(udid)


async def permit(ctx: Context) -> None:
    require_eval(ctx.host.settings, "Reading or driving a live Rive instance")
    await preload("podium_actors.automation.rive.listings")


async def live_instance(
    observer: Observer, webview_id: str | None, instance: int | str | None
) -> tuple[str, "LiveRive"]:
    from podium_actors.web.rive.live import LiveRive

    opened = await open_page(observer, webview_id)
    return opened.hosted.id, LiveRive(opened.page, instance)
