"""AltTester's language for finding objects, without its indexes and parent steps."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

_LITERAL = r"(?:\\.|[^\\/\[\]])"
_STEP = re.compile(rf"(//?)({_LITERAL}+)((?:\[{_LITERAL}+\])*)", re.DOTALL)
_CONDITION = re.compile(rf"\[({_LITERAL}+)\]", re.DOTALL)
_TEST = re.compile(r"@(\w+)=(.*)|contains\(@(\w+),(.*)\)", re.DOTALL)


class GameError(Exception):
    """Its arguments are the protocol's type of error and a message."""


@dataclass(eq=False)
class GameObject:
    name: str
    x: int = 0  # in the game's pixels, from the bottom left
    y: int = 0
    text: str = ""
    active: bool = True
    components: dict[str, Any] = field(default_factory=dict)  # by class, with its namespace
    children: list["GameObject"] = field(default_factory=list)
    id: int = 0

    def below(self, *, deep: bool, active_only: bool) -> Iterator["GameObject"]:
        for child in self.children:
            if child.active or not active_only:
                yield child
                if deep:
                    yield from child.below(deep=deep, active_only=active_only)


def find(root: GameObject, path: str, *, active_only: bool) -> list[GameObject]:
    steps = list(_STEP.finditer(path))
    if not steps or "".join(step[0] for step in steps) != path:
        raise GameError("invalidPath", f"{path} is no path")
    found = [root]
    for slashes, name, conditions in (step.groups() for step in steps):
        tests = _CONDITION.findall(conditions) + ([] if name == "*" else [f"@name={name}"])
        reached = (o for f in found for o in f.below(deep=slashes == "//", active_only=active_only))
        # Like the SDK's, it has an object once for each way that leads to it.
        found = [each for each in reached if all(_holds(t, each) for t in tests)]
    return found


def _holds(test: str, each: GameObject) -> bool:
    values = {
        "name": [each.name],
        "id": [str(each.id)],
        "text": [each.text],
        "component": [name.rpartition(".")[2] for name in each.components],
    }
    match = _TEST.fullmatch(test)
    if not match or (key := match[1] or match[3]) not in values:
        raise GameError("invalidPath", f"[{test}] is no condition")
    wanted = re.sub(r"\\(.)", r"\1", match[2] if match[1] else match[4], flags=re.DOTALL)
    if key == "component":
        wanted = wanted.rpartition(".")[2]
    return any(wanted == value if match[1] else wanted in value for value in values[key])
