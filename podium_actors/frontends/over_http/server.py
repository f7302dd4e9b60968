"""Everything that `serve --http` offers, on one port."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from podium_actors.app import running
from podium_actors.frontends.dashboard.routes import dashboard_routes
from podium_actors.frontends.over_http.bridge import bridge_routes
from podium_actors.frontends.over_http.gate import Gate, is_loopback
from podium_actors.frontends.over_http.listener import listening
from podium_actors.frontends.over_http.mcp_endpoint import mcp_routes
from podium_actors.frontends.stdio import on_signals
from podium_actors.settings import Settings
from podium_actors.tools.context import Services


@asynccontextmanager
async def serving_http(services: Services, gate: Gate, port: int) -> AsyncIterator[str]:
    """Gives the base URL."""
    routes = {**bridge_routes(services)}
    # The port is opened first and closed last, so that calls which a stop ends are answered.
    async with (
        listening(gate, port, routes) as url,
        mcp_routes(services) as mcp,
        dashboard_routes(services) as dashboard,
    ):
        routes |= {**mcp, **dashboard}
        yield url


async def serve(settings: Settings, gate: Gate, port: int) -> None:
    """Until a signal arrives."""
    stop = asyncio.Event()
    on_signals(stop.set)
    async with running(settings) as services, serving_http(services, gate, port) as url:
        lines = [f"MCP        {url}/mcp", f"Bridge     {url}/message", f"Dashboard  {url}/"]
        if not is_loopback(gate.address):
            lines.append("Nothing is encrypted, the token included. Use TLS or a tunnel in front.")
        sys.stderr.write("\n".join(lines) + "\n")
        await stop.wait()
