"""The metro tools, against real Metro."""

import asyncio
import json
from pathlib import Path

import pytest
from websockets.asyncio.client import connect

from podium_actors.bridges import metro_link
from podium_actors.bridges.metro import Endpoint
from podium_actors.bridges.metro_evaluate import MAX_VALUE
from podium_actors.formats.console import MAX_LINE
from podium_actors.runtime.supervision import Handle
from podium_actors.sandbox import Sandbox
from podium_actors.tools.metro import MAX_ENTRIES, MAX_EXPRESSION
from tests.har import check_har
from tests.harness import APP, environment, eventually, in_process
from tests.limits.in_script import in_script
from tests.limits.table import limit
from tests.react_native.conftest import OnMetro
from tests.react_native.rig import NO_NETWORK, PHONE_NAME

MAX_DEPTH = in_script("bridges/metro_evaluate.js", "MAX_DEPTH")
COUNTED = "The oldest go, and are counted"


async def test_one_socket_serves_every_call_and_keeps_what_came_between(rn, launch):
    app = await launch()
    [listed] = (await rn.ok("metro_apps"))["value"]
    assert (listed["appId"], listed["deviceName"]) == (APP, PHONE_NAME)
    await app.js("console.log('before', 1, undefined)")
    first, *_ = await asyncio.gather(
        rn.ok("metro_logs"),
        rn.ok("metro_network", wsUrl=app.url),
        rn.ok("metro_state", webSocketDebuggerUrl=listed["webSocketDebuggerUrl"]),
    )
    assert first["chosenApp"] == listed["title"]
    assert first["logs"][0]["text"] == "before 1 undefined"
    await app.js("console.info({a: 'é', b: [1]}, [true, null])")
    await app.js("console.warn('%s of %d%c', '日本', 2, 'color: red', '\\ud800')")
    await app.js("console.error(new Error('token=S3CR3T'))")
    later = (await rn.ok("metro_logs", since=first["mark"]))["logs"]
    assert [(line["level"], line["text"].split("\n")[0]) for line in later] == [
        ("info", '{a: "é", b: Array(1)} [true, null]'),
        ("warning", "日本 of 2 ?"),
        ("error", "Error: token=***REDACTED***"),
    ]
    assert "S3CR3T" in (await rn.texts(level="error", redact=False))[0]
    assert len(await rn.texts(contains="BEFORE")) == 1
    assert await app.js("debuggers()") == 1
    assert (await rn.error("metro_logs", since=99))["code"] == "INVALID_ARGUMENT"


@limit("Inside the app", "Metro's console", metro_link.MAX_LINES, "lines", usual=500, past=COUNTED)
@limit("Inside the app", "`maxLogs`, `maxEntries`", MAX_ENTRIES, usual=150)
async def test_a_flood_is_bounded_counted_and_paged(rn, launch, tmp_path):
    app = await launch()
    await rn.texts()
    await app.js("logLines(0, 6000)")
    page = await rn.ok("metro_logs", maxLogs=1000, saveTo=str(tmp_path / "a.log"))
    assert (page["dropped"], page["omitted"], page["total"]) == (1000, 4000, 1000)
    texts = []
    while True:
        assert len(json.dumps(page, separators=(",", ":"))) < 10_000
        texts += [line["text"] for line in page["logs"]]
        if "nextCursor" not in page:
            break
        page = await rn.ok("metro_logs", cursor=page["nextCursor"])
    assert texts == [f"line {n}" for n in range(5000, 6000)]
    saved = (tmp_path / "a.log").read_text().splitlines()
    assert (len(saved), saved[-1]) == (1000, f"[log {page['logs'][-1]['ts']}] line 5999")
    assert (await rn.error("metro_logs", maxLogs=MAX_ENTRIES + 1))["code"] == "INVALID_ARGUMENT"


