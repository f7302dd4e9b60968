"""A turn and a location are put back like any condition."""

import pytest

from podium_actors.sandbox import Sandbox
from tests.harness import APP


@pytest.fixture
def sandbox():
    with Sandbox(android=1, simulators=1) as running:
        yield running


@pytest.fixture(params=[0, 1], ids=["android", "simulator"])
def phone(request, server, sandbox):
    return server.on(sandbox.phones[request.param])


async def held(phone):
    return (await phone.ok("orientation_get"))["orientation"]


async def test_restore_undoes_every_turn(phone):
    for value in ("LANDSCAPE_LEFT", "LANDSCAPE_RIGHT"):
        await phone.ok("orientation_set", bundleId=APP, value=value)
    assert await held(phone) == "landscape"
    assert len((await phone.ok("device_set", restore=True))["restored"]) == 1
    assert await held(phone) == "portrait"


async def test_a_cell_does_not_leave_the_next_one_turned(server, phone):
    flow = f"appId: {APP}\n---\n- setOrientation: LANDSCAPE_LEFT"
    axes = {"appearance": ["dark"]}
    await server.ok("run_matrix", udids=[phone.device.id], yaml=flow, axes=axes, audit=False)
    assert await held(phone) == "portrait"


async def test_restore_clears_a_simulators_location(server, sandbox):
    phone = server.on(sandbox.simulators[0])
    await phone.ok("set_location", latitude=1, longitude=2)
    assert phone.device.location == (1, 2)
    await phone.ok("device_set", restore=True)
    assert phone.device.location is None
