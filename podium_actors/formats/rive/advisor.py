"""How well a Rive file lends itself to being driven and tested by name."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal

import msgspec

from podium_actors.formats.rive.inventory import NOUNS, Element, Inventory

Severity = Literal["error", "warning", "note"]
PENALTIES: dict[Severity, int] = {"error": 15, "warning": 5, "note": 1}
_GRADES = ((90, "A"), (80, "B"), (70, "C"), (60, "D"), (0, "F"))
# Code finds these by name. A timeline's name matters only when two share it.
_ADDRESSED = ("artboard", "stateMachine", "input", "event", "textRun", "viewModel", "property")
_EDITOR_NAME = re.compile(
    r"New Artboard(?: \d+)?|Artboard|(?:Artboard|State Machine|Trigger|Boolean|Number|Event|Run"
    r"|Text Run|View ?Model) ?\d+|(?i:(?:trigger|boolean|number|string|color|enum|list)"
    r" ?property ?\d*|propertyOf\w+)"
)
_STYLES = {
    "camelCase": re.compile(r"[a-z][a-z\d]*[A-Z][A-Za-z\d]*"),
    "PascalCase": re.compile(r"[A-Z][a-z\d]+[A-Z][A-Za-z\d]*"),
    "snake_case": re.compile(r"[^\W_]+_\w+"),
    "kebab-case": re.compile(r"[^\W_]+-[\w-]+"),
    "spaced words": re.compile(r"\w+ [\w ]+"),
}


class Finding(msgspec.Struct, frozen=True):
    rule: str
    severity: Severity
    path: str  # of the first element that it is about; empty if about the whole file
    message: str
    fix: str


class Advice(msgspec.Struct, frozen=True):
    score: int
    grade: str
    findings: tuple[Finding, ...]

    def as_json(self) -> dict[str, Any]:
        findings = [msgspec.structs.asdict(finding) for finding in self.findings]
        return {"score": self.score, "grade": self.grade, "findings": findings}


def advise_rive(inventory: Inventory) -> Advice:
    """A score from 0 to 100, a grade, and the findings behind them, the gravest first."""
    findings = (*_errors(inventory), *_warnings(inventory), *_notes(inventory))
    score = max(0, 100 - sum(PENALTIES[finding.severity] for finding in findings))
    return Advice(score, next(grade for floor, grade in _GRADES if score >= floor), findings)


def _errors(inventory: Inventory) -> Iterator[Finding]:
    if not any(element.drivable for element in inventory.elements):
        yield Finding(
            "nothing-drivable",
            "error",
            "",
            "There is no input, view-model value or named text run, so a test can drive nothing.",
            "Add a view model with a property for each thing that the app controls.",
        )
    named = [e for e in inventory.elements if e.name and e.kind != "asset"]
    uses = Counter((e.kind, e.scope, e.name) for e in named)
    for group in _by_name(e for e in named if uses[e.kind, e.scope, e.name] > 1):
        yield Finding(
            "duplicate-name",
            "error",
            group[0].path,
            f"{_subject(group)} is shared within one scope, where only the first can be reached.",
            "Give each its own name.",
        )


def _warnings(inventory: Inventory) -> Iterator[Finding]:
    for group in _by_name(inventory.of(*_ADDRESSED, "nestedArtboard")):
        name, path = group[0].name, group[0].path
        if _EDITOR_NAME.fullmatch(name):
            yield Finding(
                "default-name",
                "warning",
                path,
                f"{_subject(group)} is the editor's default.",
                "Rename it for what it does, before code comes to depend on it.",
            )
        if "/" in name or name != name.strip():
            fault = "holds a /, which also divides paths" if "/" in name else "has an edge space"
            yield Finding(
                "unsafe-name",
                "warning",
                path,
                f"{_subject(group)} {fault}.",
                "Rename it with no / and no space at either end.",
            )
    if not inventory.of("stateMachine"):
        yield Finding(
            "no-state-machine",
            "warning",
            "",
            "There is no state machine, so the file can only play timelines.",
            "Add a state machine, with a state for each thing that a test should see.",
        )
    triggers = [element for element in inventory.elements if element.type == "trigger"]
    if triggers and not inventory.of("event"):
        yield Finding(
            "triggers-without-events",
            "warning",
            triggers[0].path,
            "There are triggers but no events, so a test has no event to expect from them.",
            "Report an event on the transition or state that each trigger leads to.",
        )


def _notes(inventory: Inventory) -> Iterator[Finding]:
    if (inputs := inventory.of("input")) and not inventory.of("viewModel"):
        yield Finding(
            "inputs-without-view-model",
            "note",
            inputs[0].path,
            "The file is driven by state-machine inputs alone, which Rive has deprecated.",
            "Move them to the properties of a view model.",
        )
    examples: dict[str, Element] = {}
    for element, *_ in _by_name(inventory.of("input", "property", "event", "textRun")):
        style = next((s for s, form in _STYLES.items() if form.fullmatch(element.name)), None)
        if style and not _EDITOR_NAME.fullmatch(element.name):
            examples.setdefault(style, element)
    if len(examples) > 1:
        shown = ", ".join(f"{style} ({_quoted(e.name)})" for style, e in examples.items())
        yield Finding(
            "mixed-naming",
            "note",
            list(examples.values())[1].path,
            f"Names mix styles: {shown}.",
            "Use one style for inputs, properties, events and text runs.",
        )
    if unnamed := [run for run in inventory.of("textRun") if not run.name]:
        runs = "1 text run has" if len(unnamed) == 1 else f"{len(unnamed)} text runs have"
        yield Finding(
            "unnamed-text-run",
            "note",
            unnamed[0].path.removesuffix("/"),
            f"{runs} no exported name, and cannot be read or set directly.",
            "Export the name of each run that a test needs, or bind it to a view-model string.",
        )


def _by_name(elements: Iterable[Element]) -> Iterable[list[Element]]:
    """One mistake that was copied to many artboards is one finding."""
    groups: dict[tuple[str, str], list[Element]] = {}
    for element in elements:
        groups.setdefault((element.kind, element.name), []).append(element)
    return groups.values()


def _subject(group: Sequence[Element]) -> str:
    kind, times = group[0].kind, f", used {len(group)} times," if len(group) > 1 else ""
    return f"The {NOUNS.get(kind, kind)} name {_quoted(group[0].name)}{times}"


def _quoted(name: str) -> str:
    return f'"{name[:59]}…"' if len(name) > 60 else f'"{name}"'