@limit(
    "Inside the app", "A console line from Metro", MAX_LINE, "characters", usual=1_500, past="Cut"
)
@limit(
    "Inside the app",
    "Metro's console, in all",
    metro_link.MAX_CHARACTERS,
    "characters",
    usual=100_000,
    past=COUNTED,
)
async def test_long_lines_are_cut_and_push_out_old_ones(rn, launch):
    app, fitting = await launch(), metro_link.MAX_CHARACTERS // MAX_LINE
    await rn.texts()
    await app.js(f"for (let n = 0; n < {fitting}; n++) console.log('a'.repeat({MAX_LINE}))")
    page = await rn.ok("metro_logs", maxLogs=1)
    assert ("dropped" in page, page["logs"][0]["text"]) == (False, "a" * MAX_LINE)
    await app.js(f"console.log('b'.repeat({MAX_LINE + 1}))")
    page = await rn.ok("metro_logs", maxLogs=1)
    assert (page["dropped"], page["logs"][0]["text"]) == (1, "b" * MAX_LINE + "… (+1)")


@limit("Inside the app", "`metro_state` expression", MAX_EXPRESSION, "characters", usual=5_000)
@limit("Inside the app", "`metro_state` value", MAX_VALUE, "characters", usual=1_000_000)
@limit("Inside the app", "Depth of a `metro_state` value", MAX_DEPTH, usual=12, past="Cut")
async def test_the_largest_expression_and_value(rn, launch):
    await launch()
    length = MAX_VALUE - len('{"value":""}')
    longest = f"'a'.repeat({length})".ljust(MAX_EXPRESSION)
    large = await rn.ok("metro_state", expression=longest, timeoutMs=30_000, redact=False)
    assert Path(large["path"]).stat().st_size == length + 2
    assert (await rn.error("metro_state", expression=f"{longest} "))["code"] == "INVALID_ARGUMENT"
    error = await rn.error("metro_state", expression=f"'a'.repeat({length + 1})")
    assert "cannot be returned" in error["message"]
    for depth, whole in ((MAX_DEPTH, True), (MAX_DEPTH + 1, False)):
        deep = await rn.ok("metro_state", expression="[" * depth + "7" + "]" * depth, redact=False)
        assert ("7" in json.dumps(deep["value"])) is whole


@limit(
    "Inside the app",
    "Apps followed through Metro",
    metro_link.MAX_LINKS,
    usual=8,
    past="The one used longest ago is dropped",
)
async def test_the_link_used_longest_ago_is_dropped(closed_port):
    links = metro_link.MetroLinks(Handle(""))
    made = [
        await links.to(Endpoint.parse(f"ws://localhost:{closed_port}/{number}"))
        for number in range(metro_link.MAX_LINKS + 1)
    ]
    assert [each.link.state for each in made] == ["stopped", *["idle"] * metro_link.MAX_LINKS]


async def test_requests_come_redacted_as_json_and_har(rn, launch, backend, tmp_path):
    app = await launch()
    assert (await rn.ok("metro_network"))["requests"] == []
    headers = {"Authorization": "Bearer S3CR3T", "X-Big": "b" * 3000, "X-Bigger": "c" * 4000}
    options = json.dumps({"method": "POST", "body": "S3CR3T", "headers": headers})
    await app.js(f"fetch('{backend}/404?access_token=S3CR3T&' + 'q'.repeat(3000), {options})")
    plain = await rn.ok("metro_network", saveTo=str(tmp_path / "a.json"))
    [request] = plain["requests"]
    assert (request["method"], request["status"], plain["redacted"]) == ("POST", 404, True)
    for _ in range(2):  # an earlier export may be replaced
        archive = await rn.ok("metro_network", format="har", saveTo=str(tmp_path / "a.json"))
    assert check_har(archive["har"])[0]["response"]["status"] == 404
    assert len(json.dumps(archive)) < 10_000
    saved = (tmp_path / "a.json").read_text()
    assert check_har(json.loads(saved))[0]["request"]["url"].endswith("q" * 3000)
    assert "S3CR3T" not in json.dumps([plain, archive, saved])
    assert "S3CR3T" in (await rn.ok("metro_network", redact=False))["requests"][0]["url"]


