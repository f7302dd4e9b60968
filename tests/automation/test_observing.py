"""Refs, act-and-observe, scrolling and alerts, on both platforms."""

import json
import re

import pytest

from podium_actors.automation.acting.scrolling import MAX_SWIPES
from tests.devices.rigs import MAIN_RIGS
from tests.harness import APP
from tests.limits.table import limit


async def read(phone, **options):
    return (await phone.ok("inspect_screen", format="text", **options))["text"]


def ref_of(label, text):
    return int(re.search(rf"\[(\d+)\][^:\n]*: {label}$", text, re.MULTILINE)[1])


async def test_a_ref_survives_re_reads_and_one_change_is_a_short_answer(phone):
    phone.device.show("form")
    text = await read(phone)
    assert text == await read(phone)
    name, terms = ref_of("Name", text), ref_of("Newsletter", text)
    tapped = await phone.ok("tap_on", ref=terms, snapshot=True)
    assert (tapped["change"], tapped["snapshot"]) == (
        "changed",
        f"~ [{terms}] switch on: Newsletter",
    )
    assert len(json.dumps(tapped, separators=(",", ":"))) <= 300
    typed = await phone.ok("input_text", ref=f"[{name}]", text="Ada", snapshot=True)
    assert f'~ [{name}] input value="Ada"' in typed["snapshot"]
    assert "+ keyboard" in typed["snapshot"]
    await phone.ok("input_text", ref=name, text="Bo", clear=True)
    assert (phone.device.app.fields["name"], phone.device.app.checked) == ("Bo", {"newsletter"})


async def test_f6_a_ref_from_the_previous_screen_is_refused(phone):
    phone.device.show("checkout")
    pay = ref_of("Pay", await read(phone))
    await phone.ok("press_key", key="back")
    assert phone.device.app.screen == "home"
    phone.device.show("stopwatch")  # its button lies just where Pay did
    phone.device.journal.clear()
    for _ in range(2):
        error = await phone.error("tap_on", ref=pay)
        assert error["code"] == "STALE_REF"
        assert "Pay" in error["message"]
        assert f"[{pay}]" not in await read(phone)
    assert phone.hits == []


async def test_a_new_screen_comes_whole_and_its_refs_work(phone):
    opened = await phone.ok("tap_on", text="Slide", snapshot=True)
    assert opened["change"] == "new-screen"
    assert opened["snapshot"] == await read(phone)
    await phone.ok("tap_on", ref=ref_of("Decline", opened["snapshot"]), expect="Offer declined")
    digest = re.search(r"#\w{4}", await read(phone))[0]
    await phone.ok("assert_visible", target=f"screen:{digest}")
    await phone.ok("press_key", key="back", expect="text:Count")
    await phone.ok("assert_not_visible", target=f"screen:{digest}")
    name = re.match(r'SCREEN "(.*)"', await read(phone))[1]
    await phone.ok("wait_for_element", target=f"screen:{name}")


async def test_f7_no_change_is_said_plainly_and_expect_waits_for_it(phone):
    phone.device.show("checkout")
    paid = await phone.ok("tap_on", text="Pay", snapshot=True)
    assert (paid["change"], paid["snapshot"]) == ("none", "No change was seen.")
    await phone.ok("wait_for_element", text="Order again")
    error = await phone.error("tap_on", text="Order again", expect="Refund", timeoutMs=600)
    assert (error["code"], error["retryable"]) == ("ASSERTION_FAILED", False)
    assert "was done" in error["message"]
    await phone.ok("tap_on", x=5, y=300, expect="Thank you for your order")
    assert phone.device.app.orders == 2


async def test_a_toast_is_reported_for_the_action_that_raised_it(android):
    for _ in range(2):
        assert (await android.ok("tap_on", text="Toast", snapshot=True))["toast"] == "Saved"
    await android.ok("tap_on", text="Toast")
    assert "toast" not in await android.ok("tap_on", text="Count", snapshot=True)


async def test_a_crash_is_reported(phone):
    crashed = await phone.ok("tap_on", text="Crash", snapshot=True)
    await phone.ok("crash_get", id=re.search(r"crash_get (\S+)\)", crashed["crash"])[1])
    launched = await phone.ok("app_launch", bundleId=APP, snapshot=True)
    assert (launched["change"], "Sign in" in launched["snapshot"]) == ("new-screen", True)


@limit(
    "Screens",
    "Swipes to reach a target with `scroll`",
    MAX_SWIPES,
    usual=5,
    past="`NOT_FOUND`; `swipe` with `until` goes further",
)
async def test_the_delete_of_a_row_that_has_to_be_scrolled_to(phone):
    phone.device.show("list")
    await phone.ok("tap_on", target="Delete @beside Item 40", scroll=True)
    assert (phone.device.app.deleted, phone.hits) == ({40}, ["delete"])
    error = await phone.error("tap_on", text="Item 400", scroll=True)
    assert ("15 swipes" in error["message"], "until" in error["remediation"]) == (True, True)


async def test_a_target_is_scrolled_clear_of_the_keyboard(phone):
    phone.device.show("form")
    await phone.ok("orientation_set", value="LANDSCAPE_LEFT")
    await phone.ok("input_text", target="Name", text="Ada")
    await phone.error("tap_on", text="Newsletter", timeoutMs=200)
    await phone.ok("tap_on", text="Newsletter", scroll=True)
    assert (phone.hits, phone.device.keyboard_shown) == (["name", "newsletter"], True)


