from pathlib import Path

import pytest
import yaml

from tests.harness import APP
from tests.network.conftest import backend  # noqa: F401 - a fixture


async def start(phone, app=APP, **options):
    options = {"traffic": "none", "pollingIntervalMs": 0, **options}
    return (await phone.ok("capture_session", action="start", bundleId=app, **options))["sessionId"]


async def stop(server, session, **options):
    return await server.ok("capture_session", action="stop", sessionId=session, **options)


async def timeline(server, session):
    return await server.ok("capture_session", action="timeline", sessionId=session)


def commands(compiled):
    return list(yaml.safe_load_all(Path(compiled["yamlPath"]).read_text("utf-8")))[1]


def everything_in(*folders):
    return b"".join(p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file())


@pytest.fixture
def output(tmp_path):
    return tmp_path / "out" / "journey.yaml"
