"""The layout and testability checks. Each leaves out what a developer would not act on."""

import re
from collections.abc import Callable, Iterator

from podium_actors.ui.audit.findings import Finding, Verdict, fault, folded
from podium_actors.ui.audit.measure import margins
from podium_actors.ui.audit.overlap import overlaps
from podium_actors.ui.audit.survey import Place, Ruler, Survey, is_control, is_flat, status_bar
from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element, Role

_NEED_PARENTS = ("overlap", "escapes-parent", "off-screen")
_TOGGLES = (Role.SWITCH, Role.CHECKBOX, Role.RADIO)
# Progress, and commands that open a dialog: there the author typed the ellipsis.
_MEANT_ELLIPSIS = re.compile(
    r"(?i)(|\w+ing( \w+){0,2}|please wait|more|other|open|search|save as|正在.{1,8}|.{1,6}中) ?…+"
)
_TEXT_SHOWN = 60


def lint(survey: Survey) -> Verdict:
    skipped = {}
    if is_flat(survey.screen):
        skipped = dict.fromkeys(_NEED_PARENTS, "the tree is a flat list, with no parents")
    if not status_bar(survey.screen, survey.ruler):
        skipped["under-status-bar"] = "no status bar is reported"
    found = (f for code, check in CHECKS.items() if code not in skipped for f in check(survey))
    return Verdict(folded(found, survey), skipped)


def escapes(survey: Survey) -> Iterator[Finding]:
    ruler = survey.ruler
    escaped: set[Element] = set()
    for place in survey.shown:
        element, frame = place.element, place.frame
        if not _is_content(place) or not frame or frame.rect.empty or frame in escaped:
            continue
        # What a scroll view or the screen cuts off is not the parent's doing.
        if _overhang(place.in_view.clip(ruler.bounds), frame.rect, ruler):
            escaped.add(element)
            yield fault("escapes-parent", element, _overhang(element.rect, frame.rect, ruler))


def off_screen(survey: Survey) -> Iterator[Finding]:
    bounds, told_until = survey.ruler.bounds, 0
    for place in survey.own:
        element, frame = place.element, place.frame
        if place.viewport or element.index < told_until or not _is_content(place):
            continue
        if element.rect.clip(bounds).empty:
            # A closed drawer or the next page is parked there with all that it holds.
            if not frame or frame.hidden or frame.rect.clip(bounds).empty:
                continue
        elif element.hidden or survey.is_large(element.rect):
            continue
        if overhang := _overhang(element.rect, bounds, survey.ruler):
            told_until = element.end
            yield fault("off-screen", element, overhang)


def small_targets(survey: Survey, code: str = "small-target") -> Iterator[Finding]:
    ruler = survey.ruler
    least = ruler.smallest_target * ruler.scale - ruler.slack
    # A blank control that only holds others of its own height is mended when they are.
    holders = {
        place.control
        for place in survey.controls
        if place.control
        and not place.control.texts
        and place.control.rect != place.element.rect
        and place.control.rect.height == place.element.rect.height
    }
    for place in survey.controls:
        if place.element in holders or place.element.role is Role.LINK or _is_accessory(place):
            continue
        rect, view = place.element.rect, place.viewport
        narrow = rect.width < least and not (view and _cut(rect[0::2], view[0::2]))
        low = rect.height < least and not (view and _cut(rect[1::2], view[1::2]))
        if narrow or low:
            yield fault(code, place.element, f"{ruler.size(rect)}, needs {ruler.smallest_target}")


def under_status_bar(survey: Survey) -> Iterator[Finding]:
    bar = status_bar(survey.screen, survey.ruler)
    for place in survey.controls:
        rect, view = place.element.rect, place.viewport
        # A list is meant to scroll beneath the bar, which it has done once a row is cut.
        scrolled = view is not None and rect.top <= view.top
        if bar and bar.holds(rect.center) and not scrolled:
            detail = f"centre {rect.center}, bar ends at y {bar.bottom}"
            yield fault("under-status-bar", place.element, detail)


def truncated(survey: Survey, code: str = "truncated") -> Iterator[Finding]:
    told = ("", 0)
    for place in survey.shown:
        element = place.element
        # A field's value is the user's, and its hint is written with the ellipsis.
        text = "" if element.role is Role.INPUT else " ".join(element.label.split())
        repeated = text == told[0] and element.index < told[1]  # by the label in its control
        if text.endswith("…") and not repeated and not _MEANT_ELLIPSIS.fullmatch(text):
            told = (text, element.end)
            yield fault(code, element, text if len(text) <= _TEXT_SHOWN else "…" + text[-40:])


def unidentified(survey: Survey) -> Iterator[Finding]:
    for place in survey.controls:
        element = place.element
        is_surface = survey.is_large(element.rect) and element.role is not Role.INPUT
        if not (
            place.has_id or is_surface or _is_accessory(place) or _wrapped_by_id(place, survey)
        ):
            yield fault("no-identifier", element)


CHECKS: dict[str, Callable[[Survey], Iterator[Finding]]] = {
    "overlap": overlaps,
    "escapes-parent": escapes,
    "off-screen": off_screen,
    "under-status-bar": under_status_bar,
    "truncated": truncated,
    "small-target": small_targets,
    "no-identifier": unidentified,
}


def _is_content(place: Place) -> bool:
    """Wrappers and decoration overhang by design, and nobody misses what is cut from them."""
    element = place.element
    leaf = element.end == element.index + 1
    return is_control(element) or (place.has_words and (leaf or element.role is Role.TEXT))


def _is_accessory(place: Place) -> bool:
    """A row's chevron or switch, or the inner half of one control: the outer takes the touch."""
    element, outer = place.element, place.control
    if outer is None:
        return False
    in_row = outer.role is Role.CELL and (element.role in _TOGGLES or not element.enabled)
    return in_row or element.rect == outer.rect


def _wrapped_by_id(place: Place, survey: Survey) -> bool:
    for ancestor in survey.screen.ancestors(place.element):
        if ancestor is place.frame:
            break
        if ancestor.identifier:
            return True
    return False


def _cut(span: tuple[int, ...], view: tuple[int, ...]) -> bool:
    """Android reports only the part of a row that shows, so at an edge its size is unknown."""
    return (abs(span[0] - view[0]) <= 1) != (abs(span[1] - view[1]) <= 1)


def _overhang(inner: Rect, outer: Rect, ruler: Ruler) -> str:
    edges = margins(inner, outer).items()
    return ", ".join(f"{edge} {ruler.length(-room)}" for edge, room in edges if -room > ruler.slack)
