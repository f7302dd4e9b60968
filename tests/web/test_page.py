"""The `Page` protocol on a real Chromium."""

import asyncio

import pytest

from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.web.script import Script
from tests.harness import eventually


async def failure(work):
    with pytest.raises(PodiumError) as caught:
        await work
    return caught.value


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "echo.js"
    path.write_text("// Counts.\n(() => { let n = 0; return { echo: (x) => [x, ++n] }; })();\n")
    return Script(path)


async def test_values_promises_and_errors(page):
    assert await page.evaluate("Promise.resolve({a: [1, 'é', null]})") == {"a": [1, "é", None]}
    assert await page.evaluate("undefined") is None
    assert await page.evaluate("'a\\ud800'") == "a?"
    assert "TypeError" in (await failure(page.evaluate("null.x"))).message
    assert "nope" in (await failure(page.evaluate("Promise.reject('nope')"))).message
    assert "not JSON" in (await failure(page.evaluate("var o = {}; o.o = o"))).message


async def test_arguments_stay_data_and_a_script_is_sent_once_a_document(page, site, script):
    awkward = {"__proto__": '"); window.ran = 1; //\u2028`${x}`</script>\\'}
    assert await script.call(page, "echo", awkward) == [awkward, 1]
    assert await script.call(page, "echo", 0) == [0, 2]
    assert await page.evaluate("window.ran") is None
    await page.navigate(site.page("Next"))
    assert await script.call(page, "echo", 0) == [0, 1]


async def test_what_is_kept_outlasts_navigation_and_reconnection(page, site):
    heard = []
    page.listen(lambda method, params: heard.append((method, params)))
    await page.keep("Network.enable")
    for _ in range(2):
        await page.on_new_document("window.early = (window.early || 0) + 1")
    await page.link.suspend()
    url = site.page("<script>seen = window.early</script>").replace(site.url, site.other_url)
    await page.navigate(url)
    assert await page.evaluate("seen") == 1
    await page.evaluate("seen = 7")
    await page.reload()
    assert await page.evaluate("seen") == 1
    assert url in [p["request"]["url"] for m, p in heard if m == "Network.requestWillBeSent"]


@pytest.mark.parametrize("stuck", ["while (true);", "new Promise(() => {})"])
async def test_a_hang_fails_that_call_alone(page, stuck):
    await page.evaluate("0")
    assert (await failure(page.until(Deadline.after(0.3)).evaluate(stuck))).code is Code.TIMEOUT
    assert await page.evaluate("1 + 1") == 2


async def test_a_page_stuck_in_its_own_script_can_be_left(page, site):
    await page.navigate(site.page("First"))
    await page.evaluate("setTimeout(() => { fetch('/spinning'); while (true); })")
    await eventually(lambda: any(path == "/spinning" for _, path, _ in site.requests))
    await page.navigate(site.page("Second"))
    assert await page.evaluate("document.body.innerText") == "Second"


async def test_a_navigation_fails_that_call_alone(page, site):
    url = site.page("Arrived")
    error = await failure(page.evaluate(f"location = '{url}'; new Promise(() => {{}})"))
    assert (error.code, "navigated" in error.message) == (Code.LINK_LOST, True)
    assert await page.evaluate("location.href") == url


async def test_a_crash_fails_that_call_and_a_reload_recovers(page, site):
    await page.navigate(site.page("Back"))
    waiting = asyncio.ensure_future(failure(page.evaluate("new Promise(() => {})")))
    await failure(page.command("Page.crash"))
    assert "crashed" in (await waiting).message
    await page.link.suspend()  # a new connection finds out as well
    assert "crashed" in (await failure(page.evaluate("1"))).message
    await page.reload()
    assert await page.evaluate("document.body.innerText") == "Back"


async def test_a_dialog_is_named_instead_of_hanging(page):
    assert "Sure?" in (await failure(page.evaluate("confirm('Sure?')"))).message


async def test_a_url_that_does_not_load_is_an_error(page):
    assert (await failure(page.navigate("no url"))).code is Code.INVALID_ARGUMENT
    assert "ERR_" in (await failure(page.navigate("http://127.0.0.1:1/"))).message
