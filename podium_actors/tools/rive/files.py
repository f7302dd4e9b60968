"""A Rive file as a whole: its analysis, and a test kit for it."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field

from podium_actors.automation.confinement import confine_path
from podium_actors.automation.steps import Artifact, InputFile
from podium_actors.errors import invalid
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload, preload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Arguments, Done, Effect, Toolset
from podium_actors.tools.rive.access import (
    Entries,
    Paged,
    live_instance,
    observe_permitted,
    paged_keys,
)
from podium_actors.web.guard import check_url

# The reader and the page's scripts load on first use.
# ruff: noqa: PLC0415
if TYPE_CHECKING:
    from podium_actors.formats.rive.inventory import Inventory

tools = Toolset("rive")


class FromFileOrPage(Arguments):
    src: InputFile | None = Field(None, min_length=1)
    udid: str | None = Field(None, min_length=1)
    instance: int | str | None = None
    webview_id: str | None = None


async def _gather(args: FromFileOrPage, ctx: Context) -> tuple["Inventory", dict[str, Any]]:
    """With the result keys that say what it is made from."""
    udid = args.udid or (None if args.src else ctx.host.settings.default_udid)
    await preload("podium_actors.automation.rive.listings")
    from podium_actors.automation.rive.files import analyze_rive
    from podium_actors.automation.rive.listings import merge

    src = args.src
    static = await offload(lambda: analyze_rive(src)) if src else None
    if udid:
        _, live = await live_instance(
            await observe_permitted(udid, ctx), args.webview_id, args.instance
        )
        running = await live.inventory()
        if static:
            merged, warnings = await offload(lambda: merge(static, running))
            return merged, {"sources": ["static", "live"], "warnings": warnings or None}
        return running, {"sources": ["live"]}
    if static:
        return static, {"sources": ["static"]}
    raise invalid("Neither src nor udid was given.", "Give src (a .riv file), udid, or both.")


class Analyze(FromFileOrPage):
    cursor: str | None = None


class RiveAnalysis(Paged):
    sources: list[str]
    warnings: list[str] | None = None
    format: str | None
    counts: dict[str, int]
    addressable: int
    advice: dict[str, Any]
    triggerable: list[str]
    states: list[str]
    elements: Entries


@tools.tool(Effect.READS)
async def rive_analyze(args: Analyze, ctx: Context) -> RiveAnalysis:
    """Inventory and graded advice for a .riv file (src, no device), a live one, or both."""
    pages = ctx.services.pages
    if args.cursor:
        page = pages.follow("rive_analyze", args.cursor)
    else:
        inventory, origin = await _gather(args, ctx)
        from podium_actors.automation.rive.listings import analysis

        rows, totals = await offload(lambda: analysis(inventory))
        page = pages.first("rive_analyze", rows, **origin, **totals)
    keys = paged_keys(page, "findings", "triggerable", "states", "elements")
    keys["advice"] = {**keys["advice"], "findings": keys.pop("findings")}
    return RiveAnalysis(**keys)


def _file_name(name: str) -> str:
    if not 0 < len(name) <= 64 or not all(c.isalnum() or c in " ._-" for c in name):
        raise ValueError("must be up to 64 letters, digits, spaces, dots, - and _")
    return name


class Init(FromFileOrPage):
    target_dir: Artifact = Field(min_length=1)
    url: str | None = None
    app_id: str | None = None
    webview: str | None = None
    threshold: float = Field(0.8, ge=0, le=1)
    flow_name: Annotated[str, AfterValidator(_file_name)] = "smoke"


class RiveKit(Done):
    target_dir: str
    files: list[str]
    skipped: list[str]
    addressable: int
    threshold: float
    advice: dict[str, Any]
    next: list[str]


@tools.tool(Effect.SETS)
async def rive_e2e_init(args: Init, ctx: Context) -> RiveKit:
    """Writes a coverage-gated test kit, rive-e2e/, from src or udid. Overwrites nothing."""
    check_url(ctx.host.settings, args.url or "")
    inventory, origin = await _gather(args, ctx)
    await preload("podium_actors.automation.rive.kit")
    from podium_actors.automation.rive import kit, listings
    from podium_actors.formats.rive.kit import VERSION, Config

    target = user_path(args.target_dir)
    for inner in kit.INNER_FOLDERS:  # any of them may be a link
        await confine_path(target / kit.FOLDER / inner, ctx.host.settings, written=True)
    config = Config(
        VERSION,
        src=args.src and str(user_path(args.src)),
        flow=args.flow_name,
        **args.model_dump(include={"url", "udid", "app_id", "webview", "instance", "threshold"}),
    )
    files, skipped = await offload(lambda: kit.write_kit(target / kit.FOLDER, inventory, config))
    addressable = len(await offload(lambda: inventory.surface))
    return RiveKit(
        target_dir=str(target),
        files=files,
        skipped=skipped,
        addressable=addressable,
        threshold=args.threshold,
        advice=await offload(lambda: listings.brief_advice(inventory)),
        next=[*(origin.get("warnings") or ()), *kit.next_steps(skipped, addressable)],
    )
