import asyncio
import json

import mcp
import pytest

from podium_actors.frontends.over_http import mcp_endpoint
from podium_actors.tools.catalogue import TOOLS
from tests.harness import eventually
from tests.over_http.client import MCP, served, tool_call


def long_wait(android):
    steps = [{"action": "waitFor", "text": "Never there", "timeoutMs": 40_000}]
    return tool_call("run_steps", udid=android.device.id, steps=steps)


async def calls_running(server, count):
    async def reached():
        return (await server.ok("server_status"))["callCount"] == count

    await eventually(reached)


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
async def test_the_sdks_client_lists_taps_and_hears_progress(web, android, mode):
    news = []

    async def note(*told):
        news.append(told)

    async with mcp.Client(f"{web.url}/mcp", mode=mode) as client:
        assert {tool.name for tool in (await client.list_tools()).tools} == set(TOOLS)
        steps = [{"tap": "Count"}, {"action": "waitMs", "ms": 100}, {"tap": "Count"}]
        arguments = {"udid": android.device.id, "steps": steps}
        result = await client.call_tool("run_steps", arguments, progress_callback=note)
        failed = await client.call_tool("tap_on", {"udid": "absent", "text": "Count"})
    assert result.structured_content["status"] == "ok"
    assert android.hits == ["count", "count"]
    assert news
    assert failed.is_error


async def test_clients_share_a_device_and_its_turns(web, android):
    tap = tool_call("tap_on", udid=android.device.id, text="Count")
    sessions = [await web.greet() for _ in range(4)]
    assert len({session["Mcp-Session-Id"] for session in sessions}) == 4
    sent = [web.send("/mcp", tap, session) for session in sessions] + [web.send("/message", tap)]
    answers = await asyncio.gather(*sent)
    assert [answer["result"]["structuredContent"]["status"] for _, answer in answers] == ["ok"] * 5
    assert android.hits == ["count"] * 5


async def test_only_its_own_session_cancels_a_call(web, server, android):
    async def post(message, session):
        async with web.post_mcp(message, session) as reply:
            return reply.status, await reply.read()

    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    sessions = [await web.greet() for _ in range(2)]
    calls = [asyncio.create_task(post(long_wait(android), session)) for session in sessions]
    await calls_running(server, 2)
    for left, (session, call) in zip((1, 0), zip(sessions, calls, strict=True), strict=True):
        assert await post(cancel, session) == (202, b"")
        assert await call == (200, b"")
        await calls_running(server, left)


async def test_a_long_call_keeps_its_connection_alive_and_outlives_it(web, android, monkeypatch):
    monkeypatch.setattr(mcp_endpoint, "HEARTBEAT_S", 0.05)
    steps = [{"action": "waitMs", "ms": 600}, {"tap": "Count"}]
    async with web.post_mcp(
        tool_call("run_steps", udid=android.device.id, steps=steps), MCP
    ) as reply:
        assert reply.content_type == "text/event-stream"
        assert await reply.content.readline() == b": working\n"
        reply.close()
    await eventually(lambda: android.hits == ["count"])


async def test_hanging_up_on_the_bridge_cancels_the_call(web, server, android):
    call = asyncio.create_task(web.send("/message", long_wait(android)))
    await calls_running(server, 1)
    call.cancel()
    await calls_running(server, 0)


async def test_a_stop_answers_the_calls_that_it_ends(server, android):
    async with served(server) as web:
        body = json.dumps(long_wait(android)).encode()
        reader, writer = await asyncio.open_connection("127.0.0.1", web.port)
        head = "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        writer.write(head.encode() + body)
        await calls_running(server, 1)
    assert b"Connection closed" in await reader.read()
    writer.close()


@pytest.mark.parametrize(
    ("body", "headers", "status"),
    [
        (b"{", {}, 400),
        pytest.param(b"[" * 100_000, {}, 400, id="deep"),
        (b'{"method": 5}', {}, 400),
        (tool_call("server_status"), {"Accept": "text/html"}, 406),
        (tool_call("server_status"), {"MCP-Protocol-Version": "1999-01-01"}, 400),
    ],
)
async def test_bad_requests_are_refused(web, body, headers, status):
    got, answer = await web.send("/mcp", body, MCP | {"Content-Type": "application/json"} | headers)
    assert got == status
    assert answer["error"]["message"]
