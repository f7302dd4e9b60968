"""The four WebView tools on sandbox phones, whose pages run in real Chromium and WebKitGTK."""

import asyncio
import json
import socket
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from podium_actors.bridges import webkit_page
from podium_actors.errors import PodiumError
from podium_actors.formats.traffic.cdp_network import CAPACITY
from podium_actors.runtime.deadline import Deadline
from podium_actors.sandbox.app.views import Rect
from podium_actors.web import traffic
from podium_actors.web.traffic import capture
from tests.har import check_har
from tests.harness import eventually
from tests.limits.table import limit
from tests.web import android_mobilecli
from tests.web.phones import android_hosting, gtk, ios_hosting

__all__ = ["gtk"]

EVERY_ROUTE = pytest.mark.parametrize(
    "phone", ["android", "socket", "proxy", "mobilecli"], indirect=True
)
BOTH_ENGINES = pytest.mark.parametrize("phone", ["android", "socket"], indirect=True)
ANDROID = pytest.mark.parametrize("phone", ["android"], indirect=True)
BACKENDS = {"android": "cdp", "socket": "webinspector", "proxy": "ios_webkit_debug_proxy"}
SCROLLED = """<body style="margin:0; height:3000px">
<button id="pay" style="position:absolute; left:100px; top:800px; width:80px; height:40px"
  onclick="window.hit = [event.clientX, event.clientY]">Pay</button>
<button id="above" style="position:absolute; top:530px; height:40px">Above</button>"""


@pytest.fixture
async def phone(request, tmp_path):
    """Its WebView has the bounds of the case of a WebView below a native header."""
    route, state = request.param, tmp_path / "state"
    if route == "android":
        chromium, tab = map(request.getfixturevalue, ("chromium", "tab"))
        hosting = android_hosting(chromium, tab, state, Rect(0, 300, 1080, 2200))
    else:
        hosting = ios_hosting(request.getfixturevalue("gtk"), state, Rect(0, 114, 402, 840), route)
    async with hosting as hosted:
        hosted.route = route
        yield hosted


async def value(phone, expression):
    return (await phone.ok("webview_eval", expression=expression))["result"]


async def goto(phone, url):
    assert (await phone.ok("webview_navigate", action="goto", url=url))["url"] == url


@EVERY_ROUTE
async def test_f3_a_tap_lands_on_a_scrolled_page_below_a_native_header(phone, site):
    await goto(phone, site.page(SCROLLED))
    assert await value(phone, "scrollTo(0, 600); scrollY") == 600
    found = await phone.ok("webview_inspect")
    pay, above = found["elements"]
    assert found["backend"] == BACKENDS.get(phone.route, phone.route)
    assert "warnings" not in found
    assert found["webview"]["bounds"]["y"] == phone.app.frame.top
    assert (pay["tag"], pay["id"], pay["text"]) == ("button", "pay", "Pay")
    assert pay["rect"] == {"x": 100, "y": 200, "w": 80, "h": 40}
    wanted = (368, 878) if phone.route == "android" else (140, 334)
    assert (pay["tapX"], pay["tapY"]) == pytest.approx(wanted, abs=1)
    assert (above["offscreen"], "tapY" in above) == (True, False)  # it would hit the header

    await phone.ok("tap_on", x=pay["tapX"], y=pay["tapY"])
    assert await eventually(lambda: value(phone, "window.hit")) == pytest.approx([140, 220], abs=1)


