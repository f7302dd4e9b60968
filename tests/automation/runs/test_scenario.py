import asyncio
import json
from pathlib import Path

import pytest

from podium_actors.sandbox import Sandbox
from tests.automation.runs.conftest import COUNT, hits, ids, trace_of
from tests.harness import environment, eventually, in_process
from tests.network.conftest import shows, sign_in
from tests.network.rig import SHOP, Backend, install_shop, proxy_env


def cast(rack):
    return dict(zip("ab", ids(rack), strict=False))


async def test_a_code_sent_on_android_is_typed_on_ios_and_never_shown(tmp_path):
    steps = [
        {"parallel": [{"on": "a", "open": "demo://chat"}, {"on": "i", "open": "demo://form"}]},
        {"on": "a", "type": "Your code is 481516", "into": "id:message", "submit": True},
        {"on": "a", "action": "read", "id": "chat_line", "pattern": r"is (\d{6})", "as": "otp"},
        {"on": "i", "action": "type", "id": "name", "text": "{{ otp }}"},
        {"on": "i", "wait": "text:{{ otp }}"},
    ]
    with Sandbox(android=1, simulators=1) as sandbox:
        devices = {"a": sandbox.android[0].id, "i": sandbox.simulators[0].id}
        async with in_process(environment(sandbox.env, tmp_path)) as server:
            result = await server.ok("run_scenario", devices=devices, steps=steps)
        assert sandbox.simulators[0].app.fields["name"] == "481516"
    assert [step["on"] for step in result["results"]] == list("aiaaii")
    assert result["results"][2]["text"] == "Your code is {{ otp }}"
    assert "481516" not in json.dumps(result) + Path(result["trace"]).read_text("utf-8")
    assert sorted(track["name"] for track in trace_of(result)["tracks"]) == ["a", "i"]


async def test_the_devices_of_a_parallel_block_run_at_once(many, rack):
    for phone in rack.android:
        phone.show("chat")
    # Each waits for what only the other can send.
    first = [{"on": "a", "wait": "chat_line"}, {"on": "a", "type": "pong", "into": "id:message"}]
    second = [{"on": "b", "type": "ping", "into": "id:message", "submit": True}]
    heard = {"on": "a", "read": "id:chat_line", "pattern": r"\w+$", "as": "word", "show": True}
    steps = [{"parallel": [first, second]}, heard]
    result = await many.ok("run_scenario", devices=cast(rack), steps=steps)
    assert (rack.android[0].app.fields["message"], result["values"]) == ("pong", {"word": "ping"})


async def test_a_failure_stops_every_device_at_its_next_step(many, rack):
    slow = [{"on": "b", "action": "waitMs", "ms": 3000}, {"on": "b", **COUNT}]
    steps = [
        {"on": ["a", "b"], **COUNT},
        {"parallel": [{"on": "a", "tap": "Cuont", "timeoutMs": 500}, slow]},
        {"on": "a", **COUNT},
    ]
    result, _ = await many.call("run_scenario", devices=cast(rack), steps=steps)
    failure = result["failure"]
    assert [phone.app.count for phone in rack.android] == [1, 1, 0]
    assert (result["ok"], result["failedAtIndex"], failure["on"]) == (False, 1, "a")
    assert failure["candidates"][0]["label"] == "Count"
    assert "Taps: 1" in failure["snapshot"]
    assert Path(failure["screenshot"]).exists()


async def test_opposite_orders_never_deadlock_or_interleave(many, rack):
    def play(udids, button):
        steps = [{"on": name, "tap": f"id:{button}"} for name in "abab"]
        return many.ok("run_scenario", devices=dict(zip("ab", udids, strict=True)), steps=steps)

    # Both are held, so that each scenario is certain to queue for its first device.
    hold = [COUNT, {"action": "waitMs", "ms": 500}]
    holding = [asyncio.create_task(many.ok("run_steps", udid=u, steps=hold)) for u in ids(rack)[:2]]
    await eventually(lambda: all(map(hits, rack.android[:2])))
    pair = ids(rack)[:2]
    plays = [play(pair[::way], "count" if way > 0 else "toast") for way in (1, -1) * 3]
    await asyncio.gather(*holding, *plays)
    first, second = (hits(phone)[1:] for phone in rack.android[:2])
    assert first == second
    assert (len(first), first[::2]) == (12, first[1::2])


async def test_a_cancelled_scenario_frees_its_devices_and_touches_no_more(many, rack):
    steps = [
        {"on": "a", **COUNT},
        {"on": "b", "action": "waitMs", "ms": 20_000},
        {"on": "b", **COUNT},
    ]
    running = asyncio.create_task(many.call("run_scenario", devices=cast(rack), steps=steps))
    await eventually(lambda: hits(rack.android[0]))
    running.cancel()
    await many.ok("tap_on", udid=ids(rack)[1], text="Toast")
    assert hits(rack.android[1]) == ["toast"]


async def test_several_different_values_are_refused_unless_one_is_chosen(many, rack):
    rack.android[0].show("list")
    read = {"on": "a", "read": "id:row_title", "pattern": r"\d+", "as": "n", "show": True}
    result, _ = await many.call("run_scenario", devices=cast(rack), steps=[read])
    assert result["failure"]["code"] == "AMBIGUOUS"
    result = await many.ok("run_scenario", devices=cast(rack), steps=[{**read, "index": 2}])
    assert result["values"] == {"n": "3"}


READ = {"on": "a", "read": "id:taps", "as": "x"}


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ([COUNT], "steps[0]: on must be one of a, b"),
        ([{"on": "c", **COUNT}], "on must be one of"),
        ([{"on": "b", "type": "{{ x }}"}, READ], "No value was given for x"),
        ([{"parallel": [READ, {"on": "b", "type": "{{ x }}"}]}], "another device uses it"),
        ([{"parallel": [{"parallel": [READ]}]}], "do not nest"),
        ([{"parallel": [[READ, {"on": "b", **COUNT}]]}], "one device"),
        ([READ, {"on": "b", "type": "{{ x }}", "cleer": True}], "cleer is not an option"),
        ([{**READ, "pattern": "("}], "no regular expression"),
    ],
)
async def test_a_mistake_is_told_before_any_device_is_asked(server, sandbox, steps, words):
    error = await server.error("run_scenario", devices={"a": "x", "b": "y"}, steps=steps)
    assert words in error["message"]
    assert sandbox.adb_requests == []


async def test_one_device_cannot_play_two_parts(server, sandbox):
    devices = {"a": ids(sandbox)[0], "b": f"android:{ids(sandbox)[0]}"}
    assert "twice" in (await server.error("run_scenario", devices=devices, steps=[READ]))["message"]


async def test_a_mock_lasts_to_the_end_of_its_scenario(serve, sandbox, tmp_path):
    phone, answer = sandbox.android[0], {"jsonBody": {"items": [{"name": "Plums"}]}}
    mock = {"matcher": {"urlPathEquals": "/api/items"}, "staticResponse": answer}
    steps = [{"action": "mock", "mock": mock}, *sign_in(SHOP), shows("Plums")]
    with Backend(tmp_path) as backend:
        install_shop(phone, backend)
        server = await serve(**proxy_env(backend), PODIUM_TIMEOUT_MS="90000")
        await server.ok(
            "run_scenario", devices={"a": phone.id}, steps=[{"on": "a", **step} for step in steps]
        )
        assert backend.seen == [("POST", "/api/login")]
    assert phone.device.proxy() is None
