"""Rive's real runtime, in Chromium behind an Android stand-in and WebKitGTK behind an iOS one."""

import json

import pytest

from podium_actors.automation.rive.steps import MAX_TEXT
from podium_actors.web.rive import live
from tests import needs
from tests.harness import eventually
from tests.limits.in_script import in_script
from tests.limits.table import limit
from tests.rive.files import BOOLEAN, TRIGGER, artboard, game, machine, riv, thing, view_model

INPUT = "r.stateMachineInputs('{}').find(input => input.name === '{}').value"
MAX_PROPERTIES = in_script("web/rive/controls.js", "MAX_PROPERTIES")
FIRST = "State Machine 1"


@pytest.fixture(params=["android_web", "ios_web"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def phone(android_web):
    return android_web


def sample(name):
    return needs.shared(f"samples/rive/{name}.riv").read_bytes()


async def show(device, url):
    await (await device.page()).navigate(url)
    await eventually(lambda: device.js("r.readyForPlaying"), 60)


async def test_everything_is_listed_and_driven_by_name(either, player):
    await show(either, player(game()))
    seen = await either.ok("rive_inspect")
    assert (seen["artboards"], seen["events"], seen["instances"]) == (["Game"], ["won"], [0])
    assert seen["stateMachines"][0]["inputs"] == [
        {"name": "win", "type": "trigger"},
        {"name": "muted", "type": "boolean", "value": False},
        {"name": "level", "type": "number", "value": 0},
    ]
    assert [p["path"] for p in seen["viewModel"]] == ["score", "nick", "tint"]
    assert seen["textRuns"] == [{"name": "title", "value": "Hello"}]

    level = await either.ok("rive_set", name="level", value=0.1)
    assert (level["previous"], level["readBack"], level["stateMachine"]) == (0, 0.1, "Main")
    text = "</script> \"'`${x}` 勝 🎉\n"
    steps = [
        {"action": "set", "name": "muted", "value": True},
        {"action": "set", "name": "score", "value": -7},
        {"action": "set", "name": "tint", "value": "#FF8000"},
        {"action": "setText", "name": "nick", "value": text},
        {"action": "setText", "name": "title", "value": ""},
        {"action": "fire", "name": "win", "expectEvent": "won", "timeoutMs": 20_000},
    ]
    ran = await either.ok("rive_run", steps=steps)
    assert (ran["ran"], ran["verified"]) == (6, 6)
    model = "r.viewModelInstance"
    assert await either.js(
        f"[{INPUT.format('Main', 'muted')}, {model}.number('score').value, "
        f"{model}.color('tint').value >>> 0, {model}.string('nick').value, "
        "r.getTextRunValue('title'), typeof __podiumRive]"
    ) == [True, -7, 0xFFFF8000, text, "", "object"]

    events = (await either.ok("rive_events"))["events"]
    assert [(e["type"], e["name"]) for e in events[-2:]] == [("state", "Won"), ("event", "won")]
    assert (await either.ok("rive_events"))["count"] == 0


async def test_a_trigger_is_verified_only_by_an_effect_of_its_own(phone, player):
    await show(phone, player(game({"win": TRIGGER, "dud": TRIGGER})))
    dud = await phone.ok("rive_fire", name="dud", timeoutMs=100)
    assert not dud["verified"]
    assert dud["note"].startswith("driven, not verified")
    win = await phone.ok("rive_fire", name="win", timeoutMs=20_000)
    assert (win["verified"], win["via"], win["effect"]) == (True, "state", "Won")
    missed = await phone.error("rive_fire", name="dud", expectEvent="lost", timeoutMs=50)
    assert missed["code"] == "ASSERTION_FAILED"

    await show(phone, player(game(restless=True)))

    async def has_looped():
        return await phone.js("window.changes") > 12

    await phone.ok("rive_inspect")
    await phone.js("window.changes = 0, r.on('statechange', () => changes++)")
    await eventually(has_looped, 30)
    assert not (await phone.ok("rive_fire", name="win", timeoutMs=300))["verified"]


WIN, SCORE = "r.stateMachineInputs('Main')[0].fire()", "r.viewModelInstance.number('score').value++"


@pytest.mark.parametrize(
    ("timer", "tick"), [("setInterval", WIN), ("setInterval", SCORE), ("setTimeout", WIN)]
)
async def test_what_follows_late_counts_only_if_it_does_not_come_again(phone, player, timer, tick):
    await show(phone, player(game({"win": TRIGGER, "dud": TRIGGER})))
    await phone.js(  # the timer starts with the first trigger, so nothing has been seen to loop
        "(kind => { const fire = kind.fire; kind.fire = function () { kind.fire = fire;"
        f" fire.call(this); {timer}(() => {tick}, 1600) }} }})"
        "(Object.getPrototypeOf(r.stateMachineInputs('Main')[0]))"
    )
    fired = await phone.ok("rive_fire", name="dud", timeoutMs=20_000)
    assert fired["verified"] == (timer == "setTimeout")
    assert fired["verified"] or "comes by itself" in fired["note"]


async def test_a_value_that_does_not_hold_fails_and_stops_the_run(phone, player):
    await show(phone, player(game()))
    await phone.js(f"r.on('advance', () => {INPUT.format('Main', 'level')} = 3)")
    error = await phone.error("rive_set", name="level", value=9)
    assert "set to 9, but reads 3" in error["message"]
    steps = [
        {"action": "set", "name": "level", "value": 9},
        {"action": "set", "name": "muted", "value": True},
    ]
    ran, is_error = await phone.call("rive_run", steps=steps)
    assert (is_error, ran["status"], ran["failedAtIndex"], ran["ran"]) == (False, "failed", 0, 1)
    assert ran["results"][0]["readBack"] == 3
    assert await phone.js(INPUT.format("Main", "muted")) is False


async def test_a_wrong_name_or_value_changes_nothing(phone, player):
    data = game(second_machine={"muted": BOOLEAN})
    await show(phone, player(data, stateMachines=["Main", "Side"], autoBind=False))
    before = await phone.ok("rive_inspect")
    for tool, arguments, words in [
        ("rive_set", {"name": "muted", "value": True}, "Give stateMachine"),
        ("rive_set", {"name": "level", "value": True}, "Give a number"),
        ("rive_set", {"name": "level", "value": "3"}, "Give a number"),
        ("rive_set", {"name": "level", "value": 1e39}, "32-bit"),
        ("rive_set", {"name": "win", "value": 1}, "Use rive_fire"),
        ("rive_fire", {"name": "title"}, "Use rive_set_text"),
        ("rive_set", {"name": "score", "value": 1}, "autoBind"),
        ("rive_set", {"name": "levle", "value": 1}, '"candidates": [{"name": "level"'),
        ("rive_set_text", {"name": "a/b/title", "value": "x"}, "nothing named"),
        ("rive_run", {"steps": [{"action": "set", "name": "level"}]}, "needs a value"),
    ]:
        assert words in json.dumps(await phone.error(tool, **arguments))
    assert await phone.ok("rive_inspect") == before
    await phone.ok("rive_set", name="muted", value=True, stateMachine="Side")
    assert [await phone.js(INPUT.format(m, "muted")) for m in ("Main", "Side")] == [False, True]


async def test_instances_are_found_where_the_page_puts_them(phone, player):
    await show(phone, player(game(), then=""))
    assert "__RIVE_INSTANCES__" in (await phone.error("rive_inspect"))["remediation"]
    await phone.js("void (window.alias = window.hero = r)")
    assert (await phone.ok("rive_inspect"))["instances"] == ["hero"]
    await phone.js("void (window.__RIVE_INSTANCES__ = new Map([['a', r], ['b', start(1)]]))")
    error = await phone.error("rive_events")
    assert [candidate["instance"] for candidate in error["candidates"]] == ["a", "b"]
    await phone.ok("rive_set", name="level", value=2, instance="b")
    assert await phone.js(INPUT.format("Main", "level")) == 0
    assert (await phone.ok("rive_set", name="level", value=3, instance=1))["previous"] == 2
    assert (await phone.error("rive_inspect", instance=2))["code"] == "NOT_FOUND"
    await phone.js("r.cleanup()")
    assert (await phone.ok("rive_inspect"))["instance"] == "b"


@limit(
    "Inside the app",
    "Rive events between two reads",
    in_script("web/rive/instances.js", "BUFFERED"),
    usual=50,
    past="The oldest go, and are counted",
)
async def test_the_buffer_keeps_the_last_500_and_pages_them(phone, player):
    await show(phone, player(game()))
    await phone.js("r.pause()")
    await phone.ok("rive_events")
    await phone.js(
        "for (let i = 0; i < 520; i++)"
        "r.eventManager.fire({type: 'riveevent', data: {name: `e${i}`}})"
    )
    pages = [await phone.ok("rive_events")]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(await phone.ok("rive_events", cursor=cursor))
    assert (pages[0]["count"], pages[0]["dropped"]) == (500, 20)
    assert [e["name"] for page in pages for e in page["events"]] == [
        f"e{i}" for i in range(20, 520)
    ]
    assert "paused" in (await phone.ok("rive_fire", name="win", timeoutMs=0))["note"]


@limit("Inside the app", "Text set in a live Rive instance", MAX_TEXT, "characters", usual=500)
async def test_a_long_text_is_set_whole(phone, player):
    await show(phone, player(game()))
    await phone.ok("rive_set_text", name="nick", value="é" * MAX_TEXT)
    await phone.error("rive_set_text", name="nick", value="a" * (MAX_TEXT + 1))
    assert await phone.js("r.viewModelInstance.string('nick').value") == "é" * MAX_TEXT


@limit(
    "Inside the app",
    "View-model properties of a live Rive instance",
    MAX_PROPERTIES,
    usual=200,
    past="The rest are not listed, but can be driven",
)
async def test_a_property_beyond_the_listed_ones_is_driven(phone, player):
    model = view_model("Wide", **{f"p{n}": "number" for n in range(MAX_PROPERTIES + 1)})
    await show(phone, player(riv(model, artboard("A", 0), thing(31), machine("Main", {}))))
    pages = [await phone.ok("rive_inspect")]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(await phone.ok("rive_inspect", cursor=cursor))
    assert sum(len(page["viewModel"]) for page in pages) == MAX_PROPERTIES
    assert (await phone.ok("rive_set", name=f"p{MAX_PROPERTIES}", value=3))["readBack"] == 3


@limit(
    "Inside the app",
    "File of a live Rive instance",
    live.MAX_FETCHED_BYTES,
    "bytes",
    usual=5 * 2**20,
    past="Its states and nested artboards are not listed",
)
async def test_a_large_live_file_is_not_fetched(phone, player, monkeypatch):
    await show(phone, player(game()))
    # Patched, since the real size takes seconds to cross the inspector.
    for size, states in ((len(game()) - 1, []), (len(game()), ["Idle", "Won"])):
        monkeypatch.setattr(live, "MAX_FETCHED_BYTES", size)
        assert (await phone.ok("rive_analyze"))["states"] == states


async def test_events_follow_a_view_model_trigger_in_rives_own_sample(either, player):
    await show(either, player(sample("event_trigger_event"), stateMachines=FIRST))
    assert not (await either.ok("rive_fire", name="ForwardData", timeoutMs=300))["verified"]
    await either.ok("rive_fire", name="tri", expectEvent="EventComplete", timeoutMs=30_000)
    events = (await either.ok("rive_events"))["events"]
    assert [e["name"] for e in events if e["type"] == "event"] == ["EventStart", "EventComplete"]


async def test_a_changed_view_model_value_verifies_a_trigger_on_the_browser(browser, player):
    await show(browser, player(game({"win": TRIGGER, "bump": TRIGGER})))
    await browser.js(
        "void (r.stateMachineInputs('Main')[1].fire ="
        "() => r.viewModelInstance.number('score').value++)"
    )
    fired = await browser.ok("rive_fire", name="bump")
    assert (fired["via"], fired["effect"]) == ("viewModel", "score")
    assert await browser.js("r.viewModelInstance.number('score').value") == 1


async def test_nested_artboards_are_listed_and_driven(either, player):
    await show(either, player(sample("runtime_nested_inputs"), stateMachines="MainStateMachine"))
    deep = "CircleOuter/CircleInner/CircleInnerNumber"
    assert deep in [entry["name"] for entry in (await either.ok("rive_inspect"))["nestedInputs"]]
    await either.ok("rive_set", name=deep, value=5)
    within = "r.artboard.inputByPath('CircleInnerNumber', 'CircleOuter/CircleInner')"
    assert await either.js(f"{within}.asNumber().value") == 5

    await show(either, player(sample("runtime_nested_text_runs"), stateMachines=FIRST))
    assert len((await either.ok("rive_inspect"))["textRuns"]) == 6
    written = await either.ok("rive_set_text", name="ArtboardB-1/ArtboardBRun", value="Changed")
    assert written["previous"] == "Artboard B Run"
    assert await either.js(
        "['ArtboardB-1', 'ArtboardB-2'].map(at => r.getTextRunValueAtPath('ArtboardBRun', at))"
    ) == ["Changed", "Artboard B Run"]


async def test_view_model_paths_enums_and_lists(phone, player):
    await show(phone, player(sample("viewmodel_runtime_file"), stateMachines=FIRST))
    await phone.js(
        "r.bindViewModelInstance(r.viewModelByName('vm').defaultInstance()),"
        "r.viewModelInstance.list('lis').addInstance(r.viewModelByName('child').instance())"
    )
    for name, value in (("chi/chi-num", 4), ("lis/0/chi-num", 6), ("enu", "Right align")):
        await phone.ok("rive_set", name=name, value=value)
    assert await phone.js(
        "(m => [m.number('chi/chi-num'), m.list('lis').instanceAt(0).number('chi-num'),"
        "m.enum('enu')].map(p => p.value))(r.viewModelInstance)"
    ) == [4, 6, "Right align"]
    assert len((await phone.error("rive_set", name="enu", value="Up"))["candidates"]) == 3
    assert (await phone.error("rive_set", name="lis/1/chi-num", value=1))["code"] == "NOT_FOUND"


async def test_analysis_merges_the_file_with_what_plays(phone, player, tmp_path):
    await show(phone, player(game({"win": TRIGGER, "fresh": BOOLEAN})))
    src = tmp_path / "game.riv"
    src.write_bytes(game({"win": TRIGGER, "stale": BOOLEAN}))
    merged = await phone.ok("rive_analyze", src=str(src))
    sources = {element["name"]: element["sources"] for element in merged["elements"]}
    assert (sources.pop("fresh"), sources.pop("stale")) == (["live"], ["static"])
    assert set(map(tuple, sources.values())) == {("static", "live")}
    assert "Game/Main/fresh" in merged["warnings"][0]
    src.write_bytes(game({"win": TRIGGER, "fresh": BOOLEAN}))
    assert "warnings" not in await phone.ok("rive_analyze", src=str(src))
    src.write_bytes(riv(artboard("Game"), machine("Other", {"jump": TRIGGER})))
    assert "different files" in (await phone.error("rive_analyze", src=str(src)))["message"]
    alone = await phone.ok("rive_analyze")
    assert (alone["triggerable"], alone["states"]) == (["Game/Main/win"], ["Idle", "Won"])
