"""The demo app as a web page, asked what happened to it over a connection of the test's own."""

import json
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

from websockets.sync.client import connect

from tests.harness import APP
from tests.web.fixtures import OnBrowser, attached

_POSITION = """new Promise((found, refused) => navigator.geolocation.getCurrentPosition(
    ({coords}) => found([coords.latitude, coords.longitude]), refused))"""


class WebDemo:
    """What the contract asks of a stand-in phone."""

    id = "browser"
    keyboard_shown = False

    def __init__(self, socket, url):
        self.url = url
        self._socket = socket

    def js(self, expression):
        params = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        self._socket.send(json.dumps({"id": 1, "method": "Runtime.evaluate", "params": params}))
        answer = json.loads(self._socket.recv(60))["result"]
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def show(self, screen):
        self.js(f"show({screen!r})")

    @property
    def app(self):
        state = self.js("({...state, scrolled: scrollY, link: location.href})")
        return SimpleNamespace(**{**state, "deleted": set(state["deleted"])})

    @property
    def journal(self):
        return SimpleNamespace(
            touches=[SimpleNamespace(id=hit) for hit in self.app.hits],
            toasts=self.app.toasts,
            clear=lambda: self.js("state.hits = []"),
        )

    @property
    def foreground(self):
        return APP if self.js("document.title") == "Demo" else None

    @property
    def location(self):
        return tuple(self.js(_POSITION))


@asynccontextmanager
async def demo_in(chromium, tab, site, folder):
    url = site.add("/demo.html", Path(__file__).with_name("demo.html").read_bytes())
    async with attached(chromium, folder / "state") as browser:
        await browser.ok("open_url", url=url)
        with connect(tab["webSocketDebuggerUrl"], proxy=None, ping_interval=None) as socket:
            yield OnBrowser(browser.server, WebDemo(socket, url))
