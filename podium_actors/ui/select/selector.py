"""Which elements a caller means: one engine for podium's arguments and for target strings."""

from collections.abc import Callable, Sequence
from typing import Self

import msgspec

from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.select.ladder import Found
from podium_actors.ui.select.page_text import where_page_says
from podium_actors.ui.select.patterns import is_plain, whole_match
from podium_actors.ui.select.semantic import semantic_ids
from podium_actors.ui.select.targets import parse_target
from podium_actors.ui.text import fold, quoted, tidy, without_emoji


class Selector(msgspec.Struct, frozen=True, kw_only=True):
    """Every part that is given must hold."""

    target: str | None = None
    loose: bool = False  # the target may be part of an id, or a synonym
    text: str | None = None
    contains: bool = False
    anywhere_in_page: bool = False  # the text may also be any stretch of a page's words
    id: str | None = None
    semantic_id: str | None = None
    ref: int | None = None  # only a device's book of refs can find this one
    index: int | None = None

    @classmethod
    def of(cls, target: str, index: int | None = None, *, loose: bool = False) -> Self:
        parse_target(target)
        return cls(target=target, index=index, loose=loose)

    @property
    def names_a_screen(self) -> bool:
        return bool(self.target) and parse_target(self.target).form == "screen"

    def find(self, screen: Screen) -> Found:
        found = self._find(screen)
        if found.elements or not screen.loses_emoji:
            return found
        text, target = (part and without_emoji(part) for part in (self.text, self.target))
        if (text, target) == (self.text, self.target):
            return found
        return msgspec.structs.replace(self, text=text, target=target)._find(screen)  # noqa: SLF001 - its own class

    def _find(self, screen: Screen) -> Found:
        found = Found(screen.elements, "semantic-id" if self.semantic_id else "selector")
        if self.target:
            found = parse_target(self.target).find(screen, loose=self.loose)
        elif not (self.id or self.semantic_id):
            found = Found(screen.without_bars())
        elements = found.elements
        if self.semantic_id:
            names = semantic_ids(screen)
            elements = [e for e in elements if names[e.index] == self.semantic_id]
        if self.id:
            with_id = set(screen.with_id(self.id))
            elements = [element for element in elements if element in with_id]
        if self.text:
            among, elements = elements, _by_text(elements, self.text, contains=self.contains)
            if self.anywhere_in_page and (said := where_page_says(screen, self.text)):
                more = set(said) - set(elements)
                elements = [*elements, *(element for element in among if element in more)]
        return msgspec.structs.replace(found, elements=elements)

    def __str__(self) -> str:
        named = {
            "target": self.target,
            "text": self.text,
            "id": self.id,
            "semanticId": self.semantic_id,
        }
        parts = [f"{key}: {quoted(value)}" for key, value in named.items() if value]
        numbered = {"ref": self.ref, "index": self.index}
        parts += [f"{key}: {value}" for key, value in numbered.items() if value is not None]
        return f"{{ {', '.join(parts)} }}"


def _by_text(elements: Sequence[Element], text: str, *, contains: bool) -> list[Element]:
    """The literal first, so that `Total (3)` finds itself; then as a regular expression."""

    def where(test: Callable[[str], bool]) -> list[Element]:
        return [
            e
            for e in elements
            if (e.label and test(e.label))
            or (e.description and test(e.description))
            or (e.value and test(e.value))
            or (e.hint and test(e.hint))
        ]

    wanted = fold(text)
    if not wanted:
        return where(lambda shown: shown == text)
    if not contains:
        literal = where(lambda shown: fold(shown) == wanted)
        if literal or is_plain(text):
            return literal
        if test := whole_match(text):
            return where(lambda shown: test(shown) or test(tidy(shown)))
    return where(lambda shown: wanted in fold(shown))
