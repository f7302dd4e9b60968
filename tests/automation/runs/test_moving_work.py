"""Which device a shared job ends up on."""

import asyncio

from podium_actors.automation.runs.jobs import LocalQueue
from podium_actors.sandbox import Sandbox
from tests.automation.runs.conftest import COUNT, hits, ids, trace_of
from tests.harness import environment, eventually, in_process

SLOW = {"networkSpeed": ["edge"]}  # which only an emulator can be


async def test_a_condition_goes_to_the_device_that_can_set_it(many, rack, monkeypatch):
    given_back, give_back = asyncio.Event(), LocalQueue.give_back
    monkeypatch.setattr(LocalQueue, "give_back", lambda *a: given_back.set() or give_back(*a))
    phone, emulator = rack.android[0], rack.add_android(emulator=True)
    emulator.show("home")
    await eventually(lambda: listed(many, emulator))
    # Busy, so that the phone is the first to take the job.
    hold = [COUNT, {"action": "waitMs", "ms": 30_000}]
    holding = asyncio.create_task(many.call("run_steps", udid=emulator.id, steps=hold))
    await eventually(lambda: hits(emulator))
    call = many.ok("run_matrix", udids=[phone.id, emulator.id], steps=[COUNT], axes=SLOW)
    running = asyncio.create_task(call)
    await asyncio.wait_for(given_back.wait(), 30)
    holding.cancel()
    result = await running
    assert [(r["udids"], r["movedFrom"]) for r in result["rows"]] == [([emulator.id], [phone.id])]
    assert (hits(phone), emulator.app.count, result.get("lost")) == ([], 2, None)


async def listed(server, device):
    return device.id in str(await server.ok("device_list"))


async def test_a_condition_that_no_device_can_set_fails(many, rack):
    result, _ = await many.call("run_matrix", udids=ids(rack), steps=[COUNT], axes=SLOW)
    assert (result["ok"], [row["code"] for row in result["rows"]]) == (False, ["UNSUPPORTED"])
    assert not any(map(hits, rack.android))


async def test_a_flow_that_has_lost_three_devices_gets_no_fourth(tmp_path):
    steps = [{"open": "demo://home"}, COUNT, {"wait": "Never", "timeout": 30}]
    with Sandbox(android=4) as sandbox:
        async with in_process(environment(sandbox.env, tmp_path / "state")) as server:
            call = server.call("run_matrix", udids=ids(sandbox), steps=steps, shard=True)
            running, left = asyncio.create_task(call), list(sandbox.android)
            for _ in range(3):
                victim = await eventually(lambda: next(filter(hits, left), None), 30)
                victim.unplug()
                left.remove(victim)
            result, _ = await running
        assert (result["failedCount"], len(result["lost"]), hits(left[0])) == (1, 3, [])
    assert [t["status"] for t in trace_of(result)["tracks"]] == ["moved", "moved", "failed"]
