"""What `inspect_screen` and the selectors make of real pages. The page's handlers are the judge."""

import pytest

from podium_actors.web import dom
from tests.harness import eventually
from tests.limits.in_script import in_script
from tests.limits.table import limit
from tests.web.servers import serving_site

MAX_ROWS, MAX_DEPTH, MAX_TEXT = (
    in_script("web/dom.js", name) for name in ("MAX_ROWS", "MAX_DEPTH", "MAX_TEXT")
)
HITS = (
    "<script>hits = []; addEventListener('click', e => hits.push(e.composedPath()[0].id))</script>"
)


@pytest.fixture
def show(browser, site):
    return lambda body: browser.ok("open_url", url=site.page(HITS + body))


async def labels(browser):
    return [e["label"] for e in (await browser.ok("inspect_screen"))["elements"] if e["label"]]


async def taps(browser, expected, **selector):
    await browser.js("hits.length = 0")
    await browser.ok("tap_on", **selector)
    assert await browser.js("hits") == expected


async def test_only_what_is_rendered_is_on_the_screen(browser, show):
    await show("""<h1>Shop</h1><p>Total: <b>$5</b></p><button><span>Pay</span></button>
        <p hidden>A1</p><p style="visibility: hidden">B1</p>
        <div style="opacity: 0"><p>C1</p></div>
        <div style="height: 0; overflow: hidden"><p>D1</p></div><details><summary>More</summary>E1
        </details><p style="position: absolute; width: 1px; height: 1px; overflow: hidden">F1</p>
        <img alt="Logo" width="40" height="40"><p style="margin-top: 2000px">G1</p>
        <style>/* H1 */</style><template>I1</template>
        <form><input name="id" type="hidden"></form>""")
    for text in ("Shop", "Total: $5", "$5", "Pay", "More", "Logo"):
        assert (await browser.ok("assert_visible", text=text))["via"] == "webview-dom"
    for letter in "ABCDEFGHI":
        await browser.ok("assert_not_visible", text=f"{letter}1", timeoutMs=0)
    assert (await labels(browser)).count("Pay") == 1


async def test_an_assertion_finds_any_stretch_of_the_words_as_podium_does(browser, show):
    await show("""<h1>Error: card declined</h1><p><span>Sum:</span> <b>$</b><i>5</i></p>
        <p style="text-transform: uppercase">sale <b>ends</b> now</p><p>one</p><p>two</p>
        <p hidden>Try again later</p><p style="margin-top: 2000px">Far below</p>""")
    for text in ("Error", "rd decl", "Sum: $5", "ENDS NOW", "declined\nSum"):
        assert text in await browser.js("document.body.innerText.replace(/\\n+/g, '\\n')")
        assert (await browser.ok("assert_text", text=text, timeoutMs=0))["via"] == "webview-dom"
        error = await browser.error("assert_not_visible", text=text, timeoutMs=0)
        assert error["code"] == "ASSERTION_FAILED"
    for text in ("error", "onetwo", "again", "below", "NOW ENDS"):
        await browser.ok("assert_not_visible", text=text, timeoutMs=0)
    await browser.ok("run_steps", steps=[{"action": "assertVisible", "text": "declined"}])
    assert (await browser.error("tap_on", text="Error", timeoutMs=100))["code"] == "NOT_FOUND"


async def test_a_field_with_a_picker_takes_its_value_as_text(browser, show):
    await show("""<input id="day" type="date" onchange="told = this.value">
        <input id="hour" type="time"><button id="go">Go</button>""")
    await browser.ok("input_text", id="day", text="2024-05-06")
    await browser.ok("input_text", id="hour", text="18:30")
    assert (
        "2025-12-31" in (await browser.error("input_text", id="day", text="6 May"))["remediation"]
    )
    assert await browser.js("[told, day.value, hour.value]") == ["2024-05-06"] * 2 + ["18:30"]
    await taps(browser, ["go"], text="Go")


