"""The resolver ladder. A lower rung runs only if those above it found nothing."""

from collections.abc import Sequence

import msgspec

from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.select.paths import Path
from podium_actors.ui.select.scoring import CONFIDENT, LEAD, score, synonyms_of
from podium_actors.ui.select.semantic import semantic_ids, slug
from podium_actors.ui.text import fold


class Found(msgspec.Struct, frozen=True):
    elements: Sequence[Element]  # in tree order, before any index is applied
    rung: str = "selector"
    confidence: float = 1.0
    near: Sequence[Element] = ()  # the best fits, where none was good enough
    guessed: bool = False  # by part of an id, or by a synonym


def climb(screen: Screen, target: str, path: Path | None, *, loose: bool) -> Found:
    """Only a `loose` climb takes part of an id, or a synonym, for the target."""
    names = semantic_ids(screen)
    named = [e for e in screen.elements if names[e.index] == target] or [
        e for e in screen.elements if target in (e.identifier, e.short_id)
    ]
    if named:
        return Found(named, "semantic-id")
    content = screen.without_bars()
    if path and (selected := path.select(content)):
        return Found(selected, "xpath" if target.startswith("/") else "css", 0.95)
    labelled = _by_label(screen, content, target, loose=loose)
    parts = [e for e in content if f"_{target}_" in f"_{names[e.index]}_"]
    # Its own label is no guess. A bare number would be a position, or part of one.
    parts = [e for e in parts if slug(e.name) == target or (loose and not target.isdecimal())]
    if not parts or (target.isdecimal() and labelled.elements):
        return labelled
    # Part of one element's id must not silently beat the very label of another.
    rivals = labelled.elements if labelled.rung == "label" else ()
    both = sorted({*parts, *rivals}, key=lambda element: element.index)
    return Found(
        both, "partial-semantic-id", 0.85, guessed=any(slug(e.name) != target for e in parts)
    )


def _by_label(screen: Screen, content: Sequence[Element], target: str, *, loose: bool) -> Found:
    word = fold(target)
    # An element that says the very word outranks any number of synonyms.
    exact = [e for e in content if any(fold(t) == word if word else t == target for t in e.texts)]
    if not word or not (exact or loose):
        return Found(exact, "label", CONFIDENT)
    synonyms = set() if exact else synonyms_of(word)
    pool = exact or [element for element in content if not screen.is_chrome(element)]
    scores = {element: score(screen, element, word, synonyms) for element in pool}
    best = max(scores.values(), default=0.0)
    if best < CONFIDENT:
        ranked = sorted((e for e in pool if scores[e]), key=lambda element: -scores[element])
        return Found([], "label", best, near=ranked[:3])
    contenders = [element for element in pool if best - scores[element] < LEAD]
    return Found(contenders, "label" if exact else "synonym", best, guessed=not exact)
