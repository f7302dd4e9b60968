"""Bodies in and out, within limits of size and time. Every refusal is a JSON-RPC error."""

import asyncio
import codecs
from collections.abc import Awaitable, Mapping

import msgspec
from aiohttp import web

MAX_BODY_BYTES = 8 * 2**20  # as a line of stdio
PATIENCE_S = 10.0
SLOWEST_BYTES_PER_S = 64 * 1024
_SEND_LESS = "Send less, or give the tool the path of a file."

PARSE_ERROR, INVALID_REQUEST, NO_METHOD, INVALID_PARAMS, INTERNAL = (
    -32700, -32600, -32601, -32602, -32603,
)  # fmt: skip


class RefusalError(Exception):
    def __init__(
        self, status: int, message: str, remediation: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.response = rpc_error(status, INVALID_REQUEST, message, {"remediation": remediation})
        self.response.headers.update(headers or {})


def json_response(value: object, status: int = 200) -> web.Response:
    body = msgspec.json.encode(value)
    return web.Response(body=body, status=status, content_type="application/json")


def rpc_error(
    status: int, code: int, message: str, data: object = None, request_id: object = None
) -> web.Response:
    # A header that is echoed may hold bytes that are no text.
    error = {"code": code, "message": message.encode(errors="replace").decode()}
    detail = {"data": data} if data else {}
    return json_response({"jsonrpc": "2.0", "id": request_id, "error": error | detail}, status)


def time_for(size: int) -> float:
    return PATIENCE_S + size / SLOWEST_BYTES_PER_S


async def read_body(
    request: web.BaseRequest, limit: int = MAX_BODY_BYTES, instead: str = _SEND_LESS
) -> bytes:
    def check(size: int) -> None:
        if size > limit:
            message = f"A body may have at most {limit >> 20} MiB."
            raise RefusalError(413, message, instead)

    check(request.content_length or 0)
    if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
        request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    body, began = bytearray(), asyncio.get_running_loop().time()
    try:
        while not request.content.at_eof():
            arrived = request.content.is_eof()
            async with asyncio.timeout_at(None if arrived else began + time_for(len(body))):
                body += await request.content.readany()
            check(len(body))
    except TimeoutError:
        message = f"The body came too slowly: {len(body)} bytes so far. Nothing was run."
        raise RefusalError(408, message, "Send it at once, with its true Content-Length.") from None
    except web.RequestPayloadError:
        message = "The body is not encoded as its headers say."
        raise RefusalError(400, message, "Send it as it is, with a Content-Length.") from None
    return bytes(body)


async def read_json_text(request: web.BaseRequest) -> bytes:
    """As UTF-8 with no mark, however the file behind `curl --data-binary @file` was saved."""
    body = await read_body(request)
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        try:
            return body.decode("utf-16").encode()
        except UnicodeError:
            return body  # which then is no JSON
    return body.removeprefix(codecs.BOM_UTF8)


async def deliver(request: web.BaseRequest, writing: Awaitable[object], size: int) -> None:
    """A client that does not read its answer is hung up on."""
    try:
        async with asyncio.timeout(time_for(size)):
            await writing
    except TimeoutError:
        if request.transport:
            request.transport.abort()
        raise ConnectionResetError from None
