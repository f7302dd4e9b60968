"""Backends that are old, slow or tell little. The device's own record is the judge."""

import pytest

from podium_actors.devices.ios import habits
from podium_actors.devices.ios.recording import PhoneRecorder
from podium_actors.errors import Code, PodiumError
from podium_actors.sandbox.ios.device import Model
from tests.harness import APP, eventually


def points(device):
    return [(touch.x, touch.y) for touch in device.journal.touches]


async def test_clearing_erases_no_field_but_the_one_named(either):
    device = either.device
    device.faults.old_wda = True
    device.show("login")
    device.set_field("email", "alice")
    device.set_field("password", "secret")
    await either.ok("tap_on", id="email")
    device.faults.stuck_focus = True
    error = await either.error("input_text", id="password", text="new", clear=True)
    assert (error["code"], '"email"' in error["message"]) == ("NOT_ACTIONABLE", True)
    assert (device.app.fields["email"], device.app.fields["password"]) == ("alice", "secret")
    device.faults.stuck_focus = False
    await either.ok("input_text", id="password", text="new", clear=True)
    assert (device.app.fields["email"], device.app.fields["password"]) == ("alice", "new")


async def test_a_field_that_takes_no_more_is_still_cleared(idb, simulator):
    simulator.show("login")
    simulator.set_field("password", "full")
    simulator.faults.drop_every = 1
    await idb.ok("input_text", id="password", text="", clear=True)
    assert simulator.app.fields["password"] == ""


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
async def test_f15_idb_needs_no_tree_for_a_picture_or_a_tap_by_coordinates(idb, simulator, turns):
    simulator.rotate(turns)
    simulator.faults.slow_idb_tree = 40
    shot = await idb.ok("screenshot")
    assert shot["tapSpace"]["width"] == (874 if turns % 2 else 402)
    await idb.ok("tap_on", x=5, y=300)
    assert (points(simulator), simulator.journal.reads["idb"]) == ([(5, 300)], 0)


async def test_a_touch_that_ran_out_of_time_unsent_is_not_called_sent(idb, simulator):
    await idb.ok("tap_on", text="Count")
    simulator.faults.slow_idb_tree = simulator.faults.slow_hit_test = 40
    assert (await idb.error("tap_on", x=5, y=300, timeoutMs=100))["code"] == "TIMEOUT"
    await idb.ok("tap_on", x=5, y=310)  # by the attitude that it had a moment ago
    assert points(simulator)[1:] == [(5, 310)]


async def test_a_tap_by_text_is_one_read_and_one_touch(idb, simulator):
    await idb.ok("tap_on", text="Count")
    assert (+simulator.journal.reads, len(points(simulator))) == ({"idb": 1}, 1)


async def test_f15_a_screenshot_does_not_wait_for_an_abandoned_read(wda, simulator):
    await wda.ok("driver_setup")
    simulator.faults.slow_source = 100
    assert (await wda.error("tap_on", text="Count", timeoutMs=100))["code"] == "TIMEOUT"
    assert (await wda.ok("screenshot"))["tapSpace"] == {"width": 402, "height": 874}
    simulator.rotate(1)
    assert (await wda.ok("screen_size"))["tapWidth"] == 874


@pytest.mark.parametrize(("turns", "value"), [(0, "UPSIDE_DOWN"), (1, "LANDSCAPE_RIGHT")])
async def test_a_refused_turn_fails_though_the_shape_is_right(wda, simulator, turns, value):
    simulator.rotate(turns)
    simulator.faults.old_wda = simulator.faults.refuse_turns = True
    assert "Unable To Rotate" in (await wda.error("orientation_set", value=value))["message"]


async def test_a_turn_that_idb_ignores_is_passed_on(serve, sandbox, simulator, monkeypatch):
    monkeypatch.setattr(habits, "_TURN_S", 0.2)
    simulator.faults.companion_ignores_turns = True
    error = await (await serve()).on(simulator).error("orientation_set", value="LANDSCAPE_LEFT")
    assert (error["code"], "brew upgrade" in error["remediation"]) == ("UNSUPPORTED", True)
    both = (await serve(PODIUM_WDA_PROJECT=str(sandbox.wda_project))).on(simulator)
    assert (await both.ok("orientation_set", value="LANDSCAPE_LEFT"))["backend"] == "wda"


async def test_locking_needs_no_session(wda, simulator):
    simulator.faults.old_wda = True
    for key, awake in (("lock", False), ("power", True)):
        await wda.ok("press_key", key=key)
        assert simulator.device.handset.awake == awake


async def test_wda_tells_an_apps_state_where_launchctl_fails(wda, sandbox):
    sandbox.toolchain.failing.add("simctl spawn")
    assert (await wda.ok("app_state", bundleId=APP))["running"]
    await wda.ok("app_terminate", bundleId=APP)
    state = await wda.ok("app_state", bundleId=APP)
    assert (state["installed"], state["running"]) == (True, False)


async def test_a_session_that_the_url_names_gets_our_settings_once(serve, sandbox):
    phone = sandbox.add_iphone()
    url = phone.start_wda()
    phone.device.session = "THEIRS"
    server = await serve(PODIUM_WDA_URL=f"{url}/session/THEIRS")
    for _ in range(2):
        await server.on(phone).ok("inspect_screen")
    methods = [call.method for call in phone.journal.calls]
    assert (methods.count("POST /appium/settings"), methods.count("POST /session")) == (1, 0)


async def test_a_model_that_idb_does_not_know_is_measured_from_its_picture(idb, simulator):
    simulator.faults.unknown_device_type = True
    size = await idb.ok("screen_size")
    assert (size["tapWidth"], size["widthPx"], simulator.journal.calls[-1].method[:3]) == (
        402,
        1206,
        "idb",
    )


@pytest.mark.parametrize(
    ("xcode", "ios", "without", "backend"),
    [
        (27, "26.5", "", "devicectl"),
        (26, "16.7", "", "idb"),
        (26, "16.7", "idb_companion", "idevicescreenshot"),
        (26, "26.5", "", None),
    ],
)
async def test_a_phone_with_no_driver_is_photographed(
    server, sandbox, xcode, ios, without, backend
):
    sandbox.toolchain.xcode = (xcode, 0)
    if without:
        (sandbox.bin / without).unlink()
    phone = server.on(sandbox.add_iphone(Model(os_version=ios)))
    if backend:
        shot = await phone.ok("screenshot")
        assert shot["tapSpace"]["width"] == 402
        saved = [run.argv for run in sandbox.runs() if run.status == 0 and ".png" in run.argv[-1]]
        assert all(backend in argv for argv in saved)
        assert bool(saved) == (backend != "idb")
    else:
        assert "From iOS 17" in (await phone.error("screenshot"))["remediation"]


async def test_a_recording_that_is_given_up_as_it_starts_does_not_block_the_next(
    server, sandbox, monkeypatch
):
    async def give_up(_recorder, take, _path):
        await take.begun.wait()
        await eventually(lambda: any(c.method == "idb record" for c in phone.device.journal.calls))
        raise PodiumError(Code.TIMEOUT, "Too late.", "Again.")

    phone = server.on(sandbox.add_iphone())
    with monkeypatch.context() as patch:
        patch.setattr(PhoneRecorder, "_first_frames", give_up)
        await phone.error("record_start")
    await phone.ok("record_start")
    await phone.ok("record_stop")


async def test_a_push_that_the_app_may_not_show_names_the_remedy(idb, simulator):
    simulator.faults.notifications_not_allowed = True
    error = await idb.error("device_event", event="push", payload={"aps": {}}, bundleId=APP)
    assert "handle_alert" in error["remediation"]
