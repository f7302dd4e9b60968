"""The tools as an MCP server, on any transport."""

import asyncio
import base64
import functools
from contextlib import suppress
from typing import Any

import anyio
import msgspec
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server

from podium_actors.tools.catalogue import instructions
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Answer, Call, dispatch
from podium_actors.version import __version__

_PROGRESS_GAP_S = 0.5


def build_server(services: Services) -> Server[Any]:
    @functools.cache
    def tools() -> list[types.Tool]:
        return [types.Tool.model_validate(entry) for entry in services.listing()]

    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=tools())

    async def call_tool(
        ctx: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        call = Call(params.name, params.arguments or {})
        if not params.meta or params.meta.get("progress_token") is None:
            return _result(await dispatch(call, services))
        news: asyncio.Queue[str] = asyncio.Queue()
        reporter = asyncio.create_task(_report(ctx, news))
        try:
            return _result(
                await dispatch(Call(call.tool, call.arguments, news.put_nowait), services)
            )
        finally:
            reporter.cancel()

    server: Server[Any] = Server(
        "podium-actors",
        version=__version__,
        instructions=instructions(services.tools),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.clear()  # the SDK's default opens an OpenTelemetry span for every message
    return server


async def _report(ctx: ServerRequestContext[Any], news: asyncio.Queue[str]) -> None:
    """Sends the latest news, at a pace that a client can show."""
    count = 0
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
        while True:
            messages = [await news.get(), *(news.get_nowait() for _ in range(news.qsize()))]
            count += len(messages)
            await ctx.session.report_progress(count, None, messages[-1])
            await asyncio.sleep(_PROGRESS_GAP_S)


def _result(answer: Answer) -> types.CallToolResult:
    """Text and structured content are each complete, since clients keep only one of them."""
    text = types.TextContent(
        type="text", text=answer.text or msgspec.json.encode(answer.payload).decode()
    )
    if answer.picture is None:
        return types.CallToolResult(
            content=[text], structured_content=answer.payload, is_error=answer.is_error
        )
    # Beside structured content, some clients would drop the image.
    data = base64.b64encode(answer.picture.data).decode()
    image = types.ImageContent(type="image", data=data, mime_type=answer.picture.mime_type)
    return types.CallToolResult(content=[text, image])
