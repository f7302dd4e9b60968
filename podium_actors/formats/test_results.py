"""Unit tests' outcomes, from JUnit XML and from `xcresulttool get test-results tests`."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import IO, Literal

import msgspec

from podium_actors.errors import excerpt

Outcome = Literal["passed", "failed", "skipped"]

KEPT_FAILURES = 1000
MESSAGE_CHARACTERS = 500
_XCRESULT_OUTCOMES: dict[str, Outcome] = {
    "Passed": "passed",
    "Expected Failure": "passed",
    "Skipped": "skipped",
}
_LOCATED_MESSAGE = re.compile(
    r"(?P<file>[^\s:][^:\n]{0,200}\.\w+):(?P<line>\d{1,9}): (?P<text>.*)", re.DOTALL
)
_PLACE = re.compile(r"\((?P<file>[^():\s]{1,200}\.\w+):(?P<line>\d{1,9})\)$")


class Failure(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    message: str | None = None
    file: str | None = None
    line: int | None = None


class Tally:
    """Counts every test, and keeps the first `KEPT_FAILURES` failures."""

    def __init__(self) -> None:
        self.counts: Counter[Outcome] = Counter()
        self.failures: list[Failure] = []
        self._latest: tuple[Outcome, Failure] | None = None

    @property
    def total(self) -> int:
        return self.counts.total()

    def add(self, outcome: Outcome, test: Failure, *, retry: bool = False) -> None:
        """A retry follows the run that it replaces."""
        if retry and self._latest and self._latest[1].name == test.name:
            self.counts[self._latest[0]] -= 1
            if self.failures and self.failures[-1] is self._latest[1]:
                self.failures.pop()
        self._latest = outcome, test
        self.counts[outcome] += 1
        if outcome == "failed" and len(self.failures) < KEPT_FAILURES:
            self.failures.append(test)


def shortened(message: str) -> str | None:
    return excerpt(message, MESSAGE_CHARACTERS) or None


def add_junit(tally: Tally, report: IO[bytes]) -> None:
    """Counts the cases, since the suites' own totals disagree between writers.

    Raises `ValueError` for a report that is not whole XML.
    """
    from lxml import etree  # noqa: PLC0415 - too heavy for start-up

    events = etree.iterparse(
        report, tag=("testcase", "system-out", "system-err"), resolve_entities=False, huge_tree=True
    )
    try:
        for _, case in events:
            if case.tag == "testcase":
                owner, name = case.get("classname", ""), case.get("name", "")
                name = f"{owner}.{name}" if owner and owner != name else name
                retry = bool(case.xpath("*/property[@name='repetition'][@value!='First Run']"))
                if problems := case.xpath("failure|error"):
                    body, said = "".join(problems[0].itertext()), problems[0].get("message")
                    tally.add("failed", _junit_failure(name, owner, said, body), retry=retry)
                else:
                    outcome: Outcome = "passed" if case.find("skipped") is None else "skipped"
                    tally.add(outcome, Failure(name), retry=retry)
            case.clear()
    except etree.XMLSyntaxError as error:
        raise ValueError(excerpt(str(error))) from None


def _junit_failure(name: str, owner: str, said: str | None, body: str) -> Failure:
    lines = [line.strip() for line in body.splitlines()[:200] if line.strip()]
    message = said if said and said.strip() else "".join(lines[:1])
    if located := _LOCATED_MESSAGE.fullmatch(message):
        return Failure(name, shortened(located["text"]), located["file"], int(located["line"]))
    # The test's own frame, not the assertion library's. Xcode's converters end the first line so.
    own = [line for line in lines if owner and line.startswith("at ") and owner in line]
    for line in [*own, *lines[:1]]:
        if place := _PLACE.search(line[-300:]):
            return Failure(name, shortened(message), place["file"], int(place["line"]))
    return Failure(name, shortened(message))


class _Location(msgspec.Struct, rename="camel"):
    file_path: str | None = None
    line_number: int | None = None


class _Node(msgspec.Struct, rename="camel"):
    name: str = ""
    node_type: str = ""
    node_identifier: str = ""
    result: str = ""
    source_location: _Location | None = None  # before Xcode 27 a message starts with its place
    children: list["_Node"] = []

    def within(self, node_type: str) -> Iterator["_Node"]:
        for child in self.children:
            yield from [child] if child.node_type == node_type else child.within(node_type)


class _Tests(msgspec.Struct, rename="camel"):
    test_nodes: list[_Node]


def parse_xcresult(text: str | bytes) -> Tally:
    """Each set of arguments is a test. Raises `ValueError` for anything but that command's JSON."""
    tally = Tally()
    try:
        root = _Node(children=msgspec.json.decode(text, type=_Tests).test_nodes)
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(excerpt(str(error))) from None
    for case in root.within("Test Case"):
        name = (case.node_identifier or case.name).removesuffix("()")
        for run in list(case.within("Arguments")) or [case]:
            title = name if run is case else f"{name} [{excerpt(run.name, 100)}]"
            said = next(run.within("Failure Message"), _Node())
            place = said.source_location or _Location()
            test = Failure(title, shortened(said.name), place.file_path, place.line_number)
            if not test.file and (found := _LOCATED_MESSAGE.fullmatch(said.name)):
                test = Failure(title, shortened(found["text"]), found["file"], int(found["line"]))
            tally.add(_XCRESULT_OUTCOMES.get(run.result, "failed"), test)
    return tally
