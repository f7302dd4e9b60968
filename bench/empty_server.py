"""The least that an `mcp` server can be: the floor for a call, for start-up and for memory."""

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server


async def list_tools(*_: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool(name="noop", input_schema={"type": "object"})])


async def call_tool(*_: object) -> types.CallToolResult:
    return types.CallToolResult(content=[], structured_content={"status": "ok"})


def empty_server() -> Server:
    return Server("empty", on_list_tools=list_tools, on_call_tool=call_tool)


async def main() -> None:
    server = empty_server()
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(main)
