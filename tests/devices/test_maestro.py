"""Maestro as the last backend, and as the only one."""

import pytest

from podium_actors.bridges import maestro
from podium_actors.sandbox import Sandbox
from tests.harness import eventually


@pytest.fixture
def sandbox():
    with Sandbox(android=1, simulators=1, ios_programs={"xcrun", "maestro"}) as running:
        for phone in running.phones:
            phone.show("home")
        yield running


@pytest.fixture(params=["android", "simulators"])
async def forced(request, serve, sandbox, monkeypatch):
    monkeypatch.setattr(maestro, "RETRY_PAUSES_S", (0.02, 0.05))
    return (await serve(PODIUM_DISABLE_NATIVE="1")).on(getattr(sandbox, request.param)[0])


async def test_a_driver_that_does_not_connect_is_tried_three_times(forced, sandbox):
    await forced.ok("tap_on", text="Count")
    touch = forced.device.journal.touches[0]
    sandbox.toolchain.maestro_connect_failures = 2
    await forced.ok("tap_on", x=touch.x, y=touch.y)
    sandbox.toolchain.maestro_connect_failures = 4
    assert "after 3 tries" in (await forced.error("tap_on", x=touch.x, y=touch.y))["message"]
    assert (forced.device.app.count, sandbox.toolchain.maestro_connect_failures) == (2, 1)


async def test_a_driver_lost_after_a_step_is_not_tried_again(forced, sandbox):
    await forced.ok("inspect_screen")
    sandbox.toolchain.maestro_midway_failures = 1
    assert (await forced.error("tap_on", text="Count"))["code"] == "OUTCOME_UNKNOWN"
    assert forced.hits == ["count"]


async def test_text_is_never_run_as_a_script_and_nothing_is_reported_home(forced, sandbox):
    text = '${1+1} \\${x} $${y}: "no" #'
    await forced.ok("input_text", id="search", text=text)
    assert forced.device.app.fields["search"] == text
    for run in sandbox.runs("maestro"):
        assert run.env["MAESTRO_CLI_NO_ANALYTICS"]
        assert run.env["MAESTRO_DISABLE_UPDATE_CHECK"] == "true"


async def test_a_long_value_is_replaced_whole(forced):
    forced.device.show("login")
    forced.device.set_field("email", "x" * 70)
    await forced.ok("input_text", id="email", text="qa@example.com", clear=True)
    assert forced.device.app.fields["email"] == "qa@example.com"


async def test_a_failed_read_is_never_absence(forced, sandbox):
    sandbox.toolchain.failing.add("maestro")
    assert "Maestro failed" in (await forced.error("assert_not_visible", text="Count"))["message"]


async def test_it_serves_a_simulator_that_has_nothing_better(server, sandbox):
    simulator = server.on(sandbox.simulators[0])
    assert (await simulator.ok("tap_on", text="Count"))["backend"] == "maestro"
    assert (await simulator.error("press_key", key="volume up"))["code"] == "UNSUPPORTED"
    assert simulator.hits == ["count"]


async def test_it_reads_what_the_stock_dump_cannot(serve, sandbox):
    phone = (await serve(PODIUM_DISABLE_UI_SERVER="1")).on(sandbox.android[0])
    phone.device.faults.never_idle = True
    assert (await phone.ok("inspect_screen"))["backend"] == "maestro"


async def test_our_own_server_lets_go_of_the_device_while_it_runs(server, sandbox):
    phone = server.on(sandbox.android[0])
    await phone.ok("tap_on", text="Count")
    (device,) = server.services.directory.in_use
    assert (await device.driver.screen.in_order[-1].read_screen()).backend == "maestro"
    assert (await phone.ok("tap_on", text="Count"))["backend"] == "uiautomator2"
    assert phone.device.app.count == 2


async def test_a_device_out_of_reach_is_not_handed_to_it(server, sandbox):
    phone = server.on(sandbox.android[0])
    await phone.ok("tap_on", text="Count")
    phone.device.hang()
    await phone.error("tap_on", text="Count", timeoutMs=300)
    phone.device.resume()
    phone.device.set_state("offline")
    await phone.error("tap_on", x=1, y=1)
    await eventually(lambda: not server.services.directory.in_use)
    assert sandbox.runs("maestro") == []


async def test_a_flows_variables_go_by_argument(server, sandbox):
    flow = "appId: dev.podium.demo\n---\n- tapOn: ${WHAT}\n"
    device = sandbox.simulators[0]
    run = await server.services.directory.maestro.test_text(device.id, flow, {"WHAT": "Count"})
    assert (run.status, [step.status for step in run.steps], device.app.count) == (0, ["passed"], 1)
    assert "WHAT=Count" in sandbox.runs("maestro")[0].argv


async def test_an_ios_alert_is_known_by_its_shape(serve, sandbox):
    simulator = (await serve(PODIUM_DISABLE_NATIVE="1")).on(sandbox.simulators[0])
    simulator.device.show_alert("Allow tracking?")
    assert (await simulator.ok("handle_alert"))["present"]
    await simulator.error("assert_not_visible", text="Count", timeoutMs=200)
    await simulator.ok("handle_alert", action="accept")
    assert simulator.device.alert_answers == ["OK"]


async def test_a_variables_value_stays_text(server, sandbox):
    phone, value = sandbox.simulators[0], "a${1+1} \\${x} $5 {b}"
    flow = "appId: a.b\n---\n- tapOn:\n    id: search\n- inputText: ${VALUE}\n"
    run = await server.services.directory.maestro.test_text(phone.id, flow, {"VALUE": value})
    assert (run.status, phone.app.fields["search"]) == (0, value)
