"""`{{ name }}`: filling it in, and turning its value back into it in whatever is shown."""

import heapq
import html
import itertools
import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from podium_actors.errors import invalid

T = TypeVar("T")

NAME = r"[A-Za-z_][\w.-]{0,99}"
PLACEHOLDER = re.compile(rf"\{{\{{ *(?P<name>{NAME}) *\}}\}}")
MAX_FILLED = 100_000

_WORD_BELOW = 4  # a shorter value is masked only as a word: every "e" would point at the secret
_TELLING_START = 12  # messages cut a long text short, so its start is enough to know it by
_SHORTEST_CUT = 3
_DOTTED_OR_NOT = {0x130: "i", 0x131: "i"}  # which `re` takes for one letter, unlike `casefold`
# Our own words and names, which a reader of the result depends on and no value flows into.
_OURS = frozenset({
    "action", "backend", "change", "code", "junit", "on", "platform", "status",
    "trace", "udid", "udids", "movedFrom", "via", "type", "file",
})  # fmt: skip


def placeholder(name: str) -> str:
    return f"{{{{ {name} }}}}"


def names_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from PLACEHOLDER.findall(value)
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from names_in(item)


def fill(text: str, value_of: Callable[[str], str]) -> str:
    """In one pass, so that a value that looks like a placeholder stays as it is."""
    size = len(text)

    def replacement(match: re.Match[str]) -> str:
        nonlocal size
        value = value_of(match[1])
        if (size := size + len(value)) > MAX_FILLED:
            raise invalid(f"A text grows past {MAX_FILLED} characters.", "Use shorter values.")
        return value

    return PLACEHOLDER.sub(replacement, text)


def map_texts(value: Any, change: Callable[[str], str], keep: frozenset[str] = frozenset()) -> Any:  # noqa: ANN401 - JSON
    """Every string in it but the keys, and what is under those of `keep`."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [map_texts(item, change, keep) for item in value]
    if isinstance(value, dict):
        return {k: v if k in keep else map_texts(v, change, keep) for k, v in value.items()}
    return value


@dataclass(frozen=True)
class _Sought:
    spelling: str
    stand_in: str  # itself for a placeholder, which is found so that nothing within it is

    @cached_property
    def opening(self) -> str:
        """A text that lacks this need not be searched."""
        return _folded(self.spelling[: 1 if self.spelling.isdecimal() else _SHORTEST_CUT])

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        if self.spelling == self.stand_in:
            return re.compile(re.escape(self.spelling))
        return re.compile(_pattern(self.spelling), re.IGNORECASE)

    def claim(self, match: re.Match[str]) -> tuple[int, bool, int]:
        """Where it ends, first of all: of several that begin alike, the longest is meant."""
        shown = match.string[match.start() : match.start() + len(self.spelling)]
        pairs = zip(self.spelling, shown, strict=False)
        alike = sum(1 for _ in itertools.takewhile(lambda p: p[0].lower() == p[1].lower(), pairs))
        end = max(match.end(), match.start() + alike)
        return end, alike == len(self.spelling), len(self.spelling)


class Mask:
    """Finds a value in any case, escaped, regrouped (a card number), or cut short."""

    def __init__(self) -> None:
        self._sought: dict[str, _Sought] = {}  # by spelling

    def __bool__(self) -> bool:
        return bool(self._sought)

    def add(self, name: str, value: str) -> None:
        if spellings := _spellings(value):
            ours = placeholder(name)
            for spelling in (ours, *sorted(spellings)):
                self._sought.setdefault(spelling, _Sought(spelling, ours))

    def __call__(self, value: T) -> T:
        """Of a string or a JSON value."""
        return map_texts(value, self.text, _OURS) if self else value

    def text(self, text: str) -> str:
        folded = _folded(text) if self._sought else ""
        likely = [each for each in list(self._sought.values()) if each.opening in folded]
        ahead: list[tuple[int, int, re.Match[str]]] = []  # the next match of each

        def seek(n: int, start: int) -> None:
            if match := likely[n].pattern.search(text, start):
                heapq.heappush(ahead, (match.start(), n, match))

        for n in range(len(likely)):
            seek(n, 0)
        parts, done = [], 0
        while ahead:
            start, rivals = ahead[0][0], []
            while ahead and ahead[0][0] == start:
                rivals.append(heapq.heappop(ahead)[1:])
            if start >= done:
                (end, *_), best = max((likely[n].claim(match), -n) for n, match in rivals)
                parts += [text[done:start], likely[-best].stand_in]
                done = end
            for n, _match in rivals:
                seek(n, done)
        return "".join(parts) + text[done:]


def _folded(text: str) -> str:
    return (text if text.isascii() else text.translate(_DOTTED_OR_NOT)).casefold()


def _pattern(spelling: str) -> str:
    if len(spelling) < _WORD_BELOW:
        edge = "[0-9A-Za-z]"
        return rf"(?<!{edge}){re.escape(spelling)}(?!{edge})"
    start = spelling[:_TELLING_START]
    whole = re.escape(start)
    if spelling.isdecimal() and len(spelling) <= 32:
        whole = "[-\\s().]{0,2}".join(spelling) + f"|{whole}"
    cut = (f"{re.escape(start[:n])}(?=…)" for n in range(len(start) - 1, _SHORTEST_CUT - 1, -1))
    return "|".join((whole, *cut))


def _spellings(value: str) -> set[str]:
    line = " ".join(value.split())
    encoded = value.encode(errors="replace")
    forms = {
        value,
        line,
        *(unicodedata.normalize(form, line) for form in ("NFC", "NFD", "NFKC")),
        line.replace('"', '\\"'),
        json.dumps(value)[1:-1],
        json.dumps(value, ensure_ascii=False)[1:-1],
        repr(value)[1:-1],
        quote(encoded),
        quote(encoded, safe=""),
        quote_plus(encoded),
        html.escape(value),
        html.escape(value, quote=False),
        value.replace("'", "'\"'\"'"),
        value.replace("'", "'\\''"),
        value.replace(" ", "%s"),  # as Android's `input text` takes it
        *(part for part in value.splitlines() if len(part) >= _TELLING_START),
    }
    return {form for form in forms if form.strip()} if line else set()
