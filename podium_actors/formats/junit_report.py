"""JUnit XML, as CI servers read it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal
from xml.etree import ElementTree as ET

import msgspec

# XML 1.0 cannot hold these, not even escaped.
_FORBIDDEN = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")

Verdict = Literal["passed", "failure", "error", "skipped"]


class Case(msgspec.Struct, frozen=True, kw_only=True):
    suite: str
    name: str
    seconds: float
    verdict: Verdict
    code: str = ""
    message: str = ""
    details: str = ""
    output: str = ""


def render_junit(name: str, timestamp: str, cases: Sequence[Case]) -> bytes:
    root = _element(None, "testsuites", {"name": name, **_totals(cases)})
    suites: dict[str, list[Case]] = {}
    for case in cases:
        suites.setdefault(case.suite, []).append(case)
    for suite_name, members in suites.items():
        heading = {"name": suite_name, "timestamp": timestamp, **_totals(members)}
        suite = _element(root, "testsuite", heading)
        for case in members:
            keys = {"name": case.name, "classname": suite_name, "time": f"{case.seconds:.3f}"}
            test = _element(suite, "testcase", keys)
            if case.verdict != "passed":
                kind = {} if case.verdict == "skipped" else {"type": case.code}
                _element(test, case.verdict, {"message": case.message, **kind}, case.details)
            if case.output:
                _element(test, "system-out", {}, case.output)
    ET.indent(root)
    return bytes(ET.tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _totals(cases: Iterable[Case]) -> dict[str, str]:
    verdicts = [case.verdict for case in cases]
    return {
        "tests": str(len(verdicts)),
        "failures": str(verdicts.count("failure")),
        "errors": str(verdicts.count("error")),
        "skipped": str(verdicts.count("skipped")),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }


def _element(
    parent: ET.Element | None, tag: str, keys: Mapping[str, str], text: str = ""
) -> ET.Element:
    element = ET.Element(tag, {key: _FORBIDDEN.sub("\ufffd", value) for key, value in keys.items()})
    element.text = _FORBIDDEN.sub("\ufffd", text) or None
    if parent is not None:
        parent.append(element)
    return element
