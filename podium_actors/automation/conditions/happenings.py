"""Making something happen to a device, and both that and setting conditions as steps."""

from typing import Literal, Self

from pydantic import model_validator

from podium_actors.automation import app_control
from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.batch import OwnStep
from podium_actors.automation.conditions import setting as conditions
from podium_actors.automation.conditions.forms import Conditions, Happening, push_bytes
from podium_actors.automation.conditions.setting import Applied, Restored
from podium_actors.automation.reports import Acted
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host


class Happened(Acted):
    event: str
    bundle_id: str | None = None


async def happen(operator: Operator, wish: Happening, host: Host) -> Happened:
    controls, number, app = operator.driver.controls, wish.number or "", None
    match wish.event:
        case "push":
            payload = push_bytes(wish.payload or {})
            # A device that takes no push says so, and is not first asked what is in front.
            if controls.pushing.in_order:
                app = wish.bundle_id or await conditions.app_in_front(operator)
            await operator.write(controls.pushing, lambda b: b.push(app or "", payload))
        case "sms":
            await operator.write(controls.telephony, lambda b: b.sms(number, wish.text or ""))
        case "call":
            action = wish.call_action or "call"
            await operator.write(controls.telephony, lambda b: b.call(action, number))
        case "match" | "mismatch":
            await operator.write(
                controls.biometrics,
                lambda b: b.present(matching=wish.event == "match", finger=wish.finger_id),
            )
        case "liftFinger":
            await operator.write(controls.biometrics, lambda b: b.lift_finger())
        case "media":
            await app_control.add_media(operator, wish.paths or (), host)
        case "key":
            await operator.write(controls.keys, lambda b: b.press_named((wish.key or "").upper()))
        case "rotate":
            operator.device.extent.forget()
            await operator.write(controls.turning, lambda b: b.turn_clockwise())
    return Happened(event=wish.event, bundle_id=app)


class Setting(Conditions):
    restore: bool = False

    @property
    def changes_something(self) -> bool:
        return self.restore or bool(self.wanted)


class Outcome(Applied, Restored):
    pass


async def carry_out(operator: Operator, wish: Setting, host: Host) -> Outcome:
    """Restores first, so that one call can go from one set of conditions to another."""
    restored = Restored()
    if wish.restore:
        allowed_s = operator.deadline.remaining
        restored = await conditions.restore_own(operator, host)
        operator = operator.until(Deadline.after(allowed_s))
    if restored.not_restored:
        reasons = " ".join(f"{name}: {why}" for name, why in restored.not_restored.items())
        others = f" Put back: {', '.join(restored.restored)}." if restored.restored else ""
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"Not everything was put back. {reasons[:2000]}{others}",
            "Call it again with restore:true, or set those conditions outright.",
        )
    return Outcome(**vars(restored), **vars(await conditions.apply(operator, wish, host)))


class SetStep(Setting, OwnStep):
    action: Literal["set"] = "set"

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if not self.changes_something:
            raise ValueError("a condition or restore is needed")
        return self

    async def perform(self, operator: Operator, around: Surroundings) -> Outcome:
        return await carry_out(operator, self, around.host)


class EventStep(Happening, OwnStep):
    action: Literal["event"] = "event"

    async def perform(self, operator: Operator, around: Surroundings) -> Happened:
        return await happen(operator, self, around.host)
