"""Real mitmdump between a stand-in phone or real Chromium and a real HTTPS backend."""

import asyncio
import os
import signal
import ssl

import aiohttp
import psutil
import pytest

from podium_actors.automation.network.forms import Mock
from podium_actors.bridges.resident import free_ports
from podium_actors.sandbox import Sandbox
from tests.harness import environment, eventually, in_process, over_stdio
from tests.network.conftest import REFRESH, listen, mitmdump_of, shows, sign_in
from tests.network.rig import PASSWORD, SHOP, authority, install_shop, proxy_env

ITEMS = {"urlPathEquals": "/api/items"}
PLUMS = {"matcher": ITEMS, "staticResponse": {"jsonBody": {"items": [{"name": "Plums"}]}}}


@pytest.fixture
async def proxied(serve, sandbox, backend):
    install_shop(sandbox.android[0], backend)
    return (await serve(**proxy_env(backend), PODIUM_TIMEOUT_MS="90000")).on(sandbox.android[0])


async def test_each_kind_of_mock_reaches_the_app_and_cleanup_clears_them(proxied, backend):
    async def after(mock, text):
        await proxied.ok("network_mock", mock=mock)
        await proxied.ok("run_steps", steps=[REFRESH, shows(text)])

    first = await proxied.ok("network_mock", mock=PLUMS)
    assert "mitmproxy-ca-cert.pem" in first["next"][0]
    await proxied.ok("run_steps", steps=[*sign_in(SHOP), shows("Plums")])
    assert backend.seen == [("POST", "/api/login")]

    def patch(path):
        return {"jsonPatch": [{"op": "replace", "path": path, "value": "Figs"}]}

    await after({"matcher": ITEMS, "responseTransform": patch("/items/0/name")}, "Figs")
    await proxied.ok("run_steps", steps=[shows("Pears")])
    await after({"matcher": ITEMS, "failure": "reset", "times": 1}, "No connection")
    await after({"matcher": ITEMS, "staticResponse": {"status": 503}, "delayMs": 50}, "Error 503")
    await after({"matcher": ITEMS, "responseTransform": patch("/none/0")}, "Apples")
    listed = (await proxied.ok("network_mock", action="list"))["mocks"]
    assert [each["hits"] for each in listed] == [1] * 5
    assert "replace /none/0 does not fit" in listed[-1]["problem"]

    assert (await proxied.ok("server_status"))["proxies"][0]["mocks"] == 5
    assert (await proxied.ok("server_cleanup", action="mocks"))["mocksRemoved"] == 5
    assert proxied.device.device.proxy() is None
    assert "proxies" not in await proxied.ok("server_status")


MOCKING_FLOW = f"""appId: {SHOP}
---
- mock:
    id: plums
    matcher: {{urlPathEquals: /api/items}}
    staticResponse:
      status: 200
      jsonBody: {{items: [{{name: "${{FRUIT}}"}}], css: [1, "2", true, null, 0.5]}}
- launchApp
- tapOn: {{id: email}}
- inputText: ann@example.com
- tapOn: {{id: password}}
- inputText: {PASSWORD}
- tapOn: {{id: sign_in}}
- assertVisible: Plums
- clearMocks: plums
- tapOn: {{id: refresh}}
- assertVisible: Apples
- mock: {{matcher: {{}}, failure: reset}}
"""


async def test_a_yaml_flow_mocks_until_it_ends(proxied):
    session = await proxied.ok("capture_session", action="start", bundleId=SHOP)
    await proxied.ok("run_flow", yaml=MOCKING_FLOW, env={"FRUIT": "Plums"})
    assert (await proxied.ok("network_mock", action="list"))["total"] == 0
    read = await proxied.server.ok(
        "capture_session", action="requests", sessionId=session["sessionId"]
    )
    assert read["requests"][1]["responseBody"]["css"] == [1, "2", True, None, 0.5]


