"""Comparing text as a person reads it, and showing it so that it stays text."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

# Soft hyphens, zero-width spaces, direction marks and variation selectors. Joiners stay: they
# change what is drawn.
_INVISIBLE = re.compile(
    "[\xad\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufe0f\ufeff]"
)
# Icon fonts use private characters, which React Native joins to a label with a comma.
_ICONS = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]+(?:,(?= |$))?")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_BEYOND_16_BITS = re.compile("[\U00010000-\U0010ffff]")
_LIKE_A_REF = re.compile(
    r"(\[(?=[^\]]{0,20}\d)(?:[\d\s]|[^\w -~]){1,24})\]"
)  # unseen characters too


def tidy(text: str) -> str:
    """One normal form, single plain spaces, and no icon glyphs."""
    if not text.isascii():
        text, icons = _ICONS.subn(" ", _INVISIBLE.sub("", text))
        text = unicodedata.normalize("NFKC", text.strip(" ,") if icons else text)
        text = text.replace("\u2019", "'")  # nobody types the curly one
    return " ".join(text.split())


def fold(text: str) -> str:
    """`tidy`, ignoring case."""
    return _fold_short(text) if len(text) <= 200 else tidy(text).casefold()


@lru_cache(maxsize=4096)
def _fold_short(text: str) -> str:
    return tidy(text).casefold()


def without_emoji(text: str) -> str:
    """As a backend that `loses_emoji` shows it."""
    return _BEYOND_16_BITS.sub("..", text)


def mentions(texts: Iterable[str], part: str) -> bool:
    return any(fold(part) in fold(text) for text in texts)


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str, limit: int) -> str:
    """Text from a screen or a caller, which can then pass for neither a line nor a ref of ours."""
    line = " ".join(_UNPRINTABLE.sub(" ", text[: limit * 4]).split())
    if len(line) > limit or len(text) > limit * 4:
        line = line[: limit - 1] + "…"
    return _LIKE_A_REF.sub(r"\1\\]", line)


def quoted(text: str, limit: int = 80) -> str:
    return '"' + one_line(text, limit).replace('"', '\\"') + '"'
