"""The ladder's last rung: how well an element fits a word, by its label, id and their synonyms."""

import re

from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.text import fold

CONFIDENT = 0.6
LEAD = 0.15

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
_CLOSERS = ("close", "dismiss", "exit", "cancel")
# For equalling the word, equalling a synonym, and containing either as whole words. podium's 0.55
# for a synonym leaves a button just short of confident.
_TEXT, _NAME = (0.6, 0.56, 0.3), (0.5, 0.5, 0.22)
_ROLE, _TYPE = (0.3, 0.3, 0.22), (0.12, 0.12, 0.12)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]")
_PUNCTUATION = re.compile(r"[,.:;!?()\"'/]")


def synonyms_of(word: str) -> set[str]:
    """Both ways: "dismiss" finds "Close" just as "close" finds "Dismiss"."""
    heads = {head for head, others in _SYNONYMS.items() if word in others.split()}
    return heads | set(_SYNONYMS.get(word, "").split())


def score(screen: Screen, element: Element, word: str, synonyms: set[str]) -> float:
    """From 0 to 1. `word` is folded."""
    texts = [fold(text) for text in element.texts]
    name = fold(_WORD_BREAK.sub(" ", element.short_id))
    weights = [
        max((_signal(text, word, synonyms, _TEXT) for text in texts), default=0.0),
        _signal(name, word, synonyms, _NAME),
        _signal(element.role.value, word, synonyms, _ROLE),
        _signal(element.kind.lower(), word, synonyms, _TYPE),
    ]
    if not any(weights):
        return 0.0
    if element.role is Role.INPUT or any(
        e.clickable for e in (element, *screen.ancestors(element))
    ):
        weights.append(0.1)
    if word in _CLOSERS:
        weights.append(0.18 * _towards_top_right(element.rect, screen.bounds))
    total = 0.0
    for weight in weights:
        total += weight * (1 - total)
    return round(total, 3)


def _signal(shown: str, word: str, synonyms: set[str], weights: tuple[float, ...]) -> float:
    if not shown:
        return 0.0
    if shown == word:
        return weights[0]
    if shown in synonyms:
        return weights[1]
    words = f" {_PUNCTUATION.sub(' ', shown)} "
    return weights[2] if any(f" {wanted} " in words for wanted in (word, *synonyms)) else 0.0


def _towards_top_right(rect: Rect, bounds: Rect) -> float:
    x, y = rect.center
    return min(1.0, max(0.0, (x / max(bounds.width, 1) + 1 - y / max(bounds.height, 1)) / 2))
