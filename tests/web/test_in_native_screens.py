"""A real page below a stand-in phone's native header, in each engine."""

import pytest

from tests.harness import eventually
from tests.web.phones import android_web, gtk, ios_web  # noqa: F401 - fixtures

PAGE = """<script>hits = []; onclick = (e) => hits.push(e.composedPath()[0].id)</script>
<p style="height: 200px">Basket</p><div id="host"></div><p class="error" hidden>Failed</p>
<iframe srcdoc="<button onclick='parent.hits.push(`framed`)'>Framed</button>"></iframe>
<script>host.attachShadow({mode: 'open'}).innerHTML = '<button id="pay">Pay</button>'</script>"""


@pytest.fixture(params=["android_web", "ios_web"])
def phone(request):
    return request.getfixturevalue(request.param)


async def test_the_page_is_part_of_the_screen(phone, site):
    await phone.load(site.page(PAGE))
    await phone.ok("tap_on", text="Pay", timeoutMs=20_000)
    await phone.ok("tap_on", text="Framed", timeoutMs=20_000)
    await eventually(lambda: phone.js("hits.length == 2"))
    assert await phone.js("hits") == ["pay", "framed"]
    elements = (await phone.ok("inspect_screen"))["elements"]
    assert {"Basket", "Pay", "Framed"} <= {element["label"] for element in elements}
    assert (await phone.ok("assert_text", text="Basket"))["via"] == "webview-dom"
    assert (await phone.ok("assert_text", text=elements[0]["label"]))["via"] == "native-a11y"
    await phone.ok("assert_visible", selector="#pay")
    await phone.ok("assert_not_visible", selector=".error")


async def test_a_page_that_cannot_be_inspected_never_passes(phone):
    phone.app.inspectable = False
    for subject in ({"text": "Basket"}, {"selector": ".error"}):
        for tool in ("assert_visible", "assert_not_visible"):
            error = await phone.error(tool, timeoutMs=0, **subject)
            assert error["code"] == "UNVERIFIABLE"
            assert (
                "DebuggingEnabled" in error["remediation"]
                or "isInspectable" in error["remediation"]
            )


async def test_a_stuck_page_leaves_the_native_views_usable(android_web, site):  # noqa: F811
    await android_web.load(site.page(PAGE))
    header = (await android_web.ok("inspect_screen"))["elements"][0]["label"]
    await android_web.js("setTimeout(() => { navigator.sendBeacon('/spin'); while (true); })")
    await eventually(lambda: any(path == "/spin" for _, path, _ in site.requests))
    await android_web.ok("assert_text", text=header)
    error = await android_web.error("assert_not_visible", text="Basket", timeoutMs=0)
    assert (error["code"], "did not answer" in error["message"]) == ("UNVERIFIABLE", True)


async def test_a_screen_without_a_webview_asks_for_no_pages(android):
    await android.ok("inspect_screen")
    (device,) = android.server.services.directory.in_use
    for backend in device.driver.pages.in_order:
        backend.list_pages = None  # a call would be an internal error
    await android.ok("tap_on", text="Count")
    assert (await android.error("assert_not_visible", selector="p", timeoutMs=0))[
        "code"
    ] == "UNVERIFIABLE"
