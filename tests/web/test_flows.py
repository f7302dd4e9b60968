"""Maestro's web flows, which have `url` in place of `appId`, on a real Chromium."""

from pathlib import Path

PAGE = (Path(__file__).parent / "demo.html").read_text("utf-8")
JOURNEY = """
- launchApp
- assertTrue: ${maestro.platform == 'web'}
- tapOn: Count
- assertVisible: 'Taps: 1'
- copyTextFrom: {id: taps}
- tapOn: Search
- inputText: ${WHO}xx
- eraseText: 2
- hideKeyboard
- tapOn: Long list
- scrollUntilVisible: {element: Item 40}
- longPressOn: Item 40
- back
- assertVisible: Count
- assertNotVisible: Item 40
"""


async def test_a_url_flow_opens_its_page_and_drives_it(browser, site):
    yaml = f"url: {site.page(PAGE)}\n---{JOURNEY}"
    done = await browser.ok("run_flow", yaml=yaml, env={"WHO": "Zoë"})
    assert (done["output"], done.get("warnings")) == ({"copiedText": "Taps: 1"}, None)
    state = await browser.js("state")
    assert (state["count"], state["fields"]) == (1, {"search": "Zoë"})
    assert state["toasts"] == ["Held Item 40"]


async def test_clear_state_clears_the_pages_storage(browser, site):
    url = site.page(
        "<p>Visit <script>document.write(localStorage.n = +(localStorage.n || 0) + 1)</script>"
    )
    visits = [("{clearState: true}", 1), ("{}", 2), ("{clearState: true}", 1)]
    steps = "".join(f"- launchApp: {how}\n- assertVisible: Visit {n}\n" for how, n in visits)
    await browser.ok("run_flow", yaml=f"url: ${{SITE}}\n---\n{steps}", env={"SITE": url})
    assert await browser.js("localStorage.n") == "1"
