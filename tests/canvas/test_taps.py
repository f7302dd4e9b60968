"""What stands between an intent and a touch, on Konva in a real Chromium."""

import asyncio
import json

import pytest

from podium_actors.web.canvas.reader import MAX_OBJECTS
from tests.canvas.rig import BUILDS, android_at, fired, page_of, script_tag, show
from tests.harness import eventually
from tests.limits.in_script import in_script
from tests.limits.table import limit

MAX_TEXT = in_script("web/canvas/scene.js", "MAX_TEXT")
MAX_FRAME_DEPTH = in_script("web/canvas/discovery.js", "MAX_FRAME_DEPTH")
STAGE = """<body style="margin: 0"><div id="holder"></div><script>
fired = [];
const layer = new Konva.Layer();
new Konva.Stage({container: holder, width: 300, height: 300}).add(layer);
function button(name, x, y, parent = layer, size = 60) {
  const group = new Konva.Group({name, x, y});
  group.add(new Konva.Rect({width: size, height: size, fill: "red"}));
  group.on("pointerclick", (event) => { event.cancelBubble = true; fired.push(name); });
  parent.add(group);
  return group;
}
"""


@pytest.fixture
async def phone(chromium, tab, tmp_path):
    async with android_at(1, chromium, tab, tmp_path) as hosting:
        yield hosting


@pytest.fixture
def draw(phone, site):
    def page(script, html=""):
        konva = script_tag(site, *BUILDS["konva"])
        return site.page(f"{konva}{STAGE}{script}; layer.draw(); ready = true</script>{html}")

    return lambda script, html="": show(phone, page(script, html))


async def refusal(phone, intent):
    error = await phone.error("canvas_tap", intent=intent, timeoutMs=1500)
    assert phone.device.journal.touches == []
    return f"{error['code']}: {error['message']}"


async def test_filters_and_coordinates_that_tap_on_takes(phone, site):
    await show(phone, page_of(site, "konva"))
    for by, value, count in [
        ("name", "buy", 2), ("name", "bu", 0), ("text", "LA", 1), ("type", "ellip", 1),
        ("path", "hud/card", 1), ("role", "button", 0), ("type", "Konva.Ellipse", 1),
    ]:  # fmt: skip
        assert (await phone.ok("canvas_inspect", by=by, value=value))["count"] == count, by
    (play,) = (await phone.ok("canvas_inspect", value="playButton"))["objects"]
    assert (await phone.ok("canvas_inspect", by="id", value=play["id"]))["objects"] == [play]
    await phone.ok("tap_on", x=play["x"], y=play["y"])
    assert await fired(phone) == ["playButton"]
    nothing = await phone.ok("canvas_resolve", intent="teleport")
    assert (nothing["best"], nothing["confidentEnough"]) == (None, False)
    for tool, wrong in [("canvas_inspect", {"by": "id"}), ("canvas_tap", {"intent": " "})]:
        assert (await phone.error(tool, **wrong))["code"] == "INVALID_ARGUMENT"


async def test_names_are_data(phone, draw):
    awkward = "\"'); window.ran = 1; //`${x}` \\ 閉じる"
    await draw(f"button({json.dumps(awkward)}, 0, 0); button('a\\ud800', 99, 0)")
    assert (await phone.ok("canvas_inspect", by="name", value=awkward))["count"] == 1
    await phone.ok("canvas_tap", intent=awkward)
    assert (await fired(phone), await phone.js("window.ran")) == ([awkward], None)


async def test_a_large_scene_comes_in_pages_of_one_read(phone, draw):
    await draw(
        "for (let n = 0; n < 400; n++) "
        "layer.add(new Konva.Rect({name: `r${n}`, width: 5, height: 5}))"
    )
    page = await phone.ok("canvas_inspect", by="type", value="Rect")
    await phone.js("layer.destroyChildren(), 0")
    names = [each["name"] for each in page["objects"]]
    while "nextCursor" in page:
        assert len(json.dumps(page, separators=(",", ":"))) < 10_000
        page = await phone.ok("canvas_inspect", cursor=page["nextCursor"])
        names += [each["name"] for each in page["objects"]]
    assert (names, page["total"]) == ([f"r{n}" for n in range(400)], 400)


@limit(
    "Inside the app",
    "Objects on a page's canvases",
    MAX_OBJECTS,
    usual=5_000,
    past="The rest are not read, and only an `id` is tapped",
)
async def test_a_scene_of_the_largest_size_is_read(phone, site):
    many = "Array.from({length: count}, (_, id) => ({id, x: 9, y: 9}))"
    bridge = f"__podiumCanvas = {{inspect: () => ({{objects: {many}}})}}"
    await phone.load(site.page(f"<canvas></canvas><script>{bridge}</script>"))
    for more in (0, 1):
        await phone.js(f"count = {MAX_OBJECTS + more}")
        listed = await phone.ok("canvas_inspect")
        assert (listed["total"], "hint" in listed) == (MAX_OBJECTS, bool(more))


@limit("Inside the app", "Name on a canvas", MAX_TEXT, "characters", usual=40, past="Cut")
async def test_a_long_name_is_cut(phone, draw):
    await draw(f"button('a'.repeat({MAX_TEXT + 1}), 0, 0)")
    assert (await phone.ok("canvas_inspect", value="a" * MAX_TEXT))["count"] == 1


@limit(
    "Inside the app", "Nested iframes around a canvas", MAX_FRAME_DEPTH, usual=1, past="Not read"
)
async def test_a_canvas_is_sought_in_frames_to_a_depth(phone, site):
    url = site.page("<canvas></canvas>")
    for depth in range(1, MAX_FRAME_DEPTH + 2):
        url = site.page(f'<body onload="ready = true"><iframe src="{url}"></iframe>')
        if depth >= MAX_FRAME_DEPTH:
            await show(phone, url)
            hint = (await phone.ok("canvas_inspect"))["hint"]
            assert ("has no canvas" in hint) == (depth > MAX_FRAME_DEPTH)