@BOTH_ENGINES
async def test_inspect_reaches_shadow_roots_and_frames_and_keeps_secrets(phone, site):
    await goto(
        phone,
        site.page("""<div id="host"></div>
        <iframe srcdoc="<a href=#>Framed</a>"></iframe>
        <input type="password" value="hunter2"><button hidden>Gone</button>
        <p><button>Under</button>
        <b id="veil" style="position:absolute;left:0;width:100%;height:9em"></b>
        <script>host.attachShadow({mode: "open"})
            .innerHTML = "<button>Shadow</button>"</script>"""),
    )

    async def listed():
        elements = (await phone.ok("webview_inspect"))["elements"]
        return len(elements) == 4 and elements

    elements = await eventually(listed)
    assert [e["text"] for e in elements] == ["Shadow", "Framed", "•••••••", "Under"]
    assert (elements[3]["coveredBy"], "tapX" in elements[3]) == ("veil", False)
    error = await phone.error("webview_inspect", selector='"); window.ran = 1; ("')
    assert error["code"] == "INVALID_ARGUMENT"
    assert await value(phone, "window.ran") is None


@ANDROID
async def test_long_answers_stay_small(phone, site):
    await goto(phone, site.page("<button>Many words here</button>" * 400))
    page, seen = await phone.ok("webview_inspect", max=300), 0
    while True:
        assert page["truncated"]
        assert len(json.dumps(page, separators=(",", ":"))) < 10_000
        seen += page["count"]
        if "nextCursor" not in page:
            break
        page = await phone.ok("webview_inspect", cursor=page["nextCursor"])
    assert seen == 300

    answer = await phone.ok("webview_eval", expression="'x'.repeat(50000)")
    assert answer["truncated"]
    assert len(answer["result"]) < 9000
    assert json.loads(await asyncio.to_thread(Path(answer["path"]).read_text)) == "x" * 50000
    assert "longer" in (await phone.error("webview_eval", expression="'x'.repeat(9e6)"))["message"]


@EVERY_ROUTE
async def test_a_script_means_the_same_on_every_route(phone, site):
    await goto(phone, site.page("<title>Té😀</title>"))
    for expression, wanted in {
        "document.title // a comment": "Té😀",
        "const a = 2; a * 3": 6,
        "const a = 4; a": 4,
        "{a: 1, b: null}": {"a": 1, "b": None},
        "await Promise.resolve([1]);": [1],
        "const b = await 2; return b + 1": 3,
        "window.runs = (window.runs || 0) + 1; (() => { return runs })()": 1,
        "undefined": None,
        "[NaN, 10n, new Date(0), new Set([1])]": ["NaN", "10", "1970-01-01T00:00:00.000Z", [1]],
    }.items():
        assert await value(phone, expression) == wanted, expression
    for expression, words in {
        "null.x": "TypeError",
        "1 +": "SyntaxError",
        "Promise.reject({code: 7})": '{"code":7}',
        "var o = {}; o.o = o": "cannot be returned",
    }.items():
        error = await phone.error("webview_eval", expression=expression)
        assert (error["code"], words in error["message"]) == ("COMMAND_FAILED", True), error


@EVERY_ROUTE
async def test_a_policy_against_eval_stops_no_tool(phone, site):
    policy = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'">"""
    await goto(phone, site.page(f"{policy}<button>Strict</button>"))
    assert await value(phone, "document.body.innerText") == "Strict"
    assert (await phone.ok("webview_inspect"))["count"] == 1


@EVERY_ROUTE
async def test_navigation_returns_where_the_page_arrived(phone, site):
    first, second = site.page("First"), site.page("Second").replace(site.url, site.other_url)
    await goto(phone, first)
    await goto(phone, second)
    for action, url in (("back", first), ("forward", second), ("reload", second)):
        await value(phone, "window.old = true")
        assert (await phone.ok("webview_navigate", action=action))["url"] == url
    assert await value(phone, "[document.body.innerText, window.old]") == ["Second", None]
    await value(phone, "history.pushState(1, '')")
    await phone.ok("webview_navigate", action="back")
    assert await value(phone, "history.state") is None
    arrived = await phone.ok("webview_navigate", action="goto", url=f"{first}?access_token=s3cr3t")
    assert "s3cr3t" not in json.dumps(arrived)


