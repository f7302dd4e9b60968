"""Reading a page's DOM, with the frames of other origins where the route can enter them."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Protocol, runtime_checkable

import msgspec

from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.ui.text import quoted
from podium_actors.ui.trees.dom import Document, Flag, Tree
from podium_actors.web.page import Page
from podium_actors.web.script import Script

_HERE = Path(__file__).parent
DOM = Script(_HERE / "dom_meaning.js", _HERE / "dom_reach.js", _HERE / "dom.js")
MAX_FRAMES = 12  # of other origins, at each level
MAX_NESTING = 3
_FRAME_LIMIT_S = 3.0  # a stuck advert must not make its page unreadable


@runtime_checkable
class Framing(Protocol):
    def frame(self, owner: str) -> Page:
        """What is inside the frame element that the expression `owner` gives."""


class DomReader:
    """Gives the very same `Tree` for as long as nothing changes."""

    def __init__(self, nesting: int = 0) -> None:
        self._nesting = nesting
        self._latest: tuple[str, Tree] | None = None
        self._frames: dict[int, DomReader] = {}

    async def read(self, page: Page, css: str | None = None) -> Tree:
        known = self._latest
        answer = await DOM.call(page, "tree", known and known[0], css)
        if answer is None and known:
            stamp, document = known[0], known[1].document
        else:
            stamp, document = _parsed(answer, css)
        frames = await self._read_frames(page, document, css)
        if known and known[1].document is document and known[1].frames == frames:
            return known[1]
        self._latest = stamp, Tree(document, frames)
        return self._latest[1]

    async def _read_frames(
        self, page: Page, document: Document, css: str | None
    ) -> dict[int, Tree]:
        frames: dict[int, Tree] = {}
        if not isinstance(page, Framing) or self._nesting == MAX_NESTING:
            return frames

        async def enter(index: int, number: int) -> None:
            reader = self._frames.setdefault(number, DomReader(self._nesting + 1))
            with suppress(PodiumError, TimeoutError):  # it stays closed, and the screen says so
                async with asyncio.timeout(_FRAME_LIMIT_S):
                    inside = page.frame(await DOM.expression("closedFrame", number))
                    frames[index] = await reader.read(inside, css)

        rows = [(i, row.closed[0], row) for i, row in enumerate(document.rows) if row.closed]
        # Those in view first, which are the ones that have been hit-tested.
        rows.sort(key=lambda entry: entry[2].probe is None or bool(entry[2].flags & Flag.HIDDEN))
        if rows:
            await asyncio.gather(*(enter(index, number) for index, number, _ in rows[:MAX_FRAMES]))
        return frames


def _parsed(answer: object, css: str | None) -> tuple[str, Document]:
    if answer == {"invalid": True}:
        raise invalid(f"{quoted(css or '')} is not a CSS selector.", "Correct the selector.")
    try:
        fields = msgspec.convert(answer, dict[str, str])
        document = msgspec.json.decode(fields["text"], type=Document)
        if all(-1 <= row.parent < index for index, row in enumerate(document.rows)):
            return fields["stamp"], document
    except (msgspec.MsgspecError, KeyError):
        pass
    raise PodiumError(
        Code.UNREADABLE,
        "The page's DOM could not be read: the page has replaced built-in functions.",
        "Take a screenshot instead.",
    )
