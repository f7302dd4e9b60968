"""One run of `run_intent`, in either mode, within one turn."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from podium_actors.automation.acting.oracle import look
from podium_actors.automation.batch import Pace, Runnable, run_in_order
from podium_actors.automation.intent.form import FormStep, carry_out
from podium_actors.automation.intent.free import pursue
from podium_actors.automation.intent.moves import Notes
from podium_actors.automation.intent.secrets import Secrets
from podium_actors.automation.intent.steps import FinalAssertion, IntentStep
from podium_actors.automation.steps import MAX_TEXT
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.ui.forms.plan import Control, Value, plan
from podium_actors.ui.forms.schema import UISchema

S = TypeVar("S", bound=Runnable)


@dataclass(frozen=True)
class Intent:
    steps: Sequence[IntentStep | FormStep]
    secrets: Secrets = field(default_factory=Secrets)

    @classmethod
    def of_form(cls, schema: UISchema, params: Mapping[str, Value], *, submit: bool) -> Self:
        """Raises for anything that can be known to be wrong without a device."""
        fills = plan(schema, params, MAX_TEXT)
        secrets = Secrets()
        secrets.in_plain_sight = {field.name for field in schema.fields if field.secure}
        for fill in fills:
            if fill.field.secure:
                secrets.add(fill.text)
        steps = [FormStep(fill.control, fill) for fill in fills]
        if submit and schema.submit:
            steps.append(FormStep(Control(schema.submit)))
        return cls(steps, secrets)

    async def run(self, operator: Operator, pace: Pace) -> list[Notes]:
        all_went_well = True

        async def run_one(operator: Operator, step: IntentStep | FormStep, notes: Notes) -> None:
            nonlocal all_went_well
            if step.action == "submit" and not all_went_well:
                raise PodiumError(
                    Code.NOT_ACTIONABLE,
                    "A field could not be set, so the form was not submitted.",
                    "Set that field, then submit.",
                )
            so_far, all_went_well = all_went_well, False
            if isinstance(step, FormStep):
                await carry_out(operator, step, self.secrets, notes)
            else:
                await pursue(operator, step, self.secrets, notes)
            all_went_well = so_far

        return await self._noted(operator, self.steps, run_one, pace)

    async def check(
        self, operator: Operator, assertions: Sequence[FinalAssertion], pace: Pace
    ) -> list[Notes]:
        async def check_one(operator: Operator, assertion: FinalAssertion, notes: Notes) -> None:
            notes.update(
                assertion.model_dump(include={"kind", "text", "selector"}, exclude_none=True)
            )
            notes["via"] = (await look(operator, assertion.within(assertion.timeout_ms))).via

        if not assertions:
            return []
        operator = operator.until(Deadline.after(assertions[0].time_limit_s(pace.default_s)))
        every_one = replace(pace, stop_on_error=False)
        return list(map(_verdict, await self._noted(operator, assertions, check_one, every_one)))

    async def _noted(
        self,
        operator: Operator,
        steps: Sequence[S],
        run_one: Callable[[Operator, S, Notes], Awaitable[None]],
        pace: Pace,
    ) -> list[Notes]:
        taken: list[Notes] = []

        async def take_notes(operator: Operator, step: S) -> Notes:
            taken.append({})
            await run_one(operator, step, taken[-1])
            return {}

        results = await run_in_order(operator, steps, take_notes, pace)
        pairs = zip(results, taken, strict=True)
        return [self.secrets.masked(result | notes) for result, notes in pairs]


def _verdict(result: Notes) -> Notes:
    """In the shape of podium's AssertionResult."""
    verifiable = result["ok"] or result["code"] == Code.ASSERTION_FAILED
    keys = {key: value for key, value in result.items() if key not in ("i", "action", "ok")}
    via = result.get("via", "native-a11y" if verifiable else "none")
    return {**keys, "pass": result["ok"], "via": via, "verifiable": verifiable}