@pytest.mark.parametrize(
    ("commands", "complaint"),
    [
        ("- mock: {matcher: {}}", "needs one of"),
        ("- mock: {matcher: {}, delayMs: 1, zebra: 1}", "mock.zebra is not an option"),
        ("- clearMocks\n- assertWithAI: fine", "Maestro has no clearMocks"),
    ],
)
async def test_a_bad_mock_in_yaml_is_refused_with_its_line(android, commands, complaint):
    message = (await android.error("run_flow", yaml=f"appId: a\n---\n{commands}"))["message"]
    assert ("yaml:3" in message, complaint in message) == (True, True)


async def test_a_mock_step_ends_with_its_batch_even_a_failed_one(proxied):
    steps = [{"action": "mock", "mock": PLUMS}, *sign_in(SHOP), shows("Plums")]
    steps += [{"action": "clearMocks"}, REFRESH, shows("Apples"), {"action": "mock", "mock": PLUMS}]
    failing = {"action": "assertVisible", "text": "Nowhere", "timeoutMs": 0}
    result, _ = await proxied.call("run_steps", steps=[*steps, failing])
    assert [step["ok"] for step in result["results"]] == [True] * len(steps) + [False]
    assert proxied.device.device.proxy() is None
    assert (await proxied.ok("network_mock", action="list"))["total"] == 0


async def test_a_refused_certificate_a_crash_and_a_pulled_cable_are_gaps(serve, sandbox, backend):
    phone, server = sandbox.android[0], await serve(**proxy_env(backend))
    install_shop(phone, backend, trust_proxy=False)
    feed, heard = await listen(server, phone.id, "proxy")
    await server.on(phone).ok("run_steps", steps=[*sign_in(SHOP), shows("Untrusted certificate")])
    await eventually(lambda: any("refused the proxy's certificate" in gap for gap in feed.gaps))
    assert not heard

    # It is the authority that mitmdump made by itself.
    phone.trust((backend.certificate.parent / "authority/mitmproxy-ca-cert.pem").read_text())
    address, first = phone.device.proxy(), await mitmdump_of(server)
    os.kill(first, signal.SIGKILL)

    async def runs_again():
        actors = (await server.ok("server_status"))["actors"]
        return any(a.get("restarts") and a["state"] == "running" for a in actors)

    await eventually(runs_again, 60)
    await server.on(phone).ok("run_steps", steps=[*sign_in(SHOP), shows("Pears")])
    assert phone.device.proxy() == address
    await eventually(lambda: len(heard) == 2)
    assert feed.gaps == ["The proxy ended, and requests failed until it ran again."]

    phone.unplug()
    await eventually(lambda: "disconnected" in " ".join(feed.gaps))
    phone.plug()
    await eventually(lambda: phone.device.settings["global"].get("http_proxy", ":0") == ":0", 30)
    await feed.stop()


@pytest.mark.parametrize("killed", [True, False])
async def test_the_end_of_the_server_frees_the_phone(env, sandbox, backend, killed):
    env, phone = {**env, **proxy_env(backend)}, sandbox.android[0]
    async with over_stdio(env) as server:
        await server.on(phone).ok("network_mock", mock=PLUMS)
        child = psutil.Process(await mitmdump_of(server))
        assert phone.device.proxy()
        if killed:
            server.process.kill()
    await eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE, 30)
    if killed:
        assert phone.device.proxy()
        async with in_process(env):
            await eventually(lambda: not phone.device.reverses, 30)
    assert phone.device.proxy() is None


