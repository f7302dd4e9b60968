"""Turning a fresh dump into a `Screen` without holding up the other devices."""

import weakref
from collections.abc import Callable, Hashable

from podium_actors.runtime.threads import offload
from podium_actors.ui.screen import Screen

# Below this a thread costs more than the parse: about 3 ms.
_INLINE_CHARACTERS = 100_000
_latest: "weakref.WeakValueDictionary[str, ScreenParser]" = weakref.WeakValueDictionary()


def latest_dump(owner: str) -> str | bytes:
    """What that device sent last, through whichever backend."""
    parser = _latest.get(owner)
    return parser.dump if parser else ""


class ScreenParser:
    """The device is always read. Only the parse is saved, when it sends the same text again."""

    def __init__(self, owner: str, parse: Callable[..., Screen]) -> None:
        self._owner = owner
        self._parse = parse
        self.dump: str | bytes = ""
        self._screens: dict[tuple[Hashable, ...], Screen] = {}  # of that dump, by context

    async def parse(self, dump: str | bytes, *context: Hashable) -> Screen:
        _latest[self._owner] = self
        if dump != self.dump:
            self.dump, self._screens = dump, {}
        screens = self._screens
        if context not in screens:
            if len(dump) < _INLINE_CHARACTERS:
                screens[context] = self._parse(dump, *context)
            else:
                screens[context] = await offload(
                    lambda: self._parse(dump, *context), owner=self._owner
                )
        return screens[context]
