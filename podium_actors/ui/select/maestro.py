"""Maestro's selectors, with the meaning that its Filters.kt gives them."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from podium_actors.models import Input
from podium_actors.ui.reach import Obstacle, in_view, visible_parts
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.select.ladder import Found
from podium_actors.ui.select.patterns import SPECIAL, whole_match
from podium_actors.ui.select.relations import innermost
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.text import fold, quoted, tidy, without_emoji

Test = Callable[[Element], bool]

MAX_PARTS = 32  # each is a pass over the screen, on the loop

_JAVA_QUOTE = re.compile(r"\\Q(.*?)(?:\\E|\Z)", re.DOTALL)
_PLACE = r"\s*(\d{1,6})(%?)\s*"
_TRAITS: dict[str, Test] = {
    "text": lambda e: bool(e.label or e.value),
    "square": lambda e: abs(e.rect.width - e.rect.height) < 0.03 * e.rect.height,
    "long-text": lambda e: len(e.label or e.value) > 200,
}
_STATES = ("enabled", "selected", "checked", "focused")
_SIDES = (("below", 1, 1), ("above", 1, -1), ("right_of", 0, 1), ("left_of", 0, -1))  # axis, sign
_ABOUT_THE_TAP = {
    "action", "label", "optional", "point", "repeat", "delay", "start", "end",
    "retry_tap_if_no_change", "wait_until_visible", "wait_to_settle_timeout_ms",
}  # fmt: skip


class Written(Input):
    """A part of a flow. Its scalars arrive as strings, and a lone one fills the key `short`."""

    model_config = ConfigDict(strict=False)
    short: ClassVar[str | None] = None

    label: str | None = None
    optional: bool = False

    @model_validator(mode="before")
    @classmethod
    def _in_full(cls, data: Any) -> Any:  # noqa: ANN401 - not validated yet
        return {cls.short: data} if cls.short and isinstance(data, str) else data


def _spot(text: object) -> object:
    match = re.fullmatch(f"{_PLACE},{_PLACE}", text) if isinstance(text, str) else None
    if not match:
        raise ValueError('should be two whole numbers, such as "120, 400" or "50%, 80%"')
    x, y, relative = int(match[1]), int(match[3]), bool(match[2] or match[4])
    if relative and max(x, y) > 100:
        raise ValueError("should stay within 100%")
    return x, y, relative


def _traits(text: object) -> object:
    names = text.lower().replace("_", "-").split() if isinstance(text, str) else [""]
    if not set(names) <= set(_TRAITS):
        raise ValueError(f"should be some of {', '.join(_TRAITS)}, with spaces between")
    return names


Spot = Annotated[tuple[int, int, bool], BeforeValidator(_spot)]  # x, y, whether in percent


class Query(Written):
    """Maestro takes the options of a tap wherever it takes a selector."""

    short = "text"

    text: str | None = Field(None, max_length=1000)
    id: str | None = Field(None, max_length=1000)
    css: str | None = None
    width: int | None = None
    height: int | None = None
    tolerance: int = 0
    traits: Annotated[list[str], BeforeValidator(_traits)] = Field(default_factory=list)
    enabled: bool | None = None
    selected: bool | None = None
    checked: bool | None = None
    focused: bool | None = None
    below: "Query | None" = None
    above: "Query | None" = None
    left_of: "Query | None" = None
    right_of: "Query | None" = None
    child_of: "Query | None" = None
    contains_child: "Query | None" = None
    contains_descendants: "list[Query]" = Field(default_factory=list)
    index: int | None = None
    point: Spot | None = None
    repeat: int = Field(1, le=1000)
    delay: int | None = Field(None, le=60_000)
    retry_tap_if_no_change: bool = False
    wait_until_visible: bool = False
    wait_to_settle_timeout_ms: int | None = None
    start: str | None = None
    end: str | None = None

    @model_validator(mode="after")
    def _names_something(self) -> "Query":
        if not (self.names_an_element or self.point):
            raise ValueError("needs text, id or another selector, indented below it")
        if self.parts > MAX_PARTS:
            raise ValueError(f"has over {MAX_PARTS} selectors within it")
        return self

    @property
    def parts(self) -> int:
        related = [*vars(self).values(), *self.contains_descendants]
        return 1 + sum(other.parts for other in related if isinstance(other, Query))

    @property
    def names_an_element(self) -> bool:
        return bool(self.model_fields_set - _ABOUT_THE_TAP)

    @property
    def selector(self) -> Selector:
        return _First(query=self, text=self.text, id=self.id)

    def __str__(self) -> str:
        def shown(value: object) -> str:
            if isinstance(value, list):
                return f"[{', '.join(map(shown, value))}]"
            if isinstance(value, bool):
                return str(value).lower()
            return quoted(value) if isinstance(value, str) else str(value)

        given = self.model_fields_set - _ABOUT_THE_TAP
        fields = ((n, f.alias) for n, f in type(self).model_fields.items() if n in given)
        return "{ " + ", ".join(f"{key}: {shown(getattr(self, n))}" for n, key in fields) + " }"

    def matches(self, screen: Screen, among: Sequence[Element]) -> list[Element]:
        """Those in view, best first: clickable ones, and otherwise in the order of the tree."""
        if self.child_of:
            parent = next(iter(self.child_of.matches(screen, among)), None)
            among = [parent, *screen.descendants(parent)] if parent else []
        found = [e for e in self._deepest(screen, among) if in_view(screen, e)]
        for related in self._relations(screen, among) if found else ():
            found = list(filter(related, found))
        if self.index is None:
            return sorted(found, key=lambda e: (screen.is_chrome(e), not e.clickable))
        found.sort(key=lambda e: (e.rect.top, e.rect.left))
        return [found[self.index]] if -len(found) <= self.index < len(found) else []

    def _deepest(self, screen: Screen, among: Sequence[Element]) -> Sequence[Element]:
        tests = list(self._tests(screen))
        for test in tests:
            among = list(filter(test, among))
        return innermost(among) if tests else among

    def _tests(self, screen: Screen) -> Iterator[Test]:
        if self.text is not None:
            text = _pattern(self.text, loses_emoji=screen.loses_emoji)
            yield lambda e: any(map(text, e.texts))
        if self.id is not None:
            id_ = _pattern(self.id)
            yield lambda e: bool(e.identifier) and any(map(id_, _spellings(e.identifier)))
        if (width := self.width) is not None:
            yield lambda e: abs(e.rect.width - width) <= self.tolerance
        if (height := self.height) is not None:
            yield lambda e: abs(e.rect.height - height) <= self.tolerance
        if states := {s: getattr(self, s) for s in _STATES if getattr(self, s) is not None}:
            yield lambda e: all(bool(getattr(e, s)) == wanted for s, wanted in states.items())
        yield from (_TRAITS[name] for name in self.traits)

    def _relations(self, screen: Screen, among: Sequence[Element]) -> Iterator[Test]:
        for name, axis, sign in _SIDES:
            if other := getattr(self, name):
                yield _beyond(other.matches(screen, among), axis, sign)
        if self.contains_child:
            parents = {child.parent for child in self.contains_child.matches(screen, among)}
            yield lambda e: e.index in parents
        for descendant in self.contains_descendants:
            inner = descendant.matches(screen, among)
            yield {a for e in inner for a in screen.ancestors(e)}.__contains__


class _First(Selector, frozen=True, kw_only=True):
    """Flows count on Maestro's choice among several matches, so it is made here too."""

    query: Query

    def find(self, screen: Screen) -> Found:
        found = self.query.matches(screen, screen.without_bars() if self.text else screen.elements)
        in_sight = (e for e in found if not isinstance(visible_parts(screen, e), Obstacle))
        return Found([next(in_sight, found[0])] if found else [], "selector")

    def __str__(self) -> str:
        return str(self.query)


def as_literal(text: str) -> str:
    """The pattern that matches only `text`, and in which no script begins."""
    return SPECIAL.sub(r"\\\g<0>", text)


def _pattern(source: str, *, loses_emoji: bool = False) -> Callable[[str], bool]:
    """The whole text, ignoring case: as it stands, or as a regular expression."""
    literals = {fold(source), fold(without_emoji(source) if loses_emoji else source)}
    translated = _JAVA_QUOTE.sub(lambda quote: re.escape(quote[1]), source)
    test = whole_match(translated) if SPECIAL.search(source) else None
    if not fold(source):  # an icon's glyph, which folding drops
        return lambda shown: shown == source
    if test is None:
        return lambda shown: fold(shown) in literals
    return lambda shown: fold(shown) in literals or test(shown) or test(tidy(shown))


def _spellings(identifier: str) -> set[str]:
    return {identifier, identifier.rpartition("/")[2]}


def _beyond(others: Sequence[Element], axis: int, sign: int) -> Test:
    """Only top left corners are compared."""
    edge = min((sign * other.rect[axis] for other in others), default=None)
    return lambda e: edge is not None and sign * e.rect[axis] > edge
