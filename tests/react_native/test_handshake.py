"""Servers that refuse, hang up or hang, in front of a real app."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from websockets.asyncio.client import connect

from podium_actors.bridges import metro as metro_bridge
from tests.harness import eventually


@asynccontextmanager
async def front(app, metro, treat):
    """`treat` gives, for an Origin, a status, "drop", or None to let it through to `app`.

    As older React Natives, it gives no reason when it hangs up.
    """

    async def answer(request):
        if request.path == "/json/list":
            if app and await metro.unlisted(app.device):
                return web.json_response([])
            url = "ws://advertised.invalid:1/inspector/debug?device=1&page=1"
            return web.json_response([{"id": "1-1", "title": "a", "webSocketDebuggerUrl": url}])
        if isinstance(verdict := treat(request.headers.get("Origin")), int):
            return web.Response(status=verdict)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        if verdict == "drop":
            request.transport.abort()
            return socket
        async with connect(app.url, origin=f"http://127.0.0.1:{metro.port}", proxy=None) as onward:

            async def back():
                async for text in onward:
                    await socket.send_str(text)
                await socket.close()

            task = asyncio.create_task(back())
            async for message in socket:
                await onward.send(message.data)
            task.cancel()
        return socket

    async with RawTestServer(answer, host="127.0.0.1") as server:
        yield server.port


@pytest.mark.parametrize(
    "treat",
    [
        lambda origin: None if (origin or "").startswith("http://localhost:") else 401,
        lambda origin: "drop" if origin else None,
    ],
    ids=["react-native-0.85", "expo-55"],
)
async def test_f20_either_rule_about_origin_is_met(server, metro, launch, treat):
    async with front(await launch(), metro, treat) as port:
        assert (await server.ok("metro_state", port=port, expression="1 + 1"))["value"] == 2
        await server.services.root.suspend_children()


async def test_an_older_metros_hang_up_is_an_eviction_only_if_the_app_stays(server, metro, launch):
    app = await launch()

    async def attached():
        actors = (await server.ok("server_status"))["actors"]
        return any(actor.get("connected") for actor in actors)

    async def detached():
        return not await attached()

    async with front(app, metro, lambda _: None) as port:
        await server.ok("metro_state", port=port)
        await app.end()
        await eventually(detached)
        await launch(device=app.device)
        await eventually(attached)
        async with connect(app.url, origin=f"http://127.0.0.1:{metro.port}", proxy=None):
            await eventually(detached)
            assert "takeOver" in (await server.error("metro_state", port=port))["remediation"]


@pytest.mark.parametrize(("verdict", "words"), [(401, "401"), ("drop", "1006")])
@pytest.mark.parametrize("tool", ["metro_logs", "metro_network", "metro_state"])
async def test_f20_a_refused_handshake_is_called_that(server, tool, verdict, words):
    async with front(None, None, lambda _: verdict) as port:
        error = await server.error(tool, port=port)
    assert "is running, but refused" in error["message"]
    assert words in error["message"]


async def test_a_closed_port_a_silent_one_and_another_server_are_told_apart(
    server, closed_port, monkeypatch
):
    assert "not running" in (await server.error("metro_apps", port=closed_port))["message"]
    url = f"ws://127.0.0.1:{closed_port}/a"
    assert "not running" in (await server.error("metro_logs", wsUrl=url))["message"]
    answers = [web.Response(status=404), web.Response(text="<html>"), web.json_response([7]), None]

    async def answer(_):
        return response if (response := answers.pop(0)) is not None else await asyncio.Future()

    async with RawTestServer(answer, host="127.0.0.1") as other:
        codes = [(await server.error("metro_apps", port=other.port))["code"] for _ in range(3)]
        monkeypatch.setattr(metro_bridge, "LIST_LIMIT_S", 0.2)
        codes.append((await server.error("metro_apps", port=other.port))["code"])
    assert codes == ["NOT_FOUND", "COMMAND_FAILED", "COMMAND_FAILED", "TIMEOUT"]


@pytest.mark.parametrize("url", ["a://b", "ws://", "ws://localhost:99999/", "ws://[", "ws://a@b/"])
async def test_a_wrong_url_is_explained(server, url):
    assert (await server.error("metro_logs", wsUrl=url))["code"] == "INVALID_ARGUMENT"