async def test_a_swipe_repeats_until_its_selector_shows_or_the_list_ends(phone):
    phone.device.show("list")
    assert (await phone.ok("swipe", direction="up", until="Item 1"))["swipes"] == 0
    limited = await phone.error("swipe", direction="up", until="Item 300", maxSwipes=2)
    assert ("maxSwipes" in limited["message"], len(phone.device.journal.swipes)) == (True, 2)
    await phone.ok("swipe", direction="up", until="text:Item 45")
    await phone.ok("assert_text", text="Item 45", timeoutMs=0)
    ended = await phone.error("swipe", direction="down", until="Item 0")
    assert ("no longer moves" in ended["message"], phone.device.app.scrolled) == (True, 0)


async def test_alerts_are_listed_accepted_and_dismissed(phone):
    assert not (await phone.ok("handle_alert"))["present"]
    assert (await phone.error("handle_alert", action="accept", timeoutMs=200))[
        "code"
    ] == "NOT_FOUND"
    for action, status in (("dismiss", "Camera denied"), ("accept", "Camera allowed")):
        phone.device.show_permission_dialog()
        listed = await phone.ok("handle_alert")
        assert (listed["system"], len(listed["buttons"]) > 1) == (True, True)
        await phone.ok("handle_alert", action=action, expect=status)
        assert phone.device.app.status == status
    phone.device.show("dialog")
    phone.device.journal.clear()
    wrong = await phone.error("handle_alert", action="accept", button="Keep")
    assert ({c["label"] for c in wrong["candidates"]}, phone.hits) == ({"Discard", "Cancel"}, [])
    assert (await phone.ok("handle_alert", action="accept"))["pressed"] == "Discard"
    assert phone.device.app.status == "Draft discarded"


@pytest.mark.parametrize("label", ["!, Open debugger to view warnings.", "2, Possible leak"])
async def test_the_debug_banner_is_dismissed_and_nothing_is_tapped_without_one(phone, label):
    assert not (await phone.ok("notification_bar_clear"))["cleared"]
    assert phone.hits == []
    phone.device.show_banner(label)
    assert (await phone.ok("notification_bar_clear"))["cleared"]
    assert (phone.device.banner, len(phone.hits), phone.device.app.screen) == (None, 1, "home")


async def test_tap_with_fallback_repeats_only_when_asked(phone):
    phone.device.show("checkout")
    x, y = phone.device.bounds("pay").centre
    result, _ = await phone.call("tap_with_fallback", x=x, y=y)
    assert (result["ok"], result["attemptsUsed"], phone.device.app.orders) == (False, 1, 1)
    assert "No change was seen" in result["note"]
    phone.device.show("home")
    button = phone.device.bounds("count")
    result = await phone.ok(
        "tap_with_fallback", x=button.centre[0], y=button.bottom + 3, maxRetries=5, offsetStep=20
    )
    assert (result["attemptsUsed"], result["offsetApplied"], phone.device.app.count) == (2, 20, 1)


@pytest.mark.parametrize("phone", MAIN_RIGS[1:], indirect=True, ids=lambda rig: rig.name)
async def test_f15_a_very_long_list_shows_its_visible_rows_and_counts_the_rest(phone):
    phone.device.list_every_row()
    phone.device.show("list")
    text, as_json = await read(phone), await phone.ok("inspect_screen")
    rows = len(re.findall(r"Item \d+", text))
    assert 10 < rows < 20
    assert f"(out of view: {400 - rows} below)" in text
    assert as_json["outOfView"] >= 400 - rows
    assert "nextCursor" not in as_json
    assert len(json.dumps(as_json, separators=(",", ":"))) < 10_000


async def test_a_ref_does_not_outlive_a_reconnection_by_naming_something_new(android):
    count = ref_of("Count", await read(android))
    android.device.unplug()
    await android.error("inspect_screen")
    android.device.plug()
    android.device.show("form")
    await read(android)
    assert (await android.error("tap_on", ref=count))["code"] == "STALE_REF"


async def test_a_batch_and_an_intent_tell_what_changed_in_all(android):
    steps = [{"action": "tapText", "text": "Count"}] * 2
    assert (await android.ok("run_steps", steps=steps, snapshot=True))["snapshot"].endswith(
        ": Taps: 2"
    )
    opened = await android.ok(
        "run_intent", steps=[{"action": "tap", "target": "Form"}], snapshot=True
    )
    assert (opened["change"], "button: Submit" in opened["snapshot"]) == ("new-screen", True)


async def test_an_intents_assertion_never_passes_on_a_guess(android):
    result, _ = await android.call(
        "run_intent", steps=[{"action": "assertVisible", "target": "tab", "timeoutMs": 0}]
    )
    assert not result["ok"]


async def test_an_empty_field_and_the_home_screen_look_the_same_everywhere(phone):
    phone.device.show("login")
    assert "] input: Email\n" in await read(phone)
    await phone.ok("input_text", id="email", text="abc")
    await phone.ok("input_text", id="email", text="", clear=True)
    assert phone.device.app.fields["email"] == ""
    await phone.ok("press_key", key="home")
    assert not (await phone.ok("handle_alert"))["present"]
