import json

import pytest

from podium_actors.errors import PodiumError
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import TOOLS, listing
from podium_actors.tools.profiles import CORE
from tests.harness import over_stdio

PODIUMS_LITE = {
    "inspect_screen",
    "run_intent",
    "assert_visible",
    "assert_text",
    "tap_on",
    "podium_health",
}


def listed(**variables):
    return listing(Settings.load(variables))


@pytest.mark.parametrize(
    ("profile", "most_tools", "most_characters"),
    [("full", 79, 680 * len(TOOLS)), ("core", 30, 22_000), ("lite", 8, 7_000)],
)
def test_a_profile_is_within_its_budget(profile, most_tools, most_characters):
    tools = listed(PODIUM_PROFILE=profile)
    assert {tool["name"] for tool in tools} >= PODIUMS_LITE
    assert len(tools) <= most_tools
    assert len(json.dumps(tools, separators=(",", ":"))) <= most_characters


def test_profiles_name_only_real_tools_and_toolsets_add_to_them():
    assert set(TOOLS) >= CORE
    names = {
        tool["name"] for tool in listed(PODIUM_PROFILE="lite", PODIUM_TOOLSETS="Crash, server")
    }
    assert {"crash_list", "server_status"} < names
    assert "app_install" not in names
    with pytest.raises(PodiumError, match="nonsense"):
        listed(PODIUM_TOOLSETS="nonsense")


async def test_lite_answers_in_plain_text_and_says_how_to_get_another_tool(env, sandbox):
    async with over_stdio({**env, "PODIUM_PROFILE": "lite"}) as client:
        call = {"name": "inspect_screen", "arguments": {"udid": sandbox.android[0].id}}
        result = (await client.request("tools/call", call))["result"]
        assert result["content"][0]["text"] == result["structuredContent"]["text"]
        assert "] button: Sign in" in result["content"][0]["text"]
        assert "PODIUM_TOOLSETS=server" in (await client.error("server_status"))["remediation"]
