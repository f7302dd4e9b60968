import gc
import signal
from contextlib import AsyncExitStack

import pytest
from hypothesis import HealthCheck, settings

from podium_actors.sandbox import Sandbox
from tests.fuzz.mutations import fuzzer
from tests.harness import environment, in_process
from tests.limits.caps import caps

# Seeded, so that a failure is the same on every machine.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture
def sandbox():
    with Sandbox(android=1) as running:
        yield running


@pytest.fixture
def env(sandbox, tmp_path):
    return environment(sandbox.env, tmp_path / "state")


@pytest.fixture
async def serve(env):
    """Starts a server in this process; keywords are environment variables."""
    async with AsyncExitStack() as stack:
        yield lambda **changes: stack.enter_async_context(in_process({**env, **changes}))


@pytest.fixture
async def server(serve):
    return await serve()


@pytest.fixture
def android(server, sandbox):
    """One Android phone on the tuned path, showing the app's home screen."""
    sandbox.android[0].show("home")
    return server.on(sandbox.android[0])


@pytest.fixture
async def stock(serve, sandbox):
    """The same, with the resident UI server switched off."""
    sandbox.android[0].show("home")
    return (await serve(PODIUM_DISABLE_UI_SERVER="1")).on(sandbox.android[0])


@pytest.fixture
def capped():
    with caps():
        yield


@pytest.fixture
def fuzz(request):
    with caps():
        yield fuzzer(request.config.getoption("--mutations"))


def pytest_addoption(parser):
    about = "how many calls with generated wrong arguments each tool gets"
    parser.addoption("--wrong-calls", type=int, default=40, help=about)
    about = "how many damaged inputs each parser gets"
    parser.addoption("--mutations", type=int, default=300, help=about)


def pytest_configure():
    """A shell's `&` has Ctrl-C ignored, which the commands that tests interrupt would inherit."""
    if signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_finish():
    """What collection made lives to the end, and is not worth the collector's time."""
    gc.freeze()
    gc.set_threshold(20_000)
