"""The same idea has the same name in every tool. A new tool that breaks a rule fails here."""

import re

import pytest

from podium_actors.settings import Settings
from podium_actors.tools.catalogue import declared, listing
from podium_actors.tools.declaration import Effect
from podium_actors.tools.schema import input_schema

TOOLS = declared()
OURS = (
    *("screen_audit", "handle_alert", "flow_store", "run_matrix", "run_scenario", "device_set"),
    *("device_event", "device_manage", "device_logs", "app_build", "task_status"),
    *("capture_session", "network_mock", "network_assert", "app_link", "project"),
    *("driver_setup", "server_status", "server_cleanup"),
)
# The word that is used, and those that it stands in place of.
ARGUMENTS = {
    "udid": "device deviceId deviceUdid serial",
    "bundleId": "appId package packageName",
    "timeoutMs": "timeout deadlineMs timeoutSeconds",
    "saveTo": "out output outputFile savePath",
    "cursor": "page pageToken offset after",
    "action": "op operation command verb mode",
    "env": "vars variables",
    "background": "async detach",
    "dryRun": "preview check",
}
RESULTS = {
    "udid": "deviceId serial",
    "bundleId": "appId package",
    "durationMs": "duration tookMs",
    "nextCursor": "nextPage hasMore",
    "omitted": "earlier leftOut",
    "warnings": "warning notes",
    "lines": "recentOutputLines logLines",
    "files": "wrote written",
    "requests": "events exchanges",
}
ACTIONS = {"list": "ls", "get": "show", "delete": "remove rm", "start": "begin", "stop": "end"}


def arguments(name):
    return input_schema(TOOLS[name].arguments)["properties"]


def keys(name):
    return {field.alias for field in TOOLS[name].result.model_fields.values() if not field.exclude}


def rivals(words, glossary):
    return {
        word: ours for ours, others in glossary.items() for word in {*others.split()} & {*words}
    }


@pytest.mark.parametrize("name", OURS)
def test_our_tools_use_the_usual_words(name):
    given, returned = arguments(name), keys(name)
    actions = given.get("action", {}).get("enum", ())
    assert not rivals(given, ARGUMENTS) | rivals(returned, RESULTS) | rivals(actions, ACTIONS)
    assert all(re.fullmatch("[a-z][A-Za-z]*", word) for word in (*given, *returned, *actions))
    if TOOLS[name].effect is Effect.ACTS:
        assert "ok" in returned


@pytest.mark.parametrize("name", TOOLS)
def test_an_argument_and_its_answer_go_together(name):
    given, returned = arguments(name), keys(name)
    assert "nextCursor" not in returned or "cursor" in given
    # A file that the caller did not ask for is a `path`.
    assert "savedTo" not in returned or "saveTo" in given
    assert "assertions" not in given or "assertions" in returned
    assert "junit" not in given or "junit" in returned
    assert "expect" not in given or {"snapshot", "change"} <= returned
    assert "warn" not in given.get("level", {}).get("enum", ())


def test_one_name_has_one_type():
    shared = ("udid", "udids", "bundleId", "cursor", "saveTo", "env", "project", "dryRun", "steps")
    types = {}
    for name in TOOLS:
        for argument, schema in arguments(name).items():
            if argument.endswith("Ms") or (argument in shared and name != "podium_token_report"):
                kind = "milliseconds" if argument.endswith("Ms") else argument
                types.setdefault(kind, set()).add(schema["type"])
    assert {kind: found for kind, found in types.items() if len(found) > 1} == {}


def test_every_tool_states_each_hint_that_applies():
    for entry in listing(Settings.load({})):
        hints = entry["annotations"]
        writing = set() if hints["readOnlyHint"] else {"destructiveHint", "idempotentHint"}
        assert set(hints) == {"readOnlyHint", "openWorldHint", *writing}


async def test_an_error_suggests_the_tool_that_its_remedy_names_if_that_is_offered(serve):
    server = await serve()
    assert (await server.error("screen_size", udid="absent"))["suggestedTool"] == "device_list"
    assert "suggestedTool" not in await server.error("screen_size")
    assert (await server.error("tap_onn"))["suggestedTool"] == "tap_on"
