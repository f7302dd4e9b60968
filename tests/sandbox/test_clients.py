"""Other people's clients against the phones."""

import io
import os
import subprocess

import adbutils
import pytest
from PIL import Image

from podium_actors.sandbox import APP_ID, make_apk
from tests import needs
from tests.sandbox.real_adb import accepts, wait_until


def test_adbutils(either_front, phone):
    device = either_front
    assert device.shell("echo hi") == "hi"
    assert device.shell2("nope").returncode == 127
    failed = device.shell2("cat /missing", v2=True)
    assert (failed.returncode, failed.stderr) == (1, "cat: /missing: No such file or directory\n")
    assert device.prop.model == "Sandbox Phone"
    assert tuple(device.window_size()) == device.screenshot(error_ok=False).size == (1080, 2400)
    assert device.app_current().package == APP_ID
    assert APP_ID in device.list_packages()
    data = os.urandom(700_000)
    device.sync.push(data, "/sdcard/new/blob")
    assert device.sync.read_bytes("/sdcard/new/blob") == data
    assert [entry.path for entry in device.sync.list("/sdcard/new")] == ["blob"]
    device.click(*map(int, phone.bounds("email").centre))
    device.send_keys("a b")
    assert phone.app.fields["email"] == "a b"
    assert 'text="a b"' in device.dump_hierarchy()


def test_uiautomator2(either_front, connect_u2, phone):
    u2 = connect_u2(either_front)
    assert u2.info["currentPackageName"] == APP_ID
    u2(resourceId=f"{APP_ID}:id/email").set_text("qa@東京.jp")
    u2(text="Password").click()
    u2.send_keys("secret")
    assert 'text="••••••"' in u2.dump_hierarchy()
    u2.xpath("Sign in").click()
    assert u2(text="Welcome").wait(timeout=1)
    assert phone.app.fields["email"] == "qa@東京.jp"
    assert u2.screenshot().size == (1080, 2400)
    u2(text="Toast").click()
    assert u2.last_toast == "Saved"
    u2.set_orientation("left")
    assert u2.window_size() == (2400, 1080)
    u2.press("home")
    assert phone.foreground == "com.android.launcher3"
    u2.stop_uiautomator()
    assert not phone.ui_server_running


@pytest.fixture
def adb(sandbox):
    program = needs.program("adb")

    def run(*arguments, stdin=b""):
        command = [program, *map(str, arguments)]
        options = {"input": stdin, "capture_output": True, "timeout": 20}
        return subprocess.run(command, env=sandbox.env, check=False, **options)

    return run


def test_the_adb_command(adb, phone):
    assert b"sandbox-01             device usb:" in adb("devices", "-l").stdout
    assert adb("wait-for-device").returncode == 0
    assert adb("shell", "exit 7").returncode == 7
    assert adb("-t", "1", "shell", "cat", stdin=b"piped").stdout == b"piped"
    assert Image.open(io.BytesIO(adb("exec-out", "screencap", "-p").stdout)).size == phone.size
    assert b"device 'other' not found" in adb("-s", "other", "shell", "true").stderr
    port = int(adb("forward", "tcp:0", "tcp:9008").stdout)
    assert f"sandbox-01 tcp:{port} tcp:9008".encode() in adb("forward", "--list").stdout
    assert accepts(port)
    assert adb("forward", "--remove", f"tcp:{port}").returncode == 0
    assert not accepts(port)
    assert adb("reverse", "tcp:8081", "tcp:8082").returncode == 0
    assert b"tcp:8081 tcp:8082" in adb("reverse", "--list").stdout


@pytest.mark.parametrize("api", [23, 28, 35])
def test_the_adb_command_installs_on_old_and_new_phones(adb, sandbox, tmp_path, api):
    phone = sandbox.add_android(api=api)
    (tmp_path / "good.apk").write_bytes(make_apk("com.example.notes"))
    (tmp_path / "bad.apk").write_bytes(b"not a zip")
    assert b"Success" in adb("-s", phone.id, "install", tmp_path / "good.apk").stdout
    assert "com.example.notes" in phone.packages
    refused = adb("-s", phone.id, "install", tmp_path / "bad.apk")
    assert b"INSTALL_PARSE_FAILED_NOT_APK" in refused.stdout + refused.stderr
    assert b"Success" in adb("-s", phone.id, "uninstall", "com.example.notes").stdout
    assert "com.example.notes" not in phone.packages


def test_real_adb_sees_an_unauthorized_phone_and_a_lost_one(real_adb, sandbox, phone):
    locked = sandbox.add_android(state="unauthorized").listen()
    serial = real_adb.connect(phone.listen())
    with subprocess.Popen(
        [needs.program("adb"), "connect", locked], env=real_adb.env, stdout=subprocess.DEVNULL
    ) as connecting:
        wait_until(lambda: f"{locked}\tunauthorized" in real_adb.run("devices").stdout)
        connecting.kill()
    phone.unplug()
    wait_until(lambda: f"{serial}\tdevice" not in real_adb.run("devices").stdout)
    assert real_adb.run("disconnect").returncode == 0


def test_states_are_listed_tracked_and_refused(sandbox, client, phone):
    events = client.track_devices()
    assert next(events).serial == phone.id
    locked = sandbox.add_android(state="unauthorized")
    assert next(events).status == "unauthorized"
    with pytest.raises(adbutils.AdbError, match="device unauthorized"):
        client.device(locked.id).shell("true")
    phone.unplug()
    assert not next(events).present
    phone.plug()
    assert next(events).status == "device"
    sandbox.restart_adb_server()
    with pytest.raises((adbutils.AdbError, ConnectionError)):
        next(events)
    assert client.device(phone.id).shell("echo back") == "back"
