"""The relay, with a stand-in for the OmniDebugLink SDKs as its client."""

import asyncio
import base64
import io
import json
import logging
import stat
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import pytest
from PIL import Image
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from podium_actors.bridges import relay_server
from podium_actors.bridges.relay_tokens import MAX_APPS
from podium_actors.formats.relay_frames import MAX_TASKS, task_frame
from tests.harness import eventually
from tests.limits.table import limit

VIEWS = [{"text": "Pay", "path": "0/1"}, {"text": "Pay later", "path": "0/2"}]
LOCATOR = {"properties": {"text": {}, "key": {}}}


class Sdk:
    """As the Apple SDK, faults included: it clicks its first match, and always writes prefs."""

    def __init__(self, socket):
        self.socket = socket
        self.received = []
        self.clicked = []
        self.pongs = 0
        self.answers = {}  # by task: the result's fields, or None to stay silent
        self.reader = asyncio.create_task(self._read())

    async def send(self, **frame):
        await self.socket.send(json.dumps({"v": 1, **frame}))

    async def hello(self, *, actions=True):
        names = ("echo", "prefs", "read_logs", "screenshot", "wait_for", "swipe", "give_coins")
        names += ("send_key", "scene_traverse", "set_time_scale", "call_method")
        click = json.dumps({"properties": {**LOCATOR["properties"], "selector": {}, "index": {}}})
        tasks = [
            *({"type": name, "description": f"Does {name}"} for name in names),
            {"type": "find_objects", "payloadSchema": LOCATOR},
            {"type": "ui_click", "payloadSchema": click},
        ]
        client = {"platform": "ios", "actionsEnabled": actions}
        await self.send(type="hello", client=client, tasks=tasks)
        await self.sync()

    async def become(self, platform, **schemas):
        tasks = [{"type": name, "payloadSchema": schema} for name, schema in schemas.items()]
        await self.send(type="hello", client={"platform": platform}, tasks=tasks)
        await self.sync()

    def sent(self, task):
        return [f["task"]["payload"] for f in self.received if f["task"]["type"] == task]

    async def sync(self):
        before = self.pongs
        await self.send(type="ping")
        await eventually(lambda: self.pongs > before)

    async def close_code(self):
        await self.socket.wait_closed()
        return self.socket.close_code

    async def _read(self):
        with suppress(ConnectionClosed):
            async for text in self.socket:
                frame = json.loads(text)
                assert isinstance(text, str)
                assert frame["v"] == 1
                if frame["type"] == "pong":
                    self.pongs += 1
                    continue
                assert isinstance(frame["requestId"], str)
                self.received.append(frame)
                name, payload = frame["task"]["type"], frame["task"]["payload"]
                usual = {"ok": True, "result": self._run(name, payload)}
                if answer := self.answers.get(name, usual):
                    await self.send(type="result", requestId=frame["requestId"], **answer)

    def _run(self, name, payload):
        if name not in ("find_objects", "ui_click"):
            return payload
        found = [view for view in VIEWS if payload.get("text", "").lower() in view["text"].lower()]
        if name == "find_objects":
            return {"count": len(found), "objects": found}
        self.clicked.append(found[payload.get("index", 0)]["text"])
        return {"executed": True}


@pytest.fixture
async def dial():
    async with AsyncExitStack() as stack:

        async def dialled(url, instance="one"):
            url += f"&instance={instance}" if instance else ""
            sdk = Sdk(await stack.enter_async_context(connect(url, proxy=None, max_size=None)))
            await sdk.hello()
            return sdk

        yield dialled


@pytest.fixture
async def seat(server):
    return await server.ok("app_link", action="start", port=0)


@pytest.fixture
async def sdk(dial, seat):
    return await dial(seat["url"])


def run(task, payload=None, **more):
    return {"action": "run", "task": task, "payload": payload, **more}


