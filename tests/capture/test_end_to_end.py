"""Record over HTTPS through real mitmdump, compile, stop the backend, and replay."""

import asyncio
import json
import urllib.error
import urllib.request
from pathlib import Path

from podium_actors.automation.network.replay import stub_server
from podium_actors.sandbox import Sandbox
from tests import needs
from tests.capture.conftest import commands, everything_in, start, stop
from tests.harness import environment, in_process
from tests.network.conftest import REFRESH, mitmdump_of, shows, sign_in
from tests.network.rig import PASSWORD, SHOP, TOKEN, install_shop, proxy_env
from tests.network.wiremock import BRIEF_RUN, wiremock
from tests.web.fixtures import attached, chromium, tab  # noqa: F401 - fixtures

SLOW = {"PODIUM_TIMEOUT_MS": "90000"}
AFTER_SIGN_IN = {"kind": "elementText", "value": "sign in"}


async def record(device, backend, app, output, email="ann@example.com"):
    session = await start(device, app, traffic="proxy", pollingIntervalMs=500)
    await device.ok("run_steps", steps=[*sign_in(app, email), shows("Pears")])
    calls = [
        {"pathContains": "/api/login", "requestBodyContains": email},
        {"bodyContains": "Pears"},
    ]
    assertions = [
        {
            "type": "on_screen",
            "afterAction": AFTER_SIGN_IN,
            "withinMs": 30_000,
            "expectedCalls": calls,
        },
        {"type": "sdui", "url": "/api/login", "expectedFields": {"user": email, "token": TOKEN}},
    ]
    said = await device.server.ok("network_assert", sessionId=session, assertions=assertions)
    read = await device.server.ok(
        "capture_session", action="requests", sessionId=session, filterPath="/api/"
    )
    assert [event["url"] for event in read["requests"]] == [
        f"{backend.url}/api/{n}" for n in ("login", "items")
    ]
    assert TOKEN not in json.dumps([said, read])
    assert read.get("warnings") is None  # Chromium's own autofill refuses the certificate
    return session, str(output)


async def replay(device, compiled):
    flow = {"files": [compiled["yamlPath"]], "env": {"SECURE_INPUT": "anything"}}
    run = await device.ok("run_flow", **flow, stubsDir=compiled["stubsDir"])
    assert "warnings" not in run["replay"]
    assert "/api/login" in Path(run["trace"]).read_text()
    return run


def ask(url, sent=None):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        answer = direct.open(url, sent, timeout=30)
    except urllib.error.HTTPError as refusal:
        answer = refusal
    with answer:
        return answer.status, answer.read()


async def answers(port):
    base = f"http://127.0.0.1:{port}"
    asked = [("/",), ("/api/login", b"{}"), *[("/api/items",)] * 3]
    found = [await asyncio.to_thread(ask, base + path, *sent) for path, *sent in asked]
    return [*found, (await asyncio.to_thread(ask, f"{base}/api/itemsx"))[0]]


async def test_in_the_browser_and_in_real_wiremock(chromium, tab, backend, tmp_path, output):  # noqa: F811, ARG001
    async with attached(chromium, tmp_path / "state", **proxy_env(backend), **SLOW) as browser:
        session, path = await record(browser, backend, f"{backend.url}/", output)
        backend.items = ["Quinces"]
        await browser.ok("run_steps", steps=[REFRESH, shows("Quinces")])
        compiled = await stop(browser.server, session, outputPath=path)
        backend.stop()
        assert "# POST /api/login → 200\n" in compiled["yaml"]
        kept = everything_in(output.parent, tmp_path / "state" / "captures")
        assert PASSWORD.encode() not in kept
        assert TOKEN.encode() not in kept
        manifest = json.loads(Path(compiled["manifestPath"]).read_text())
        assert {
            "method": "POST",
            "path": "/api/login",
            "fixtureFile": "post_api_login_response.json",
            "statusCode": 200,
            "contentType": "application/json",
        } in manifest["routes"]
        replayed = await replay(browser, compiled)
        assert (replayed["replay"]["served"], replayed["replay"]["unmatchedCount"]) == (4, 0)
        assert commands(compiled)[-1] == {"assertVisible": "Quinces"}
    async with stub_server(Path(compiled["stubsDir"]), 0) as stubs:
        ours = await answers(stubs.port)
    java, package = needs.program("java"), needs.npm("wiremock")
    async with wiremock(java, package, compiled["stubsDir"], *BRIEF_RUN) as port:
        assert await answers(port) == ours
    assert [b"Quinces" in body for _, body in ours[2:5]] == [False, True, True]


