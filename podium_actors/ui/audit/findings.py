"""What an audit reports, with the same fault in repeated rows told once."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable

import msgspec

from podium_actors.ui.audit.survey import Survey
from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element

_FIGURES = re.compile(r"(?<![#\w])\d+(?:x\d+)?")  # but not a colour's digits
_REPEATS = 3  # two of a kind are as likely to be OK and Cancel


class Finding(msgspec.Struct, frozen=True):
    code: str
    element: Element | None  # the platform's own audit may name none that is in the tree
    detail: str = ""
    other: Element | None = None
    rects: tuple[Rect, ...] = ()  # one for each element that the finding stands for


class Verdict(msgspec.Struct, frozen=True):
    findings: list[Finding]
    skipped: dict[str, str]  # the checks that were not made, or not in full, and why


def fault(code: str, element: Element, detail: str = "", other: Element | None = None) -> Finding:
    return Finding(code, element, detail, other, (element.rect,))


def folded(findings: Iterable[Finding], survey: Survey) -> list[Finding]:
    """In the order given. Alike are those at one place in the tree, as high, and worded alike."""
    listed = list(findings)
    groups: dict[Hashable, list[tuple[int, int]]] = defaultdict(list)
    for position, finding in enumerate(listed):
        element, other = finding.element, finding.other
        shapes = [survey.places[e.index].shape for e in (element, other) if e]
        height = element.rect.height if element else 0
        wording = _FIGURES.sub("", finding.detail) if finding.code != "truncated" else ""
        groups[finding.code, wording, *shapes].append((height, position))
    kept = {}
    for group in groups.values():
        for run in _runs(sorted(group), survey.ruler.slack):
            if len(run) < _REPEATS:
                kept.update({position: listed[position] for position in run})
            else:
                rects = tuple(rect for position in run for rect in listed[position].rects)
                kept[run[0]] = msgspec.structs.replace(listed[run[0]], rects=rects)
    return [kept[position] for position in sorted(kept)]


def _runs(by_height: list[tuple[int, int]], slack: float) -> list[list[int]]:
    runs: list[list[int]] = []
    lowest = 0
    for height, position in by_height:
        if not runs or height - lowest > slack:
            lowest = height
            runs.append([])
        runs[-1].append(position)
    return [sorted(run) for run in runs]
