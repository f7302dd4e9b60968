"""JSON cut down to a size, in a way that keeps its shape and marks each cut."""

import itertools
from typing import Any

from podium_actors.formats.json_bytes import encoded

MAX_LEVELS = 100
# Characters of a string, members of an array or object, and levels: each cuts harder.
_CUTS = (
    (2000, 200, 16),
    (400, 100, 10),
    (200, 40, 6),
    (100, 20, 5),
    (80, 10, 4),
    (60, 30, 2),
    (40, 8, 2),
    (40, 8, 1),
)


def json_size(value: object) -> int:
    return len(encoded(value))


def abridged(value: Any, max_bytes: int) -> Any:  # noqa: ANN401 - any JSON
    """`value` itself if it fits, and is not nested more deeply than a result may be."""
    if not _too_deep(value) and json_size(value) <= max_bytes:
        return value
    for chars, members, levels in _CUTS:
        if json_size(shorter := _cut(value, chars, members, levels)) <= max_bytes:
            return shorter
    return "…"


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_LEVELS):
        inner = (
            v.values() if isinstance(v, dict) else v for v in level if isinstance(v, list | dict)
        )
        if not (level := list(itertools.chain.from_iterable(inner))):
            return False
    return True


def _cut(value: object, chars: int, members: int, levels: int) -> object:
    if isinstance(value, str):
        return value if len(value) <= chars else f"{value[:chars]}… (+{len(value) - chars})"
    if not isinstance(value, list | dict) or not value:
        return value
    if not levels:
        return f"… ({len(value)} {'items' if isinstance(value, list) else 'keys'})"
    more = len(value) - members
    if isinstance(value, list):
        items = [_cut(item, chars, members, levels - 1) for item in value[:members]]
        return [*items, f"… (+{more})"] if more > 0 else items
    pairs = itertools.islice(value.items(), members)
    fields = {key[:200]: _cut(item, chars, members, levels - 1) for key, item in pairs}
    return {**fields, "…": f"+{more}"} if more > 0 else fields
