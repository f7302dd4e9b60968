"""Writing to a terminal. What a device says must never become a command to it."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

# Controls, and what reorders or breaks a line unseen. No `re` class: compiling one takes 1 ms.
_UNSEEN = (0x2028, 0x2029, *range(0x202A, 0x202F), *range(0x2066, 0x206A))
_ACTIVE = [code for code in (*range(32), *range(127, 160), *_UNSEEN) if code not in (9, 10)]
_AS_TEXT = {code: f"\\x{code:02x}" if code < 256 else f"\\u{code:04x}" for code in _ACTIVE}
_AS_JSON = {code: f"\\u{code:04x}" for code in _ACTIVE}
_IN_A_CELL = {**_AS_TEXT, 9: "\\t", 10: "\\n"}
_COLOURS = {"bold": "1", "red": "31", "green": "32", "yellow": "33"}
_BAR_CELLS = 24
_USUAL_COLUMNS = 100


def inert(text: str) -> str:
    return text.replace("\r\n", "\n").translate(_AS_TEXT)


def one_line(value: object) -> str:
    return "" if value is None else str(value).translate(_IN_A_CELL)


def is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def columns_of(descriptor: int) -> int:
    try:
        return os.get_terminal_size(descriptor).columns or _USUAL_COLUMNS
    except (OSError, ValueError):
        return _USUAL_COLUMNS


def say(text: str, colour: str | None = None, *, stream: TextIO | None = None) -> None:
    stream = stream or sys.stdout
    text = inert(text)
    if colour and is_terminal(stream) and not os.environ.get("NO_COLOR"):
        text = f"\x1b[{_COLOURS[colour]}m{text}\x1b[0m"
    _write(stream, text + "\n")


def warn(text: str, colour: str | None = None) -> None:
    say(text, colour, stream=sys.stderr)


def say_json(value: object, *, indent: int | None = None) -> None:
    narrow = (sys.stdout.encoding or "").lower() not in ("utf-8", "utf8")
    text = json.dumps(value, ensure_ascii=narrow, indent=indent)
    _write(sys.stdout, text.translate(_AS_JSON) + "\n")


def say_table(heads: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned under its heads on a terminal. For a pipe, bare rows with tabs between the cells."""
    cells = [[one_line(cell) for cell in row] for row in rows]
    if not cells:
        return
    if not is_terminal(sys.stdout):
        say("\n".join(map("\t".join, cells)))
        return
    columns = [column for column in zip(heads, *cells, strict=True) if any(column[1:])]
    widths = [max(map(width, column)) for column in columns]
    head, *body = (
        "  ".join(c + " " * (w - width(c)) for c, w in zip(row, widths, strict=True)).rstrip()
        for row in zip(*columns, strict=True)
    )
    say(head, "bold")
    say("\n".join(body))


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    import unicodedata  # noqa: PLC0415 - rarely

    seen = (c for c in text if unicodedata.category(c) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in seen)


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    stream.flush()


class ProgressLine:
    """The last line of a terminal's stderr: a bar where the news counts, else the news."""

    def __init__(self) -> None:
        self._shown = False
        self._bar = ""
        self.steps = 0  # how many a batch has, where its news does not say

    def show(self, news: str) -> None:
        if not is_terminal(sys.stderr):
            return
        # A run's own count is the one to draw, not that of the steps on one of its devices.
        counts_steps = news.startswith("step ")
        count = re.match(r"(?:step )?([0-9]{1,9})(?: of ([0-9]{1,9})|:)", news)
        total, bar = int(count[2] or self.steps * counts_steps) if count else 0, self._bar
        if count and total and not (counts_steps and bar):
            full = _BAR_CELLS * min(int(count[1]), total) // total
            bar = f"[{'#' * full:-<{_BAR_CELLS}}] "
            self._bar = "" if counts_steps else bar
        columns = columns_of(2)
        line = (bar + one_line(news))[: columns - 1]
        while width(line) >= columns:
            line = line[:-1]
        _write(sys.stderr, f"\r{line}\x1b[K")
        self._shown = True

    def clear(self) -> None:
        if self._shown:
            _write(sys.stderr, "\r\x1b[K")
        self._shown, self._bar = False, ""
