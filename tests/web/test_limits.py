"""The limits of pages, beside those that other tests declare."""

import json
from pathlib import Path

import pytest
from websockets.asyncio.server import serve

from podium_actors.bridges import websocket
from podium_actors.bridges.cdp import CdpSession
from podium_actors.devices.browser.console import KEPT_LINES
from podium_actors.devices.browser.source import MAX_BROWSERS
from podium_actors.errors import PodiumError
from podium_actors.formats.traffic import cdp_network
from podium_actors.tools.webviews import MAX_MATCHES, MAX_SCRIPT, MAX_SHOWN
from podium_actors.web import dom, traffic
from podium_actors.web.evaluation import MAX_VALUE
from podium_actors.web.script import Script
from tests.harness import eventually
from tests.limits.in_script import in_script
from tests.limits.table import limit
from tests.web.servers import serving_site

AREA = "Inside the app"
MAX_RECORDS = in_script("web/traffic.js", "MAX_RECORDS")
COUNTED = "The oldest go, and are counted"
CLOSED = "Not read, so absence is unverifiable"


@limit(AREA, "`webview_eval` script", MAX_SCRIPT, "characters", usual=20_000)
@limit(AREA, "`webview_eval` value", MAX_VALUE, "characters", usual=500_000)
@limit(AREA, "`webview_eval` value shown", MAX_SHOWN, "bytes", usual=2_000, past="Saved to `path`")
async def test_the_largest_script_and_value(browser):
    longest = f"'a'.repeat({MAX_VALUE - 2})".ljust(MAX_SCRIPT)
    large = await browser.ok("webview_eval", expression=longest)
    assert Path(large["path"]).stat().st_size == MAX_VALUE
    error = await browser.error("webview_eval", expression=f"{longest} ")
    assert error["code"] == "INVALID_ARGUMENT"
    error = await browser.error("webview_eval", expression=f"'a'.repeat({MAX_VALUE - 1})")
    assert "longer than" in error["message"]
    for more in (0, 1):
        answer = await browser.ok("webview_eval", expression=f"'a'.repeat({MAX_SHOWN - 2 + more})")
        assert ("path" in answer) == bool(more)


@limit(AREA, "Matches of `webview_inspect`", MAX_MATCHES, usual=100, past="`truncated` is true")
async def test_the_most_matches(browser, site):
    for more in (0, 1):
        await browser.ok("open_url", url=site.page("<a>a</a> " * (MAX_MATCHES + more)))
        assert (await browser.ok("webview_inspect", max=MAX_MATCHES))["truncated"] == bool(more)


@limit("Screens", "Frames of other origins in a page", dom.MAX_FRAMES, usual=4, past=CLOSED)
@limit("Screens", "Nesting of frames of other origins", dom.MAX_NESTING, usual=2, past=CLOSED)
async def test_frames_of_other_origins_are_read_up_to_the_limits(page, site):
    async def read(url):
        await page.navigate(url)
        await eventually(lambda: page.evaluate("document.readyState == 'complete'"), 60)
        return await dom.DomReader().read(page)

    def depth(tree):
        return max((1 + depth(inner) for inner in tree.frames.values()), default=0)

    async def reaches(measure, url, expected):  # a frame that is slow to answer stays closed
        return measure(await read(url)) == expected

    with serving_site() as other:  # another port, and so no process of its own
        wide = site.page(f'<iframe src="{other.page("A")}"></iframe>' * (dom.MAX_FRAMES + 1))
        await eventually(lambda: reaches(lambda tree: len(tree.frames), wide, dom.MAX_FRAMES), 60)
        deep = site.page("Innermost")
        for level in range(dom.MAX_NESTING + 1):
            deep = (site if level % 2 else other).page(f'<iframe src="{deep}"></iframe>')
        await eventually(lambda: reaches(depth, deep, dom.MAX_NESTING), 60)


