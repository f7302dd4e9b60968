import pytest

from podium_actors.sandbox import Delays
from tests.lab.rig import Rig


@pytest.fixture(scope="package")
def shared_lab(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("lab")) as rig:
        rig.start_nats()
        rig.start_worker("lab1", "--label", "east", phones=2, PODIUM_VAR_PIN="the worker's own")
        rig.start_worker("lab2", simulators=1)
        rig.ready()
        yield rig


@pytest.fixture
def lab(shared_lab):
    for sandbox in shared_lab.sandboxes.values():
        for phone in sandbox.phones:
            phone.delays = Delays(recorder_finish=0)
            phone.show("home")
            phone.journal.touches.clear()
    return shared_lab


@pytest.fixture
async def agent(serve, lab, sandbox, tmp_path, monkeypatch):
    """A front end with one phone of its own, working in `tmp_path`."""
    monkeypatch.chdir(tmp_path)
    sandbox.android[0].show("home")
    return await serve(PODIUM_NATS_URL=lab.url)


@pytest.fixture
def rig(tmp_path):
    """A lab that the test may break."""
    with Rig(tmp_path) as own:
        yield own
