"""A body as bytes, as text and as JSON."""

import base64
from typing import Any

import msgspec

from podium_actors.formats.traffic.exchange import Body

MAX_BODY = 8 * 2**20  # a longer one is cut, and marked so


def body_of(data: bytes, *, truncated: bool = False) -> Body:
    truncated, data = truncated or len(data) > MAX_BODY, data[:MAX_BODY]
    try:
        return Body(data.decode(), truncated=truncated)
    except UnicodeDecodeError as error:
        if truncated and error.reason == "unexpected end of data":
            return Body(data[: error.start].decode(), truncated=True)
        return Body(base64.b64encode(data).decode(), base64=True, truncated=truncated)


def bytes_of(body: Body) -> bytes:
    return base64.b64decode(body.text) if body.base64 else body.text.encode(errors="replace")


def json_of(body: Body | None) -> Any:  # noqa: ANN401 - any JSON
    """None for what is not JSON."""
    if body is None or body.base64:
        return None
    try:
        return msgspec.json.decode(body.text.removeprefix("\ufeff"))
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return None
