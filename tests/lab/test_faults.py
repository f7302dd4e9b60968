import asyncio
from collections import Counter

import pytest

from podium_actors.sandbox import Delays
from tests.automation.runs.conftest import COUNT, hits, trace_of, write_flows
from tests.harness import eventually, over_stdio
from tests.lab.rig import Rig, hurried, listed

PAUSE = {"action": "waitMs", "ms": 1500}


@pytest.fixture(scope="module")
def shared_small(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("small")) as rig:
        rig.start_nats()
        rig.start_worker("lab1").said("has joined")
        yield rig


@pytest.fixture
def small(shared_small):
    """A lab that the test may disturb, if it mends it."""
    _, phone = shared_small.phone("lab1")
    phone.delays = Delays()
    phone.journal.touches.clear()
    return shared_small


async def is_listed(server, udid):
    return udid in await listed(server)


async def test_a_killed_workers_flows_run_elsewhere_and_are_reported_once(rig, serve, tmp_path):
    rig.start_nats()
    doomed, _ = rig.start_worker("lab1"), rig.start_worker("lab2")
    rig.ready()
    (gone, dying), (left, survivor) = rig.phone("lab1"), rig.phone("lab2")
    agent, names = await serve(PODIUM_NATS_URL=rig.url), ["a", "b", "c", "d"]
    write_flows(tmp_path / "flows", **{name: {"steps": [COUNT, PAUSE, COUNT]} for name in names})
    suite = {"flows": names, "dir": str(tmp_path / "flows"), "shard": True}
    run = asyncio.create_task(agent.ok("run_matrix", udids=[gone, left], **suite))
    await eventually(lambda: hits(dying), 60)
    doomed.kill()

    async def has_left():
        return not await is_listed(agent, gone)

    await eventually(has_left, 10)
    result = await run
    assert Counter(row["flow"] for row in result["rows"]) == Counter(names)
    assert (len(hits(dying)), len(hits(survivor)), list(result["lost"])) == (1, 8, [gone])
    assert [row["movedFrom"] for row in result["rows"] if "movedFrom" in row] == [[gone]]
    assert Counter(t["status"] for t in trace_of(result)["tracks"]) == {"passed": 4, "moved": 1}
    await asyncio.to_thread(rig.start_worker("lab1").said, "has joined")
    await agent.ok("tap_on", udid=gone, text="Count")


async def test_a_restart_of_nats_repeats_no_tap_and_loses_no_answer(small, serve):
    (udid, phone), agent = small.phone("lab1"), await serve(PODIUM_NATS_URL=small.url)
    phone.delays = Delays(touch=0.5)
    steps = [COUNT, {"action": "waitMs", "ms": 300}, COUNT]
    batch = asyncio.create_task(agent.ok("run_steps", udid=udid, steps=steps))
    await eventually(lambda: hits(phone), 30)
    small.nats.kill()
    await eventually(lambda: len(hits(phone)) == 2)
    assert (await agent.error("tap_on", udid=udid, text="Count"))["code"] == "LINK_LOST"
    await asyncio.to_thread(small.start_nats, store="empty")
    assert (await batch)["ran"] == 3
    await eventually(lambda: is_listed(agent, udid), 30)
    await agent.ok("tap_on", udid=udid, text="Count")
    assert len(hits(phone)) == 3


async def test_a_tap_that_was_held_up_past_its_deadline_is_dropped(small, serve):
    udid, phone = small.phone("lab1")
    agent = await serve(PODIUM_NATS_URL=small.url)
    await agent.ok("tap_on", udid=udid, text="Count")

    async def dropped_by_the_worker(frozen):
        """On a busy machine its caller may give it up first. It must not land even then."""
        call = await hurried(agent, 0.5, "tap_on", udid=udid, x=5, y=300)
        frozen.freeze()
        try:
            tap = asyncio.create_task(call())
            await asyncio.sleep(0)  # its deadline starts here
            await asyncio.sleep(0.6)  # past it, and before its caller would cancel it
        finally:
            frozen.thaw()
        return "after its deadline" in (await tap)["message"]

    await eventually(lambda: dropped_by_the_worker(small.nats), 30)
    await eventually(lambda: dropped_by_the_worker(small.workers["lab1"]), 30)
    await agent.ok("tap_on", udid=udid, text="Count")
    assert hits(phone) == ["count"] * 2


async def test_a_dead_callers_turn_is_given_up(lab, agent, env):
    udid, phone = lab.phone("lab1")
    steps = [COUNT, {"action": "waitMs", "ms": 30_000}, COUNT]
    async with over_stdio({**env, "PODIUM_NATS_URL": lab.url}) as doomed:
        await doomed.ok("run_steps", udid=udid, steps=steps, background=True)
        await eventually(lambda: hits(phone), 30)
        doomed.process.kill()
    await agent.ok("tap_on", udid=udid, x=5, y=300)
    assert hits(phone).count("count") == 1


async def test_a_second_worker_of_a_name_is_refused(rig, lab, agent):
    second = rig.start_worker("lab1", PODIUM_NATS_URL=lab.url)
    await asyncio.to_thread(second.said, "Another worker is named lab1")
    assert second.process.wait() == 2
    await agent.ok("tap_on", udid=lab.phone("lab1")[0], text="Count")
    assert hits(rig.phone("lab1")[1]) == []


async def test_another_version_is_named_and_not_used(rig, lab, agent, sandbox):
    older = "import podium_actors.version as v; v.__version__ = '0.0.0'; import podium_actors.frontends.cli as c; c.main()"  # noqa: E501
    worker = rig.start_worker("old", python=("-c", older), PODIUM_NATS_URL=lab.url)
    await asyncio.to_thread(worker.said, "has joined")
    udid, phone = rig.phone("old")
    assert "runs podium-actors 0.0.0" in (await agent.ok("device_list"))["errors"]["old/"]
    assert (await agent.error("tap_on", udid=udid, text="Count"))["code"] == "UNSUPPORTED"
    await agent.ok("tap_on", udid=sandbox.android[0].id, text="Count")
    worker.process.terminate()
    assert (await asyncio.to_thread(worker.process.wait), hits(phone)) == (0, [])
    assert "old/" not in (await agent.ok("device_list")).get("errors", {})


async def test_an_unreachable_server_leaves_local_devices_working(rig, serve, sandbox):
    url = rig.url.replace("//", "//me:hunter2@")
    worker, agent = rig.start_worker("lab1", PODIUM_NATS_URL=url), await serve(PODIUM_NATS_URL=url)
    found = await agent.ok("device_list")
    assert f"cannot be reached through {rig.url}" in found["errors"]["lab"]
    assert (await agent.error("screen_size", udid="lab1/x"))["code"] == "LINK_LOST"
    await agent.ok("screen_size", udid=found["android"]["devices"][0]["udid"])
    await asyncio.to_thread(worker.said, "cannot be reached")
    assert (worker.process.wait(), len(sandbox.android)) == (2, len(found["android"]["devices"]))
    assert "hunter2" not in str(found) + worker.log.read_text()
