"""HTTP Archive 1.2."""

from collections.abc import Iterable
from typing import Any
from urllib.parse import parse_qsl

from podium_actors.formats.traffic.exchange import Exchange, Headers, header, iso
from podium_actors.version import __version__

_UNKNOWN = -1


def har_entry(exchange: Exchange) -> dict[str, Any]:
    # The format allows -1 for no phase but these four, and wants `time` to be the sum of the rest.
    timings: dict[str, float] = dict.fromkeys(("blocked", "dns", "connect", "ssl"), _UNKNOWN)
    total = max(exchange.duration_ms or 0, exchange.wait_ms or 0, 0)
    wait = round(total if exchange.wait_ms is None else max(exchange.wait_ms, 0), 3)
    receive = round(max(total - wait, 0), 3)
    entry = {
        "startedDateTime": iso(exchange.started_ms),
        "time": round(wait + receive, 3),
        "request": _request(exchange),
        "response": _response(exchange),
        "cache": {},
        "timings": {**timings, "send": 0, "wait": wait, "receive": receive},
    }
    return entry | ({"_resourceType": exchange.resource_type} if exchange.resource_type else {})


def har_of_entries(entries: Iterable[dict[str, Any]]) -> dict[str, Any]:
    creator = {"name": "podium-actors", "version": __version__}
    return {"log": {"version": "1.2", "creator": creator, "entries": list(entries)}}


def _request(exchange: Exchange) -> dict[str, Any]:
    url, body = exchange.url.partition("#")[0], exchange.request_body
    query = parse_qsl(url.partition("?")[2], keep_blank_values=True)
    sent = [v for name, v in exchange.request_headers if name.lower() == "cookie"]
    request = {
        "method": exchange.method,
        "url": url,
        "httpVersion": exchange.http_version,
        "cookies": _cookies(pair for value in sent for pair in value.split(";")),
        "headers": _pairs(exchange.request_headers),
        "queryString": _pairs(tuple(query)),
        "headersSize": _UNKNOWN,
        "bodySize": _UNKNOWN,
    }
    if body:
        kind = header(exchange.request_headers, "content-type") or ""
        request["postData"] = {
            "mimeType": kind,
            "text": body.text,
            **({"_encoding": "base64"} if body.base64 else {}),
            **({"comment": "truncated"} if body.truncated else {}),
        }
    return request


def _response(exchange: Exchange) -> dict[str, Any]:
    headers, body = exchange.response_headers, exchange.response_body
    content: dict[str, object] = {"size": _UNKNOWN, "mimeType": exchange.mime_type or "x-unknown"}
    if body:
        content["text"] = body.text
        if body.base64:
            content["encoding"] = "base64"
        if body.truncated:
            content["comment"] = "truncated"
        elif body.base64:
            content["size"] = len(body.text.rstrip("=")) * 3 // 4
        else:
            content["size"] = len(body.text.encode(errors="replace"))
    extras = {"_transferSize": exchange.transferred, "_error": exchange.error}
    return {
        "status": exchange.status or 0,
        "statusText": exchange.status_text,
        "httpVersion": exchange.http_version,
        "cookies": _cookies(v.partition(";")[0] for k, v in headers if k.lower() == "set-cookie"),
        "headers": _pairs(headers),
        "content": content,
        "redirectURL": header(headers, "location") or "",
        "headersSize": _UNKNOWN,
        "bodySize": _UNKNOWN,
        **{key: value for key, value in extras.items() if value is not None},
    }


def _pairs(pairs: Headers) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]


def _cookies(pairs: Iterable[str]) -> list[dict[str, str]]:
    parts = (pair.strip().partition("=") for pair in pairs)
    return _pairs(tuple((name, value) for name, equals, value in parts if equals))
