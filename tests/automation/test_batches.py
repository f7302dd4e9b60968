import asyncio
from pathlib import Path

from podium_actors.sandbox import Delays
from tests.harness import eventually

COUNT = {"action": "tapText", "text": "Count"}
MISSING = {"action": "assertVisible", "text": "Nowhere", "timeoutMs": 0}


async def test_every_kind_of_step(android):
    x, y = android.device.bounds("count").centre
    steps = [
        {"action": "tap", "x": x, "y": y},
        {"action": "waitFor", "text": "Taps: 1"},
        {"action": "tapText", "id": "search"},
        {"action": "type", "text": "shoes"},
        {"action": "key", "key": "backspace"},
        {"action": "key", "key": "hide"},
        {"action": "waitMs", "ms": 1},
        {"action": "swipe"},
        {"action": "assertVisible", "text": "shoe"},
        {"action": "assertNotVisible", "text": "shoes"},
        {"action": "screenshot"},
    ]
    done = await android.ok("run_steps", steps=steps)
    assert (done["total"], done["ran"], done["backend"]) == (11, 11, "uiautomator2")
    assert done["results"][0]["at"] == {"x": round(x), "y": round(y)}
    assert Path(done["results"][-1]["path"]).stat().st_size == done["results"][-1]["byteSize"]
    assert (android.hits, len(android.device.journal.swipes)) == (["count", "search"], 1)


async def test_a_failed_batch_is_a_result_and_stops_unless_told_otherwise(android):
    for stop_on_error, ran, count in ((True, 2, 1), (False, 3, 3)):
        result, is_error = await android.call(
            "run_steps", steps=[COUNT, MISSING, COUNT], stopOnError=stop_on_error
        )
        assert (is_error, result["status"], result["ok"]) == (False, "failed", False)
        assert (result["failedAtIndex"], result["ran"]) == (1, ran)
        assert android.device.app.count == count


async def test_a_bad_step_is_refused_before_the_first_runs(android):
    error = await android.error("run_steps", steps=[COUNT, {"action": "tapText"}, {"action": "x"}])
    assert "steps[1]" in error["message"]
    assert "steps[2] needs an action, one of" in error["message"]
    assert android.hits == []


async def test_batches_never_interleave_and_reads_do_not_wait_for_them(android):
    android.device.delays = Delays(touch=0.02)
    toast = {"action": "tapText", "text": "Toast"}
    pause = {"action": "waitMs", "ms": 1000}
    first = asyncio.create_task(android.ok("run_steps", steps=[COUNT, pause, COUNT, COUNT]))
    await eventually(lambda: android.hits)
    second = asyncio.create_task(android.ok("run_steps", steps=[toast] * 2))
    await android.ok("assert_text", text="Taps: 1")
    await asyncio.gather(first, second)
    assert android.hits == ["count"] * 3 + ["toast"] * 2


async def test_a_wait_for_the_turn_ends_as_busy_and_names_the_holder(android):
    steps = [COUNT, {"action": "waitMs", "ms": 30_000}, COUNT]
    batch = asyncio.create_task(android.error("run_steps", steps=steps))
    await eventually(lambda: android.hits)
    error = await android.error("tap_on", text="Toast", timeoutMs=50)
    assert (error["code"], error["retryable"]) == ("BUSY", True)
    (call,) = (await android.server.ok("server_status"))["calls"]
    assert f"run_steps (call {call['callId']})" in error["message"]
    await android.server.ok("server_cleanup", action="cancel", callId=call["callId"])
    assert (await batch)["code"] == "CANCELLED"
    await android.ok("tap_on", text="Toast")
    assert android.hits == ["count", "toast"]


async def test_a_restart_revokes_the_turn(android):
    steps = [COUNT, {"action": "waitMs", "ms": 1000}, {"action": "tap", "x": 5, "y": 500}, COUNT]
    batch = asyncio.create_task(android.call("run_steps", steps=steps, stopOnError=False))
    await eventually(lambda: android.hits)
    await asyncio.sleep(0.1)
    await android.ok("server_cleanup", action="restart")
    result, _ = await batch
    assert (result["results"][-1]["code"], android.hits) == ("TURN_LOST", ["count"])
    await android.ok("tap_on", text="Count")


async def test_two_servers_on_one_host_take_turns(android, serve):
    other = (await serve()).on(android.device)
    steps = [COUNT, {"action": "waitMs", "ms": 2500}, COUNT]
    batch = asyncio.create_task(android.ok("run_steps", steps=steps))
    await eventually(lambda: android.hits)
    busy = await other.error("tap_on", text="Toast", timeoutMs=1)
    assert "another podium-actors server" in busy["message"]
    await asyncio.gather(batch, other.ok("tap_on", text="Toast"))
    assert android.hits == ["count", "count", "toast"]
    await other.ok("server_cleanup", action="restart")
    assert android.device.ui_server_running, "a UI server that was only adopted must be left alone"
