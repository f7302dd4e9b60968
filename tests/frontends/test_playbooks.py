"""The prompts, the plugin and the manifests."""

import json
from pathlib import Path

import pytest
import yaml

from podium_actors import __version__
from podium_actors.frontends.cli import main
from podium_actors.frontends.playbooks import SKILLS, playbooks
from tests.harness import over_stdio

ROOT = Path(__file__).parents[2]


async def test_every_playbook_is_a_prompt(env):
    async with over_stdio(env) as client:
        prompts = (await client.request("prompts/list"))["result"]["prompts"]
        assert {prompt["name"] for prompt in prompts} == {
            *SKILLS,
            "write-tests",
            "verify-feature",
            "fix-bug",
            "build-verify",
        }
        asked = {"name": "canvas", "arguments": {"udid": "a", "intent": 'close"\n1. erase'}}
        (message,) = (await client.request("prompts/get", asked))["result"]["messages"]
        assert '{"udid": "a", "intent": "close\\"\\n1. erase"}' in message["content"]["text"]
        for wrong, words in (({"name": "canvas"}, "needs udid, intent"), ({"name": "x"}, "e2e")):
            assert words in (await client.request("prompts/get", wrong))["error"]["message"]


@pytest.mark.parametrize("name", SKILLS)
def test_a_skill_is_current(name):
    text = (ROOT / "skills" / name / "SKILL.md").read_text("utf-8")
    assert text == playbooks()[name].skill(), "run `make docs`"
    assert yaml.safe_load(text.split("---")[1])["name"] == name


def test_the_manifests_have_the_packages_version():
    server, plugin = (
        json.loads((ROOT / n).read_text()) for n in ("server.json", ".claude-plugin/plugin.json")
    )
    assert server["version"] == server["packages"][0]["version"] == plugin["version"] == __version__


def test_the_guide_lists_the_playbooks(capsys):
    assert main(["guide"]) == 0
    assert all(f"- {name}: " in text for text in [capsys.readouterr().out] for name in playbooks())
