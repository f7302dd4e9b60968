"""What each of Maestro's commands sends to the phone."""

import re
from pathlib import Path

import pytest
from PIL import Image

from podium_actors.automation.flow.maestro.table import COMMANDS
from podium_actors.sandbox.app.demo_state import SLIDE_SECONDS
from tests.flows.writing import fails, passes


def test_every_native_command_is_run_by_a_test():
    names = ("test_commands.py", "test_control.py", "test_device_commands.py")
    names += ("../network/test_proxy.py",)
    source = "".join((Path(__file__).parent / name).read_text("utf-8") for name in names)
    native = [name for name, support in COMMANDS.items() if support.model]
    assert [name for name in native if not re.search(rf"- {name}\b", source)] == []


async def test_taps(phone):
    done = await passes(
        phone,
        """
        - tapOn: count
        - doubleTapOn: {id: count}
        - tapOn: {text: "Cou.*", repeat: 3, delay: 0}
        - assertVisible: "Taps: 6"
        """,
    )
    assert phone.hits == ["count"] * 6
    assert done["steps"][0] == {"name": "tapOn count", "passed": True}
    assert (done["passed"], done["native"], done["retries"]) == (True, True, 0)


async def test_a_long_press_holds_for_three_seconds(android):
    await passes(android, "- longPressOn: Count")
    assert android.device.journal.touches[0].hold == pytest.approx(3, abs=0.5)


