import json
from functools import partial

import pytest

from podium_actors.sandbox import APP_ID, Sandbox
from tests.sandbox.mac import run

SIGN_IN = """
- launchApp
- tapOn: Email
- inputText: ${WHO}xx
- eraseText: 2
- tapOn: {id: password}
- inputText: secret
- pressKey: Enter
- doubleTapOn: Cou.*
- assertVisible: "Taps: 2"
- tapOn: Long list
- swipe: {start: "50%, 80%", end: "50%, 30%"}
- setOrientation: LANDSCAPE_LEFT
- takeScreenshot: end
"""


@pytest.fixture
def sandbox():
    with Sandbox(android=1, simulators=1, ios_programs={"maestro", "mobilecli"}) as sandbox:
        sandbox.toolchain.maestro_lookup_seconds = 0.1
        yield sandbox


def flow(sandbox, phone, commands, *more):
    (sandbox.home / "flow.yaml").write_text(f"appId: {APP_ID}\n---\n{commands}")
    return run(sandbox, "maestro", "--device", phone.id, "test", "flow.yaml", *more)


@pytest.mark.parametrize("platform", ["android", "simulators"])
def test_maestro_runs_a_flow(sandbox, platform):
    phone = getattr(sandbox, platform)[0]
    result = flow(sandbox, phone, SIGN_IN, "-e", "WHO=qa@example.com")
    assert (result.returncode, result.stdout.count("... COMPLETED")) == (0, 13)
    assert (phone.app.fields["email"], phone.rotation) == ("qa@example.com", 1)
    assert (len(phone.journal.swipes), (sandbox.home / "end.png").exists()) == (1, True)
    tree = run(sandbox, "maestro", "--udid", phone.id, "hierarchy").stdout.split("\n", 1)[1]
    assert json.loads(tree)["children"]
    assert '"bounds" : "[0,0][{},{}]"'.format(*phone.size) in tree


def test_the_ways_in_which_maestro_fails(sandbox):
    phone, taps = sandbox.android[0], "- tapOn: Sign in\n" * 2
    assert 'Tap on "Sign"... FAILED' in flow(sandbox, phone, "- tapOn: Sign").stdout
    sandbox.toolchain.maestro_connect_failures = sandbox.toolchain.maestro_midway_failures = 1
    for delivered in (0, 1):
        assert "Failed to connect to 127.0.0.1" in flow(sandbox, phone, taps).stderr
        assert len(phone.journal.touches) == delivered
    phone.faults.automation_taken = True
    assert "did not start up" in flow(sandbox, phone, taps).stderr
    assert sandbox.runs("maestro")[-1].flow.endswith(taps)


def test_mobilecli_reads_taps_and_types(sandbox):
    phone = sandbox.simulators[0]
    cli = partial(run, sandbox, "mobilecli", "--device", phone.id)
    assert "password" in cli("dump", "ui").stdout
    cli("io", "tap", "{},{}".format(*phone.bounds("email").centre))
    cli("io", "text", "Grüße")
    assert phone.app.fields["email"] == "Grüße"
    assert json.loads(cli("device", "info").stdout)["data"]["device"]["screenSize"]["scale"] == 3
    assert json.loads(cli("io", "tap", "1.5,2").stdout)["status"] == "error"
