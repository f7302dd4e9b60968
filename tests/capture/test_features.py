"""Feature specs on a phone alone. Those with a proxy are in test_end_to_end."""

import json
import re
from pathlib import Path

import pytest

from podium_actors.automation.capture.feature_text import data_of
from podium_actors.formats.traffic.exchange import iso
from podium_actors.settings import Settings
from podium_actors.tools.flows import features
from tests.harness import APP

HEAD = f"name: 1.10\nappBundleId: {APP}\ntraffic: none\nsettleMs: 0\n"
TYPED = "9.90 😀"


def test_a_text_stays_as_it_was_written_and_the_apps_json_is_typed():
    spec = data_of(
        "setup: [{flow: 2024, params: {A: 1.50, B: True}}]\n"
        "actions: [{type: {id: 7, text: 10.00}}, {wait: 5}]\n"
        "mocks: [{staticResponse: {status: 429, headers: {Retry-After: 30}, jsonBody: {id: 7}}}]\n",
        "a.yaml",
    )
    answer = {"status": 429, "headers": {"Retry-After": "30"}, "jsonBody": {"id": 7}}
    assert spec == {
        "setup": [{"flow": "2024", "params": {"A": "1.50", "B": "True"}}],
        "actions": [{"type": {"id": "7", "text": "10.00"}}, {"wait": 5}],
        "mocks": [{"staticResponse": answer}],
    }


@pytest.mark.parametrize(
    ("name", "encoding"), [("a.JSON", "utf-16"), ("a.YML", "utf-8-sig"), ("a.txt", "utf-8")]
)
async def test_a_spec_as_people_save_it(android, tmp_path, name, encoding):
    text = f"{HEAD}actions:\n- type: {{id: search, text: {TYPED}}}\n"
    if "YML" not in name:
        text = json.dumps(data_of(text, "a.yaml"), indent="\t")
    (tmp_path / name).write_text(text, encoding=encoding, newline="\r\n")
    assert (await android.ok("run_flow", files=[str(tmp_path / name)]))["name"] == "1.10"
    assert android.device.app.fields["search"] == TYPED


@pytest.mark.parametrize(
    ("key", "phase", "steps"),
    [
        ("setupTimeoutMs", "setup", "setup: [{flow: slow}]\nactions: [{tap: {text: Toast}}]"),
        ("actionTimeoutMs", "actions", "actions: [{wait: 45000}, {tap: {text: Toast}}]"),
    ],
)
async def test_a_phase_has_its_own_time_and_teardown_still_runs(
    android, tmp_path, key, phase, steps
):
    for name, step in (("slow", {"action": "waitMs", "ms": 30_000}), ("end", {"tap": "Count"})):
        (tmp_path / f"{name}.json").write_text(json.dumps({"steps": [step]}))
    spec = f"{HEAD}flowsDir: {tmp_path}\n{key}: 100\nteardown: [{{flow: end}}]\n{steps}\n"
    result, _ = await android.call("run_flow", yaml=spec)
    assert (result["error"]["code"], key in result["error"]["remediation"]) == ("TIMEOUT", True)
    assert [name for name, each in result["phases"].items() if not each["passed"]] == [phase]
    assert android.hits == ["count"]


async def test_the_manuals_spec_compiles(server, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "capture.md").read_text("utf-8")
    for name in ("open", "close"):
        (tmp_path / f"{name}.yaml").write_text(f"appId: {APP}\n---\n- launchApp\n")
    spec = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1] + f"flowsDir: {tmp_path}\n"
    await server.ok("run_flow", yaml=spec, env={"secret": "sesame"}, dryRun=True)


def test_mobile_automators_variables_are_other_names_of_ours():
    theirs = {"MCA_TASK_TTL_MS": "5", "MCA_TASK_MAX_RETAINED": "6"}
    settings = Settings.load({**theirs, "PODIUM_TASK_MAX_RETAINED": "7"})
    assert (settings.task_ttl_ms, settings.task_max_retained) == (5, 7)


async def test_an_index_counts_actions_however_many_steps_each_has(android, tmp_path, monkeypatch):
    anchors, judge = [], features.judge_live

    async def noting(checks, session, deadline):
        anchors.extend(iso(check.after_action.value) for check in checks)
        anchors.append(iso(session.recording.interactions[2].at))
        return await judge(checks, session, deadline)

    monkeypatch.setattr(features, "judge_live", noting)
    (tmp_path / "two.json").write_text(json.dumps({"steps": [{"tap": "Count"}] * 2}))
    spec = (
        f"{HEAD}flowsDir: {tmp_path}\n"
        "actions: [{action: flow, name: two}, {tap: {id: count}}]\n"
        "assertions: [{type: deduplication, afterAction: {kind: index, value: 1}}]\n"
    )
    assert (await android.error("run_flow", yaml=spec))["code"] == "UNVERIFIABLE"
    assert (android.hits, anchors[0]) == (["count"] * 3, anchors[1])
