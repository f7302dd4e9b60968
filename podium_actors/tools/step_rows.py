"""The rows of a long batch within the size of one answer. Steps cannot be run again for a page."""

import json
from collections.abc import Sequence
from typing import Any

from podium_actors.tools.paging import PAGE_BYTES

Row = dict[str, Any]

SHORTENED = "For room, some rows are shortened or left out, those that passed first."
_OF_A_STEP = ("i", "on", "action", "ok", "code")
_OF_AN_ASSERTION = ("kind", "text", "selector", "pass", "verifiable")
_ASKED_FOR = {"path", "value", "logs", "snapshot"}
_LATER_KEYS_BYTES = 400  # the path of a trace, and the hint


def fitted(rows: list[Row], beside: object) -> list[Row]:
    """`rows` itself if all fit. Else as many as can in brief, and of those some in full."""
    room = PAGE_BYTES - _LATER_KEYS_BYTES - _size(beside)
    if not rows or _size(rows) <= room:
        return rows
    first, *others = _by_worth(rows)
    kept = {first: rows[first]}
    room -= _size(rows[first])
    for place in others:
        brief = _in_brief(rows[place])
        if _size(brief) > room:
            break
        kept[place], room = brief, room - _size(brief)
    for place in others[: len(kept) - 1]:
        if (more := _size(rows[place]) - _size(kept[place])) <= room:
            kept[place], room = rows[place], room - more
    return [kept[place] for place in sorted(kept)]


def _in_brief(row: Row) -> Row:
    return {key: row[key] for key in (_OF_A_STEP if "i" in row else _OF_AN_ASSERTION) if key in row}


def _by_worth(rows: Sequence[Row]) -> list[int]:
    """Failures from the earliest; then what brings something back; then from the latest."""

    def rank(place: int) -> tuple[int, int]:
        row = rows[place]
        if not row.get("ok", row.get("pass")):
            return 0, place
        return (1 if row.keys() & _ASKED_FOR else 2), -place

    return sorted(range(len(rows)), key=rank)


def _size(value: object) -> int:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    return len(text.encode(errors="replace")) + 1
