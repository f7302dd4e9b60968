import asyncio
import json
from pathlib import Path
from xml.etree import ElementTree as ET

import pytest

from podium_actors.sandbox import Sandbox
from tests.automation.runs.conftest import COUNT, hits, ids, trace_of, write_flows
from tests.harness import APP, environment, eventually, in_process

SEES_ONE = {"action": "assertVisible", "text": "Taps: 1", "timeoutMs": 300}
AT_HOME = {"action": "assertVisible", "text": "Welcome"}


async def test_devices_that_end_alike_share_a_row(many, rack):
    result = await many.ok("run_matrix", udids=ids(rack), steps=[COUNT, AT_HOME])
    assert [phone.app.count for phone in rack.android] == [1, 1, 1]
    assert (result["passedCount"], result["failedCount"], result["identical"]) == (3, 0, True)
    assert [(row["udids"], row["result"]) for row in result["rows"]] == [(ids(rack), "passed")]


async def test_the_same_screen_on_android_and_ios_is_no_difference(tmp_path):
    with Sandbox(android=1, simulators=1) as sandbox:
        phones = [*sandbox.android, *sandbox.simulators]
        for phone in phones:
            phone.show("home")
        async with in_process(environment(sandbox.env, tmp_path)) as server:
            udids = [phone.id for phone in phones]
            result = await server.ok("run_matrix", udids=udids, steps=[COUNT, AT_HOME])
    assert [row["udids"] for row in result["rows"]] == [udids], result["rows"]


async def test_a_device_that_passes_on_another_screen_stands_out(many, rack):
    await many.ok("tap_on", udid=ids(rack)[1], text="Count")
    result = await many.ok("run_matrix", udids=ids(rack), steps=[COUNT])
    usual, odd = result["rows"]
    assert (usual["udids"], odd["udids"]) == ([ids(rack)[0], ids(rack)[2]], [ids(rack)[1]])
    assert (odd["shows"], odd["lacks"], result["identical"]) == (["Taps: 2"], ["Taps: 1"], False)


async def test_a_failure_has_its_step_candidates_evidence_and_junit(many, rack, tmp_path):
    await many.ok("tap_on", udid=ids(rack)[2], text="Count")
    report = tmp_path / "out" / "junit.xml"
    result, _ = await many.call(
        "run_matrix", udids=ids(rack), steps=[COUNT, SEES_ONE, COUNT], junit=str(report)
    )
    assert [phone.app.count for phone in rack.android] == [2, 2, 2]
    assert (result["status"], result["passedCount"], result["failedCount"]) == ("failed", 2, 1)
    row = result["rows"][1]
    assert (row["udids"], row["i"], row["code"]) == ([ids(rack)[2]], 1, "ASSERTION_FAILED")
    assert row["candidates"][0]["label"] == "Taps: 2"
    assert Path(row["screenshot"]).read_bytes().startswith(b"\x89PNG")

    trace = trace_of(result)
    assert (trace["version"], trace["status"]) == (1, "failed")
    track = next(track for track in trace["tracks"] if track["udid"] == ids(rack)[2])
    kinds = [event["type"] for event in track["events"]]
    assert sorted(kinds) == ["logs", "screen", "screenshot", "step", "step"]
    failed = track["events"][1]
    assert failed["durationMs"] >= 300
    assert "Taps: 2" in [row[2] for row in trace["screens"][failed["screen"]]["elements"]]

    suites = ET.parse(report).getroot()
    assert (suites.get("tests"), suites.get("failures"), suites.get("errors")) == ("3", "1", "0")
    failure = suites.find(f"testsuite[@name='{ids(rack)[2]}']/testcase/failure")
    assert failure.get("type") == "ASSERTION_FAILED"


async def test_an_unknown_device_fails_its_row_and_no_other(many, rack):
    result, _ = await many.call("run_matrix", udids=[ids(rack)[0], "nope"], steps=[COUNT, AT_HOME])
    assert (result["ok"], result["passedCount"], result["notRun"]) == (False, 1, 1)
    assert (result["rows"][1]["udids"], result["rows"][1]["code"]) == (["nope"], "DEVICE_NOT_FOUND")


def suite(project, size, pause_ms=50):
    names = [f"flow{n}" for n in range(size)]
    steps = [COUNT, {"action": "waitMs", "ms": pause_ms}, AT_HOME]
    write_flows(project / "flows", **dict.fromkeys(names, steps))
    return {"flows": names, "project": str(project), "shard": True}


async def test_a_suite_is_shared_and_each_flow_runs_once(many, rack, project):
    result = await many.ok("run_matrix", udids=ids(rack), **suite(project, 9, 200))
    counts = [phone.app.count for phone in rack.android]
    assert (sum(counts), result["passedCount"]) == (9, 9)
    assert counts == [sum(row["udids"] == [udid] for row in result["rows"]) for udid in ids(rack)]
    assert sorted(counts)[1] > 0


