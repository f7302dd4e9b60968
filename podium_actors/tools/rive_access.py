"""How a Rive tool gets at a file or a live instance."""

from typing import TYPE_CHECKING

from pydantic import Field

from podium_actors.automation.pages import open_page
from podium_actors.automation.steps import InputFile
from podium_actors.devices.device import Observer
from podium_actors.errors import invalid
from podium_actors.runtime.threads import offload, preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments
from podium_actors.web.guard import require_eval

# The reader and the page's scripts load on first use.
# ruff: noqa: PLC0415
if TYPE_CHECKING:
    from podium_actors.formats.rive.inventory import Inventory
    from podium_actors.web.rive.live import LiveRive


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


class FromFileOrPage(Arguments):
    src: InputFile | None = Field(None, min_length=1)
    udid: str | None = Field(None, min_length=1)
    instance: int | str | None = None
    webview_id: str | None = None


async def gather_inventory(args: FromFileOrPage, ctx: Context) -> tuple["Inventory", list[str]]:
    """With the sources that it is made from."""
    udid = args.udid or (None if args.src else ctx.host.settings.default_udid)
    await preload("podium_actors.automation.rive.listings")
    from podium_actors.automation.rive.files import analyze_rive

    src = args.src
    static = await offload(lambda: analyze_rive(src)) if src else None
    if udid:
        _, live = await live_instance(
            await observe_permitted(udid, ctx), args.webview_id, args.instance
        )
        running = await live.inventory()
        if static:
            return await offload(lambda: static.merged(running)), ["static", "live"]
        return running, ["live"]
    if static:
        return static, ["static"]
    raise invalid("Neither src nor udid was given.", "Give src (a .riv file), udid, or both.")
