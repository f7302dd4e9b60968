import json
from pathlib import Path

import pytest

from podium_actors.sandbox import Sandbox
from tests.harness import environment, in_process

COUNT = {"action": "tapText", "text": "Count"}


def trace_of(result):
    return json.loads(Path(result["trace"]).read_bytes())


def ids(sandbox):
    return [phone.id for phone in sandbox.android]


def hits(phone):
    return [touch.id or touch.label for touch in phone.journal.touches]


def write_flows(folder, **flows):
    folder.mkdir(parents=True, exist_ok=True)
    for name, flow in flows.items():
        (folder / f"{name}.json").write_text(json.dumps(flow), encoding="utf-8")


@pytest.fixture
def rack():
    with Sandbox(android=3) as running:
        for phone in running.android:
            phone.show("home")
        yield running


@pytest.fixture
async def many(rack, tmp_path):
    async with in_process(environment(rack.env, tmp_path / "state")) as server:
        yield server


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project" / "flows").mkdir(parents=True)
    return tmp_path / "project"
