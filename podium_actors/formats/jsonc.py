"""Changing one member of a JSON file, which may have comments, and no other character of it."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

# What is never closed is matched too, and kept for the parser to refuse, so it is read only once.
_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENT = re.compile(rf"({_STRING})|//[^\n]*|/\*.*?\*/|(/\*.*)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*[}}\]])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str
    start: int
    value_start: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """Every character keeps its place."""
    return pattern.sub(
        lambda found: found[0] if found.lastindex else re.sub(r"\S", " ", found[0]), text
    )


def _plain(text: str) -> str:
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def loads(text: str) -> Any:  # noqa: ANN401 - whatever the file holds
    return json.loads(_plain(text))


def _members(plain: str, opening: int) -> tuple[list[_Member], int]:
    """Of the object that opens there, and where it closes."""

    def skip(at: int) -> int:
        return between.end() if (between := _BETWEEN.match(plain, at)) else at

    members, at = [], skip(opening + 1)
    while plain[at] != "}":
        key, after = _DECODER.raw_decode(plain, at)
        end = _DECODER.raw_decode(plain, skip(after))[1]
        members.append(_Member(key, at, skip(after), end))
        at = skip(end)
    return members, at


def _descend(plain: str, path: Sequence[str]) -> tuple[int, int, _Member | None]:
    """The innermost object on the path, its depth, and its member for the path's last key."""
    opening = plain.index("{")
    for depth, key in enumerate(path):
        found = next((m for m in reversed(_members(plain, opening)[0]) if m.key == key), None)
        if found is None or depth == len(path) - 1:
            return opening, depth, found
        opening = found.value_start
    raise ValueError("the path is empty")


def with_member(text: str, path: Sequence[str], value: object) -> str:
    """`text` holds an object, and so does each part of `path` that is there already."""
    plain = _plain(text)
    opening, depth, found = _descend(plain, path)
    unit = indent[1] if (indent := re.search(r'\n([ \t]+)"', plain)) else "  "
    newline = "\r\n" if "\r\n" in text else "\n"
    margin = newline + unit * (depth + 1)
    for key in reversed(path[depth + 1 :]):
        value = {key: value}
    written = json.dumps(value, indent=unit, ensure_ascii=False).replace("\n", margin)
    if found:
        return text[: found.value_start] + written + text[found.end :]
    # First, so that no comma goes behind another member's comment.
    ending = "," if _members(plain, opening)[0] else newline + unit * depth
    member = f"{margin}{json.dumps(path[depth], ensure_ascii=False)}: {written}{ending}"
    return text[: opening + 1] + member + text[opening + 1 :]


def without_member(text: str, path: Sequence[str]) -> str:
    """The reverse of adding it."""
    plain, with_commas = _plain(text), _blanked(_COMMENT, text)
    opening, _, found = _descend(plain, path)
    if not found:
        return text
    members, _ = _members(plain, opening)
    start = len(text[: found.start].rstrip())
    # A line comment before it needs its line end.
    start = start if text[start - 1] == with_commas[start - 1] else found.start
    before, after = text[:start], text[found.end :]
    if comma := re.match(r"\s*,", with_commas[found.end :]):
        return before + after[: comma.end() - 1] + after[comma.end() :]
    if len(members) > 1:
        at = with_commas.rindex(",", 0, found.start)
        return before[:at] + before[at + 1 :] + after
    return before + re.sub(r"\A\r?\n[ \t]*", "", after)
