"""A selector written as one string: `Delete @beside text:Invoice B`."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache

import msgspec

from podium_actors.errors import PodiumError, invalid
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.select.ladder import Found, climb
from podium_actors.ui.select.paths import Path, is_kind, parse_path
from podium_actors.ui.select.relations import MAX_ANCHORS, RELATIONS, innermost
from podium_actors.ui.snapshot.outline import is_row, word_for
from podium_actors.ui.text import quoted, tidy

MAX_RELATIONS = 4

_FORM = re.compile(r"(id|label|text|kind|screen):\s*")
_RELATION = re.compile(rf"(?:^|\s)@({'|'.join(RELATIONS)})(?:\s+|$)")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


class Query(msgspec.Struct, frozen=True):
    form: str  # empty for a plain string, which climbs the ladder
    value: str
    path: Path | None = None
    relation: str = ""
    anchor: "Query | None" = None

    def find(self, screen: Screen, *, loose: bool = False) -> Found:
        if self.form:
            found = Found(self._by_form(screen))
        else:
            found = climb(screen, self.value, self.path, loose=loose)
        if self.anchor is None or not found.elements:
            return found
        anchors = innermost(self.anchor.find(screen).elements)
        if len(anchors) > MAX_ANCHORS:
            raise invalid(
                f"What follows @{self.relation} matches over {MAX_ANCHORS} elements.",
                "Name it more exactly.",
            )
        narrowed = RELATIONS[self.relation](screen, found.elements, anchors)
        return msgspec.structs.replace(found, elements=narrowed)

    def _by_form(self, screen: Screen) -> Sequence[Element]:
        """Whole, literal and case-sensitive."""
        if self.form == "id":
            return screen.with_id(self.value)
        content, wanted = screen.without_bars(), tidy(self.value)
        if self.form == "kind":
            return [element for element in content if _is_a(screen, element, self.value)]
        if self.form == "screen":
            return screen.elements[:1] if screen.goes_by(self.value) else []
        return [
            element
            for element in content
            for texts in [
                (element.name, element.description) if self.form == "label" else element.texts
            ]
            if (wanted in map(tidy, texts) if wanted else self.value in texts)
        ]


def _is_a(screen: Screen, element: Element, kind: str) -> bool:
    """Also by the word that its line has. Android has no cells, only the children of lists."""
    in_a_list = element.parent >= 0 and screen.elements[element.parent].scrollable
    a_row = in_a_list and element.end > element.index + 1 and is_row(screen, element)
    return (
        is_kind(element, kind) or kind == word_for(element) or (a_row and kind in ("cell", "row"))
    )


@lru_cache(maxsize=256)
def parse_target(target: str) -> Query:
    """Each relation narrows the term just before it, by everything after it."""
    query = _parse(target.strip(), target, MAX_RELATIONS)
    term = query.anchor and query
    while term:
        if term.form == "screen":
            raise _bad(target, "screen: cannot take part in a relation")
        term = term.anchor
    return query


def _parse(rest: str, target: str, relations_left: int) -> Query:
    form = _FORM.match(rest)
    rest = rest[form.end() :] if form else rest
    string = _STRING.match(rest)
    relation = _RELATION.search(rest, string.end() if string else 0)
    value = (rest[: relation.start()] if relation else rest).strip()
    literal = bool(string and value == string[0])
    if literal:
        try:
            # `inspect_screen` writes the bracket of what looks like a ref with a backslash.
            value = json.loads(re.sub(r"(?<=\d)\\]", "]", value), strict=False)
        except ValueError:
            raise _bad(target, "a backslash in it escapes nothing") from None
    if not value:
        raise _bad(target, "one of its terms is empty")
    query = Query(form[1] if form else "", value, None if form or literal else parse_path(value))
    if not relation:
        return query
    if not relations_left:
        raise _bad(target, f"it has more than {MAX_RELATIONS} relations")
    anchor = _parse(rest[relation.end() :], target, relations_left - 1)
    return msgspec.structs.replace(query, relation=relation[1], anchor=anchor)


def _bad(target: str, why: str) -> PodiumError:
    return invalid(
        f"{quoted(target)} is not a selector: {why}.",
        "Write a label, id:X, label:X, text:X, kind:X or screen:X, then optionally "
        f"{', '.join(f'@{name}' for name in RELATIONS)} and another selector.",
    )