@pytest.mark.parametrize("fault", ["unplug", "hang"])
async def test_a_lost_devices_work_goes_to_another(rack, project, tmp_path, fault):
    victim, report = rack.android[0], tmp_path / "junit.xml"
    env = environment(rack.env, tmp_path / "state", PODIUM_TIMEOUT_MS="3000")
    async with in_process(env) as server:
        await asyncio.gather(*(server.ok("inspect_screen", udid=udid) for udid in ids(rack)))
        call = server.ok("run_matrix", udids=ids(rack), junit=str(report), **suite(project, 4, 700))
        running = asyncio.create_task(call)
        await eventually(lambda: hits(victim))
        getattr(victim, fault)()
        result = await running
    assert (result["passedCount"], list(result["lost"])) == (4, [victim.id])
    assert sum(phone.app.count for phone in rack.android[1:]) == 4
    assert [row["movedFrom"] for row in result["rows"] if "movedFrom" in row] == [[victim.id]]
    assert [t["udid"] for t in trace_of(result)["tracks"] if t["status"] == "moved"] == [victim.id]
    assert ET.parse(report).getroot().get("tests") == "4"


async def test_work_that_no_device_was_left_for_does_not_pass(many, rack, project, tmp_path):
    report = tmp_path / "junit.xml"
    call = many.call("run_matrix", udids=ids(rack)[:1], junit=str(report), **suite(project, 3, 500))
    running = asyncio.create_task(call)
    await eventually(lambda: hits(rack.android[0]))
    rack.android[0].unplug()
    result, _ = await running
    assert (result["ok"], result["passedCount"], result["failedCount"], result["notRun"]) == (
        False,
        0,
        1,
        2,
    )
    suites = ET.parse(report).getroot()
    assert int(suites.get("errors")) + int(suites.get("failures")) == 3


async def test_a_busy_device_does_not_hold_up_a_suite(many, rack, project):
    hold = [COUNT, {"action": "waitMs", "ms": 30_000}]
    holding = asyncio.create_task(many.call("run_steps", udid=ids(rack)[0], steps=hold))
    await eventually(lambda: hits(rack.android[0]))
    result = await many.ok("run_matrix", udids=ids(rack)[:2], **suite(project, 2))
    assert not holding.done()
    assert (result["passedCount"], rack.android[1].app.count) == (2, 2)
    holding.cancel()


async def test_a_cancelled_matrix_sends_no_further_touch_and_leaves_a_trace(many, rack, tmp_path):
    steps = [COUNT, {"action": "waitMs", "ms": 20_000}, COUNT]
    running = asyncio.create_task(many.call("run_matrix", udids=ids(rack), steps=steps))
    await eventually(lambda: all(map(hits, rack.android)))
    await many.ok("server_cleanup", action="all")
    assert (await running)[0]["error"]["code"] == "CANCELLED"
    (path,) = await eventually(lambda: list((tmp_path / "state" / "runs").glob("*/trace.json")))
    assert json.loads(path.read_bytes())["status"] == "cancelled"
    assert [phone.app.count for phone in rack.android] == [1, 1, 1]


async def test_running_out_of_time_still_gives_the_table(many, rack):
    steps = [{"action": "waitMs", "ms": 20_000}, COUNT]
    result, _ = await many.call("run_matrix", udids=ids(rack), steps=steps, timeoutMs=1500)
    assert (result["passedCount"], {row["code"] for row in result["rows"]}) == (0, {"TIMEOUT"})
    assert not any(map(hits, rack.android))


async def test_a_long_table_comes_in_pages_with_its_failures_first(many, rack, project):
    flows = {f"{'long' * 40}{n}": [{"action": "waitMs", "ms": 0}] for n in range(60)}
    write_flows(project / "flows", **flows, bad=[SEES_ONE])
    arguments = {"udids": ids(rack), "project": str(project), "shard": True}
    first, _ = await many.call("run_matrix", flows=[*flows, "bad"], **arguments)
    rest, _ = await many.call("run_matrix", udids=ids(rack), cursor=first["nextCursor"])
    assert len(json.dumps(first, separators=(",", ":"))) < 10_000
    assert (first["rows"][0]["flow"], len(first["rows"] + rest["rows"])) == ("bad", 61)


async def test_a_maestro_workspace_keeps_its_order_on_one_device(many, rack, tmp_path):
    for name, taps in (("a", 2), ("b", 1)):
        flow = f'appId: {APP}\n---\n- tapOn: Count\n- assertVisible: "Taps: {taps}"\n'
        (tmp_path / f"{name}.yaml").write_text(flow)
    (tmp_path / "config.yaml").write_text("executionOrder:\n  flowsOrder: [b, a]\n")
    await many.ok("run_matrix", udids=ids(rack), dir=str(tmp_path), shard=True)
    assert sorted(phone.app.count for phone in rack.android) == [0, 0, 2]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({}, "exactly one of"),
        ({"steps": [COUNT], "flows": ["a"]}, "exactly one of"),
        ({"steps": [COUNT], "udids": ["a", "android:a"]}, "twice"),
        ({"steps": [COUNT, {"action": "type"}]}, "steps[1]: text is required"),
        ({"flows": ["../a"]}, "leaves its folder"),
        ({"steps": [COUNT], "axes": {"apearance": ["dark"]}}, "apearance is not known"),
        ({"steps": [COUNT], "axes": {"appearance": ["dark", "dim"]}}, "appearance should be"),
        ({"steps": [COUNT], "axes": {"appearance": "dark"}}, "is a list"),
        ({"steps": [COUNT], "axes": {str(n): [1] * 99 for n in range(20)}}, "at most 2000"),
    ],
)
async def test_a_mistake_is_told_before_any_device_is_asked(server, sandbox, arguments, words):
    error = await server.error("run_matrix", **{"udids": ids(sandbox), **arguments})
    assert words in error["message"]
    assert sandbox.adb_requests == []
