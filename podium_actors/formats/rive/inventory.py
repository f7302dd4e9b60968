"""What a Rive file or a running instance holds, by name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

# What the smoke suite can drive and check, and so what coverage is counted over.
SURFACE_TYPES = frozenset({"trigger", "boolean", "number", "string", "textRun"})
_DRIVABLE_TYPES = SURFACE_TYPES | {"enum", "color"}
_COUNTED = {
    "artboards": "artboard",
    "animations": "animation",
    "stateMachines": "stateMachine",
    "inputs": "input",
    "events": "event",
    "textRuns": "textRun",
    "viewModels": "viewModel",
    "properties": "property",
}
NOUNS = {
    "stateMachine": "state machine",
    "textRun": "text run",
    "viewModel": "view model",
    "nestedArtboard": "nested artboard",
}
MAX_NESTING = 8
MAX_NESTED = 2_000

Key = tuple[str, str]  # a kind and a path


def path_of(*names: str) -> str:
    """Names joined by `/`. One within a name is escaped, so no two things share a path."""
    return "/".join([name.replace("\\", "\\\\").replace("/", "\\/") for name in names])


class Element(msgspec.Struct, frozen=True):
    kind: str  # one of those counted, nestedArtboard or asset
    type: str  # of an input, property or asset; otherwise the kind again
    name: str
    scope: tuple[str, ...] = ()  # its artboard and state machine, or its view model
    # The artboard that a nested one shows, the view model of an artboard or property, a run's text
    detail: str | None = None
    sources: tuple[str, ...] = ("static",)

    @property
    def path(self) -> str:
        return path_of(*self.scope, self.name)

    @property
    def key(self) -> Key:
        return self.kind, self.path

    @property
    def drivable(self) -> bool:
        return bool(self.name) and self.type in _DRIVABLE_TYPES

    def as_json(self) -> dict[str, Any]:
        owners = ("viewModel",) if self.kind == "property" else ("artboard", "stateMachine")
        return {
            "type": self.type,
            "name": self.name,
            "path": self.path,
            **dict(zip(owners, self.scope, strict=False)),
            "drivable": self.drivable,
            "sources": list(self.sources),
        }


class Inventory(msgspec.Struct, frozen=True):
    elements: tuple[Element, ...]
    states: tuple[str, ...] = ()  # the names by which state changes are reported
    version: str | None = None  # of the file's format
    size: int | None = None

    def of(self, *kinds: str) -> list[Element]:
        return [element for element in self.elements if element.kind in kinds]

    @property
    def counts(self) -> dict[str, int]:
        kinds = Counter(element.kind for element in self.elements)
        return {name: kinds[kind] for name, kind in _COUNTED.items()}

    @property
    def surface(self) -> list[Element]:
        """Of several with one path only the first can be addressed."""
        return first_of_each(e for e in self.elements if e.name and e.type in SURFACE_TYPES)

    def merged(self, other: "Inventory") -> "Inventory":
        """What both hold is listed once, with both sources. Namesakes pair up in order."""
        theirs = dict(_numbered(other.elements))
        elements = [
            msgspec.structs.replace(ours, sources=ours.sources + twin.sources)
            if (twin := theirs.pop(identity, None))
            else ours
            for identity, ours in _numbered(self.elements)
        ]
        states = tuple(dict.fromkeys(self.states + other.states))
        return Inventory((*elements, *theirs.values()), states, self.version, self.size)

    def lacks(self, live: "Inventory") -> list[Element]:
        """What a running instance has, and this file has not."""
        ours = {(element.key, element.type) for element in self.elements}
        return [e for e in live.elements if (e.key, e.type) not in ours]

    def nested_in(self, artboard: str) -> Iterator[tuple[str, Element]]:
        """The inputs and text runs of the artboards within one, each with the way to it.

        Only a nested artboard that has a name can be reached. Nesting can loop, or double at every
        level, hence the limits.
        """
        held: dict[str, list[Element]] = {}
        for element in self.of("nestedArtboard", "input", "textRun"):
            if element.name:
                held.setdefault(element.scope[0], []).append(element)
        ways: list[tuple[tuple[str, ...], str]] = [((), artboard)]
        room = MAX_NESTED
        for way, board in ways:
            for element in held.get(board, ()):
                if element.kind != "nestedArtboard":
                    if way:
                        yield "/".join(way), element
                elif element.detail is not None and len(way) < MAX_NESTING:
                    ways.append(((*way, element.name), element.detail))
                if way and (room := room - 1) == 0:
                    return


def first_of_each(elements: Iterable[Element]) -> list[Element]:
    firsts: dict[Key, Element] = {}
    for element in elements:
        firsts.setdefault(element.key, element)
    return list(firsts.values())


def _numbered(elements: Iterable[Element]) -> Iterator[tuple[tuple[Key, str, int], Element]]:
    seen: Counter[tuple[Key, str]] = Counter()
    for element in elements:
        identity = (element.key, element.type)
        seen[identity] += 1
        yield (*identity, seen[identity]), element
