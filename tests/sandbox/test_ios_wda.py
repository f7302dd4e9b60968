import http.client
import json
from concurrent.futures import ThreadPoolExecutor, wait
from urllib.parse import urlsplit
from xml.etree import ElementTree as ET

import pytest
import wda

from podium_actors.sandbox import APP_ID, Identity, Model, Sandbox
from tests import needs
from tests.sandbox.mac import eventually, free_port, line_with, run, running


@pytest.fixture
def sandbox():
    with Sandbox(android=0, simulators=1, iphones=1) as sandbox:
        yield sandbox


@pytest.fixture
def phone(sandbox):
    return sandbox.simulators[0]


@pytest.fixture
def url(phone):
    return phone.start_wda()


@pytest.fixture
def client(url):
    return wda.Client(url).session()


def ask(url, method, path, body=None):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=10)
    try:
        connection.request(method, path, body and json.dumps(body))
        reply = connection.getresponse()
        return reply.status, json.load(reply)["value"]
    finally:
        connection.close()


def open_session(url):
    return "/session/" + ask(url, "POST", "/session", {"capabilities": {}})[1]["sessionId"]


def test_facebook_wda_signs_in(client, phone):
    client(id="email").set_text("Grüße@example.com")
    client(className="SecureTextField").get().click()
    client.send_keys("secrex\bt")
    assert client(id="email").get().value == "Grüße@example.com"
    client(label="Sign in").get().tap()
    assert phone.app.screen == "home"
    assert client(xpath='//XCUIElementTypeButton[@label="Count"]').get().name.endswith("Button")
    assert (
        len(
            client(
                predicate="label ==[c] 'count' OR (name == 'x' AND enabled == 1)"
            ).find_elements()
        )
        == 1
    )


def test_points_pixels_and_rotation(client, phone, sandbox):
    assert (client.window_size(), client.scale) == ((402, 874), 3)
    assert client.screenshot().size == (1206, 2622)
    client.orientation = wda.LANDSCAPE
    assert (phone.rotation, client.screenshot().size) == (1, (2622, 1206))
    tablet = sandbox.add_simulator(Model("iPad Pro", (1032, 1376), 2))
    assert wda.Client(tablet.start_wda()).screenshot().size == (2064, 2752)


def test_apps_alerts_and_the_lock(client, phone):
    client.app_activate("com.apple.Preferences")
    assert client.app_current()["bundleId"] == "com.apple.Preferences"
    assert client.app_state(APP_ID).value == 3
    assert not client.alert.exists
    phone.show_alert("Delete?", "For good", ["Keep", "Delete"])
    assert (client.alert.text, client.alert.buttons()) == ("Delete?\nFor good", ["Keep", "Delete"])
    client.alert.dismiss()
    assert (phone.alert, phone.alert_answers) == (None, ["Keep"])
    client.lock()
    assert client.locked()


def test_a_long_table_lists_rows_that_are_not_visible(client, phone):
    phone.list_every_row()
    phone.show("list")
    cells = ET.fromstring(client.source()).findall(".//XCUIElementTypeCell")
    assert (len(cells), sum(cell.get("visible") == "true" for cell in cells)) == (400, 13)
    client.swipe(200, 700, 200, 300)
    assert phone.app.scrolled == 400


def test_a_second_session_ends_the_first(url, phone):
    first, point = open_session(url), {"x": 5, "y": 5}
    second = open_session(url)
    status, value = ask(url, "POST", f"{first}/wda/tap", point)
    assert (status, value["error"], phone.journal.touches) == (404, "invalid session id", [])
    assert ask(url, "GET", f"{second}/source/")[1]["error"] == "unknown command"
    phone.faults.drop_reply_after_touch = True
    with pytest.raises(ConnectionError):
        ask(url, "POST", f"{second}/wda/tap", point)
    assert len(phone.journal.touches) == 1


