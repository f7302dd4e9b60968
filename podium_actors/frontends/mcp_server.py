"""The tools as an MCP server, on any transport."""

import asyncio
import base64
import functools
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import anyio
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from podium_actors.frontends.prompts import get_prompt, list_prompts
from podium_actors.tools.catalogue import instructions
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Answer, Call, dispatch
from podium_actors.version import __version__

_PROGRESS_GAP_S = 0.5
Request = ServerRequestContext[Any, Any]


def build_server(services: Services) -> Server[Any]:
    @functools.cache
    def tools() -> list[types.Tool]:
        return [types.Tool.model_validate(entry) for entry in services.listing()]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools())

    async def call_tool(ctx: Request, params: types.CallToolRequestParams) -> types.CallToolResult:
        answer = await _answer(ctx, Call(params.name, params.arguments or {}), services)
        return types.CallToolResult.model_validate(result_of(answer))

    server: Server[Any] = Server(
        "podium-actors",
        version=__version__,
        instructions=instructions(services.tools),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
    )
    server.middleware.clear()  # the SDK's default opens an OpenTelemetry span for every message
    return server


async def _answer(ctx: Request, call: Call, services: Services) -> Answer:
    if not ctx.meta or ctx.meta.get("progress_token") is None:
        return await dispatch(call, services)

    async def report(count: int, message: str) -> None:
        with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            await ctx.session.report_progress(count, None, message)

    return await answer_with_progress(call, services, report)


async def answer_with_progress(
    call: Call, services: Services, report: Callable[[int, str], Awaitable[None]]
) -> Answer:
    """Reports the latest news, with how many there were, at a pace that a client can show."""
    count, latest, fresh = 0, "", asyncio.Event()

    def note(message: str) -> None:
        nonlocal count, latest
        count, latest = count + 1, message
        fresh.set()

    async def keep_reporting() -> None:
        while await fresh.wait():
            fresh.clear()
            await report(count, latest)
            await asyncio.sleep(_PROGRESS_GAP_S)

    reporter = asyncio.create_task(keep_reporting())
    try:
        return await dispatch(Call(call.tool, call.arguments, note), services)
    finally:
        reporter.cancel()


def result_of(answer: Answer) -> dict[str, Any]:
    """Text and structured content are each complete, since clients keep only one of them."""
    text = {"type": "text", "text": answer.text or msgspec.json.encode(answer.payload).decode()}
    if answer.picture is None:
        return {"content": [text], "structuredContent": answer.payload, "isError": answer.is_error}
    # Beside structured content, some clients would drop the image.
    data = base64.b64encode(answer.picture.data).decode()
    image = {"type": "image", "data": data, "mimeType": answer.picture.mime_type}
    return {"content": [text, image], "isError": False}
