"""`tap_with_fallback` on screens whose tree tells nothing."""

import pytest

from podium_actors.sandbox.android.commands import screen as commands
from tests.ui.screens import dump, node, window


@pytest.fixture
def no_tree(android):
    android.device.faults.null_roots = 10**6
    return android


async def test_without_a_tree_the_picture_tells_and_a_change_earns_no_second_tap(no_tree):
    x, y = no_tree.device.bounds("count").centre
    result = await no_tree.ok("tap_with_fallback", x=x, y=y, maxRetries=3)
    assert (result["oracle"], no_tree.device.app.count) == ("screenshot-bytesize", 1)
    assert "no proof" in result["note"]


async def test_without_a_picture_too_it_taps_once_and_says_so(no_tree):
    no_tree.device.faults.broken_screenshot = True
    x, y = no_tree.device.bounds("count").centre
    result = await no_tree.ok("tap_with_fallback", x=x, y=y, maxRetries=3)
    assert (result["oracle"], no_tree.device.app.count) == ("unverified", 1)


@pytest.mark.parametrize("answers", [True, False])
async def test_a_game_is_judged_by_its_picture_and_not_by_its_bare_view(
    android, monkeypatch, answers
):
    handset, frames = android.device.device.handset, []
    for name in ("home", "form"):
        android.device.show(name)
        frames.append(await commands.screenshot(handset))

    async def drawn(*_, **__):
        return frames[answers and bool(android.hits)]

    monkeypatch.setattr(commands, "screenshot", drawn)
    android.device.show_dump(dump(window(node("SurfaceView", "", (0, 0, 1000, 2000)))))
    result, _ = await android.call("tap_with_fallback", x=500, y=900, maxRetries=1 + answers)
    assert (result["oracle"], result["ok"]) == ("screenshot-bytesize", answers)
    assert len(android.device.journal.touches) == 1
