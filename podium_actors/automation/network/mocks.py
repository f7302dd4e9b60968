"""A mock that is in force: which requests it takes, and what it makes of them."""

import copy
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

import msgspec

from podium_actors.automation.network.forms import Mock, StaticResponse
from podium_actors.errors import excerpt
from podium_actors.formats.redaction import redact_url
from podium_actors.formats.stubs.book import Answer
from podium_actors.formats.traffic.bodies import body_of, json_of
from podium_actors.formats.traffic.exchange import Exchange, header
from podium_actors.formats.traffic.graphql import operation_names


@dataclass(eq=False)
class Armed:
    id: str
    mock: Mock
    udid: str
    scope: str  # session, standalone or flow
    session_id: str | None = None
    hits: int = 0
    problem: str | None = None  # why its patch last failed

    def takes(self, request: Exchange) -> bool:
        wanted, url = self.mock.matcher, request.url
        method, path = wanted.method.upper(), urlsplit(url).path
        sent = request.request_body.text if request.request_body else ""
        return (
            (self.mock.times is None or self.hits < self.mock.times)
            and (method == request.method if method != "ANY" else not _is_preflight(request))
            and any((wanted.path_contains or "") in spelt for spelt in (url, unquote(url)))
            and wanted.url_path_equals in (None, path, unquote(path))
            and (wanted.request_body_contains or "") in sent
            and (not (name := wanted.graphql_query_name) or name in operation_names(request))
        )

    def patched(self, body: bytes | None) -> bytes | None:
        """None leaves the real answer as it is. It blocks."""
        import jsonpatch  # noqa: PLC0415 - few need it

        transform = self.mock.response_transform
        if (data := json_of(None if body is None else body_of(body))) is None or not transform:
            self.problem = "The real answer was not JSON, or too large, and went on unchanged."
            return None
        for operation in copy.deepcopy(transform.json_patch):
            try:
                data = jsonpatch.apply_patch(data, [operation], in_place=True)
            except (jsonpatch.JsonPatchException, jsonpatch.JsonPointerException, TypeError):
                # The library's own words would quote the answer, secrets and all.
                failed = excerpt(f"{operation['op']} {operation['path']}", 120)
                self.problem = f"{failed} does not fit the real answer, which went on unchanged."
                return None
        return msgspec.json.encode(data)

    def listed(self) -> dict[str, Any]:
        matcher = self.mock.matcher.model_dump(by_alias=True, exclude_defaults=True)
        if "requestBodyContains" in matcher:
            matcher["requestBodyContains"] = "…"  # it may be a password
        row = {
            "mockId": self.id,
            "udid": self.udid,
            "scope": self.scope,
            "sessionId": self.session_id,
            "matcher": {key: excerpt(redact_url(text), 120) for key, text in matcher.items()},
            "hits": self.hits,
            "problem": self.problem,
        }
        return {key: value for key, value in row.items() if value is not None}


def static_answer(given: StaticResponse, request: Exchange) -> Answer:
    as_json = given.json_body is not None
    body = msgspec.json.encode(given.json_body) if as_json else (given.body or "").encode()
    headers = {
        "content-type": "application/json" if as_json else "text/plain; charset=utf-8",
        "cache-control": "no-store",
    }
    if origin := header(request.request_headers, "origin"):  # or a page could not read it
        headers["access-control-allow-origin"] = origin
        headers["access-control-allow-credentials"] = "true"
    headers |= {name.lower(): value for name, value in (given.headers or {}).items()}
    return Answer(given.status, tuple(headers.items()), body)


def _is_preflight(request: Exchange) -> bool:
    asks = header(request.request_headers, "access-control-request-method")
    return request.method == "OPTIONS" and asks is not None
