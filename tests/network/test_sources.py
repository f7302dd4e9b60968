"""The sources that need no proxy of ours."""

import datetime as dt
import sys
import time
from pathlib import Path

import pytest

from podium_actors.errors import PodiumError
from podium_actors.formats.traffic.bodies import json_of
from podium_actors.formats.traffic.exchange import Body
from podium_actors.formats.traffic.urls import may_be_among
from podium_actors.runtime.deadline import Deadline
from tests import needs
from tests.harness import eventually
from tests.network.conftest import listen, shows, sign_in
from tests.network.rig import PAGE, PASSWORD, TOKEN, Backend
from tests.network.test_har import archive, entry
from tests.react_native.conftest import launch, metro  # noqa: F401
from tests.react_native.rig import NO_NETWORK

REPORTED_WITH_ITS_BODY = """{
  const {Network} = process.getBuiltinModule("inspector"), url = "https://a.test/dish";
  const data = Buffer.from('{"name": "寿司"}'), about = {requestId: "dish", timestamp: 1};
  const request = {url, method: "GET", headers: {}};
  const response = {url, status: 200, statusText: "OK", headers: {}, mimeType: "application/json"};
  Network.requestWillBeSent({...about, wallTime: Date.now() / 1000, request});
  Network.responseReceived({...about, type: "Fetch", response});
  Network.dataReceived({...about, dataLength: data.length, encodedDataLength: data.length, data});
  Network.loadingFinished(about);
}"""


def soon(url, timespec="milliseconds", **changes):
    moment = dt.datetime.now(dt.UTC).isoformat(timespec=timespec)
    return entry({"text": "{}"}, url=url, startedDateTime=moment, **changes)


async def test_a_pages_requests_come_with_their_bodies(serve, tmp_path):
    server = await serve(PODIUM_BROWSER=needs.program("chromium"))
    await server.ok("device_boot", udid="browser")
    with Backend(tmp_path, tls=False) as backend:
        began, (feed, heard) = time.time() * 1000, await listen(server, "browser", "page")
        await server.ok("run_steps", udid="browser", steps=[*sign_in(backend.url), shows("Pears")])
        assert await feed.stop() == []
    page, login, items = sorted(heard, key=lambda each: each.started_ms)
    assert page.response_body.text.startswith("<!doctype html>")
    assert json_of(login.request_body)["password"] == PASSWORD
    assert json_of(login.response_body)["token"] == TOKEN
    assert began <= items.started_ms <= time.time() * 1000
    assert not feed.gaps


async def test_metro_tells_only_of_what_came_after_the_start(android, metro, launch, tmp_path):  # noqa: F811
    app, origin = await launch(), f"http://127.0.0.1:{metro.port}"
    with Backend(tmp_path, tls=False) as backend:
        for path in ("/api/items", "/"):
            feed, heard = await listen(
                android.server, android.device.id, "metro", metro_origin=origin
            )
            await app.js(f"fetch('{backend.url}{path}').then(answer => answer.text())")
            await eventually(lambda heard=heard: heard)
            await feed.stop()
            assert [each.url for each in heard] == [backend.url + path]
    assert heard[0].status == 200
    # Node keeps no body of a fetch, and answers with an empty one.
    assert heard[0].response_body in (None, Body(PAGE.decode()))

    feed, heard = await listen(android.server, android.device.id, "metro", metro_origin=origin)
    await app.js(REPORTED_WITH_ITS_BODY)
    await eventually(lambda: heard)
    await feed.stop()
    assert json_of(heard[0].response_body) == {"name": "寿司"}


async def test_an_app_that_reports_nothing_is_refused(android, metro, launch):  # noqa: F811
    await launch(network=NO_NETWORK)
    origin = f"http://127.0.0.1:{metro.port}"
    with pytest.raises(PodiumError, match="does not report"):
        await listen(android.server, android.device.id, "metro", metro_origin=origin)


async def test_a_har_file_counts_from_the_start_and_once(android, tmp_path):
    file = tmp_path / "export.har"
    feed, heard = await listen(android.server, android.device.id, "har", har_path=file)
    assert "apart" in feed.notes[0]
    await feed.flush(Deadline.after(30))
    assert "does not exist" in feed.gaps[0]
    file.write_text(archive(entry()))
    await feed.flush(Deadline.after(30))
    assert "nothing since the start" in feed.gaps[0]
    first = soon("https://a.test/1")
    file.write_text(archive(entry(), first, first))
    await feed.flush(Deadline.after(30))
    file.write_text(archive(soon("https://a.test/2", response=None), first))
    assert await feed.stop() == []
    assert [(each.url[-1], each.status) for each in heard] == [("1", 200), ("2", None)]
    assert not feed.gaps


async def test_proxyman(serve, sandbox, tmp_path):
    udid, program, session = (
        sandbox.android[0].id,
        tmp_path / "proxyman-cli",
        tmp_path / "session.har",
    )
    server = await serve(PROXYMAN_CLI_PATH=str(program))
    with pytest.raises(PodiumError, match="proxyman-cli was not found"):
        await listen(server, udid, "proxyman")
    source = Path(__file__).with_name("proxyman_cli.py").read_text()
    program.write_text(f"#!{sys.executable}\n{source}")
    program.chmod(0o755)
    with pytest.raises(PodiumError, match="not running"):
        await listen(server, udid, "proxyman")
    session.write_text(archive())
    feed, heard = await listen(server, udid, "proxyman", domains=["a.test"])
    mock = {"matcher": {}, "failure": "reset"}
    assert (
        "Proxyman"
        in (await server.error("network_mock", sessionId=f"s-{udid}", mock=mock))["message"]
    )
    twice = soon("https://a.test/1", "seconds")
    below = soon("https://api.a.test:8443/2", "seconds")
    session.write_text(archive(twice, twice, below, soon("https://b.test/", "seconds")))
    await feed.flush(Deadline.after(30))
    assert await feed.stop() == []
    assert sorted(each.url[-1] for each in heard) == ["1", "1", "2"]
    assert "whole seconds" in feed.notes[-1]


@pytest.mark.parametrize(
    ("host", "domain", "counts"),
    [
        ("api.a.test", "a.test:8443", True),
        ("ba.test", "a.test", False),
        ("", "10.0.2.2:3000", True),
        ("", "a.test", False),
    ],
)
def test_whose_refused_certificate_is_a_gap(host, domain, counts):
    assert may_be_among(host, [domain]) is counts


async def test_none_captures_nothing(android):
    feed, heard = await listen(android.server, android.device.id, "none")
    assert (await feed.stop(), heard) == ([], [])
    mock = {"matcher": {}, "failure": "reset"}
    gone = await android.error("network_mock", sessionId=f"s-{android.device.id}", mock=mock)
    assert gone["code"] == "NOT_FOUND"
