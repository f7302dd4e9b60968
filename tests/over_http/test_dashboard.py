"""The page in real Chromium."""

import asyncio
import json
import re

import aiohttp
import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from podium_actors.bridges.resident import free_ports
from podium_actors.frontends.dashboard.page import render_trace
from podium_actors.sandbox import Sandbox
from tests import needs
from tests.harness import APP, environment, eventually, in_process
from tests.lab.rig import Rig
from tests.over_http.client import TOKEN, served
from tests.over_http.traces import MARKUP, two_device_trace
from tests.rive.files import game
from tests.web.servers import FLAGS

pytestmark = pytest.mark.asyncio(loop_scope="module")
fixture = pytest_asyncio.fixture(loop_scope="module")
expect.set_options(timeout=30_000)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    chromium = needs.program("chromium")
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def sandbox():
    with Sandbox(android=2, simulators=1) as running:
        for phone in running.phones:
            phone.show("home")
        yield running


@fixture
async def server(sandbox, tmp_path):
    async with in_process(environment(sandbox.env, tmp_path / "state")) as running:
        yield running


@fixture
async def url(server):
    async with served(server) as client:
        yield client.url


@fixture
async def page(browser):
    """It fails a test in which a script throws, or anything is loaded from elsewhere."""
    page, wrong = await browser.new_page(viewport={"width": 1400, "height": 900}), []
    own = re.compile(r"http://127\.0\.0\.1:|file:|data:|blob:")
    page.on("pageerror", lambda error: wrong.append(error.stack))
    page.on("request", lambda request: own.match(request.url) or wrong.append(request.url))
    page.on("console", lambda line: "Content Security" in line.text and wrong.append(line.text))
    yield page
    await page.close()
    assert wrong == []


def card(page, phone):
    return page.locator(f'.device[data-udid="{phone.id}"]')


async def test_the_wall_outlines_each_element_where_it_is(page, url, sandbox):
    await page.goto(url)
    for phone in sandbox.phones:
        box = card(page, phone).locator('.box[title^="button  Count"]')
        await expect(box).to_be_visible()
        picture = card(page, phone).locator("img")
        await page.wait_for_function("() => [...document.images].every((i) => i.naturalWidth)")
        drawn, whole, true = (
            await box.bounding_box(),
            await picture.bounding_box(),
            phone.bounds("count"),
        )
        scale = phone.size[1] / whole["height"]
        assert (drawn["y"] - whole["y"]) * scale == pytest.approx(true.top, abs=2 * scale)
        assert (drawn["x"] - whole["x"]) * scale == pytest.approx(true.left, abs=2 * scale)
    await page.get_by_label("Outlines").uncheck()
    await expect(box).to_be_hidden()


async def test_the_wall_follows_the_others_while_one_hangs_and_leaves(page, url, sandbox):
    stuck, lively = sandbox.android
    await page.goto(url)
    await expect(card(page, stuck).locator("img")).to_be_visible()
    stuck.hang()
    lively.show("login")
    lively.set_field("email", MARKUP)
    await expect(card(page, lively).locator('.box[data-role="input"]').first).to_have_attribute(
        "title", re.compile(re.escape(MARKUP))
    )
    assert await page.locator("#injected").count() == 0
    stuck.unplug()
    await expect(card(page, stuck)).to_have_count(0)


async def test_the_tree_shows_turns_and_who_waits(page, url, server, sandbox):
    phone = server.on(sandbox.android[0])
    steps = [{"action": "waitFor", "text": "Sign in", "timeoutMs": 40_000}]
    calls = [asyncio.create_task(phone.ok("run_steps", steps=steps)) for _ in range(2)]
    await page.goto(f"{url}/#actors")
    row = page.locator("tr", has=page.locator(f'.actor[title="{phone.device.id}"]'))
    await expect(row).to_contain_text(re.compile(r"run_steps \(call \d+\) 1 waiting"))
    await expect(page.locator(".calls tr", has_text="run_steps")).to_have_count(2)
    phone.device.show("login")
    await asyncio.gather(*calls)
    await expect(page.get_by_text("No call is running.")).to_be_visible()
    phone.device.kill_ui_server()
    await phone.ok("inspect_screen")
    link = page.locator("tr", has=page.locator(".actor.child", has_text="uiautomator2"))
    await expect(link.locator("td").nth(4)).to_have_text("1")


async def test_a_failed_run_is_shown_and_exported(page, url, server, sandbox, tmp_path):
    sandbox.android[1].show("login")
    steps = [{"action": "tapText", "text": "Count", "timeoutMs": 1000}]
    await server.call("run_matrix", udids=[phone.id for phone in sandbox.android], steps=steps)
    await page.goto(f"{url}/#traces")
    async with page.expect_download() as download:
        await page.get_by_role("button", name="Export HTML").click()
    await (await download.value).save_as(tmp_path / "run.html")
    for address in (f"{url}/#traces", (tmp_path / "run.html").as_uri()):
        await page.goto(address)
        await expect(page.locator(".lane")).to_have_count(2)
        await expect(page.locator(".details")).to_contain_text("NOT_FOUND")
        await expect(page.locator(".moment figure").first).to_contain_text("Sign in")
        await page.locator(".event", has_text="Screenshot").click()
        await page.wait_for_function("() => document.querySelector('.photo img').naturalWidth")


