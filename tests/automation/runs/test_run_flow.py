"""What `run_flow` adds to Maestro's: names, evidence, profiles and the background."""

import json
from pathlib import Path
from xml.etree import ElementTree as ET

import pytest

from podium_actors.sandbox import Sandbox
from podium_actors.tools.dispatch import Call, dispatch
from tests.automation.runs.conftest import COUNT, trace_of, write_flows
from tests.harness import APP, environment, eventually, in_process

HEAD = f"appId: {APP}\n---\n"


async def test_a_saved_flow_runs_by_name_on_the_projects_device(android, project):
    steps = [{"type": "{{ word }}", "into": "id:search"}, {"expect": "{{ word }}s", "timeout": 0.2}]
    write_flows(project / "flows", search=steps)
    (project / "config.json").write_text(json.dumps({"device": {"serial": android.device.id}}))
    call = {"name": "search", "project": str(project)}
    assert (await android.server.ok("run_flow", dryRun=True, **call))["flows"][0]["native"]
    result, failed = await android.server.call("run_flow", env={"word": "walrus"}, **call)
    assert (failed, android.device.app.fields["search"]) == (True, "walrus")
    assert "search.json[1]" in result["error"]["message"]
    assert 'value="{{ word }}"' in result["snapshot"]
    assert "walrus" not in json.dumps(result) + Path(result["trace"]).read_text("utf-8")
    error = await android.error("run_flow", name="../config", project=str(project))
    assert "leaves its folder" in error["message"]


async def test_env_is_masked_in_the_trace_and_unknown_braces_stay_text(android):
    yaml = HEAD + '- tapOn:\n    id: search\n- inputText: "{{ x }} ${PIN}"\n'
    result = await android.ok("run_flow", yaml=yaml, env={"PIN": "918273"})
    assert android.device.app.fields["search"] == "{{ x }} 918273"
    assert "918273" not in Path(result["trace"]).read_text("utf-8")
    assert "{{ x }} {{ PIN }}" in Path(result["trace"]).read_text("utf-8")


async def test_env_is_masked_in_the_answer_but_for_output(android):
    script = "- evalScript: ${console.log(PIN); output.pin = PIN}\n"
    wait = "- extendedWaitUntil: {visible: 'x${PIN}', timeout: 0}"
    result, _ = await android.call("run_flow", yaml=HEAD + script + wait, env={"PIN": "918273"})
    assert (result.pop("output"), result["rawOutput"]) == ({"pin": "918273"}, "{{ PIN }}")
    assert "x{{ PIN }}" in result["error"]["message"]
    assert "918273" not in json.dumps(result)


async def test_a_picture_saved_under_a_variable_can_be_found(android, tmp_path):
    yaml = HEAD + "- takeScreenshot: ${OUT}/home"
    result = await android.ok("run_flow", yaml=yaml, env={"OUT": str(tmp_path)})
    assert Path(result["steps"][0]["path"]).samefile(tmp_path / "home.png")


async def test_a_file_of_steps_runs_beside_maestros(android, tmp_path):
    write_flows(tmp_path, main=[{"flow": "count"}, {"expect": "Taps: {{ n }}"}], count=[COUNT])
    (tmp_path / "more.yaml").write_text(HEAD + "- tapOn: Count")
    files = [str(tmp_path / name) for name in ("more.yaml", "main.json")]
    assert "No value was given for n" in (await android.error("run_flow", files=files))["message"]
    result = await android.ok("run_flow", files=files, env={"n": "2"})
    assert ([s["name"] for s in result["steps"]], android.hits) == (["more", "main"], ["count"] * 2)
    dry, _ = await android.call("run_flow", files=[*files, "none.json"], dryRun=True)
    assert ["error" in row for row in dry["flows"]] == [False, False, True]


async def test_a_suite_writes_junit_and_an_optional_step_is_no_failure(android, tmp_path):
    (tmp_path / "a.yaml").write_text(
        HEAD + "- assertTrue:\n    condition: ${false}\n    optional: true"
    )
    (tmp_path / "b.yaml").write_text(HEAD + "- tapOn: Count\n- assertTrue: ${false}")
    result, _ = await android.call("run_flow", dir=str(tmp_path), junit=str(tmp_path / "r.xml"))
    cases = ET.parse(result["junit"]).findall(".//testcase")
    assert [(c.get("name"), c.find("failure") is None) for c in cases] == [
        ("a", True),
        ("b", False),
    ]
    assert [track["status"] for track in trace_of(result)["tracks"]] == ["passed", "failed"]
    assert Path(result["screenshot"]).exists()