async def test_a_scene_beyond_the_limit_is_never_beyond_doubt(phone, draw, monkeypatch):
    monkeypatch.setattr("podium_actors.web.canvas.reader.MAX_OBJECTS", 4)
    await draw(
        "for (const name of ['buy', 'other', 'buy']) button(name, 70 * layer.children.length, 0)"
    )
    assert "first 4" in (await phone.ok("canvas_inspect"))["hint"]
    assert not (await phone.ok("canvas_resolve", intent="buy"))["confidentEnough"]
    assert "AMBIGUOUS" in await refusal(phone, "buy")


async def test_a_group_is_never_tapped_through_another_control(phone, draw):
    await draw("""
        button("delete", 30, 30, button("card", 0, 0, layer, 120));
        const menu = new Konva.Group({name: "menu", y: 200});
        layer.add(menu);
        ["save", "quit", "help"].forEach((name, n) => button(name, 60 * n, 0, menu))
    """)
    assert "is a group of 3 controls" in await refusal(phone, "menu")
    await phone.ok("canvas_tap", intent="card")
    assert await fired(phone) == ["card"]


async def test_of_two_alike_the_one_above_a_modal_is_tapped(phone, draw):
    await draw("""
        button("close", 200, 0);
        layer.add(new Konva.Rect({width: 300, height: 300, fill: "#0008"}));
        button("close", 100, 100).on("pointerclick", () => fired.push("modal"))
    """)
    await phone.ok("canvas_tap", intent="dismiss")
    assert await fired(phone) == ["close", "modal"]


async def test_what_no_finger_can_reach_is_refused(phone, draw):
    await draw(
        """button("pay", 0, 0).listening(false); button("terms", 0, 200);
        button("ghost", 100, 0).opacity(0); button("far", 400, 0)""",
        '<div id="cookies" style="position: absolute; inset: 190px 0 0"></div>',
    )
    assert "is disabled" in await refusal(phone, "pay")
    assert 'covered by <div id="cookies">' in await refusal(phone, "terms")
    for unseen in ("ghost", "far"):
        assert not (await phone.ok("canvas_resolve", intent=unseen))["candidates"]


async def test_a_native_dialog_covers_the_canvas(phone, draw):
    await draw('button("pay", 120, 200)')
    phone.device.show_permission_dialog()
    assert "dialog" in await refusal(phone, "pay")


async def test_a_tap_waits_for_its_object_to_come_and_to_rest(phone, draw):
    await draw("""
        window.slide = () => {
          const [play, began] = [button("play", 0, 0, layer, 20), performance.now()];
          const move = () => {
            const ms = Math.min(performance.now() - began, 900);
            play.x(ms * 0.3);
            layer.draw();
            if (ms < 900) requestAnimationFrame(move);
          };
          move();
        }
    """)
    tapping = asyncio.ensure_future(phone.ok("canvas_tap", intent="play", timeoutMs=30_000))
    await eventually(lambda: phone.js("Boolean(window[Symbol.for('podium.canvas')])"))
    await phone.js("slide()")
    assert (await tapping)["screenX"] == 280
    assert await fired(phone) == ["play"]


async def test_a_tap_that_lands_elsewhere_is_not_ok(phone, draw):
    await draw("""
        button("pay", 0, 0);
        const advert = button("advert", 200, 0);
        addEventListener("pointerdown", () => { advert.x(0); layer.draw(); }, true)
    """)
    error = await phone.error("canvas_tap", intent="pay")
    assert (error["code"], "advert" in error["message"]) == ("UNVERIFIABLE", True)
    assert (await fired(phone), len(phone.device.journal.touches)) == (["advert"], 1)


async def test_only_a_new_touch_is_taken_for_the_tap(phone, draw):
    await draw("""
        button("play", 100, 100);
        setInterval(() => ["mousedown", "pointerdown"].forEach(
          (type) => document.body.dispatchEvent(new PointerEvent(type, {bubbles: true}))), 5)
    """)
    assert (await phone.ok("canvas_tap", intent="play"))["verified"]


async def test_a_tap_may_lead_to_another_page(phone, draw, site):
    url = site.page("Arrived")
    await draw(f'button("next", 0, 0).on("pointerclick", () => (location = "{url}"))')
    await phone.ok("canvas_tap", intent="next")
    await eventually(lambda: any(url.endswith(path) for _, path, _ in site.requests))
    assert len(phone.device.journal.touches) == 1


async def test_a_game_in_a_scaled_frame_of_a_scrolled_page(phone, site):
    style = "width: 340px; height: 440px; border: 8px solid; transform: scale(0.75)"
    frame = f'<iframe src="{page_of(site, "konva")}" style="{style}"></iframe>'
    onload = "scrollTo(0, 700); ready = true"
    await show(phone, site.page(f'<body onload="{onload}"><p style="height: 800px"></p>{frame}'))
    assert (await phone.ok("canvas_tap", intent="play"))["verified"]
    assert await eventually(lambda: phone.js("frames[0].fired")) == ["playButton"]


async def test_the_guard_closes_all_three(chromium, tab, tmp_path):
    async with android_at(1, chromium, tab, tmp_path, PODIUM_DISABLE_WEBVIEW_EVAL="1") as phone:
        intent = {"intent": "play"}
        for tool, more in [
            ("canvas_inspect", {}),
            ("canvas_resolve", intent),
            ("canvas_tap", intent),
        ]:
            assert "PODIUM_DISABLE_WEBVIEW_EVAL" in (await phone.error(tool, **more))["message"]
