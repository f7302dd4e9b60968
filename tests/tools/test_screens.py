import io
import json
from pathlib import Path

import pytest
from PIL import Image

from podium_actors.sandbox import make_apk
from podium_actors.tools.screens import MAX_INLINE_SIDE
from tests.limits.table import limit


async def test_f1_a_point_on_a_shrunken_picture_maps_to_the_tap(android):
    answer = await android.server.answer("screenshot", udid=android.device.id, inline=True)
    shot = answer.payload
    assert (shot["image"], shot["tapSpace"], shot["scale"]) == (
        {"width": 450, "height": 1000},
        {"width": 1080, "height": 2400},
        2.4,
    )
    await android.ok("tap_on", x=225 * shot["scale"], y=750 * shot["scale"])
    assert [(touch.x, touch.y) for touch in android.device.journal.touches] == [(540, 1800)]


@limit("Screens", "A side of an inline image", MAX_INLINE_SIDE, "px", usual=1000, past="Shrunk")
@pytest.mark.parametrize("size", [(1320, 2868), (2752, 2064)])
async def test_f16_an_inline_image_fits_every_client(server, sandbox, size):
    udid = sandbox.add_android(size=size).id
    answer = await server.answer("screenshot", udid=udid, inline=True, maxSide=9999)
    image = Image.open(io.BytesIO(answer.picture.data))
    assert max(image.size) == 2000
    assert image.width / image.height == pytest.approx(size[0] / size[1], abs=0.001)
    assert Image.MIME[image.format] == answer.picture.mime_type
    with Image.open(answer.payload["path"]) as saved:
        assert saved.size == size


async def test_f12_the_display_that_is_on_is_captured_without_the_warning(android):
    android.device.faults.second_display = True
    path = Path((await android.ok("screenshot"))["path"])
    assert path.read_bytes().startswith(b"\x89PNG")
    with Image.open(path) as image:
        assert image.convert("L").getextrema()[1] > 200
    assert android.device.journal.commands[-1].argv[-2:] == ["-d", "4600000000000000002"]


async def test_f12_output_with_no_png_is_an_error_and_leaves_no_file(android, tmp_path):
    android.device.faults.broken_screenshot = True
    error = await android.error("screenshot", saveTo=str(tmp_path / "out" / "a.png"))
    assert "no PNG" in error["message"]
    assert not (tmp_path / "out").exists()


async def test_the_file_is_what_its_suffix_says(android, tmp_path):
    path = tmp_path / "новая папка" / "shot.JPG"
    await android.ok("screenshot", saveTo=str(path))
    with Image.open(path) as image:
        assert image.format == "JPEG"
    assert (await android.error("screenshot", saveTo=str(path / "a.png")))["code"] == "FILE_ERROR"
    assert ".png" in (await android.error("screenshot", saveTo="notes.txt"))["message"]


async def test_a_long_screen_comes_in_pages_of_one_read(android):
    rows = "".join(
        f'<node class="android.widget.TextView" text="Row {n}" bounds="[0,{n}][99,{n + 1}]"/>'
        for n in range(500)
    )
    android.device.show_dump(
        f'<hierarchy><node bounds="[0,0][1080,2400]">{rows}</node></hierarchy>'
    )
    pages = [await android.ok("inspect_screen")]
    android.device.show("home")
    while cursor := pages[-1].get("nextCursor"):
        assert "cursor" in pages[-1]["next"][0]
        pages.append(await android.ok("inspect_screen", cursor=cursor))
    assert [e["label"] for p in pages for e in p["elements"]] == [f"Row {n}" for n in range(500)]
    assert all(len(json.dumps(page, separators=(",", ":"))) < 10_000 for page in pages)
    error = await android.error("app_list", cursor=pages[0]["nextCursor"])
    assert error["code"] == "INVALID_ARGUMENT"


async def test_a_naturally_landscape_device_can_be_turned_upright(server, sandbox):
    tablet = server.on(sandbox.add_android(size=(2560, 1600)))
    assert (await tablet.ok("orientation_get"))["orientation"] == "landscape"
    await tablet.ok("orientation_set", value="PORTRAIT")
    assert tablet.device.size == (1600, 2560)
    assert (await tablet.ok("orientation_get"))["exact"] == "PORTRAIT"


async def test_installs_and_links_that_fail_say_why(android, tmp_path):
    (tmp_path / "broken.apk").write_bytes(b"not a zip")
    (tmp_path / "app.aab").write_bytes(make_apk("a.b"))
    for name, words in (
        ("broken.apk", "PARSE_FAILED"),
        ("app.aab", "not an .apk"),
        ("no.apk", "no.apk"),
    ):
        assert words in (await android.error("app_install", path=str(tmp_path / name)))["message"]
    assert "unable to resolve" in (await android.error("open_url", url="nobody://x"))["message"]


async def test_a_locked_second_profile_does_not_hide_the_apps(android):
    android.device.faults.second_user = True
    assert (await android.ok("app_state", bundleId="dev.podium.demo"))["installed"]
