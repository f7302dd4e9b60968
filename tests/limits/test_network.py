"""The limits of recordings, mocks, stubs and assertions."""

import json
import time
from http import HTTPStatus

import aiohttp
import pytest

from podium_actors.automation.capture import checks, feature, forms, session
from podium_actors.automation.network import forms as mocks
from podium_actors.automation.network import proxies, stub_folder
from podium_actors.automation.network.mocks import Armed
from podium_actors.automation.network.replay import stub_server
from podium_actors.bridges.stub_server import MAX_REQUEST
from podium_actors.errors import PodiumError
from podium_actors.formats import redaction
from podium_actors.formats.capture.tracked import MAX_EVENT, tracked_in
from podium_actors.formats.json_file import shaped
from podium_actors.formats.stubs.writing import stubs_of
from podium_actors.formats.traffic import har_reading
from podium_actors.formats.traffic.bodies import MAX_BODY
from podium_actors.formats.traffic.exchange import Body
from podium_actors.runtime import har_files
from podium_actors.runtime.deadline import Deadline
from tests.capture.conftest import start, stop
from tests.capture.test_assertions import absent, check, paths  # noqa: F401 - a fixture
from tests.harness import APP, eventually
from tests.limits.table import limit
from tests.network.conftest import backend  # noqa: F401 - a fixture
from tests.network.rig import proxy_env
from tests.network.test_har import archive, entry
from tests.network.test_stubs import exchange, write_mapping

MIB = 2**20
ANY = {"request": {}, "response": {"body": "yes"}}


def traffic(*row, **more):
    return limit("Traffic", *row, **more)


def at_and_past(model, make, most):
    """What was made at the limit."""
    with pytest.raises(PodiumError):
        shaped(model, make(most + 1), "it")
    return shaped(model, make(most), "it")


@traffic(
    "A recorded body", MAX_BODY, "bytes", usual=2 * MIB, past="Cut. It gets no stub, with a warning"
)
def test_a_body():
    heard = [exchange(f"/{n}", b"\xff" * (MAX_BODY + n)) for n in (0, 1)]
    stubs = stubs_of(heard)
    assert len(stubs.files["__files/get_0_response.json"]) == MAX_BODY
    assert stubs.skipped == ["GET a.test/1: its body was cut short"]


@traffic(
    "Nesting of JSON that is redacted",
    redaction.MAX_DEPTH,
    "levels",
    usual=40,
    past="What is deeper is masked",
)
def test_nesting():
    def fixture(depth):
        body = ("[" * depth + '"a"' + "]" * depth).encode()
        return stubs_of([exchange("/a", body)]).files["__files/get_a_response.json"].strip(b"[]")

    assert fixture(redaction.MAX_DEPTH) == b'"a"'
    assert json.loads(fixture(redaction.MAX_DEPTH + 1)) == redaction.MASK


@traffic("A HAR file", har_reading.MAX_BYTES, "bytes", usual=50 * MIB)
def test_a_har_file(tmp_path, monkeypatch):
    # Reading takes three times the file's size, which at the real limit is over the cap.
    text = archive(*[entry({"text": "a" * MIB})] * 20)
    monkeypatch.setattr(har_files, "MAX_BYTES", len(text))
    (path := tmp_path / "a.har").write_text(text)
    assert len(har_files.load_har(path)) == 20
    path.write_text(text + " ")
    with pytest.raises(PodiumError, match="larger than"):
        har_files.load_har(path)


@traffic(
    "Requests in a recording",
    session.MAX_REQUESTS,
    usual=2000,
    past="Later ones are left out, with a warning",
)
@traffic(
    "All bodies in a recording",
    session.MAX_BODIES,
    "bytes",
    usual=50 * MIB,
    past="Later ones are left out, with a warning",
)
async def test_a_recording(android, server, monkeypatch):
    # Redacting and compiling the real amounts takes minutes.
    monkeypatch.setattr(session, "MAX_REQUESTS", 30)
    monkeypatch.setattr(session, "MAX_BODIES", 200)
    live = server.services.captures.running[name := await start(android)]
    for n in range(31):
        assert len(live.recording.gaps) == (n > 20)
        live.heard(exchange(f"/{n}", b"1234567890", started_ms=time.time() * 1000))
    compiled = await stop(server, name)
    assert (len(live.recording.exchanges), compiled["stubs"]) == (30, 20)
    assert [line.split()[0] for line in compiled["warnings"][:2]] == ["Bodies", "Only"]


