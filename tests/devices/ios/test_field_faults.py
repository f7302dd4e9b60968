"""Faults that users of other tools have met. The device's own record is the judge."""

import asyncio
import io
import json
import signal

import psutil
import pytest
from PIL import Image

from tests.harness import APP, eventually, in_process, over_stdio


def element(kind, label, frame, *children):
    frame = dict(zip(("x", "y", "width", "height"), frame, strict=True))
    own = {"type": kind, "role": f"AX{kind}", "AXLabel": label, "frame": frame, "enabled": True}
    return {**own, "children": list(children)}


def tree(size, *children):
    return json.dumps([element("Application", "Shop", (0, 0, *size), *children)])


def points(device):
    return [(touch.x, touch.y) for touch in device.journal.touches]


async def test_f1_a_point_on_a_shrunken_screenshot_scales_to_points(either):
    shot = await either.ok("screenshot", inline=True)
    assert shot["image"] == {"width": 460, "height": 1000}
    assert shot["tapSpace"] == {"width": 402, "height": 874}
    await either.ok("tap_on", x=230 * shot["scale"], y=500 * shot["scale"])
    assert points(either.device) == [(201, 437)]


@pytest.mark.parametrize(("turns", "sent"), [(1, (342, 750)), (3, (60, 124))])
async def test_f2_a_landscape_simulator_is_touched_as_if_upright(idb, simulator, turns, sent):
    simulator.show_tree(tree((874, 402), element("Button", "Go", (700, 40, 100, 40))), turns)
    await idb.ok("tap_on", text="Go")
    assert points(simulator) == [simulator.device.from_portrait(*sent)] == [(750, 60)]


@pytest.mark.parametrize("turns", [1, 2, 3])
async def test_f2_a_turned_screenshot_is_upright(idb, simulator, turns):
    simulator.faults.companion_knows_orientation = turns == 2
    simulator.rotate(turns)
    shot = await idb.ok("screenshot")
    with Image.open(shot["path"]) as ours:
        expected = await asyncio.to_thread(_upright_picture, simulator)
        assert (ours.size, ours.convert("RGB").tobytes()) == (expected.size, expected.tobytes())


def _upright_picture(simulator):
    data = simulator._loop.run(simulator.device.picture(upright=True))  # noqa: SLF001
    return Image.open(io.BytesIO(data)).convert("RGB")


async def test_f2_a_tap_is_refused_when_the_direction_cannot_be_told(idb, simulator):
    # A hit test finds this button whichever way the device is turned.
    simulator.show_tree(tree((874, 402), element("Button", "Go", (387, 181, 100, 40))), 3)
    assert "which way" in (await idb.error("tap_on", text="Go"))["message"]
    assert "which way" in (await idb.error("tap_on", x=10, y=10))["message"]
    assert points(simulator) == []


async def test_f2_a_hit_that_needs_no_turn_to_explain_it_tells_no_direction(idb, simulator):
    simulator.show_tree(tree((874, 402), element("Button", "Notes", (20, 100, 400, 280))), 1)
    assert "which way" in (await idb.error("tap_on", text="Notes"))["message"]
    assert points(simulator) == []


async def test_f2_a_recent_companion_tells_the_direction(idb, simulator):
    simulator.faults.companion_knows_orientation = True
    simulator.show_tree(tree((874, 402), element("Button", "Go", (387, 181, 100, 40))), 3)
    await idb.ok("tap_on", x=10, y=20)
    assert points(simulator) == [(10, 20)]


async def test_f4_the_keyboard_covers_a_tab_but_not_its_keys_or_the_rest(either):
    await either.ok("tap_on", id="search")
    error = await either.error("tap_on", text="Profile", timeoutMs=300)
    assert "keyboard" in error["message"]
    assert "hide" in error["remediation"]
    await either.ok("tap_on", text="q")
    await either.ok("tap_on", id="count")
    assert either.hits == ["search", "q", "count"]


@pytest.mark.parametrize("container", ["ScrollArea", "Group"])
async def test_f5_what_is_outside_its_scroll_view_is_not_touched(idb, simulator, container):
    size = element("Button", "Size 44", (0, 620, 402, 44))
    simulator.show_tree(tree((402, 874), element(container, None, (0, 100, 402, 400), size)))
    for tool in ("assert_visible", "tap_on"):
        error = await idb.error(tool, text="Size 44", timeoutMs=200)
        assert "exists but is scrolled out of view" in error["message"]
    assert points(simulator) == []


async def test_f7_a_slow_screen_gets_one_tap(either):
    either.device.show("checkout")
    await either.ok("tap_on", text="Pay")
    await either.error("assert_visible", text="Order again", timeoutMs=200)
    await either.ok("assert_visible", text="Order again", timeoutMs=5000)
    assert (len(either.hits), either.device.app.orders) == (1, 1)


async def test_f10_a_long_value_is_replaced_whole(either):
    either.device.show("login")
    either.device.set_field("email", "x" * 70)
    await either.ok("input_text", id="email", text="qa@example.com", clear=True)
    assert either.device.app.fields["email"] == "qa@example.com"


