"""The resident UI server's life, and phones that hang, drop off or come back."""

import asyncio

import pytest

from podium_actors.sandbox import Delays
from tests.harness import APP, eventually


async def test_the_ui_server_stops_when_idle_and_is_pushed_only_once(serve, sandbox):
    phone = (await serve(PODIUM_IDLE_MS="300")).on(sandbox.android[0])
    for _ in range(2):
        assert (await phone.ok("inspect_screen"))["backend"] == "uiautomator2"
        await eventually(lambda: not phone.device.ui_server_running and not phone.device.open_pipes)
    assert phone.device.journal.pipes["sync"] == 1


async def test_the_off_switch_puts_nothing_on_the_phone(stock):
    assert (await stock.ok("tap_on", text="Count"))["backend"] == "adb"
    assert set(stock.device.journal.pipes) <= {"shell", "exec"}
    assert not stock.device.ui_server_running


async def test_a_phone_that_refuses_the_server_is_asked_once_until_a_restart(android):
    android.device.refuse_ui_server = True
    for _ in range(3):
        assert (await android.ok("tap_on", text="Count"))["backend"] == "adb"
    assert [c.argv[0] for c in android.device.journal.commands].count("app_process") == 1
    android.device.refuse_ui_server = False
    await android.ok("server_cleanup", action="restart")
    assert (await android.ok("tap_on", text="Count"))["backend"] == "uiautomator2"


async def test_another_automation_tool_is_named_as_the_cause(android):
    android.device.faults.automation_taken = True
    error = await android.error("inspect_screen")
    assert "another program holds" in error["message"]


async def test_a_killed_ui_server_is_back_by_the_next_call(android):
    for count in range(1, 4):
        assert (await android.ok("tap_on", text="Count"))["backend"] == "uiautomator2"
        assert android.device.app.count == count
        android.device.kill_ui_server()
    await android.ok("inspect_screen")
    link = (await android.ok("server_status"))["actors"][1]
    assert (link["path"], link["restarts"]) == (f"{android.device.id}/uiautomator2", 3)


async def test_a_server_that_keeps_dying_gives_way_to_the_stock_commands(android):
    backends = []
    for _ in range(8):
        backends.append((await android.ok("tap_on", text="Count"))["backend"])
        android.device.kill_ui_server()
    assert (backends[0], backends[-1], android.device.app.count) == ("uiautomator2", "adb", 8)


async def test_identical_reads_share_one_trip(android):
    await android.ok("inspect_screen")
    android.device.delays = Delays(read=0.3)
    android.device.journal.clear()
    await asyncio.gather(*(android.ok("inspect_screen") for _ in range(10)))
    assert android.device.journal.reads == {"u2": 1}


async def test_a_slow_read_does_not_hold_up_a_tap(android):
    await android.ok("inspect_screen")
    android.device.delays = Delays(read=15)
    reading = asyncio.create_task(android.call("inspect_screen"))
    await asyncio.sleep(0.05)
    x, y = android.device.bounds("count").centre
    await android.ok("tap_on", x=x, y=y)
    assert (android.hits, reading.done()) == (["count"], False)
    reading.cancel()


CALLS = [
    ("inspect_screen", {}),
    ("screenshot", {}),
    ("screen_size", {}),
    ("app_list", {}),
    ("device_boot", {}),
    ("app_launch", {"bundleId": APP}),
    ("tap_on", {"text": "Count"}),
    ("press_key", {"key": "back"}),
    ("assert_not_visible", {"text": "Count", "timeoutMs": 0}),
]


@pytest.mark.parametrize("warm", [False, True])
async def test_calls_to_a_hung_phone_end_and_stall_no_other(serve, sandbox, warm):
    server = await serve(PODIUM_TIMEOUT_MS="2000")
    hung, healthy = server.on(sandbox.android[0]), server.on(sandbox.add_android())
    for phone in (hung, healthy)[not warm :]:
        phone.device.show("home")
        await phone.ok("wait_for_element", text="Count")
    hung.device.hang()
    stuck = asyncio.gather(*(hung.error(tool, **arguments) for tool, arguments in CALLS))
    await healthy.ok("tap_on", text="Count")
    assert len((await server.ok("device_list"))["android"]["devices"]) == 2
    assert not stuck.done()
    assert {error["code"] for error in await stuck} <= {"TIMEOUT", "BUSY", "OUTCOME_UNKNOWN"}
    hung.device.resume()
    await hung.ok("app_launch", bundleId=APP)
    await hung.ok("inspect_screen")


async def test_unplugging_ends_a_call_at_once_and_the_phone_can_come_back(android):
    await android.ok("inspect_screen")
    waiting = asyncio.create_task(android.error("wait_for_element", text="No", timeoutMs=120_000))
    await asyncio.sleep(0.05)
    android.device.unplug()
    assert (await waiting)["code"] in ("TURN_LOST", "DEVICE_NOT_FOUND")
    assert (await android.error("tap_on", text="Count"))["code"] == "DEVICE_NOT_FOUND"
    android.device.plug()
    assert (await android.ok("tap_on", text="Count"))["backend"] == "uiautomator2"
    assert android.hits == ["count"]


async def test_a_restarted_adb_server_is_picked_up(android, sandbox):
    await android.ok("tap_on", text="Count")
    await asyncio.to_thread(sandbox.restart_adb_server, 0.1)
    assert (await android.ok("tap_on", text="Count"))["backend"] == "uiautomator2"
    assert android.device.app.count == 2


async def test_f17_each_call_reaches_the_phone_that_it_names(server, sandbox):
    a, b = server.on(sandbox.android[0]), server.on(sandbox.add_android())
    a.device.show("home")
    b.device.show("form")
    for _ in range(3):
        await asyncio.gather(a.ok("tap_on", text="Count"), b.ok("tap_on", text="Newsletter"))
    for udid in ("sandbox", "sandbox-0", "android:", "model:Sandbox_Phone", "x\0y", "é" * 300):
        assert (await server.error("tap_on", udid=udid, x=1, y=1))["code"] == "DEVICE_NOT_FOUND"
    assert (a.hits, b.hits) == (["count"] * 3, ["newsletter"] * 3)
    assert not any("forward" in request for request in sandbox.adb_requests)
