import pytest

from podium_actors.sandbox import USUAL_PROGRAMS, Sandbox


@pytest.fixture
def programs():
    return USUAL_PROGRAMS


@pytest.fixture
def sandbox(programs):
    with Sandbox(android=0, simulators=1, ios_programs=programs) as running:
        running.simulators[0].show("home")
        yield running


@pytest.fixture
def simulator(sandbox):
    return sandbox.simulators[0]


@pytest.fixture
def idb(server, simulator):
    return server.on(simulator)


@pytest.fixture
async def with_wda(serve, sandbox):
    """A server that has a checkout of WebDriverAgent to build, and no idb."""

    def start(**settings):
        (sandbox.bin / "idb_companion").unlink(missing_ok=True)
        return serve(PODIUM_WDA_PROJECT=str(sandbox.wda_project), **settings)

    return start


@pytest.fixture
async def wda(with_wda, simulator):
    return (await with_wda()).on(simulator)


@pytest.fixture(params=["idb", "wda"])
async def either(request, serve, with_wda, simulator):
    return (await (serve if request.param == "idb" else with_wda)()).on(simulator)