async def test_f11_every_ascii_character_arrives_unescaped(either):
    text = "".join(map(chr, range(33, 127))) + ' it\'s $5 (a&b); "x" 50%sale'
    await either.ok("input_text", id="search", text=text)
    assert either.device.app.fields["search"] == text


async def test_f15_a_slow_tree_ends_at_its_deadline_and_holds_up_no_other(with_wda, sandbox):
    server = await with_wda()
    slow, other = server.on(sandbox.simulators[0]), server.on(sandbox.add_simulator())
    other.device.show("home")
    await asyncio.gather(slow.ok("inspect_screen"), other.ok("inspect_screen"))
    slow.device.faults.slow_source = 1000
    await slow.ok("tap_on", x=5, y=400)
    assert slow.device.journal.reads["wda"] == 1

    error, _ = await asyncio.gather(
        slow.error("tap_on", text="Count", timeoutMs=100), other.ok("tap_on", text="Count")
    )
    assert (error["code"], "screenshot" in error["remediation"]) == ("TIMEOUT", True)

    # WebDriverAgent is still at that read. A tap queued behind it would land after its call.
    assert (await slow.error("tap_on", x=5, y=410, timeoutMs=100))["code"] == "TIMEOUT"
    await other.ok("tap_on", text="Count")
    slow.device.faults.slow_source = 0
    await slow.ok("tap_on", x=5, y=420)
    assert points(slow.device) == [(5, 400), (5, 420)]


async def test_f17_each_simulator_gets_its_own_agent(with_wda, sandbox):
    first, second = sandbox.simulators[0], sandbox.add_simulator()
    second.show("login")
    url = first.start_wda()
    server = await with_wda(PODIUM_WDA_URLS=f"{first.id}={url}")
    a, b = server.on(first), server.on(second)
    await b.ok("tap_on", id="email")
    await a.ok("tap_on", text="Count")
    await asyncio.gather(a.ok("tap_on", text="Count"), b.ok("tap_on", id="password"))
    assert (a.hits, b.hits) == (["count", "count"], ["email", "password"])
    (run,) = sandbox.runs("xcodebuild", "test-without-building")
    assert f"id={second.id}" in run.argv
    assert run.env["USE_IP"] == "127.0.0.1"
    assert not 8100 <= int(run.env["USE_PORT"]) < 8200
    unknown = "11111111-2222-3333-4444-555555555555"
    assert (await server.error("inspect_screen", udid=unknown))["code"] == "DEVICE_NOT_FOUND"


async def test_f17_no_two_agents_share_a_port_or_a_build_folder(with_wda, sandbox):
    devices = [sandbox.simulators[0], sandbox.add_simulator(), sandbox.add_iphone()]
    server = await with_wda()
    await asyncio.gather(*(server.on(device).ok("screen_size") for device in devices))
    runs = sandbox.runs("xcodebuild", "test-without-building")
    assert len({run.env[name] for run in runs for name in ("USE_PORT", "MJPEG_SERVER_PORT")}) == 6
    assert len({run.argv[run.argv.index("-derivedDataPath") + 1] for run in runs}) == 3


async def test_f19_a_dropped_session_is_opened_again_and_the_tap_lands_once(wda, simulator):
    def sessions():
        return sum(call.method == "POST /session" for call in simulator.journal.calls)

    await wda.ok("tap_on", text="Count")
    x, y = points(simulator)[0]
    simulator.drop_wda_session()
    await wda.ok("tap_on", x=x, y=y)
    assert (simulator.app.count, sessions(), simulator.foreground) == (2, 2, APP)

    simulator.drop_wda_session()
    simulator.faults.refuse_sessions = True
    assert "session not created" in (await wda.error("tap_on", x=x, y=y))["message"]
    assert (simulator.app.count, sessions()) == (2, 3)


@pytest.mark.parametrize("ending", ["stdin", signal.SIGTERM, signal.SIGKILL])
async def test_f21_no_child_outlives_the_server(env, sandbox, simulator, ending):
    phone, bystander = sandbox.add_iphone(), sandbox.add_simulator()
    bystander.start_wda()
    env = {**env, "PODIUM_WDA_PROJECT": str(sandbox.wda_project)}

    def alive():
        found = (psutil.Process(pid) for pid in pids if psutil.pid_exists(pid))
        return [process for process in found if process.status() != psutil.STATUS_ZOMBIE]

    async with over_stdio(env) as server:
        await asyncio.gather(*(server.on(d).ok("screen_size") for d in (simulator, phone)))
        running = [run for run in sandbox.runs() if run.running]
        assert {run.argv[0] for run in running} == {"idb_companion", "xcodebuild", "iproxy"}
        pids = [run.pid for run in running]
        if ending != "stdin":
            server.process.send_signal(ending)
            await server.process.wait()
    if ending == signal.SIGKILL:
        async with in_process(env):
            pass
    await eventually(lambda: not alive(), timeout=5)
    assert bystander.wda_running


