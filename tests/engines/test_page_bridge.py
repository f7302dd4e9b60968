"""`window.__podiumEngine`, in a real Chromium."""

from contextlib import AsyncExitStack

import pytest

from podium_actors.sandbox.alttester.relay import Relay
from tests.web.fixtures import chromium, site, tab
from tests.web.phones import android_hosting

__all__ = ["chromium", "site", "tab"]

BRIDGE = """<script>
heard = [];
objects = [
  {name: "Play", id: 7, x: 10.5, y: 20}, {name: "Pay", id: 8, x: 1, y: 2, enabled: false},
  {name: "Row", id: "a", x: 1, y: 2}, {name: "Row", id: "b", x: 1, y: 9},
];
window.__podiumEngine = async (text) => {
  const command = JSON.parse(text);
  if (command.value === "garbled") return {data: "<html>"};
  if (command.commandName === "findObjects") {
    return {data: JSON.stringify(objects.filter((each) => each[command.by] == command.value))};
  }
  heard.push(command);
  if (command.method === "Quit") return new Promise(() => location.reload());
  if (command.method === "Gone") return {error: {type: "methodNotFound", message: "no Gone"}};
  return JSON.stringify({data: command.parameters});
};
</script>"""


@pytest.fixture
async def start(chromium, tab, site, tmp_path):
    async with AsyncExitStack() as stack:
        port = str(stack.enter_context(Relay()).port)

        async def hosting(**settings):
            host = android_hosting(chromium, tab, tmp_path, PODIUM_ALTTESTER_PORT=port, **settings)
            phone = await stack.enter_async_context(host)
            await phone.load(site.page(BRIDGE))
            return phone

        yield hosting


async def test_a_bridge_gets_podiums_commands(start):
    phone = await start()
    found = await phone.ok("engine_inspect", value="Play")
    assert found["objects"] == [{"name": "Play", "id": 7, "x": 10.5, "y": 20}]
    awkward = ['"); window.ran = 1; //\u2028</script>', {"a": [None]}]
    await phone.ok("engine_tap", value="Play")
    await phone.ok("engine_swipe", fromX=1, fromY=2, toX=3, toY=4)
    call = {"value": "Play", "component": "C"}
    assert (await phone.ok("engine_call", **call, method="M", parameters=awkward))[
        "result"
    ] == awkward
    for value, code in {
        "Row": "AMBIGUOUS",
        "Pay": "NOT_ACTIONABLE",
        "garbled": "UNREADABLE",
    }.items():
        assert (await phone.error("engine_tap", value=value))["code"] == code
    assert await phone.js("heard") == [
        {"commandName": "tapObject", "id": 7, "x": 10.5, "y": 20},
        {"commandName": "swipe", "startX": 1, "startY": 2, "endX": 3, "endY": 4, "duration": 300},
        {
            "commandName": "callComponentMethod",
            "id": 7,
            "component": "C",
            "method": "M",
            "parameters": awkward,
        },
    ]
    assert await phone.js("window.ran") is None
    assert "no Gone" in (await phone.error("engine_call", **call, method="Gone"))["message"]
    assert (await phone.error("engine_call", **call, method="Quit"))["code"] == "OUTCOME_UNKNOWN"


async def test_the_guard_closes_the_bridge(start, tab, monkeypatch):
    monkeypatch.setattr("podium_actors.bridges.alttester.GAME_WAIT_S", 0)
    phone = await start(PODIUM_DISABLE_WEBVIEW_EVAL="1")
    assert (await phone.error("engine_tap", value="Play"))["code"] == "UNSUPPORTED"
    named = await phone.error("engine_tap", value="Play", webviewId=tab["id"])
    assert "PODIUM_DISABLE_WEBVIEW_EVAL" in named["message"]
    assert await phone.js("heard") == []
