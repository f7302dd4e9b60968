"""A step may pass on the read that the assertion before it has only just made."""

import pytest

from podium_actors.automation.flow.maestro import command
from tests.automation.runs.conftest import write_flows
from tests.flows.writing import fails, flow, passes


@pytest.fixture(autouse=True)
def _never_stale(monkeypatch):
    """So that a slow machine shares as much as a fast one."""
    monkeypatch.setattr(command, "FRESH_S", 3600.0)


def reads(phone):
    return sum(call.method == "dumpWindowHierarchy" for call in phone.device.journal.calls)


async def test_assertions_and_the_tap_after_them_cost_one_read(android):
    await passes(android, "- assertVisible: Welcome\n- assertVisible: Form\n- tapOn: Count")
    assert (reads(android), android.hits) == (1, ["count"])


async def test_an_old_read_is_not_shared(android, monkeypatch):
    monkeypatch.setattr(command, "FRESH_S", 0.0)
    await passes(android, "- assertVisible: Welcome\n- tapOn: Count")
    assert reads(android) == 2


@pytest.mark.usefixtures("impatient")
async def test_no_read_outlives_an_action(android, tmp_path):
    before = "- assertVisible: 'Taps: 0'"
    error = await fails(android, f"{before}\n- openLink: demo://form\n{before}")
    assert error["message"].startswith("Failed at yaml:5")
    # Nor one that a step of the other form makes.
    android.device.show("home")
    (tmp_path / "seen.yaml").write_text(flow(before))
    write_flows(tmp_path, both=[{"flow": "seen"}, {"tap": "Count"}, {"flow": "seen"}])
    await android.error("run_flow", name="both", dir=str(tmp_path))
    assert android.hits == ["count"]


async def test_the_screen_that_a_tap_has_not_changed_yet_is_read_again(android, monkeypatch):
    monkeypatch.setattr("podium_actors.ui.stillness.Stillness.settled", False)
    android.device.show("checkout")
    await passes(android, "- tapOn: Pay\n- assertVisible: Pay\n- assertVisible: Pay")
    assert reads(android) == 3