async def test_a_runs_requests_are_on_its_timeline(page, url, server, sandbox, tmp_path):
    (tmp_path / "mappings").mkdir()
    stub = {"request": {"method": "GET", "urlPath": "/cart"}, "response": {"status": 503}}
    (tmp_path / "mappings" / "cart.json").write_text(json.dumps(stub))
    (port,), phone = free_ports(1), sandbox.android[0]
    flow = f"appId: {APP}\n---\n- tapOn: Count\n"
    flow += "- extendedWaitUntil: {visible: Sign in, timeout: 40000}\n"
    wish = {"yaml": flow, "stubsDir": str(tmp_path), "stubServerPort": port}
    await page.goto(f"{url}/#rive")
    run = asyncio.create_task(server.on(phone).ok("run_flow", **wish))
    await eventually(lambda: phone.journal.touches, 30)
    async with aiohttp.request("GET", f"http://127.0.0.1:{port}/cart?token=hunter2") as reply:
        assert reply.status == 503
    phone.show("login")
    await run
    await page.goto(f"{url}/#traces")
    await page.locator('.bar[data-type="request"][data-status="failed"]').click()
    await expect(page.locator(".details h3")).to_contain_text(re.compile("GET .*/cart.* → 503"))
    assert "hunter2" not in await page.content()


async def test_the_wall_has_a_labs_devices_beside_our_own(page, sandbox, tmp_path):
    with Rig(tmp_path) as lab:
        lab.start_nats()
        lab.start_worker("lab1")
        await asyncio.to_thread(lab.ready)
        udid, phone = lab.phone("lab1")
        env = environment(sandbox.env, tmp_path / "state", PODIUM_NATS_URL=lab.url)
        async with in_process(env) as server, served(server) as web:
            await page.goto(web.url)
            await expect(page.locator(".device")).to_have_count(len(sandbox.phones) + 1)
            theirs = page.locator(f'.device[data-udid="{udid}"]')
            await theirs.scroll_into_view_if_needed()
            await expect(theirs.locator('.box[title^="button  Count"]')).to_be_visible()
            steps = [{"action": "waitFor", "text": "Sign in", "timeoutMs": 40_000}]
            call = asyncio.create_task(server.ok("run_steps", udid=udid, steps=steps))
            await expect(theirs).to_contain_text("run_steps")
            phone.show("login")
            await call


async def test_one_clock_holds_every_kind_of_event_as_text(page, tmp_path):
    (tmp_path / "trace.json").write_text(json.dumps(two_device_trace()))
    (tmp_path / "trace.html").write_text(render_trace(tmp_path), "utf-8")
    await page.goto((tmp_path / "trace.html").as_uri())
    rail = await page.locator(".ruler .rail").bounding_box()
    request = page.locator('.bar[data-type="request"][data-status="failed"]')
    box = await request.bounding_box()
    assert (box["x"] - rail["x"]) / rail["width"] == pytest.approx(0.5, abs=0.005)
    assert box["width"] / rail["width"] == pytest.approx(0.25, abs=0.005)
    await request.click()
    await expect(page.locator(".details h3")).to_contain_text(f"POST {MARKUP} → 500")
    await expect(page.locator(".moment .box")).to_have_text(MARKUP)
    await page.keyboard.press("Tab")
    await page.get_by_label("Filter").fill("OUT OF MEMORY")
    await page.locator(".event").click()
    await expect(page.locator(".details pre")).to_have_text(f"out of memory {MARKUP}")
    assert await page.locator("#injected").count() == 0
    assert await page.title() == f"{MARKUP} failed · podium-actors"


async def test_a_dropped_rive_file_gets_its_report(page, url):
    await page.goto(f"{url}/#rive")
    dropped = await page.evaluate_handle(
        """([bytes, name]) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], name));
            return transfer;
        }""",
        [list(game()), MARKUP],
    )
    await page.dispatch_event(".drop", "drop", {"dataTransfer": dropped})
    report = page.frame_locator("iframe")
    await expect(report.locator("h1")).to_have_text(MARKUP)
    await expect(report.locator(".grade")).to_be_visible()
    wrong = {"name": "notes.riv", "mimeType": "text/plain", "buffer": b"just some notes"}
    await page.locator("input[type=file]").set_input_files(wrong)
    await expect(page.get_by_role("alert")).to_contain_text(re.compile("notes.riv: .*Rive"))


async def test_it_asks_for_the_token(page, server, sandbox):
    async with served(server, TOKEN) as client:
        await page.goto(client.url)
        await page.get_by_label("Token").fill(TOKEN)
        await page.keyboard.press("Enter")
        await expect(page.locator(".device")).to_have_count(len(sandbox.phones))
    await expect(page.get_by_text("The server does not answer")).to_be_visible()


async def test_a_hidden_page_asks_for_nothing(page, url):
    asked = []
    page.on("request", lambda request: "/api/" in request.url and asked.append(request.url))
    await page.add_init_script(
        """window.looks = 0;
        Object.defineProperty(document, "hidden", {get: () => ++looks && !window.shown});"""
    )
    await page.goto(url)
    await page.wait_for_function("() => looks > 2")
    assert asked == []
    await page.evaluate("window.shown = true")
    await eventually(lambda: asked)
