"""`run_intent`, judged by what reached the phone."""

import asyncio
import json

import pytest

from podium_actors import generate_schema
from podium_actors.automation.acting.text_entry import HIDDEN
from podium_actors.tools.catalogue import listing
from tests import needs
from tests.harness import eventually

DETAILS = {"name": "Åsa 李", "notes": 42, "terms": True, "newsletter": False, "plan": "pro"}
LOGIN = {"email": "a@b.c", "password": "secret"}
NAME = {"name": "name", "type": "text", "semanticId": "name"}
TERMS = {"name": "terms", "type": "checkbox", "semanticId": "terms"}
PLAN = {"name": "plan", "type": "choice", "options": [{"value": "Pro", "semanticId": "plan_pro"}]}


async def schema_of(phone, screen):
    phone.device.show(screen)
    schema = (await phone.ok("inspect_screen", includeSchema=True))["schema"]
    return json.loads(json.dumps(schema))


async def failed(phone, **arguments):
    result, is_error = await phone.call("run_intent", **arguments)
    assert (is_error, result["status"], result["ok"]) == (False, "failed", False), result
    return result


def visible(text, **more):
    return {"kind": "visible", "text": text, **more}


async def test_a_generated_schema_fills_its_form_and_a_second_run_flips_nothing(phone):
    schema = await schema_of(phone, "form")
    phone.device.set_field("name", "an old value")
    thanks = [visible("Thanks, Åsa 李"), {"kind": "not_visible", "text": "Name is required"}]
    done = await phone.ok("run_intent", schema=schema, params=DETAILS, verify=thanks)
    app = phone.device.app
    assert (app.fields, app.checked, app.plan) == (
        {"name": "Åsa 李", "notes": "42"},
        {"terms"},
        "pro",
    )
    presses = [hit for hit in phone.hits if hit in ("terms", "newsletter", "plan_pro", "submit")]
    assert presses == ["terms", "plan_pro", "submit"]
    assert (done["mode"], done["confidence"], done["tokensUsed"]) == ("schema-driven", 1, 0)
    assert (done["total"], done["ran"], done["submitted"]) == (6, 6, True)
    assert all(result["verified"] for result in done["results"])
    assert [(a["pass"], a["verifiable"]) for a in done["assertions"]] == [(True, True)] * 2

    phone.device.journal.clear()
    changes = {"terms": True, "newsletter": True, "plan": "Pro"}
    again = await phone.ok("run_intent", schema=schema, params=changes, submit=False)
    assert (phone.hits, again["submitted"]) == (["newsletter"], False)


async def test_the_keyboard_and_the_fold_are_got_out_of_the_way(phone):
    schema = await schema_of(phone, "form")
    await phone.ok("orientation_set", value="LANDSCAPE_LEFT")
    await phone.ok("run_intent", schema=schema, params=DETAILS)
    app = phone.device.app
    assert (app.status, app.fields["notes"], app.checked) == ("Thanks, Åsa 李", "42", {"terms"})
    assert phone.hits.count("submit") == 1
    assert phone.device.journal.swipes


async def test_free_form_steps_climb_the_ladder(phone):
    phone.device.show("login")
    steps = [
        {"action": "type", "target": "email", "text": "a@b.c"},
        {"action": "type", "target": "#password", "text": "secret"},
        {"action": "tap", "target": "Sign in", "verify": visible("Welcome")},
        {"action": "assertNotVisible", "target": "Password"},
        {"action": "tap", "target": "checkout"},
        {"action": "waitFor", "target": "Pay"},
    ]
    done = await phone.ok("run_intent", steps=steps, goal="log in with secret", model="haiku-4")
    assert (phone.device.app.logged_in, phone.device.app.screen) == (True, "checkout")
    rungs = [result.get("resolvedBy") for result in done["results"]]
    assert rungs == ["semantic-id", "css", "label", None, "partial-semantic-id", "label"]
    assert all(result["verified"] for result in done["results"])
    assert done["confidence"] == min(result["confidence"] for result in done["results"]) < 0.95
    assert (done["modelUsed"], done["tokenEstimate"]["supported"]) == ("haiku", False)
    assert "secret" not in json.dumps(done)