@BOTH_ENGINES
async def test_a_move_that_did_not_happen_is_never_ok(phone, site):
    await goto(phone, site.page("Last"))
    error = await phone.error("webview_navigate", action="forward")
    assert error["code"] == ("NOT_FOUND" if phone.route == "android" else "UNVERIFIABLE")
    assert (await phone.error("webview_navigate", action="goto"))["code"] == "INVALID_ARGUMENT"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        error = await phone.error("webview_navigate", action="goto", url=url)
    assert "could not load" in error["message"]


@pytest.mark.parametrize("phone", ["socket"], indirect=True)
async def test_beside_safaris_inspector(phone, monkeypatch):
    inspector = phone.device.device.webview
    inspector.held = True
    with monkeypatch.context() as patch:
        patch.setattr(webkit_page, "_FIRST_TARGET_LIMIT_S", 0.05)
        patch.setattr(webkit_page, "_TARGET_LIMIT_S", 0.05)
        assert "Safari" in (await phone.error("webview_eval", expression="1"))["remediation"]
    inspector.held = False
    assert await value(phone, "1") == 1
    inspector.chunked = True  # it has gone on to another page of the app
    assert await phone.js("'é'.repeat(1_500_000)") == "é" * 1_500_000


@BOTH_ENGINES
async def test_a_script_cut_short_is_not_repeated_and_fails_alone(phone, site):
    await goto(phone, site.page("Start"))
    stuck = "window.runs = (window.runs || 0) + 1; new Promise(() => {})"

    async def ran_before_its_time_was_up():
        error = await phone.error("webview_eval", expression=stuck, timeoutMs=1000)
        return await value(phone, "window.runs || 0") and error

    assert (await eventually(ran_before_its_time_was_up, 30))["code"] == "OUTCOME_UNKNOWN"
    assert await value(phone, "runs") == 1
    url = site.page("Elsewhere").replace(site.url, site.other_url)
    error = await phone.error("webview_eval", expression=f"location = '{url}'; {stuck}")
    assert (error["code"], "navigated" in error["message"]) == ("OUTCOME_UNKNOWN", True)
    assert await value(phone, "[location.href, window.runs]") == [url, None]


@pytest.mark.parametrize("phone", ["android", "socket", "proxy"], indirect=True)
async def test_a_page_is_found_again_after_its_app_restarts(phone, site):
    await goto(phone, site.page("Start"))
    waiting = asyncio.ensure_future(
        phone.error("webview_eval", expression="fetch('/began'); new Promise(() => {})")
    )
    site.requests.clear()
    await eventually(lambda: any(path == "/began" for _, path, _ in site.requests))
    phone.app.end_process()
    assert (await waiting)["code"] == "OUTCOME_UNKNOWN"
    assert (await phone.error("webview_eval", expression="1"))["code"] == "UNSUPPORTED"
    await phone.ok("app_launch", bundleId=phone.app.id)
    assert await value(phone, "1 + 1") == 2


@pytest.mark.parametrize("phone", ["android", "socket", "proxy"], indirect=True)
async def test_a_webview_that_has_not_opted_in_gives_the_opt_in_and_never_a_pass(phone):
    phone.app.inspectable = False
    opt_in = "setWebContentsDebuggingEnabled" if phone.route == "android" else "isInspectable"
    for tool, arguments in {
        "webview_inspect": {},
        "webview_eval": {"expression": "1"},
        "webview_navigate": {"action": "reload"},
        "webview_network": {"durationMs": 100},
        "assert_not_visible": {"text": "Anything", "timeoutMs": 200},
    }.items():
        assert opt_in in (await phone.error(tool, **arguments))["remediation"], tool


@BOTH_ENGINES
async def test_a_page_in_the_background_has_no_tap_points(phone, site):
    await goto(phone, site.page("<button>Behind</button>"))
    phone.device.show("home")
    found = await phone.ok("webview_inspect")
    assert not found["webview"]["isVisible"]
    assert "tapX" not in found["elements"][0]
    error = await phone.error("webview_inspect", webviewId="other")
    assert [each["id"] for each in error["candidates"]] == [found["webview"]["id"]]