async def test_shadow_roots_and_slots(browser, show):
    await show("""<x-card id="card">Slotted</x-card><script>
        card.attachShadow({mode: 'open'}).innerHTML = '<button id="slot"><slot></slot></button><p>';
        card.shadowRoot.lastChild.attachShadow({mode: 'open'}).innerHTML =
            '<button id="deep">Deep</button><input id="field">'</script>""")
    await taps(browser, ["deep"], text="Deep")
    await browser.ok("tap_on", text="Slotted")
    assert len(await browser.js("hits")) == 2
    assert (await browser.ok("input_text", id="field", text="hi"))["verified"]
    await browser.ok("assert_visible", selector="button#deep")


@pytest.mark.parametrize("origin", ["same", "other port", "other site"])
async def test_frames(browser, show, site, origin):
    with serving_site() as second:
        inner = (second if origin == "other port" else site).page(
            """<p style="height: 40px"></p><button onclick="this.textContent = 'Paid'">Pay</button>
            <input id="card">"""
        )
        inner = inner.replace(site.url, site.other_url) if origin == "other site" else inner
        outer = site.page(
            f'<iframe src="{inner}" style="margin: 20px; border: 9px solid"></iframe>'
        )
        await show(f'<h1>Checkout</h1><iframe src="{outer}" width="370" height="300"></iframe>')
        await browser.ok("tap_on", text="Pay", timeoutMs=20_000)
        await browser.ok("assert_visible", selector="button", text="Paid", timeoutMs=20_000)
        assert (await browser.ok("input_text", id="card", text="4242"))["verified"]
        await browser.ok("assert_not_visible", text="Declined")


async def test_what_is_covered_is_refused_whatever_the_tree_order(browser, show):
    await show("""<button id="top" style="position: fixed; top: 0; z-index: 2">Menu</button>
        <a href="#" style="display: block; height: 50px">Banner</a>
        <div id="veil" style="position: fixed; inset: 100px 0 0 0; z-index: 1"></div>
        <button style="margin-top: 100px">Pay</button><p>Plain</p>""")
    await taps(browser, ["top"], text="Menu")
    for text in ("Pay", "Plain"):
        error = await browser.error("tap_on", text=text, timeoutMs=100)
        assert 'covered by "veil"' in error["message"]
    assert await browser.js("hits") == ["top"]


async def test_a_link_over_two_lines_is_tapped_on_its_words(browser, show):
    await show("""<p style="width: 300px; font: 20px monospace">aaaaaaaaaaaaaaaaaaaa
        <a id="terms" href="#">the terms</a> bbbbbbbbbbbbbbbbb</p>""")
    await taps(browser, ["terms"], text="the terms")


async def test_a_page_laid_out_for_a_desktop_is_tapped_where_it_is_drawn(browser, site):
    body = '<button id="far" style="position: absolute; left: 850px; top: 1500px">Far</button>'
    await browser.ok("open_url", url=site.add("/desktop.html", f"<!doctype html>{HITS}{body}"))
    await browser.ok("tap_on", text="Far")
    assert await eventually(lambda: browser.js("hits")) == ["far"]


async def test_form_controls(browser, show):
    await show("""<label for="mail">Email</label><input id="mail" value="old">
        <input id="pin" type="password" value="hunter2"><button disabled>Send</button>
        <label><input id="agree" type="checkbox" style="opacity: 0">I agree</label>
        <select id="land" aria-label="Country"><option>Peru<option>France</select>
        <div id="note" contenteditable style="height: 40px"></div>""")
    await browser.ok("input_text", target="Email", text="a@b.c", clear=True)
    await browser.ok("tap_on", text="I agree")
    await browser.ok("input_text", id="land", text="France")
    await browser.ok("input_text", id="note", text="Dear Sam")
    seen = await browser.js("[mail.value, agree.checked, land.value, note.innerText]")
    assert seen == ["a@b.c", True, "France", "Dear Sam"]
    assert (await browser.error("input_text", id="land", text="Mars"))["code"] == "NOT_FOUND"
    assert "disabled" in (await browser.error("tap_on", text="Send", timeoutMs=100))["message"]
    assert "hunter2" not in str(await browser.ok("inspect_screen"))


