"""The list of pages that an inspector's HTTP server gives."""

import asyncio
from typing import TypeVar

import msgspec

from podium_actors.bridges.websocket import Dial
from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.threads import preload

T = TypeVar("T")
_LIMIT_S = 3.0


async def fetch_listing(peer: str, server: str, path: str, dial: Dial | None = None) -> bytes:
    """Any failure is undelivered, so that the next route is tried."""
    await preload("podium_actors.bridges.http_pipes")
    from podium_actors.bridges.http_pipes import HttpPipes  # noqa: PLC0415 - loaded just above

    http = HttpPipes(peer, server.rstrip("/"), 0, dial)
    try:
        async with asyncio.timeout(_LIMIT_S):
            status, body = await http.request("GET", path)
    except (PodiumError, TimeoutError):
        raise unlisted(peer, "does not answer") from None
    finally:
        await http.close()
    if status != 200:
        raise unlisted(peer, f"answered {path} with status {status}")
    return body


def decode_listing(peer: str, body: bytes, entry: type[T]) -> list[T]:
    try:
        return msgspec.json.decode(body.decode(errors="replace"), type=list[entry])  # type: ignore[valid-type]
    except (msgspec.DecodeError, RecursionError):
        raise unlisted(peer, "sent something other than a list of pages") from None


def unlisted(peer: str, what: str) -> UndeliveredError:
    return UndeliveredError(Code.UNSUPPORTED, f"{peer} {what}.", "Check that it is running.")
