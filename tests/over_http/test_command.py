"""The real process, under the official conformance suite and the Inspector."""

import json
import socket
import subprocess
import urllib.request

import pytest

from podium_actors.sandbox import Sandbox
from podium_actors.tools.catalogue import TOOLS
from tests import needs
from tests.harness import SERVER, environment
from tests.over_http.client import server_process, tool_call

# The suite's other scenarios call its own fixture tools, prompts and resources.
SCENARIOS = [
    "server-initialize",
    "ping",
    "tools-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Sandbox(android=1) as sandbox:
        sandbox.android[0].show("home")
        with server_process(environment(sandbox.env, tmp_path_factory.mktemp("state"))) as (_, url):
            yield f"{url}/mcp", sandbox.android[0]


def node(package, script, *arguments, home):
    command = [needs.program("node"), needs.npm(f"@modelcontextprotocol/{package}") / script]
    # Left alone, the Inspector would use the keychain and the user's home.
    env = {"HOME": str(home), "MCP_INSPECTOR_SECRET_STORE": "memory", "NO_COLOR": "1"}
    done = subprocess.run(
        [*command, *arguments], env=env, cwd=home, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_conformance(running, scenario, tmp_path):
    arguments = ("server", "--url", running[0], "--scenario", scenario, "--output-dir", "results")
    node("conformance", "dist/index.js", *arguments, home=tmp_path)
    (report,) = tmp_path.glob("results/*/checks.json")
    assert {check["status"] for check in json.loads(report.read_text())} - {"INFO"} == {"SUCCESS"}


def test_the_inspector_lists_and_taps(running, tmp_path):
    url, phone = running

    def inspect(*arguments):
        start = ("clients/launcher/build/index.js", "--cli", url, "--transport", "http")
        return json.loads(node("inspector", *start, "--method", *arguments, home=tmp_path))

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
