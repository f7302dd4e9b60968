import asyncio
import json
from pathlib import Path
from xml.etree import ElementTree as ET

import nats

from tests.automation.runs.conftest import COUNT, hits, trace_of, write_flows


async def test_a_suite_is_shared_out_from_the_queue(agent, lab, sandbox, tmp_path):
    names = [f"f{n}" for n in range(12)]
    steps = [COUNT, {"action": "waitMs", "ms": 300}]
    write_flows(tmp_path / "flows", **{name: {"steps": steps} for name in names})
    result = await agent.ok(
        "run_matrix", udids=["platform=android"], flows=names, shard=True, junit="out.xml"
    )
    phones = [*sandbox.android, *(p for box in lab.sandboxes.values() for p in box.android)]
    assert sum(len(hits(phone)) for phone in phones) == result["passedCount"] == 12
    assert any("/" in row["udids"][0] for row in result["rows"])
    assert sorted(c.get("name") for c in ET.parse("out.xml").iter("testcase")) == sorted(names)
    client = await nats.connect(lab.url)
    state = (await client.jetstream().stream_info("podium-jobs")).state
    await client.close()
    assert (state.last_seq >= 12, state.messages, state.consumer_count) == (True, 0, 0)


async def test_devices_are_picked_by_label_platform_and_version(agent, lab):
    async def chosen(*picks):
        result = await agent.ok("run_matrix", udids=list(picks), steps=[COUNT])
        return sorted(udid for row in result["rows"] for udid in row["udids"])

    assert await chosen("label=east") == sorted(lab.phone("lab1", n)[0] for n in (0, 1))
    assert await chosen("platform=ios") == [lab.phone("lab2", 1)[0]]
    release = lab.phone("lab2")[1].device.properties["ro.build.version.release"]
    assert await chosen(f"host=lab2, version={release}") == [lab.phone("lab2")[0]]
    assert len(await chosen("label=east,count=1")) == 1
    for pick, code in (("version=1", "DEVICE_NOT_FOUND"), ("colour=red", "INVALID_ARGUMENT")):
        assert (await agent.error("run_matrix", udids=[pick], steps=[COUNT]))["code"] == code


async def test_a_failure_on_one_host_comes_with_its_evidence(agent, lab):
    (good, _), (bad, phone) = lab.phone("lab1"), lab.phone("lab2")
    phone.show("form")
    steps = [{**COUNT, "timeoutMs": 500}]
    result, _ = await agent.call("run_matrix", udids=[good, bad, "lab9/x"], steps=steps)
    rows = {row["udids"][0]: row for row in result["rows"]}
    assert (rows[good]["result"], rows[bad]["code"]) == ("passed", "NOT_FOUND")
    assert Path(rows[bad]["screenshot"]).parent == Path(result["trace"]).parent
    assert Path(rows[bad]["screenshot"]).exists()
    assert (result["notRun"], list(result["lost"])) == (1, ["lab9/x"])
    trace = trace_of(result)
    track = next(track for track in trace["tracks"] if track["udid"] == good)
    assert "Count" in json.dumps(trace["screens"][track["events"][0]["screen"]])


async def test_a_scenario_carries_a_secret_from_host_to_host(agent, lab, sandbox):
    (sender, _), (receiver, simulator) = lab.phone("lab1"), lab.phone("lab2", 1)
    steps = [
        {"parallel": [{"on": "a", "open": "demo://chat"}, {"on": "i", "open": "demo://form"}]},
        {"on": "a", "type": "Your code is 481516", "into": "id:message", "submit": True},
        {"on": "a", "action": "read", "id": "chat_line", "pattern": r"is (\d{6})", "as": "otp"},
        {"on": "i", "action": "type", "id": "name", "text": "{{ otp }}"},
        {"on": "here", **COUNT},
    ]
    devices = {"a": sender, "i": receiver, "here": sandbox.android[0].id}
    result = await agent.ok("run_scenario", devices=devices, steps=steps)
    assert (simulator.app.fields["name"], hits(sandbox.android[0])) == ("481516", ["count"])
    assert [step["on"] for step in result["results"]][2:] == ["a", "a", "i", "here"]
    assert "481516" not in json.dumps([result, trace_of(result)])
    assert {track["name"]: track["udid"] for track in trace_of(result)["tracks"]} == devices


async def test_a_failure_stops_the_other_host_at_its_next_step(agent, lab):
    (a, _), (b, other) = lab.phone("lab1"), lab.phone("lab2")
    slow = [{"on": "b", "action": "waitMs", "ms": 5000}, {"on": "b", **COUNT}]
    steps = [{"on": "b", **COUNT}, {"parallel": [{"on": "a", "tap": "No", "timeoutMs": 300}, slow]}]
    result, _ = await agent.call("run_scenario", devices={"a": a, "b": b}, steps=steps)
    failure = result["failure"]
    assert (hits(other), result["failedAtIndex"], failure["on"]) == (["count"], 1, "a")
    assert result["results"][failure["i"]]["on"] == "a"
    assert Path(failure["screenshot"]).exists()


async def test_scenarios_that_want_the_same_hosts_do_not_wait_for_each_other(agent, lab):
    (a, first), (b, second) = lab.phone("lab1"), lab.phone("lab2")
    steps = [{"on": ["x", "y"], **COUNT}]
    casts = {"x": a, "y": b}, {"x": b, "y": a}
    await asyncio.gather(*(agent.ok("run_scenario", devices=c, steps=steps) for c in casts))
    assert hits(first) == hits(second) == ["count"] * 2
