"""A whole form, or a list of loosely named steps, in one call."""

from typing import Annotated, Any

from pydantic import Field, WithJsonSchema

from podium_actors.automation.intent.form import FormStep
from podium_actors.automation.intent.run import Intent
from podium_actors.automation.intent.steps import FinalAssertion, IntentStep
from podium_actors.automation.intent.tiers import (
    Mode,
    Tier,
    TokenEstimate,
    estimate_tokens,
    tier_among,
)
from podium_actors.automation.reports import Acted
from podium_actors.automation.steps import READ_GRACE_S, Watched
from podium_actors.devices.device import Operator
from podium_actors.errors import invalid
from podium_actors.tools.batches import MAX_STEPS
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset
from podium_actors.tools.step_rows import SHORTENED, fitted
from podium_actors.ui.forms.plan import Value
from podium_actors.ui.forms.schema import UISchema

# An agent passes the schema on as it got it, so the listing need not spend tokens on its shape.
_IN_BRIEF = WithJsonSchema(
    {"type": "object", "description": "{fields:[{name,type,semanticId|options}],submit}"}
)
tools = Toolset("flows")


class RunIntent(OnDevice):
    bundle_id: str | None = None
    goal: str | None = None
    steps: list[IntentStep] | None = Field(None, min_length=1, max_length=MAX_STEPS)
    # pydantic has a `schema` of its own.
    form: Annotated[UISchema, _IN_BRIEF] | None = Field(None, alias="schema")
    params: dict[str, Value | None] | None = None
    submit: bool = True
    verify: list[FinalAssertion] | None = None
    snapshot: bool = Field(default=False, description="Return what changed in all")
    stop_on_error: bool = True
    model: str | None = None

    def time_limit_s(self, default_s: float) -> float:
        return (self.steps[0] if self.steps else FormStep).time_limit_s(default_s)

    def overtime_s(self, default_s: float) -> float:
        later = [*(self.steps or [])[1:], *(self.verify or [])]
        fills_s = len(self.params or ()) * FormStep.time_limit_s(default_s)
        watching_s = self.snapshot * READ_GRACE_S
        return fills_s + sum(step.time_limit_s(default_s) for step in later) + watching_s

    def intent(self) -> Intent:
        if self.steps and self.form is None and self.params is None:
            return Intent(self.steps)
        if self.steps or self.form is None or self.params is None:
            raise invalid(
                "run_intent takes either steps, or schema together with params.",
                "Leave out one of the two modes. inspect_screen with includeSchema gives a schema.",
            )
        given = {name: value for name, value in self.params.items() if value is not None}
        return Intent.of_form(self.form, given, submit=self.submit)


class IntentResult(Acted, Done):
    mode: Mode
    goal: str | None
    total: int
    ran: int
    failed_at_index: int | None
    submitted: bool | None
    results: list[dict[str, Any]]
    assertions: list[dict[str, Any]] | None
    confidence: float
    tokens_used: int = 0  # the server calls no model
    model_used: Tier
    token_estimate: TokenEstimate
    next: list[str] | None = None


@tools.tool(Effect.ACTS)
async def run_intent(args: RunIntent, ctx: Context) -> IntentResult:
    """Fills and submits a form: schema (inspect_screen's includeSchema) with params by field name.

    Or runs steps whose target is a semanticId, selector or label.
    """
    intent = args.intent()
    result = await ctx.act(
        args.udid,
        Watched(snapshot=args.snapshot),
        lambda operator: _run(intent, args, operator, ctx),
    )
    seen = [intent.secrets.shown(text) for text in (result.snapshot, result.toast, result.crash)]
    result.snapshot, result.toast, result.crash = seen
    every_row = [*result.results, *(result.assertions or ())]
    if (rows := fitted(every_row, [seen, result.goal])) is not every_row:
        result.results, result.next = [row for row in rows if "i" in row], [SHORTENED]
        result.assertions = [row for row in rows if "i" not in row] or None
    return result


async def _run(intent: Intent, args: RunIntent, operator: Operator, ctx: Context) -> IntentResult:
    pace = ctx.pace(stop_on_error=args.stop_on_error)
    results = await intent.run(operator, pace)
    failed_at = next((result["i"] for result in results if not result["ok"]), None)
    total = len(intent.steps)
    finished = failed_at is None or (not args.stop_on_error and len(results) == total)
    assertions = await intent.check(operator, args.verify or [], pace) if finished else []
    ok = failed_at is None and all(assertion["pass"] for assertion in assertions)
    mode: Mode = "free-form" if args.steps else "schema-driven"
    tier = tier_among((args.model, ctx.host.settings.model), total)
    return IntentResult(
        status="ok" if ok else "failed",
        ok=ok,
        mode=mode,
        goal=intent.secrets.masked({"goal": args.goal})["goal"],
        total=total,
        ran=len(results),
        failed_at_index=failed_at,
        submitted=None if args.steps else _submitted(results),
        results=results,
        assertions=assertions or None,
        confidence=min((result.get("confidence", 1.0) for result in results), default=1.0),
        model_used=tier,
        token_estimate=estimate_tokens(tier, mode, total),
    )


def _submitted(results: list[dict[str, Any]]) -> bool | None:
    """None where the tap was sent and its outcome is unknown."""
    last = results[-1] if results else {}
    if last.get("action") != "submit":
        return False
    return None if last.get("code") == "OUTCOME_UNKNOWN" else bool(last["ok"])
