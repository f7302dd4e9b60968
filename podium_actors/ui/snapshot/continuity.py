"""Whether a read shows the screen of the read before, changed, or another one.

In doubt it is another: that costs a longer answer, where the opposite mistake would let a ref
press the "Confirm" of a different question.
"""

import re
from collections import Counter

from podium_actors.ui.snapshot.outline import Item, Outline

_HEADING_LINES = 3
_TOP_BAR_SHARE = 0.15
_MOSTLY = 0.7
# A counter, a price or a clock. A longer number is more likely a record's.
_SHORT_NUMBER = re.compile(r"(?<!\d)\d{1,3}(?!\d)")


def is_another_screen(before: Outline, after: Outline, kept: list[tuple[Item, Item]]) -> bool:
    """`kept` pairs the items that both seem to hold."""
    one, other = before.screen, after.screen
    if not kept or (one.owner, bool(one.dialog)) != (other.owner, bool(other.dialog)):
        return True
    if one.name and other.name and _gist(one.name) != _gist(other.name):
        return True
    scrolled = any(old.scrolls and old.element.rect != new.element.rect for old, new in kept)
    if _replaced(_heading(before, scrolled=scrolled), _heading(after, scrolled=scrolled)):
        return True
    fewest, most = sorted((len(before.items), len(after.items)))
    if len(before.items) - len(kept) <= 1 or len(kept) >= most * _MOSTLY:
        return False
    # Much has changed. A list that scrolled a whole page still holds the same kinds of thing.
    scrolled |= any(item.word == "list" for item in after.items) and _kinds(before) == _kinds(after)
    return not scrolled and len(kept) * 2 <= most and len(kept) < fewest


def _heading(drawn: Outline, *, scrolled: bool) -> list[str]:
    """The texts that say what the screen is about: those before its first control."""
    top_bar = drawn.screen.bounds.height * _TOP_BAR_SHARE
    uses = Counter(item.element.identifier for item in drawn.items)
    texts: list[str] = []
    for item in drawn.items:
        element = item.element
        in_rows = item.scrolls and (
            scrolled or bool(element.identifier and uses[element.identifier] > 1)
        )
        if item.word == "text" and item.texts and not in_rows:
            texts.append(_gist(item.texts[0]))
        elif item.is_control and element.rect.bottom > top_bar and texts:
            break
    return texts[:_HEADING_LINES]


def _replaced(before: list[str], after: list[str]) -> bool:
    """A line that only came or went, such as an error, replaces nothing."""
    gone, come = [t for t in before if t not in after], [t for t in after if t not in before]
    if not (gone and come):
        return False
    old, new = gone[0][:200], come[0][:200]
    # "Status: idle" becomes "Status: done" on one and the same screen.
    restated = ":" in old and old.partition(":")[0] == new.partition(":")[0]
    renumbered = re.findall(r"\d+", old) != re.findall(r"\d+", new)
    pluralised = old.rstrip("s") == new.rstrip("s")
    return renumbered or not (restated or pluralised)


def _gist(text: str) -> str:
    return _SHORT_NUMBER.sub("#", text)


def _kinds(drawn: Outline) -> set[tuple[str, str]]:
    return {(item.word, _gist(item.element.identifier)) for item in drawn.items}
