"""What the answer of a batch or a long flow spends its room on."""

import json
import subprocess

import pytest

from tests.automation.runs.conftest import trace_of
from tests.harness import APP, SERVER, eventually


@pytest.mark.parametrize("last", ["true", "false"])
async def test_a_long_flow_shows_what_failed_and_pages_the_rest(android, server, last):
    commands = ["- assertTrue: ${true}"] * 300 + [f"- assertTrue: ${{{last}}}"]
    answer, failed = await android.call("run_flow", yaml="\n".join(["appId: a", "---", *commands]))
    assert failed == (last == "false")
    assert [(row["i"], row["passed"]) for row in answer["steps"]] == [(300, False)] * failed
    assert len(json.dumps(answer)) < 3000
    rows = []
    while "nextCursor" in answer:
        answer, _ = await server.call("run_flow", cursor=answer["nextCursor"])
        rows += answer["steps"]
    assert [row["passed"] for row in rows] == [True] * 300 + [not failed]


async def test_a_step_reports_the_state_of_an_app(android):
    steps = [{"app": "state"}, {"app": "terminate"}, {"app": "state"}]
    steps.append({"action": "appState", "bundleId": "no.such.app"})
    results = (await android.ok("run_steps", steps=steps, bundleId=APP))["results"]
    states = [(r["installed"], r["running"]) for r in results if r["action"] == "appState"]
    assert states == [(True, True), (True, False), (False, False)]


async def test_only_the_failed_step_has_log_lines_and_they_are_masked(android):
    android.device.log("no stock for hats-77", "E")
    steps = [{"tap": "id:count"}, {"wait": "{{ item }}", "timeout": 0}]
    answer, _ = await android.call("run_steps", steps=steps, env={"item": "hats-77"})
    passed, failed = answer["results"]
    assert "logs" not in passed
    assert failed["logs"][-1].endswith("no stock for {{ item }}")


@pytest.mark.parametrize("project", [{}, {"env": {}}], ids=["plain", "written"])
async def test_logs_gives_each_step_its_own_lines_once_they_are_collected(android, project):
    steps = [{"action": "tapText", "id": "count"}, *[{"action": "waitMs", "ms": 100}] * 30]
    refusal = await android.error("run_steps", steps=steps, logs=True, **project)
    assert ("device_logs" in refusal["remediation"], android.hits) == (True, [])

    async def has_begun():
        return (await android.ok("device_logs"))["lines"]

    await android.ok("device_logs", action="start")
    android.device.chatter(200)
    await eventually(has_begun)
    results = (await android.ok("run_steps", steps=steps, logs=True, **project))["results"]
    lines = [line for result in results for line in result.get("logs", ())]
    assert sum("logs" in result for result in results) > 1
    assert len(set(lines)) == len(lines)
    assert len("".join(lines)) <= 3000
    assert any(result.get("moreLogs") for result in results)


def test_the_command_line_prints_each_step_of_a_long_flow_once(env, tmp_path):
    commands = ["- assertTrue: ${true}"] * 300 + ["- assertTrue: ${false}"]
    (flow := tmp_path / "long.yaml").write_text("\n".join(["appId: a", "---", *commands]))
    command = [*SERVER, "flow", "run", str(flow), "--json", "--no-daemon"]
    printed = subprocess.run(command, env=env, capture_output=True, check=False).stdout
    assert [row["passed"] for row in json.loads(printed)["steps"]] == [True] * 300 + [False]


@pytest.mark.parametrize("written", [{}, {"env": {}}], ids=["plain", "written"])
async def test_the_longest_batch_keeps_a_row_for_each_step_within_10_kb(android, written):
    steps = [{"action": "assertVisible", "text": "Count"}] * 200
    answer = await android.ok("run_steps", steps=steps, **written)
    assert len(json.dumps(answer, separators=(",", ":"))) < 10_000
    assert [(row["i"], row["ok"]) for row in answer["results"]] == [(i, True) for i in range(200)]
    assert "via" in answer["results"][-1]
    assert [event["via"] for event in trace_of(answer)["tracks"][0]["events"]] == [
        "native-a11y"
    ] * 200


async def test_failures_come_first_where_rows_do_not_fit(android):
    there, absent = ({"target": text, "timeoutMs": 0} for text in ("Count", "Cuont"))
    steps = [{"action": "assertVisible", **(absent if i % 5 == 1 else there)} for i in range(150)]
    for tool in ("run_steps", "run_intent"):
        answer, _ = await android.call(tool, steps=steps, stopOnError=False)
        failed = [row for row in answer["results"] if not row["ok"]]
        assert [row["i"] for row in failed] == list(range(1, 150, 5))
        assert "Cuont" in failed[0]["error"]
        assert len(json.dumps(answer, separators=(",", ":"))) < 10_000
