import subprocess
from pathlib import Path

import yaml

from tests import needs

WORKFLOWS = Path(__file__).parents[1] / ".github/workflows"


def test_actionlint_accepts_the_workflows():
    files = sorted(WORKFLOWS.glob("*.yml"))
    assert files
    done = subprocess.run(
        [needs.program("actionlint"), *files], capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_tests_run_on_three_systems_and_the_selftest_on_two_platforms():
    def jobs(name):
        return yaml.safe_load((WORKFLOWS / name).read_text())["jobs"]

    systems = jobs("tests.yml")["test"]["strategy"]["matrix"]["os"]
    assert {name.partition("-")[0] for name in systems} == {"ubuntu", "macos", "windows"}
    for job in ("ios-simulator", "android-emulator"):
        assert "podium-actors selftest" in str(jobs("selftest.yml")[job]["steps"])
