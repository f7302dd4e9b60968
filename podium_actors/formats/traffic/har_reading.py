"""HTTP Archives as browsers and proxies save them, each with its liberties."""

import base64
import json
import math
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote_plus, urlencode

from podium_actors.errors import invalid
from podium_actors.formats.traffic.bodies import body_of
from podium_actors.formats.traffic.codings import unpacked
from podium_actors.formats.traffic.exchange import Body, Exchange, Headers, header
from podium_actors.formats.traffic.urls import is_http
from podium_actors.formats.user_text import MistakeError, decode_text

MAX_BYTES = 512 * 2**20
_EXPORT_AGAIN = "Export it again as HAR, and wait until the export has ended."
_FIREFOX_LIMIT = 1_000_000  # it cuts a body at about this size, and says so only in `size`
_MAX_STATUS = 999
_BODILESS = (101, 204, 205, 304)


def read_har(data: bytes, name: str) -> list[Exchange]:
    """In order of time. An entry that is no HTTP request, such as a `data:` URL, is left out."""
    try:
        archive = json.loads(decode_text(data, name), strict=False)
    except json.JSONDecodeError as error:
        raise MistakeError(name, error.lineno, "this is not whole JSON.", _EXPORT_AGAIN) from None
    except (RecursionError, ValueError):
        raise invalid(
            f"{name} is too deeply nested, or has a huge number.", _EXPORT_AGAIN
        ) from None
    entries = _object(_object(archive).get("log")).get("entries")
    if not isinstance(entries, list):
        raise invalid(f"{name} is not a HAR file: it has no log.entries.", _EXPORT_AGAIN)
    exchanges = []
    for number, entry in enumerate(entries, 1):
        try:
            exchanges.append(_exchange(number, _object(entry)))
        except (ValueError, OverflowError) as error:
            raise invalid(f"{name}: entry {number} has {error}.", _EXPORT_AGAIN) from None
    return sorted(filter(None, exchanges), key=lambda exchange: exchange.started_ms)


def _exchange(number: int, entry: dict[str, Any]) -> Exchange | None:
    request, response = _object(entry.get("request")), _object(entry.get("response"))
    url, method = _text(request.get("url")), _text(request.get("method")).upper() or "GET"
    if not url:
        raise ValueError("no request.url")
    if method == "CONNECT" or not is_http(url):
        return None
    status = int(min(_amount(response.get("status")) or 0, _MAX_STATUS)) or None
    headers, content = _headers(response.get("headers")), _object(response.get("content"))
    # Charles keeps the status of an answer that broke off.
    charles = _text(response.get("_charlesStatus")).upper()
    received = _content(content, headers, whole=charles in ("", "COMPLETE"))
    if received is None and (status in _BODILESS or method == "HEAD"):
        received = Body("")
    error = _text(response.get("_error")) or (None if status else "no answer")
    # Firefox gives a time of 0 where it has no timings.
    took = None if entry.get("timings") == {} and not entry.get("time") else entry.get("time")
    return Exchange(
        id=f"har-{number}",
        url=url,
        method=method,
        started_ms=_moment(_text(entry.get("startedDateTime"))),
        request_headers=_headers(request.get("headers")),
        request_body=_posted(request),
        status=status,
        status_text=_text(response.get("statusText")),
        http_version=_text(response.get("httpVersion")),
        response_headers=headers,
        response_body=received if status else None,
        mime_type=_text(content.get("mimeType")).partition(";")[0].removeprefix("x-unknown"),
        resource_type=_text(entry.get("_resourceType")).lower(),
        wait_ms=_amount(_object(entry.get("timings")).get("wait")),
        duration_ms=_amount(took),
        error=error,
        cancelled=error == "net::ERR_ABORTED",
    )


def _moment(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError("no readable startedDateTime") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000


def _posted(request: dict[str, Any]) -> Body | None:
    """Charles gives a form's fields in place of its text, and Proxyman no binary body."""
    posted = _object(request.get("postData"))
    if posted.get("text"):
        return _content(posted, _headers(request.get("headers")))
    given = _headers(posted.get("params"))
    if len(given) == 1 and given[0][0][0] in "{[" and not given[0][1]:
        return Body(given[0][0])  # JSON that was sent under a form's type
    if fields := [(unquote_plus(name), unquote_plus(value)) for name, value in given]:
        return Body(urlencode(fields), truncated="multipart" in _text(posted.get("mimeType")))
    return Body("", truncated=True) if _amount(request.get("bodySize")) else None


def _content(content: dict[str, Any], headers: Headers, *, whole: bool = True) -> Body | None:
    text, size = _text(content.get("text")), _amount(content.get("size"))
    coding = header(headers, "content-encoding") or ""
    if not text:
        # Firefox gives a size of 0 to some bodies that it left out, with a translated comment.
        declared = _amount(header(headers, "content-length"))
        left_out = size or declared or coding or content.get("comment") or not whole
        return Body("") if (declared == 0 and not size) or (size == 0 and not left_out) else None
    data: bytes | None = text.encode()
    if "base64" in (content.get("encoding"), content.get("_encoding")):
        with suppress(ValueError):  # some mark plain text so
            # The format wants it unpacked, but some proxies leave it as it travelled.
            data = unpacked(base64.b64decode("".join(text.split()), validate=True), coding)
    if data is None:
        return None
    short = _FIREFOX_LIMIT <= len(data) < (size or 0)
    return body_of(data, truncated=short or not whole or content.get("comment") == "truncated")


def _headers(pairs: object) -> Headers:
    listed = map(_object, pairs if isinstance(pairs, list) else ())
    named = ((_text(pair.get("name")), _text(pair.get("value"))) for pair in listed)
    return tuple(
        (name, line)
        for name, value in named
        if name and not name.startswith(":")  # HTTP/2's own
        for line in value.split("\n")
    )


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    """Without the half characters that JavaScript's strings allow."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _amount(value: object) -> float | None:
    """The format's -1 is None."""
    with suppress(ValueError):
        if isinstance(value, int | float | str) and 0 <= float(value) < math.inf:
            return float(value)
    return None
