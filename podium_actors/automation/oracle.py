"""Whether something is visible, absent, or cannot be told. The last fails either assertion."""

from collections.abc import Awaitable, Callable

from podium_actors.automation.reports import Seen
from podium_actors.automation.snapshots import named_screen
from podium_actors.automation.steps import Absence, Look
from podium_actors.automation.waiting import NotYetError, watch
from podium_actors.devices.device import Observer
from podium_actors.errors import Code, PodiumError
from podium_actors.ui.reach import Obstacle, describe_dialog, visible_parts
from podium_actors.ui.screen import LayerKind, Screen
from podium_actors.ui.select.resolve import not_found
from podium_actors.ui.select.selector import Selector


async def look(observer: Observer, step: Look) -> Seen:
    if step.css:
        raise PodiumError(
            Code.UNVERIFIABLE,
            "A CSS selector needs a WebView's DOM, which this release cannot read.",
            "Assert on text or id instead.",
        )
    wait = await_absent if isinstance(step, Absence) else await_visible
    screen = await wait(observer, step.subject, step.timeout_ms / 1000)
    return Seen(via=via(screen), text=step.text, id=step.id)


def via(screen: Screen) -> str:
    """The rung of podium's oracle ladder that read it."""
    return "maestro" if screen.backend == "maestro" else "native-a11y"


async def await_visible(observer: Observer, selector: Selector, seconds: float) -> Screen:
    """Returns the screen that shows it."""
    return await watch(observer, seconds, lambda s: _visible(s, selector), _reader(selector))


async def await_absent(observer: Observer, selector: Selector, seconds: float) -> Screen:
    return await watch(observer, seconds, lambda s: _absent(s, selector), _reader(selector))


def _reader(selector: Selector) -> Callable[[Observer], Awaitable[Screen]]:
    return named_screen if selector.names_a_screen else Observer.screen


def _visible(screen: Screen, selector: Selector) -> Screen:
    if selector.names_a_screen and selector.find(screen).elements:
        return screen
    obstacle = None
    for element in selector.find(screen).elements:
        parts = visible_parts(screen, element)
        if not isinstance(parts, Obstacle):
            return screen
        obstacle = obstacle or parts
    if obstacle:
        raise NotYetError(
            Code.ASSERTION_FAILED, f"{selector} {obstacle.predicate}.", obstacle.remedy
        )
    _require_plain_sight(screen, selector)
    missing = not_found(screen, selector)
    raise NotYetError(
        Code.ASSERTION_FAILED, missing.message, missing.remediation, candidates=missing.candidates
    )


def _absent(screen: Screen, selector: Selector) -> Screen:
    if any(
        not isinstance(visible_parts(screen, e), Obstacle) for e in selector.find(screen).elements
    ):
        raise NotYetError(
            Code.ASSERTION_FAILED,
            f"{selector} is still visible.",
            "Allow it more time with timeoutMs, or see why with inspect_screen.",
        )
    if selector.names_a_screen and not screen.name and "#" not in (selector.target or ""):
        raise NotYetError(
            Code.UNVERIFIABLE, "The screen's name cannot be read.", "Assert on a text."
        )
    _require_plain_sight(screen, selector)
    return screen


def _require_plain_sight(screen: Screen, selector: Selector) -> None:
    """Not seeing something proves nothing where the tree is blind."""
    unknown = f"Whether {selector} is there cannot be told"
    if dialog := screen.top(LayerKind.SYSTEM_DIALOG):
        raise NotYetError(
            Code.UNVERIFIABLE,
            f"{unknown}: {describe_dialog(screen, dialog)} hides the app.",
            "Answer the dialog first: tap one of its buttons.",
        )
    for view in screen.elements:
        blind = view.type.endswith("WebView") and not any(e.texts for e in screen.descendants(view))
        if blind and not isinstance(visible_parts(screen, view), Obstacle):
            raise NotYetError(
                Code.UNVERIFIABLE,
                f"{unknown}: a WebView on the screen does not expose its content.",
                "Wait for its page to load, or take a screenshot.",
            )
