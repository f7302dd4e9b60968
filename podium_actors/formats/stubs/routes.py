"""What tells one recorded request from another, as a WireMock request pattern."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import msgspec

from podium_actors.formats.redaction import MASK
from podium_actors.formats.stubs.scrubbing import Scrubber
from podium_actors.formats.traffic.bodies import json_of
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.formats.traffic.graphql import name_in

ANYTHING = "${json-unit.ignore}"
_SPECIAL = re.compile(r"[\\.^$*+?{}\[\]|()]")
_CLOCK_SLACK_S = 300
_MAX_ABSENT = 32


class Route(NamedTuple):
    """Requests with equal routes are repeats of one call."""

    method: str
    path: str
    host: str
    port: int
    query: tuple[tuple[str, str], ...]
    body: bytes  # its patterns, as JSON
    operation: str


def host_and_port(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)


def route_of(exchange: Exchange, scrubber: Scrubber | None) -> Route:
    target = urlsplit(exchange.url)._replace(scheme="", netloc="", fragment="").geturl()
    path, _, query = (scrubber.url(target) if scrubber else target).partition("?")
    pairs = (
        (name, MASK if MASK in value or _is_the_time(value, exchange.started_ms) else value)
        for name, value in parse_qsl(query, keep_blank_values=True)
    )
    sent = json_of(exchange.request_body)
    calls = {f"$[{i}]": c for i, c in enumerate(sent)} if isinstance(sent, list) else {"$": sent}
    patterns = [p for root, call in calls.items() for p in _graphql_patterns(root, call, scrubber)]
    return Route(
        exchange.method.upper(),
        path or "/",
        *host_and_port(exchange.url),
        tuple(sorted(pairs)),
        msgspec.json.encode(patterns) if patterns else b"",
        "_".join(filter(None, map(name_in, calls.values()))),
    )


def request_patterns(routes: Sequence[Route]) -> dict[Route, dict[str, Any]]:
    """A host is named only where it must be, so that an app can also be sent to the stubs."""
    siblings: defaultdict[tuple[str, str], list[Route]] = defaultdict(list)
    for route in routes:
        siblings[route.method, route.path].append(route)
    patterns = {}
    for (method, path), group in siblings.items():
        hosts, servers = {r.host for r in group}, {(r.host, r.port) for r in group}
        names = sorted({name for route in group for name, _ in route.query})[:_MAX_ABSENT]
        lists = {a for route in group for (a, _), (b, _) in pairwise(route.query) if a == b}
        escaped = "[^/]+".join(_SPECIAL.sub(r"\\\g<0>", part) for part in path.split(MASK))
        for route in group:
            # WireMock ignores a parameter that a pattern does not name.
            query = {name: {"absent": True} for name in names} | _parameters(route.query, lists)
            patterns[route] = {
                "method": method,
                "urlPathPattern": escaped,
                **({"host": {"equalTo": route.host}} if len(hosts) > 1 else {}),
                **({"port": route.port} if len(servers) > len(hosts) else {}),
                **({"queryParameters": query} if query else {}),
                **({"bodyPatterns": msgspec.json.decode(route.body)} if route.body else {}),
            }
    return patterns


def _parameters(query: Sequence[tuple[str, str]], lists: set[str]) -> dict[str, Any]:
    values = defaultdict(list)
    for name, value in query:
        values[name].append({"matches": ".*"} if value == MASK else {"equalTo": value})
    return {
        name: {"hasExactly": each} if name in lists else each[0] for name, each in values.items()
    }


def _is_the_time(value: str, started_ms: float) -> bool:
    """A parameter that defeats caches never comes again."""
    if len(value) not in (10, 13) or not (value.isascii() and value.isdecimal()):
        return False
    return abs(int(value[:10]) - started_ms / 1000) < _CLOCK_SLACK_S


def _graphql_patterns(root: str, call: Any, scrubber: Scrubber | None) -> list[dict[str, Any]]:  # noqa: ANN401
    if not isinstance(call, dict):
        return []
    name, document = call.get("operationName"), call.get("query")
    tests: dict[str, dict[str, Any]] = {}
    if name and isinstance(name, str):
        tests["operationName"] = {"equalTo": name}
    elif isinstance(document, str) and "{" in document:
        # A document may hold its arguments, a password among them.
        parts = (scrubber.json(document) if scrubber else document).split(MASK)
        pattern = "(?s)" + ".*".join(_SPECIAL.sub(r"\\\g<0>", part) for part in parts)
        tests["query"] = {"equalTo": document} if len(parts) == 1 else {"matches": pattern}
    elif isinstance(extensions := call.get("extensions"), dict) and "persistedQuery" in extensions:
        tests["extensions.persistedQuery"] = {"equalToJson": _json(extensions["persistedQuery"])}
    if tests and (variables := call.get("variables")) and isinstance(variables, dict):
        shown = _open(scrubber.json(variables, keep_types=False)) if scrubber else variables
        tests["variables"] = {"equalToJson": _json(shown)}
    return [
        {"matchesJsonPath": {"expression": f"{root}.{field}", **test}}
        for field, test in tests.items()
    ]


def _open(value: Any) -> Any:  # noqa: ANN401 - any JSON
    """With a wildcard for each secret."""
    if isinstance(value, dict):
        return {key: _open(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_open, value))
    return ANYTHING if isinstance(value, str) and MASK in value else value


def _json(value: object) -> str:
    return msgspec.json.encode(value, order="sorted").decode()
