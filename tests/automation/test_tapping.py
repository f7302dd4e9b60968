"""A tap lands on its target, once, or is not sent."""

import asyncio

import pytest

from podium_actors.sandbox import Delays
from podium_actors.ui import extent


@pytest.fixture(params=["android", "stock"])
def either(request, android, stock):
    return {"android": android, "stock": stock}[request.param]


async def test_f4_the_keyboard_covers_the_target(either):
    either.device.set_field("search", "", focus=True)
    error = await either.error("tap_on", text="Profile", timeoutMs=500)
    assert "keyboard" in error["message"]
    assert 'press_key with key "hide"' in error["remediation"]
    assert either.hits == []
    await either.ok("tap_on", text="Count")
    assert either.hits == ["count"]


async def test_f4_a_key_of_the_keyboard_can_be_tapped(android):
    android.device.set_field("search", "", focus=True)
    await android.ok("tap_on", text="q")
    assert android.device.app.fields["search"] == "q"


async def test_f7_a_slow_screen_earns_no_second_tap(either):
    either.device.show("checkout")
    await either.ok("tap_on", text="Pay")
    early = await either.error("assert_visible", text="Order again", timeoutMs=0)
    assert early["code"] == "ASSERTION_FAILED"
    await either.ok("wait_for_element", text="Order again")
    assert (either.hits, either.device.app.orders) == (["pay"], 1)


@pytest.mark.parametrize("app_listed", [False, True])
async def test_f8_a_system_dialog_is_in_front(either, app_listed):
    either.device.faults.list_covered_windows = app_listed
    either.device.show("login")
    either.device.show_anr()
    message = (await either.error("tap_on", text="Sign in", timeoutMs=300))["message"]
    assert all(part in message for part in ("responding", '"Close app"', '"Wait"')), message
    hidden = await either.error("assert_not_visible", text="Sign in", timeoutMs=0)
    assert hidden["code"] == "UNVERIFIABLE"
    await either.error("assert_visible", text="Sign in", timeoutMs=0)
    assert either.hits == []
    await either.ok("tap_on", text="Wait")
    await either.ok("tap_on", text="Sign in")
    assert either.hits == ["android:id/aerr_wait", "sign_in"]


async def test_a_permission_prompt_hides_the_app_too(either):
    either.device.show_permission_dialog()
    error = await either.error("assert_not_visible", text="Count", timeoutMs=0)
    assert error["code"] == "UNVERIFIABLE"


async def test_f13_a_restless_screen_is_tapped_without_waiting_for_it(android):
    android.device.show("stopwatch")
    await android.ok("tap_on", text="Stop")
    assert android.hits == ["stop"]


async def test_f13_the_stock_dump_says_why_it_cannot_read_a_restless_screen(stock):
    stock.device.show("stopwatch")
    for tool, arguments in (
        ("inspect_screen", {}),
        ("tap_on", {"text": "Stop", "timeoutMs": 300}),
        ("assert_not_visible", {"text": "Stop", "timeoutMs": 0}),
    ):
        error = await stock.error(tool, **arguments)
        assert error["code"] == "UNREADABLE"
        assert "never rests" in error["message"]
        assert "PODIUM_DISABLE_UI_SERVER" in error["remediation"]
    assert stock.hits == []


async def test_f14_an_earlier_dump_is_never_returned(either):
    async def labels():
        return [element["label"] for element in (await either.ok("inspect_screen"))["elements"]]

    assert "Welcome" in await labels()
    either.device.show("form")
    either.device.faults.null_roots = 1
    assert "Your details" in await labels()
    either.device.faults.null_roots = 1000
    assert (await either.error("inspect_screen"))["code"] == "UNREADABLE"
    absent = await either.error("assert_not_visible", text="Welcome", timeoutMs=0)
    assert absent["code"] == "UNREADABLE"


async def test_a_target_that_slides_in_is_tapped_where_it_comes_to_rest(android):
    steps = [{"action": "tapText", "text": "Slide"}, {"action": "tapText", "text": "Accept"}]
    await android.ok("run_steps", steps=steps)
    assert android.hits == ["open_slide", "accept"]
    touch = android.device.journal.touches[-1]
    assert abs(touch.x - android.device.bounds("accept").centre[0]) <= 1


