"""Scenes that an app does not publish, older majors, and what only one library has."""

import pytest

from tests import needs
from tests.canvas.rig import PAGES, android_at, fired, page_of, script_tag, show

UNPUBLISHED = "<script>UNPUBLISHED = true</script>"


@pytest.fixture
async def phone(chromium, tab, tmp_path):
    async with android_at(2, chromium, tab, tmp_path) as hosting:
        yield hosting


async def play(phone):
    assert (await phone.ok("canvas_tap", intent="play"))["verified"]
    assert await fired(phone) == ["playButton"]


async def test_pixi_is_caught_as_it_renders_and_left_as_it_was(phone, site):
    await show(phone, page_of(site, "pixi", UNPUBLISHED))
    await phone.js("original = PIXI.AbstractRenderer.prototype.render, 0")
    await play(phone)
    assert await phone.js("original === PIXI.AbstractRenderer.prototype.render")


@pytest.mark.parametrize("library", ["pixi", "three"])
async def test_a_bundle_is_found_after_a_reload(phone, site, library):
    url = page_of(site, library, UNPUBLISHED)
    await show(phone, url)
    await phone.js("window.PIXI = undefined")
    unseen = await phone.ok("canvas_inspect")
    assert (unseen["framework"], unseen["count"]) == ("unknown", 0)
    assert "reload" in unseen["hint"]
    await show(phone, url)
    await phone.js("window.PIXI = undefined")
    await play(phone)


async def test_a_top_level_const_is_found_and_no_getter_is_run(phone, site):
    hidden = """<script>const stage = Konva.stages[0]; window.Konva = undefined;
    Object.defineProperty(window, "trap", {enumerable: true, get() { fired.push("getter"); }})
    </script>"""
    await show(phone, page_of(site, "konva", after=hidden))
    await play(phone)


async def test_a_callers_script_finds_podiums_bridge_after_a_read(phone, site):
    await show(phone, page_of(site, "konva"))
    total = (await phone.ok("canvas_inspect"))["total"]
    script = """(({framework, objects}) => [
      framework, objects.map((each) => each.name), __podiumCanvas.objectRect("playButton"),
      __podiumCanvas.hitTest(20, 30).type, __podiumCanvas.hitTest(1, 1),
    ])(__podiumCanvas.inspect("name", "buy"))"""
    framework, names, rect, *hits = (await phone.ok("webview_eval", expression=script))["result"]
    assert (framework, names, hits) == ("konva", ["buy", "buy"], ["Rect", None])
    assert rect == pytest.approx({"x": 16, "y": 8, "width": 64, "height": 32})
    assert (await phone.ok("canvas_inspect"))["total"] == total  # ours is not read as the page's


async def test_a_page_that_draws_by_itself_is_read_through_its_own_bridge(phone, site):
    page = """<canvas id="c" style="margin: 40px; width: 200px; height: 200px"></canvas>
    <canvas width="320" height="300"></canvas><script>
    fired = [];
    c.onpointerdown = (event) => fired.push([event.offsetX, event.offsetY]);
    __podiumCanvas = {canvas: c, inspect: () => ({objects: [
      {name: "sky", interactable: false, bbox: {x: 0, y: 0, width: 200, height: 200}},
      {name: "b1", id: 7, text: "Play", bbox: {x: 10, y: 20, width: 60, height: 40}},
      {name: "quit", x: 150, y: 170}, {name: "cheat", x: 9, y: 9, visible: false}, null,
    ]})};
    ready = true</script>"""
    await show(phone, site.page(page))
    listed = await phone.ok("canvas_inspect")
    assert (listed["framework"], listed["total"], listed["objects"][1]["id"]) == ("custom", 4, "7")
    for intent, point in (("play", [40, 40]), ("quit", [150, 170])):
        assert (await phone.ok("canvas_tap", intent=intent))["verified"]
        assert await fired(phone) == [pytest.approx(point, abs=1)]
    assert not (await phone.ok("canvas_resolve", intent="cheat"))["candidates"]


async def test_a_page_without_a_canvas_says_so(phone, site):
    await phone.load(site.page("Only words"))
    assert "no canvas" in (await phone.ok("canvas_inspect"))["hint"]


@pytest.mark.parametrize(
    ("library", "build"),
    [
        ("pixi", ("pixi7", "dist/pixi.min.js")),
        ("fabric", ("fabric5", "dist/fabric.min.js")),
        ("phaser", ("phaser3", "dist/phaser.min.js")),
    ],
)
async def test_an_older_major(phone, site, library, build):
    await show(phone, page_of(site, library, build=build))
    await play(phone)
    await phone.ok("canvas_tap", intent="card")
    assert await fired(phone) == ["card"]


async def test_babylons_gui_lies_over_its_meshes(phone, site):
    gui = """<script>
    const [scene] = BABYLON.EngineStore.Instances[0].scenes;
    const button = BABYLON.GUI.Button.CreateSimpleButton("b1", "Resume");
    Object.assign(button, {width: 0.4, height: 0.3, horizontalAlignment: 0, verticalAlignment: 0});
    button.onPointerClickObservable.add(() => fired.push("resume"));
    BABYLON.GUI.AdvancedDynamicTexture.CreateFullscreenUI("ui", true, scene).addControl(button);
    scene.render();
    </script>"""
    after = script_tag(site, "babylonjs-gui", "babylon.gui.min.js") + gui
    await show(phone, page_of(site, "babylon", after=after))
    (play_mesh,) = (await phone.ok("canvas_resolve", intent="playButton"))["candidates"]
    assert "Resume" in play_mesh["obstacle"]
    await phone.ok("canvas_tap", intent="resume")
    assert await fired(phone) == ["resume"]


async def test_a_playcanvas_mesh_is_hit_by_its_triangles(phone, site):
    await show(phone, page_of(site, "playcanvas"))
    (ball,) = (await phone.ok("canvas_inspect", value="ball"))["objects"]
    on_canvas = "pc.app.root.findByName('eye').camera.worldToScreen(new pc.Vec3(100, -60, 0))"
    x, y = await phone.js(f"(({{x, y}}) => [x, y])({on_canvas})")
    middle = {"x": (30 + x) * 2, "y": phone.app.frame.top + (220 + y) * 2}
    assert (await phone.ok("canvas_inspect", **middle))["hit"] == ball["id"]
    corner = await phone.ok("canvas_inspect", x=ball["bbox"]["x"] + 2, y=ball["bbox"]["y"] + 2)
    assert ("hit" in corner, ball in corner["objects"]) == (False, True)


async def test_three_is_hit_as_by_its_own_raycaster(phone, site):
    site.mount("/lib/three", needs.npm("three"))
    pages = site.mount("/pages", PAGES)
    await show(
        phone, site.page(f'<body><script type="module" src="{pages}/three_shapes.js"></script>')
    )
    objects = (await phone.ok("canvas_inspect"))["objects"]
    assert {each["name"] for each in objects if not each["visible"]} == {"behind"}
    names, seen = {each["id"]: each["name"] for each in objects}, set()
    for x, y in [(x, y) for x in range(21, 300, 37) for y in range(23, 200, 39)]:
        answer = await phone.ok("canvas_inspect", x=2 * x, y=phone.app.frame.top + 2 * y)
        seen.add(theirs := await phone.js(f"cast({x}, {y})"))
        assert names.get(answer.get("hit"), "nothing") == theirs, (x, y)
    assert seen == {"ring", "floor", "crates", "marker", "mirrored", "nothing"}
