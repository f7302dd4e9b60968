"""Looking at the screen."""

from typing import Any

from pydantic import Field, PrivateAttr

from podium_actors.automation import screenshots
from podium_actors.automation.reports import Saved
from podium_actors.automation.steps import PicturePath
from podium_actors.formats.images import Picture, shrunk
from podium_actors.models import Output
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Result, Toolset
from podium_actors.ui.json_form import element_list
from podium_actors.ui.reach import describe_dialog
from podium_actors.ui.screen import LayerKind

MAX_INLINE_SIDE = 2000  # some clients refuse every later request once they hold a larger image
tools = Toolset("screen")


class Inspect(OnDevice):
    compact: bool = Field(default=True, description="false adds layout nodes and keyboard keys")
    include_schema: bool = False
    cursor: str | None = None


class Inspection(Result):
    backend: str
    count: int
    total: int
    keyboard: bool | None = None
    dialog: str | None = None
    elements: list[dict[str, Any]]
    next_cursor: str | None
    next: list[str] | None


@tools.tool(Effect.READS)
async def inspect_screen(args: Inspect, ctx: Context) -> Inspection:
    """Lists the elements on the screen. Their frames are in the units that taps use."""
    subject = f"screen of {args.udid}"
    if args.cursor:
        page = ctx.services.pages.follow(subject, args.cursor)
    else:
        screen = await (await ctx.observe(args.udid)).screen()
        dialog = screen.top(LayerKind.SYSTEM_DIALOG, LayerKind.DIALOG)
        page = ctx.services.pages.first(
            subject,
            element_list(screen, compact=args.compact),
            backend=screen.backend,
            keyboard=bool(screen.top(LayerKind.KEYBOARD)) or None,
            dialog=describe_dialog(screen, dialog) if dialog else None,
        )
    return Inspection(
        count=len(page.items),
        total=page.total,
        elements=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints,
        **page.about,
    )


class Screenshot(OnDevice):
    save_to: PicturePath | None = Field(None, description=".png or .jpg")
    inline: bool = Field(default=False, description="Also return the image")
    max_side: int = Field(1000, ge=16, description="Of the inline image; 2000 at most")


class Extent(Output):
    width: int
    height: int


class ScreenshotResult(Saved, Done):
    udid: str
    platform: str
    image: Extent
    tap_space: Extent
    scale: float
    _inline: Picture | None = PrivateAttr(None)

    def picture(self) -> Picture | None:
        return self._inline


@tools.tool(Effect.SETS)
async def screenshot(args: Screenshot, ctx: Context) -> ScreenshotResult:
    """Saves a screenshot and returns its path. A point in the image times scale is where to tap."""
    observer = await ctx.observe(args.udid)
    device = observer.device
    picture = await screenshots.photograph(observer)
    width, height = await screenshots.tap_space(observer, picture)
    saved = await screenshots.save(picture, args.save_to, ctx.host.artifacts, device.id)
    side = min(args.max_side, MAX_INLINE_SIDE)
    shown = (
        await offload(lambda: shrunk(picture, side), owner=device.id) if args.inline else picture
    )
    result = ScreenshotResult(
        udid=args.udid,
        platform=device.info.platform,
        image=Extent(width=shown.width, height=shown.height),
        tap_space=Extent(width=width, height=height),
        scale=round(max(width, height) / max(shown.width, shown.height), 4),
        **vars(saved),
    )
    result._inline = shown if args.inline else None  # noqa: SLF001 - private only to stay out of the JSON
    return result
