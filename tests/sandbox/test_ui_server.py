import http.client
import time

import adbutils
import pytest
from lxml import etree

from podium_actors.sandbox import APP_ID, Delays
from podium_actors.sandbox.android import ui_server
from tests.sandbox.real_adb import wait_until

START = "CLASSPATH=/data/local/tmp/u2.jar app_process / com.wetest.uia2.Main -p 9008"


@pytest.fixture
def server(device, phone):
    device.sync.push(b"PK", "/data/local/tmp/u2.jar")
    with device.shell(START, stream=True) as link:
        wait_until(lambda: phone.ui_server_running)
        yield link


@pytest.fixture
def pipe(server, device):  # noqa: ARG001 - it must be running
    connection = http.client.HTTPConnection("localhost")
    connection.sock = device.create_connection(adbutils.Network.TCP, 9008)
    yield connection
    connection.close()


def post(pipe, method, params):
    pipe.request("POST", "/jsonrpc/0", f'{{"id": 1, "method": "{method}", "params": {params}}}')
    return pipe.getresponse().read().decode()


def test_it_needs_its_jar(sh):
    assert sh(START).returncode == 134


def test_it_holds_the_only_automation_connection_until_its_socket_closes(server, sh, phone):
    assert sh("uiautomator dump").returncode == 137
    assert "already registered" in sh(START).stderr
    server.close()
    wait_until(lambda: not phone.ui_server_running)
    assert "dumped to" in sh("uiautomator dump").stdout


def test_a_pipe_is_kept_alive_until_it_is_idle(monkeypatch, pipe, phone):
    assert '"result":false' in post(pipe, "click", [-1, 5])
    assert "-32602" in post(pipe, "click", [1])
    monkeypatch.setattr(ui_server, "IDLE_SECONDS", 0.05)
    assert "-32601" in post(pipe, "fly", [])
    assert pipe.sock.recv(1) == b""
    assert phone.journal.pipes["tcp:9008"] == 1


def test_it_stops_on_request(pipe, phone):
    pipe.request("GET", "/stop")
    assert pipe.getresponse().status == 200
    assert wait_until(lambda: not phone.ui_server_running)


def test_killing_it_drops_its_pipes(pipe, phone):
    phone.kill_ui_server()
    assert not phone.ui_server_running
    assert pipe.sock.recv(1) == b""


def test_a_touch_can_land_with_no_reply(pipe, phone):
    phone.faults.drop_reply_after_touch = True
    with pytest.raises(ConnectionError):
        post(pipe, "click", list(phone.bounds("Sign in").centre))
    assert phone.journal.touch_counts == {"sign_in": 1}


def test_a_hung_phone_answers_when_it_resumes(pipe, phone):
    phone.hang()
    pipe.request("GET", "/ping")
    pipe.sock.settimeout(0.1)
    with pytest.raises(TimeoutError):
        pipe.sock.recv(1)
    phone.resume()
    pipe.sock.settimeout(5)
    assert pipe.getresponse().read() == b"pong"


def test_a_long_press_costs_its_extra_hold(pipe, phone):
    phone.show("list")
    phone.delays = Delays(touch=0.06)
    start = time.monotonic()
    post(pipe, "click", [*phone.bounds("Item 2").centre, 400])
    assert time.monotonic() - start >= 0.36
    assert phone.journal.toasts == ["Held Item 2"]


def test_the_dump_has_every_window_to_a_depth(u2, phone):
    phone.set_field("email", "", focus=True)
    roots = etree.fromstring(u2.dump_hierarchy(max_depth=1).encode())
    assert [root.get("package") for root in roots] == [
        "com.google.android.inputmethod.latin",
        "com.android.systemui",
        "com.android.systemui",
        APP_ID,
    ]
    assert roots.xpath("node/node/node") == []
    u2(description="q").click()
    assert phone.app.fields["email"] == "q"
    phone.faults.broken_clipboard = True
    u2.set_clipboard("lost")
    assert u2.clipboard is None