async def test_every_tap_rests_on_one_fresh_read(android):
    for _ in range(3):
        await android.ok("tap_on", text="Count")
    android.device.journal.clear()
    for _ in range(10):
        await android.ok("tap_on", text="Count")
    journal = android.device.journal
    assert [call.method for call in journal.calls] == ["dumpWindowHierarchy", "click"] * 10
    assert (journal.commands, sum(journal.pipes.values())) == ([], 0)
    android.device.show("form")
    assert (await android.error("tap_on", text="Count", timeoutMs=1))["code"] == "NOT_FOUND"


async def test_a_tap_waits_for_its_target(android):
    await android.ok("inspect_screen")
    tap = asyncio.create_task(android.ok("tap_on", text="Submit"))
    await asyncio.sleep(0.3)
    android.device.show("form")
    await tap
    assert android.hits == ["submit"]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ({"text": "Archive"}, "NOT_ACTIONABLE", "disabled"),
        ({"text": "Submit", "id": "archive"}, "NOT_FOUND", "Nothing"),
        ({"text": "Submit", "index": 1}, "NOT_FOUND", "1 match"),
        ({"text": "Home"}, "NOT_FOUND", "Nothing"),  # the navigation bar's is not the app's
        ({"x": 1080, "y": 5}, "INVALID_ARGUMENT", "1080x2400"),
        ({"x": -1, "y": 5}, "INVALID_ARGUMENT", "outside"),
    ],
)
async def test_refusals_send_nothing(android, arguments, code, words):
    android.device.show("form")
    await android.ok("inspect_screen")
    error = await android.error("tap_on", timeoutMs=200, **arguments)
    assert (error["code"], android.hits) == (code, [])
    assert words in error["message"]


async def test_a_near_miss_names_the_candidate(android):
    error = await android.error("assert_visible", text="Chekout", timeoutMs=0)
    assert error["candidates"][0]["label"] == "Checkout"


async def test_a_tap_by_coordinates_reads_no_tree(android):
    x, y = android.device.bounds("count").centre
    await android.ok("tap_on", x=x, y=y, text="ignored")
    assert (android.hits, android.device.journal.reads) == (["count"], {})


async def test_a_tap_whose_reply_is_lost_is_not_repeated(either):
    await either.ok("inspect_screen")
    either.device.faults.drop_reply_after_touch = True
    error = await either.error("tap_on", text="Count")
    assert (error["code"], error["retryable"]) == ("OUTCOME_UNKNOWN", False)
    await either.ok("assert_text", text="Taps: 1")
    assert either.hits == ["count"]


async def test_swipes_cross_the_centre_or_follow_the_given_path(android):
    await android.ok("swipe", direction="left")
    await android.ok("swipe", direction="up", startX="10%", startY="100%", endX="120", endY="35%")
    swipes = [(swipe.start, swipe.end) for swipe in android.device.journal.swipes]
    assert swipes == [((864, 1200), (216, 1200)), ((108, 2399), (120, 840))]


async def test_assert_not_visible_waits_for_the_element_to_go(android):
    android.device.delays = Delays(read=0.01)
    gone = asyncio.create_task(android.ok("assert_not_visible", text="Count", timeoutMs=20_000))
    await asyncio.sleep(0.5)
    assert not gone.done()
    android.device.show("form")
    assert (await gone)["notVisible"]


async def test_a_sleeping_screen_is_no_proof_of_absence(either):
    await either.ok("press_key", key="lock")
    assert not either.device.awake
    error = await either.error("assert_not_visible", text="Count", timeoutMs=0)
    assert error["code"] in ("UNREADABLE", "UNVERIFIABLE")


async def test_a_css_selector_cannot_pass_on_a_native_screen(android):
    for tool in ("assert_visible", "assert_not_visible", "wait_for_element"):
        assert (await android.error(tool, selector="#a"))["code"] == "UNVERIFIABLE"


async def test_the_next_turn_waits_for_a_touch_that_outlived_its_deadline(android):
    await android.ok("inspect_screen")
    android.device.delays = Delays(touch=3)
    assert (await android.error("tap_on", text="Count", timeoutMs=1))["code"] == "OUTCOME_UNKNOWN"
    android.device.delays = Delays()
    await android.ok("tap_on", text="Toast")
    assert android.hits == ["count", "toast"]


async def test_a_point_is_checked_against_the_screen_as_it_is_turned_now(android, monkeypatch):
    monkeypatch.setattr(extent, "_TRUSTED_S", 0)
    await android.ok("inspect_screen")
    android.device.rotate(1)
    assert "2400x1080" in (await android.error("tap_on", x=200, y=2000))["message"]
