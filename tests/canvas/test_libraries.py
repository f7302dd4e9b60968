"""Each library's real build, in both engines and at two pixel ratios, under a native header."""

import pytest

from tests.canvas.rig import BUILDS, android_at, fired, page_of, show
from tests.harness import eventually
from tests.web.phones import ios_hosting
from tests.webkit import webkit


@pytest.fixture(scope="module", params=["chromium-1", "chromium-3", "webkit-1", "webkit-3"])
def engine(request):
    name, _, ratio = request.param.partition("-")
    if name == "chromium":
        yield None, int(ratio)
        return
    with webkit(ratio=int(ratio)) as browser:
        yield browser, int(ratio)


@pytest.fixture
def hosting(engine, request, tmp_path):
    browser, ratio = engine
    if browser:
        return ios_hosting(browser, tmp_path), ratio, 1  # iOS taps in points
    chromium, tab = map(request.getfixturevalue, ("chromium", "tab"))
    return android_at(ratio, chromium, tab, tmp_path), ratio, ratio


async def refusal(phone, intent):
    """With no wait, a read has one second, which a page drawn in software may miss."""
    error = await phone.error("canvas_tap", intent=intent, timeoutMs=1)
    return error["code"] != "TIMEOUT" and error


@pytest.mark.parametrize("library", BUILDS)
async def test_a_library_is_read_and_tapped(hosting, site, library):
    host, ratio, unit = hosting
    async with host as phone:
        await show(phone, page_of(site, library))
        assert await phone.js("devicePixelRatio") == ratio

        listed = await phone.ok("canvas_inspect")
        assert listed["framework"] == library
        named = {each["name"]: each for each in listed["objects"]}
        play, card, frame = named["playButton"], named["card"], phone.app.frame
        # The holder's corner, the group's offset and the button's size, all shown at 0.8.
        expected = frame.left + 46 * unit, frame.top + 228 * unit, 64 * unit, 32 * unit
        assert tuple(play["bbox"].values()) == pytest.approx(expected, abs=1.5 * unit)
        assert (play["path"], play["visible"], play["interactable"]) == (
            "hud/playButton",
            True,
            True,
        )
        assert not named.get("secret", {}).get("visible")

        tapped = await phone.ok("canvas_tap", intent="play")
        assert (tapped["tapped"]["name"], tapped["verified"]) == ("playButton", True)
        assert await fired(phone) == ["playButton"]

        refused = await phone.error("canvas_tap", intent="buy")
        assert (refused["code"], len(refused["candidates"])) == ("AMBIGUOUS", 2)
        covered = await eventually(lambda: refusal(phone, "locked"), timeout=60)
        assert covered["code"] == "NOT_ACTIONABLE", covered
        assert "shield" in covered["message"]
        assert not (await phone.ok("canvas_resolve", intent="secret"))["candidates"]

        await phone.ok("canvas_tap", id=refused["candidates"][1]["object"]["id"])
        assert await fired(phone) == ["buy 2"]

        middle = await phone.ok("canvas_inspect", x=card["x"], y=card["y"])
        assert "badge" in middle["objects"][0]["path"]
        assert middle["hit"] == middle["objects"][0]["id"]
        await phone.ok("canvas_tap", intent="card")  # beside the badge
        assert await fired(phone) == ["card"]
        assert len(phone.device.journal.touches) == 3
