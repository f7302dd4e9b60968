"""Comparing text as a person reads it."""

import json
import unicodedata
from functools import lru_cache

# Zero-width spaces, direction marks and soft hyphens. Joiners stay: they change what is drawn.
_INVISIBLE = dict.fromkeys(
    [
        0xAD,
        0x200B,
        0x200E,
        0x200F,
        0x61C,
        0x2060,
        0xFEFF,
        *range(0x202A, 0x202F),
        *range(0x2066, 0x206A),
    ]
)


def tidy(text: str) -> str:
    """One normal form and single plain spaces."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def fold(text: str) -> str:
    """`tidy`, ignoring case."""
    return _fold_short(text) if len(text) <= 200 else tidy(text).casefold()


@lru_cache(maxsize=4096)
def _fold_short(text: str) -> str:
    return tidy(text).casefold()


def quoted(text: str, limit: int = 80) -> str:
    """Text from a screen or a caller, set off so that it cannot pass for our own words."""
    return json.dumps(text if len(text) <= limit else text[: limit - 1] + "…", ensure_ascii=False)
