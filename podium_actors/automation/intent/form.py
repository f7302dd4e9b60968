"""Schema-driven mode: set each field, read it back, and submit."""

from dataclasses import dataclass

from podium_actors.automation.acting.aiming import Aim, UnsettledError, take_aim
from podium_actors.automation.acting.effects import EFFECT_WAIT_S
from podium_actors.automation.acting.scrolling import reach
from podium_actors.automation.acting.waiting import NotYetError, watch
from podium_actors.automation.intent.moves import (
    Notes,
    after_acting,
    by_name,
    lower_keyboard,
    note_change,
    resolution,
    tap,
    text_field,
    type_into,
)
from podium_actors.automation.intent.secrets import Secrets
from podium_actors.automation.steps import ACTION_LIMIT_S, TARGET_WAIT_S, Entry
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.ui.forms.parts import state_of
from podium_actors.ui.forms.plan import Control, Fill, present_id
from podium_actors.ui.screen import Screen
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.text import quoted

_READ_BACK_S = 2.0
_APPROACHES = 3
_ACTIONS = {"text": "type", "choice": "select", "checkbox": "toggle", "switch": "toggle"}
_INSPECT_AGAIN = "Get the schema of this screen from inspect_screen with includeSchema."


@dataclass(frozen=True)
class FormStep:
    control: Control
    fill: Fill | None = None  # none for the submit button

    @property
    def action(self) -> str:
        return _ACTIONS[self.fill.field.type] if self.fill else "submit"

    @staticmethod
    def time_limit_s(default_s: float) -> float:
        return min(default_s, ACTION_LIMIT_S) + TARGET_WAIT_S + EFFECT_WAIT_S


async def carry_out(operator: Operator, step: FormStep, secrets: Secrets, notes: Notes) -> None:
    fill = step.fill
    if fill:
        notes["field"] = fill.field.name
    notes["semanticId"] = step.control.semantic_id
    screen = await watch(operator, TARGET_WAIT_S, lambda screen: screen)
    # Before aiming: what is already right need not be enabled, uncovered or in view.
    if fill and fill.field.type != "text" and _is_set(fill, screen, notes):
        return
    aimed = await _approach(operator, step.control, screen)
    notes.update(resolution(aimed.screen, aimed.element, aimed.found))
    if fill is None:
        await tap(operator, aimed, notes)
        await note_change(operator, aimed.screen, notes)
    elif fill.field.type == "text":
        await _type(operator, fill, aimed, secrets, notes)
    elif not _is_set(fill, aimed.screen, notes):
        await _flip(operator, fill, aimed, notes)


def _selector(control: Control, screen: Screen) -> Selector:
    if semantic_id := present_id(control, screen):
        return Selector(semantic_id=semantic_id)
    raise NotYetError(
        Code.NOT_FOUND,
        f"{quoted(control.semantic_id)} counts among {control.alike} alike, and fewer are on the "
        "screen now, so it may name another field. Nothing was done to it.",
        _INSPECT_AGAIN,
    )


async def _approach(operator: Operator, control: Control, screen: Screen) -> Aim:
    try:
        return take_aim(operator.device, _selector(control, screen), screen)
    except UnsettledError:
        pass
    except NotYetError:
        await lower_keyboard(operator, screen)
    selector = Selector(semantic_id=control.semantic_id)
    for _ in range(_APPROACHES):
        if control.alike > 1:
            selector = await watch(operator, TARGET_WAIT_S, lambda s: _selector(control, s))
        aimed = await reach(operator, selector, TARGET_WAIT_S, scroll=True)
        # Scrolling renumbers what is named by its position.
        if present_id(control, aimed.screen) == selector.semantic_id:
            return aimed
    raise PodiumError(
        Code.NOT_ACTIONABLE,
        f"{selector} names another field after each scroll, so nothing was done to it.",
        _INSPECT_AGAIN,
    )


async def _type(operator: Operator, fill: Fill, aimed: Aim, secrets: Secrets, notes: Notes) -> None:
    if not (field := text_field(aimed)):
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            f"{quoted(fill.control.semantic_id)} is not a text field, so it was not touched.",
            _INSPECT_AGAIN,
        )
    if field.secure:
        secrets.add(fill.text)
        secrets.in_plain_sight.discard(fill.field.name)
    entry = Entry(text=fill.text, clear=True)
    try:
        await type_into(operator, entry, by_name(aimed.screen, field), secrets, notes)
    except PodiumError as error:
        if error.code is not Code.ASSERTION_FAILED or fill.field.name not in secrets.in_plain_sight:
            raise
        message = "The text was sent, but the field holds something else."
        raise PodiumError(error.code, message, error.remediation) from None


def _is_set(fill: Fill, screen: Screen, notes: Notes) -> bool:
    semantic_id = present_id(fill.control, screen)
    if not semantic_id or not (found := Selector(semantic_id=semantic_id).find(screen)).elements:
        return False
    element = found.elements[0]
    if state_of(screen, element) is not fill.on:
        return False
    notes.update(resolution(screen, element, found), verified=True, via="already-set")
    return True


async def _flip(operator: Operator, fill: Fill, aimed: Aim, notes: Notes) -> None:
    control = aimed.element
    stateless = state_of(aimed.screen, control) is None
    if stateless and fill.field.type != "choice":
        raise PodiumError(
            Code.UNVERIFIABLE,
            f"{quoted(fill.control.semantic_id)} does not say whether it is on, so it was not "
            "tapped.",
            "Look at a screenshot, and use tap_on if it has to change.",
        )
    await tap(operator, aimed, notes)
    if stateless:
        await note_change(operator, aimed.screen, notes)
        return

    def judge(screen: Screen) -> None:
        # Its label, and with that its semantic ID, may follow its state.
        place = (control.type, control.identifier, control.rect)
        same = by_name(aimed.screen, control).find(screen).elements or [
            e for e in screen.elements if (e.type, e.identifier, e.rect) == place
        ]
        states = {state_of(screen, element) for element in same}
        if not states:
            raise NotYetError(Code.UNVERIFIABLE, "it has left the screen.", _INSPECT_AGAIN)
        if fill.on not in states:
            state = "off" if fill.on else "on"
            raise NotYetError(Code.ASSERTION_FAILED, f"it is still {state}.", _INSPECT_AGAIN)

    notes.update(verified=False, via="read-back")
    try:
        await watch(operator, _READ_BACK_S, judge)
    except PodiumError as error:
        raise after_acting(error, "It was tapped once, but") from None
    notes["verified"] = True
