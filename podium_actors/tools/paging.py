"""Long lists in pages that every client can hold."""

import secrets
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from podium_actors.errors import invalid

PAGE_BYTES = 9_600  # with the result's other keys, below the 10 KB at which some clients cut
PAGE_ITEMS = 240
KEPT_LISTS = 64
KEPT_ITEMS = 100_000  # in all, unless the latest list alone has more


class Page(msgspec.Struct, frozen=True):
    items: Sequence[Any]
    total: int
    about: dict[str, Any]  # what every page of the list repeats
    next_cursor: str | None

    @property
    def hints(self) -> list[str] | None:
        return (
            ["More remain: call again with cursor set to nextCursor."] if self.next_cursor else None
        )


class Rendered(Sequence[Any]):
    """A long list whose items are put in their JSON form only when their page is asked for."""

    def __init__(self, items: Sequence[Any], render: Callable[[Any], object], held: int) -> None:
        self._items = items
        self._render = render
        self.held = held  # how many items `render` keeps in memory

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, index: int | slice) -> Any:  # noqa: ANN401 - an item or a list
        if isinstance(index, slice):
            return [self._render(item) for item in self._items[index]]
        return self._render(self._items[index])


def _json_size(item: object) -> int:
    return len(msgspec.json.encode(item)) + 1


class Pages:
    """Keeps recent long lists, so that later pages come from the same read as the first."""

    def __init__(self) -> None:
        self._lists: dict[str, tuple[str, Sequence[Any], dict[str, Any]]] = {}

    def first(
        self,
        subject: str,
        items: Sequence[Any],
        *,
        at_least: int = 1,
        beside: object = None,
        **about: object,
    ) -> Page:
        """`beside` is whatever else the first page's result carries, and so leaves less room."""
        end = max(_page_end(items, 0, _json_size([beside, about])), at_least)
        if end >= len(items):
            return Page(items, len(items), about, None)
        return Page(items[:end], len(items), about, f"{self._store(subject, items, about)}-{end}")

    def keep(self, subject: str, items: Sequence[Any], **about: object) -> str:
        """The cursor of a list's first page, where the answer shows only a choice of its items."""
        return f"{self._store(subject, items, about)}-0"

    def _store(self, subject: str, items: Sequence[Any], about: dict[str, Any]) -> str:
        token = secrets.token_hex(3)
        self._lists[token] = (subject, items, about)
        while len(self._lists) > 1 and self._keeps_too_much():
            del self._lists[next(iter(self._lists))]
        return token

    def follow(self, subject: str, cursor: str) -> Page:
        token, _, offset = cursor.partition("-")
        kept_for, items, about = self._lists.get(token, ("", (), {}))
        if kept_for != subject or not offset.isdecimal() or len(offset) > 9:
            raise invalid("That cursor is unknown or has expired.", "Call again without a cursor.")
        start = int(offset)
        end = _page_end(items, start, _json_size(about))
        return Page(
            items[start:end], len(items), about, f"{token}-{end}" if end < len(items) else None
        )

    def _keeps_too_much(self) -> bool:
        lists = [items for _, items, _ in self._lists.values()]
        kept = sum(items.held if isinstance(items, Rendered) else len(items) for items in lists)
        return len(self._lists) > KEPT_LISTS or kept > KEPT_ITEMS


def first_page(items: Sequence[Any], beside: object) -> Sequence[Any]:
    return items[: _page_end(items, 0, _json_size(beside))]


def _page_end(items: Sequence[Any], start: int, used: int = 0) -> int:
    for end in range(start, min(len(items), start + PAGE_ITEMS)):
        used += _json_size(items[end])
        if used > PAGE_BYTES:
            return max(end, start + 1)
    return min(len(items), start + PAGE_ITEMS)
