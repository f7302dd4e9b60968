import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from podium_actors.errors import PodiumError
from podium_actors.frontends.api.asynchronous import AsyncPodium
from podium_actors.frontends.api.blocking import Podium
from podium_actors.frontends.outcomes import CallFailedError
from tests.command_line.shell import hits
from tests.harness import APP, eventually


@pytest.fixture(autouse=True)
def _only_the_sandbox(env, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with mock.patch.dict(os.environ, env, clear=True):
        yield


async def test_an_empty_id_or_a_negative_count_chooses_no_device():
    with pytest.raises(PodiumError, match="negative"):
        AsyncPodium(sandbox=-1)
    async with AsyncPodium() as podium:
        with pytest.raises(PodiumError, match="empty"):
            await podium.device("")


@pytest.mark.parametrize(
    "given",
    [
        {"sandbox": 513},
        {"sandbox_ios": 513},
        {"sandbox": 1.5},
        {"sandbox": "2"},
        {"environ": {"PODIUM_SANDBOX": "513"}},
        {"environ": {"PODIUM_SANDBOX_IOS": "yes"}},
    ],
)
def test_a_wrong_number_of_stand_ins_is_refused(given):
    with pytest.raises(PodiumError) as refused:
        Podium(**given)
    assert refused.value.remediation == "Give a number from 1 to 512."


def test_the_variable_of_the_command_line_hides_the_real_devices_here_too(sandbox, monkeypatch):
    monkeypatch.setenv("PODIUM_SANDBOX", "1")
    with Podium() as podium:
        assert podium.device().tap("Email")["ok"]
    assert sandbox.android[0].journal.touches == []


def test_the_only_device_is_driven_without_asyncio(sandbox, tmp_path):
    phone = sandbox.android[0]
    with Podium() as podium:
        device = podium.device()
        assert "[2] input: Email" in device.snapshot().text
        device.type("设置", into=2)
        assert phone.app.fields["email"] == "设置"
        device.press("hide")
        phone.show("home")
        phone.journal.touches.clear()
        assert "Taps: 1" in device.tap("Count", snapshot=True).text
        at = device.tap("Count", expect="Taps: 2")["tappedAt"]
        device.tap((at["x"], at["y"]))
        device.wait_for("Taps: 3", timeout=20)
        device.wait_until_gone("Taps: 2")
        device.run(({"tap": "{{ what }}"},), what="Count")
        assert hits(phone) == ["count"] * 4
        device.screenshot(tmp_path / "a.png")
        assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
        device.terminate(APP)
        assert phone.foreground != APP
    assert not phone.ui_server_running
    with pytest.raises(PodiumError, match="not running"):
        device.tap("Count")


def test_a_refusal_and_a_batch_that_did_not_pass_both_raise(sandbox):
    sandbox.android[0].show("home")
    with Podium() as podium:
        with pytest.raises(CallFailedError) as refused:
            podium.device().tap("Countt", timeout=0.2)
        with pytest.raises(CallFailedError, match="ASSERTION_FAILED") as failed:
            podium.call("run_steps", steps=[{"tap": "Count"}, {"wait": "Absent", "timeout": 0.2}])
    assert (refused.value.code, refused.value.candidates[0]["label"]) == ("NOT_FOUND", "Count")
    assert failed.value.result["failedAtIndex"] == 1


def test_threads_drive_several_devices_and_none_is_guessed(sandbox):
    sandbox.add_android()
    for phone in sandbox.android:
        phone.show("home")
    with Podium() as podium, ThreadPoolExecutor() as pool:
        with pytest.raises(PodiumError, match="2 devices are ready"):
            podium.device()
        list(pool.map(lambda device: device.tap("Count"), podium.devices()))
        podium.call("run_matrix", udids=podium.devices(), steps=[{"tap": "Count"}])
    assert [hits(phone) for phone in sandbox.android] == [["count"] * 2] * 2


async def test_a_cancelled_task_ends_its_call_and_a_projects_flow_runs(sandbox, tmp_path):
    phone = sandbox.android[0]
    phone.show("home")
    (tmp_path / "shop" / "flows").mkdir(parents=True)
    (tmp_path / "shop" / "flows" / "press.json").write_text('[{"tap": "{{ name }}"}]')
    async with AsyncPodium(project="shop") as podium:
        device = await podium.device()
        steps = [{"tap": "Count"}, {"wait": "Absent", "timeout": 100}, {"tap": "Form"}]
        running = asyncio.create_task(device.run(steps))
        await eventually(lambda: hits(phone))
        running.cancel()
        await device.flow("press", name="Count")
    assert hits(phone) == ["count", "count"]


def test_bad_settings_are_raised_at_the_start():
    with pytest.raises(PodiumError, match="PODIUM_TIMEOUT_MS"):
        Podium(environ={"PODIUM_TIMEOUT_MS": "soon"}).__enter__()
