"""The browser as a device, beyond the contract that every driver keeps."""

import asyncio
import shlex
from pathlib import Path

import psutil
import pytest

from podium_actors.bridges.cdp import CdpSession
from tests import needs
from tests.harness import environment, eventually, in_process
from tests.web.fixtures import attached
from tests.web.servers import LOOPBACK_ONLY


def alone(tmp_path, **settings):
    ours = {"HOME": str(tmp_path), "ANDROID_ADB_SERVER_PORT": "1"}
    return in_process(environment(ours, tmp_path / "state", **settings))


async def states(server):
    return {b["udid"]: b["state"] for b in (await server.ok("device_list"))["browsers"]}


def browser_process(server):
    (link,) = (h for h in server.services.root.walk() if h.path == "directory/browser")
    return psutil.Process(link.details()["pids"][0])


async def test_a_browser_is_started_outlived_and_ended(tmp_path, site):
    flags = shlex.join([LOOPBACK_ONLY, "--no-proxy-server", "--disable-gpu"])
    program = needs.program("chromium")
    settings = {"PODIUM_BROWSER": program, "PODIUM_BROWSER_FLAGS": flags}
    async with alone(tmp_path, PODIUM_BROWSER_SIZE="360x640@2", **settings) as server:
        assert (await server.ok("podium_health"))["toolchain"]["chrome"]
        assert await states(server) == {"browser": "stopped"}
        assert "device_boot" in (await server.error("screenshot", udid="browser"))["remediation"]
        assert not (await server.ok("device_boot", udid="browser"))["alreadyBooted"]
        assert (await server.ok("device_boot", udid="browser"))["alreadyBooted"]
        url = site.page("<script>document.write(`${innerWidth} at ${devicePixelRatio}`)</script>")
        await server.ok("open_url", udid="browser", url=url)
        await server.ok("assert_text", udid="browser", text="360 at 2")

        await server.error("open_url", udid="browser", url=site.add("/bill.zip", b"PK"))
        await eventually(lambda: list(tmp_path.glob("state/artifacts/downloads*/bill.zip")))

        browser_process(server).kill()
        await eventually(lambda: not server.services.directory.in_use)
        assert await states(server) == {"browser": "stopped"}
        await server.ok("device_boot", udid="browser")
        await server.ok("open_url", udid="browser", url=url)
        process = browser_process(server)
        profile = " ".join(process.cmdline()).partition("--user-data-dir=")[2].split()[0]
        assert Path(profile).is_dir()
    assert not process.is_running()
    assert not Path(profile).exists()


async def test_a_browser_that_cannot_be_had_says_why(tmp_path, site):
    ends = tmp_path / "ends"
    ends.write_text("#!/bin/sh\necho no display >&2\n")
    ends.chmod(0o755)
    for settings, words in [
        ({"PODIUM_BROWSER": str(tmp_path / "absent")}, "not installed"),
        ({"PODIUM_BROWSER": str(ends)}, "no display"),
        ({"PODIUM_BROWSER": str(ends), "PODIUM_BROWSER_FLAGS": "'open"}, "quotation"),
        ({"PODIUM_BROWSER_URL": site.url}, "not a browser's debugging port"),
    ]:
        async with alone(tmp_path, **settings) as server:
            assert words in (await server.error("device_boot", udid="browser"))["message"]


async def test_an_attached_browser_is_left_running(chromium, tab, tmp_path):
    async with attached(chromium, tmp_path) as browser:
        await browser.ok("inspect_screen")
    assert [left["id"] for left in chromium.tabs()] == [tab["id"]]


async def test_an_intent_fills_a_form(browser, site):
    site.add("/done.html", "<p>Welcome</p>")
    form = (
        '<form action="/done.html"><input name="q" placeholder="Name"><button>Join</button></form>'
    )
    await browser.ok("open_url", url=site.page(form))
    steps = [
        {"action": "type", "target": "Name", "text": "Ada"},
        {"action": "tap", "target": "Join", "verify": {"kind": "visible", "selector": "body > p"}},
        {"action": "assertVisible", "target": "Welcome"},
    ]
    await browser.ok("run_intent", goal="join", steps=steps)
    assert ("GET", "/done.html?q=Ada", b"") in site.requests


async def test_a_maestro_flow_runs(browser, site):
    url = site.page("""<input id="who"><button onclick="this.textContent = `Hi ${who.value}`">Go""")
    commands = (
        "- launchApp\n- tapOn: {id: who}\n- inputText: Ada\n- tapOn: Go\n- assertVisible: Hi Ada"
    )
    await browser.ok("run_flow", yaml=f"appId: {url}\n---\n{commands}\n")
    assert await browser.js("who.value") == "Ada"


