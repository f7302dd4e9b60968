"""A real Chromium as a `Page` and as a device. Outside tests/web, import these by name."""

import asyncio
import functools
from contextlib import ExitStack, asynccontextmanager
from types import SimpleNamespace

import pytest

from podium_actors.automation.inside.pages import open_page
from podium_actors.bridges.cdp_page import CdpInspector
from podium_actors.bridges.page_link import LinkedPage
from podium_actors.devices.device import Observer
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import Handle
from tests import needs
from tests.harness import OnDevice, environment, in_process
from tests.web.servers import running_chromium, serving_site

_running = []  # each module that imports the fixture gets its own copy of it, but not of this


@pytest.fixture(scope="session")
def chromium():
    with ExitStack() as stack:
        if not _running:
            _running.append(stack.enter_context(running_chromium(needs.program("chromium"))))
            stack.callback(_running.clear)
        yield _running[0]


@pytest.fixture(scope="session")
def site():
    with serving_site() as serving:
        yield serving


def _only_a_blank_tab(chromium):
    others, fresh = chromium.tabs(), chromium.new_tab()
    for other in others:
        chromium.close_tab(other)
    return fresh


@pytest.fixture
def tab(chromium):
    """A blank tab, which is the browser's only one."""
    unused, chromium.unused_tab = chromium.unused_tab, None
    tabs = [(tab["id"], tab["url"]) for tab in chromium.tabs()]
    yield (
        unused
        if unused and tabs == [(unused["id"], "about:blank")]
        else _only_a_blank_tab(chromium)
    )
    # A page that animates would take a core from all later tests.
    if any(tab["url"] != "about:blank" for tab in chromium.tabs()):
        chromium.unused_tab = _only_a_blank_tab(chromium)


@pytest.fixture
async def page(tab):
    root = Handle("")
    yield LinkedPage(
        root, "page", functools.partial(CdpInspector.open, tab["webSocketDebuggerUrl"])
    )
    await root.stop()


class OnBrowser(OnDevice):
    async def page(self):
        deadline = Deadline.after(60)
        device = await self.server.services.directory.get(self.device.id, deadline)
        return (await open_page(Observer(device, deadline))).page

    async def js(self, expression):
        """What the page itself says."""
        return await (await self.page()).evaluate(expression)


@asynccontextmanager
async def attached(chromium, state_dir, **settings):
    """A server whose browser device is that Chromium."""
    while len(await asyncio.to_thread(chromium.tabs)) > 1:  # noqa: ASYNC110 - they are closing
        await asyncio.sleep(0.01)
    # A port that nothing listens on, so that the developer's adb server is left alone.
    ours = {"PODIUM_BROWSER_URL": chromium.url, "ANDROID_ADB_SERVER_PORT": "1"}
    async with in_process(environment(ours, state_dir, **settings)) as server:
        booted = await server.ok("device_boot", udid="browser")
        yield OnBrowser(server, SimpleNamespace(id=booted["udid"]))


@pytest.fixture
async def browser(chromium, tab, tmp_path):  # noqa: ARG001
    async with attached(chromium, tmp_path / "state") as device:
        yield device
