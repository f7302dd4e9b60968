"""`{{ name }}`: filling it in, and turning its value back into it in whatever is shown."""

import html
import itertools
import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from podium_actors.errors import invalid

T = TypeVar("T")

NAME = r"[A-Za-z_][\w.-]{0,99}"
PLACEHOLDER = re.compile(rf"\{{\{{ *(?P<name>{NAME}) *\}}\}}")
MAX_FILLED = 100_000

_WORD_BELOW = 4  # a shorter value is masked only as a word: every "e" would point at the secret
_TELLING_START = 12  # messages cut a long text short, so its start is enough to know it by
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


class Mask:
    """Finds a value in any case, escaped, regrouped (a card number), or cut short."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}  # by spelling
        self._search: tuple[re.Pattern[str], list[str]] | None = None

    def __bool__(self) -> bool:
        return bool(self._names)

    def add(self, name: str, value: str) -> None:
        for spelling in _spellings(value) - self._names.keys():
            self._names[spelling], self._search = name, None

    def __call__(self, value: T) -> T:
        """Of a string or a JSON value."""
        return map_texts(value, self.text, _OURS) if self else value

    def text(self, text: str) -> str:
        if not (self._names and text):
            return text
        pattern, spellings = self._search = self._search or self._compile()
        parts, done = [], 0
        while match := pattern.search(text, done):
            start, end = match.span()
            if match.lastindex:
                # Several may begin alike: the one that goes on longest is meant.
                reach = {s: _shared(s, text, start) for s in spellings}
                best = max(reach, key=lambda s: (reach[s], reach[s] == len(s)))
                best = best if reach[best] >= end - start else spellings[match.lastindex - 1]
                end = max(end, start + reach[best])
                parts += [text[done:start], placeholder(self._names[best])]
            else:
                parts.append(text[done:end])
            done = end
        return "".join(parts) + text[done:]

    def _compile(self) -> tuple[re.Pattern[str], list[str]]:
        spellings = sorted(self._names, key=len, reverse=True)
        ours = "|".join(re.escape(placeholder(name)) for name in set(self._names.values()))
        groups = "|".join(f"({_pattern(spelling)})" for spelling in spellings)
        return re.compile(f"{ours}|{groups}", re.IGNORECASE), spellings


def _shared(spelling: str, text: str, start: int) -> int:
    if spelling[0].lower() != text[start].lower():
        return 0
    pairs = zip(spelling, text[start : start + len(spelling)], strict=False)
    return sum(1 for _ in itertools.takewhile(lambda p: p[0].lower() == p[1].lower(), pairs))


def _pattern(spelling: str) -> str:
    if len(spelling) < _WORD_BELOW:
        edge = "[0-9A-Za-z]"
        return rf"(?<!{edge}){re.escape(spelling)}(?!{edge})"
    start = spelling[:_TELLING_START]
    whole = re.escape(start)
    if spelling.isdecimal() and len(spelling) <= 32:
        whole = "[-\\s().]{0,2}".join(spelling) + f"|{whole}"
    cut = (f"{re.escape(start[:n])}(?=…)" for n in range(len(start) - 1, _WORD_BELOW - 2, -1))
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
