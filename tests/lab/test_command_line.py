import pytest

from tests.automation.runs.conftest import COUNT, hits, write_flows
from tests.command_line.shell import posix, shell_of

pytestmark = posix


@pytest.fixture
def shell(lab, sandbox, tmp_path):
    with shell_of({**sandbox.env, "PODIUM_NATS_URL": lab.url}, tmp_path) as opened:
        yield opened


def test_the_command_line_drives_and_picks_a_labs_devices(shell, lab, sandbox, tmp_path):
    udid, phone = lab.phone("lab2")
    assert udid in shell.run("devices").out
    shell.run("--device", udid, "tap", "Count")
    for verb in (["snapshot"], ["find", "Count"], ["controls"], ["tree"]):
        assert "Count" in shell.run("--device", udid, *verb).out
    shell.run("--device", udid, "screenshot", "a.png")
    assert (hits(phone), (tmp_path / "a.png").exists()) == (["count"], True)
    write_flows(tmp_path / "flows", one={"steps": [COUNT]})
    ran = shell.json("--device", "host=lab2,platform=android", "test", "flows")
    assert ([row["udids"] for row in ran["rows"]], hits(sandbox.android[0])) == ([[udid]], [])
    assert udid in (tmp_path / "podium-results/report.html").read_text()
