"""A call that names no app never falls to the home screen."""

import pytest

from podium_actors.sandbox import Sandbox
from tests.harness import APP

CAMERA = {"permissions": {"camera": "grant"}}


@pytest.fixture
def sandbox():
    with Sandbox(android=1, simulators=1) as running:
        yield running


@pytest.mark.parametrize(
    ("kind", "tool", "arguments"),
    [
        ("android", "device_set", {"locale": "de"}),
        ("android", "device_set", {"read": ["permissions.camera"]}),
        ("simulators", "device_set", CAMERA),
        ("simulators", "device_event", {"event": "push", "payload": {"aps": {"alert": "Hi"}}}),
    ],
)
async def test_after_a_crash_the_app_must_be_named(server, sandbox, kind, tool, arguments):
    phone = server.on(getattr(sandbox, kind)[0])
    assert (await phone.ok(tool, **arguments))["bundleId"] == APP
    phone.device.crash()
    assert "only the home screen" in (await phone.error(tool, **arguments))["message"]
    await phone.ok(tool, bundleId=APP, **arguments)
