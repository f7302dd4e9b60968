"""The manual's calls to devices run as they are written."""

import json
import re
from pathlib import Path

import pytest

from podium_actors.sandbox import Sandbox
from tests.harness import environment, in_process

DOCS = Path(__file__).parents[1] / "docs"


def calls_in(page):
    for call in re.finditer(r'^(\w+) +(?=\{")', page, re.MULTILINE):
        yield call[1], json.JSONDecoder().raw_decode(page, call.end())[0]


@pytest.mark.parametrize(
    ("name", "count"), [("conditions", 3), ("logs", 4), ("flows", 1), ("projects", 3), ("runs", 3)]
)
async def test_each_call_passes(name, count, tmp_path, monkeypatch):
    page = (DOCS / f"{name}.md").read_text("utf-8").partition("## Background work")[0]
    for path, text in re.findall(r"```yaml\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text(text, "utf-8")
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    calls, last = list(calls_in(page)), {}
    assert len(calls) == count
    with Sandbox(android=3) as sandbox:
        async with in_process(environment(sandbox.env, tmp_path / "state")) as server:
            for tool, arguments in calls:
                cursor = {"cursor": last["cursor"]} if "cursor" in arguments else {}
                last = await server.ok(tool, **arguments | cursor)
