"""The real process, under the official Inspector and a signal."""

import json
import socket
import subprocess
import urllib.request

import pytest

from podium_actors.sandbox import Sandbox
from podium_actors.tools.catalogue import TOOLS
from tests.harness import SERVER, environment
from tests.over_http.client import node, server_process, tool_call


@pytest.fixture
def running(tmp_path):
    with Sandbox(android=1) as sandbox:
        sandbox.android[0].show("home")
        with server_process(environment(sandbox.env, tmp_path / "state")) as (_, url):
            yield f"{url}/mcp", sandbox.android[0]


def test_the_inspector_lists_and_taps(running, tmp_path):
    url, phone = running

    def inspect(*arguments):
        start = ("clients/launcher/build/index.js", "--cli", url, "--transport", "http")
        done = node("inspector", *start, "--method", *arguments, home=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    assert {tool["name"] for tool in inspect("tools/list")["tools"]} == set(TOOLS)
    inspect("tools/call", "--tool-name", "tap_on", "--tool-arg", f"udid={phone.id}", "text=Count")
    assert [touch.id for touch in phone.journal.touches] == ["count"]


def test_it_serves_a_sandbox_and_stops_on_a_signal(tmp_path):
    with server_process(environment({}, tmp_path), "--sandbox", "2") as (process, url):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"{url}/message", json.dumps(tool_call("device_list")).encode()) as reply:
            listed = json.load(reply)["result"]["structuredContent"]
    assert len(listed["android"]["devices"]) == 2
    assert process.returncode == 0


def test_a_port_in_use_is_named(env):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [*SERVER, "serve", "--http", str(port)]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 2
    assert done.stderr.startswith(f"podium-actors: Port {port} of 127.0.0.1 is in use.")