@traffic(
    "Reads of the screen in a recording",
    session.MAX_POLLS,
    usual=7200,
    past="Later taps by hand are not recorded, with a warning",
)
async def test_polls(android, server, monkeypatch):
    monkeypatch.setattr(session, "MAX_POLLS", 3)  # the real number takes hours
    live = server.services.captures.running[name := await start(android, pollingIntervalMs=50)]
    await eventually(lambda: live.summary()["poller"] == "off", 30)
    compiled = await stop(server, name)
    assert compiled["pollingDiagnostics"]["pollCount"] == 3
    assert "hands were not watched" in compiled["warnings"][0]


@traffic("A recording's name", forms.MAX_NAME, "characters", usual=60)
@traffic("A wait in a feature spec", feature.MAX_WAIT_MS, "ms", usual=10_000)
def test_a_spec():
    def spec(name="a", wait=1):
        return {"name": name, "appBundleId": APP, "actions": [{"wait": wait}], "settleMs": wait}

    at_and_past(feature.Feature, lambda n: spec(name="é" * n), forms.MAX_NAME)
    longest = at_and_past(feature.Feature, lambda n: spec(wait=n), feature.MAX_WAIT_MS)
    assert sum(step["ms"] for step in longest.actions[0].as_steps()) == feature.MAX_WAIT_MS


@traffic("An event that an app tracks", MAX_EVENT, "characters", usual=2000, past="Ignored")
def test_a_tracked_event():
    def action(size):
        body = Body('{"event": "back"'.ljust(size - 1) + "}")
        return (did := tracked_in(exchange("/__track", {}, request_body=body), 0)) and did.action

    assert (action(MAX_EVENT), action(MAX_EVENT + 1)) == ("back", None)


@traffic("Assertions in a call or a feature spec", checks.MAX_ASSERTIONS, usual=15)
async def test_assertions(check, server):  # noqa: F811
    await check(passing := absent(*paths("/none")))  # which writes the journal
    many = [passing] * 10 + [absent(*paths("/"))] * (checks.MAX_ASSERTIONS - 10)
    result, _ = await server.call("network_assert", sessionId="0123456789", assertions=many)
    verdicts = [each["verdict"] for each in result["assertions"]]
    assert verdicts == ["passed"] * 10 + ["failed"] * (checks.MAX_ASSERTIONS - 10)
    assert result["error"]["message"].startswith("Assertion 10 (absent): 4 of")
    assert len(json.dumps(result)) < 10_000
    past = await server.error("network_assert", sessionId="0123456789", assertions=[*many, passing])
    assert "at most" in past["message"]


@traffic("Matchers in an assertion", checks.MAX_MATCHERS, usual=15)
@traffic("Fields in a payload assertion", checks.MAX_FIELDS, usual=50)
@traffic("An assertion's window", checks.MAX_WINDOW_MS, "ms", usual=10_000)
async def test_an_assertion(check):  # noqa: F811
    payload = {"type": "payload", "url": "/home"}
    for make, most in (
        (lambda n: absent(*paths("/b") * n), checks.MAX_MATCHERS),
        (lambda n: payload | {"responseAssertions": [{"path": "no"}] * n}, checks.MAX_FIELDS),
        (lambda n: absent(*paths("/b"), withinMs=n), checks.MAX_WINDOW_MS),
    ):
        assert (await check(make(most)))["verdict"] == "failed"
        assert (await check(make(most + 1)))["code"] == "INVALID_ARGUMENT"


