"""Conditions, events and management on iOS, by what the stand-in then holds."""

import copy
import json

import pytest

from podium_actors.sandbox import Sandbox
from podium_actors.sandbox.ios.bundles import USUAL_TEAM, make_app
from tests.harness import APP


@pytest.fixture
def sandbox():
    with Sandbox(android=0, simulators=1, iphones=1) as running:
        running.toolchain.xcode = (27, 0)
        yield running


@pytest.fixture
def simulator(server, sandbox):
    return server.on(sandbox.simulators[0])


@pytest.fixture
def iphone(server, sandbox):
    return server.on(sandbox.iphones[0])


def state(phone):
    return phone.device.device.handset.conditions


async def test_every_condition_reaches_a_simulator_and_is_put_back(simulator):
    now, device = state(simulator), simulator.device.device
    now.content_size, now.status_bar = "small", {"time": "8:00"}
    before = copy.deepcopy(now)
    switches = ("increaseContrast", "reduceMotion", "reduceTransparency", "screenReader")
    result = await simulator.ok(
        "device_set",
        **dict.fromkeys((*switches, "biometricsEnrolled"), True),
        appearance="dark",
        fontScale=2,
        locale="fr-FR",
        permissions={"photos": "grant"},
        statusBar={"operatorName": "-A b", "wifiBars": 2, "dataNetwork": "5g+"},
        clipboard="日本\n",
        route=[[-33.5, 151], [-34, 150.25]],
        routeSpeed=5,
    )
    assert (now.appearance, now.content_size) == ("dark", "accessibility-large")
    assert now.increase_contrast & now.reduce_motion & now.reduce_transparency
    assert now.voiceover & now.enrolled
    assert now.defaults == {"AppleLanguages": ["fr-FR"], "AppleLocale": "fr_FR"}
    assert device.permissions == {(APP, "photos"): "grant"}
    bar = {"time": "8:00", "operatorName": "-A b", "wifiBars": "2", "dataNetwork": "5g+"}
    assert now.status_bar == bar
    assert now.route == (5, [(-33.5, 151), (-34, 150.25)])
    assert simulator.device.clipboard == "日本\n"
    assert result["applied"]["fontScale"] == "accessibility-large"
    assert result["unverified"] == ["permissions.photos", "route"]
    await simulator.ok("device_set", restore=True)
    assert (now, device.permissions, device.location) == (before, {}, None)
    await simulator.ok("device_set", statusBar={})
    assert now.status_bar == {}


async def test_a_simulator_takes_the_camera_permission(simulator):
    await simulator.ok("device_set", permissions={"camera": "grant"}, bundleId=APP)
    assert simulator.device.device.permissions == {(APP, "camera"): "grant"}


async def test_a_locale_restarts_the_named_app_or_says_that_it_must_be(simulator):
    demo = simulator.device.device.handset.demo
    assert "restart" in (await simulator.ok("device_set", locale="de"))["next"][0]
    assert demo.starts == 1
    await simulator.ok("device_set", locale="ja", bundleId=APP)
    assert (demo.starts, demo.running) == (2, True)


async def test_the_app_in_front_is_known_without_wda(simulator):
    assert (await simulator.ok("app_state"))["bundleId"] == APP
    await simulator.ok("press_key", key="home")
    assert (await simulator.ok("app_state"))["bundleId"] == "com.apple.springboard"
    assert not simulator.device.wda_running


async def test_an_iphones_largest_text_needs_a_switch_which_is_put_back_too(iphone):
    now = state(iphone)
    await iphone.ok("device_set", fontScale=2)
    assert (now.content_size, now.larger_accessibility_sizes) == ("accessibility-large", True)
    await iphone.ok("device_set", restore=True)
    assert (now.content_size, now.larger_accessibility_sizes) == ("large", False)


async def test_an_iphone_takes_what_devicectl_can_set(iphone):
    now = state(iphone)
    before = copy.deepcopy(now)
    await iphone.ok("device_set", appearance="dark", fontScale="increment", reduceMotion=True)
    assert (now.appearance, now.content_size, now.reduce_motion) == ("dark", "extra-large", True)
    await iphone.ok("device_set", restore=True)
    assert now == before
    assert "app_launch" in (await iphone.error("device_set", locale="fr"))["remediation"]
    for action in ("shutdown", "erase", "resetKeychain"):
        assert (await iphone.error("device_manage", action=action))["code"] == "UNSUPPORTED"
    reset = await iphone.error("device_manage", action="resetApp", bundleId=APP)
    assert "app_uninstall" in reset["remediation"]
    assert APP in iphone.device.packages


async def test_an_old_xcode_is_named_and_nothing_stays_changed(simulator, sandbox):
    sandbox.toolchain.xcode = (26, 0)
    error = await simulator.error("device_set", appearance="dark", reduceMotion=True)
    assert (error["code"], "Xcode 27" in error["remediation"]) == ("TOOLCHAIN_MISSING", True)
    assert state(simulator).appearance == "light"


async def test_a_pasteboard_that_stays_empty_is_an_error(simulator, monkeypatch):
    monkeypatch.setattr("podium_actors.automation.conditions.setting._READ_BACK_S", 0.1)
    simulator.device.faults.silent_pbcopy = True
    assert "still reports" in (await simulator.error("device_set", clipboard="a"))["message"]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("device_set", {"proxy": "127.0.0.1:8080"}, "Mac's proxy"),
        (
            "device_set",
            {"permissions": {"notifications": "grant"}, "bundleId": APP},
            "handle_alert",
        ),
        ("device_event", {"event": "call", "number": "555"}, "emulator"),
    ],
)
async def test_what_a_simulator_cannot_do_says_what_would_work(simulator, tool, arguments, words):
    error = await simulator.error(tool, **arguments)
    assert (error["code"], words in error["remediation"]) == ("UNSUPPORTED", True)