async def test_any_announced_task_runs_and_nothing_else(server, sdk):
    [app] = (await server.ok("app_link"))["apps"]
    assert (app["connected"], app["client"]["platform"]) == (True, "ios")
    [click] = (await server.ok("app_link", action="tasks", task="ui_click"))["tasks"]
    assert "selector" in click["schema"]["properties"]
    payload = {"n": 5, "who": "\"日本'\n", "none": None}
    assert (await server.ok("app_link", **run("give_coins", payload)))["result"] == payload
    assert (await server.error("app_link", **run("erase")))["code"] == "NOT_FOUND"
    assert (
        "900,000" in (await server.error("app_link", **run("echo", {"a": "a" * 10**6})))["message"]
    )
    assert [frame["task"] for frame in sdk.received] == [{"type": "give_coins", "payload": payload}]
    secret = {"key": "auth_token", "value": "S3CR3T"}
    assert "S3CR3T" not in json.dumps(await server.ok("app_link", **run("prefs", secret)))
    assert (await server.ok("app_link", **run("prefs", secret, redact=False)))["result"] == secret


async def test_it_listens_on_request_and_admits_only_its_tokens(server, dial, env, caplog):
    caplog.set_level(logging.INFO)
    assert (await server.ok("app_link"))["listening"] is False
    assert "start" in (await server.error("app_link", **run("echo")))["remediation"]
    seat = await server.ok("app_link", action="start", port=0, app="shop")
    assert seat["relayUrl"].startswith("ws://127.0.0.1:")
    for token in ("", "wrong", "%C3%A9", seat["token"][:-1]):
        with pytest.raises(InvalidStatus, match="401"):
            await dial(f"{seat['relayUrl']}?token={token}")
    assert (await server.error("app_link", **run("echo")))["retryable"]
    sdk = await dial(seat["url"])
    shown = [await server.ok("app_link"), await server.ok("server_status")]
    assert seat["token"] not in json.dumps(shown) + caplog.text
    stored = Path(env["PODIUM_STATE_DIR"], "relay", "shop.json")
    assert stat.S_IMODE(stored.stat().st_mode) == 0o600
    await server.ok("app_link", action="revoke", app="shop")
    assert await sdk.close_code() == 1008
    with pytest.raises(InvalidStatus, match="401"):
        await dial(seat["url"])
    await server.error("app_link", action="start", app="../shop")


async def test_stopping_lets_the_app_come_back_with_the_same_token(server, serve, seat, sdk, dial):
    other = await serve()
    taken = await other.error("app_link", action="start", port=seat["port"])
    assert "cannot listen" in taken["message"]
    await server.ok("app_link", action="stop")
    assert await sdk.close_code() == 1001
    assert (await other.ok("app_link", action="start", port=seat["port"]))["url"] == seat["url"]
    await dial(seat["url"])
    await other.ok("app_link", **run("echo"))


@pytest.mark.parametrize(("instance", "code"), [("one", 1001), ("two", 4000), (None, 4000)])
async def test_only_another_app_ends_a_link_for_good(server, seat, sdk, dial, instance, code):
    newer = await dial(seat["url"], instance)
    assert await sdk.close_code() == code
    await server.ok("app_link", **run("echo"))
    assert (len(sdk.received), len(newer.received)) == (0, 1)


async def test_two_apps_are_never_mixed_up(server, sdk, dial):
    second = await dial((await server.ok("app_link", action="start", app="second"))["url"])
    assert (await server.error("app_link", **run("echo")))["code"] == "AMBIGUOUS"
    await server.ok("app_link", **run("echo", app="second"))
    assert (len(sdk.received), len(second.received)) == (0, 1)


async def test_android_gets_the_port_reversed(android):
    port = (await android.ok("app_link", action="start", port=0))["port"]
    assert android.device.device.reverses == {f"tcp:{port}": f"tcp:{port}"}