@traffic("A mock's body", mocks.MAX_MOCK_BODY, "bytes", usual=MIB)
@traffic("Operations in a mock's patch", mocks.MAX_OPERATIONS, usual=20)
@traffic("A mock's delay", mocks.MAX_DELAY_MS, "ms", usual=60_000)
def test_a_mock():
    def mock(make, most):
        return at_and_past(mocks.Mock, lambda n: {"matcher": {}, **make(n)}, most)

    mock(lambda n: {"staticResponse": {"body": "a" * n}}, mocks.MAX_MOCK_BODY)
    mock(lambda n: {"staticResponse": {"jsonBody": ["a" * (n - 4)]}}, mocks.MAX_MOCK_BODY)
    mock(lambda n: {"delayMs": n}, mocks.MAX_DELAY_MS)
    add = {"op": "add", "path": "/-", "value": 1}
    longest = mock(lambda n: {"responseTransform": {"jsonPatch": [add] * n}}, mocks.MAX_OPERATIONS)
    assert sum(json.loads(Armed("a", longest, "u", "flow").patched(b"[]"))) == mocks.MAX_OPERATIONS


@traffic("Mocks on a device", proxies.MAX_MOCKS, usual=50)
async def test_mocks(serve, sandbox, backend):  # noqa: F811
    server, deadline = await serve(**proxy_env(backend)), Deadline.after(90)
    device = await server.services.directory.get(sandbox.android[0].id, deadline)
    slow = {"matcher": {}, "delayMs": 1}
    async with device.operate("a test", deadline) as operator:
        for _ in range(proxies.MAX_MOCKS):
            await server.services.network.add_mock(operator, mocks.Mock.model_validate(slow))
    phone = server.on(sandbox.android[0])
    assert "Clear some" in (await phone.error("network_mock", mock=slow))["remediation"]
    await phone.ok("network_mock", mock={**slow, "id": "mock-1"})
    assert (await phone.ok("network_mock", action="list"))["total"] == proxies.MAX_MOCKS


@traffic("A stub's mapping or fixture", stub_folder.MAX_FILE, "bytes", usual=5 * MIB)
def test_a_stubs_files(tmp_path):
    (write_mapping(tmp_path, ANY) / "__files").mkdir()
    for extra in (0, 1):
        with (tmp_path / "__files" / str(extra)).open("wb") as file:
            file.truncate(stub_folder.MAX_FILE + extra)
    shelf = stub_folder.load_stubs(tmp_path)
    assert len(shelf.fixture("0")) == stub_folder.MAX_FILE
    with pytest.raises(PodiumError, match="larger than"):
        shelf.fixture("1")
    (tmp_path / "__files/1").rename(tmp_path / "mappings/large.json")
    with pytest.raises(PodiumError, match="larger than"):
        stub_folder.load_stubs(tmp_path)


@traffic("Mapping files in a folder of stubs", stub_folder.MAX_MAPPINGS, usual=2000)
def test_mappings(tmp_path, monkeypatch):
    monkeypatch.setattr(stub_folder, "MAX_MAPPINGS", 2)  # that many files take half a minute
    (write_mapping(tmp_path, ANY) / "mappings/2.json").write_text(json.dumps(ANY))
    assert stub_folder.load_stubs(tmp_path).book.size == 2
    (tmp_path / "mappings/3.json").write_text(json.dumps(ANY))
    with pytest.raises(PodiumError, match="has 3 files"):
        stub_folder.load_stubs(tmp_path)


@traffic("A request to the stub server", MAX_REQUEST, "bytes", usual=10 * MIB, past="HTTP 413")
async def test_an_upload(tmp_path):
    async def pieces(size):
        for start_at in range(0, size, MIB):
            yield bytes(min(MIB, size - start_at))

    async def status(size):
        url, sized = f"http://127.0.0.1:{replay.port}/", {"Content-Length": str(size)}
        async with http.post(url, data=pieces(size), headers=sized) as answer:
            return answer.status

    async with (
        stub_server(write_mapping(tmp_path, ANY), 0) as replay,
        aiohttp.ClientSession() as http,
    ):
        assert await status(MAX_REQUEST) == HTTPStatus.OK
        assert await status(MAX_REQUEST + 1) == HTTPStatus.REQUEST_ENTITY_TOO_LARGE
