"""A project's device and app stand in for those that a call leaves out."""

import json

import pytest

from tests.automation.runs.conftest import COUNT, hits, ids, write_flows
from tests.harness import APP, environment, eventually, in_process


@pytest.fixture
def on_the_second(project, rack):
    config = {"device": {"serial": ids(rack)[1]}, "app": {"package": APP}}
    (project / "config.json").write_text(json.dumps(config))
    return str(project)


async def test_every_tool_takes_the_projects_device_and_app(rack, on_the_second, tmp_path):
    env = environment(rack.env, tmp_path / "state", DEVICETOOLS_PROJECT=on_the_second)
    async with in_process(env) as server:
        await server.ok("tap_on", text="Count")
        await server.ok("app_terminate")
        assert [phone.foreground == APP for phone in rack.android] == [True, False, True]
        await server.ok("app_launch")
        assert "bundleId is required" in (await server.error("app_uninstall"))["message"]
        required = {t["name"]: t["inputSchema"].get("required") for t in server.services.listing()}
    assert (list(map(hits, rack.android)), rack.android[1].foreground) == ([[], ["count"], []], APP)
    assert (required["app_launch"], required["app_uninstall"]) == ([], ["bundleId"])


async def test_a_named_project_beats_android_serial(rack, project, on_the_second, tmp_path):
    write_flows(project / "flows", count=[COUNT])
    settings = {"ANDROID_SERIAL": ids(rack)[0], "DEVICETOOLS_PROJECT": on_the_second}
    async with in_process(environment(rack.env, tmp_path / "state", **settings)) as server:
        await server.ok("run_flow", name="count", project=on_the_second)
        await server.ok("run_steps", steps=[COUNT], project=on_the_second)
        await server.ok("run_flow", name="count")
    assert [phone.app.count for phone in rack.android] == [1, 2, 0]


@pytest.mark.parametrize("tool", ["run_matrix", "run_scenario"])
async def test_cancelling_by_device_finds_a_run_on_several(many, rack, tool):
    a, b, idle = ids(rack)
    steps = [COUNT, {"action": "waitMs", "ms": 30_000}, COUNT]
    cast = {"devices": {"a": a, "b": b}, "steps": [{"on": ["a", "b"], **s} for s in steps]}
    call = cast if tool == "run_scenario" else {"udids": [a, b], "steps": steps}
    task, _ = await many.call(tool, background=True, **call)
    await eventually(lambda: all(map(hits, rack.android[:2])))
    assert (await many.ok("server_status", udid=b))["callCount"] == 1
    assert (await many.ok("server_cleanup", action="cancel", udid=idle))["cancelled"] == []
    await many.ok("server_cleanup", action="cancel", udid=f"android:{b}")
    status, _ = await many.call("task_status", taskId=task["taskId"], waitMs=30_000)
    assert (status["state"], list(map(hits, rack.android))) == ("cancelled", [["count"]] * 2 + [[]])


async def test_a_step_with_no_app_says_where_one_may_come_from(android):
    error = await android.error("run_steps", steps=[{"app": "restart"}])
    assert "app.package" in error["message"]