async def test_answers_come_in_any_order_and_nonsense_is_ignored(server, sdk):
    sdk.answers["echo"] = None
    calls = [asyncio.create_task(server.ok("app_link", **run("echo", {"n": n}))) for n in range(3)]
    await eventually(lambda: len(sdk.received) == 3)
    for junk in ("{", "[]", "[" * 100_000, b"\xff", '{"v":2,"type":"hello"}', '{"v":1,"type":7}'):
        await sdk.socket.send(junk)
    for frame in reversed(sdk.received):
        answer = {"requestId": frame["requestId"], "ok": True, "result": frame["task"]["payload"]}
        await sdk.socket.send(json.dumps({"v": 1, "type": "result", **answer}).encode())
    assert [answer["result"]["n"] for answer in await asyncio.gather(*calls)] == [0, 1, 2]


async def test_a_task_is_never_sent_twice(server, seat, sdk, dial):
    sdk.answers |= {"give_coins": None, "echo": None}

    async def unanswered(task):
        async def left_in_time():
            error = await server.error("app_link", **run(task, timeoutMs=300))
            await sdk.sync()
            return sdk.sent(task) and error

        return await eventually(left_in_time)

    assert (await unanswered("echo"))["retryable"]
    late = await unanswered("give_coins")
    assert (late["code"], late["retryable"]) == ("OUTCOME_UNKNOWN", False)
    await sdk.send(type="result", requestId=sdk.received[-1]["requestId"], ok=True)
    call = asyncio.create_task(server.error("app_link", **run("give_coins")))
    await eventually(lambda: len(sdk.received) == 3)
    await sdk.socket.close()
    assert (await call)["code"] == "OUTCOME_UNKNOWN"
    assert (await dial(seat["url"])).received == []


@limit("Inside the app", "Task for a linked app", relay_server.MAX_TASK, "bytes", usual=5_000)
async def test_the_largest_task_is_sent(server, sdk):
    sdk.answers["echo"] = {"ok": True}
    room = relay_server.MAX_TASK - len(task_frame("0" * 16, "echo", {"a": ""}))
    await server.ok("app_link", **run("echo", {"a": "a" * room}))
    await server.error("app_link", **run("echo", {"a": "a" * (room + 1)}))
    assert [len(frame["task"]["payload"]["a"]) for frame in sdk.received] == [room]


@limit("Inside the app", "Apps with a relay token", MAX_APPS, usual=16)
@limit("Inside the app", "Tasks of a linked app", MAX_TASKS, usual=40, past="The rest are ignored")
async def test_the_most_apps_and_tasks_are_kept(server, sdk):
    await sdk.send(type="hello", tasks=[{"type": f"t{n}"} for n in range(MAX_TASKS + 1)])
    await sdk.sync()
    assert (await server.ok("app_link", action="tasks"))["total"] == MAX_TASKS
    for number in range(1, MAX_APPS):
        await server.ok("app_link", action="start", app=f"a{number}")
    assert "limit of" in (await server.error("app_link", action="start", app="last"))["message"]


@limit(
    "Inside the app",
    "Message from a linked app",
    relay_server.MAX_MESSAGE,
    "bytes",
    usual=900_000,
    past="The app is disconnected",
)
async def test_a_message_may_have_one_mebibyte(server, sdk):
    frame = '{"v":1,"type":"ping"}'
    await sdk.socket.send(frame.ljust(2**20))
    await eventually(lambda: sdk.pongs == 2)
    sdk.answers["echo"] = {"ok": True, "result": "a" * 2**20}
    assert "1 MiB" in (await server.error("app_link", **run("echo")))["message"]
    assert await sdk.close_code() in (1009, 1006)  # the unread rest may reset the connection


