"""The engine tools against the stand-in relay. No real AltTester runs without a licence."""

import asyncio
import json
from pathlib import Path

import pytest

from podium_actors.bridges import alttester
from podium_actors.runtime.deadline import Deadline
from podium_actors.sandbox.alttester.game import Game
from podium_actors.sandbox.alttester.paths import GameObject
from podium_actors.sandbox.alttester.relay import Relay
from podium_actors.tools.dispatch import Call, dispatch
from podium_actors.tools.engines import MAX_PARAMETER_BYTES, MAX_SWIPE_MS
from tests.harness import eventually
from tests.limits.table import limit

AWKWARD = "HP [3/5] \\ 回復!"


class Wallet:
    def __init__(self):
        self.paid = []

    def Pay(self, amount, note):  # noqa: N802 - C#'s names
        self.paid.append((amount, note))
        return {"left": 100 - amount}

    def Reset(self):  # noqa: N802
        self.paid.clear()

    def Dump(self):  # noqa: N802
        return "é" * 20_000


def new_game(**traits):
    rows = [GameObject("Row", 270, y, components={"Shop.Wallet": Wallet()}) for y in (300, 200)]
    menu = [
        GameObject("Play", 100, 1000, text="Start game", components={"Shop.Wallet": Wallet()}),
        GameObject(AWKWARD, 1, 1, text=AWKWARD),
        GameObject("Cheats", active=False, children=[GameObject("Win")]),
    ]
    return Game([GameObject("Menu", children=menu), *rows], **traits)


@pytest.fixture
def game():
    return new_game()


@pytest.fixture
def relay(game):
    with Relay(game) as running:
        yield running


@pytest.fixture
def start(serve, relay):
    return lambda **settings: serve(PODIUM_ALTTESTER_PORT=str(relay.port), **settings)


@pytest.fixture
async def phone(start, sandbox):
    return (await start()).on(sandbox.android[0])


async def succeeds(phone, tool, **arguments):
    """Under a setting so short that a busy machine may need another try."""

    async def tried():
        return not (await phone.call(tool, **arguments))[1]

    await eventually(tried, 30)


async def test_objects_are_found_in_tap_space_over_one_link(phone, relay, game):
    (play,) = (await phone.ok("engine_inspect", value="Play"))["objects"]
    # The game draws at half the phone's 1080x2400, and counts from the bottom.
    assert play == {"id": -4, "name": "Play", "x": 200, "y": 400, "enabled": True}
    for by, value in [("text", "Start game"), ("id", "-4"), ("path", "/Menu/Play")]:
        assert (await phone.ok("engine_inspect", by=by, value=value))["objects"] == [play]
    assert (await phone.ok("engine_inspect", by="component", value="Wallet"))["count"] == 3
    assert (await phone.ok("engine_inspect", value="Win"))["count"] == 0
    assert relay.registrations == 1
    assert len({request["messageId"] for request in game.requests}) == len(game.requests)


async def test_a_name_is_never_a_path(phone, game):
    for by in ("name", "text"):
        await phone.ok("engine_tap", by=by, value=AWKWARD)
    for value in ("*", "Menu/Play", "Play][@id=-4", "Play\\"):
        assert (await phone.error("engine_tap", value=value))["code"] == "NOT_FOUND"
    assert [each.name for each in game.taps] == [AWKWARD, AWKWARD]
    assert (await phone.error("engine_inspect", by="path", value="Play"))[
        "code"
    ] == "INVALID_ARGUMENT"


async def test_gestures_have_been_played_when_they_return(phone, game):
    assert (await phone.ok("engine_tap", value="Play"))["tapped"]["name"] == "Play"
    assert [each.name for each in game.taps] == ["Play"]
    await phone.ok("engine_swipe", fromX=200, fromY=400, toX=1000, toY=2000, durationMs=150)
    assert game.swipes == [({"x": 100, "y": 1000}, {"x": 500, "y": 200}, 0.15)]
    for wrong in ({"toY": 2400}, {"toY": 1, "durationMs": 30_001}):
        error = await phone.error("engine_swipe", fromX=1, fromY=1, toX=1, **wrong)
        assert error["code"] == "INVALID_ARGUMENT"
    assert len(game.swipes) == 1


