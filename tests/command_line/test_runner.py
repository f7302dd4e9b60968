import json
import signal
import sys
from xml.etree import ElementTree as ET

import pytest

from podium_actors.sandbox import Sandbox
from tests.command_line.shell import hits, posix, shell_of, until
from tests.harness import APP


@pytest.fixture
def sandbox():
    with Sandbox(android=2) as running:
        for phone in running.android:
            phone.show("home")
        yield running


@pytest.fixture
def sh(sandbox, tmp_path):
    (tmp_path / "flows").mkdir()
    (tmp_path / "flows" / "count.yaml").write_text(f"appId: {APP}\n---\n- tapOn: Count\n")
    with shell_of(sandbox.env, tmp_path) as shell:
        yield shell


def save(sh, name, *steps, **keys):
    (sh.folder / "flows" / f"{name}.json").write_text(json.dumps({"steps": steps, **keys}))


def test_it_runs_both_kinds_of_flow_on_all_devices_reports_and_leaves_nothing(sh, sandbox):
    save(sh, "broken", {"wait": "<Absent>", "timeout": 0.2})
    save(sh, "slow", {"tap": "Form"}, tags=["slow"])
    ran = sh.run("test", "flows/", "--exclude-tags", "slow", code=4)
    assert "2 passed, 2 failed" in ran.out
    assert [hits(phone) for phone in sandbox.android] == [["count"], ["count"]]
    report = ET.parse(sh.folder / "podium-results" / "junit.xml")
    assert (len(report.findall(".//testcase")), len(report.findall(".//failure"))) == (4, 2)
    page = (sh.folder / "podium-results" / "report.html").read_text("utf-8")
    assert all(part in page for part in ("broken", "Absent", *(p.id for p in sandbox.android)))
    assert sh.sockets == []
    until(lambda: not any(phone.ui_server_running for phone in sandbox.android))


@posix
def test_with_a_daemon_it_shards_varies_and_replaces_only_its_own_reports(sh, sandbox):
    sh.run("devices")
    assert sh.json("test", "--shard")["passedCount"] == 1
    assert sum(len(hits(phone)) for phone in sandbox.android) == 1
    varied = ("flows/count.yaml", "-d", sandbox.android[1].id, "--axis", "appearance=light,dark")
    assert "appearance=dark" in sh.run("test", *varied).out
    (sh.folder / "mine.html").write_text("<!doctype html>mine")
    assert "left alone" in sh.run("test", "--html", "mine.html", code=2).err
    assert (sh.folder / "mine.html").read_text() == "<!doctype html>mine"
    (sh.folder / "empty").mkdir()
    assert "No flow" in sh.run("test", "empty", code=1).err
    for absent in ("absent", "flows/absent.json"):
        sh.run("test", absent, code=2)
    assert "2 passed" not in sh.run("test", "-d", "nope", code=3).out
    for phone in sandbox.android:
        phone.set_state("unauthorized")
    until(lambda: not any(one["ready"] for one in sh.json("devices")["devices"]))
    assert "unauthorized" in sh.run("test", code=3).err
    assert list((sh.folder / "podium-results").iterdir()) == []


@pytest.mark.skipif(sys.platform == "win32", reason="SIGTERM cannot be caught there")
def test_a_cancelled_job_stops_its_flows_and_frees_its_devices(sh, sandbox):
    save(sh, "endless", {"tap": "Count"}, {"wait": "Absent", "timeout": 100}, {"tap": "Form"})
    with sh.start("test", "flows/endless.json") as job:
        until(lambda: all(map(hits, sandbox.android)), 60)
        job.send_signal(signal.SIGTERM)
        assert (job.wait(30), job.stderr.read()) == (130, "")
    assert [hits(phone) for phone in sandbox.android] == [["count"], ["count"]]
    until(lambda: not any(phone.ui_server_running for phone in sandbox.android))
