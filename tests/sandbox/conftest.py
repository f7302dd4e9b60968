import adbutils
import pytest
import uiautomator2

from podium_actors.sandbox import Sandbox
from tests.sandbox.real_adb import RealAdb


@pytest.fixture
def sandbox():
    with Sandbox(android=1) as sandbox:
        yield sandbox


@pytest.fixture
def phone(sandbox):
    return sandbox.android[0]


@pytest.fixture
def client(sandbox):
    return adbutils.AdbClient("127.0.0.1", sandbox.adb_port, socket_timeout=10)


@pytest.fixture
def device(client, phone):
    return client.device(phone.id)


@pytest.fixture
def sh(device):
    return lambda line: device.shell2(line, v2=True)


@pytest.fixture
def tap(sh, phone):
    return lambda target: sh("input tap {} {}".format(*phone.bounds(target).centre))


@pytest.fixture(scope="module")
def real_adb():
    with RealAdb() as adb:
        yield adb


@pytest.fixture(params=["server front", "behind real adb"])
def either_front(request, phone, device):
    if request.param == "server front":
        yield device
        return
    adb = request.getfixturevalue("real_adb")
    serial = adb.connect(phone.listen())
    yield adbutils.AdbClient("127.0.0.1", adb.port, socket_timeout=10).device(serial)
    adb.run("disconnect", serial)


@pytest.fixture
def connect_u2(monkeypatch):
    """The library looks for its phone on the default adb server, so that is replaced."""
    sessions = []

    def connect(device):
        monkeypatch.setattr(adbutils, "adb", device._client)  # noqa: SLF001 - it has no accessor
        sessions.append(uiautomator2.connect(device))
        return sessions[-1]

    yield connect
    for session in sessions:
        session.stop_uiautomator(wait=False)


@pytest.fixture
def u2(connect_u2, device):
    return connect_u2(device)
