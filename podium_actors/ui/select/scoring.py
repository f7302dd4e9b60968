"""The ladder's last rung: how well an element fits a word, by its label, id and their synonyms."""

import re
from collections.abc import Iterable

from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.text import fold

CONFIDENT = 0.6
LEAD = 0.15
TAKES_INPUT = 0.1

_SYNONYMS = {
    "close": "dismiss x ✕ × ✖ ⨯ cancel exit back",  # noqa: RUF001 - the glyphs that apps use
    "ok": "okay confirm accept yes done apply",
    "confirm": "ok accept yes submit apply",
    "continue": "next proceed resume go → ▶",
    "play": "start ▶ ► go resume",
    "settings": "options preferences config gear ⚙",
    "menu": "more hamburger options ☰ ≡ ⋮ ⋯",
    "next": "continue forward → ▶ ► >",
    "back": "previous prev return ← ◀ ◁ <",
}
CLOSERS = ("close", "dismiss", "exit", "cancel")
# For equalling the word, equalling a synonym, and containing either as whole words. podium's 0.55
# for a synonym leaves a button just short of confident.
TEXT, NAME = (0.6, 0.56, 0.3), (0.5, 0.5, 0.22)
ROLE, TYPE = (0.3, 0.3, 0.22), (0.12, 0.12, 0.12)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]")
_PUNCTUATION = re.compile(r"[,.:;!?()\"'/]")


def synonyms_of(word: str) -> set[str]:
    """Both ways: "dismiss" finds "Close" just as "close" finds "Dismiss"."""
    heads = {head for head, others in _SYNONYMS.items() if word in others.split()}
    return heads | set(_SYNONYMS.get(word, "").split())


def score(screen: Screen, element: Element, word: str, synonyms: set[str]) -> float:
    """From 0 to 1. `word` is folded."""
    texts = [fold(text) for text in element.texts]
    name = words_of(element.short_id)
    weights = [
        max((signal(text, word, synonyms, TEXT) for text in texts), default=0.0),
        signal(name, word, synonyms, NAME),
        signal(element.role.value, word, synonyms, ROLE),
        signal(element.kind.lower(), word, synonyms, TYPE),
    ]
    if not any(weights):
        return 0.0
    if element.role is Role.INPUT or any(
        e.clickable for e in (element, *screen.ancestors(element))
    ):
        weights.append(TAKES_INPUT)
    if word in CLOSERS:
        weights.append(corner_bonus(element.rect, screen.bounds))
    return combined(weights)


def words_of(name: str) -> str:
    """`closeButton` and `close_button` as "close button"."""
    return fold(_WORD_BREAK.sub(" ", name))


def combined(weights: Iterable[float]) -> float:
    total = 0.0
    for weight in weights:
        total += weight * (1 - total)
    return round(total, 3)


def signal(shown: str, word: str, synonyms: set[str], weights: tuple[float, ...]) -> float:
    if not shown:
        return 0.0
    if shown == word:
        return weights[0]
    if shown in synonyms:
        return weights[1]
    words = f" {_PUNCTUATION.sub(' ', shown)} "
    return weights[2] if any(f" {wanted} " in words for wanted in (word, *synonyms)) else 0.0


def corner_bonus(rect: Rect, bounds: Rect) -> float:
    """What closes something is usually at its top right."""
    x, y = rect.center
    rightness = (x - bounds.left) / max(bounds.width, 1)
    topness = 1 - (y - bounds.top) / max(bounds.height, 1)
    return 0.18 * min(1.0, max(0.0, (rightness + topness) / 2))