@pytest.mark.parametrize(
    ("fields", "params", "words"),
    [
        ([NAME], {"nmae": "hunter2"}, '"nmae", which is no field'),
        ([NAME | {"required": True}], {"name": None}, '"name" is required'),
        ([NAME | {"required": True}], {"name": ""}, '"name" is required'),
        ([NAME, PLAN], {"name": "x", "plan": "hunter2"}, 'one of "Pro"'),
        ([TERMS], {"terms": "hunter2"}, "true or false"),
        ([NAME], {"name": True}, "a string or a number"),
        ([NAME], {"name": ["hunter2"]}, "params.name"),
        ([NAME], {"name": "hunter2" * 2000}, "at most"),
        ([NAME, NAME], {}, "2 fields named"),
        ([NAME | {"semanticId": None}], {}, "needs a semanticId"),
        ([PLAN | {"options": []}], {}, "needs options"),
        ([NAME], None, "either steps"),
    ],
)
async def test_a_bad_form_is_refused_before_the_device_is_touched(
    server, sandbox, fields, params, words
):
    phone = server.on(sandbox.android[0])
    error = await phone.error("run_intent", schema={"fields": fields}, params=params)
    assert (error["code"], sandbox.adb_requests) == ("INVALID_ARGUMENT", [])
    assert words in error["message"]
    assert "hunter2" not in json.dumps(error)


async def test_a_bad_step_is_refused_before_the_first_runs(android):
    count = {"action": "tap", "target": "Count"}
    for bad in ({"target": "screen:Home"}, {"target": ""}, {"verify": {"kind": "visible"}}):
        await android.error("run_intent", steps=[count, count | bad])
    await android.error("run_intent", steps=[count], schema={"fields": [NAME]}, params={})
    assert android.hits == []


async def test_schema_mode_takes_only_the_exact_id_and_never_submits_half_a_form(android):
    android.device.show("form")
    fields = [NAME | {"semanticId": "submit"}, TERMS | {"semanticId": "title"}, PLAN]
    result = await failed(
        android,
        schema={"fields": fields, "submit": "submit"},
        params={"name": "x", "terms": True, "plan": "Pro"},
        stopOnError=False,
    )
    codes = [step.get("code") for step in result["results"]]
    assert codes == ["NOT_ACTIONABLE", "UNVERIFIABLE", None, "NOT_ACTIONABLE"]
    assert (android.hits, result["submitted"]) == (["plan_pro"], False)
    by_label = {"fields": [TERMS | {"semanticId": "Accept terms"}]}
    result = await failed(android, schema=by_label, params={"terms": True})
    assert (result["results"][0]["code"], android.hits) == ("NOT_FOUND", ["plan_pro"])


async def test_a_toggle_that_ignores_its_tap_fails_and_is_tapped_once(android):
    tree = needs.shared("samples/uiautomator/native-shop-payment-form.xml").read_text("utf-8")
    android.device.show_dump(tree)
    schema = generate_schema(tree).as_json()
    schema["fields"] = schema["fields"][-1:]
    result = await failed(android, schema=schema, params={"billingAddressCB": False})
    assert "still on" in result["results"][0]["error"]
    assert [hit.rpartition("/")[2] for hit in android.hits] == ["billingAddressCB"]


async def test_a_submit_whose_answer_is_lost_is_not_sent_again(android):
    android.device.show("checkout")
    await android.ok("assert_text", text="Pay")
    android.device.faults.drop_reply_after_touch = True
    result = await failed(android, schema={"fields": [NAME], "submit": "pay"}, params={})
    assert (result["results"][0]["code"], android.device.app.orders) == ("OUTCOME_UNKNOWN", 1)
    assert "submitted" not in result