async def test_a_scripts_dialogs_are_alerts(browser, site):
    page = """<button onclick="said = confirm('Sure?')">Ask</button>
        <button onclick="said = prompt('Name?', 'A')">Name</button>"""
    await browser.ok("open_url", url=site.page(page))
    for action, said in [("accept", True), ("dismiss", False)]:
        await browser.ok("tap_on", text="Ask")
        await browser.ok("assert_text", text="Sure?")
        assert (await browser.error("assert_not_visible", text="Ask", timeoutMs=0))[
            "code"
        ] == "UNVERIFIABLE"
        await browser.ok("handle_alert", action=action)
        assert await browser.js("said") is said
    await browser.ok("tap_on", text="Name")
    await browser.ok("input_text", text="da", submit=True)
    await browser.ok("assert_text", text="Ask")
    assert await browser.js("said") == "Ada"


async def test_a_new_tab_comes_to_the_front_and_back_closes_it(browser, site, chromium):
    second = site.page("<p>Help</p>")
    await browser.ok("open_url", url=site.page(f'<a href="{second}" target="_blank">Open</a>'))
    await browser.ok("tap_on", text="Open")
    await browser.ok("assert_text", text="Help", timeoutMs=20_000)
    assert await browser.js("[screen.width, devicePixelRatio]") == [390, 3]
    await browser.ok("press_key", key="back")
    await browser.ok("tap_on", text="Open")
    await browser.ok("assert_text", text="Help", timeoutMs=20_000)
    for tab in chromium.tabs():
        chromium.close_tab(tab)
    await browser.ok("assert_not_visible", text="Help", timeoutMs=20_000)


async def test_a_crashed_page_is_never_an_empty_screen(browser, site):
    url = site.page("<p>Alive</p>")
    await browser.ok("open_url", url=url)
    with pytest.raises(Exception, match="crashed"):
        await (await browser.page()).command("Page.crash")
    for tool, arguments in [
        ("assert_not_visible", {"text": "Alive"}),
        ("tap_on", {"x": 5, "y": 5}),
    ]:
        assert "crashed" in (await browser.error(tool, **arguments))["message"]
    await browser.ok("open_url", url=url)
    await browser.ok("assert_text", text="Alive")
    assert await browser.js("innerWidth") == 390


async def test_a_page_that_keeps_navigating_is_still_read(browser, site):
    last = site.page("<p>Arrived</p>")
    for hop in range(6):
        last = site.page(f"<script>setTimeout(() => location = '{last}', 20)</script>")
        last = last.replace(site.url, site.other_url) if hop % 2 else last
    await browser.ok("open_url", url=last)
    await browser.ok("assert_text", text="Arrived", timeoutMs=30_000)


async def test_a_stuck_page_holds_up_nothing_else(chromium, tab, site, tmp_path):  # noqa: ARG001
    async with attached(chromium, tmp_path) as browser:
        await browser.ok("open_url", url=site.page("<p>Fine</p>"))
        await browser.js("setTimeout(() => { navigator.sendBeacon('/stuck'); while (true); })")
        await eventually(lambda: any(path == "/stuck" for _, path, _ in site.requests))
        waiting = asyncio.ensure_future(browser.call("assert_not_visible", text="Fine"))
        await browser.ok("screen_size")
        assert not waiting.done()
        await browser.ok("open_url", url=site.page("<p>Next</p>"))
        await browser.ok("assert_text", text="Next")
        await waiting


@pytest.mark.parametrize("stuck", ["while (true);", "alert(1)"])
async def test_a_page_that_stuck_before_the_server_came_can_be_left(
    chromium, tab, site, tmp_path, stuck
):
    site.requests.clear()
    script = f"<script>onload = () => {{ navigator.sendBeacon('/stuck'); {stuck} }}</script>"
    earlier = await CdpSession.open("tab", tab["webSocketDebuggerUrl"], lambda *_: None)
    await earlier.send("Page.navigate", {"url": site.page(script)})
    await eventually(lambda: any(path == "/stuck" for _, path, _ in site.requests))
    await earlier.close()
    async with attached(chromium, tmp_path) as browser:
        await browser.ok("open_url", url=site.page("<p>Next</p>"))
        await browser.ok("tap_on", text="Next")
        assert await browser.js("innerWidth") == 390