@pytest.mark.parametrize("phone", ["socket"], indirect=True)
async def test_pages_listed_under_a_web_content_process_share_one_attachment(phone, site):
    inspector = phone.device.device.webview
    inspector.behind_proxy_entry = True
    await goto(phone, site.page("<button>Hosted</button>"))
    assert (await phone.ok("webview_inspect"))["webview"]["isVisible"]
    assert inspector.attachments == 1


CHATTY = """<img src="/before.png"><script>setInterval(() => {
  fetch("/login?access_token=s3cr3t-url&page=2", {method: "POST",
    body: '{"password": "s3cr3t-body"}',
    headers: {Authorization: "Bearer s3cr3t-header"}}).then((response) => response.text());
  const xhr = new XMLHttpRequest(); xhr.open("GET", "/missing"); xhr.send();
}, 150)</script>"""


@pytest.mark.parametrize("phone", ["android", "socket", "mobilecli"], indirect=True)
async def test_traffic_is_redacted_json_or_valid_har(phone, site, tmp_path):
    site.add("/login", "{}", "application/json")
    site.add("/before.png", b"")
    await goto(phone, site.page(CHATTY))
    await value(phone, "history.replaceState(0, '', '?token=s3cr3t-page')")

    async def heard(**arguments):
        path = tmp_path / "traffic.json"
        answer = await phone.ok("webview_network", durationMs=500, saveTo=str(path), **arguments)
        return answer, await asyncio.to_thread(path.read_text)

    async def answered():
        answer, saved = await heard(includeResources=False)
        assert "s3cr3t" not in json.dumps(answer) + saved
        # The capture may end between a response's head and its end.
        last = "status" if phone.route == "mobilecli" else "encodedDataLength"
        done = {e["method"]: e for e in json.loads(saved) if last in e}
        return len(done) == 2 and done

    done = await eventually(answered, 30)
    assert (done["POST"]["status"], done["GET"]["status"]) == (200, 404)
    assert done["POST"]["mimeType"] == "application/json"
    assert "page=2" in done["POST"]["url"]
    if phone.route != "mobilecli":
        assert done["POST"]["encodedDataLength"] > 0

    answer, saved = await heard(format="har")
    for archive in (answer["har"], json.loads(saved)):
        check_har(archive)
    assert "s3cr3t" not in json.dumps(answer) + saved
    assert "/before.png" in saved

    async def revealed():
        saved = (await heard(redact=False))[1]
        return all(f"s3cr3t-{place}" in saved for place in ("url", "header", "body"))

    await eventually(revealed, 30)
    await goto(phone, site.page("Quiet"))


@BOTH_ENGINES
async def test_a_capture_goes_on_across_a_change_of_site(phone, site, monkeypatch):
    window = SimpleNamespace(passed=False, nap=lambda _: asyncio.sleep(0.05))
    monkeypatch.setattr(traffic, "Deadline", SimpleNamespace(after=lambda _: window))
    await goto(phone, site.page("Start"))
    page = (await phone.page()).until(Deadline.after(30))
    url = site.page("<script>fetch('/after')</script>").replace(site.url, site.other_url)
    heard = []
    page.listen(lambda _, params: heard.append(params.get("request", {}).get("url", "")))
    capturing = asyncio.ensure_future(capture(page, 60, resources=False))
    await page.evaluate("0")  # answered after the capture's own first command
    await page.navigate(url)
    await eventually(lambda: f"{site.other_url}/after" in heard, 30)
    window.passed = True
    assert [each.url for each in (await capturing).records] == [f"{site.other_url}/after"]


@limit(
    "Inside the app",
    "Requests kept, from a page or Metro",
    CAPACITY,
    usual=200,
    past="The oldest go, and are counted",
)
async def test_a_flood_of_requests_is_bounded_and_counted():
    class Flooding:
        def listen(self, listener):
            for number in range(1500):
                request = {
                    "requestId": str(number),
                    "type": "Fetch",
                    "request": {"url": f"http://a/{number}"},
                }
                listener("Network.requestWillBeSent", request)
            return lambda: None

        async def keep(self, _):
            pass

    captured = await capture(Flooding(), 0, resources=False)
    assert (len(captured.records), captured.dropped) == (1000, 500)
    assert captured.records[-1].url == "http://a/1499"