async def test_a_value_that_only_the_screen_calls_secure_is_not_echoed(android):
    schema = await schema_of(android, "login")
    assert schema["fields"][1].pop("secure")
    result = await failed(
        android,
        schema=schema,
        params=LOGIN | {"password": "hunter2"},
        goal="try hunter2",
        verify=[visible("hunter2", timeoutMs=0), visible("Wrong email or password")],
    )
    assert [a["pass"] for a in result["assertions"]] == [False, True]
    assert "hunter2" not in json.dumps(result)


async def test_a_value_that_only_the_schema_calls_secure_is_not_echoed(android):
    android.device.show("form")
    android.device.faults.drop_every = 9
    schema = {"fields": [NAME | {"secure": True}]}
    result = await failed(android, schema=schema, params={"name": "hunter2-hunter2"})
    assert android.device.app.fields["name"].startswith("hunter2")
    assert result["results"][0]["code"] == "ASSERTION_FAILED"
    assert "hunter" not in json.dumps(result)


async def test_a_secure_value_is_not_in_the_snapshot(android):
    android.device.show("form")
    call = {"schema": {"fields": [NAME | {"secure": True}]}, "params": {"name": "hunter2"}}
    result = await android.ok("run_intent", snapshot=True, **call)
    assert android.device.app.fields["name"] == "hunter2"
    assert HIDDEN in result["snapshot"]
    assert "hunter" not in json.dumps(result)


async def test_an_ambiguous_target_stops_the_run_with_three_candidates(android):
    android.device.show("list")
    steps = [{"action": "tap", "target": "Delete"}, {"action": "key", "key": "back"}]
    result = await failed(android, steps=steps)
    step = result["results"][0]
    assert (step["code"], len(step["candidates"]), result["ran"]) == ("AMBIGUOUS", 3, 1)
    assert (result["confidence"], android.hits) == (0, [])


async def test_a_failed_verify_says_that_the_tap_happened(android):
    step = {"action": "tap", "target": "count", "verify": visible("Taps: 2"), "timeoutMs": 0}
    (result,) = (await failed(android, steps=[step]))["results"]
    assert (result["semanticId"], result["verified"], android.hits) == ("count", False, ["count"])
    assert "was done" in result["error"]


async def test_keys_and_swipes_are_verified_by_what_changes(android):
    android.device.show("list")
    steps = [{"action": "swipe", "direction": "up"}, {"action": "key", "key": "back"}]
    done = await android.ok("run_intent", steps=steps)
    assert [result["verified"] for result in done["results"]] == [True, True]
    assert (len(android.device.journal.swipes), android.device.app.screen) == (1, "home")


async def test_text_for_a_label_never_lands_in_the_field_that_had_the_focus(android):
    android.device.show("login")
    android.device.set_field("email", "a@b.c", focus=True)
    step = {"action": "type", "target": "Podium Demo", "text": "hunter2"}
    await failed(android, steps=[step])
    assert (android.device.app.fields["email"], android.hits) == ("a@b.c", [])


async def test_no_other_call_acts_in_the_middle_of_a_form(android):
    schema = await schema_of(android, "form")
    run = asyncio.create_task(android.ok("run_intent", schema=schema, params=DETAILS))
    await eventually(lambda: android.hits)
    await android.ok("tap_on", id="newsletter")
    await run
    assert android.hits[-2:] == ["submit", "newsletter"]


async def test_the_tier_follows_the_environment_and_the_listing_stays_small(serve, sandbox):
    server = await serve(PODIUM_MODEL="claude-opus")
    sandbox.android[0].show("home")
    step = {"action": "assertVisible", "target": "Count"}
    done = await server.on(sandbox.android[0]).ok("run_intent", steps=[step])
    assert (done["modelUsed"], done["tokenEstimate"]["estimated"]) == ("opus", 175)
    (entry,) = (e for e in listing(server.services.host.settings) if e["name"] == "run_intent")
    assert len(json.dumps(entry, separators=(",", ":"))) <= 2000