async def test_points_on_the_screen_and_within_an_element(android):
    (width, height), box = android.device.size, android.device.bounds("count")
    await passes(
        android,
        """
        - tapOn: {id: count, point: "0%, 50%"}
        - tapOn: {id: count, point: "5,7"}
        - tapOn: {point: "99%,10%"}
        - tapOn: {point: "3, 200"}
        """,
    )
    expected = [
        (box.left, box.centre[1]),
        (box.left + 5, box.top + 7),
        (width * 99 // 100, height // 10),
        (3, 200),
    ]
    touches = android.device.journal.touches
    assert [(t.x, t.y) for t in touches] == [pytest.approx(point, abs=1) for point in expected]


async def test_a_tap_is_repeated_only_if_asked_and_nothing_changed(android):
    await passes(
        android,
        """
        - tapOn: {id: count, retryTapIfNoChange: true}
        - tapOn: {id: taps, retryTapIfNoChange: true}
        """,
    )
    assert (android.device.app.count, len(android.hits)) == (1, 3)


@pytest.mark.parametrize(
    ("selector", "row"),
    [
        ("Delete", 1),
        ("{text: Delete, index: 2}", 3),
        ("{text: Delete, below: Item 3}", 4),
        ("{text: Delete, above: Item 3, index: -1}", 2),
        ("{id: delete, rightOf: Item 1, below: Item 1}", 2),
        ("{id: '.*:id/del.*', childOf: {containsChild: Item 5}}", 5),
        ("{text: Delete, childOf: {id: row, containsDescendants: [Item 4, Delete]}}", 4),
        (r"{text: '\QDelete\E', enabled: true, traits: text}", 1),
    ],
)
async def test_selectors_with_relations(android, selector, row):
    android.device.show("list")
    await passes(android, f"- tapOn: {selector}")
    assert android.device.app.deleted == {row}


async def test_selectors_with_states_and_sizes(android):
    android.device.show("form")
    box = android.device.bounds("submit")
    await passes(
        android,
        f"""
        - assertVisible: {{id: archive, enabled: false, leftOf: Submit}}
        - assertNotVisible: {{id: archive, rightOf: Submit}}
        - assertNotVisible: {{id: terms, checked: true}}
        - tapOn: {{id: "plan_.*", checked: false}}
        - tapOn: {{id: notes, focused: false}}
        - assertVisible: {{id: notes, focused: true, selected: false}}
        - hideKeyboard
        - assertNotVisible: {{id: submit, height: {round(box.height) + 3}}}
        - tapOn: {{id: submit, height: {round(box.height) + 3}, tolerance: 4}}
        """,
    )
    assert android.hits == ["plan_pro", "notes", "submit"]


@pytest.mark.usefixtures("impatient")
async def test_a_failed_selector_names_its_line_and_the_nearest(android):
    result, _ = await android.call("run_flow", yaml="- tapOn: Count\n- tapOn: Chekout\n- back")
    assert "yaml:2" in result["error"]["message"]
    assert result["error"]["candidates"][0]["label"] == "Checkout"
    assert [step["passed"] for step in result["steps"]] == [True, False]
    assert (android.hits, android.device.journal.keys) == (["count"], [])


async def test_swipes_take_maestros_paths(android):
    (width, height), (x, y) = android.device.size, android.device.bounds("taps").centre
    await passes(
        android,
        """
        - swipe: {direction: LEFT, duration: 50}
        - swipe: {start: "10%, 20%", end: "30%,40%", duration: 50}
        - swipe: {start: "100, 700", end: "300,900", duration: 50}
        - swipe: {from: {id: taps}, direction: down, duration: 50}
        - scroll
        """,
    )
    expected = [
        (width * 0.9, height / 2, width * 0.1, height / 2),
        (width * 0.1, height * 0.2, width * 0.3, height * 0.4),
        (100, 700, 300, 900),
        (x, y, x, height * 0.9),
        (width / 2, height / 2, width / 2, height * 0.1),
    ]
    sent = [(*s.start, *s.end) for s in android.device.journal.swipes]
    assert sent == [pytest.approx(path, abs=1.5) for path in expected]


async def test_scrolling_until_something_shows(phone):
    phone.device.show("list")
    await passes(
        phone,
        """
        - scrollUntilVisible: {element: Item 22, centerElement: true}
        - tapOn: {text: Delete, below: Item 21}
        """,
    )
    assert phone.device.app.deleted == {22}
    assert phone.device.bounds("Item 21").centre[1] < phone.device.size[1] * 0.7
    error = await fails(phone, "- scrollUntilVisible: {element: Nowhere, timeout: 0}")
    assert "did not come into view" in error["message"]


async def test_keys(android):
    android.device.show("form")
    await passes(android, "- back\n- pressKey: volume up\n- action: back\n- pressKey: Home")
    names = [key.name.lower() for key in android.device.journal.keys]
    assert [name.replace("_", " ") for name in names] == ["back", "volume up", "back", "home"]


async def test_back_on_ios_says_that_it_did_nothing(ios):
    ios.device.show("form")
    assert "Nothing was sent" in (await passes(ios, "- back"))["warnings"][0]
    assert ios.device.app.screen == "form"


async def test_typing_erasing_copying_and_pasting(phone):
    done = await passes(
        phone,
        """
        - tapOn: Count
        - copyTextFrom: {id: taps}
        - tapOn: Search
        - inputText: to be erased
        - eraseText
        - inputText: No
        - inputText: 0123
        - inputText: é日本xx
        - eraseText: 2
        - pasteText
        - setClipboard: ${maestro.copiedText.length}
        - pasteText
        - hideKeyboard
        """,
    )
    assert phone.device.app.fields["search"] == "No0123é日本Taps: 17"
    assert not phone.device.keyboard_shown
    assert "warnings" not in done


async def test_typing_with_no_field_fails(android):
    assert "nothing was typed" in (await fails(android, "- inputText: lost"))["message"]


@pytest.mark.parametrize(
    ("command", "pattern"),
    [
        ("- inputRandomText", "[a-z]{8}"),
        ("- inputRandomNumber: {length: 5}", r"[1-9]\d{4}"),
        ("- inputRandomEmail", r"\w+@example\.com"),
        ("- inputRandomPersonName", r"[A-Z]\w+ [A-Z]\w+"),
        ("- inputRandomCityName", r"[A-Z]\w+"),
        ("- inputRandomCountryName", r"[A-Z]\w+"),
        ("- inputRandomColorName", "[a-z]+"),
    ],
)
async def test_random_input(android, command, pattern):
    await passes(android, f"- tapOn: Search\n{command}")
    assert re.fullmatch(pattern, android.device.app.fields["search"])


async def test_waits(android):
    await passes(
        android,
        """
        - tapOn: Checkout
        - tapOn: Pay
        - extendedWaitUntil: {visible: Receipt, notVisible: Pay, timeout: 20000}
        """,
    )
    assert (android.device.app.orders, android.device.bounds("Receipt").width > 0) == (1, True)
    error = await fails(android, "- extendedWaitUntil: {notVisible: Receipt, timeout: 0}")
    assert "still visible" in error["message"]


async def test_waiting_for_an_animation(android):
    await passes(android, "- tapOn: Slide\n- waitForAnimationToEnd\n- pressKey: Tab")
    journal = android.device.journal
    assert journal.keys[0].at - journal.touches[0].at >= SLIDE_SECONDS


async def test_a_point_is_not_tapped_while_the_screen_slides(android):
    android.device.show("slide")
    await passes(android, "- waitForAnimationToEnd\n- tapOn: Accept")
    x, y = map(round, android.device.bounds("accept").centre)
    android.device.show("home")
    await passes(android, f"- tapOn: Slide\n- tapOn: {{point: '{x},{y}'}}")
    assert android.hits == ["accept", "open_slide", "accept"]


async def test_screenshots(phone, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    await passes(phone, "- takeScreenshot: a/all\n- takeScreenshot: {path: part, cropOn: Count}")
    with Image.open(tmp_path / "a/all.png") as whole, Image.open(tmp_path / "part.png") as part:
        scale, box = whole.width / phone.device.size[0], phone.device.bounds("count")
        assert part.size == pytest.approx((box.width * scale, box.height * scale), abs=4)


async def test_a_recording_ends_with_the_flow_at_the_latest(android, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    await fails(
        android,
        """
        - startRecording: one
        - tapOn: Count
        - stopRecording
        - startRecording: two
        - assertTrue: false
        """,
    )
    assert [b"moov" in (tmp_path / f"{n}.mp4").read_bytes() for n in ("one", "two")] == [True] * 2
    assert (await android.error("record_stop"))["code"] == "NOT_FOUND"
