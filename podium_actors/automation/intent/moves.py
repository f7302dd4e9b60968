"""What both modes of `run_intent` do around the executor's taps and typing."""

from contextlib import suppress
from typing import Any

from podium_actors.automation.acting import gestures
from podium_actors.automation.acting.aiming import Aim
from podium_actors.automation.acting.effects import await_change
from podium_actors.automation.acting.text_entry import HIDDEN, enter_text
from podium_actors.automation.intent.secrets import Secrets
from podium_actors.automation.steps import Entry, Press, Touch
from podium_actors.automation.witness import witness_of
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.ui.forms.generate import field_captioned
from podium_actors.ui.screen import Element, LayerKind, Role, Screen
from podium_actors.ui.select.ladder import Found
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.select.semantic import semantic_ids

# A step's result, filled in as it goes so that a failure still says how far the step got.
Notes = dict[str, Any]

_KEYBOARD_STAYS = (Code.UNSUPPORTED, Code.COMMAND_FAILED, Code.NOT_ACTIONABLE)


def resolution(screen: Screen, element: Element, found: Found) -> Notes:
    return {
        "semanticId": semantic_ids(screen)[element.index],
        "resolvedBy": found.rung,
        "confidence": round(found.confidence, 2),
    }


async def lower_keyboard(operator: Operator, screen: Screen) -> None:
    """Where it will not go, scrolling may still uncover the target."""
    if screen.top(LayerKind.KEYBOARD):
        try:
            await gestures.press(operator, Press(key="hide"))
        except PodiumError as error:
            if error.code not in _KEYBOARD_STAYS:
                raise


async def tap(operator: Operator, aimed: Aim, notes: Notes) -> None:
    touched = await gestures.touch(operator, Touch(x=aimed.point.x, y=aimed.point.y))
    notes["backend"] = touched.backend


async def note_change(operator: Operator, before: Screen | None, notes: Notes) -> None:
    """The action has happened, so a screen that cannot be read is no failure of it."""
    notes.update(verified=False, via="screen-change")
    with suppress(PodiumError):
        notes["verified"] = bool(before and await await_change(operator, before))


def text_field(aimed: Aim) -> Element | None:
    """The target if it takes text, else the one field that it wraps or is the caption of."""
    screen, element = aimed.screen, aimed.element
    if element.role is Role.INPUT:
        return element
    inner = [e for e in screen.descendants(element) if e.role is Role.INPUT]
    return inner[0] if len(inner) == 1 else field_captioned(screen, element)


def by_name(screen: Screen, element: Element) -> Selector:
    return Selector(semantic_id=semantic_ids(screen)[element.index])


async def type_into(
    operator: Operator, entry: Entry, field: Selector | None, secrets: Secrets, notes: Notes
) -> None:
    if entry.text in secrets and (witness := witness_of(operator.device)):
        witness.conceal(entry.text)
    try:
        typed = await enter_text(operator, entry, field)
    except PodiumError:
        shown = operator.device.stillness.latest
        if shown and any(element.secure for element in shown.elements):
            secrets.add(entry.text)
        raise
    if typed.text == HIDDEN:
        secrets.add(entry.text)
    notes.update(backend=typed.backend, verified=typed.verified, via="read-back")


def after_acting(error: PodiumError, what: str) -> PodiumError:
    """Never retryable: the action itself has happened."""
    return PodiumError(
        error.code if error.code is Code.ASSERTION_FAILED else Code.UNVERIFIABLE,
        f"{what} {error.message}",
        "Do not repeat the step blindly: look with inspect_screen.",
        candidates=error.candidates,
    )
