"""The real server process, as a client meets it."""

import asyncio
import base64
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from mcp import Client, StdioServerParameters

from podium_actors.sandbox import Delays
from tests.harness import SERVER, eventually, over_stdio

ROOT = Path(__file__).parents[2]
posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs POSIX signals")


async def test_bad_lines_are_answered_and_the_server_carries_on(env, sandbox):
    bad_lines = [
        (b"{not json", -32700, None),
        (b"\xff\xfe\x00", -32700, None),
        (b"[" * 100_000, -32700, None),
        (b'{"jsonrpc":"2.0","id":"s","method":"ping","params":{"a":"\\ud800"}}', -32700, "s"),
        (b"[]", -32600, None),
        (b'{"jsonrpc":"2.0","id":"m"}', -32600, "m"),
        (b'{"jsonrpc":"2.0","id":1.5,"method":"ping"}', -32600, None),
        (b'"' + b"x" * 9 * 2**20 + b'"', -32600, None),
    ]
    async with over_stdio(env, [sys.executable, str(ROOT / "supervisor.py")]) as client:
        for line, code, request_id in bad_lines:
            client.send(line)
            reply = await client.unsolicited.get()
            assert (reply["error"]["code"], reply["id"]) == (code, request_id), line[:40]
        client.send(b'\r\n\xef\xbb\xbf{"jsonrpc":"2.0","id":"crlf","method":"ping"}\r')
        assert await client.unsolicited.get() == {"jsonrpc": "2.0", "id": "crlf", "result": {}}
        assert (await client.request("no/such"))["error"]["code"] == -32601
        assert (await client.error("screen_size", udid="nope"))["code"] == "DEVICE_NOT_FOUND"
        await client.on(sandbox.android[0]).ok("tap_on", text="Sign in")
    assert client.process.returncode == 0


async def test_f23_the_wire_is_utf8_whatever_the_code_page_and_stray_output_misses_it(env, sandbox):
    noisy = (
        "import os, sys, threading; from podium_actors.frontends import cli, mcp_server as m;"
        "d = m.dispatch; m.dispatch = lambda *a: (print('x'), os.write(1, b'y'), d(*a))[2];"
        "sys.exit(cli.main([]))"
    )
    env |= {"PYTHONIOENCODING": "gbk", "LC_ALL": "C", "PODIUM_LOG_LEVEL": "debug"}
    async with over_stdio(env, [sys.executable, "-c", noisy], subprocess.DEVNULL) as client:
        typed = await client.on(sandbox.android[0]).ok("input_text", id="email", text="设置👍")
    assert typed["text"] == sandbox.android[0].app.fields["email"] == "设置👍"


async def test_a_cancelled_call_sends_no_further_touch_and_reports_progress(env, sandbox):
    sandbox.android[0].show("home")
    sandbox.set_delays(Delays(touch=0.3))
    async with over_stdio(env) as client:
        phone = client.on(sandbox.android[0])
        arguments = {
            "udid": phone.device.id,
            "steps": [{"action": "tapText", "text": "Count"}] * 99,
        }
        params = {"name": "run_steps", "arguments": arguments, "_meta": {"progressToken": "p"}}
        running = client.request("tools/call", params)
        queued = client.request("tools/call", params)
        progress = (await client.unsolicited.get())["params"]
        assert (progress["progressToken"], progress["message"][:5]) == ("p", "step ")
        await eventually(lambda: phone.hits)
        for request in (queued, running):
            client.notify("notifications/cancelled", {"requestId": request.id})
        await client.request("ping")
        sent = len(phone.hits)
        await phone.ok("tap_on", text="Toast")
        assert phone.hits[-1] == "toast"
        assert len(phone.hits) - 1 <= sent + 1, "only the touch under way may still land"
        assert (await client.ok("server_status"))["calls"] == []


@posix_only
@pytest.mark.parametrize("how", ["close stdin", "SIGTERM", "SIGKILL"])
async def test_f21_nothing_outlives_the_server(env, sandbox, tmp_path, how):
    async def never_answers(_):
        await asyncio.sleep(600)

    sandbox.add_program(sandbox.sdk / "emulator" / "emulator", never_answers)
    phone, hung = sandbox.android[0], sandbox.add_android()
    waits = [sys.executable, "-c", "input()"]
    with subprocess.Popen(waits, stdin=subprocess.PIPE) as stranger:  # noqa: ASYNC220
        async with over_stdio(env) as client:
            for device in (phone, hung):
                await client.on(device).ok("inspect_screen")
            hung.hang()
            client.request("tools/call", {"name": "inspect_screen", "arguments": {"udid": hung.id}})
            client.request("tools/call", {"name": "device_list", "arguments": {}})
            await eventually(lambda: list(tmp_path.glob("state/children/*.json")))
            children = psutil.Process(client.process.pid).children(recursive=True)
            assert children
            assert phone.ui_server_running
            if how == "close stdin":
                client.process.stdin.close()
            else:
                client.process.send_signal(getattr(signal, how))
            status = await asyncio.wait_for(client.process.wait(), 15)
        assert status == (-9 if how == "SIGKILL" else 0)
        await eventually(lambda: not phone.ui_server_running and not phone.open_pipes)
        if how == "SIGKILL":
            async with over_stdio(env, stderr=subprocess.DEVNULL):
                pass
        await eventually(lambda: not any(map(_alive, children)))
        assert stranger.poll() is None
        stranger.communicate(b"\n")


def _alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_the_sdks_client_drives_the_built_in_sandbox(mode):
    server = StdioServerParameters(command=SERVER[0], args=[*SERVER[1:], "--sandbox", "3"])
    async with Client(server, mode=mode) as client:
        assert "tap_on" in [tool.name for tool in (await client.list_tools()).tools]
        devices = (await client.call_tool("device_list", {})).structured_content["android"][
            "devices"
        ]
        assert len(devices) == 3
        shot = await client.call_tool("screenshot", {"udid": devices[2]["udid"], "inline": True})
    assert shot.structured_content is None
    assert base64.b64decode(shot.content[1].data).startswith(b"\xff\xd8")


def test_the_demo_succeeds_and_says_what_happened(monkeypatch):
    monkeypatch.setenv("PODIUM_SANDBOX", "1")  # as after the command line's first example
    done = subprocess.run([*SERVER, "demo"], capture_output=True, text=True, check=True)
    assert done.stdout.count("   logged in") == 7
    assert "not logged in (hung)" in done.stdout


def test_a_bad_setting_is_named_on_stderr(env):
    env["PODIUM_TIMEOUT_MS"] = "soon"
    done = subprocess.run(SERVER, env=env, input="", capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    assert "PODIUM_TIMEOUT_MS='soon'" in done.stderr


def test_nothing_heavy_is_imported_before_the_listing():
    script = (
        "import sys, podium_actors.frontends.stdio;"
        "heavy = {'aiohttp', 'PIL', 'grpclib', 'uiautomator2', 'podium_actors.sandbox'};"
        "print(*heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []


def test_stdin_may_be_a_file_that_lacks_its_last_line_end(env, tmp_path):
    (tmp_path / "lines").write_bytes(b"{broken")
    with (tmp_path / "lines").open() as lines:
        assert b"-32700" in subprocess.check_output(SERVER, env=env, stdin=lines)
