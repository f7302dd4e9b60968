import asyncio
import json
import os
import sys
import time

import pytest

from podium_actors.automation import steps
from podium_actors.bridges.http_pipes import BODY_CAP, HttpPipes
from podium_actors.devices.actor import MAX_WAITING
from podium_actors.errors import Code, PodiumError
from podium_actors.frontends.wire import MAX_LINE_BYTES
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.files import ARTIFACT_LIFE_S, Artifacts
from podium_actors.runtime.processes import OUTPUT_CAP
from podium_actors.tools.calls import MAX_CALLS, CallInfo, Run
from podium_actors.ui.select import patterns, relations, targets
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.trees.android import MAX_DEPTH, parse_dump
from tests.harness import eventually, over_stdio
from tests.limits.table import limit


def screen_with(nodes):
    root = '<node package="app" class="FrameLayout" bounds="[0,0][1000,9000]">'
    return parse_dump(f"<hierarchy>{root}{nodes}</node></hierarchy>")


def label(text, row=0):
    return f'<node class="TextView" text="{text}" bounds="[0,{row * 9}][90,{row * 9 + 9}]"/>'


@limit("Calls", "One message over stdio", MAX_LINE_BYTES, "bytes", usual=100_000)
async def test_a_line(env):
    ping = json.dumps({"jsonrpc": "2.0", "id": "long", "method": "ping"}).encode()
    async with over_stdio(env) as client:
        client.send(ping.ljust(MAX_LINE_BYTES))
        assert (await client.unsolicited.get())["result"] == {}
        client.send(ping.ljust(MAX_LINE_BYTES + 1))
        assert "8 MiB" in (await client.unsolicited.get())["error"]["message"]
        await client.ok("server_status")


@limit("Calls", "Calls at once", MAX_CALLS, usual=128, past="`BUSY`, except `server_*`")
async def test_calls_at_once(server):
    go = asyncio.Event()

    def hold():
        run = Run(CallInfo.begin("tap_on", None), go.wait)
        return asyncio.create_task(server.services.calls.ask(run, Deadline.after(100)))

    held = [hold() for _ in range(MAX_CALLS)]
    await eventually(lambda: server.services.calls.load == MAX_CALLS)
    assert (await server.error("device_list"))["code"] == "BUSY"
    assert (await server.ok("server_status"))["callCount"] == MAX_CALLS
    go.set()
    assert all(await asyncio.gather(*held))


@limit("Calls", "Calls waiting for one device", MAX_WAITING, usual=10, past="`BUSY`")
async def test_calls_waiting_for_a_turn(server, android):
    device = await server.services.directory.get(android.device.id, Deadline.after(100))
    async with device.operate("a test", Deadline.after(100)):
        taps = [asyncio.create_task(android.ok("tap_on", text="Count")) for _ in range(MAX_WAITING)]
        await eventually(lambda: device.handle.details().get("waiting") == MAX_WAITING)
        assert (await android.error("tap_on", text="Count"))["code"] == "BUSY"
    await asyncio.gather(*taps)
    assert android.hits == ["count"] * MAX_WAITING


@limit(
    "Calls",
    "Output of a program that we run, such as `simctl`",
    OUTPUT_CAP,
    "bytes",
    usual=2**20,
    past="An error",
)
async def test_a_programs_output(server):
    def printing(count):
        script = f"import os; open(1, 'wb').write(b'x' * {count})"
        return server.services.host.processes.run([sys.executable, "-c", script])

    assert len((await printing(OUTPUT_CAP)).stdout) == OUTPUT_CAP
    with pytest.raises(PodiumError, match="more than 16 MiB"):
        await printing(OUTPUT_CAP + 1)


@limit(
    "Calls",
    "Age of a file saved with no `saveTo`",
    ARTIFACT_LIFE_S // 86_400,
    "days",
    usual=2,
    past="Deleted when a server starts, and daily",
)
def test_the_age_of_an_artifact(tmp_path):
    for name, age_s in {"young": ARTIFACT_LIFE_S - 600, "old": ARTIFACT_LIFE_S + 600}.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (time.time() - age_s,) * 2)
    Artifacts(tmp_path).prune()
    assert [path.name for path in tmp_path.iterdir()] == ["young"]