async def test_two_phones_record_at_once_and_each_replays_its_own(backend, tmp_path):
    with Sandbox(android=2) as sandbox:
        sandbox.android[1].device.settings["global"]["http_proxy"] = "corp.example:3128"
        for phone in sandbox.android:
            install_shop(phone, backend)
        env = environment(sandbox.env, tmp_path / "state", **proxy_env(backend), **SLOW)
        async with in_process(env) as server:
            phones = {f"user{n}@example.com": server.on(p) for n, p in enumerate(sandbox.android)}
            recorded = await asyncio.gather(
                *(
                    record(p, backend, SHOP, tmp_path / who / "flow.yaml", who)
                    for who, p in phones.items()
                )
            )
            first = await stop(server, recorded[0][0], outputPath=recorded[0][1], keepSecrets=True)
            await server.ok("server_cleanup", action="sessions")
            second = await stop(
                server, recorded[1][0], outputPath=recorded[1][1]
            )  # from its journal
            backend.stop()
            for compiled, who, token in zip((first, second), phones, (True, False), strict=True):
                login = json.loads(
                    Path(compiled["fixturesDir"], "post_api_login_response.json").read_text()
                )
                assert (login["user"], login["token"] == TOKEN, compiled["stubs"]) == (
                    who,
                    token,
                    2,
                )
                assert commands(compiled)[-1] == {"assertVisible": "Pears"}
            await asyncio.gather(*map(replay, phones.values(), (first, second)))
            assert await mitmdump_of(server) is None
            assert sandbox.android[0].device.proxy() is None
            assert sandbox.android[1].device.settings["global"]["http_proxy"] == "corp.example:3128"
            assert not any(phone.device.reverses for phone in sandbox.android)


FEATURE = f"""name: Plums are listed
appBundleId: {SHOP}
flowsDir: flows
settleMs: 0
setup: [{{flow: open}}]
mocks:
  - matcher: {{pathContains: /api/items}}
    responseTransform: {{jsonPatch: [{{op: replace, path: /items/0/name, value: Plums}}]}}
actions:
  - wait: 1
  - type: {{id: email, text: ann@example.com}}
  - tap: {{accessibilityLabel: Password}}
  - inputText: {{text: "{{{{ secret }}}}"}}
  - tap: {{text: Sign in}}
  - assertVisible: {{text: Plums}}
assertions:
  - {{type: absent, withinMs: 0, forbiddenCalls: [{{method: POST}}]}}
  - type: on_screen
    afterAction: {{kind: index, value: 4}}
    withinMs: 30000
    expectedCalls: [{{pathContains: /login}}]
  - type: payload
    url: /api/items
    responseAssertions: [{{path: "items[0].name", equals: Plums}}]
teardown: [{{flow: close, params: {{APP: {SHOP}}}}}]
"""


async def test_a_feature_spec_runs_on_an_emulator_then_offline_and_always_tears_down(
    serve, sandbox, backend, tmp_path
):
    install_shop(emulator := sandbox.add_android(emulator=True), backend)
    phone = (await serve(**proxy_env(backend), **SLOW)).on(emulator)
    (tmp_path / "flows").mkdir()
    for name, command in (("open", "launchApp"), ("close", "stopApp: ${APP}")):
        (tmp_path / "flows" / f"{name}.yaml").write_text(f"appId: {SHOP}\n---\n- {command}\n")
    spec, env = tmp_path / "feature.yaml", {"secret": PASSWORD}

    async def run(text, **more):
        spec.write_text(text, encoding="utf-16", newline="\r\n")
        return (await phone.call("run_flow", files=[str(spec)], env=env, **more))[0]

    assert (await run(FEATURE, dryRun=True))["status"] == "ok"
    assert "actions.0" in (await run(FEATURE.replace("wait: 1", "pause: 1")))["error"]["message"]
    assert (
        "no flow" in (await run(FEATURE.replace("flow: close", "flow: shut")))["error"]["message"]
    )
    assert not phone.hits
    passed = await run(FEATURE)
    assert passed["passed"], passed
    assert list(passed["phases"]) == [
        "setup",
        "session",
        "mocks",
        "actions",
        "assertions",
        "compile",
        "teardown",
    ]
    assert PASSWORD.encode() not in everything_in(tmp_path / "state")
    backend.stop()
    failed = await run(
        FEATURE.replace("equals: Plums", "equals: Apples"),
        junit=str(tmp_path / "r.xml"),
        stubsDir=passed["phases"]["compile"]["stubsDir"],
    )
    assert failed["phases"].pop("replay") == {"stubs": 2, "served": 2, "unmatchedCount": 0}
    assert failed["error"]["code"] == "ASSERTION_FAILED"
    assert [name for name, phase in failed["phases"].items() if not phase["passed"]] == [
        "assertions"
    ]
    assert "<failure" in (tmp_path / "r.xml").read_text()
    assert phone.device.foreground != SHOP
    assert emulator.device.proxy() is None
    assert not {"sessions", "proxies"} & (await phone.ok("server_status")).keys()