def test_status_passes_a_slow_read_but_a_tap_waits(url, phone):
    session, phone.faults.slow_source = open_session(url), 100
    with ThreadPoolExecutor() as pool:
        read = pool.submit(ask, url, "GET", "/source")
        eventually(lambda: phone.journal.calls[-1].method == "GET /source")
        assert ask(url, "GET", "/status")[1]["ready"]
        tap = pool.submit(ask, url, "POST", f"{session}/wda/tap", {"x": 5, "y": 5})
        held = wait([read, tap], timeout=0.3).not_done, len(phone.journal.touches)
        phone.faults.slow_source = 0
    assert (held, len(phone.journal.touches)) == (({read, tap}, 0), 1)


def test_w3c_actions_the_audit_and_the_banner(url, phone):
    session = open_session(url)
    phone.show_banner()
    issues = ask(url, "POST", f"{session}/wda/performAccessibilityAudit")[1]
    cross = issues[-1]["elementAttributes"]["rect"]
    steps = [{"type": "pointerMove", "x": cross["x"] + 5, "y": cross["y"] + 5}]
    steps += [{"type": "pointerDown"}, {"type": "pause", "duration": 80}, {"type": "pointerUp"}]
    finger = {
        "type": "pointer",
        "id": "f",
        "parameters": {"pointerType": "touch"},
        "actions": steps,
    }
    assert ask(url, "POST", f"{session}/actions", {"actions": [finger]}) == (200, None)
    assert (phone.banner, phone.journal.touches[0].hold) == (None, 0.08)


@pytest.mark.parametrize("path", needs.samples("wda-source") + needs.samples("idb-describe-all"))
def test_a_real_tree_can_be_shown(url, phone, path):
    phone.show_tree(path.read_bytes())
    root = ask(url, "GET", "/source?format=json")[1]
    assert (root["type"], root["rect"]["width"]) == ("Application", phone.size[0])
    assert len(ET.fromstring(ask(url, "GET", "/source")[1]).findall(".//*")) > 5


def xcodebuild(sandbox, phone, action, *more):
    project = ["-project", sandbox.wda_project, "-scheme", "WebDriverAgentRunner"]
    places = ["-destination", f"id={phone.id}", "-derivedDataPath", "derived"]
    return ["xcodebuild", action, *project, *places, *more]


def test_xcodebuild_runs_only_what_it_built_and_takes_it_along_when_it_dies(sandbox, phone):
    start, port = xcodebuild(sandbox, phone, "test-without-building"), free_port()
    env = {"USE_PORT": str(port), "MJPEG_SERVER_PORT": str(free_port())}
    assert run(sandbox, *start, env=env).returncode == 65
    assert run(sandbox, *xcodebuild(sandbox, phone, "build-for-testing")).returncode == 0
    with running(sandbox, *start, env=env) as process:
        assert f"http://127.0.0.1:{port}<-" in line_with(process.stdout, "ServerURLHere")
        assert wda.Client(f"http://127.0.0.1:{port}").status()["ready"]
    eventually(lambda: not phone.wda_running)
    assert sandbox.runs("xcodebuild")[-1].env == env


def test_a_phone_needs_a_team_and_the_relay(sandbox):
    phone, port = sandbox.iphones[0], free_port()
    unsigned = run(sandbox, *xcodebuild(sandbox, phone, "build-for-testing"))
    assert "requires a development team" in unsigned.stdout
    signing = ["-allowProvisioningUpdates", f"DEVELOPMENT_TEAM={Identity().team}"]
    test = xcodebuild(sandbox, phone, "test", *signing)
    phone.faults.automation_disabled = True
    assert "Timed out while enabling automation mode" in run(sandbox, *test).stdout
    phone.faults.automation_disabled = False
    with (
        running(sandbox, *test) as agent,
        running(sandbox, "iproxy", f"{port}:8100", "-u", phone.id) as relay,
    ):
        line_with(agent.stdout, "ServerURLHere")
        line_with(relay.stdout, "waiting")
        assert not wda.Client(f"http://127.0.0.1:{port}").device_info()["isSimulator"]
        phone.unplug()
        assert agent.wait(5) == 65
    assert "Unable to find a destination matching" in run(sandbox, *test).stderr