@limit("Calls", "A URL", steps.MAX_URL, "characters", usual=2000)
async def test_a_url(android):
    url = "https://example.com/".ljust(steps.MAX_URL, "a")
    await android.ok("open_url", url=url)
    assert str(steps.MAX_URL) in (await android.error("open_url", url=url + "a"))["message"]


@limit(
    "Screens",
    "A tree or a screenshot, as the device sends it",
    BODY_CAP,
    "bytes",
    usual=5 * 2**20,
    past="An error",
)
async def test_a_devices_answer():
    async def serve(reader, writer):
        size = int((await reader.readuntil(b"\r\n\r\n")).split()[1][1:])
        writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + bytes(size))
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as device:
        pipes = HttpPipes("it", f"http://127.0.0.1:{device.sockets[0].getsockname()[1]}", 5)
        assert len((await pipes.request("GET", f"/{BODY_CAP}"))[1]) == BODY_CAP
        with pytest.raises(PodiumError, match="more than 64 MiB"):
            await pipes.request("GET", f"/{BODY_CAP + 1}")


@limit(
    "Screens",
    "Depth of an Android tree, read in any way",
    MAX_DEPTH,
    "levels",
    usual=60,
    past="`UNREADABLE`",
)
def test_the_depth_of_a_dump():
    def nested(levels):
        return screen_with("<node>" * (levels - 2) + label("Deep") + "</node>" * (levels - 2))

    assert nested(MAX_DEPTH).elements[-1].label == "Deep"
    with pytest.raises(PodiumError, match="deeper than") as refused:
        nested(MAX_DEPTH + 1)
    assert refused.value.code is Code.UNREADABLE


@limit("Screens", "A selector", steps.MAX_SELECTOR, "characters", usual=200)
async def test_a_selector(android):
    await android.ok("tap_on", text="Count".ljust(steps.MAX_SELECTOR))
    error = await android.error("tap_on", text="Count".ljust(steps.MAX_SELECTOR + 1))
    assert (error["code"], android.hits) == ("INVALID_ARGUMENT", ["count"])


@limit("Screens", "Relations in a selector", targets.MAX_RELATIONS, usual=2)
def test_relations():
    screen = screen_with("".join(label(f"r{row}", row) for row in range(9)))

    def chain(count):
        return Selector.of(" @above ".join(f"r{row}" for row in range(count + 1)))

    assert [e.label for e in chain(targets.MAX_RELATIONS).find(screen).elements] == ["r0"]
    with pytest.raises(PodiumError, match="more than 4 relations"):
        chain(targets.MAX_RELATIONS + 1)


@limit("Screens", "Elements that match B in `A @below B`", relations.MAX_ANCHORS, usual=20)
def test_anchors():
    def found(count):
        rows = "".join(label("Row", row + 1) for row in range(count))
        return Selector.of("Top @above text:Row").find(screen_with(label("Top") + rows)).elements

    assert [element.label for element in found(relations.MAX_ANCHORS)] == ["Top"]
    with pytest.raises(PodiumError, match="over 64 elements"):
        found(relations.MAX_ANCHORS + 1)


@limit(
    "Screens",
    "`{n}` counts in a regular expression, nested ones multiplied",
    patterns.REPEAT_LIMIT,
    usual=100,
)
def test_counted_repeats():
    assert patterns.whole_match(f"a{{{patterns.REPEAT_LIMIT}}}")("a" * patterns.REPEAT_LIMIT)
    with pytest.raises(PodiumError, match="repeats too much"):
        patterns.whole_match("(a{1001}){100}")


@limit(
    "Screens", "Matching a regular expression on a screen", patterns.MATCH_LIMIT_S, "s", usual=0.005
)
@limit(
    "Logs and builds",
    "Matching a regular expression on a log",
    patterns.SEARCH_LIMIT_S,
    "s",
    usual=0.1,
)
@pytest.mark.parametrize("matcher", [patterns.whole_match, patterns.any_match])
def test_a_pattern_that_backtracks(matcher):
    assert matcher("(a|aa)+$")("aaaa")
    with pytest.raises(PodiumError, match="takes too long"):
        matcher("(a|aa)+$")("a" * 80 + "!")
