"""Refs: short numbers that name an item for as long as it lives, and nothing afterwards."""

import itertools
import re
from collections import Counter
from collections.abc import Hashable

import msgspec

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.snapshot.outline import Item, Outline, outline
from podium_actors.ui.text import quoted

_REMEMBERED = 512
_MOSTLY = 0.7


class Snapshot(msgspec.Struct, frozen=True):
    outline: Outline
    items: dict[int, Item]  # by ref, in the outline's order
    visit: int  # goes up with each new screen


def _identity(item: Item) -> tuple[Hashable, ...]:
    """What makes it the same thing. Not its value, state or place, which may change."""
    element = item.element
    if item.word in ("input", "password"):
        # Its hint may give way to what is typed.
        return item.word, element.identifier or element.name
    if item.word in ("slider", "list", "webview"):
        return item.word, element.identifier
    return item.word, element.identifier, item.texts[0] if item.texts else ""


def _identities(drawn: Outline) -> list[Hashable]:
    """Where one row can take another's place, an item belongs to its row."""
    own = [_identity(item) for item in drawn.items]
    counts = Counter(own)
    return [
        (identity, item.row)
        if counts[identity] > 1 or any(a.scrollable for a in drawn.screen.ancestors(item.element))
        else identity
        for item, identity in zip(drawn.items, own, strict=True)
    ]


class RefBook:
    """One for each device. A number is never given out twice."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._refs: dict[Hashable, int] = {}
        self._names: dict[int, str] = {}
        self._last: Snapshot | None = None
        self._identities: Counter[Hashable] = Counter()

    def read(self, screen: Screen, drawn: Outline | None = None) -> Snapshot:
        """Carries the refs over to a fresh read. `drawn` is its outline, if that is at hand."""
        if self._last and self._last.outline.screen is screen:
            return self._last
        drawn = drawn or outline(screen)
        identities = _identities(drawn)
        counts: Counter[Hashable] = Counter(identities)
        kept = (self._identities & counts).total()
        moved_on = self._last is None or _is_another_screen(self._last.outline, drawn, kept)
        known = {} if moved_on else self._refs
        self._refs, items = {}, {}
        for item, identity in zip(drawn.items, identities, strict=True):
            # Only their place tells twins apart, and only while none comes or goes.
            twins = counts[identity]
            key: Hashable = identity if twins == 1 else (identity, twins, item.element.rect)
            while key in self._refs:
                key = (key, "again")
            ref = self._refs[key] = known.get(key) or next(self._numbers)
            items[ref] = item
        self._remember_the_gone(items)
        self._identities = counts
        self._last = Snapshot(drawn, items, (self._last.visit if self._last else 0) + moved_on)
        return self._last

    def element(self, ref: int, screen: Screen) -> Element:
        if item := self.read(screen).items.get(ref):
            return item.element
        was = self._names.get(ref)
        raise PodiumError(
            Code.STALE_REF,
            f"Ref {ref} is stale: "
            + (
                f"{was} has changed or left the screen"
                if was
                else "it names nothing on this screen"
            )
            + ", so nothing was sent.",
            'Take a new ref from inspect_screen with format "text".',
        )

    def _remember_the_gone(self, items: dict[int, Item]) -> None:
        gone = [
            (r, item)
            for r, item in (self._last.items if self._last else {}).items()
            if r not in items
        ]
        for ref, item in gone[:_REMEMBERED]:
            self._names[ref] = (
                f"the {item.word} {quoted(item.texts[0], 40) if item.texts else ''}".strip()
            )
        for ref in list(self._names)[:-_REMEMBERED]:
            del self._names[ref]


def _is_another_screen(before: Outline, after: Outline, kept: int) -> bool:
    one, other = before.screen, after.screen
    if not kept or (one.owner, bool(one.dialog)) != (other.owner, bool(other.dialog)):
        return True
    if _without_digits(one.name) != _without_digits(other.name) and one.name and other.name:
        return True
    fewest, most = sorted((len(before.items), len(after.items)))
    if _title(before) != _title(after) and most <= 3:
        return True
    if len(before.items) - kept <= 1 or kept >= most * _MOSTLY:
        return False
    # Much has changed. A list that scrolled still holds the same kinds of thing.
    scrolled = any(item.word == "list" for item in after.items) and _kinds(before) == _kinds(after)
    if _title(before) != _title(after):
        return not (scrolled and kept * 2 > fewest)
    return not scrolled and kept * 2 <= most and kept < fewest


def _kinds(drawn: Outline) -> set[tuple[str, str]]:
    return {(item.word, _without_digits(item.element.identifier)) for item in drawn.items}


def _without_digits(text: str) -> str:
    """A counter or a clock in a title makes no new screen."""
    return re.sub(r"\d+", "", text)


def _title(drawn: Outline) -> str:
    texts = (item.texts[0] for item in drawn.items if item.word == "text" and item.texts)
    return _without_digits(next(texts, ""))
