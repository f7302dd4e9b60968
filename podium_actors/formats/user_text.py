"""Text as people's editors save it, and the error for a mistake in it."""

import codecs
import difflib
from collections.abc import Iterable

from podium_actors.errors import Code, PodiumError

MAX_BYTES = 1_000_000

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16's, with which it begins
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class MistakeError(PodiumError):
    """Something wrong in a user's file. Lines count from 1."""

    def __init__(self, name: str, line: int, problem: str, fix: str) -> None:
        super().__init__(Code.INVALID_ARGUMENT, f"{name}:{line}: {problem}", fix)


def decode_text(data: bytes, name: str) -> str:
    """UTF-8, 16 or 32, with or without a mark. Every line of the result ends in LF alone."""
    encoding = next((e for mark, e in _MARKS if data.startswith(mark)), None) or _unmarked(data)
    try:
        return plain_lines(data.decode(encoding))
    except UnicodeDecodeError as error:
        line = data[: error.start].count(b"\n") + 1
        raise MistakeError(
            name, line, f"this is not {encoding.upper()} text.", "Save the file as UTF-8."
        ) from None


def plain_lines(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def closest(word: str, known: Iterable[str], cutoff: float = 0.75) -> str | None:
    """What a mistyped name probably meant."""
    by_fold = {name.lower(): name for name in known}
    close = difflib.get_close_matches(word[:60].lower(), by_fold, n=1, cutoff=cutoff)
    return by_fold[close[0]] if close else None


def _unmarked(data: bytes) -> str:
    """UTF-16 shows by the zero bytes of its ASCII characters."""
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) * 8 <= len(data[:4096]):
        return "utf-8"
    return "utf-16-be" if even > odd else "utf-16-le"
