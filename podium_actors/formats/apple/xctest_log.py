"""The tests that xcodebuild's output tells of: XCTest, serial or parallel, and Swift Testing."""

import re
from typing import cast

from podium_actors.formats.test_results import KEPT_FAILURES, Failure, Outcome, Tally, shortened

_CASE = re.compile(
    r"Test [Cc]ase '(?P<name>.+?)' (?P<state>started|passed|failed|skipped)"
    r"(?: \(Iteration (?P<iteration>\d{1,6}))?"
)
_SWIFT_CASE = re.compile(
    r"\S{1,2} +Test (?!run )(?P<name>\".*?\"|\S+\)) (?:with \d+ test cases? )?"
    r"(?P<state>passed|failed|skipped|was cancelled)\b"
)
_ASSERTION = re.compile(
    r"(?P<file>[^:]+):(?P<line>\d{1,9}): error: (?P<name>-\[.+?\]|\S+) : (?P<text>.*)"
)
_SWIFT_ISSUE = re.compile(
    r"\S{1,2} +Test (?P<name>\".*?\"|\S+\)) recorded an issue .*?"
    r"at (?P<file>(?:(?! at )[^:]){1,255}):(?P<line>\d{1,9}):\d+: (?P<text>.*)"
)
_FATAL = re.compile(r"(?:(?P<file>\S+):(?P<line>\d{1,9}): )?(?P<text>Fatal error: .*)")
_OBJC_NAME = re.compile(r"-\[(?:\w+\.)?(\S+) (.+)\]")
_RESTART = "Restarting after unexpected exit"


def _test_name(printed: str) -> str:
    """`Class/method`, as `-only-testing` takes it after the target."""
    if printed.startswith('"'):
        return printed.strip('"')
    if objc := _OBJC_NAME.fullmatch(printed):
        return f"{objc[1]}/{objc[2]}"
    return "/".join(printed.removesuffix("()").split(".")[-2:])


class XcTestLog:
    def __init__(self) -> None:
        self.tally = Tally()
        self._running: str | None = None
        self._retrying = False
        self._reasons: dict[str, Failure] = {}

    def claims(self, line: str) -> bool:
        """Takes a line in, and says whether it was about a test."""
        if issue := _SWIFT_ISSUE.match(line):  # first, since its text may be anything
            self._explain(_test_name(issue["name"]), issue)
        elif case := _CASE.search(line) or _SWIFT_CASE.match(line):
            name, state = _test_name(case["name"]), case["state"]
            if state == "started":
                self.end()
                self._running, self._retrying = name, int(case["iteration"] or 1) > 1
            else:
                self._finish(name, cast("Outcome", state.replace("was cancelled", "skipped")))
        elif reason := _ASSERTION.match(line):
            self._explain(_test_name(reason["name"]), reason)
        elif self._running and (fatal := _FATAL.match(line)):
            self._explain(self._running, fatal)
        elif line.startswith(_RESTART):
            self.end()
        else:
            return False
        return True

    def end(self) -> None:
        """A test that started and never finished took its runner down."""
        if name := self._running:
            self._reasons.setdefault(name, Failure(name, "It crashed, or was cut short."))
            self._finish(name, "failed")

    def _explain(self, name: str, found: re.Match[str]) -> None:
        if len(self._reasons) < KEPT_FAILURES:
            line = int(found["line"]) if found["line"] else None
            self._reasons.setdefault(
                name, Failure(name, shortened(found["text"]), found["file"], line)
            )

    def _finish(self, name: str, outcome: Outcome) -> None:
        self.tally.add(outcome, self._reasons.pop(name, Failure(name)), retry=self._retrying)
        self._running, self._retrying = None, False
