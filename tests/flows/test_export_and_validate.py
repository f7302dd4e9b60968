import socket

import pytest

from podium_actors.sandbox import Sandbox
from tests.flows.writing import flow
from tests.harness import APP, environment, in_process

TEXT = "No: ${1+1} \\${x} \"q\" 'r' #é\u2028"
QUIET = {"checkLogs": False, "checkNetwork": False}


def steps_for(device):
    x, y = device.bounds("count").centre
    return [
        {"action": "tapText", "text": "Count", "expect": "Taps: 1"},
        {"action": "tap", "x": round(x), "y": round(y)},
        {"action": "tapText", "id": "count", "double": True},
        {"action": "waitFor", "text": "s: 4", "contains": True},
        {"action": "type", "id": "search", "text": "old"},
        {"action": "type", "text": TEXT[:-2] + "x", "clear": True},
        {"action": "key", "key": "backspace"},
        {"action": "key", "key": "hide"},
        {"action": "assertNotVisible", "text": "Taps: 1.0"},
        {"action": "tapText", "target": "label:Long list"},
        {"action": "swipe", "direction": "left"},
        {"action": "swipe", "startX": 100, "startY": 900, "endX": 300, "endY": 900},
    ]


def outcome(device):
    swipes = [(*map(round, s.start), *map(round, s.end)) for s in device.journal.swipes]
    touches = [(t.id, round(t.x), round(t.y)) for t in device.journal.touches]
    return touches, swipes, device.app.fields


@pytest.mark.parametrize("replayer", [{}, {"PODIUM_DISABLE_NATIVE": "1"}], ids=["ours", "maestro"])
async def test_an_exported_flow_replays_the_same_touches(tmp_path, replayer):
    with Sandbox(android=2, ios_programs={"maestro"}) as sandbox:
        first, second = sandbox.android
        for device in sandbox.android:
            device.show("home")
        env, path = environment(sandbox.env, tmp_path / "state"), tmp_path / "out.yaml"
        async with in_process(env) as server:
            steps = steps_for(first)
            await server.on(first).ok("run_steps", steps=steps)
            done = await server.ok("export_flow", bundleId=APP, steps=steps, saveTo=str(path))
        assert path.read_text("utf-8") == done["yaml"]
        assert done["lossySteps"] == len(done["warnings"]) == done["yaml"].count("TODO[uns") == 2
        async with in_process(env | replayer) as server:
            await server.on(second).ok("run_flow", files=[done["savedTo"]])
        assert outcome(second) == outcome(first)


async def test_short_steps_and_conditions_are_exported(android, server):
    steps = [
        {"app": "launch"},
        {"settings": {"appearance": "dark"}},
        {"permission": "grant", "name": "camera"},
        {"tap": "id:count"},
    ]
    done = await server.ok("export_flow", bundleId=APP, steps=steps)
    await android.ok("run_flow", yaml=done["yaml"])
    state = android.device.device.conditions
    assert (done["lossySteps"], android.hits, state.night) == (0, ["count"], "yes")
    assert state.granted == {(APP, "android.permission.CAMERA")}
    done = await server.ok("export_flow", bundleId=APP, steps=[{"settings": {"fontScale": 2}}])
    assert "no command to set fontScale" in done["warnings"][0]
    error = await server.error("export_flow", bundleId=APP, steps=[{"tap": "a", "key": "b"}])
    assert "the verbs tap and key" in error["message"]


async def test_relations_scrolling_and_odd_text_survive_export(android, server):
    steps = [
        {"action": "type", "id": "search", "text": TEXT},
        {"action": "openUrl", "url": "demo://list"},
        {"action": "waitMs", "ms": 10},
        {"action": "tapText", "target": "Delete @beside Item 3"},
        {"action": "tapText", "target": "Delete @above Item 6"},
        {"action": "swipe", "until": "Item 20"},
        {"action": "tapText", "target": "kind:button"},
        {"action": "tapText", "text": "Delete"},
    ]
    exported = await server.ok("export_flow", bundleId=APP, steps=steps)
    assert "by hand" in (await android.error("run_flow", yaml=exported["yaml"]))["message"]
    assert "".join(typed.text for typed in android.device.journal.typed) == TEXT
    assert android.device.app.deleted == {3, 5}
    assert android.device.bounds("Item 20")


async def test_validate_runs_the_flow_and_then_judges(android):
    assertions = [
        {"kind": "visible", "text": "s: 1", "contains": True},
        {"kind": "not_visible", "text": "Taps: 0"},
    ]
    with socket.socket() as unused:  # bound, so that no Metro can be there
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        done = await android.ok(
            "validate_flow", flow=flow("- tapOn: Count"), assertions=assertions, metroPort=port
        )
    assert [(a["pass"], a["via"]) for a in done["assertions"]] == [(True, "native-a11y")] * 2
    checks = [(c["name"], c["ok"], c.get("skipped")) for c in done["autoChecks"]]
    assert checks == [("crashes", True, None), ("metro", True, True)]


async def test_each_kind_of_failure_is_a_verdict(android):
    async def verdict(**arguments):
        result, is_error = await android.call("validate_flow", **QUIET, **arguments)
        assert (is_error, result["ok"]) == (False, False)
        return result

    (row,) = (await verdict(assertions=[{"kind": "not_visible", "text": "Count"}]))["assertions"]
    assert (row["pass"], row["verifiable"]) == (False, True)
    (row,) = (await verdict(assertions=[{"kind": "not_visible", "selector": "a"}]))["assertions"]
    assert (row["pass"], row["verifiable"]) == (False, False)
    assert (await verdict(flow="- assertTrue: false"))["flow"]["failure"]["where"] == "yaml:1"
    android.device.crash()
    assert "crash_get" in (await verdict(bundleId=APP))["autoChecks"][0]["detail"]
    await android.ok("validate_flow", bundleId="another.app", **QUIET)
    await android.error("validate_flow", checkCrashes=False, **QUIET)


async def test_an_export_replaces_a_flow_and_no_other_file(server, tmp_path):
    call = {"bundleId": APP, "steps": [{"back": True}], "saveTo": str(path := tmp_path / "a.yaml")}
    path.write_text("name: my pipeline")
    assert "left alone" in (await server.error("export_flow", **call))["message"]
    assert path.read_text() == "name: my pipeline"
    path.write_text(flow("- scroll"))
    assert (await server.ok("export_flow", **call))["yaml"] == path.read_text()