@pytest.mark.parametrize("tool", ["metro_logs", "metro_network"])
async def test_save_to_leaves_other_files_alone(server, tool, tmp_path, closed_port):
    (path := tmp_path / "package.json").write_text('{"name": "mine"}')
    for target in (path, tmp_path):
        error = await server.error(tool, port=closed_port, saveTo=str(target))
        assert error["code"] == "FILE_ERROR"
    assert path.read_text() == '{"name": "mine"}'


async def test_an_app_that_reports_no_requests_is_not_said_to_have_made_none(rn, launch):
    await launch(network=NO_NETWORK)
    assert "0.83" in (await rn.error("metro_network"))["remediation"]
    assert await rn.texts() == []


async def test_state_is_any_value_and_a_polyfilled_promise_is_awaited(rn, launch):
    app = await launch()

    async def value(expression=None):
        return (await rn.ok("metro_state", expression=expression))["value"]

    assert await value() is None
    await app.js("store = {getState: () => ({cart: [null], auth: {user: 'a', token: 'b'}})}; 0")
    assert await value() == {"cart": [None], "auth": {"user": "a", "token": "***REDACTED***"}}
    assert await value("var runs = (this.runs || 0) + 1; runs // a comment") == 1
    assert await value("undefined") is None
    assert await value("'\"\\'\u2028</script>'") == "\"'\u2028</script>"
    assert await value("var a = {m: new Map([[1, NaN]])}; a.a = a; a") == {
        "m": [[1, "NaN"]],
        "a": "[Circular]",
    }
    assert await value("Promise.resolve(7)") == 7
    late = "runs++, new Polyfill(function (yes) { setTimeout(yes, 50, {n: 8}) })"
    assert await value(late) == {"n": 8}
    assert await app.js("[runs, Object.keys(__podiumOutcomes)]") == [2, []]
    for expression, words in [
        ("new Polyfill(function (_, no) { no(new Error('nope')) })", "Error: nope"),
        ("missing.a", "ReferenceError"),
        ("1 +", "SyntaxError"),
        ("'a'.repeat(9e6)", "characters"),
    ]:
        assert words in (await rn.error("metro_state", expression=expression))["message"]
    never = await rn.error("metro_state", expression="new Polyfill(Object)", timeoutMs=100)
    assert (never["code"], never["retryable"]) == ("OUTCOME_UNKNOWN", False)
    large = await rn.ok("metro_state", expression="({rows: Array(9000).fill({a: 'b'}), n: 1})")
    assert len(json.dumps(large)) < 10_000
    assert large["value"]["n"] == 1
    assert len(json.loads(Path(large["path"]).read_text())["rows"]) == 9000


async def test_the_eval_switch_closes_metro_state_but_not_the_log(serve, metro, launch):
    app, rn = await launch(), OnMetro(await serve(PODIUM_DISABLE_WEBVIEW_EVAL="1"), metro.port)
    for arguments in ({}, {"expression": "1"}, {"expression": "1", "wsUrl": app.url}):
        assert (await rn.error("metro_state", **arguments))["code"] == "UNSUPPORTED"
    await rn.texts()
    assert set(await app.js("commands")) == {"1 Runtime.enable", "1 Network.enable"}


async def test_the_developers_debugger_is_not_thrown_out_unasked(rn, launch, metro):
    app = await launch()
    await app.js("console.log('once')")
    await rn.texts()
    origin = f"http://127.0.0.1:{metro.port}"
    async with connect(app.url, origin=origin, proxy=None) as devtools:
        assert "takeOver" in (await rn.ok("metro_logs"))["warnings"][0]
        assert (await rn.error("metro_state"))["code"] == "NOT_ACTIONABLE"
        await devtools.send('{"id":1,"method":"Runtime.evaluate","params":{"expression":"3"}}')
        assert json.loads(await devtools.recv())["result"]["result"]["value"] == 3
        assert await rn.texts(takeOver=True) == ["once"]  # though the app repeats its history
        await devtools.wait_closed()


