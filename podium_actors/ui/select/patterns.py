"""A caller's regular expression, which must not be able to stall the server."""

import math
import re
import time
from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from podium_actors.errors import invalid
from podium_actors.ui.text import quoted

if TYPE_CHECKING:
    import regex

MATCH_LIMIT_S = 0.1
SEARCH_LIMIT_S = 2.0
REPEAT_LIMIT = 100_000

SPECIAL = re.compile(r"[.^$*+?{}\[\]\\|()]")
_PROSE_DOTS = re.compile(r"(?<=\d)\.(?=\d)|\.{2,}|\.$")
_COUNTED_REPEAT = re.compile(r"\{\s*(\d{1,12})")
_REMEDY = "Simplify the pattern, or give the literal text."


def is_plain(text: str) -> bool:
    """A decimal point or an ellipsis is no wildcard: "Pay 1.00" must not find "Pay 1000"."""
    return not SPECIAL.search(_PROSE_DOTS.sub("", text))


def whole_match(source: str) -> Callable[[str], bool] | None:
    """A test for one pass over a screen, or None if `source` is no regular expression."""
    pattern = _compile(source)
    return _timed(source, pattern.fullmatch, MATCH_LIMIT_S) if pattern else None


def any_match(source: str) -> Callable[[str], bool]:
    """A test for one pass over a log, in a thread. What is no regular expression is plain text."""
    if pattern := _compile(source):
        return _timed(source, pattern.search, SEARCH_LIMIT_S)
    return lambda text: source.casefold() in text.casefold()


def first_group(source: str) -> Callable[[str], str] | None:
    """For one pass over a screen: the first group that took part, else all that it found."""
    if (pattern := _compile(source)) is None:
        return None
    parts: list[str] = []

    def search(text: str, timeout: float) -> object:
        if found := pattern.search(text, timeout=timeout):
            parts.append(next((group for group in found.groups() if group is not None), found[0]))
        return found

    test = _timed(source, search, MATCH_LIMIT_S)
    return lambda text: parts.pop() if test(text) else ""


def _timed(source: str, match: Callable[..., object], limit_s: float) -> Callable[[str], bool]:
    spent = 0.0

    def test(text: str) -> bool:
        nonlocal spent
        began = time.thread_time()
        try:
            return bool(match(text, timeout=max(limit_s - spent, 0.001)))
        except TimeoutError:
            raise invalid(
                f"The pattern {quoted(source)} takes too long to match.", _REMEDY
            ) from None
        finally:
            spent += time.thread_time() - began

    return test


@lru_cache(maxsize=64)
def _compile(source: str) -> "regex.Pattern[str] | None":
    import regex  # noqa: PLC0415 - most servers never see a pattern, and start-up is timed

    # Compiling unrolls counted repeats, and no time limit covers that.
    if math.prod(int(count) or 1 for count in _COUNTED_REPEAT.findall(source)) > REPEAT_LIMIT:
        raise invalid(f"The pattern {quoted(source)} repeats too much.", _REMEDY)
    try:
        return regex.compile(source, regex.IGNORECASE | regex.DOTALL)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError):
        return None
