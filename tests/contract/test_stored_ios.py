"""WebDriverAgent's records of version 1 still open, and a build's report keeps its keys."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from podium_actors.sandbox import Identity, Sandbox
from tests.contract.test_stored import STORED, keys_of, place

PHONE = "00008110-00ABCDEF01234567"
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="they hold a Mac's paths")


@pytest.fixture
def sandbox():
    with Sandbox(android=0, simulators=1) as running:
        yield running


async def test_the_team_and_the_build(serve, sandbox, tmp_path):
    sandbox.toolchain.identities.append(Identity(team="TEAM000002"))
    phone = sandbox.add_iphone(udid=PHONE)
    project = shutil.copytree(sandbox.wda_project.parent, tmp_path / "WebDriverAgent")
    place(tmp_path, "state/wda")
    setup = (await serve(PODIUM_WDA_PROJECT=str(project))).on(phone)
    await setup.error("driver_setup")  # the record is trusted, though no product lies beside it
    (run,) = sandbox.runs("xcodebuild")
    assert {"test-without-building", "DEVELOPMENT_TEAM=TEAM000002"} < set(run.argv)
    assert (await setup.ok("driver_setup"))["team"] == "TEAM000002"


async def test_a_builds_report(server, tmp_path):
    errors = (f"echo '/a/M.java:{n + 1}:3: error: {'no ' * 150}'\n" for n in range(20))
    (tmp_path / "gradlew").write_text(f"{''.join(errors)}exit 1")
    result, _ = await server.call("app_build", projectPath=str(tmp_path))
    old, new = STORED / "reports/build.json", Path(result["reportPath"])
    assert keys_of(json.loads(old.read_bytes())) <= keys_of(json.loads(new.read_bytes()))
