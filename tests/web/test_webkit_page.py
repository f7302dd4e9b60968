"""The `Page` protocol on a real WebKitGTK."""

import json
import socket

import psutil
import pytest

from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.deadline import Deadline
from tests.harness import eventually
from tests.web.phones import gtk, linked, webkit_page
from tests.webkit import webkit

__all__ = ["gtk", "webkit_page"]


@pytest.fixture
async def page(webkit_page):
    return webkit_page.until(Deadline.after(20))


async def failure(work):
    with pytest.raises(PodiumError) as caught:
        await work
    return caught.value


async def test_values_promises_and_errors(page):
    assert await page.evaluate("Promise.resolve({a: [1, 'é', null]})") == {"a": [1, "é", None]}
    assert await page.evaluate("var a = 2; [a, '😀']") == [2, "😀"]
    assert await page.evaluate("undefined") is None
    assert await page.evaluate("NaN") == "NaN"
    assert "TypeError" in (await failure(page.evaluate("null.x"))).message
    assert "nope" in (await failure(page.evaluate("Promise.reject('nope')"))).message
    assert "not JSON" in (await failure(page.evaluate("var o = {}; o.o = o"))).message


async def test_a_script_longer_than_a_message_runs_under_a_strict_policy(page, site):
    policy = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'">"""
    await page.navigate(site.page(policy))
    text = '😀"\\é' * 40_000
    assert await page.evaluate(json.dumps(text, ensure_ascii=False)) == text
    assert await page.evaluate("Object.getOwnPropertySymbols(window).length") == 0


async def test_what_is_kept_outlasts_a_target_swap_and_a_reconnection(page, site):
    heard = []
    page.listen(lambda method, params: heard.append((method, params)))
    await page.keep("Network.enable")
    await page.on_new_document("throw new Error('the first must not stop the second')")
    await page.on_new_document("window.early = (window.early || 0) + 1")
    here = site.page("<script>seen = window.early; fetch('/first')</script>")
    for url in (here, here.replace(site.url, site.other_url), here):
        heard.clear()
        await page.navigate(url)
        assert await page.evaluate("[location.href, seen]") == [url, 1]
        await eventually(lambda: "/first" in json.dumps(heard))
    assert page.link.restarts == 0
    await page.link.suspend()
    await page.evaluate("seen = 7")
    await page.reload()
    assert await page.evaluate("seen") == 1


async def test_the_first_call_after_another_inspector_is_answered(page, gtk):
    await page.link.suspend()
    async with linked(gtk) as other:
        assert await other.evaluate("1") == 1
        assert await page.evaluate("2") == 2


@pytest.mark.parametrize("site_changes", [False, True])
async def test_a_navigation_fails_that_call_alone(page, site, site_changes):
    await page.navigate(site.page("Leaving"))
    url = site.page("Arrived").replace(site.url, site.other_url if site_changes else site.url)
    error = await failure(page.evaluate(f"location = '{url}'; new Promise(() => {{}})"))
    assert (error.code, "navigated" in error.message) == (Code.LINK_LOST, True)

    async def arrived():
        return await page.evaluate("location.href") == url

    await eventually(arrived)


@pytest.mark.parametrize(
    "stuck", ["for (const end = Date.now() + 700; Date.now() < end; );", "new Promise(() => {})"]
)
async def test_a_hang_fails_that_call_alone(page, stuck):
    assert (await failure(page.until(Deadline.after(0.2)).evaluate(stuck))).code is Code.TIMEOUT
    assert await page.evaluate("1 + 1") == 2


async def test_urls_that_load_nothing(page, site):
    url = site.page("Here")
    await page.navigate(url)
    await page.evaluate("window.same = true")
    await page.navigate(f"{url}#part")
    assert await page.evaluate("[location.hash, same]") == ["#part", True]
    assert (await failure(page.navigate("no url"))).code is Code.INVALID_ARGUMENT
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for host in ("127.0.0.1", "localhost"):
            await page.navigate(url)
            error = await failure(page.navigate(f"http://{host}:{closed.getsockname()[1]}/"))
            assert "could not load" in error.message


async def test_a_crash_fails_that_call_and_an_endless_loop_is_named(site):
    with webkit(site.page("Doomed"), ratio=3) as browser:
        async with linked(browser) as page:
            assert await page.evaluate("devicePixelRatio") == 3
            for child in psutil.Process(browser.pid).children(recursive=True):
                if child.name().startswith("WebKitWebProc"):
                    child.kill()
            error = await failure(page.until(Deadline.after(0.5)).evaluate("new Promise(() => {})"))
            assert error.code is Code.TIMEOUT  # WebKit tells an inspector nothing of it
            site.requests.clear()
            browser.reload()
            await eventually(lambda: site.requests)
            assert await page.evaluate("6 * 7") == 42

            await failure(page.until(Deadline.after(0.5)).evaluate("while (true);"))
            error = await failure(page.evaluate("1"))
            assert isinstance(error, UndeliveredError)
            assert "restart the app" in error.remediation