async def test_a_link_for_an_app_does_not_cost_the_page_its_input(browser, site):
    url = site.page("""<a href="tel:123">Call</a> <a href="/sign-in">Sign in</a>
        <button onclick="location = 'shop://cart'">App</button>
        <button onclick="this.textContent++">0</button>""")
    await browser.ok("open_url", url=url)
    for tool, arguments in [("open_url", {}), ("webview_navigate", {"action": "goto"})]:
        error = await browser.error(tool, url="localhost:3000", **arguments)
        assert "http://" in error["remediation"]
    for count, text in enumerate(["Call", "App"]):
        await browser.ok("tap_on", text=text)
        await browser.ok("tap_on", text=str(count))
    lines = "".join((await browser.ok("device_logs", sinceMinutes=1))["lines"])
    assert ("tel:123" in lines, "shop://cart" in lines) == (True, True)

    # Nothing in the page can hold back a server's redirect.
    site.redirects["/sign-in"] = "shop://signed-in"
    await browser.ok("tap_on", text="Sign in")

    async def refusal():
        return (await browser.call("tap_on", x=200, y=500))[0].get("error")

    assert "press_key home" in (await eventually(refusal))["remediation"]
    await browser.ok("press_key", key="home")
    await browser.ok("open_url", url=url)
    await browser.ok("tap_on", text="0")
    await browser.ok("assert_visible", target="1")


async def test_the_console_is_the_devices_log(browser, site):
    await browser.ok("open_url", url=site.page("<script>console.log('early', 1)</script>"))
    cursor = (await browser.ok("device_logs", action="start"))["cursor"]
    noisy = """<script>console.warn('Bearer abcdefghijklmnopqrstuvwx'); null.x</script>
        <img src="/absent.png">"""
    await browser.ok("open_url", url=site.page(noisy).replace(site.url, site.other_url))

    async def lines(**arguments):
        return "\n".join((await browser.ok("device_logs", **arguments))["lines"])

    async def has_the_image():
        return "absent.png" in await lines(cursor=cursor)

    await eventually(has_the_image)
    streamed = await lines(cursor=cursor)
    assert " W localhost: Bearer " in streamed
    assert " E localhost: Uncaught TypeError" in streamed
    assert ("abcdef" in streamed, "early" in streamed) == (False, False)
    assert "Bearer" not in await lines(level="error")
    assert (await lines(sinceMinutes=1)).count(" I 127.0.0.1: early 1") == 1


async def test_conditions_reach_the_page(browser, site):
    await browser.ok("open_url", url=site.page(""))
    wanted = {"appearance": "dark", "reduceMotion": True, "locale": "fr-FR", "airplane": True}
    await browser.ok("device_set", **wanted, permissions={"location": "revoke"})
    assert await browser.js("""navigator.permissions.query({name: 'geolocation'}).then(p => [
        matchMedia('(prefers-color-scheme: dark) and (prefers-reduced-motion)').matches,
        navigator.language, (1.5).toLocaleString(), navigator.onLine, p.state])""") == [
        True,
        "fr-FR",
        "1,5",
        False,
        "denied",
    ]
    await browser.ok("device_set", airplane=False, locale="de-DE", networkSpeed="lte")
    assert await browser.js("fetch('/').then(r => [r.status, navigator.language])") == [
        404,
        "de-DE",
    ]


async def test_a_site_is_an_app(browser, site):
    url = site.page("")
    await browser.ok("app_launch", bundleId=url)
    await browser.js("localStorage.a = sessionStorage.a = 1; document.cookie = 'a=1'")
    assert (await browser.ok("app_state", bundleId=site.url))["running"]
    await browser.ok("device_manage", action="resetApp", bundleId=url)
    assert not (await browser.ok("app_state", bundleId=site.url))["running"]
    await browser.ok("app_launch", bundleId=url)
    assert await browser.js("[localStorage.length, sessionStorage.length, document.cookie]") == [
        0,
        0,
        "",
    ]


async def test_no_file_is_shown_where_paths_are_confined(chromium, tab, tmp_path):  # noqa: ARG001
    outside = tmp_path / "outside.txt"
    outside.write_text("Private")
    async with attached(chromium, tmp_path, PODIUM_PATH_ROOT=str(tmp_path / "root")) as browser:
        error = await browser.error("open_url", url=outside.as_uri())
        assert "PODIUM_PATH_ROOT" in error["message"]
        assert await browser.js("location.href") == "about:blank"


async def test_no_url_carries_a_script_where_scripts_are_forbidden(chromium, tab, tmp_path):  # noqa: ARG001
    async with attached(chromium, tmp_path, PODIUM_DISABLE_WEBVIEW_EVAL="1") as browser:
        for url in ("javascript:ran=1", "data:text/html,<script>ran=1</script>"):
            assert (await browser.error("open_url", url=url))["code"] == "UNSUPPORTED"
        assert await browser.js("window.ran") is None
        await browser.ok("inspect_screen")
