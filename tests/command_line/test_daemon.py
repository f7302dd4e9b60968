import json
import os
import signal
import socket
import stat
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection

import psutil
import pytest

from podium_actors.bridges.resident import free_ports
from podium_actors.frontends.daemon import address
from tests.command_line.shell import hits, posix, shell_of, until

pytestmark = posix


@pytest.fixture
def sh(sandbox, tmp_path):
    sandbox.android[0].show("home")
    with shell_of(sandbox.env, tmp_path) as shell:
        yield shell


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def actors_at(port):
    with closing(HTTPConnection("127.0.0.1", port)) as connection, suppress(ConnectionError):
        connection.request("GET", "/api/actors")
        return json.load(connection.getresponse())
    return None


def test_commands_that_start_at_once_share_one_private_daemon_and_its_dashboard(sh, sandbox):
    (port,) = free_ports(1)
    sh.env["PODIUM_DASHBOARD_PORT"] = str(port)
    racing = [sh.start("call", "server_status", env={"PODIUM_VAR_X": "secret"}) for _ in range(4)]
    (pid,) = {json.loads(process.communicate()[0])["pid"] for process in racing}
    (path,) = sh.sockets
    assert [stat.S_IMODE(p.stat().st_mode) for p in (path.parent, path)] == [0o700, 0o600]
    assert "PODIUM_VAR_X" not in psutil.Process(pid).environ()

    for nonsense in (b"\xff\n", b"[]\n", b'{"tool": 1}\n', b"[" * 100_000 + b"\n"):
        with socket.socket(socket.AF_UNIX) as raw:
            raw.connect(str(path))
            raw.sendall(nonsense)
            assert b"That is not a request" in raw.makefile("rb").read()
    sh.run("tap", "Count")
    assert sh.pid() == pid
    status = until(lambda: actors_at(port))
    assert status["pid"] == pid
    assert sandbox.android[0].id in {actor["path"] for actor in status["actors"]}

    assert "stopped" in sh.run("daemon", "stop").out
    until(lambda: gone(pid) and not sandbox.android[0].ui_server_running)
    assert (sh.sockets, actors_at(port)) == ([], None)


def test_a_folder_that_others_can_enter_is_refused(sh):
    sh.run("daemon")
    os.chmod(address.private_folder(sh.env), 0o755)  # noqa: PTH101
    assert "only you can enter" in sh.run("devices", code=2).err
    assert sh.sockets == []


def test_it_leaves_when_idle_but_not_during_background_work(sh, sandbox):
    sh.env["PODIUM_DAEMON_IDLE_MS"] = "100"
    steps = json.dumps([{"wait": "Absent", "timeout": 2}])
    then = json.dumps([{"tap": "Count"}, *json.loads(steps)])
    sh.run("call", "run_steps", f"steps={then}", "background=true")
    until(lambda: not sh.sockets)
    assert hits(sandbox.android[0]) == ["count"]
    (trace,) = (sh.folder / "state" / "runs").glob("*/trace.json")
    assert json.loads(trace.read_text())["status"] == "failed"  # by its own wait, not cancelled


def test_a_killed_or_frozen_daemon_is_replaced_and_no_tap_happens_twice(sh, sandbox):
    killed = sh.pid()
    with sh.start("wait", "Absent", "--timeout", "100", "--json") as waiting:
        until(lambda: sh.json("call", "server_status")["callCount"])
        os.kill(killed, signal.SIGKILL)
        assert "OUTCOME_UNKNOWN" in waiting.stdout.read()
    assert waiting.returncode == 3
    frozen = sh.pid()
    os.kill(frozen, signal.SIGSTOP)
    try:
        sh.run("tap", "Count")
    finally:
        os.kill(frozen, signal.SIGCONT)
    until(lambda: gone(frozen))
    assert sh.pid() not in (killed, frozen)
    assert hits(sandbox.android[0]) == ["count"]


def test_an_older_daemon_gets_no_call_and_is_told_to_leave(sh, sandbox):
    heard = []

    def older():
        while not any(heard):
            with listener.accept()[0] as caller:
                caller.sendall(b'{"version": 1, "build": "0.0.1"}\n')
                heard.append(caller.recv(4096))

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address.socket_path(address.of_a_daemon(sh.env), 0, 0))
        listener.listen()
        threading.Thread(target=older, daemon=True).start()
        sh.run("tap", "Count")
    assert b"".join(heard) == b'{"leave": "after calls"}\n'
    assert hits(sandbox.android[0]) == ["count"]


def test_a_change_of_settings_is_honoured_and_spares_a_running_call(sh, sandbox):
    assert "PODIUM_TIMEOUT_MS" in sh.run("devices", env={"PODIUM_TIMEOUT_MS": "soon"}, code=2).err
    first, stock = sh.pid(), {"PODIUM_DISABLE_UI_SERVER": "1"}
    assert sh.json("tap", "Count")["backend"] == "uiautomator2"
    assert sh.json("tap", "Count", env=stock)["backend"] == "adb"
    until(lambda: gone(first))

    with sh.start("wait", "Email", "--timeout", "100", env=stock) as waiting:
        until(lambda: sh.json("call", "server_status", env=stock)["callCount"])
        (sh.folder / "allowed").mkdir()
        confined = stock | {"PODIUM_PATH_ROOT": "allowed"}
        assert (
            f"inside {sh.folder}/allowed" in sh.run("screenshot", "a.png", env=confined, code=1).err
        )
        sandbox.android[0].show("login")
        assert waiting.wait(30) == 0


def test_a_newcomer_needs_no_phone(tmp_path):
    with shell_of({"HOME": str(tmp_path), "PODIUM_SANDBOX": "2"}, tmp_path) as sh:
        assert "sandbox-01, sandbox-02" in sh.run("snapshot", code=1).err
        sh.run("type", "me", "--into", "Email", "-d", "sandbox-02")
        assert 'value="me"' in sh.run("snapshot", "--sandbox", "2", "-d", "sandbox-02").out
        assert 'value="me"' not in sh.run("snapshot", "-d", "sandbox-01").out
        phones = psutil.Process(sh.pid()).children()
    assert phones
    until(lambda: all(gone(child.pid) for child in phones))


def test_uninstalling_says_that_it_stops_the_daemon(sh):
    sh.run("devices")
    assert "Would stop 1 daemon" in sh.run("uninstall", "--all", "--dry-run").out
    assert sh.sockets
    assert "Stopped 1 daemon" in sh.run("uninstall", "--all").out
    until(lambda: not sh.sockets)
