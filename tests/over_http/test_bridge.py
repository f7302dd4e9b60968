import json

import pytest

from podium_actors.tools.catalogue import TOOLS
from tests.over_http.client import rpc, tool_call


async def test_every_tool_is_offered(web):
    assert await web.send("/health") == (200, {"ok": True, "tools": len(TOOLS)})
    _, listed = await web.send("/message", rpc("tools/list"))
    assert {tool["name"] for tool in listed["result"]["tools"]} == set(TOOLS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_tap_arrives_as_curl_sends_it(web, android, encoding):
    body = json.dumps(tool_call("tap_on", udid=android.device.id, text="Count")).encode(encoding)
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    status, answer = await web.send("/message", body, form)
    result = answer["result"]
    assert (status, answer["id"], android.hits) == (200, 1, ["count"])
    assert json.loads(result["content"][0]["text"]) == result["structuredContent"]


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"{", 400, -32700),
        (b"", 400, -32700),
        (b'"\xff"', 400, -32700),
        pytest.param(b"[" * 100_000, 400, -32700, id="deep"),
        (b"[]", 400, -32600),
        ({"method": "tools/list"}, 400, -32600),
        (rpc("ping"), 404, -32601),
        (rpc("tools/call"), 400, -32602),
        (rpc("tools/call", {"name": "device_list", "arguments": [1]}), 400, -32602),
        (tool_call("no_such_tool"), 400, -32602),
        (tool_call("tap_on", udid=5), 400, -32602),
    ],
)
async def test_bad_requests_get_the_documented_codes(web, body, status, code):
    got, answer = await web.send("/message", body)
    assert (got, answer["error"]["code"]) == (status, code)


async def test_a_failed_tool_keeps_its_code_and_remedy(web):
    status, answer = await web.send("/message", tool_call("tap_on", udid="absent", text="Count"))
    assert (status, answer["error"]["code"]) == (500, -32603)
    assert answer["error"]["data"]["code"] == "DEVICE_NOT_FOUND"
    assert "device_list" in answer["error"]["data"]["remediation"]


async def test_other_paths_and_methods(web):
    assert (await web.send("/elsewhere"))[0] == 404
    assert (await web.send("/message"))[0] == 405
    assert (await web.send("/mcp"))[0] == 405