async def test_the_first_of_several_is_never_acted_on(phone, game):
    call = {"component": "Shop.Wallet", "method": "Pay", "parameters": [1, ""]}
    for tool, more in (("engine_tap", {}), ("engine_call", call)):
        error = await phone.error(tool, value="Row", **more)
        assert (error["code"], len(error["candidates"])) == ("AMBIGUOUS", 2)
    assert {r["commandName"] for r in game.requests} == {"findObjects", "getApplicationScreenSize"}
    await phone.ok("engine_tap", by="id", value=str(error["candidates"][1]["id"]))
    assert game.taps == [game.objects[2]]


async def test_an_object_that_a_path_reaches_twice_is_one(phone, relay):
    deep = GameObject("Canvas", children=[GameObject("Menu", children=[GameObject("Play")])])
    relay.games[:] = [game := Game([deep])]
    await phone.ok("engine_tap", by="path", value="//*//Play")
    assert [each.name for each in game.taps] == ["Play"]


async def test_a_tap_that_cannot_reach_its_object_is_not_ok(phone, relay):
    objects = [GameObject("Far", 541, 9), GameObject("Unseen", -1, -1), GameObject("Play")]
    relay.games[:] = [game := Game(objects, takes_input=False)]
    for name in ("Far", "Unseen"):
        assert (await phone.ok("engine_inspect", value=name))["objects"][0]["offscreen"]
        assert "outside the screen" in (await phone.error("engine_tap", value=name))["message"]
    assert "tapElement" not in {request["commandName"] for request in game.requests}
    assert "Define Symbols" in (await phone.error("engine_tap", value="Play"))["remediation"]


async def test_a_swipe_may_outlast_the_usual_time_limit(start, sandbox, game):
    phone = (await start(PODIUM_TIMEOUT_MS="1000")).on(sandbox.android[0])
    swipe = {"fromX": 1, "fromY": 1, "toX": 9, "toY": 9, "durationMs": 1100}
    await succeeds(phone, "engine_swipe", **swipe)
    assert game.swipes[-1][2] == 1.1


async def test_a_method_gets_its_parameters_and_gives_its_result(phone, game):
    wallet = game.objects[0].children[0].components["Shop.Wallet"]
    on = {"value": "Play", "component": "Shop.Wallet"}
    paid = await phone.ok("engine_call", **on, method="Pay", parameters=[30, 'a "b"\n'])
    assert (paid["result"], wallet.paid) == ({"left": 70}, [(30, 'a "b"\n')])
    assert (await phone.ok("engine_call", **on, method="Reset"))["result"] is None
    large = await phone.ok("engine_call", **on, method="Dump")
    assert len(json.dumps(large, ensure_ascii=False).encode()) < 10_000
    assert json.loads(Path(large["path"]).read_bytes()) == wallet.Dump()
    for wrong, code, word in [
        ({"method": "Steal"}, "NOT_FOUND", "methodNotFound"),
        ({"method": "Pay"}, "INVALID_ARGUMENT", "Parameters"),
        ({"method": "Reset", "assembly": "Other"}, "NOT_FOUND", "assembly"),
        ({"method": "Pay", "parameters": ["x" * 100_000, 1]}, "INVALID_ARGUMENT", "100000"),
    ]:
        error = await phone.error("engine_call", **on, **wrong)
        assert (error["code"], word in error["message"]) == (code, True)


@limit("Inside the app", "Parameters of `engine_call`", MAX_PARAMETER_BYTES, "bytes", usual=2_000)
@limit("Inside the app", "Duration of `engine_swipe`", MAX_SWIPE_MS, "ms", usual=2_000)
async def test_the_largest_call_and_the_longest_swipe_are_sent(phone, game):
    call = {"value": "Play", "component": "Shop.Wallet", "method": "Pay"}
    note = "x" * (MAX_PARAMETER_BYTES - len('[1,""]'))
    await phone.ok("engine_call", **call, parameters=[1, note])
    await phone.error("engine_call", **call, parameters=[10, note])
    assert game.objects[0].children[0].components["Shop.Wallet"].paid == [(1, note)]
    game.quits_on = "swipe"  # so that it need not be waited for
    for ms in (MAX_SWIPE_MS + 1, MAX_SWIPE_MS):
        await phone.error("engine_swipe", fromX=1, fromY=1, toX=9, toY=9, durationMs=ms)
    assert [r["duration"] for r in game.requests if "duration" in r] == [MAX_SWIPE_MS / 1000]


async def test_a_long_list_comes_in_pages(phone, relay):
    relay.games[:] = [Game([GameObject(f"Tile {n}") for n in range(500)])]
    names, more = [], {}
    while more is not None:
        page = await phone.ok("engine_inspect", by="path", value="//*", **more)
        assert len(json.dumps(page, separators=(",", ":"))) < 10_000
        names += [each["name"] for each in page["objects"]]
        more = {"cursor": page["nextCursor"]} if "nextCursor" in page else None
    assert names == [f"Tile {n}" for n in range(500)]


