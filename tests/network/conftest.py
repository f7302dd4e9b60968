import pytest

from podium_actors.automation.network.sources import TrafficWish, start_traffic
from podium_actors.runtime.deadline import Deadline
from tests.network.rig import PASSWORD, Backend


@pytest.fixture
def backend(tmp_path):
    with Backend(tmp_path) as running:
        yield running


async def listen(server, udid, kind, **more):
    """A feed, and the list that it fills."""
    heard, deadline = [], Deadline.after(90)
    device = await server.services.directory.get(udid, deadline)
    wish = TrafficWish(kind=kind, session_id=f"s-{udid}", **more)
    async with device.operate("a test", deadline) as operator:
        return await start_traffic(operator, server.services, wish, heard.append), heard


def sign_in(app, email="ann@example.com"):
    return [
        {"action": "launch", "bundleId": app, "restart": True},
        {"action": "type", "id": "email", "text": email},
        {"action": "type", "id": "password", "text": PASSWORD},
        {"action": "tap", "id": "sign_in"},
    ]


def shows(text):
    return {"action": "waitFor", "text": text, "timeoutMs": 20_000}


REFRESH = {"action": "tap", "id": "refresh"}


async def mitmdump_of(server):
    actors = (await server.ok("server_status"))["actors"]
    return next((pid for a in actors if "proxy-" in a["path"] for pid in a.get("pids", ())), None)
