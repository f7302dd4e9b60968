"""From recorded exchanges to the files of a WireMock root folder."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

import msgspec
from pydantic import Field, model_validator

from podium_actors.formats.json_bytes import pretty
from podium_actors.formats.redaction import redact_url
from podium_actors.formats.stubs.book import is_sendable
from podium_actors.formats.stubs.index import STARTED
from podium_actors.formats.stubs.routes import Route, request_patterns, route_of
from podium_actors.formats.stubs.scrubbing import Scrubber
from podium_actors.formats.traffic.bodies import bytes_of, json_of
from podium_actors.formats.traffic.exchange import Body, Exchange, header
from podium_actors.formats.traffic.urls import is_http
from podium_actors.models import Input

VERSION = 1
_MAX_NAME = 100
# They describe one transfer, or would let a cache or another route answer in the stubs' place.
_NOT_REPLAYED = re.compile(
    "(?i)content-(type|length|encoding|md5|digest)|transfer-encoding|connection|keep-alive|date"
    "|server|via|age|etag|expires|last-modified|cache-control|alt-svc|strict-transport-security"
    "|trailer|upgrade|proxy-.*"
)


class MockingConfig(Input):
    mode: Literal["full", "include", "exclude"] = "full"
    routes: list[str] = Field(default_factory=list)
    proxy_base_url: str | None = None

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.mode == "include" and not self.routes:
            raise ValueError("include needs routes")
        if self.proxy_base_url and not re.fullmatch(r"https?://[^\s?#@]+", self.proxy_base_url):
            raise ValueError("proxyBaseUrl must be an http or https URL without a user or a query")
        return self

    def covers(self, path: str) -> bool:
        listed = path.startswith(tuple(self.routes))
        return self.mode == "full" or listed == (self.mode == "include")


@dataclass
class Stubs:
    files: dict[str, bytes] = field(default_factory=dict)  # by path within the root folder
    routes: list[dict[str, Any]] = field(default_factory=list)  # the manifest's rows
    skipped: list[str] = field(default_factory=list)  # each with its reason


class _Reply(msgspec.Struct, frozen=True):
    status: int
    headers: dict[str, Any]
    body: bytes


def stubs_of(
    exchanges: Iterable[Exchange],
    config: MockingConfig | None = None,
    *,
    scrubber: Scrubber | None = None,
    keep_secrets: bool = False,
) -> Stubs:
    """A `scrubber` that is given must have learnt from these exchanges."""
    config, stubs = config or MockingConfig(), Stubs()
    ordered = sorted(exchanges, key=lambda exchange: exchange.started_ms)
    scrubber = None if keep_secrets else scrubber or Scrubber(ordered)
    calls: defaultdict[Route, list[Exchange]] = defaultdict(list)
    for exchange in ordered:
        if not is_http(exchange.url):
            continue
        try:
            route = route_of(exchange, scrubber)
        except ValueError:
            stubs.skipped.append(f"{redact_url(exchange.url)[:200]}: its URL is malformed")
            continue
        if config.covers(route.path):
            if reason := _unusable(exchange):
                stubs.skipped.append(f"{route.method} {route.host}{route.path[:200]}: {reason}")
            else:
                calls[route].append(exchange)
    names = _Names()
    for route, request in request_patterns(list(calls)).items():
        # "Not modified" means nothing to a client that has not cached it.
        whole = [each for each in calls[route] if _status(each) != 304] or calls[route]
        replies = [_reply(each, scrubber) for each in whole]
        while len(replies) > 1 and replies[-1] == replies[-2]:
            replies.pop()  # the last answer stands for all later calls
        _add(stubs, route, request, replies, [names.next(route) for _ in replies])
    if config.mode != "full" and config.proxy_base_url:
        onward = {"proxyBaseUrl": config.proxy_base_url.rstrip("/")}
        fallback = {"priority": 99, "request": {"urlPattern": ".*"}, "response": onward}
        stubs.files["mappings/_proxy_fallback.json"] = pretty(fallback)
    return stubs


class _Names:
    def __init__(self) -> None:
        self._uses = Counter[str]()

    def next(self, route: Route) -> str:
        words = f"{route.method.lower()}_{route.path}_{route.operation}"
        name = re.sub(r"[^A-Za-z0-9]+", "_", words)[:_MAX_NAME].strip("_")
        self._uses[name.lower()] += 1  # some disks ignore case
        count = self._uses[name.lower()]
        return name if count == 1 else f"{name}__{count}"  # no path gives two underscores


def _add(
    stubs: Stubs,
    route: Route,
    request: dict[str, Any],
    replies: Sequence[_Reply],
    names: Sequence[str],
) -> None:
    ours = {"podium": {"version": VERSION, "host": route.host, "port": route.port}}
    for turn, (name, reply) in enumerate(zip(names, replies, strict=True), 1):
        fixture = f"{name}_response.json"
        response = {"status": reply.status, "bodyFileName": fixture, "headers": reply.headers}
        mapping = {"priority": 1, "request": request, "response": response}
        if len(replies) > 1:
            mapping["scenarioName"] = names[0]
            mapping["requiredScenarioState"] = STARTED if turn == 1 else f"call {turn}"
        if turn < len(replies):
            mapping["newScenarioState"] = f"call {turn + 1}"
        stubs.files[f"mappings/{name}.json"] = pretty({**mapping, "metadata": ours})
        stubs.files[f"__files/{fixture}"] = reply.body
        stubs.routes.append(
            {
                "method": route.method,
                "path": route.path,
                "fixtureFile": fixture,
                "statusCode": reply.status,
                "contentType": reply.headers["Content-Type"],
            }
        )


def _unusable(exchange: Exchange) -> str | None:
    body, status = exchange.response_body, exchange.status or 0
    if not re.fullmatch(r"[\w-]+", exchange.method, re.ASCII):
        return "its method is malformed"
    if status < 200:
        return "it is a WebSocket" if status == 101 else "it got no answer"
    if body is None:
        needs_none = status in (204, 205) or 300 <= status < 400 or exchange.method == "HEAD"
        return None if needs_none else "its body was not captured"
    return "its body was cut short" if body.truncated else None


def _status(exchange: Exchange) -> int:
    """A browser's archive gives "not modified" with the body that it had cached."""
    cached = exchange.status == 304 and exchange.response_body and exchange.response_body.text
    return 200 if cached else exchange.status or 0


def _reply(exchange: Exchange, scrubber: Scrubber | None) -> _Reply:
    body = exchange.response_body or Body("")
    kind = header(exchange.response_headers, "content-type") or exchange.mime_type
    if not (kind and is_sendable("Content-Type", kind)):
        kind = "text/plain" if body.text and json_of(body) is None else "application/json"
    if not body.base64:  # it was decoded, and is stored as UTF-8
        kind = re.sub(r"(?i)charset=\"?(?!utf-8)[\w-]+\"?", "charset=utf-8", kind)
    values: defaultdict[str, list[str]] = defaultdict(list)
    for name, value in exchange.response_headers:
        if is_sendable(name, value) and not _NOT_REPLAYED.fullmatch(name):
            values[name.title()].append(scrubber.header(name, value) if scrubber else value)
    headers = {name: each if len(each) > 1 else each[0] for name, each in values.items()}
    data = scrubber.body(body, kind) if scrubber else bytes_of(body)
    return _Reply(_status(exchange), {"Content-Type": kind, **headers}, data or b"{}")
