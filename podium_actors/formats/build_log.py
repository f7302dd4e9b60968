"""What matters in xcodebuild's or Gradle's output, gathered as it comes, in bounded memory."""

import re
from collections import deque
from urllib.parse import unquote

import msgspec

from podium_actors.formats.apple.xctest_log import XcTestLog
from podium_actors.formats.test_results import shortened

KEPT_ERRORS = 1000
KEPT_END_LINES = 100
LINE_BYTES = 2000  # only a compiler's command line is longer

_ESCAPES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NOTABLE = re.compile(
    r"[Ee]rror|ERROR|Test |arning: |❌|^(?:[ew]: |ld: |\* |Undefined s|Testing failed|Restarting)"
)
_LINE, _COLUMN = r":(?P<line>\d{1,9})", r"(?::(?P<column>\d{1,9}))?"
_ERRORS = [
    re.compile(pattern)
    for pattern in (
        rf"ERROR: ?(?P<file>\S.*?){_LINE}{_COLUMN}(?:-[\d:]+)?: (?:AAPT: error: )?(?P<text>.+)",
        rf"(?P<file>\S.*?){_LINE}{_COLUMN}: (?:[Ff]atal )?[Ee]rror: (?P<text>.+)",
        r"e: (?P<file>\S.*?): \((?P<line>\d{1,9}), (?P<column>\d{1,9})\): (?P<text>.+)",
        rf"(?:e:|❌) +(?P<file>\S.*?\.\w+){_LINE}{_COLUMN}:? (?P<text>.+)",
        r"(?P<file>/[^:]+): error: (?P<text>.+)",
        r"(?:[\w+-]+: )?(?:error|ERROR|e): (?P<text>.+)",
        r"(?P<text>ld: (?!warning).+|Undefined symbols? .+)",
    )
]
_WARNING = re.compile(r"w: |(?:.*: )?[Ww]arning: ")
_SCRIPT = re.compile(r"(?:Build file|Settings file|Script) '(?P<file>.+)' line: (?P<line>\d{1,9})")
_NEWS = re.compile(r"> Task |\*\* |BUILD |Test [Ss]uite |(?:Swift)?Compile\w* |Ld |CodeSign ")
_WHERE, _WHAT, _TESTING = "* Where:", "* What went wrong:", "Testing failed:"


class Problem(msgspec.Struct, frozen=True, omit_defaults=True):
    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None


class BuildLog:
    def __init__(self) -> None:
        self.tests = XcTestLog()
        self.warnings = 0
        self.line_count = 0
        self.news: deque[str] = deque(maxlen=20)  # for whoever reports progress to empty
        self._errors: dict[Problem, None] = {}
        self._verdicts: dict[Problem, None] = {}
        self._first: list[str] = []
        self._last: deque[str] = deque(maxlen=KEPT_END_LINES)
        self._unfinished = b""
        self._heading = ""
        self._block: list[str] = []
        self._script: re.Match[str] | None = None

    def feed(self, data: bytes) -> None:
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[:LINE_BYTES]
        for line in lines:
            self._take(line[:LINE_BYTES].decode(errors="replace").rstrip())

    def end(self) -> None:
        if self._unfinished:
            self.feed(b"\n")
        self._close_block()
        self.tests.end()

    @property
    def errors(self) -> list[Problem]:
        """The compilers' own. Without any, the build tool's verdict on the whole."""
        return list(self._errors or self._verdicts)

    @property
    def ends(self) -> list[str]:
        """The first and the last lines, and how many lie between."""
        dropped = self.line_count - len(self._first) - len(self._last)
        return [*self._first, *[f"({dropped} lines dropped)"] * (dropped > 0), *self._last]

    def _take(self, line: str) -> None:
        if "\x1b" in line:
            line = _ESCAPES.sub("", line)
        self.line_count += 1
        (self._first if len(self._first) < KEPT_END_LINES else self._last).append(line)
        if _NEWS.match(line):
            self.news.append(line)
        if self._heading and self._continues_block(line):
            return
        if line in (_WHERE, _WHAT, _TESTING):
            self._heading = line
        elif _NOTABLE.search(line) and not self.tests.claims(line):
            self._diagnose(line.lstrip())

    def _diagnose(self, line: str) -> None:
        if _WARNING.match(line):
            self.warnings += 1
            return
        found = next(filter(None, (pattern.match(line) for pattern in _ERRORS)), None)
        if found and len(self._errors) < KEPT_ERRORS:
            parts = found.groupdict()
            file, row, column = parts.get("file"), parts.get("line"), parts.get("column")
            if file and file.startswith("file://"):
                file = re.sub(r"^/(?=[A-Za-z]:)", "", unquote(file.removeprefix("file://")))
            message = shortened(found["text"]) or ""
            problem = Problem(
                message, file, int(row) if row else None, int(column) if column else None
            )
            self._errors[problem] = None
            self.news.append(line)

    def _continues_block(self, line: str) -> bool:
        if self._heading == _WHERE:
            self._script, self._heading = _SCRIPT.match(line), ""
            return True
        inside = line[:1].isspace() if self._heading == _TESTING else not line.startswith("* ")
        if inside and len(self._block) < 20:
            self._block.append(line)
            return True
        self._close_block()
        return False

    def _close_block(self) -> None:
        messages = self._block if self._heading == _TESTING else [" ".join(self._block)]
        file, row = (
            (self._script["file"], int(self._script["line"])) if self._script else (None, None)
        )
        for message in filter(None, map(shortened, messages)):
            if len(self._verdicts) < KEPT_ERRORS:
                self._verdicts[Problem(message, file, row)] = None
        self._heading, self._block, self._script = "", [], None
