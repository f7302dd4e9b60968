"""The listing: within what clients accept, and a superset of podium's."""

import json
import re
from pathlib import Path

import jsonschema
import pytest

from podium_actors.frontends.reference import render
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import (
    INDEX,
    SCHEMAS,
    TOOLS,
    listing,
    render_index,
    render_schemas,
)
from podium_actors.tools.validation import validate
from tests import needs

LISTING = {entry["name"]: entry for entry in listing(Settings.load({}))}


def schemas_within(schema):
    yield schema
    for inner in (*schema.get("properties", {}).values(), schema.get("items")):
        if inner:
            yield from schemas_within(inner)


@pytest.mark.parametrize("name", LISTING)
def test_a_tool_is_within_the_limits_of_clients(name):
    entry = LISTING[name]
    assert re.fullmatch(r"[a-z0-9_]{1,30}", name)
    assert len(entry["description"]) > 10
    assert entry["annotations"]
    jsonschema.Draft202012Validator.check_schema(entry["inputSchema"])
    assert entry["inputSchema"]["type"] == "object"
    for schema in schemas_within(entry["inputSchema"]):
        assert not {"$ref", "$defs", "anyOf", "oneOf", "allOf"} & set(schema)
        assert "null" not in schema["type"]
        assert schema["type"] != "array" or schema["items"]


def test_the_reference_and_the_listed_schemas_are_current():
    docs = Path(__file__).parents[2] / "docs" / "tools.md"
    assert docs.read_text("utf-8") == render(), "run `make docs`"
    assert INDEX.read_text("utf-8") == render_index(), "run `make docs`"
    assert SCHEMAS.read_text("utf-8") == render_schemas(), "run `make docs`"


@pytest.fixture(scope="module")
def podium():
    contract = json.loads(needs.shared("spec/podium-tools.json").read_text("utf-8"))
    return {**contract, "tools": [tool for tool in contract["tools"] if tool["name"] in TOOLS]}


def examples(argument, shapes):
    """Values at the edges of what podium's contract allows for one argument."""
    if "enum" in argument:
        return argument["enum"]
    if shape := shapes.get(argument.get("items") or argument.get("shape")):
        variants = shape.get("variants") or {None: shape["fields"]}
        values = [
            {**({"action": action} if action else {}), **call}
            for action, fields in variants.items()
            for call in calls(fields, shapes)
        ]
        return [[value] for value in values] if argument["type"] == "array" else values
    if argument["type"] in ("integer", "number"):
        return [argument.get("min", 1), argument.get("max", 10**7)]
    if "pattern" in argument:
        return ["a.MP4"] if "mp4" in argument["pattern"] else ["a.PNG", "b.jpg"]
    text = "a://b" if argument.get("format") else "35%" if argument["name"][-1] in "XY" else "a.ips"
    plain = {"boolean": [True, False], "array": [["a"]], "object": [{"a": "b"}]}
    return plain.get(argument["type"], [text])


def calls(arguments, shapes):
    """Everything given at once, varying one argument at a time."""
    values = {argument["name"]: examples(argument, shapes) for argument in arguments}
    base = {name: options[0] for name, options in values.items()}
    return [base, *({**base, name: v} for name, options in values.items() for v in options[1:])]


def alternatives(tool):
    """Its arguments, once for each of those that exclude one another."""
    rules = (rule for rule in tool.get("rules", ()) if rule.startswith("exactly one of "))
    rivals = next(rules, "").removeprefix("exactly one of ").split(", ")
    return [
        [a for a in tool["args"] if a["name"] == chosen or a["name"] not in rivals]
        for chosen in rivals
    ]


def test_podiums_calls_are_valid_here(podium):
    for tool in podium["tools"]:
        schema = LISTING[tool["name"]]["inputSchema"]
        required = {argument["name"] for argument in tool["args"] if argument["required"]}
        assert set(schema.get("required", ())) <= required
        assert {argument["name"] for argument in tool["args"]} <= set(schema["properties"])
        for call in (c for args in alternatives(tool) for c in calls(args, podium["shapes"])):
            jsonschema.validate(call, schema)
            validate(TOOLS[tool["name"]], call)


def test_podiums_defaults_and_result_keys_are_ours(podium):
    for tool in podium["tools"]:
        ours = TOOLS[tool["name"]]
        defaults = {field.alias: field.default for field in ours.arguments.model_fields.values()}
        for argument in tool["args"]:
            if "default" in argument and defaults[argument["name"]] is not None:
                assert defaults[argument["name"]] == argument["default"], (tool["name"], argument)
        promised = {re.match(r"\w+", key)[0] for key in tool["result"] if "?" not in key}
        assert promised <= {field.alias for field in ours.result.model_fields.values()}, tool[
            "name"
        ]


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("tap", {}, 'no tool "tap"'),
        ("tap_on", {"udid": None, "text": "a"}, "udid is required"),
        ("tap_on", {}, "one of text"),
        ("tap_on", {"x": 1}, "x and y come together"),
        ("tap_on", {"txet": "a"}, "did you mean text"),
        ("tap_on", {"x": "1", "y": 1}, "x should be a valid number"),
        ("tap_on", {"x": float("nan"), "y": 1}, "finite"),
        ("tap_on", {"text": "a" * 1001}, "1000 characters"),
        ("tap_on", {"text": "a", "double": "yes"}, "boolean"),
        ("press_key", {"key": "escape"}, "'hide'"),
        ("swipe", {"direction": "up", "startX": "1; rm"}, "percentage"),
        ("set_location", {"latitude": 91, "longitude": 0}, "latitude"),
        ("open_url", {"url": "example.com"}, "scheme"),
        ("run_steps", {"steps": []}, "at least 1"),
        ("server_cleanup", {"udid": None, "action": "cancel"}, "callId or udid"),
    ],
)
async def test_wrong_arguments_are_explained_before_any_device_is_touched(
    server, sandbox, tool, arguments, words
):
    error = await server.error(tool, **{"udid": sandbox.android[0].id, **arguments})
    assert words in error["message"]
    assert sandbox.adb_requests == []


async def test_null_is_absent_and_a_whole_float_is_an_integer(android):
    await android.ok("tap_on", text="Count", id=None, index=0.0, timeoutMs=9000.0, double=None)
    assert android.hits == ["count"]


@pytest.mark.parametrize("name", LISTING)
def test_no_call_may_outlast_fifty_seconds_by_default(name):
    # Erasing is as slow as booting, and an assertion on traffic waits for the caller's window.
    own_deadline = {"device_boot", "driver_setup", "device_manage", "network_assert"}
    arguments = TOOLS[name].arguments
    if name not in own_deadline and not {"steps", "background"} & set(arguments.model_fields):
        assert arguments.model_construct().time_limit_s(Settings.load({}).timeout_ms / 1000) < 48
