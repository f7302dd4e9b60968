"""A matrix as one table. Devices that did and showed the same share a row."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from podium_actors.automation.runs.evidence import screenshot_of
from podium_actors.automation.runs.matrix import Cell
from podium_actors.automation.runs.trace import Track
from podium_actors.formats.variables import Mask
from podium_actors.ui.text import one_line

_TEXTS_SHOWN = 6
_FINDINGS_SHOWN = 3
_EVERYWHERE = "no-identifier"  # it does not depend on a device or a condition

_Ran = tuple[Cell, Track]


def table_of(cells: Iterable[Cell], mask: Mask) -> list[dict[str, Any]]:
    """What failed comes first, then what differs, so that the first page has both."""
    cases: defaultdict[Hashable, list[_Ran]] = defaultdict(list)
    for cell in cells:
        if cell.track:
            cases[cell.flow, repr(cell.job.conditions)].append((cell, cell.track))
    tables = [_rows_of_one_case(case, mask) for case in cases.values()]
    tables.sort(key=lambda rows: (all(r["result"] == "passed" for r in rows), len(rows) == 1))
    return [row for rows in tables for row in rows]


def _rows_of_one_case(case: Sequence[_Ran], mask: Mask) -> list[dict[str, Any]]:
    alike: defaultdict[Hashable, list[_Ran]] = defaultdict(list)
    for cell, track in case:
        failure, last = track.failure or {}, cell.last
        seen = None if last.texts is None else frozenset(last.texts)
        found = frozenset((last.counts or {}).items())
        alike[track.status, failure.get("i"), failure.get("code"), seen, found].append(
            (cell, track)
        )
    usual, *others = sorted(alike.values(), key=lambda g: (g[0][1].status != "passed", -len(g)))
    odd = ({**_row(g, mask), "differs": True, **_against(g, usual, mask)} for g in others)
    return [_row(usual, mask), *odd]


def _row(group: Sequence[_Ran], mask: Mask) -> dict[str, Any]:
    cell, track = group[0]
    findings = [f for f in cell.last.findings or () if f.get("code") != _EVERYWHERE]
    row = {
        "flow": mask(track.name),
        "conditions": cell.job.conditions or None,
        "udids": [track.udid for _, track in group if track.udid],
        "result": track.status,
        "durationMs": max(track.duration_ms for _, track in group),
        "movedFrom": list(cell.job.tried) or None,
        **mask(track.failure or {}),
        "audit": cell.last.counts,
        "findings": mask(findings[:_FINDINGS_SHOWN]) or None,
        "screenshot": screenshot_of(track) or cell.last.picture,
    }
    return {key: value for key, value in row.items() if value is not None}


def _against(group: Sequence[_Ran], usual: Sequence[_Ran], mask: Mask) -> dict[str, list[str]]:
    """The texts of its last screen, compared with those of the case's first row."""
    mine, theirs = group[0][0].last.texts, usual[0][0].last.texts
    if mine is None or theirs is None:
        return {}
    sides = {"shows": _without(mine, theirs), "lacks": _without(theirs, mine)}
    return {key: _few([mask.text(t) for t in texts]) for key, texts in sides.items() if texts}


def _without(texts: Sequence[str], others: Sequence[str]) -> list[str]:
    known = set(others)
    return [text for text in texts if text not in known]


def _few(texts: Sequence[str]) -> list[str]:
    more = [f"({len(texts) - _TEXTS_SHOWN} more)"] * (len(texts) > _TEXTS_SHOWN)
    return [*(one_line(text, 80) for text in texts[:_TEXTS_SHOWN]), *more]
