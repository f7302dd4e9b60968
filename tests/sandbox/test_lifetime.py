import threading
from pathlib import Path

import adbutils
import pytest

from podium_actors.sandbox import Sandbox, SandboxError, SandboxProcess
from tests.sandbox.real_adb import accepts


def test_nothing_is_left_behind():
    threads = set(threading.enumerate())
    with Sandbox(android=128) as sandbox:
        client = adbutils.AdbClient("127.0.0.1", sandbox.adb_port)
        assert len(client.device_list()) == 128
        client.device("sandbox-01").screenshot()
        sleeper = client.device("sandbox-128").shell("sleep 100", stream=True)
        console = int(sandbox.add_android(emulator=True).id.split("-")[1])
    assert sleeper.read_until_close() == ""
    sleeper.close()
    assert not any(map(accepts, (sandbox.adb_port, console)))
    assert not sandbox.root.exists()
    assert set(threading.enumerate()) <= threads


def test_a_sandbox_in_another_process():
    with SandboxProcess(2, real_adb_front=True) as sandbox:
        client = adbutils.AdbClient("127.0.0.1", int(sandbox.env["ANDROID_ADB_SERVER_PORT"]))
        assert list(sandbox.addresses) == sandbox.ids == ["sandbox-01", "sandbox-02"]
        sandbox.show("home")
        client.device("sandbox-02").click(540, 440)
        assert sandbox.touch_counts() == {"sandbox-01": {}, "sandbox-02": {"count": 1}}
        assert sandbox.app("sandbox-02")["sandbox-02"]["count"] == 1
        with pytest.raises(SandboxError, match="no screen 'attic'"):
            sandbox.show("attic")
    assert not Path(sandbox.env["ANDROID_HOME"]).exists()
