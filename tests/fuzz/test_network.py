"""What apps, proxies, users and other hosts hand to recordings, stubs and the lab."""

import asyncio
import gzip
import json

import msgspec
import nkeys

from podium_actors.automation.capture.asserting import judge_ended
from podium_actors.automation.capture.checks import Checks
from podium_actors.automation.capture.feature import Feature
from podium_actors.automation.capture.feature_text import data_of
from podium_actors.automation.capture.journal import _scrubbed
from podium_actors.automation.capture.script import script_of
from podium_actors.automation.capture.segments import segment_keys, segments_in
from podium_actors.automation.network.forms import Mock
from podium_actors.automation.network.interception import verdict_of
from podium_actors.automation.network.mocks import Armed, static_answer
from podium_actors.automation.network.replay import Replay
from podium_actors.automation.network.stub_folder import Shelf
from podium_actors.bridges.nats.access import ways_in
from podium_actors.bridges.stub_server import _Client
from podium_actors.formats.capture import records
from podium_actors.formats.capture.journey import journey_of
from podium_actors.formats.capture.timeline import timeline_of
from podium_actors.formats.capture.tracked import tracked_in
from podium_actors.formats.json_bytes import pretty
from podium_actors.formats.json_file import shaped
from podium_actors.formats.redaction import redact
from podium_actors.formats.stubs.book import Book
from podium_actors.formats.stubs.patterns import Request
from podium_actors.formats.stubs.scrubbing import Scrubber
from podium_actors.formats.stubs.writing import stubs_of
from podium_actors.formats.traffic.bodies import body_of
from podium_actors.formats.traffic.codings import unpacked
from podium_actors.formats.traffic.har_reading import read_har
from podium_actors.settings import Settings
from podium_actors.tools.lab import picking, wire
from tests.capture import test_assertions as known
from tests.capture.test_end_to_end import FEATURE
from tests.har import to_har
from tests.network.test_har import DATA, archive, brotli, entry, packed, zstd
from tests.network.test_stubs import RECORDED, call, exchange

SOME = [RECORDED[n] for n in (5, 8, 15, 21, 24)]
MAPPING = {
    "priority": 2,
    "scenarioName": "s",
    "requiredScenarioState": "Started",
    "newScenarioState": "next",
    "request": {
        "method": "POST",
        "urlPathPattern": "/graph(ql){1,2}",
        "headers": {"A": {"absent": True}},
        "queryParameters": {"q": {"equalTo": "1"}, "t": {"hasExactly": [{"contains": "a"}]}},
        "bodyPatterns": [
            {"matchesJsonPath": {"expression": "$.operationName", "equalTo": "User"}},
            {"equalToJson": {"variables": {"ids": [1]}}, "ignoreExtraElements": True},
        ],
    },
    "response": {"status": 200, "headers": {"A": ["b"]}, "base64Body": "YQ==", "jsonBody": [1]},
}


def written_and_read(exchanges):
    """Stubs of ours are never refused, whatever the traffic was."""
    book = Book()
    for name, data in stubs_of(exchanges).files.items():
        if name.startswith("mappings/"):
            try:
                book.add(name, data.decode())
            except Exception as error:
                raise AssertionError(data) from error


def test_har(fuzz):
    def parse(data):
        exchanges = read_har(data, "a.har")
        written_and_read(exchanges)
        msgspec.json.encode(to_har(map(redact, exchanges)))

    form = {"method": "POST", "url": "http://a/", "postData": {"params": [{"name": "a"}]}}
    odd = archive(entry(packed(gzip.compress(DATA)), "gzip"), entry(request=form))
    fuzz(parse, odd.encode(), *(json.dumps(to_har([each])).encode() for each in SOME))


def test_content_codings(fuzz):
    packers = (gzip, brotli, zstd)
    fuzz(
        lambda data: [unpacked(data, coding) for coding in ("gzip", "deflate", "br", "zstd")],
        *(packer.compress(DATA * 9) for packer in packers),
    )


def test_an_apps_urls_headers_and_bodies(fuzz):
    def parse(data):
        text, body = data.decode(errors="replace"), body_of(data)
        headers = (("Content-Type", text), ("Set-Cookie", text), ("Location", text))
        heard = [
            exchange(f"http://{text}", b"{}", response_headers=headers),
            exchange("/a", data, request_body=body, method="POST"),
            exchange("/a.js", data, mime_type="text/javascript"),
        ]
        written_and_read(heard)
        for each in heard:
            records.line_of(records.Request(exchange=_scrubbed(redact(each), Scrubber(heard))))
            records.line_of(records.Request(exchange=_scrubbed(each, Scrubber(heard))))
            if did := tracked_in(each, 0):
                records.line_of(did)

    event = {"event": "textInput", "elementId": "q", "text": "a", "timestamp": "2027-01-01T00:00Z"}
    fuzz(
        parse,
        b"ann:pw@a.test:8080/a/b?token=abc12345&_=1700000000#code=1",
        b"text/plain; charset=utf-16",
        json.dumps([call("Login", password="x", tokens=[{"name": "pin", "value": 1}])]).encode(),
        json.dumps({"extensions": {"persistedQuery": {"v": 1}}, "variables": {"a": 1}}).encode(),
        json.dumps(event).encode(),
    )


