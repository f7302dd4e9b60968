import pytest

from tests.over_http.client import served


@pytest.fixture
async def web(server):
    async with served(server) as client:
        yield client
