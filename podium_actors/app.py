"""The one place where the supervision tree is assembled."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from podium_actors.automation.capture.registry import Captures
from podium_actors.automation.conditions.recovery import return_overdue
from podium_actors.automation.network.proxies import Network
from podium_actors.bridges.metro_link import MetroLinks
from podium_actors.bridges.relay import Relay
from podium_actors.devices.android.source import AndroidSource
from podium_actors.devices.browser.source import BrowserSource
from podium_actors.devices.directory import Directory
from podium_actors.devices.ios.source import IosSource
from podium_actors.devices.sources import Source
from podium_actors.devices.webkitgtk import WebKitGtkSource
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import PERMANENT, Handle
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings
from podium_actors.tools.calls import CallsActor
from podium_actors.tools.catalogue import TOOLS, listing
from podium_actors.tools.context import Services
from podium_actors.tools.paging import Pages
from podium_actors.tools.tasks import Tasks

_DAY_S = 24 * 3600
logger = logging.getLogger(__name__)


@asynccontextmanager
async def running(settings: Settings) -> AsyncIterator[Services]:
    """Starting probes nothing: discovery and links start when a call first needs them."""
    host, tools = Host.of(settings), TOOLS.offered(settings)
    lab = None
    if settings.nats_url:
        from podium_actors.tools.lab.lab import Lab  # noqa: PLC0415 - only with the setting

        lab = Lab(settings)
    root = Handle("", policy=PERMANENT)
    calls = root.child("calls", CallsActor, PERMANENT)
    discovery = root.child("directory", policy=PERMANENT)
    # The browser's first, since Android takes any id that is not Apple's for one of its own.
    sources: list[Source] = [
        BrowserSource(host, discovery),
        IosSource(host),
        AndroidSource(host, discovery),
    ]
    if settings.webkitgtk_url:
        sources.insert(0, WebKitGtkSource(settings, settings.webkitgtk_url))
    directory = Directory(host, root, sources)
    for handle in (root, calls, discovery):
        handle.start()
    housekeeping = asyncio.create_task(offload(lambda: _end_orphans(host)))
    pruning = asyncio.create_task(_keep_pruning(host))
    recovery = asyncio.create_task(return_overdue(directory, host))
    tasks, captures = Tasks(settings.task_ttl_ms / 1000, settings.task_max_retained), Captures()
    network = Network(host, directory, root)
    try:
        yield Services(
            host=host,
            root=root,
            calls=calls,
            directory=directory,
            metro=MetroLinks(root.child("metro")),
            relay=root.child("relay", lambda: Relay(settings)),
            network=network,
            captures=captures,
            pages=Pages(),
            tasks=tasks,
            tools=tools,
            listing=lambda: listing(settings),
            lab=lab,
        )
    finally:
        pruning.cancel()
        recovery.cancel()
        await calls.stop()  # first, so that a cancelled call can still tidy up on its device
        await tasks.stop()
        if lab:
            await lab.close()
        await asyncio.wait([pruning, recovery])
        await captures.close()
        await network.stop()
        await root.stop()
        await host.processes.end_all()
        await housekeeping


def _end_orphans(host: Host) -> None:
    for entry in host.processes.ledger.reap():
        logger.warning("ended %s (pid %d), left by a dead server", entry.program, entry.child.pid)


async def _keep_pruning(host: Host) -> None:
    while True:
        await offload(host.artifacts.prune)
        await asyncio.sleep(_DAY_S)
