"""Sandbox phones whose WebView is a real page, and WebKitGTK as a `Page`. Import them by name.

`android_web` needs `chromium` and `tab` beside it; `webkit_page` and `ios_web` need `gtk`.
"""

import functools
from contextlib import asynccontextmanager

import pytest

from podium_actors.automation.inside.pages import open_page
from podium_actors.bridges.page_link import LinkedPage
from podium_actors.bridges.webkit_http import gtk_pages
from podium_actors.bridges.webkit_page import WebKitInspector
from podium_actors.devices.device import Observer
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import Handle
from podium_actors.sandbox import Sandbox
from podium_actors.sandbox.android import webview
from podium_actors.sandbox.ios import webinspector
from tests.harness import OnDevice, environment, in_process
from tests.webkit import webkit


class OnWebView(OnDevice):
    """`app` is the sandbox's `WebApp`, with `frame`, `inspectable` and `shows_webview`."""

    def __init__(self, server, device, app):
        super().__init__(server, device)
        self.app = app

    async def page(self):
        deadline = Deadline.after(60)
        device = await self.server.services.directory.get(self.device.id, deadline)
        return (await open_page(Observer(device, deadline))).page

    async def js(self, expression):
        """What the page itself says."""
        return await (await self.page()).evaluate(expression)

    async def load(self, url):
        await (await self.page()).navigate(url)


@asynccontextmanager
async def linked(browser):
    """The page of a `tests.webkit.webkit()`."""
    root, (listed,) = Handle(""), await gtk_pages(browser.url)
    try:
        yield LinkedPage(root, "page", functools.partial(WebKitInspector.open, listed.attach))
    finally:
        await root.stop()


@asynccontextmanager
async def android_hosting(chromium, tab, state_dir, frame=None, **settings):
    """At a pixel ratio of 2.625."""
    with Sandbox(android=1) as sandbox:
        phone = sandbox.android[0]
        app = webview.host_webview(phone, chromium.port, tab["id"], frame)
        async with in_process(environment(sandbox.env, state_dir, **settings)) as server:
            yield OnWebView(server, phone, app)


@asynccontextmanager
async def ios_hosting(browser, state_dir, frame=None, route="socket", **settings):
    """A simulator, or for the route `proxy` an iPhone. Taps reach the page as real clicks."""
    programs = {"xcrun", "plutil", "mobilecli"} if route == "mobilecli" else None
    with Sandbox(android=0, ios_programs=programs) as sandbox:
        phone = sandbox.add_iphone() if route == "proxy" else sandbox.add_simulator()
        inspector = webinspector.host_webview(phone, browser.port, browser, frame)
        inspector.app.inspectable = route != "mobilecli"
        if route == "proxy":
            settings |= {"PODIUM_WEBKIT_PROXY_URL": inspector.proxy_url}
            settings |= {"PODIUM_WDA_URL": phone.start_wda()}
        async with in_process(environment(sandbox.env, state_dir, **settings)) as server:
            yield OnWebView(server, phone, inspector.app)


@pytest.fixture(scope="module")
def gtk():
    with webkit() as browser:
        yield browser


@pytest.fixture
async def webkit_page(gtk):
    async with linked(gtk) as page:
        await page.navigate("about:blank")
        yield page


@pytest.fixture
async def android_web(chromium, tab, tmp_path):
    async with android_hosting(chromium, tab, tmp_path / "state") as phone:
        yield phone


@pytest.fixture
async def ios_web(gtk, tmp_path):
    async with ios_hosting(gtk, tmp_path / "state") as phone:
        yield phone
