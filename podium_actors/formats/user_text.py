"""Text as people's editors save it, and the error for a mistake in it."""

import codecs
import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any

from podium_actors.errors import Code, PodiumError

MAX_BYTES = 1_000_000

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16's, with which it begins
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ODD_SPACE = re.compile("[\xa0\u2000-\u200b\u202f\u3000]")
_PYDANTICS_OPENING = re.compile(r"^(?:Value error, |\w+ (?=should))")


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
        line = data[: error.start].decode(encoding, errors="replace").count("\n") + 1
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


def pasting_mistake(text: str, name: str, line: int) -> MistakeError | None:
    """What copying from a page or a chat leaves behind, given the line at which a parser failed."""
    lines = text.split("\n", line)[:line]
    if lines[-1].lstrip().startswith("```"):
        return MistakeError(name, line, "this is a Markdown fence.", "Delete the ``` lines.")
    # YAML takes it for text, and stumbles only on the next line.
    for number in range(len(lines), max(0, len(lines) - 2), -1):
        outside_quotes = re.sub(r'"[^"]*"', "", lines[number - 1])
        if odd := _ODD_SPACE.search(outside_quotes):
            problem = f"U+{ord(odd[0]):04X} looks like a space, but is none."
            return MistakeError(name, number, problem, "Type an ordinary space in its place.")
    return None


def complaint_of(problem: Mapping[str, Any], own_words: Mapping[str, str]) -> str:
    """One of pydantic's errors, to follow the name of its key. `own_words` are by its type."""
    return own_words.get(problem["type"]) or _PYDANTICS_OPENING.sub("", problem["msg"])


def _unmarked(data: bytes) -> str:
    """UTF-16 shows by the zero bytes of its ASCII characters."""
    even, odd = data[0:4096:2].count(0), data[1:4096:2].count(0)
    if max(even, odd) * 8 <= len(data[:4096]):
        return "utf-8"
    return "utf-16-be" if even > odd else "utf-16-le"
