"""What every driver does, whatever its platform and backend. The device's record is the judge."""

import pytest
from PIL import Image

from tests.devices.rigs import BROWSER, RIGS, driven
from tests.harness import APP
from tests.web.demo import demo_in
from tests.web.fixtures import chromium, site, tab  # noqa: F401 - fixtures


@pytest.fixture(params=[*RIGS, BROWSER], ids=lambda rig: rig.name)
def rig(request):
    return request.param


@pytest.fixture
def driving(rig, tmp_path, request):
    if rig is BROWSER:
        return demo_in(*map(request.getfixturevalue, ("chromium", "tab", "site")), tmp_path)
    return driven(rig, tmp_path / "state")


@pytest.fixture
async def phone(driving):
    async with driving as device:
        yield device


async def test_a_tap_by_text_lands_once(phone, rig):
    tapped = await phone.ok("tap_on", text="count")
    assert tapped["backend"] == rig.backend
    assert phone.hits == ["count"]
    await phone.ok("assert_text", text="Taps: 1")
    await phone.ok("assert_not_visible", text="Taps: 0")


async def test_the_coordinates_returned_are_the_coordinates_accepted(phone, rig):
    for value in ("PORTRAIT", "LANDSCAPE_LEFT", "LANDSCAPE_RIGHT"):
        if "rotation" in rig.lacks and value != "PORTRAIT":
            assert (await phone.error("orientation_set", value=value))["code"] == "UNSUPPORTED"
            continue
        if value != "PORTRAIT":
            await phone.ok("orientation_set", value=value)
        assert (await phone.ok("orientation_get"))["orientation"] == value.partition("_")[0].lower()
        elements = (await phone.ok("inspect_screen"))["elements"]
        frame = next(e["frame"] for e in elements if e["label"] == "Count")
        phone.device.journal.clear()
        await phone.ok("tap_on", x=frame["x"] + frame["width"] / 2, y=frame["y"] + 2)
        assert phone.hits == ["count"]


async def test_a_screenshot_has_the_screens_size_and_scales_to_tap_space(phone, tmp_path):
    size = await phone.ok("screen_size")
    shot = await phone.ok("screenshot", saveTo=str(tmp_path / "shot.png"))
    with Image.open(shot["path"]) as image:
        assert image.size == (size["widthPx"], size["heightPx"])
    assert round(size["heightPx"] * shot["scale"]) == size["tapHeight"]


async def test_double_and_long_taps(phone):
    await phone.ok("tap_on", id="count", double=True)
    assert phone.device.app.count == 2
    phone.device.show("list")
    await phone.ok("tap_on", text="Item 2", long=True, longDurationMs=700)
    assert phone.device.journal.toasts == ["Held Item 2"]


async def test_typing_replacing_and_submitting(phone):
    phone.device.show("login")
    await phone.ok("input_text", id="email", text='it\'s $5 (a&b); "x" 50%sale')
    assert phone.device.app.fields["email"] == 'it\'s $5 (a&b); "x" 50%sale'
    await phone.ok("input_text", id="email", text="qa@example.com", clear=True)
    assert phone.device.app.fields["email"] == "qa@example.com"
    typed = await phone.ok("input_text", id="password", text="secret", submit=True)
    assert "secret" not in str(typed)
    assert phone.device.app.logged_in


async def test_typing_in_any_script_is_whole_or_not_at_all(phone, rig):
    text = "Grüße 東京 مرحبا 👍🏽"
    if "unicode" in rig.lacks:
        assert (await phone.error("input_text", id="search", text=text))["code"] == "UNSUPPORTED"
        assert phone.device.app.fields["search"] == ""
    else:
        await phone.ok("input_text", id="search", text=text)
        assert phone.device.app.fields["search"] == text


async def test_the_keyboard_stops_a_tap_until_it_is_hidden(phone, rig):
    await phone.ok("tap_on", id="search")
    if "keyboard" not in rig.lacks:
        refused = await phone.error("tap_on", text="Profile", timeoutMs=1500)
        assert "keyboard" in refused["message"]
    assert phone.hits == ["search"]
    for _ in range(2):  # the second has nothing to hide, and must not leave the screen
        await phone.ok("press_key", key="hide")
        assert not phone.device.keyboard_shown
    await phone.ok("tap_on", text="Profile")
    assert phone.device.app.screen == "profile"


async def test_swiping_and_going_back(phone):
    await phone.ok("tap_on", text="Long list")
    await phone.ok("swipe", direction="up")
    assert phone.device.app.scrolled > 100
    await phone.ok("assert_not_visible", text="Item 1")
    await phone.ok("press_key", key="back")
    assert phone.device.app.screen == "home"
    await phone.ok("press_key", key="home")
    assert phone.device.foreground != APP


async def test_ambiguity_is_refused_and_an_index_settles_it(phone):
    phone.device.show("list")
    error = await phone.error("tap_on", text="Delete")
    assert (error["code"], phone.hits) == ("AMBIGUOUS", [])
    await phone.ok("tap_on", text="Delete", index=error["candidates"][2]["index"])
    assert phone.device.app.deleted == {3}


async def test_an_apps_life(phone, rig, tmp_path):
    other = "dev.podium.other"
    if "apps" in rig.lacks:
        for tool in ("app_state", "app_launch", "app_terminate", "app_uninstall"):
            assert (await phone.error(tool, bundleId=other))["code"] == "UNSUPPORTED"
        return

    async def state():
        result = await phone.ok("app_state", bundleId=other)
        return result["installed"], result["running"]

    assert await state() == (False, False)
    assert (await phone.error("app_launch", bundleId=other))["code"] == "NOT_FOUND"
    await phone.ok("app_install", path=str(rig.build_app(tmp_path, other)))
    assert await state() == (True, False)
    assert (other, "User") in [
        (a["bundleId"], a["type"]) for a in (await phone.ok("app_list"))["apps"]
    ]
    await phone.ok("app_launch", bundleId=other)
    assert (phone.device.foreground, await state()) == (other, (True, True))
    await phone.ok("app_terminate", bundleId=other)
    assert await state() == (True, False)
    await phone.ok("app_uninstall", bundleId=other)
    assert other not in phone.device.packages


async def test_a_link_arrives_whole(phone, rig):
    url = (phone.device.url if "apps" in rig.lacks else "shop://item") + "?id=7&ref=a%20b#top"
    await phone.ok("open_url", url=url)
    assert phone.device.app.link == url


async def test_location(phone, rig):
    place = {"latitude": 48.8584, "longitude": -0.00001}
    if "location" in rig.lacks:
        assert (await phone.error("set_location", **place))["code"] == "UNSUPPORTED"
    else:
        await phone.ok("set_location", **place)
        assert phone.device.location == (48.8584, -0.00001)
