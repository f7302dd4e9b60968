"""Semantic IDs: a name for each element that is unique on its screen and survives a re-read."""

import unicodedata
from collections import Counter
from functools import lru_cache

from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.text import fold

_SLUG_LENGTH = 40


@lru_cache(maxsize=4096)
def slug(label: str) -> str:
    # Marks count as letters: Bengali or Thai would fall apart without them.
    spaced = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in fold(label))
    return "-".join(spaced.split())[:_SLUG_LENGTH].rstrip("-") or "unlabeled"


def semantic_ids(screen: Screen) -> list[str]:
    """The identifier where it is unique, else `{identifier or role_label}_{position}`."""
    explicit = [element.short_id for element in screen.elements]
    uses = Counter(explicit)
    taken = {name for name, count in uses.items() if count == 1}
    positions: Counter[str] = Counter()
    ids = []
    for element, name in zip(screen.elements, explicit, strict=True):
        if name and uses[name] == 1:
            ids.append(name)
            continue
        stem = name or f"{element.role}_{slug(_label(screen, element)[: _SLUG_LENGTH * 4])}"
        while (candidate := f"{stem}_{positions[stem]}") in taken:
            positions[stem] += 1
        taken.add(candidate)
        ids.append(candidate)
    return ids


def _label(screen: Screen, element: Element) -> str:
    """A button built of parts goes by the label inside it, or any other could take its name."""
    if element.name or not element.clickable or element.role is Role.INPUT:
        return element.name
    inside = screen.elements[element.index + 1 : min(element.end, element.index + 9)]
    return next((part.label for part in inside if part.label and not part.clickable), "")
