"""Handing one request to the SDK, which speaks ASGI."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from typing import Any

from aiohttp import web

from podium_actors.frontends.over_http.messages import deliver

Message = MutableMapping[str, Any]
App = Callable[
    [Message, Callable[[], Awaitable[Message]], Callable[[Message], Awaitable[None]]],
    Awaitable[None],
]


async def through(
    app: App, request: web.BaseRequest, body: bytes, headers: Mapping[str, str]
) -> web.StreamResponse:
    """`headers` are added to an answer that is no refusal."""
    response = web.StreamResponse()
    unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def receive() -> Message:
        # A hang-up cancels the handler, so there is never a second message.
        return unread.pop() if unread else await asyncio.Future[Message]()

    async def send(message: Message) -> None:
        if message["type"] == "http.response.start":
            response.set_status(message["status"])
            response.headers.extend((k.decode(), v.decode()) for k, v in message["headers"])
            response.headers.popall("Connection", None)
            response.headers.update(headers if response.status == 200 else {})
            await response.prepare(request)
        elif chunk := message.get("body"):
            await deliver(request, response.write(chunk), len(chunk))

    given = [(k.lower(), v) for k, v in request.raw_headers if k.lower() != b"content-length"]
    scope = {
        "type": "http",
        "asgi": {"version": "3.0"},
        "http_version": "1.1",
        "scheme": "http",
        "method": request.method,
        "path": request.path,
        "query_string": b"",
        "headers": given,
    }
    try:
        await app(scope, receive, send)
    except* ConnectionError:
        pass  # the client has gone
    return response
