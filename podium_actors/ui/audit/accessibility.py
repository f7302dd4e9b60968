"""The part of Apple's accessibility audit that a tree can answer, on any device."""

import re
from collections.abc import Callable, Collection, Iterator
from typing import Literal, get_args

import msgspec

from podium_actors.ui.audit.findings import Finding, Verdict, fault, folded
from podium_actors.ui.audit.lint import small_targets, truncated
from podium_actors.ui.audit.survey import Place, Ruler, Survey, has_words, is_control, is_flat
from podium_actors.ui.geometry import Rect
from podium_actors.ui.reach import visible_parts
from podium_actors.ui.screen import Element, Role

AuditType = Literal[
    "contrast",
    "dynamic-type",
    "element-detection",
    "hit-region",
    "sufficient-element-description",
    "text-clipped",
    "trait",
    "action",
    "parent-child",
]
AUDIT_TYPES: tuple[AuditType, ...] = get_args(AuditType)

_LARGE_BOX, _LARGE_INK = 22, 13  # the least heights of large text, in dp or pt
_WRITTEN = (Role.TEXT, Role.BUTTON, Role.LINK, Role.ELEMENT)
_ASSET_NAME = re.compile(
    r"(ic|icon|img|btn)[_-][\w.-]+|[a-z]+(Icon|Image|Button)|[\w-]+_(icon|image|button)", re.ASCII
)


class Issue(msgspec.Struct, frozen=True):
    """One result of the platform's own audit."""

    audit_type: str
    description: str
    type: str  # of the element
    rect: Rect  # empty where the issue is about none


def audit_tree(survey: Survey, types: Collection[AuditType]) -> Verdict:
    """Contrast is left to the caller, who has the pixels."""
    skipped: dict[str, str] = {
        name: "only iOS 17's own audit judges this, through WebDriverAgent"
        for name in types
        if name not in _CHECKS and name != "contrast"
    }
    if "text-clipped" in types:
        skipped["text-clipped"] = "judged only where the tree's text ends in …"
    found = (f for name, check in _CHECKS.items() if name in types for f in check(survey, name))
    return Verdict(folded(found, survey), skipped)


def placed(issues: list[Issue], survey: Survey) -> list[Finding]:
    """Each issue on the element of the tree that it is about."""
    by_rect = {e.rect: e for e in survey.screen.elements}
    by_type = {(e.rect, e.type): e for e in survey.screen.elements}
    findings = []
    for issue in issues:
        rect = issue.rect
        element = None if rect.empty else by_type.get((rect, issue.type)) or by_rect.get(rect)
        findings.append(Finding(issue.audit_type, element, issue.description, rects=(rect,)))
    return folded(findings, survey)


def readable_texts(survey: Survey) -> list[Place]:
    """Those that must stand out. What is disabled is meant to be faint."""
    return [
        place
        for place in survey.shown
        if (element := place.element).role in _WRITTEN
        and element.end == element.index + 1
        and has_words(element.label)
        and element.enabled
        and (place.control is None or place.control.enabled)
    ]


def in_plain_view(place: Place, survey: Survey) -> bool:
    """Whether the pixels in its rectangle are its own: it is whole, with nothing over it."""
    rect = place.element.rect
    if place.beneath or survey.is_large(rect):
        return False
    return visible_parts(survey.screen, place.element) == [rect]


def lettering(text: Element) -> Rect:
    """A button's border and the page at its round corners would pass for its ink."""
    rect = text.rect
    if text.role is Role.TEXT or not (text.role is Role.BUTTON or is_control(text)):
        return rect
    across, down = min(rect.height // 2, rect.width // 5), rect.height // 5
    return Rect(rect.left + across, rect.top + down, rect.right - across, rect.bottom - down)


def contrast_needed(text: Element, ink_height: float, ruler: Ruler) -> float:
    """WCAG asks less of large text and of icons. In doubt, it is taken for one of those."""
    rect = text.rect
    may_be_icon = text.role is not Role.TEXT and rect.width < 2 * rect.height
    small = rect.height < _LARGE_BOX * ruler.scale or ink_height < _LARGE_INK * ruler.scale
    return 4.5 if small and not may_be_icon else 3.0


def _undescribed(survey: Survey, code: str) -> Iterator[Finding]:
    # In a flat list, a row's texts are its siblings.
    flat = is_flat(survey.screen)
    for place in survey.controls:
        element, outer = place.element, place.control
        if outer and (outer.rect == element.rect or element.checked is not None):
            continue  # read out with the row that it is in
        if _ASSET_NAME.fullmatch(element.label):
            yield fault(code, element, "its label is an asset's name")
        elif not (place.has_words or survey.is_large(element.rect)):
            held = survey.screen.descendants(element)[:20]
            if not any(map(is_control, held)) and not (flat and element.role is Role.CELL):
                yield fault(code, element, "no label")


_CHECKS: dict[str, Callable[[Survey, str], Iterator[Finding]]] = {
    "sufficient-element-description": _undescribed,
    "text-clipped": truncated,
    "hit-region": small_targets,
}
