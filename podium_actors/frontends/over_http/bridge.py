"""Plain JSON-RPC with no handshake, for `curl`."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import msgspec
from aiohttp import web

from podium_actors.errors import Code
from podium_actors.frontends.mcp_server import result_of
from podium_actors.frontends.over_http import messages
from podium_actors.frontends.over_http.listener import Route
from podium_actors.frontends.over_http.messages import json_response, read_json_text, rpc_error
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Call, dispatch

_CALLERS_FAULT = (Code.UNKNOWN_TOOL, Code.INVALID_ARGUMENT)


def bridge_routes(services: Services) -> Mapping[str, Route]:
    async def health(_: web.BaseRequest) -> web.Response:
        return json_response({"ok": True, "tools": len(services.tools)})

    return {"/health": Route("GET", health), "/message": Route("POST", partial(_message, services))}


async def _message(services: Services, request: web.BaseRequest) -> web.Response:
    try:
        message = msgspec.json.decode(await read_json_text(request))
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return rpc_error(400, messages.PARSE_ERROR, "Parse error: the body must be JSON.")
    asked = message.get("id") if isinstance(message, dict) else None
    match message:
        case {"jsonrpc": "2.0", "method": "tools/call"}:
            return await _call(services, message.get("params"), asked)
        case {"jsonrpc": "2.0", "method": "tools/list"}:
            return _result({"tools": services.listing()}, asked)
        case {"jsonrpc": "2.0", "method": str()}:
            text = "Method not found: there are tools/call and tools/list. MCP is at /mcp."
            return rpc_error(404, messages.NO_METHOD, text, request_id=asked)
    text = 'Invalid request: it is one object with "jsonrpc": "2.0" and a method.'
    return rpc_error(400, messages.INVALID_REQUEST, text, request_id=asked)


async def _call(services: Services, params: object, asked: object) -> web.Response:
    match params:
        case {"name": str(name), **rest} if isinstance(rest.get("arguments"), dict | None):
            given: Any = rest.get("arguments") or {}
            answer = await dispatch(Call(name, given), services)
        case _:
            text = "Invalid params: they are a tool's name, and its arguments as an object."
            return rpc_error(400, messages.INVALID_PARAMS, text, request_id=asked)
    if not answer.is_error:
        return _result({**result_of(answer), "structuredContent": answer.payload}, asked)
    error = answer.payload["error"]
    if error["code"] in _CALLERS_FAULT:
        return rpc_error(400, messages.INVALID_PARAMS, error["message"], error, asked)
    return rpc_error(500, messages.INTERNAL, error["message"], error, asked)


def _result(result: object, asked: object) -> web.Response:
    return json_response({"jsonrpc": "2.0", "id": asked, "result": result})