@pytest.mark.parametrize("kind", ["android", "simulators", "iphones"])
async def test_a_profile_is_in_the_result_and_the_trace(kind, tmp_path):
    with Sandbox(**{"android": 0, kind: 1}) as sandbox:
        phone = getattr(sandbox, kind)[0]
        steps = [{"action": "launch", "restart": True}, {"action": "waitMs", "ms": 2200}]
        write_flows(tmp_path / "flows", idle=steps)
        (tmp_path / "config.json").write_text(json.dumps({"app": {"bundle_id": APP}}))
        async with in_process(environment(sandbox.env, tmp_path / "state")) as server:
            call = {"name": "idle", "project": str(tmp_path), "profile": True}
            result = await server.on(phone).ok("run_flow", **call)
    metrics = result["profiling"]
    assert trace_of(result)["tracks"][0]["metrics"] == metrics
    if kind == "iphones":
        assert (metrics["sampleCount"], bool(metrics["warnings"])) == (0, True)
    else:
        assert metrics["peakMemoryMb"] == pytest.approx(96, abs=8)
        assert metrics["cpuUsagePercent"] > 0
        assert (metrics["launchTimeMs"] == 412) == (kind == "android")


def two_taps(tool, udid, pause_ms):
    pause = {"action": "waitMs", "ms": pause_ms}
    wait = (
        f"- extendedWaitUntil:\n    visible: Never\n    timeout: {pause_ms}\n    optional: true\n"
    )
    return {
        "run_steps": {"udid": udid, "steps": [COUNT, pause, COUNT]},
        "run_flow": {"udid": udid, "yaml": f"{HEAD}- tapOn: Count\n{wait}- tapOn: Count"},
        "run_matrix": {"udids": [udid], "steps": [COUNT, pause, COUNT]},
        "run_scenario": {
            "devices": {"a": udid},
            "steps": [{"on": "a", **step} for step in (COUNT, pause, COUNT)],
        },
    }[tool]


@pytest.mark.parametrize("tool", ["run_flow", "run_matrix", "run_scenario"])
async def test_a_green_report_does_not_outlive_a_run_that_never_ended(android, tool, tmp_path):
    server, udid, report = android.server, android.device.id, tmp_path / "junit.xml"

    def errors():
        return [error.get("type") for error in ET.parse(report).findall(".//error")]

    await server.ok(tool, junit=str(report), **two_taps(tool, udid, 1))
    assert errors() == []
    await server.call(tool, junit=str(report), **two_taps(tool, "nope", 1))
    assert errors() == ["DEVICE_NOT_FOUND"]
    await server.ok(tool, junit=str(report), **two_taps(tool, udid, 1))
    task, _ = await server.call(
        tool, junit=str(report), background=True, **two_taps(tool, udid, 25_000)
    )
    await eventually(lambda: len(android.hits) == 5)
    await server.ok("server_cleanup", action="cancel", taskId=task["taskId"])
    assert errors() == ["CANCELLED"]


@pytest.mark.parametrize("tool", ["run_steps", "run_flow", "run_matrix", "run_scenario"])
async def test_a_run_reports_progress_and_can_be_followed_and_cancelled(android, tool):
    server, udid, news = android.server, android.device.id, []
    await dispatch(Call(tool, two_taps(tool, udid, 1), news.append), server.services)
    assert len([line for line in news if "step " in line]) == 3

    task, _ = await server.call(tool, background=True, **two_taps(tool, udid, 1))
    status, _ = await server.call("task_status", taskId=task["taskId"], waitMs=30_000)
    assert (status["state"], status["result"]["ok"], len(android.hits)) == ("done", True, 4)

    task, _ = await server.call(tool, background=True, **two_taps(tool, udid, 25_000))
    await eventually(lambda: len(android.hits) == 5)
    await server.ok("server_cleanup", action="cancel", taskId=task["taskId"])
    status, _ = await server.call("task_status", taskId=task["taskId"], waitMs=30_000)
    await android.ok("tap_on", text="Toast")
    assert (status["state"], android.hits[5:]) == ("cancelled", ["toast"])
