"""The tools that reach into an app, across the hop: real Chromium, Rive, Metro and mitmdump."""

import json
from pathlib import Path

import pytest

from podium_actors.sandbox.android import webview
from podium_actors.tools.lab.renaming import hosted
from tests.capture.conftest import stop
from tests.har import check_har
from tests.harness import eventually
from tests.lab.rig import Rig
from tests.network.conftest import shows, sign_in
from tests.network.rig import SHOP, Backend, install_shop, proxy_env
from tests.react_native.conftest import launch, metro
from tests.rive.conftest import player
from tests.rive.files import game
from tests.web.fixtures import chromium, site, tab

__all__ = ["chromium", "launch", "metro", "player", "site", "tab"]

# An app's own data, under the names that the lab puts a host before.
THEIRS = {"udid": "u", "sessionId": "s", "cursor": "c", "saveTo": "t"}


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    with Backend(tmp_path_factory.mktemp("backend")) as running:
        yield running


@pytest.fixture(scope="module")
def host(backend, tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("apps")) as rig:
        rig.start_nats()
        rig.start_worker("apps", phones=2, **proxy_env(backend)).said("has joined")
        yield rig


@pytest.fixture
async def far(serve, host, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return await serve(PODIUM_NATS_URL=host.url, PODIUM_TIMEOUT_MS="90000")


@pytest.mark.parametrize("key", ["payload", "target", "requestHeaders", "properties", "actual"])
def test_an_apps_own_ids_get_no_host(key):
    said = hosted({"udid": "a", "rows": [{key: THEIRS}]}, "lab1")
    assert said == {"udid": "lab1/a", "rows": [{key: THEIRS}]}


async def test_a_webview_and_its_rive_animation(far, host, chromium, tab, player, tmp_path):
    udid, phone = host.phone("apps")
    webview.host_webview(phone, chromium.port, tab["id"], None)

    async def js(expression):
        return (await far.ok("webview_eval", udid=udid, expression=expression))["result"]

    await far.ok("webview_navigate", udid=udid, action="goto", url=player(game()))
    await eventually(lambda: js("!!window.__RIVE_INSTANCES__?.[0].readyForPlaying"), 60)
    assert await js(f"({json.dumps(THEIRS)})") == THEIRS
    await far.ok("webview_inspect", udid=udid, selector="canvas")
    await far.ok("webview_network", udid=udid, durationMs=100, format="har", saveTo="a.har")
    check_har(json.loads((tmp_path / "a.har").read_text()))
    await far.ok("rive_set_text", udid=udid, name="nick", value="勝")
    assert await js("r.viewModelInstance.string('nick').value") == "勝"
    await far.ok("rive_fire", udid=udid, name="win", expectEvent="won", timeoutMs=20_000)
    (tmp_path / "a.riv").write_bytes(game())
    await far.ok("rive_analyze", udid=udid, src="a.riv")
    kit = await far.ok("rive_e2e_init", udid=udid, targetDir=".")
    assert kit["files"]
    for name in kit["files"]:
        assert str(host.folder).encode() not in (tmp_path / name).read_bytes()
    assert json.loads((tmp_path / "rive-e2e/config.json").read_text())
    assert (await far.ok("rive_e2e_init", udid=udid, targetDir="."))["files"] == []


async def test_metro_is_the_workers(far, host, metro, launch, tmp_path):
    app = await launch()
    where = {"udid": host.phone("apps")[0], "port": metro.port, "wsUrl": app.url}
    await app.js("console.log('over the hop')")
    said = await far.ok("metro_logs", **where, durationMs=100, saveTo="a.log")
    assert said["logs"][0]["text"] == "over the hop"
    assert "over the hop" in (tmp_path / "a.log").read_text()
    await far.ok("metro_network", **where, durationMs=100)
    state = await far.ok("metro_state", **where, expression=f"({json.dumps(THEIRS)})", redact=False)
    assert THEIRS in state.values()


async def test_a_mock_a_recording_and_its_replay(far, host, backend, tmp_path):
    udid, phone = host.phone("apps", 1)
    install_shop(phone, backend)
    body = {"items": [{"name": "Plums"}], **THEIRS}
    mock = {"matcher": {"pathContains": "/api/items"}, "staticResponse": {"jsonBody": body}}
    begin = {"action": "start", "bundleId": SHOP, "traffic": "proxy", "pollingIntervalMs": 0}
    session = (await far.ok("capture_session", udid=udid, **begin))["sessionId"]
    steps = [{"action": "mock", "mock": mock}, *sign_in(SHOP), shows("Plums")]
    await far.ok("run_steps", udid=udid, steps=steps)
    await far.ok("network_mock", sessionId=session, mock=mock)
    listed = await far.ok("network_mock", action="list", udid=udid)
    assert listed["total"] == 1
    sent = [{"type": "sdui", "url": "/api/items", "expectedFields": THEIRS}]
    await far.ok("network_assert", sessionId=session, assertions=sent)
    compiled = await stop(far, session, outputPath="out/shop.yaml")
    assert Path(compiled["stubsDir"]).is_relative_to(tmp_path)
    backend.stop()
    flow = {"files": [compiled["yamlPath"]], "env": {"SECURE_INPUT": "anything"}}
    replay = (await far.ok("run_flow", udid=udid, **flow, stubsDir=compiled["stubsDir"]))["replay"]
    assert (replay["served"], replay["unmatchedCount"]) == (2, 0)