async def test_webkitgtk_is_a_device_with_pages_only(gtk, site, serve):
    server = await serve(PODIUM_WEBKITGTK_URL=gtk.url)
    device = server.on(SimpleNamespace(id="webkitgtk"))
    await goto(device, site.page("<button>Linux</button>"))
    found = await device.ok("webview_inspect")
    assert (found["backend"], found["elements"][0]["text"]) == ("webkitgtk", "Linux")
    assert (await device.error("tap_on", text="Linux"))["code"] == "UNSUPPORTED"


async def test_the_doctor_and_the_tools_name_a_proxy_that_is_not_running(sandbox, serve):
    iphone = sandbox.add_iphone()
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        server = await serve(**sandbox.env, PODIUM_WEBKIT_PROXY_URL=url)
        words = f"ios_webkit_debug_proxy at {url} does not answer"
        assert words in json.dumps((await server.call("podium_health"))[0])
        assert words in (await server.on(iphone).error("webview_inspect"))["message"]


@BOTH_ENGINES
async def test_assertions_see_native_text_and_the_dom_but_no_hidden_node(phone, site):
    await goto(phone, site.page('<p>In the page</p><p id="ghost" style="display:none">Ghost</p>'))
    for text in ("Native header", "In the page"):
        await phone.ok("assert_visible", text=text)
    await phone.ok("assert_not_visible", text="Ghost")
    await phone.ok("assert_not_visible", selector="#ghost")


@BOTH_ENGINES
async def test_a_field_in_a_webview_is_tapped_by_name_and_typed_into(phone, site):
    await goto(phone, site.page('<p style="height:200px"></p><input id="f" placeholder="City">'))
    await phone.ok("tap_on", text="City")
    await eventually(lambda: value(phone, "document.activeElement === f"))
    await phone.ok("input_text", text="Oslo")
    assert await value(phone, "f.value") == "Oslo"


@ANDROID
async def test_a_hidden_page_does_not_stand_in_for_the_webview_that_is_shown(phone, site):
    await goto(phone, site.page("Behind") + "#part")
    await value(phone, "history.replaceState(0, '', '?access_token=s3cr3t')")
    phone.device.show_dump(
        '<hierarchy><node class="android.webkit.WebView" package="com.other" text="Shop" '
        'bounds="[0,0][1080,2400]"/></hierarchy>'
    )
    phone.app.shows_webview = False
    error = await phone.error("webview_inspect")
    assert "setWebContentsDebuggingEnabled" in error["remediation"]
    assert "s3cr3t" not in json.dumps(error)
    await phone.ok("webview_inspect", webviewId=error["candidates"][0]["id"])


@ANDROID
async def test_a_crashed_page_fails_that_call_and_is_loaded_again(phone, site):
    await goto(phone, site.page("Back"))
    with pytest.raises(PodiumError):
        await (await phone.page()).command("Page.crash")
    assert "crashed" in (await phone.error("webview_eval", expression="1"))["message"]
    await phone.ok("webview_navigate", action="reload")
    assert await value(phone, "document.body.innerText") == "Back"


async def test_the_tools_serve_the_browser_device_too(browser, site):
    await goto(browser, site.page(SCROLLED))
    await browser.ok("webview_navigate", action="goto", url="javascript:scrollTo(0,%20600)")
    (pay,) = (await browser.ok("webview_inspect", selector="#pay"))["elements"]
    await browser.ok("tap_on", x=pay["tapX"], y=pay["tapY"])
    assert await eventually(lambda: value(browser, "window.hit")) == [140, 220]