async def test_a_warm_tap_or_read_starts_no_process(either, sandbox):
    await either.ok("tap_on", text="Count")
    before = len(sandbox.runs())
    await either.ok("tap_on", text="Count")
    await either.ok("inspect_screen")
    await either.ok("swipe", direction="up")
    assert len(sandbox.runs()) == before


async def test_a_killed_driver_is_back_by_the_next_call(either):
    for count in (1, 2, 3):
        await either.ok("tap_on", text="Count")
        assert either.device.app.count == count
        either.device.kill_companion()
        either.device.kill_wda()


async def test_a_tap_whose_answer_is_lost_is_not_repeated(either):
    either.device.faults.drop_reply_after_touch = True
    assert (await either.error("tap_on", text="Count"))["code"] == "OUTCOME_UNKNOWN"
    await either.ok("assert_text", text="Taps: 1")
    assert either.hits == ["count"]


async def test_a_system_alert_hides_the_app_and_only_its_buttons_are_tapped(either):
    either.device.show_alert("Allow tracking?")
    assert (
        "Allow tracking?" in (await either.error("tap_on", text="Count", timeoutMs=200))["message"]
    )
    await either.error("assert_not_visible", text="Count", timeoutMs=200)
    assert (await either.error("press_key", key="back"))["code"] == "NOT_ACTIONABLE"
    await either.ok("tap_on", text="OK")
    assert (either.hits, either.device.alert_answers) == (["OK"], ["OK"])


async def test_a_first_build_outlasts_the_call_that_began_it(wda, sandbox):
    sandbox.toolchain.hanging.add("xcodebuild build-for-testing")
    await wda.ok("app_list")  # finding the device is no part of the wait below
    error = await wda.error("tap_on", x=5, y=400, timeoutMs=500)
    assert ("still starting" in error["message"], error["retryable"]) == (True, True)
    sandbox.toolchain.hanging.clear()
    await wda.ok("tap_on", text="Count")
    assert wda.hits == ["count"]
    assert [run.status for run in sandbox.runs("xcodebuild", "build-for-testing")] == [0]


async def test_pasting_gives_the_pasteboard_back(idb, simulator):
    simulator.clipboard = "mine"
    await idb.ok("input_text", id="search", text="東京")
    assert (simulator.app.fields["search"], simulator.clipboard) == ("東京", "mine")


async def test_a_silent_pasteboard_passes_the_text_on_or_types_nothing(serve, sandbox, simulator):
    simulator.clipboard, simulator.faults.silent_pbcopy = "stale", True
    error = await (await serve()).on(simulator).error("input_text", id="search", text="é")
    assert (error["code"], simulator.app.fields["search"]) == ("UNSUPPORTED", "")
    assert "not installed" not in error["message"]
    server = await serve(PODIUM_WDA_PROJECT=str(sandbox.wda_project))
    typed = await server.on(simulator).ok("input_text", id="search", text="é")
    assert (typed["backend"], simulator.app.fields["search"]) == ("wda", "é")


async def test_a_companion_that_cannot_start_gives_way_to_wda(serve, sandbox, simulator):
    simulator.faults.refuse_companion = True
    phone = (await serve(PODIUM_WDA_PROJECT=str(sandbox.wda_project))).on(simulator)
    for _ in range(2):
        assert (await phone.ok("tap_on", text="Count"))["backend"] == "wda"
    assert (simulator.app.count, len(sandbox.runs("idb_companion"))) == (2, 1)


@pytest.mark.parametrize("kind", ["simulator", "iphone"])
async def test_a_recording_is_finished_by_its_recorder(server, sandbox, kind, tmp_path):
    device = server.on(sandbox.simulators[0] if kind == "simulator" else sandbox.add_iphone())
    path = tmp_path / "take.mp4"
    await device.ok("record_start", saveTo=str(path))
    await asyncio.sleep(0.3)
    await device.ok("record_stop")
    assert b"moov" in path.read_bytes()
    device.device.faults.recorder_exits = True
    assert (await device.error("record_start"))["code"] == "COMMAND_FAILED"


async def test_without_idb_a_phone_cannot_be_recorded(with_wda, sandbox):
    error = await (await with_wda()).on(sandbox.add_iphone()).error("record_start")
    assert (error["code"], "idb-companion" in error["remediation"]) == ("UNSUPPORTED", True)


async def test_only_lasting_blindness_is_passed_on(serve, sandbox, simulator):
    phone = (await serve(PODIUM_WDA_PROJECT=str(sandbox.wda_project))).on(simulator)
    simulator.faults.null_roots = 2
    await phone.ok("assert_visible", text="Count")
    assert sandbox.runs("xcodebuild") == []
    simulator.faults.null_roots = 1000
    waiting = asyncio.create_task(phone.ok("assert_visible", text="Count", timeoutMs=20_000))
    await eventually(lambda: sandbox.runs("xcodebuild"))
    simulator.faults.null_roots = 0
    await waiting
    assert simulator.journal.reads["wda"] == 1
