"""Answering a dialog, and dismissing React Native's debug banner."""

import msgspec

from podium_actors.automation.acting.aiming import UnsettledError
from podium_actors.automation.acting.effects import await_change
from podium_actors.automation.acting.gestures import tap_at
from podium_actors.automation.acting.waiting import NotYetError, watch
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError, outcome_unknown
from podium_actors.ui.alerts import answer_button, banner_cross, debug_banners
from podium_actors.ui.geometry import Point
from podium_actors.ui.reach import Obstacle, describe_dialog, touch_point, visible_parts
from podium_actors.ui.screen import Element, LayerKind, Screen
from podium_actors.ui.text import fold, quoted

LISTED_BUTTONS = 40
_CLOSE_WAIT_S = 3.0
_MAX_BANNERS = 3


class Alert(msgspec.Struct, frozen=True):
    system: bool
    texts: list[str]
    buttons: list[Element]

    @property
    def labels(self) -> list[str]:
        return [button.label[:80] for button in self.buttons[:LISTED_BUTTONS]]


def alert_on(screen: Screen) -> Alert | None:
    if (layer := screen.dialog) is None:
        return None
    buttons = screen.buttons_of(layer)
    texts = [e.label[:500] for e in screen.within(layer) if e.label and e not in buttons]
    return Alert(layer.kind is LayerKind.SYSTEM_DIALOG, list(dict.fromkeys(texts))[:10], buttons)


async def answer_alert(
    operator: Operator, label: str | None, patience_s: float, *, accept: bool
) -> tuple[Alert, Element, Screen, str]:
    """Returns the alert, the button that was pressed, the screen before, and the backend."""

    def judge(screen: Screen) -> tuple[Screen, Alert, Element, Point]:
        if (alert := alert_on(screen)) is None:
            raise NotYetError(
                Code.NOT_FOUND,
                "No dialog is in front, so nothing was pressed.",
                "One that the app draws itself is tapped like anything else: see inspect_screen.",
            )
        button = _chosen(screen, alert, label, accept=accept)
        point = touch_point(screen, button)
        if isinstance(point, Obstacle):
            message = f"The button {quoted(button.label)} {point.predicate}."
            raise NotYetError(Code.NOT_ACTIONABLE, message, point.remedy)
        if not operator.device.stillness.at_rest(button):
            raise UnsettledError(Code.NOT_ACTIONABLE, "The dialog still moves.", "Try again.")
        return screen, alert, button, point

    screen, alert, button, point = await watch(operator, patience_s, judge)
    backend = await tap_at(operator, point)

    def closed(after: Screen) -> None:
        if (remaining := alert_on(after)) and remaining.texts == alert.texts:
            raise NotYetError(Code.ASSERTION_FAILED, "The dialog is still there.", "")

    try:
        await watch(operator, _CLOSE_WAIT_S, closed)
    except PodiumError as error:
        raise outcome_unknown(error.message) from error
    return alert, button, screen, backend


def _chosen(screen: Screen, alert: Alert, label: str | None, *, accept: bool) -> Element:
    if label:
        wanted = fold(label)
        named = [button for button in alert.buttons if fold(button.label) == wanted]
        button = named[0] if len(named) == 1 else None
    else:
        button = answer_button(alert.buttons, accept=accept)
    if button:
        return button
    meant = f"is {quoted(label)}" if label else f"surely means {'accept' if accept else 'dismiss'}"
    dialog = describe_dialog(screen, screen.dialog) if screen.dialog else "the dialog"
    raise PodiumError(
        Code.NOT_FOUND if label else Code.AMBIGUOUS,
        f"No one button of {dialog} {meant}, so nothing was pressed.",
        "Pass the label of one of the candidates as button.",
        candidates=[{"label": each} for each in alert.labels],
    )


async def clear_banners(operator: Operator) -> tuple[int, str]:
    """Taps nothing unless it sees one. Returns how many went, and the backend."""
    scale = (await operator.metrics()).value.units_per_dp
    screen = await operator.screen()
    backend, cleared = screen.backend, 0
    while cleared < _MAX_BANNERS and (banners := debug_banners(screen, scale)):
        point = banner_cross(screen, banners[-1], scale)
        parts = visible_parts(screen, banners[-1])
        if isinstance(parts, Obstacle) or not any(part.holds(point) for part in parts):
            raise PodiumError(
                Code.NOT_ACTIONABLE,
                "The debug banner is covered, so no touch was sent.",
                "Hide the keyboard, or answer the dialog, first.",
            )
        backend = await tap_at(operator, point)
        after = await await_change(operator, screen)
        if after is None or len(debug_banners(after, scale)) >= len(banners):
            raise outcome_unknown("The debug banner is still there.")
        screen, cleared = after, cleared + 1
    return cleared, backend