@ANDROID
async def test_pages_are_listed_afresh_over_one_pipe(phone, site):
    await goto(phone, site.page("Start"))
    pipes = phone.device.journal.pipes.copy()
    shown = (await phone.ok("webview_inspect"))["webview"]
    assert shown["isVisible"]
    assert phone.device.journal.pipes == pipes
    phone.app.shows_webview = False
    assert not (await phone.ok("webview_inspect", webviewId=shown["id"]))["webview"]["isVisible"]


@ANDROID
async def test_a_frozen_app_does_not_hold_up_the_one_in_front(phone, site):
    device, hung_up = phone.device.device, threading.Event()

    async def frozen(reader, _):
        try:
            await reader.read()
        finally:
            hung_up.set()

    def table(usual=device.files.generated["/proc/net/unix"]):
        rows = usual()
        device.sockets["localabstract:webview_devtools_remote_1"] = frozen
        return rows + b"0: 7 @webview_devtools_remote_1\n0: 8 @chrome_devtools_remote\n"

    device.files.generated["/proc/net/unix"] = table
    await phone.ok("webview_navigate", action="goto", url=site.page("Front"))
    await eventually(hung_up.is_set)
    assert "localabstract:chrome_devtools_remote" not in device.journal.pipes


@pytest.mark.parametrize("sent", [b"", b"\0\0\0\4junk", b"\xff\xff\xff\xff"])
async def test_a_simulator_socket_that_sends_nonsense_is_an_error(sandbox, serve, sent):
    async def answer(_, writer):
        writer.write(sent)
        writer.close()

    simulator = sandbox.add_simulator()
    path = simulator.device.environment["RWI_LISTEN_SOCKET"] = str(sandbox.root / "socket")
    async with await asyncio.start_unix_server(answer, path):
        error = await (await serve(**sandbox.env)).on(simulator).error("webview_inspect")
    assert "web inspector" in error["message"]


async def test_the_switch_closes_every_route_to_a_script(chromium, tab, site, tmp_path):
    async with android_hosting(chromium, tab, tmp_path, PODIUM_DISABLE_WEBVIEW_EVAL="1") as phone:
        await goto(phone, site.page("<button>Still read</button>"))
        urls = ["javascript:ran=1", "JavaScript:ran=1", "data:text/html,<script>ran=1</script>"]
        for tool, arguments in [
            ("webview_eval", {"expression": "ran = 1"}),
            ("webview_network", {}),
            *(("webview_navigate", {"action": "goto", "url": url}) for url in urls),
        ]:
            assert (
                "PODIUM_DISABLE_WEBVIEW_EVAL" in (await phone.error(tool, **arguments))["message"]
            )
        for url in (" javascript:ran=1", "java\tscript:ran=1", "\x01javascript:ran=1"):
            await phone.error("webview_navigate", action="goto", url=url)
        assert await phone.js("window.ran") is None
        assert (await phone.ok("webview_inspect"))["count"] == 1


async def test_mobilecli_is_androids_last_route(chromium, tab, site, tmp_path):
    program, frame = tmp_path / "mobilecli", Rect(0, 300, 1080, 2200)
    hosting = android_hosting(chromium, tab, tmp_path, frame, PODIUM_MOBILECLI=str(program))
    async with hosting as phone:
        bounds = {"x": 0, "y": 300, "width": 1080, "height": 1900}
        android_mobilecli.install(program, phone.device.id, tab, bounds)
        await goto(phone, site.page(SCROLLED))
        assert (await phone.ok("webview_inspect"))["backend"] == "cdp"

        phone.app.inspectable = False
        phone.app.end_process()
        await phone.ok("app_launch", bundleId=phone.app.id)
        await goto(phone, site.page(SCROLLED))
        assert await value(phone, "scrollTo(0, 600); Promise.resolve(scrollY)") == 600
        found = await phone.ok("webview_inspect", selector="#pay")
        assert found["backend"] == "mobilecli"
        (pay,) = found["elements"]
        assert (pay["tapX"], pay["tapY"]) == pytest.approx((368, 878), abs=1)
        await phone.ok("tap_on", text="Pay")
        assert await eventually(lambda: value(phone, "window.hit"))
