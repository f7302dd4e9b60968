"""Procedures for an agent: MCP prompts, the guide, and the Claude Code plugin's skills.

A playbook is a Markdown file here: a line of description, a line for each argument
(`name: meaning`, with `?` after an optional name), an empty line, and the procedure.
"""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from podium_actors.errors import invalid

SKILLS = ("device-info", "e2e", "bug-repro", "rn-debug", "canvas")


@dataclass(frozen=True)
class Argument:
    name: str
    description: str
    required: bool


@dataclass(frozen=True)
class Playbook:
    name: str
    description: str
    arguments: tuple[Argument, ...]
    procedure: str

    def prompt(self, given: Mapping[str, str]) -> str:
        if missing := [a.name for a in self.arguments if a.required and not given.get(a.name)]:
            raise invalid(f"The prompt {self.name} needs {', '.join(missing)}.", "Give it.")
        values = {a.name: given[a.name] for a in self.arguments if given.get(a.name)}
        return self._text(f"Given: {json.dumps(values, ensure_ascii=False)}")

    def skill(self) -> str:
        hint = " ".join(a.name.upper() if a.required else f"[{a.name}]" for a in self.arguments)
        head = {"name": self.name, "description": self.description, "argument-hint": hint}
        front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in head.items())
        return f"---\n{front}---\n\n{self._text('Given, in that order: $ARGUMENTS')}"

    def _text(self, given: str) -> str:
        meanings = "".join(f"- {a.name}: {a.description}.\n" for a in self.arguments)
        opening = f"{self.description} Use the podium-actors tools."
        return f"{opening}\n\n{meanings}\n{given}\n\n{self.procedure}"


@functools.cache
def playbooks() -> dict[str, Playbook]:
    return {path.stem: _read(path) for path in sorted(Path(__file__).parent.glob("*.md"))}


def _read(path: Path) -> Playbook:
    head, _, procedure = path.read_text("utf-8").partition("\n\n")
    description, *lines = head.split("\n")
    pairs = (line.split(": ", 1) for line in lines)
    arguments = (Argument(name.rstrip("?"), about, not name.endswith("?")) for name, about in pairs)
    return Playbook(path.stem, description, tuple(arguments), procedure)