async def test_push_biometrics_media_and_keychain(simulator, tmp_path):
    now, payload = state(simulator), {"aps": {"alert": 'Hé "x"'}, "id": 1}
    await simulator.ok("device_event", event="push", payload=payload, bundleId=APP)
    absent = await simulator.error("device_event", event="push", payload=payload, bundleId="a.b")
    assert (absent["code"], now.pushes) == ("NOT_FOUND", [(APP, payload)])
    unenrolled = await simulator.error("device_event", event="match")
    assert "biometricsEnrolled" in unenrolled["remediation"]
    now.enrolled = True
    for event in ("match", "mismatch"):
        await simulator.ok("device_event", event=event)
    assert now.matches == [True, False]
    (picture := tmp_path / "a b.HEIC").write_bytes(b"x")
    await simulator.ok("device_event", event="media", paths=[str(picture)])
    assert simulator.device.device.media == [picture]
    (certificate := tmp_path / "ca.pem").write_text("-----BEGIN CERTIFICATE-----\n")
    for action in ("addRootCert", "addCert"):
        await simulator.ok("device_manage", action=action, path=str(certificate))
    assert now.certificates == [("add-root-cert", "ca.pem"), ("add-cert", "ca.pem")]
    await simulator.ok("device_manage", action="resetKeychain")
    assert now.certificates == []


@pytest.mark.parametrize("kind", ["simulators", "iphones", "wda"])
async def test_launch_options_reach_a_fresh_process(serve, sandbox, kind):
    phone, settings = getattr(sandbox, kind.replace("wda", "iphones"))[0], {}
    if kind == "wda":
        settings = {"PODIUM_WDA_URL": phone.start_wda()}
        sandbox.toolchain.xcode = None
    await (await serve(**settings)).ok(
        "app_launch",
        udid=phone.id,
        bundleId=APP,
        locale="fr-FR",
        arguments=["--ui-test", "a b"],
        extras={"user": "é", "fast": True},
        environment={"API": "http://x?a=b"},
    )
    locale = ["-AppleLanguages", "(fr-FR)", "-AppleLocale", "fr_FR"]
    words = ["--ui-test", "a b", "-user", "é", "fast", "true", *locale]
    assert phone.device.handset.conditions.arguments == words
    assert phone.journal.intents[-1].extras == {"API": "http://x?a=b"}
    assert phone.device.handset.demo.starts == 2


async def test_the_lock_the_app_in_front_and_the_raw_tree_through_wda(serve, sandbox, tmp_path):
    phone = sandbox.iphones[0]
    iphone = (await serve(PODIUM_WDA_URL=phone.start_wda())).on(phone)
    assert (await iphone.ok("app_state"))["bundleId"] == APP
    raw = await iphone.ok("inspect_screen", format="raw")
    assert json.loads((tmp_path / raw["path"]).read_bytes())["value"]["children"]
    await iphone.ok("device_set", locked=True)
    assert not phone.awake
    await iphone.ok("device_set", restore=True)
    assert phone.awake


async def test_a_reset_clears_the_app_and_leaves_it_installed(simulator):
    simulator.device.device.handset.demo.user = "someone"
    await simulator.ok("device_manage", action="resetApp", bundleId=APP)
    assert not simulator.device.app.logged_in
    assert APP in simulator.device.packages


async def test_erasing_works_booted_or_not_and_forgets_the_record(simulator):
    await simulator.ok("device_set", statusBar={"time": "9:41"})
    await simulator.ok("device_manage", action="erase")
    assert (simulator.device.state, APP in simulator.device.packages) == ("Shutdown", False)
    assert (await simulator.ok("device_manage", action="erase"))["alreadyOff"]
    await simulator.ok("device_boot")
    assert (await simulator.ok("device_set", restore=True))["restored"] == []
    await simulator.ok("device_manage", action="shutdown")
    assert simulator.device.state == "Shutdown"
    assert (await simulator.error("inspect_screen"))["code"] == "DEVICE_UNAVAILABLE"


async def test_an_install_reports_the_bundle(iphone, simulator, tmp_path):
    path = make_app(tmp_path / "Shop.app", "dev.shop", device=True)
    result = await iphone.ok("app_install", path=str(path), launch=True)
    told = [result[key] for key in ("bundleId", "version", "build", "signed", "team")]
    assert told == ["dev.shop", "1.0", "1", True, USUAL_TEAM]
    assert iphone.device.foreground == "dev.shop"
    unsigned = make_app(tmp_path / "Plain.app", "dev.plain", signed=False)
    assert (await simulator.ok("app_install", path=str(unsigned)))["signed"] is False


@pytest.mark.parametrize(
    ("build", "words"),
    [({"device": True, "signed": False}, "CODE_SIGNING_ALLOWED=NO"), ({}, "for a simulator")],
)
async def test_a_build_that_a_phone_cannot_run_never_reaches_it(iphone, tmp_path, build, words):
    path = make_app(tmp_path / "Shop.app", "dev.shop", **build)
    assert words in (await iphone.error("app_install", path=str(path)))["message"]
    assert not [c for c in iphone.device.journal.commands if "install" in c.argv]