async def test_the_last_words_outlive_the_app_and_its_next_life_is_followed(rn, launch, metro):
    app = await launch()
    await app.js("console.error('dying')")
    await rn.texts()
    await app.end()
    await eventually(lambda: metro.unlisted(app.device))
    gone = await rn.ok("metro_logs")
    assert gone["logs"][0]["text"] == "dying"
    assert "No app is connected" in gone["warnings"][0]
    again = await launch(device=app.device)
    await eventually(lambda: again.js("commands.includes('1 Network.enable')"))  # with no call
    await again.js("console.log('reborn')")
    assert await rn.texts() == ["dying", "reborn"]


async def test_a_socket_that_metro_hands_to_a_relaunched_app_still_hears_it(rn, launch):
    app = await launch()
    await rn.texts()
    again = await launch(device=app.device)
    await eventually(lambda: again.js("debuggers()"))
    await again.js("console.log('second life')")
    assert await rn.texts() == ["second life"]


async def test_an_app_that_does_not_answer_is_an_error_and_no_empty_log(rn, launch, monkeypatch):
    app = await launch()
    await app.js("deaf = true")
    with monkeypatch.context() as patch:
        patch.setattr(metro_link, "ANSWER_LIMIT_S", 0.2)
        assert (await rn.error("metro_logs"))["code"] == "TIMEOUT"
    await app.js("deaf = false")
    assert await rn.texts() == []


async def test_an_app_that_is_still_sending_is_waited_for(rn, launch, monkeypatch):
    app = await launch()
    await rn.texts()
    monkeypatch.setattr(metro_link, "ANSWER_LIMIT_S", 2.0)
    # It says something for longer than the limit, and answers only afterwards.
    busy = "for (let n = 0; n < 25; n++) { logLines(n, n + 1); pause(100) }"
    pause = "pause = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)"
    await app.js(f"{pause}; setTimeout(() => {{ {busy} }}), 0")
    page = await rn.ok("metro_logs")
    assert ("warnings" in page, page["total"]) == (False, 25)


async def test_a_udid_gets_its_own_app_or_none(rn, launch, sandbox):
    udid = sandbox.android[0].id
    other = await launch(name="iPhone 16")
    refusal = await rn.error("metro_logs", udid=udid)
    assert (refusal["code"], refusal["candidates"][0]["deviceName"]) == ("NOT_FOUND", "iPhone 16")
    pages = [{"id": "1", "description": "Hermes"}, {"id": "2", "description": "Reanimated UI"}]
    own = await launch(pages=pages)
    await rn.ok("metro_state", udid=udid, expression="mine = true")
    assert "1 Runtime.evaluate" in await own.js("commands")
    assert (await rn.error("metro_state", expression="1"))["code"] == "AMBIGUOUS"
    assert await other.js("commands") == []
    assert "first of 2" in (await rn.ok("metro_logs"))["warnings"][0]
    assert (await rn.error("metro_logs", udid="nobody"))["code"] == "DEVICE_NOT_FOUND"
    assert (await rn.error("metro_logs", udid=udid, wsUrl=own.url))["code"] == "INVALID_ARGUMENT"
    stale = await rn.error("metro_logs", wsUrl=own.url.replace("page=1", "page=9"))
    assert "PAGE_NOT_FOUND" in stale["message"]


async def test_devices_of_one_name_are_told_apart_or_refused(metro, launch, tmp_path):
    await launch()
    with Sandbox(android=2) as twins:
        async with in_process(environment(twins.env, tmp_path)) as server:
            rn, (first, second) = OnMetro(server, metro.port), (p.id for p in twins.android)
            await server.ok("app_launch", udid=first, bundleId=APP)
            await server.ok("app_terminate", udid=second, bundleId=APP)
            await rn.ok("metro_logs", udid=first)
            assert (await rn.error("metro_logs", udid=second))["code"] == "NOT_FOUND"
            await server.ok("app_launch", udid=second, bundleId=APP)
            assert (await rn.error("metro_logs", udid=first))["code"] == "AMBIGUOUS"
