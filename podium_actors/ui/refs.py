"""Refs: short numbers that name an item for as long as it lives, and nothing afterwards."""

import itertools
import re
from collections import Counter
from collections.abc import Hashable

import msgspec

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.outline import Item, Outline, outline
from podium_actors.ui.screen import Element, Screen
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
        moved_on = self._last is None or self._is_another_screen(self._last.outline, drawn, counts)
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

    def _is_another_screen(
        self, before: Outline, after: Outline, counts: Counter[Hashable]
    ) -> bool:
        if _frame(before.screen) != _frame(after.screen):
            return True
        kept = (self._identities & counts).total()
        if _title(before) == _title(after):
            return not kept
        # The first line may be a status, or a list's top row.
        gone, most = len(before.items) - kept, max(len(before.items), len(after.items))
        return not kept or (gone > 1 and kept < most * _MOSTLY) or most <= 3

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


def _frame(screen: Screen) -> tuple[str, bool]:
    return screen.owner, screen.dialog is not None


def _title(drawn: Outline) -> str:
    """Without its digits: a counter or a clock at the top makes no new screen."""
    first = next((item.texts[0] for item in drawn.items if item.word == "text" and item.texts), "")
    return re.sub(r"\d+", "", first)
