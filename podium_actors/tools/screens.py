"""Looking at the screen."""

import asyncio
from collections.abc import Sequence
from typing import Any, Literal

import msgspec
from pydantic import Field, PrivateAttr

from podium_actors.automation.looking import screenshots
from podium_actors.automation.looking.raw_tree import raw_tree
from podium_actors.automation.looking.snapshots import screen_name, snapshot_of, work_on
from podium_actors.automation.reports import Saved
from podium_actors.automation.steps import Pattern, PicturePath
from podium_actors.formats.media.images import Picture, shrunk
from podium_actors.models import Output
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Result, Toolset
from podium_actors.tools.paging import Page
from podium_actors.ui.forms.generate import generate_schema
from podium_actors.ui.reach import describe_dialog
from podium_actors.ui.screen import LayerKind
from podium_actors.ui.snapshot import text_form
from podium_actors.ui.snapshot.json_form import element_list

MAX_INLINE_SIDE = 2000  # some clients refuse every later request once they hold a larger image
tools = Toolset("screen")


class Inspect(OnDevice):
    format: Literal["text", "json", "raw"] | None = None
    filter: Pattern | None = None
    frames: bool = False
    compact: bool = True
    include_schema: bool = False
    cursor: str | None = None


class Inspection(Result):
    backend: str | None = None
    count: int | None = None
    total: int | None = None
    out_of_view: int | None = None
    keyboard: bool | None = None
    dialog: str | None = None
    elements: list[dict[str, Any]] | None = None
    text: str | None = None
    path: str | None = None  # of the whole raw tree
    byte_size: int | None = None
    truncated: bool | None = None
    form: dict[str, Any] | None = Field(None, alias="schema")
    next_cursor: str | None = None
    next: list[str] | None = None

    def plain_text(self) -> str | None:
        if self.text is None:
            return None
        if self.path:
            part = "its start follows" if self.truncated else "it follows"
            return f"RAW {self.backend}, {self.byte_size} bytes in {self.path}; {part}\n{self.text}"
        schema = [f"SCHEMA {msgspec.json.encode(self.form).decode()}"] if self.form else []
        return "\n".join([self.text, *schema, *(self.next or ())])


@tools.tool(Effect.READS)
async def inspect_screen(args: Inspect, ctx: Context) -> Inspection:
    """Lists what is on the screen. format "text" is the cheap one: `[ref] kind states: label`.

    filter keeps what holds a word; frames adds rectangles; includeSchema describes the form.
    """
    pages, subject = ctx.services.pages, f"screen of {args.udid}"
    if args.cursor:
        return _inspection(pages.follow(subject, args.cursor))
    observer = await ctx.observe(args.udid)
    if args.format == "raw":
        return Inspection(**vars(await raw_tree(observer, ctx.host.artifacts)))
    device = observer.device
    entries: Sequence[Any]
    if (args.format or ("json" if ctx.host.settings.profile == "full" else "text")) == "text":
        screen, name = await asyncio.gather(observer.screen(), screen_name(observer))
        snapshot = await snapshot_of(device, screen)
        entries = text_form.lines(snapshot, frames=args.frames, only=args.filter)
        about: dict[str, Any] = {"header": text_form.header(snapshot, name or screen.name)}
    else:
        screen = await observer.screen()
        entries, out_of_view = await work_on(
            device, screen, lambda: element_list(screen, compact=args.compact, only=args.filter)
        )
        about = {
            "backend": screen.backend,
            "out_of_view": out_of_view or None,
            "keyboard": bool(screen.top(LayerKind.KEYBOARD)) or None,
            "dialog": describe_dialog(screen, screen.dialog) if screen.dialog else None,
        }
    if not args.include_schema:
        return _inspection(pages.first(subject, entries, **about))
    schema = await work_on(device, screen, lambda: generate_schema(screen))
    form = schema.as_json() if schema else None
    result = _inspection(pages.first(subject, entries, beside=form, **about))
    result.form = form
    if form is None:
        result.next = [*(result.next or ()), "There is no schema: the screen has no form field."]
    return result


def _inspection(page: Page) -> Inspection:
    if "header" not in page.about:
        return Inspection(
            count=len(page.items),
            total=page.total,
            elements=list(page.items),
            next_cursor=page.next_cursor,
            next=page.hints,
            **page.about,
        )
    more = [f"(more lines: call again with cursor {page.next_cursor})"] if page.next_cursor else []
    text = "\n".join([page.about["header"], *page.items, *more])
    return Inspection(text=text, next_cursor=page.next_cursor)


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