async def test_a_simulator_is_pointed_by_hand_and_its_sessions_mocks_end_with_it(tmp_path, backend):
    [port], trust = free_ports(1), ssl.create_default_context(cafile=authority(backend))

    async def asks(sent, **more):
        way = {"proxy": f"http://127.0.0.1:{port}", "ssl": trust}
        async with (
            aiohttp.ClientSession() as http,
            http.post(f"{backend.url}/graphql", json=sent, **way, **more) as answer,
        ):
            return await answer.json()

    with Sandbox(android=0, simulators=1) as sandbox:
        env, udid = (
            environment(sandbox.env, tmp_path, **proxy_env(backend)),
            sandbox.simulators[0].id,
        )
        async with in_process(env) as server:
            error = await server.error("network_mock", udid=udid, mock=PLUMS)
            assert "PODIUM_PROXY_PORT" in error["remediation"]
        async with in_process({**env, "PODIUM_PROXY_PORT": str(port)}) as server:
            feed, heard = await listen(server, udid, "proxy")
            assert "cannot be told apart" in feed.notes[-1]
            for mock in (
                {"matcher": {"graphqlQueryName": "Cart"}, "staticResponse": {"jsonBody": [1]}},
                {"matcher": {"graphqlQueryName": "Pay"}, "failure": "timeout"},
            ):
                await server.ok("network_mock", sessionId=f"s-{udid}", mock=mock)
            # An emulator's tunnel goes to an address, and only the request names the host.
            named = {"Host": f"localhost:{backend.server_port}"}
            assert await asks({"query": "query Cart { total }"}, headers=named) == [1]
            assert await asks({"operationName": "CartSize"}) == {"data": {"asked": "CartSize"}}
            hanging = asyncio.create_task(asks({"operationName": "Pay"}))
            await eventually(lambda: len(heard) == 2 and feed.pending)
            await feed.stop()
            with pytest.raises(aiohttp.ClientError):
                await hanging
            assert [each.status for each in heard] == [200, 200, None]
            assert heard[0].url == f"https://{named['Host']}/graphql"
            assert backend.seen == [("POST", "/graphql")]
            assert (await server.ok("network_mock", action="list"))["total"] == 0


@pytest.mark.parametrize("answer", [{"headers": {"a": "\ud83d"}}, {"jsonBody": ["\ud83d"]}])
def test_a_files_mock_cannot_hold_half_a_character(answer):
    with pytest.raises(ValueError, match="character"):
        Mock.model_validate({"matcher": {}, "staticResponse": answer})


async def test_an_odd_client_costs_the_proxy_nothing(proxied, backend):
    async def send(*pieces):
        reader, writer = await asyncio.open_connection(*proxy.listen)
        for piece in pieces:
            writer.write(piece)
            answer = await reader.readuntil(b"\r\n\r\n")
        return answer, writer

    feed, heard = await listen(proxied.server, proxied.device.id, "proxy")
    await proxied.ok("network_mock", mock={"matcher": {}, "staticResponse": {"status": 418}})
    [proxy], host = proxied.server.services.network.proxies(), b"127.0.0.1:%d" % backend.server_port
    _, hasty = await send(b"CONNECT %s HTTP/1.1\r\n\r\n" % host)
    hasty.write(b"\x16\x03\x01\x02\x00\x01")  # it leaves before it has seen a certificate
    hasty.close()
    answer, odd = await send(b"GET\xff http://%s/ HTTP/1.1\r\n\r\n" % host)
    odd.close()
    assert b" 418 " in answer
    await eventually(lambda: heard)
    assert (await feed.stop(), feed.gaps) == ([], [])


async def test_a_missing_mitmdump_gets_its_command_and_the_phone_is_untouched(android):
    error = await android.error("network_mock", mock=PLUMS)
    assert error["code"] == "TOOLCHAIN_MISSING"
    assert "pipx install mitmproxy" in error["remediation"]
    assert android.device.device.proxy() is None
    health = await android.server.ok("podium_health")
    assert "pipx install mitmproxy" in health["fixes"]["mitmdump"]


@pytest.mark.parametrize(
    ("mock", "complaint"),
    [
        ({"matcher": {}}, "needs one of"),
        ({**PLUMS, "matcher": {"urlPathEquals": "/api/items?page=1"}}, "no query"),
        ({**PLUMS, "failure": "reset"}, "needs one of"),
        ({"matcher": {}, "staticResponse": {"headers": {"a": "b\r\nc: d"}}}, "does not allow"),
        (
            {"matcher": {}, "responseTransform": {"jsonPatch": [{"op": "add", "path": "/a"}]}},
            "value",
        ),
        ({"matcher": {}, "responseTransform": {"jsonPatch": [{"op": "remove", "path": "a"}]}}, "/"),
    ],
)
async def test_a_bad_mock_is_refused(android, mock, complaint):
    assert complaint in (await android.error("network_mock", mock=mock))["message"]
