"""Which elements a caller means."""

from collections.abc import Callable, Sequence

import msgspec

from podium_actors.ui.patterns import is_plain, whole_match
from podium_actors.ui.screen import Element, LayerKind, Screen
from podium_actors.ui.semantic import semantic_ids
from podium_actors.ui.text import fold, quoted, tidy


class Selector(msgspec.Struct, frozen=True, kw_only=True):
    """Every part that is given must hold."""

    text: str | None = None
    contains: bool = False
    id: str | None = None
    semantic_id: str | None = None
    index: int | None = None

    def matches(self, screen: Screen) -> Sequence[Element]:
        """In tree order, before `index` is applied."""
        found: Sequence[Element] = screen.elements
        if self.semantic_id:
            names = semantic_ids(screen)
            found = [e for e in found if names[e.index] == self.semantic_id]
        if self.id:
            found = [e for e in found if e.identifier == self.id] or [
                e for e in found if e.short_id == self.id
            ]
        if self.text:
            if not (self.id or self.semantic_id):
                # "Home" and "Back" mean the app's, not the navigation bar's.
                bars = [layer.kind is LayerKind.SYSTEM_BAR for layer in screen.layers]
                found = [e for e in found if not bars[e.layer]]
            found = _by_text(found, self.text, contains=self.contains)
        return found

    def __str__(self) -> str:
        named = {"text": self.text, "id": self.id, "semanticId": self.semantic_id}
        parts = [f"{key}: {quoted(value)}" for key, value in named.items() if value]
        if self.index is not None:
            parts.append(f"index: {self.index}")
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
