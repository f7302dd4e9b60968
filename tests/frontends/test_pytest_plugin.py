import re
import subprocess
import sys
from pathlib import Path

from tests.command_line.shell import hits

SUITE = """
import pytest

def test_each(podium_device):
    podium_device.tap("Count")

@pytest.mark.podium_devices(2)
def test_pair(podium_devices):
    first, second = podium_devices
    second.tap("Absent", timeout=0.2)

@pytest.mark.podium_devices(3)
def test_too_many(podium_devices):
    pass
"""


def run_pytest(folder, env, source, *options):
    (folder / "test_app.py").write_text(source)
    command = [sys.executable, "-m", "pytest", "-p", "podium_actors.frontends.pytest_plugin"]
    env = {**env, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(
        [*command, "--strict-markers", *options],
        cwd=folder,
        env=env,
        capture_output=True,
        text=True,
        check=False,
    ).stdout


def two_phones(sandbox):
    sandbox.add_android()
    for phone in sandbox.android:
        phone.show("home")
    return [f"--podium-device={phone.id}" for phone in sandbox.android]


def test_a_test_runs_on_each_named_device_and_a_failure_shows_the_screens(sandbox, env, tmp_path):
    said = run_pytest(tmp_path, env, SUITE, *two_phones(sandbox))
    assert "1 failed, 2 passed, 1 error" in said
    assert [hits(phone) for phone in sandbox.android] == [["count"], ["count"]]
    assert all(f"Screen of {phone.id}" in said for phone in sandbox.android)
    assert "button: Count" in said
    assert not re.search(r"(blocking|verbs|outcomes|_base)\.py", said)  # only the test's frames
    assert "needs 3 device(s) and has 2" in said


def test_each_of_xdists_workers_has_its_own_device(sandbox, env, tmp_path):
    two_phones(sandbox)
    options = "-p", "xdist.plugin", "--dist=each", "--tx=2*popen", "-k", "test_each"
    assert "2 passed" in run_pytest(tmp_path, env, SUITE, *options)
    assert [hits(phone) for phone in sandbox.android] == [["count"], ["count"]]


def test_a_project_that_does_not_use_it_loads_nothing(env, tmp_path):
    source = """
import sys
def test():
    ours = {name.rpartition(".")[2] for name in sys.modules if name.startswith("podium_actors.")}
    assert ours == {"version", "frontends", "pytest_plugin"}
    assert "pydantic" not in sys.modules
"""
    assert "1 passed" in run_pytest(tmp_path, env, source)


def test_the_manuals_examples_run(env, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    *scripts, suite = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    said = subprocess.check_output([sys.executable, "-c", "\n".join(scripts)], env=env, text=True)
    assert "button: Sign in" in said
    options = re.search(r"^pytest (.*)", page, re.MULTILINE)[1].split()
    assert "3 passed" in run_pytest(tmp_path, env, suite, *options)