async def test_android_reaches_the_relay_through_a_reverse(phone, relay, game):
    port = f"tcp:{relay.port}"
    game.reaches_relay = lambda: phone.device.device.reverses.get(port) == port
    await phone.ok("engine_tap", value="Play")
    assert len(game.taps) == 1


async def test_a_simulator_gets_its_own_game_and_no_iproxy(start, sandbox, relay, game):
    relay.games.append(on_ios := new_game(platform="IPhonePlayer", size=(1206, 2622)))
    device = sandbox.add_simulator()
    simulator = (await start(**sandbox.env)).on(device)
    tapped = (await simulator.ok("engine_tap", value="Play"))["tapped"]
    assert (tapped["x"], tapped["y"]) == (33, 541)
    assert (len(on_ios.taps), game.taps, sandbox.runs("iproxy")) == (1, [], [])


async def test_with_two_phones_the_game_must_be_named(start, sandbox, relay, game):
    relay.games.append(second := new_game(app_name="b & c=d"))
    phone = (await start()).on(sandbox.add_android())
    assert "appName" in (await phone.error("engine_tap", value="Play"))["remediation"]
    await phone.ok("engine_tap", value="Play", appName="b & c=d")
    await phone.ok("engine_tap", value="Play")  # the link remembers
    assert (len(second.taps), game.taps) == (2, [])


async def test_a_paused_game_times_out_and_its_late_answer_is_dropped(phone, game):
    await phone.ok("engine_inspect", value="Play")
    game.paused, asked = True, len(game.requests)

    async def timed_out_in_the_game():
        arguments = {"udid": phone.device.id, "value": "Row"}
        call = Call("engine_inspect", arguments, deadline=Deadline.after(0.3))
        assert (await dispatch(call, phone.server.services)).payload["error"]["code"] == "TIMEOUT"
        return len(game.requests) > asked

    await eventually(timed_out_in_the_game)
    asked = len(game.requests)
    stuck = asyncio.ensure_future(phone.ok("engine_inspect", value="Play"))
    await eventually(lambda: len(game.requests) > asked)
    await phone.ok("screen_size")
    assert not stuck.done()
    game.paused = False
    assert (await stuck)["count"] == 1


async def test_a_tap_whose_answer_is_lost_is_not_repeated(phone, game):
    game.quits_on = "tapElement"
    assert (await phone.error("engine_tap", value="Play"))["code"] == "OUTCOME_UNKNOWN"
    await phone.ok("engine_inspect", value="Play")
    assert [request["commandName"] for request in game.requests].count("tapElement") == 1


async def test_the_link_outlasts_any_number_of_restarts(phone, relay, game):
    for _ in range(8):
        await phone.ok("engine_tap", value="Play")
        await asyncio.to_thread(relay.restart, game)
    assert (len(game.taps), relay.registrations) == (8, 8)


async def test_another_driver_is_named_and_an_idle_link_lets_go(start, relay, phone):
    brief = (await start(PODIUM_IDLE_MS="300")).on(phone.device)
    await succeeds(brief, "engine_inspect", value="Play")
    await eventually(lambda: not relay.drivers)
    await phone.ok("engine_inspect", value="Play")
    assert (await brief.error("engine_inspect", value="Play"))["code"] == "BUSY"


async def test_what_is_missing_is_named(phone, relay, serve, sandbox, monkeypatch):
    monkeypatch.setattr(alttester, "GAME_WAIT_S", 0)
    relay.games.clear()
    assert "has joined" in (await phone.error("engine_tap", value="Play"))["message"]
    with Relay() as gone:
        server = await serve(PODIUM_ALTTESTER_PORT=str(gone.port))
    error = await server.on(sandbox.android[0]).error("engine_inspect", value="Play")
    assert (error["code"], "AltTester Desktop" in error["remediation"]) == ("UNSUPPORTED", True)


async def test_the_guard_closes_reflection_but_not_taps(start, sandbox, game):
    phone = (await start(PODIUM_DISABLE_WEBVIEW_EVAL="1")).on(sandbox.android[0])
    error = await phone.error("engine_call", value="Play", component="Shop.Wallet", method="Reset")
    assert ("PODIUM_DISABLE_WEBVIEW_EVAL" in error["message"], game.requests) == (True, [])
    await phone.ok("engine_tap", value="Play")
