"""Acting and observing in one call: what an action changed, and whether that was expected."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Protocol, TypeVar

from podium_actors.automation.acting.oracle import await_visible
from podium_actors.automation.acting.waiting import NotYetError, watch
from podium_actors.automation.looking.snapshots import screen_name, snapshot_of
from podium_actors.automation.reports import Acted, Change
from podium_actors.automation.steps import Watched
from podium_actors.automation.witness import saw
from podium_actors.devices.crashes import find_crashes
from podium_actors.devices.device import Observer, Operator
from podium_actors.devices.directory import Directory
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.host import Host
from podium_actors.ui.screen import LayerKind, Screen
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.snapshot import text_form
from podium_actors.ui.snapshot.refs import Snapshot
from podium_actors.ui.stillness import FRAME_GAP_S

if TYPE_CHECKING:
    from podium_actors.automation.network.proxies import Network

A = TypeVar("A", bound=Acted)

EFFECT_WAIT_S = 1.5
_SETTLE_S = 1.0
_SNAPSHOT_BYTES = 6000
_CLOCK_SLACK_S = 1.5  # a device's log may tell the time in whole seconds
_LOOK = "Do not repeat the action blindly: look with inspect_screen."


class Surroundings(Protocol):
    @property
    def host(self) -> Host: ...
    @property
    def directory(self) -> Directory: ...
    @property
    def network(self) -> "Network": ...


class _StillMovingError(NotYetError):
    pause_s = FRAME_GAP_S


async def observed(
    operator: Operator,
    wish: Watched,
    around: Surroundings,
    act: Callable[[], Awaitable[A]],
) -> A:
    """Runs `act`, then adds to its report what `wish` asks to know."""
    if not (wish.snapshot or wish.expect):
        return await act()
    before = await readable(operator) if wish.snapshot and not wish.reads_first else None
    await _take_toast(operator)  # an old one is not this action's
    began = now()
    report = await act()
    operator = operator.until(max(operator.deadline, Deadline.after(wish.watching_s)))
    before = report.before or before
    # Numbered before the next read replaces it.
    earlier = await snapshot_of(operator.device, before) if before and wish.snapshot else None
    after: Screen | None
    try:
        if wish.expect:
            after = await await_visible(operator, Selector.of(wish.expect), wish.patience_s)
            saw(operator, Selector.of(wish.expect))
        else:
            after = await await_change(operator, before) or before
        after = await _at_rest(operator, before, after) if wish.snapshot else after
    except PodiumError as error:
        if not wish.expect:
            report.change = "unreadable"
            report.snapshot = error.message
            return report
        crash = await _crash_since(operator, around, began)
        # Never retryable: the action itself has happened.
        code = error.code if error.code is Code.ASSERTION_FAILED else Code.UNVERIFIABLE
        message = f"The action was done, but what was expected did not follow: {error.message}"
        message += f" The app crashed: {crash}" if crash else ""
        raise PodiumError(code, message, _LOOK, candidates=error.candidates) from None
    report.toast = await _take_toast(operator)
    if wish.snapshot and after:
        await _describe(operator, report, earlier, after)
        if before and _left_the_app(before, after):
            report.crash = await _crash_since(operator, around, began)
    return report


async def await_change(
    observer: Observer, before: Screen | None, seconds: float = EFFECT_WAIT_S
) -> Screen | None:
    """The first read that differs from `before`, or None if none does in time."""
    known = content_of(before) if before else None

    def judge(screen: Screen) -> Screen:
        if screen is before or content_of(screen) == known:
            raise NotYetError(Code.ASSERTION_FAILED, "Nothing changed.", _LOOK)
        return screen

    try:
        return await watch(observer, seconds, judge)
    except PodiumError as error:
        if error.code is Code.ASSERTION_FAILED:
            return None
        raise


def content_of(screen: Screen) -> object:
    states = [
        (e.type, e.rect, e.texts, e.checked, e.enabled, e.selected, e.focused)
        for e in screen.elements
        if not screen.is_chrome(e)
    ]
    return states, [layer.kind for layer in screen.layers]


def _places(screen: Screen) -> object:
    # A label's width follows its text, which is no movement.
    return [(e.rect.left, e.rect.top) for e in screen.elements if not screen.is_chrome(e)]


async def _at_rest(
    observer: Observer, before: Screen | None, after: Screen | None
) -> Screen | None:
    """Spends further reads only if something moved."""
    if after is None or (before and _places(before) == _places(after)):
        return after
    latest = after

    def judge(screen: Screen) -> None:
        nonlocal latest
        earlier, latest = latest, screen
        if _places(earlier) != _places(screen):
            raise _StillMovingError(Code.ASSERTION_FAILED, "It still moves.", _LOOK)

    await observer.deadline.nap(FRAME_GAP_S)
    with suppress(PodiumError):  # what was last seen is the answer either way
        await watch(observer, _SETTLE_S, judge)
    return latest


async def readable(observer: Observer) -> Screen | None:
    """An action that needs no tree, such as waking the screen, must not fail for lack of one."""
    try:
        return await observer.screen()
    except PodiumError as error:
        if error.code is Code.UNREADABLE:
            return None
        raise


async def _describe(
    observer: Observer, report: Acted, before: Snapshot | None, after: Screen
) -> None:
    snapshot = await snapshot_of(observer.device, after)
    whole = text_form.lines(snapshot)
    same_screen = before is not None and before.visit == snapshot.visit
    report.change = "changed" if same_screen else "new-screen"
    if before and same_screen:
        changed = text_form.changes(before, snapshot)
        if not changed:
            report.change, report.snapshot = _without_a_line(before, snapshot)
            return
        if len(changed) < max(len(whole), 4):
            report.snapshot = _fitted(changed)
            return
    name = after.name or await screen_name(observer)
    report.snapshot = _fitted([text_form.header(snapshot, name), *whole])


def _without_a_line(before: Snapshot, after: Snapshot) -> tuple[Change, str]:
    if any(
        item.element.rect != before.items[ref].element.rect for ref, item in after.items.items()
    ):
        return "moved", "The same lines, elsewhere."
    if content_of(before.outline.screen) != content_of(after.outline.screen):
        return "changed", "Something changed that has no line. A screenshot would show it."
    return "none", "No change was seen."


def _fitted(lines: list[str]) -> str:
    size = 0
    for count, line in enumerate(lines):
        size += len(line.encode()) + 1
        if size > _SNAPSHOT_BYTES or count == 200:
            return "\n".join([*lines[:count], f"({len(lines) - count} more: see inspect_screen)"])
    return "\n".join(lines)


async def _take_toast(observer: Observer) -> str | None:
    """On Android a toast is in no tree. Elsewhere it is a line like any other."""
    with suppress(PodiumError):
        if observer.driver.toasts.in_order:
            toast = (await observer.read(observer.driver.toasts, lambda b: b.take_toast())).value
            return toast[:300] if toast else None
    return None


def _left_the_app(before: Screen, after: Screen) -> bool:
    return before.owner != after.owner or after.top(LayerKind.SYSTEM_DIALOG) is not None


async def _crash_since(observer: Observer, around: Surroundings, began: float) -> str | None:
    with suppress(PodiumError):
        found = await find_crashes(
            observer.device.id, around.directory, around.host.settings, observer.deadline
        )
        fresh = [r for r in found.records if r.age_s <= now() - began + _CLOCK_SLACK_S]
        if record := min(fresh, key=lambda record: record.age_s, default=None):
            return f"{record.process}: {record.crash.headline} (crash_get {record.id})"
    return None
