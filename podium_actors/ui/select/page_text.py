"""A page's words as they run on from one element to the next, which is how podium reads them."""

import bisect
import re
from collections.abc import Iterator

from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.text import tidy

_TOUCHING = 1  # a gap in tap space that only rounding made


def where_page_says(screen: Screen, text: str) -> list[Element]:
    """The element in which each occurrence begins. Case counts."""
    wanted = tidy(text)
    speakers = list(_speakers(screen)) if wanted else []
    pieces, starts, length = [], [], 0
    for before, element in zip([None, *speakers], speakers, strict=False):
        pieces.append(("" if _runs_on(before, element) else " ") + tidy(element.label))
        starts.append(length)
        length += len(pieces[-1])
    # A number is never cut: "Item 1" is not in "Item 12", nor "5 left" in "15 left".
    opening = r"(?<!\d)(?<!\d[.,])" * wanted[:1].isdecimal()
    closing = r"(?![.,]?\d)" * wanted[-1:].isdecimal()
    occurrences = (
        re.finditer(opening + re.escape(wanted) + closing, "".join(pieces)) if wanted else ()
    )
    places = (bisect.bisect_right(starts, found.start()) - 1 for found in occurrences)
    return [speakers[place] for place in dict.fromkeys(places)]


def _speakers(screen: Screen) -> Iterator[Element]:
    """A label has the words of its inline children, which are not to be read twice."""
    last = None
    for element in screen.elements:
        is_text = element.label and element.role not in (Role.IMAGE, Role.INPUT)
        if not (element.in_page and is_text) or element.hidden or element.type.endswith("WebView"):
            continue
        if not (last and last.contains(element) and element.label in last.label):
            last = element
            yield element


def _runs_on(before: Element | None, element: Element) -> bool:
    if before is None or before.role is not Role.TEXT or element.role is not Role.TEXT:
        return False
    one, other = before.rect, element.rect
    same_line = one.top < other.bottom and other.top < one.bottom
    return same_line and abs(other.left - one.right) <= _TOUCHING
