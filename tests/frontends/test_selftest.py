"""The selftest changes nothing, and its report gives nothing away."""

import json

import pytest

from podium_actors.frontends.selftest import run_selftest
from podium_actors.sandbox import Delays, Sandbox
from podium_actors.sandbox.app.built_in import Settings as SettingsApp
from podium_actors.settings import Settings
from tests.contract.test_stored import STORED, keys_of
from tests.harness import environment

MARK = "Zmarker"
UDID = "ABCDEF01-2345-6789-ABCD-EF0123456789"
KINDS = {
    "android": lambda sandbox: sandbox.add_android(serial=f"{MARK}Serial"),
    "ios-sim": lambda sandbox: sandbox.add_simulator(udid=UDID),
    "ios-real": lambda sandbox: sandbox.add_iphone(udid="00008110-00ABCDEF01234567"),
}


@pytest.fixture
def sandbox():
    with Sandbox(android=0, delays=Delays(recorder_finish=0)) as running:
        yield running


@pytest.fixture
def personal_settings(monkeypatch):
    """A Settings app like a real one: a search box, the owner's name, and more than fits."""
    usual = SettingsApp.compose

    def compose(app, page):
        app.text_field(page, f"{MARK}_search", f"Suchen {MARK}")
        usual(app, page)
        page.title = f"Einstellungen {MARK}"
        for number in range(24):
            page.label(f"{MARK}_{number}", f"Konto {MARK} {number}")

    monkeypatch.setattr(SettingsApp, "compose", compose)


@pytest.fixture
def selftest(sandbox, tmp_path):
    async def run(udid):
        wda = {"PODIUM_WDA_PROJECT": str(sandbox.wda_project)}
        env = environment(sandbox.env, tmp_path / f"{MARK}State", USER=MARK, **wda)
        status = await run_selftest(Settings.load(env), udid, tmp_path / "report.json")
        text = (tmp_path / "report.json").read_text()
        for private in (MARK, udid, str(sandbox.home), tmp_path.name, "dev.podium", "Wi-Fi"):
            assert private.lower() not in text.lower()
        report = json.loads(text)
        assert (report["reportVersion"], report["passed"]) == (1, status == 0)
        return report, {check["name"]: check for check in report["checks"]}

    return run


def not_passed(checks):
    return {name: check["result"] for name, check in checks.items() if check["result"] != "passed"}


@pytest.mark.usefixtures("personal_settings")
@pytest.mark.parametrize("platform", KINDS)
async def test_every_check_passes_and_nothing_changes(sandbox, selftest, platform, capsys):
    phone = KINDS[platform](sandbox)
    handset = phone.device.handset
    handset.name = f"{MARK}'s phone"
    handset.install(f"com.{MARK}.bank")
    phone.clipboard = MARK
    phone.crash()
    report, checks = await selftest(phone.id)
    table = capsys.readouterr().out
    lacking = {"list_crashes": "skipped"} if platform == "ios-real" else {}
    assert (report["platform"], not_passed(checks)) == (platform, lacking), table
    stored = json.loads((STORED / "reports/selftest.json").read_bytes())
    assert keys_of(stored) - keys_of(report) == ({".checks.counts.reports"} if lacking else set())
    assert checks["tap"]["backends"]
    assert all(name in table for name in checks)
    settings = handset.apps[handset.settings_id]
    assert (settings.switched_on, settings.running, settings.starts) == ({"wifi"}, False, 1)
    assert [touch.id for touch in phone.journal.touches if MARK in touch.id][:1] == [
        f"{MARK}_search"
    ]
    assert (phone.clipboard, phone.rotation, phone.keyboard_shown) == (MARK, 0, False)


@pytest.mark.usefixtures("personal_settings")
async def test_a_failure_is_a_code_in_the_report_and_a_message_on_the_console(
    sandbox, selftest, capsys
):
    phone = KINDS["android"](sandbox)
    phone.faults.recorder_exits = True
    _, checks = await selftest(phone.id)
    assert not_passed(checks) == {"start_recording": "failed", "stop_recording": "skipped"}
    assert checks["start_recording"]["code"] == "COMMAND_FAILED"
    assert f"screenrecord on {phone.id} exited" in capsys.readouterr().out


async def test_a_page_of_switches_is_never_tapped(sandbox, selftest, monkeypatch):
    monkeypatch.setattr("podium_actors.frontends.selftest_checks._CHANGE_LIMIT_S", 0.1)
    phone = KINDS["android"](sandbox)
    _, checks = await selftest(phone.id)
    skipped = dict.fromkeys(("swipe", "tap", "type_text", "press_keys"), "skipped")
    assert not_passed(checks) == skipped
    handset = phone.device.handset
    assert handset.apps[handset.settings_id].switched_on == {"wifi"}


async def test_an_unknown_device_fails_at_once(selftest):
    report, checks = await selftest(f"{MARK}Nobody")
    assert [check["code"] for check in checks.values()] == ["DEVICE_NOT_FOUND"]
    assert not report["passed"]
