"""Checks of what is on the screen. They take no turn, so they never queue behind an action."""

from podium_actors.automation.acting.oracle import CssAbsence, CssLook, look
from podium_actors.automation.reports import Seen
from podium_actors.automation.steps import Look, Pattern, WaitMs
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset

tools = Toolset("assertions")


class Check(Look, OnDevice):
    bundle_id: str | None = None


class CheckAny(CssLook, Check):
    pass


class Visible(Seen, Done):
    visible: bool = True


@tools.tool(Effect.READS)
async def assert_visible(args: CheckAny, ctx: Context) -> Visible:
    """Fails unless text (whole, or a part with contains), id or CSS selector shows in time."""
    return Visible(**vars(await look(await ctx.observe(args.udid), args)))


class CheckText(Check):
    text: Pattern


@tools.tool(Effect.READS)
async def assert_text(args: CheckText, ctx: Context) -> Visible:
    """Fails unless the text shows within timeoutMs."""
    return Visible(**vars(await look(await ctx.observe(args.udid), args)))


class CheckAbsent(CssAbsence, CheckAny):
    pass


class NotVisible(Seen, Done):
    not_visible: bool = True


@tools.tool(Effect.READS)
async def assert_not_visible(args: CheckAbsent, ctx: Context) -> NotVisible:
    """Waits for text or id to be gone. A screen that cannot be read never counts as gone."""
    return NotVisible(**vars(await look(await ctx.observe(args.udid), args)))


class Wait(CheckAny):
    timeout_ms: WaitMs = 10_000


@tools.tool(Effect.READS)
async def wait_for_element(args: Wait, ctx: Context) -> Visible:
    """Waits until text or id shows."""
    return Visible(**vars(await look(await ctx.observe(args.udid), args)))
