"""The dashboard of a server that has no port of its own."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from podium_actors.errors import PodiumError
from podium_actors.runtime.threads import preload
from podium_actors.tools.context import Services

logger = logging.getLogger(__name__)


@asynccontextmanager
async def dashboard_beside(services: Services) -> AsyncIterator[None]:
    """With `PODIUM_DASHBOARD_PORT`. It neither delays the server's start nor fails it."""
    port = services.host.settings.dashboard_port
    showing = asyncio.create_task(_show(services, port)) if port else None
    try:
        yield
    finally:
        if showing:
            showing.cancel()
            await asyncio.wait([showing])


async def _show(services: Services, port: int) -> None:
    await preload("podium_actors.frontends.dashboard.routes")
    from podium_actors.frontends.dashboard.routes import dashboard_routes  # noqa: PLC0415 - heavy
    from podium_actors.frontends.over_http.gate import Gate  # noqa: PLC0415
    from podium_actors.frontends.over_http.listener import listening  # noqa: PLC0415

    try:
        gate = Gate("127.0.0.1", services.host.settings.http_token)
        async with dashboard_routes(services) as routes, listening(gate, port, routes):
            await asyncio.Future()
    except PodiumError as error:
        logger.warning("there is no dashboard: %s %s", error.message, error.remediation)
