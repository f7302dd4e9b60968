import socket

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from tests import needs
from tests.harness import Caller
from tests.react_native.rig import running_metro


class OnMetro(Caller):
    """Calls that name the test's own Metro, and sample briefly."""

    def __init__(self, server, port):
        self.server = server
        self.port = port

    async def call(self, tool, /, **arguments):
        brief = {"durationMs": 100} if tool in ("metro_logs", "metro_network") else {}
        return await self.server.call(tool, **{"port": self.port, **brief, **arguments})

    async def texts(self, **arguments):
        return [line["text"] for line in (await self.ok("metro_logs", **arguments))["logs"]]


@pytest.fixture(scope="session")
def metro(tmp_path_factory):
    modules = needs.npm("metro").parent
    with running_metro(needs.program("node"), modules, tmp_path_factory.mktemp("metro")) as running:
        yield running


@pytest.fixture
async def launch(metro):
    async with metro.apps() as launcher:
        yield launcher


@pytest.fixture
def rn(server, metro):
    return OnMetro(server, metro.port)


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
async def backend():
    """The URL of a server that answers /NNN with that status."""

    async def answer(request):
        return web.Response(status=int(request.path[1:]), headers={"Set-Cookie": "id=S3CR3T"})

    async with RawTestServer(answer, host="127.0.0.1") as server:
        yield f"http://127.0.0.1:{server.port}"
