"""What a person does is inferred from the screen."""

import pytest

from podium_actors.sandbox.app import touch
from podium_actors.ui.inference import touch_between
from tests.capture.conftest import commands, everything_in, start, stop, timeline
from tests.harness import eventually
from tests.ui.screens import node, screen


def press(device, name):
    point = device.bounds(name).centre
    device._loop.call(lambda: touch.tap(device._handset, point, 0, "hand"))  # noqa: SLF001


async def rested(server, session, count):
    """Until that many actions are recorded, and the screen has been seen unchanged since."""

    async def holds():
        seen = await timeline(server, session)
        return seen["total"] >= count and seen["recentPolls"][-1]["result"] == "same"

    await eventually(holds)


async def test_typing_toggling_and_leaving_a_screen(android, server, tmp_path):
    device = android.device
    device.show("form")
    session = await start(android, pollingIntervalMs=50)
    press(device, "terms")
    await rested(server, session, 1)
    device.set_field("name", "An", focus=True)
    await rested(server, session, 2)
    device.set_field("name", "Ann")
    compiled = await stop(server, session)
    assert commands(compiled)[1:] == [
        {"tapOn": {"id": "terms"}},
        {"tapOn": {"id": "name"}},
        {"eraseText": 1000},
        {"inputText": "Ann"},
    ]
    assert compiled["pollingDiagnostics"]["inferredCount"] == 2

    device.show("login")
    session = await start(android, pollingIntervalMs=50)
    device.set_field("password", "by-hand-1", focus=True)
    await rested(server, session, 1)
    device.show("home")
    await rested(server, session, 2)
    assert commands(await stop(server, session))[-2:] == [
        {"inputText": "${SECURE_INPUT}"},
        {"tapOn": {"id": "sign_in"}},
    ]
    assert b"by-hand" not in everything_in(tmp_path)


async def test_our_own_action_and_a_running_clock_are_no_hand(android, server):
    session = await start(android, pollingIntervalMs=50, settleTimeoutMs=500)
    await android.ok("tap_on", text="Stopwatch")

    async def watched():
        polls = (await timeline(server, session))["recentPolls"]
        return sum(poll["result"] == "changed" for poll in polls) >= 4

    await eventually(watched)
    assert commands(await stop(server, session))[1:] == [{"tapOn": {"id": "open_stopwatch"}}]


def at(row, kind, text, **more):
    return node(kind, text, (0, 50 * row, 500, 50 * row + 50), **more)


def listing(first, offset=0):
    rows = [
        node(
            "TextView",
            f"Row {chr(65 + n)}",
            (0, 100 * (n - first) - offset, 500, 100 * (n - first) + 100 - offset),
        )
        for n in range(first, first + 8)
    ]
    return [node("ScrollView", "", (0, 0, 1000, 900), *rows, scrollable=True)]


def button(text, **more):
    return at(1, "Button", text, clickable=True, **more)


def total(text):
    return at(0, "TextView", text, id="total")


TITLE, GO = at(0, "TextView", "Title"), at(1, "Button", "Go", clickable=True)
MANY = [at(n % 30 + 2, "TextView", "x" * (n + 1)) for n in range(60)]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([TITLE, GO], [at(0, "TextView", "Next")], "Go"),
        ([TITLE], [TITLE, at(2, "TextView", "Menu"), at(3, "TextView", "Other")], "Menu"),
        ([TITLE, at(1, "Button", "", id="loading_view")], [TITLE, at(2, "TextView", "Done")], None),
        ([TITLE, at(1, "ImageView", "", id="brand_logo")], [TITLE], None),
        ([TITLE, at(1, "ImageButton", "", id="close_icon", clickable=True)], [TITLE], "close_icon"),
        ([TITLE], MANY, None),
        ([TITLE, GO], MANY, "Go"),
        ([at(0, "TextView", "3 left")], [at(0, "TextView", "2 left")], None),
        ([button("Like 9")], [button("Like 10")], "Like 9"),
        ([button("Follow", id="f")], [button("Following", id="f")], "Follow"),
        ([button("Resend in 9")], [button("Resend in 8")], None),
        ([button("0:09")], [button("0:10")], None),
        ([button("4 min ago")], [button("5 min ago")], None),
        ([total("None"), button("Add")], [total("One"), button("Add", focused=True)], "Add"),
        ([total("None"), button("Add")], [total("None"), button("Add", focused=True)], None),
        ([total("None"), button("Add")], [total("One"), button("Add")], None),
        (listing(0), listing(3, 20), "up"),
        (listing(3), listing(1), "down"),
    ],
)
def test_the_rules_of_inference(before, after, expected):
    guess = touch_between(screen(*before), screen(*after))
    assert (guess and (guess.text or guess.element.label or guess.element.short_id)) == expected
