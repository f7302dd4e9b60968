"""Typing into a field, and reading back that the text arrived."""

from contextlib import suppress

from podium_actors.automation.acting.aiming import Aim
from podium_actors.automation.acting.gestures import tap_at
from podium_actors.automation.acting.scrolling import reach
from podium_actors.automation.acting.waiting import NotYetError, watch
from podium_actors.automation.reports import Typed
from podium_actors.automation.steps import Entry
from podium_actors.automation.witness import Deed, doing, witness_of
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError, outcome_unknown
from podium_actors.runtime.deadline import Deadline
from podium_actors.ui.fields import counterpart, inputs, shows_typed
from podium_actors.ui.screen import Element, LayerKind, Role, Screen
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.text import cut, quoted, without_emoji

HIDDEN = "***"
MAX_ECHO = 1000  # of the typed text in the result, which must stay small
_FOCUS_WAIT_S = 2.0
_READ_BACK_S = 2.0
_TIDY_UP_S = 1.0
_PRESSED_BY_A_TAP = (Role.BUTTON, Role.CHECKBOX, Role.SWITCH, Role.RADIO, Role.LINK)
_PICK_A_FIELD = "Tap the field first, or name it in this call."

Focus = tuple[Screen, Element | None]


async def enter_text(operator: Operator, step: Entry, selector: Selector | None = None) -> Typed:
    """Into the field that `selector` or the step names, else into the focused one."""
    sought = selector or step.selector
    aimed = await reach(operator, sought, step.patience_s, scroll=step.scroll) if sought else None
    if aimed and not selector:
        _refuse_a_button(aimed)
    with doing(operator, Deed("type" if aimed else "inputText", step, done=False)) as deed:
        return await _type(operator, step, aimed, deed)


async def _type(operator: Operator, step: Entry, aimed: Aim | None, deed: Deed) -> Typed:
    before, field = await _focus(operator, step, aimed)
    if step.clear and field is None:
        raise PodiumError(
            Code.NOT_ACTIONABLE, "It is not known which field to clear.", _PICK_A_FIELD
        )
    # The caller's time was for finding the field. Typing that is cut short is worse than late.
    operator = operator.until(max(operator.deadline, Deadline.after(step.typing_s)))
    typing, filled = operator.driver.typing, None
    deed.element, deed.done = field, True
    deed.secret = field.secure if field else any(e.secure for e in before.elements)
    if witness := witness_of(operator.device):
        witness.typing(deed)
    try:
        served = await operator.write(
            typing, lambda b: b.type_text(step.text, field if step.clear else None)
        )
        if step.text or step.clear:
            filled = await _read_back(operator, step, (before, field), named=bool(aimed))
    finally:
        with suppress(PodiumError):
            tidying = operator.until(Deadline.after(_TIDY_UP_S))
            await tidying.write(typing, lambda b: b.finish_typing())
    if step.submit:
        await _submit(operator)
    shown = filled or field
    secret = shown.secure if shown else any(e.secure for e in before.elements)
    deed.secret |= secret
    as_typed = filled is None or secret or filled.value in (step.text, without_emoji(step.text))
    return Typed(
        backend=served.backend,
        text=HIDDEN if secret else cut(step.text, MAX_ECHO),
        submit=step.submit,
        # A hint can pass for a value, and a text that equals the hint for an empty field.
        verified=filled is not None and bool(filled.value) == bool(step.text),
        value=filled.value[:200] if filled and step.text and not as_typed else None,
        before=aimed.screen if aimed else before,
    )


def _refuse_a_button(aimed: Aim) -> None:
    holds_a_field = any(e.role is Role.INPUT for e in aimed.screen.descendants(aimed.element))
    if aimed.element.role in _PRESSED_BY_A_TAP and not holds_a_field:
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            f"The target is a {aimed.element.role}, not a text field, so it was not touched.",
            "Name the field. If this opens one, tap it with tap_on first.",
        )


async def _focus(operator: Operator, step: Entry, target: Aim | None) -> Focus:
    """The screen before typing, and the field that takes the keys where that can be told."""
    if target:
        if target.element.focused and target.element.role is Role.INPUT:
            return target.screen, target.element
        await tap_at(operator, target.point)

    def judge(screen: Screen) -> Focus:
        focused = screen.focused_input
        if target and target.element.role is Role.INPUT:
            wanted = counterpart(target.element, target.screen, screen)
            if wanted and (wanted is focused or not screen.knows_focus):
                return screen, wanted
            raise NotYetError(
                Code.ASSERTION_FAILED,
                "The field was tapped but did not take the focus, so nothing was typed.",
                "See what the tap did with inspect_screen.",
            )
        if focused and not any(layer.modal for layer in screen.layers[focused.layer + 1 :]):
            return screen, focused
        if screen.top(LayerKind.KEYBOARD) or not screen.knows_focus or not step.read_back:
            return screen, None
        if target:
            message = "The target was tapped, but no field took the focus, so nothing was typed."
            raise NotYetError(Code.ASSERTION_FAILED, message, _PICK_A_FIELD)
        raise NotYetError(
            Code.NOT_ACTIONABLE, "No text field has the focus, so nothing was typed.", _PICK_A_FIELD
        )

    return await watch(operator, step.chosen_timeout_s or _FOCUS_WAIT_S, judge)


async def _read_back(
    operator: Operator, step: Entry, focus: Focus, *, named: bool
) -> Element | None:
    before, field = focus
    spellings = [step.text, without_emoji(step.text)] if before.loses_emoji else [step.text]

    def judge(after: Screen) -> Element:
        expected = counterpart(field, before, after) if field else None
        # Without a named field, the focus may have been on its way to another one.
        others = [] if named and field else [after.focused_input] if field else inputs(after)
        for candidate in filter(None, [expected, *others]):
            earlier = counterpart(candidate, after, before)
            replaced = step.clear and candidate is expected
            typed = any(shows_typed(candidate, earlier, s, replaced=replaced) for s in spellings)
            if typed and (step.text or candidate is expected):
                return candidate
        if expected is None:
            raise NotYetError(
                Code.UNVERIFIABLE,
                "The text was sent, but no field on the screen shows it.",
                "Look with inspect_screen before typing again. Pass readBack false where a field "
                "cannot be read, or leaves the screen once it is filled.",
            )
        holds = f"{len(expected.value)} characters" if expected.secure else quoted(expected.value)
        raise NotYetError(
            Code.ASSERTION_FAILED,
            f"The text was sent, but the field holds {holds}.",
            "The field may filter or limit its input. Type again with clear true.",
        )

    try:
        # Even unasked, a look gives the app time to take a paste before the clipboard goes back.
        return await watch(operator, _READ_BACK_S if step.read_back else 0.3, judge)
    except PodiumError as error:
        if not step.read_back:
            return None
        if error.code in (Code.UNVERIFIABLE, Code.ASSERTION_FAILED):
            raise
        raise outcome_unknown(error.message) from error


async def _submit(operator: Operator) -> None:
    try:
        await operator.write(operator.driver.keys, lambda b: b.press("enter"))
    except PodiumError as error:
        # Repeating the whole call would type the text twice.
        raise outcome_unknown(f"The text was typed, but Enter failed: {error.message}") from error
