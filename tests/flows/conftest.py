import pytest

from podium_actors.automation.flow.maestro import command
from podium_actors.sandbox import Sandbox


@pytest.fixture
def sandbox():
    with Sandbox(android=0, simulators=1, ios_programs={"xcrun", "idb_companion"}) as running:
        running.add_android(emulator=True)
        yield running


@pytest.fixture
def ios(server, sandbox):
    sandbox.simulators[0].show("home")
    return server.on(sandbox.simulators[0])


@pytest.fixture(params=["android", "ios"])
def phone(request, server, sandbox):
    device = (sandbox.android if request.param == "android" else sandbox.simulators)[0]
    device.show("home")
    return server.on(device)


@pytest.fixture
def impatient(monkeypatch):
    """For flows that look for what is not there."""
    monkeypatch.setattr(command, "LOOKUP_S", 0.0)
    monkeypatch.setattr(command, "OPTIONAL_LOOKUP_S", 0.0)
