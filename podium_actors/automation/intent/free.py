"""Free-form mode: resolve a step's target, act, and verify."""

from podium_actors.automation.acting import gestures
from podium_actors.automation.acting.aiming import Aim, UnsettledError, take_aim
from podium_actors.automation.acting.effects import readable
from podium_actors.automation.acting.oracle import await_absent, await_visible, look, via
from podium_actors.automation.acting.scrolling import reach
from podium_actors.automation.acting.waiting import NotYetError
from podium_actors.automation.basic_steps import SwipeStep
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
from podium_actors.automation.intent.steps import (
    AimedDeed,
    AssertNotVisibleIntent,
    IntentStep,
    KeyIntent,
    Sighting,
    SwipeIntent,
    TapIntent,
    TypeIntent,
)
from podium_actors.automation.steps import Entry, Press
from podium_actors.automation.witness import saw
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.ui.reach import Obstacle, visible_parts
from podium_actors.ui.screen import LayerKind, Screen
from podium_actors.ui.select.selector import Selector


async def pursue(operator: Operator, step: IntentStep, secrets: Secrets, notes: Notes) -> None:
    if isinstance(step, Sighting | AimedDeed) and step.target:
        notes.update(target=step.target, confidence=0.0)
    if isinstance(step, Sighting):
        await _sight(operator, step, notes)
        return
    before = await _act(operator, step, secrets, notes)
    if step.verify:
        notes["verified"] = False
        try:
            seen = await look(operator, step.verify.within(step.timeout_ms))
        except PodiumError as error:
            raise after_acting(error, "The action was done, but its verify failed:") from None
        notes.update(verified=True, via=seen.via)
    elif not isinstance(step, TypeIntent):
        await note_change(operator, before, notes)


async def _sight(operator: Operator, step: Sighting, notes: Notes) -> None:
    # No guessing here: "success" must not pass on the id payment_success_or_error.
    selector = Selector.of(step.target)
    wait = await_absent if isinstance(step, AssertNotVisibleIntent) else await_visible
    screen = await wait(operator, selector, step.timeout_ms / 1000)
    saw(operator, selector, gone=wait is await_absent)
    notes.update(confidence=1.0, backend=screen.backend, verified=True, via=via(screen))
    found = selector.find(screen)
    shown = (e for e in found.elements if not isinstance(visible_parts(screen, e), Obstacle))
    if not selector.names_a_screen and (element := next(shown, None)):
        notes.update(resolution(screen, element, found))


async def _act(
    operator: Operator,
    step: TapIntent | TypeIntent | KeyIntent | SwipeIntent,
    secrets: Secrets,
    notes: Notes,
) -> Screen | None:
    """Returns the screen as it was, where that is known."""
    aimed = await _aim(operator, step) if isinstance(step, AimedDeed) else None
    if aimed:
        notes.update(resolution(aimed.screen, aimed.element, aimed.found))
    before = aimed.screen if aimed else None
    match step:
        case TypeIntent():
            entry = Entry(text=step.text, clear=step.clear, submit=step.submit)
            field = _field(aimed, notes) if aimed else None
            await type_into(operator, entry, field, secrets, notes)
        case KeyIntent():
            before = None if step.verify else await readable(operator)
            notes["backend"] = (await gestures.press(operator, Press(key=step.key))).backend
        case SwipeIntent():
            before = None if step.verify else await readable(operator)
            swipe = SwipeStep(action="swipe", direction=step.direction)
            notes["backend"] = (await gestures.swipe(operator, swipe)).backend
        case TapIntent() if aimed:
            await tap(operator, aimed, notes)
    return before


async def _aim(operator: Operator, step: AimedDeed) -> Aim | None:
    if not (selector := step.selector):
        return None
    if screen := await readable(operator):
        try:
            return take_aim(operator.device, selector, screen)
        except UnsettledError:
            pass
        except NotYetError as error:
            # What is not there yet may be a suggestion, which would leave with the keyboard.
            if error.code is Code.NOT_ACTIONABLE or step.scroll:
                await lower_keyboard(operator, screen)
    return await reach(operator, selector, step.timeout_ms / 1000, scroll=step.scroll)


def _field(aimed: Aim, notes: Notes) -> Selector:
    screen, field = aimed.screen, text_field(aimed)
    # A button may open a field. But if another has the focus and keeps it, the text lands there.
    if field is None and (screen.focused_input or screen.top(LayerKind.KEYBOARD)):
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            "The target is not a text field, and another one has the focus, so nothing was typed.",
            "Name the field itself; or tap this target in one step and type in the next.",
        )
    selector = by_name(screen, field or aimed.element)
    notes["semanticId"] = selector.semantic_id
    return selector