def test_mappings(fuzz):
    request = Request(exchange("/graphql?q=1&t=a", b"", call("User", ids=[1])))

    def parse(text):
        (book := Book()).add("a.json", text)
        if stub := book.choose(request, proxied=True):
            msgspec.json.encode(verdict_of(stub.answer))
        return stub, book.near_miss(request, proxied=True)

    assert parse(json.dumps(MAPPING))[0]
    fuzz(parse, json.dumps(MAPPING), f'{{"mappings": [/* one */ {json.dumps(MAPPING)}]}}')


def test_requests_to_the_stub_server(fuzz):
    class Sink(asyncio.Transport):
        def write(self, data):
            pass

        def close(self):
            pass

        async def drain(self):
            pass

    async def serve(data):
        reader = asyncio.StreamReader()
        reader.feed_data(data)
        reader.feed_eof()
        await _Client(reader, Sink(), 1).serve(Replay(Shelf(book, bytes)).answer)

    (book := Book()).add("a.json", json.dumps(MAPPING))
    head = b"POST /graphql?q=1&t=a HTTP/1.1\r\nHost: a.test:80\r\nExpect: 100-continue\r\n"
    with asyncio.Runner() as runner:
        fuzz(
            lambda data: runner.run(serve(data)),
            head + b"Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n",
            b"HEAD http://a.test/ HTTP/1.1\r\nHost: a\r\n\r\n" * 2,
        )


def test_mocks(fuzz):
    request = exchange("/graphql", b"", call("User"))

    def parse(text):
        armed = Armed("a", shaped(Mock, json.loads(text), "mock"), "u", "flow")
        armed.takes(request)
        msgspec.json.encode([armed.listed(), armed.patched(b'{"a": [1, {"b": "c"}], "d": 1}')])
        if armed.mock.static_response:
            msgspec.json.encode(verdict_of(static_answer(armed.mock.static_response, request)))

    matcher = {"pathContains": "/g", "method": "post", "graphqlQueryName": "User"}
    answer = {"status": 200, "headers": {"a": "b"}, "jsonBody": {"a": "b"}}
    patch = [
        {"op": "add", "path": "/a/0", "value": 1},
        {"op": "move", "from": "/a/2/b", "path": "/d"},
        {"op": "copy", "from": "/d", "path": "/a/1"},
        {"op": "replace", "path": "/a/0", "value": "x"},
        {"op": "remove", "path": "/a/0"},
    ]
    seeds = (
        {"matcher": matcher, "staticResponse": answer},
        {"matcher": {}, "responseTransform": {"jsonPatch": patch}},
    )
    fuzz(lambda text: is_json(text) and parse(text), *map(json.dumps, seeds))


def is_json(text):
    """Anything else does not get past a front end."""
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def test_journals(fuzz, tmp_path):
    swipe = records.Interaction(at=known.T0, action="swipe", text="up", stroke=("1", "9", "1", "2"))
    poll = records.Poll(at=known.T0, result="error", took=1)
    entries = [known.opening(poll_ms=500), swipe, known.tap(1000, "a"), poll, poll]
    entries += [records.Request(exchange=known.CALLS[2]), records.Gap(why="a")]

    def parse(data):
        recording = records.read_journal(data.splitlines(), "a.jsonl")
        journey = journey_of(recording)
        script_of(recording.opening, journey, tmp_path, ())
        pretty(timeline_of(recording, journey))
        written_and_read(recording.exchanges)

    fuzz(parse, b"".join(map(records.line_of, entries)))


def test_assertions(fuzz):
    steps = [known.tap(1000, "sign_in"), known.tap(6000, "refresh")]
    recording = records.Recording(known.opening(domains=("a.com",)), steps, known.CALLS)

    def parse(text):
        if is_json(text):
            checks = shaped(Checks, {"assertions": [json.loads(text)]}, "a").assertions
            judge_ended(checks, recording)

    fuzz(parse, *(json.dumps(assertion) for assertion, _, _ in known.CASES))


def test_feature_specs(fuzz):
    def parse(text):
        for action in shaped(Feature, data_of(text, "yaml"), "yaml").actions:
            action.as_steps()

    fuzz(parse, FEATURE, json.dumps(data_of(FEATURE, "yaml")))


def test_the_segment_registry(fuzz, tmp_path):
    def parse(data):
        (path := tmp_path / "registry.json").write_bytes(data)
        return list(map(segment_keys, segments_in(path)))

    fuzz(parse, b'[{"version": 1, "name": "a", "fingerprint": "b", "yamlPath": "c/d.yaml"}]')


def test_the_labs_messages(fuzz):
    card = wire.Card(wire.PROTOCOL, wire.__version__, "a", 1.5, "/state")
    fuzz(lambda data: wire.card_of(data, "lab1"), wire.encode(card))
    frame = wire.Frame("ask", "a", 1.5, {"op": "call", "text": "\ud83d"})
    fuzz(wire.decode, wire.encode(frame), refusals=(ValueError,))
    fuzz(picking._parsed, "platform=android,version=14,count=2")  # noqa: SLF001


def test_the_labs_addresses_and_credentials(fuzz, tmp_path):
    def ways(url="nats://a", **settings):
        return ways_in(Settings.load({"PODIUM_NATS_URL": url, **settings}))

    def credentials(data):
        (path := tmp_path / "lab.creds").write_bytes(data)
        options = ways(PODIUM_NATS_CREDS=str(path))[0].options
        return options.get("signature_cb", str)("nonce")

    fuzz(ways, "nats://me:p%40ss@a.test:4222,token@[::1]:1")
    seed = nkeys.encode_seed(bytes(range(32)), nkeys.PREFIX_BYTE_USER)
    fuzz(credentials, b"eyJa.b.c\n---\n" + seed + b"\n")