async def test_scrolling_reaches_into_a_list_under_a_fixed_bar(browser, show):
    rows = "".join(f'<p id="r{n}" style="height: 50px">Row {n}</p>' for n in range(25))
    await show(f"""<div style="height: 600px; overflow: auto">{rows}
        <button id="bar" style="position: fixed; bottom: 0">Bar</button></div>""")
    await taps(browser, ["bar"], text="Bar")
    assert "out of view" in (await browser.error("tap_on", text="Row 12", timeoutMs=100))["message"]
    await taps(browser, ["r12"], text="Row 12", scroll=True, timeoutMs=10_000)


async def test_a_modal_is_a_dialog(browser, show):
    await show("""<button>Behind</button><dialog id="d"><p>Delete it?</p><form method="dialog">
        <button value="no">Cancel</button><button value="yes">OK</button></form></dialog>
        <script>d.showModal()</script>""")
    assert "Delete it?" in (await browser.error("tap_on", text="Behind", timeoutMs=100))["message"]
    await browser.ok("handle_alert", action="accept")
    assert await browser.js("d.returnValue") == "yes"


async def test_css_selectors_count_only_what_is_shown(browser, show):
    await show('<div class="ok"><p>Saved</p></div><p class="error" hidden>No</p><p>Other</p>')
    assert (await browser.ok("assert_visible", selector=".ok > p"))["via"] == "webview-dom"
    await browser.ok("assert_visible", selector=".ok", text="Saved")
    await browser.ok("assert_not_visible", selector=".error")
    for tool, arguments in [
        ("assert_visible", {"selector": ".error"}),
        ("assert_visible", {"selector": ".ok", "text": "Other"}),
        ("assert_not_visible", {"selector": "div.ok"}),
    ]:
        assert (await browser.error(tool, timeoutMs=0, **arguments))["code"] == "ASSERTION_FAILED"
    broken = await browser.error("assert_not_visible", selector="'); hits.push(1); ('")
    assert (broken["code"], await browser.js("hits")) == ("INVALID_ARGUMENT", [])


@limit(
    "Screens", "Elements of a web page", MAX_ROWS, usual=1_500, past="Only those in view are read"
)
async def test_absence_is_not_claimed_of_a_page_that_was_not_read_whole(browser, show):
    await show("<i>x</i> " * (MAX_ROWS - 1) + "<p>Last</p>")
    await browser.ok("assert_not_visible", text="Declined")
    await show("<i>x</i> " * (MAX_ROWS + 100) + "<p style='position: fixed; top: 0'>Error</p>")
    error = await browser.error("assert_not_visible", text="Declined", timeoutMs=0)
    assert error["code"] == "UNVERIFIABLE"
    await browser.ok("assert_visible", text="Error")


@limit("Screens", "Depth of a web page", MAX_DEPTH, usual=40, past="Absence is unverifiable")
async def test_a_page_is_read_to_a_depth(browser, show):
    await show("<div>" * (MAX_DEPTH - 2) + "Deep")  # below html and body
    await browser.ok("assert_visible", text="Deep")
    await show("<div>" * (MAX_DEPTH - 1) + "Deep")
    error = await browser.error("assert_not_visible", text="Deep", timeoutMs=0)
    assert error["code"] == "UNVERIFIABLE"


@limit("Screens", "Text of an element of a web page", MAX_TEXT, "characters", usual=800, past="Cut")
async def test_a_long_text_is_cut(browser, show):
    await show(f"<p>{'a' * (MAX_TEXT - 1)}bc</p>")
    (row,) = (await dom.DomReader().read(await browser.page())).document.rows
    assert row.label == "a" * (MAX_TEXT - 1) + "b"


async def test_awkward_text_arrives(browser, show):
    await show(r"""<p id="p"></p><p>C:\ud800</p><script>p.textContent = 'half \ud83d'</script>""")
    assert {"half \ufffd", r"C:\ud800"} <= set(await labels(browser))
