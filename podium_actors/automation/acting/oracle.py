"""Whether something is visible, absent, or cannot be told. The last fails either assertion."""

from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate

from podium_actors.automation.acting.waiting import NotYetError, watch
from podium_actors.automation.looking.snapshots import named_screen
from podium_actors.automation.reports import Seen
from podium_actors.automation.steps import Absence, Look, Pattern
from podium_actors.automation.witness import saw
from podium_actors.devices.device import Observer
from podium_actors.errors import Code
from podium_actors.ui.reach import Obstacle, describe_dialog, visible_parts
from podium_actors.ui.screen import Element, LayerKind, Screen
from podium_actors.ui.select.resolve import not_found
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.text import quoted

_DOM = "webview-dom"


class CssLook(Look):
    """One that may name its subject by a CSS selector."""

    selector: Pattern | None = None

    @property
    def css(self) -> str | None:
        return self.selector


class CssAbsence(Absence, CssLook):
    pass


@dataclass(frozen=True)
class CssMatch:
    css: str
    holding: Selector | None  # what the element must also be, or contain

    def find(self, screen: Screen) -> list[Element]:
        matched = [screen.elements[index] for index in sorted(screen.matched)]
        if self.holding is None:
            return matched
        # In tree order, so the furthest end so far tells whether a match is still open.
        ends = list(accumulate((m.end for m in matched), max, initial=0))
        starts = [m.index for m in matched]
        inner = self.holding.find(screen).elements
        return [e for e in inner if e.index < ends[bisect_right(starts, e.index)]]

    def __str__(self) -> str:
        return f"CSS {quoted(self.css)}" + (f" with {self.holding}" if self.holding else "")


async def look(observer: Observer, step: Look) -> Seen:
    gone, seconds, selector = isinstance(step, Absence), step.timeout_ms / 1000, step.subject
    if step.css:
        sought = CssMatch(step.css, selector if step.text or step.id or step.target else None)
        judge = _css_absent if gone else _css_visible
        await watch(observer, seconds, lambda s: judge(s, sought), lambda o: o.screen(sought.css))
        return Seen(via=_DOM, text=step.text, id=step.id)
    screen = await (await_absent if gone else await_visible)(observer, selector, seconds)
    saw(observer, selector, gone=gone)
    return Seen(via=via(screen, selector), text=step.text, id=step.id)


def via(screen: Screen, selector: Selector | None = None) -> str:
    """The rung of podium's oracle ladder that read it."""
    if any(element.in_page for element in screen.elements):
        found = selector.find(screen).elements if selector else ()
        if not found or any(element.in_page for element in found):
            return _DOM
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
    _require_gone(screen, selector, selector.find(screen).elements)
    if selector.names_a_screen and not screen.name and "#" not in (selector.target or ""):
        raise NotYetError(
            Code.UNVERIFIABLE, "The screen's name cannot be read.", "Assert on a text."
        )
    _require_plain_sight(screen, selector)
    return screen


def _css_visible(screen: Screen, sought: CssMatch) -> None:
    sights = [visible_parts(screen, element) for element in sought.find(screen)]
    if not all(isinstance(parts, Obstacle) for parts in sights):
        return
    if sights and isinstance(first := sights[0], Obstacle):
        raise NotYetError(Code.ASSERTION_FAILED, f"{sought} {first.predicate}.", first.remedy)
    _require_a_dom(screen, sought)
    raise NotYetError(
        Code.ASSERTION_FAILED,
        f"Nothing that is shown matches {sought}.",
        "See what the page has with webview_inspect.",
    )


def _css_absent(screen: Screen, sought: CssMatch) -> None:
    _require_gone(screen, sought, sought.find(screen))
    _require_a_dom(screen, sought)


def _require_gone(screen: Screen, sought: Selector | CssMatch, found: Sequence[Element]) -> None:
    if any(not isinstance(visible_parts(screen, e), Obstacle) for e in found):
        raise NotYetError(
            Code.ASSERTION_FAILED,
            f"{sought} is still visible.",
            "Allow it more time with timeoutMs, or see why with inspect_screen.",
        )


def _require_a_dom(screen: Screen, sought: CssMatch) -> None:
    _require_plain_sight(screen, sought)
    if not any(element.in_page for element in screen.elements):
        raise NotYetError(
            Code.UNVERIFIABLE,
            f"{sought} needs a WebView's DOM, and none that can be read is on the screen.",
            screen.blind[0].remedy if screen.blind else "Assert on text or id instead.",
        )


def _require_plain_sight(screen: Screen, sought: Selector | CssMatch) -> None:
    """Not seeing something proves nothing where the tree is blind."""
    unknown = f"Whether {sought} is there cannot be told"
    if dialog := screen.top(LayerKind.SYSTEM_DIALOG):
        raise NotYetError(
            Code.UNVERIFIABLE,
            f"{unknown}: {describe_dialog(screen, dialog)} hides the app.",
            "Answer the dialog first: tap one of its buttons.",
        )
    for blind in screen.blind:
        view = screen.elements[blind.index]
        # What the platform itself tells of a page will do for a text, but not for CSS.
        told = not view.in_page and any(e.texts for e in screen.descendants(view))
        if (told and isinstance(sought, Selector)) or isinstance(
            visible_parts(screen, view), Obstacle
        ):
            continue
        what = "" if view.in_page else "a WebView on the screen does not expose its content. "
        raise NotYetError(Code.UNVERIFIABLE, f"{unknown}: {what}{blind.why}.", blind.remedy)
