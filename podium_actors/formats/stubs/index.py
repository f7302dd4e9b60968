"""Finding the few stubs that may fit a request, among thousands of one path."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from typing import Any, Generic, TypeVar

from podium_actors.formats.stubs.patterns import Request, literal_path, parsed

T = TypeVar("T")

STARTED = "Started"
_Scenarios = dict[str, dict[str, list[T]]]  # by name, then by the state that is required
_Fact = tuple[str, str]  # a query parameter, or a key of the JSON body
_Values = tuple[str, ...]


class Index(Generic[T]):
    """By path, then by the values that a pattern demands exactly, then by scenario."""

    def __init__(self) -> None:
        self._paths: defaultdict[
            str | None, dict[tuple[_Fact, ...], dict[_Values, _Scenarios[T]]]
        ] = defaultdict(dict)

    def add(self, item: T, pattern: dict[str, Any], scenario: str, state: str) -> None:
        """`pattern` has been understood by `tests_of`."""
        demands = dict(sorted(_demands(pattern)))
        alike = self._paths[literal_path(pattern)].setdefault(tuple(demands), {})
        scenarios = alike.setdefault(tuple(demands.values()), {})
        scenarios.setdefault(scenario, {}).setdefault(state, []).append(item)

    def candidates(self, request: Request, states: Mapping[str, str]) -> Iterator[T]:
        """All that are due in their scenario and may fit."""
        for path in (request.path, None):
            for facts, alike in self._paths.get(path, {}).items():
                choices = [_values(request, fact) for fact in facts]
                tried = product(*choices) if prod(map(len, choices)) <= len(alike) else alike
                for values in tried:
                    for name, by_state in alike.get(values, {}).items():
                        for state in {"", states.get(name, STARTED)}:
                            yield from by_state.get(state, ())


def _demands(pattern: dict[str, Any]) -> Iterator[tuple[_Fact, str]]:
    for name, test in pattern.get("queryParameters", {}).items():
        if test.keys() == {"equalTo"}:
            yield ("query", name), test["equalTo"]
    for test in pattern.get("bodyPatterns", ()):
        match test.get("matchesJsonPath"):
            case {"expression": "$.operationName", "equalTo": str(name), **rest} if not rest:
                if name.isidentifier() and name not in ("true", "false", "NaN", "Infinity"):
                    yield ("body", "operationName"), name  # so only a JSON string can equal it


def _values(request: Request, fact: _Fact) -> set[str]:
    kind, name = fact
    if kind == "query":
        return {value for each, value in request.query if each == name}
    sent = parsed(request.body)
    return {value} if isinstance(sent, dict) and isinstance(value := sent.get(name), str) else set()
