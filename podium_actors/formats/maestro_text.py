"""Flows that we write for the Maestro program, and the steps in what it prints."""

import json
import re
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from typing import Literal

import msgspec

Command = str | Mapping[str, object]
Status = Literal["passed", "failed", "skipped", "unfinished"]

_ANSI = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_PLAIN_STEP = re.compile(r"(.*\S)\.\.\. ?(COMPLETED|FAILED|SKIPPED|WARNED)?")
_MARKED_STEP = re.compile(r"[║|\s]*([✅✓✔❌✗✘✕])\ufe0f?\s*(.+)")
_VERDICTS: dict[str | None, Status] = {
    **dict.fromkeys(("COMPLETED", "WARNED", *"✅✓✔"), "passed"),
    **dict.fromkeys(("FAILED", *"❌✗✘✕"), "failed"),
    "SKIPPED": "skipped",
    None: "unfinished",
}
_CHATTER = ("Waiting for", "Launching iOS", "Connecting to", "Installing", "Starting")
_NOT_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")


class Step(msgspec.Struct, frozen=True):
    name: str
    status: Status


def flow_text(app_id: str, commands: Sequence[Command]) -> str:
    """JSON is YAML, and in it a string cannot be mistaken for anything else."""
    lines = [f"appId: {_flow_style(app_id)}", "---", *(f"- {_flow_style(c)}" for c in commands)]
    return "\n".join(lines) + "\n"


def _flow_style(value: object) -> str:
    return _NOT_YAML.sub(lambda m: f"\\u{ord(m[0]):04x}", json.dumps(value, ensure_ascii=False))


def input_text(text: str) -> list[Command]:
    """Maestro runs `${...}` as JavaScript and its escape has holes, so the text is cut there."""
    return [{"inputText": piece} for piece in re.split(r"(?<=\$)(?=\{)", text) if piece]


def literal(value: str) -> str:
    """A variable's value, in which Maestro would run `${...}` too."""
    return re.sub(r"\$\{[^$]*\}", r"\\\g<0>", value)


def parse_steps(output: str) -> list[Step]:
    """A step is printed as it begins, so one that never ended is listed too."""
    steps: dict[int, Step] = {}
    begun: defaultdict[str, deque[int]] = defaultdict(deque)
    for number, step in enumerate(filter(None, map(_step, _lines(output)))):
        if step.status == "unfinished":
            begun[step.name].append(number)
        elif begun.get(step.name):  # a subflow is printed again when it ends
            del steps[begun[step.name].popleft()]
        steps[number] = step
    return list(steps.values())


def complaint(output: str) -> str:
    """What it printed apart from its steps, which repeat typed text, and from stack traces."""
    said = (line for line in _lines(output) if line and not _step(line))
    return " ".join(line for line in said if not line.startswith(("at ", "Running on", "> ")))


def _lines(output: str) -> list[str]:
    return [line.strip() for line in _ANSI.sub("", output).splitlines()]


def _step(line: str) -> Step | None:
    if marked := _MARKED_STEP.fullmatch(line):
        return Step(marked[2].strip(), _VERDICTS[marked[1]])
    plain = _PLAIN_STEP.fullmatch(line)
    if plain and (plain[2] or not line.startswith(_CHATTER)):
        return Step(plain[1], _VERDICTS[plain[2]])
    return None
