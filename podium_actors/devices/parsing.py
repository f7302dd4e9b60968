"""Turning a fresh dump into a `Screen` without holding up the other devices."""

from collections.abc import Callable

from podium_actors.runtime.threads import offload
from podium_actors.ui.screen import Screen

# Below this a thread costs more than the parse: about 3 ms.
_INLINE_CHARACTERS = 100_000


class ScreenParser:
    """The device is always read. Only the parse is saved, when it sends the same text again."""

    def __init__(self, owner: str, parse: Callable[..., Screen]) -> None:
        self._owner = owner
        self._parse = parse
        self._last: tuple[tuple[object, ...], Screen] | None = None

    async def parse(self, dump: str | bytes, *context: object) -> Screen:
        if self._last and self._last[0] == (dump, *context):
            return self._last[1]
        if len(dump) < _INLINE_CHARACTERS:
            screen = self._parse(dump, *context)
        else:
            screen = await offload(lambda: self._parse(dump, *context), owner=self._owner)
        self._last = ((dump, *context), screen)
        return screen
