"""One HTTP request and its answer, whatever saw them: a page, Metro, a proxy or a HAR file."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

import msgspec

Headers = tuple[tuple[str, str], ...]  # in order; a name may repeat

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_LAST_MS = 253_402_300_799_000  # the end of the year 9999


class Body(msgspec.Struct, frozen=True):
    text: str
    base64: bool = False  # `text` encodes bytes that are not text
    truncated: bool = False


class Exchange(msgspec.Struct, frozen=True, kw_only=True):
    """None is "not known": a body that was not captured is not an empty one."""

    id: str
    url: str
    method: str = "GET"
    started_ms: float  # since the epoch
    request_headers: Headers = ()
    request_body: Body | None = None
    status: int | None = None
    status_text: str = ""
    http_version: str = ""
    response_headers: Headers = ()
    response_body: Body | None = None
    mime_type: str = ""
    resource_type: str = ""  # in lower case: fetch, xhr, document, image
    wait_ms: float | None = None  # from the start to the answer's headers
    duration_ms: float | None = None  # from the start to the end
    transferred: int | None = None  # bytes on the wire
    error: str | None = None  # why it did not complete
    cancelled: bool = False  # by the app itself, which is no failure

    @property
    def failed(self) -> bool:
        return (self.status or 0) >= 400 or (self.error is not None and not self.cancelled)

    @property
    def pending(self) -> bool:
        return self.status is None and self.error is None and self.duration_ms is None


def iso(at_ms: float) -> str:
    """An app's or a file's clock may say anything."""
    moment = _EPOCH + timedelta(milliseconds=min(max(at_ms, 0), _LAST_MS))
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def header(headers: Headers, name: str) -> str | None:
    return next((value for key, value in headers if key.lower() == name.lower()), None)


def headers_of(mapping: Mapping[str, object]) -> Headers:
    """Debuggers join the values of a repeated header with line feeds."""
    return tuple((name, line) for name, v in mapping.items() for line in str(v).split("\n"))


def network_entry(exchange: Exchange) -> dict[str, Any]:
    """As the network tools list it, without the keys that hold nothing."""
    timing = {"waitMs": exchange.wait_ms, "durationMs": exchange.duration_ms}
    entry = {
        "requestId": exchange.id,
        "url": exchange.url,
        "method": exchange.method,
        "ts": round(exchange.started_ms),
        "status": exchange.status,
        "statusText": exchange.status_text or None,
        "mimeType": exchange.mime_type or None,
        "wallTime": round(exchange.started_ms / 1000, 3),
        "requestHeaders": _joined(exchange.request_headers) or None,
        "responseHeaders": _joined(exchange.response_headers) or None,
        "postData": exchange.request_body.text if exchange.request_body else None,
        "timing": {name: round(ms, 1) for name, ms in timing.items() if ms is not None} or None,
        "encodedDataLength": exchange.transferred,
        "error": exchange.error,
    }
    return {key: value for key, value in entry.items() if value is not None}


def _joined(headers: Headers) -> dict[str, str]:
    joined: dict[str, str] = {}
    for name, value in headers:
        joined[name] = f"{joined[name]}\n{value}" if name in joined else value
    return joined