@limit(
    AREA,
    "Requests that a page records itself: earlier ones, or all through mobilecli",
    MAX_RECORDS,
    usual=150,
    past=COUNTED,
)
async def test_a_pages_own_record_is_bounded(page, site):
    await page.navigate(site.page("Start"))
    script = Script(Path(traffic.__file__).with_suffix(".js"))
    await script.call(page, "watch", "a")
    await page.evaluate(f"for (let n = 0; n <= {MAX_RECORDS}; n++) fetch(`data:,${{n}}`)")
    taken = await script.call(page, "take", "a")
    assert (len(taken["records"]), taken["dropped"]) == (MAX_RECORDS, 1)


@limit(
    AREA,
    "A request's URL, from a page or Metro",
    cdp_network.MAX_URL,
    "characters",
    usual=2_000,
    past="Cut",
)
@limit(
    AREA,
    "A request's body, from a page or Metro",
    cdp_network.MAX_BODY,
    "characters",
    usual=8_000,
    past="Cut",
)
@limit(
    AREA,
    "A request's headers, from a page or Metro",
    cdp_network.MAX_HEADERS,
    "characters",
    usual=4_000,
    past="Cut",
)
def test_a_large_request_is_cut():
    heard = cdp_network.Traffic()
    for more in (0, 1):
        headers = {f"{n:04}": "v" * 1019 for n in range(cdp_network.MAX_HEADERS // 1024 + more)}
        url, body = "u" * (cdp_network.MAX_URL + more), "b" * (cdp_network.MAX_BODY + more)
        request = {"url": url, "postData": body, "headers": headers}
        heard.feed("Network.requestWillBeSent", {"requestId": more, "request": request}, 0)
        last = heard.since().items[-1]
        assert (len(last.url), last.request_body.truncated) == (cdp_network.MAX_URL, bool(more))
        assert (dict(last.request_headers) == headers) == (not more)


@limit(
    AREA,
    "Message of an inspector, Metro or AltTester",
    websocket.MESSAGE_CAP,
    "bytes",
    usual=10 * 2**20,
    past="That call fails",
)
async def test_a_message_of_the_largest_size_is_read():
    async def answer(socket):
        async for text in socket:
            asked = json.loads(text)
            reply = json.dumps({"id": asked["id"], "result": {"a": 1}})
            await socket.send(reply.ljust(asked["params"]["size"]))

    async with serve(answer, "127.0.0.1", 0, compression=None) as server:
        port = server.sockets[0].getsockname()[1]
        session = await CdpSession.open("The page", f"ws://127.0.0.1:{port}", print)
        assert await session.send("Echo", {"size": websocket.MESSAGE_CAP}) == {"a": 1}
        with pytest.raises(PodiumError, match="more than 64 MiB"):
            await session.send("Echo", {"size": websocket.MESSAGE_CAP + 1})
        await session.close()


@limit(
    "Logs and builds", "A browser's console", KEPT_LINES, "lines", usual=500, past="The oldest go"
)
async def test_a_browser_keeps_its_newest_lines(browser):
    await browser.ok("device_logs", sinceMinutes=5)
    await browser.js(f"for (let n = 0; n <= {KEPT_LINES}; n++) console.log(`<${{n}}>`)")
    for text, found in (("<0>", 0), ("<1>", 1), (f"<{KEPT_LINES}>", 1)):
        assert (
            len((await browser.ok("device_logs", sinceMinutes=5, pattern=text))["lines"]) == found
        )


@limit("Devices", "Browsers", MAX_BROWSERS, usual=8)
async def test_the_last_browser_is_known(server):
    """Not started, since each takes a hundred megabytes."""
    last = await server.error("inspect_screen", udid=f"browser-{MAX_BROWSERS}")
    assert "device_boot" in last["remediation"]
    beyond = await server.error("inspect_screen", udid=f"browser-{MAX_BROWSERS + 1}")
    assert beyond["code"] == "DEVICE_NOT_FOUND"
