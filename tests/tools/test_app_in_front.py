"""Which app a call means when it names none."""

import pytest

from podium_actors.sandbox import Sandbox, make_apk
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


async def test_an_installed_apk_is_launched_by_the_id_that_it_tells(android, tmp_path):
    (apk := tmp_path / "app.apk").write_bytes(make_apk("com.shop"))
    await android.ok("run_steps", steps=[{"app": "install", "path": str(apk), "launch": True}])
    assert (await android.ok("app_state"))["bundleId"] == "com.shop"