async def test_a_silent_app_is_dropped_and_may_dial_again(seat, dial, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(relay_server, "SILENCE_LIMIT_S", 0.1)
        async with connect(seat["url"], proxy=None) as socket:
            assert await Sdk(socket).close_code() == 1001
    await dial(seat["url"])


@pytest.mark.parametrize(
    ("task", "answer", "code", "retryable"),
    [
        ("swipe", {"ok": True, "result": {"executed": False}}, "NOT_ACTIONABLE", False),
        ("swipe", {"ok": False, "error": {"code": "ACTION_DISABLED"}}, "NOT_ACTIONABLE", False),
        ("swipe", {"ok": False, "error": {"code": "TASK_INVALID"}}, "INVALID_ARGUMENT", False),
        ("screenshot", {"ok": False, "error": {"code": "NO_FRAME"}}, "BUSY", True),
        ("screenshot", {"error": {"code": "NO_WINDOW"}}, "BUSY", True),
        ("swipe", {"error": {"code": "BAD_PATH"}}, "INVALID_ARGUMENT", False),
        ("send_key", {"ok": True, "result": {"handled": False}}, "NOT_ACTIONABLE", False),
        ("screenshot", {"ok": True, "result": {"__odl_file": 7}}, "COMMAND_FAILED", False),
        ("wait_for", {"ok": True, "result": {"found": False}}, "TIMEOUT", True),
        ("give_coins", {"result": "no ok"}, "COMMAND_FAILED", False),
    ],
)
async def test_every_failure_has_one_form(server, sdk, task, answer, code, retryable):
    sdk.answers[task] = answer
    error = await server.error("app_link", **run(task))
    assert (error["code"], error["retryable"]) == (code, retryable)


async def test_a_long_log_is_paged_from_one_read_and_its_limit_is_told(server, sdk):
    logs = [{"ts": n, "message": "m" * 80} for n in range(500)]
    sdk.answers["read_logs"] = {"ok": True, "result": {"count": 500, "logs": logs}}
    pages = [await server.ok("app_link", **run("read_logs", {"limit": 9999}))]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(await server.ok("app_link", cursor=cursor))
    assert [line for page in pages for line in page["result"]["logs"]] == logs
    assert max(len(json.dumps(page, separators=(",", ":"))) for page in pages) < 10_000
    assert "limit of 500" in pages[0]["warnings"][0]
    assert len(sdk.received) == 1


async def test_a_read_only_app_keeps_its_prefs_and_a_dry_run_sends_nothing(server, sdk):
    assert (await server.ok("app_link", **run("prefs", {"action": "delete"}, dryRun=True)))[
        "dryRun"
    ]
    await sdk.hello(actions=False)
    for action in ("set", "delete", "DELETE"):
        error = await server.error("app_link", **run("prefs", {"action": action, "key": "a"}))
        assert "read-only" in error["message"]
    for task in ("set_time_scale", "call_method"):
        assert "read-only" in (await server.error("app_link", **run(task)))["message"]
    assert sdk.received == []
    await server.ok("app_link", **run("prefs", {"action": "get", "key": "a"}))


async def test_a_click_needs_exactly_one_match(server, sdk):
    refused = [None, {"index": 0}, {"txet": "a"}, {"text": "pay"}, {"text": "z"}, {"selector": "a"}]
    errors = [await server.error("app_link", **run("ui_click", payload)) for payload in refused]
    codes = [*["INVALID_ARGUMENT"] * 3, "AMBIGUOUS", "NOT_FOUND", "AMBIGUOUS"]
    assert [error["code"] for error in errors] == codes
    assert [candidate["element"] for candidate in errors[3]["candidates"]] == VIEWS
    dry = await server.ok("app_link", **run("ui_click", {"text": "later"}, dryRun=True))
    assert (dry["target"], sdk.clicked) == (VIEWS[1], [])
    await server.ok("app_link", **run("ui_click", {"text": "later"}))
    await server.ok("app_link", **run("ui_click", {"text": "pay", "index": 0}))
    assert sdk.clicked == ["Pay later", "Pay"]


async def test_an_sdk_that_clicks_only_by_path_is_given_the_path(server, sdk):
    click = {"required": ["path"], "properties": {"path": {}}}
    await sdk.become("android", find_objects=LOCATOR, ui_click=click)
    await server.ok("app_link", **run("ui_click", {"text": "later"}))
    await server.ok("app_link", **run("ui_click", {"text": "pay", "index": 0}))
    beyond = await server.error("app_link", **run("ui_click", {"text": "pay", "index": 2}))
    sdk.answers["find_objects"] = {"ok": True, "result": {"matches": [{"clickable": False}]}}
    label = await server.error("app_link", **run("ui_click", {"text": "pay"}))
    assert (beyond["code"], label["code"]) == ("NOT_FOUND", "NOT_ACTIONABLE")
    assert sdk.sent("ui_click") == [{"path": "0/2"}, {"path": "0/1"}]
    sdk.answers["ui_click"] = {"ok": True, "result": {"ok": True, "handled": False}}
    unheard = await server.ok("app_link", **run("ui_click", {"path": "0"}))
    assert "No listener" in unheard["warnings"][0]


async def test_the_web_sdk_is_sent_no_click_that_would_land_elsewhere(server, sdk):
    click = {"properties": {"selector": {}, "text": {}, "index": {}}}
    await sdk.become("web", find_objects=LOCATOR, ui_click=click)
    for payload in ({"text": "later"}, {"text": "Pay", "index": 0}, {"selector": "a", "index": 1}):
        assert (await server.error("app_link", **run("ui_click", payload)))["code"] == "UNSUPPORTED"
    await server.ok("app_link", **run("ui_click", first := {"selector": "#pay", "index": 0}))
    assert sdk.sent("ui_click") == [first]


async def test_an_sdks_schema_tells_what_a_tap_needs_and_where_a_log_ends(server, sdk):
    logs = {"properties": {"limit": {"default": 200}}}
    await sdk.become("android", tap_screen={"required": ["x", "y"]}, read_logs=logs)
    assert "needs y" in (await server.error("app_link", **run("tap_screen", {"x": 1})))["message"]
    assert sdk.received == []
    for lines, asked, cut in [(199, None, False), (200, None, True), (600, {"limit": 900}, False)]:
        sdk.answers["read_logs"] = {"ok": True, "result": {"lines": [1] * lines}}
        assert ("warnings" in await server.ok("app_link", **run("read_logs", asked))) == cut


async def test_a_picture_comes_as_an_image_and_a_file(server, sdk):
    Image.new("RGB", (300, 2600), "red").save(png := io.BytesIO(), "PNG")
    envelope = {"mime": "image/png", "data": base64.b64encode(png.getvalue()).decode()}
    sdk.answers["screenshot"] = {"ok": True, "result": {"width": 300, "__odl_file": envelope}}
    answer = await server.answer("app_link", **run("screenshot"))
    assert answer.payload["result"] == {"width": 300}
    assert Path(answer.payload["file"]["path"]).read_bytes() == png.getvalue()
    assert answer.picture.height == 1280


async def test_the_eval_switch_closes_an_apps_own_tasks(serve, dial):
    server = await serve(PODIUM_DISABLE_WEBVIEW_EVAL="1")
    sdk = await dial((await server.ok("app_link", action="start", port=0))["url"])
    for task in ("give_coins", "call_method"):
        assert (await server.error("app_link", **run(task)))["code"] == "UNSUPPORTED"
    assert sdk.received == []
    for task in ("echo", "scene_traverse", "set_time_scale"):
        await server.ok("app_link", **run(task))


@pytest.mark.parametrize("redact", [True, False])
async def test_a_deeply_nested_result_is_cut(server, sdk, redact):
    sdk.answers["echo"] = {"ok": True, "result": json.loads("[" * 400 + "]" * 400)}
    assert (
        str((await server.ok("app_link", **run("echo", redact=redact)))["result"]).count("[") < 99
    )
