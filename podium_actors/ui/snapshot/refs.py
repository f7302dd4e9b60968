"""Refs: short numbers that name an item for as long as it lives, and nothing afterwards."""

import itertools
from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import msgspec

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.snapshot.continuity import is_another_screen
from podium_actors.ui.snapshot.outline import Item, Outline, outline
from podium_actors.ui.text import quoted

_REMEMBERED = 512


class Snapshot(msgspec.Struct, frozen=True):
    outline: Outline
    items: dict[int, Item]  # by ref, in the outline's order
    visit: int  # goes up with each new screen


class _Keys(NamedTuple):
    """The two ways in which an item of one read is known again in the next."""

    exact: Hashable  # by all that it and its row say, wherever it is
    in_place: Hashable | None  # by where it is and how its row begins, if no other row begins so


def _identity(item: Item) -> Hashable:
    """Not its value, state or height on the screen, which may change."""
    element = item.element
    if item.word in ("input", "password"):
        # Its hint may give way to what is typed.
        return item.word, element.identifier or element.name
    if item.word in ("slider", "list", "webview", "progress"):
        return item.word, element.identifier
    if item.texts or element.identifier:
        return item.word, element.identifier, tuple(item.texts[:1])
    return item.word, element.type, element.rect.left, element.rect.right, element.rect.height


def _keys(drawn: Outline) -> list[_Keys]:
    own = [_identity(item) for item in drawn.items]
    alike = Counter(own)
    exact: list[Hashable] = []
    beginnings: list[Hashable] = []
    for item, identity in zip(drawn.items, own, strict=True):
        # Where one row can take another's place, an item belongs to its row.
        in_a_row = alike[identity] > 1 or item.scrolls
        exact.append((identity, item.row, tuple(item.texts)) if in_a_row else identity)
        beginnings.append((identity, item.row[:1]))
    twins, begun_alike, seen = Counter(exact), Counter(beginnings), Counter[Hashable]()
    keys = []
    for item, key, beginning in zip(drawn.items, exact, beginnings, strict=True):
        rect, whole = item.element.rect, key
        if twins[key] > 1:  # only their place tells them apart, and only while none comes or goes
            seen[key, rect] += 1
            whole = (key, twins[key], rect, seen[key, rect])
        keys.append(_Keys(whole, (beginning, rect) if begun_alike[beginning] == 1 else None))
    return keys


class RefBook:
    """One for each device. A number is never given out twice."""

    def __init__(self) -> None:
        self._numbers = itertools.count(1)
        self._keys: dict[int, _Keys] = {}
        self._names: dict[int, str] = {}
        self._last: Snapshot | None = None

    def read(self, screen: Screen, drawn: Outline | None = None) -> Snapshot:
        """Carries the refs over to a fresh read. `drawn` is its outline, if that is at hand."""
        last = self._last
        if last and last.outline.screen is screen:
            return last
        drawn = drawn or outline(screen)
        keys = _keys(drawn)
        known = self._recognise(keys)
        kept = [
            (last.items[r], item) for r, item in zip(known, drawn.items, strict=True) if r and last
        ]
        moved_on = last is None or is_another_screen(last.outline, drawn, kept)
        refs = [(None if moved_on else ref) or next(self._numbers) for ref in known]
        self._keys = dict(zip(refs, keys, strict=True))
        self._remember_the_gone()
        items = dict(zip(refs, drawn.items, strict=True))
        self._last = Snapshot(drawn, items, (last.visit if last else 0) + moved_on)
        return self._last

    def element(self, ref: int, screen: Screen) -> Element:
        if item := self.read(screen).items.get(ref):
            return item.element
        was = self._names.get(ref)
        why = f"{was} has changed or left the screen" if was else "it names nothing on this screen"
        raise PodiumError(
            Code.STALE_REF,
            f"Ref {ref} is stale: {why}, so nothing was sent.",
            'Take a new ref from inspect_screen with format "text".',
        )

    def _recognise(self, keys: list[_Keys]) -> list[int | None]:
        by_all = {old.exact: ref for ref, old in self._keys.items()}
        refs = [by_all.get(new.exact) for new in keys]
        taken = set(refs)
        by_place = {
            old.in_place: ref
            for ref, old in self._keys.items()
            if old.in_place and ref not in taken
        }
        return [ref or by_place.get(new.in_place) for ref, new in zip(refs, keys, strict=True)]

    def _remember_the_gone(self) -> None:
        listed = self._last.items.items() if self._last else ()
        gone = ((ref, item) for ref, item in listed if ref not in self._keys)
        for ref, item in itertools.islice(gone, _REMEMBERED):
            label = f" {quoted(item.texts[0], 40)}" if item.texts else ""
            self._names[ref] = f"the {item.word}{label}"
        for ref in list(self._names)[:-_REMEMBERED]:
            del self._names[ref]
