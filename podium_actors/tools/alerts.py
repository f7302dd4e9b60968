"""Getting dialogs and banners out of the way, and podium's tap that checks its own effect."""

from typing import Literal, Self

from pydantic import Field, model_validator

from podium_actors.automation.acting.alerts import Alert, alert_on, answer_alert, clear_banners
from podium_actors.automation.acting.checked_tap import Oracle, tap_and_check
from podium_actors.automation.reports import Acted, Spot
from podium_actors.automation.steps import Pattern, Watched
from podium_actors.devices.device import Operator
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Result, Toolset

tools = Toolset("ui")


class HandleAlert(Watched, OnDevice):
    action: Literal["list", "accept", "dismiss"] = "list"
    button: Pattern | None = None

    @model_validator(mode="after")
    def _listing_presses_nothing(self) -> Self:
        if self.action == "list" and self.button:
            raise ValueError("button goes with action accept or dismiss")
        return self

    @property
    def reads_first(self) -> bool:
        return True


class AlertResult(Acted, Done):
    present: bool
    system: bool | None = None
    texts: list[str] | None = None
    buttons: list[str]
    pressed: str | None = None
    backend: str

    @classmethod
    def of(cls, alert: Alert | None, backend: str) -> Self:
        if alert is None:
            return cls(present=False, buttons=[], backend=backend)
        return cls(
            present=True,
            system=alert.system,
            texts=alert.texts,
            buttons=alert.labels,
            backend=backend,
        )


@tools.tool(Effect.ACTS)
async def handle_alert(args: HandleAlert, ctx: Context) -> AlertResult:
    """Lists, accepts or dismisses the dialog or permission prompt in front; button picks one."""
    if args.action == "list":
        screen = await (await ctx.observe(args.udid)).screen()
        return AlertResult.of(alert_on(screen), screen.backend)

    async def act(operator: Operator) -> AlertResult:
        alert, button, before, backend = await answer_alert(
            operator, args.button, args.patience_s, accept=args.action == "accept"
        )
        result = AlertResult.of(alert, backend)
        result.pressed, result.before = button.label[:80], before
        return result

    return await ctx.act(args.udid, args, act)


class OnScreen(OnDevice):
    bundle_id: str | None = None


class Cleared(Result):
    cleared: bool
    backend: str
    method: str


@tools.tool(Effect.SETS)
async def notification_bar_clear(args: OnScreen, ctx: Context) -> Cleared:
    """Dismisses React Native's debug banner. Where there is none, it taps nothing."""
    async with ctx.operate(args.udid) as operator:
        count, backend = await clear_banners(operator)
    method = "tapped the banner's cross" if count else "no banner was found"
    return Cleared(cleared=bool(count), backend=backend, method=method)


class TapWithFallback(OnScreen):
    x: float
    y: float
    max_retries: int | None = Field(None, ge=1, le=10)
    offset_step: float = Field(0, ge=0)


class CheckedTap(Done):
    backend: str
    tapped_at: Spot
    attempts_used: int
    offset_applied: float
    oracle: Oracle
    note: str | None
    used_coordinate_fallback: bool = True
    targeting_hint: str = "tap_on by text, id or ref survives a change of layout."


@tools.tool(Effect.ACTS)
async def tap_with_fallback(args: TapWithFallback, ctx: Context) -> CheckedTap:
    """Taps x,y once and says whether the screen changed.

    With maxRetries it taps up to that often, each offsetStep higher, which can submit twice.
    """
    async with ctx.operate(args.udid) as operator:
        tapped = await tap_and_check(
            operator, args.x, args.y, most=args.max_retries or 1, step=args.offset_step
        )
    return CheckedTap(
        status="unverifiable" if tapped.changed is False else "ok",
        ok=tapped.changed is not False,
        backend=tapped.backend,
        tapped_at=Spot.of(tapped.point),
        attempts_used=tapped.made,
        offset_applied=(tapped.made - 1) * args.offset_step,
        oracle=tapped.oracle,
        note=tapped.note,
    )
