"""Recorded traffic: read, written as stubs, replayed, asserted on and redacted."""

import json
from collections.abc import Callable

from growth import Job
from podium_actors.automation.capture.asserting import judge_ended
from podium_actors.automation.capture.checks import Checks
from podium_actors.formats.capture.records import Interaction, Lifecycle, Opening, Recording, Target
from podium_actors.formats.redaction import redact_text
from podium_actors.formats.stubs.book import Book
from podium_actors.formats.stubs.patterns import Request
from podium_actors.formats.stubs.writing import stubs_of
from podium_actors.formats.traffic.exchange import Body, Exchange
from podium_actors.formats.traffic.har import har_entry, har_of_entries
from podium_actors.formats.traffic.har_reading import read_har

_BEGAN = 1_800_000_000_000
Work = Callable[[], object]


def _traffic(count: int) -> list[Exchange]:
    """In equal parts: paths of their own, pages of one, polls of one, and GraphQL operations."""
    return [
        Exchange(
            id=str(n),
            url="https://a.test/" + (f"items/{n}", f"feed?page={n}", "poll", "graphql")[n % 4],
            method="POST" if n % 4 == 3 else "GET",
            started_ms=_BEGAN + 50 * n,
            status=200,
            duration_ms=20,
            request_body=Body(json.dumps({"operationName": f"Op{n}"})) if n % 4 == 3 else None,
            response_body=Body(json.dumps({"id": n, "token": f"t{n}k9f3a7c1e"})),
        )
        for n in range(count)
    ]


def _reading(count: int) -> Work:
    data = json.dumps(har_of_entries(map(har_entry, _traffic(count)))).encode()
    return lambda: read_har(data, "a.har")


def _writing(count: int) -> Work:
    traffic = _traffic(count)
    return lambda: stubs_of(traffic)


def _replaying(count: int) -> Work:
    traffic = _traffic(count)
    files = stubs_of(traffic).files
    mappings = {name: data.decode() for name, data in files.items() if name[0] == "m"}

    def work() -> None:
        book = Book()
        for name, text in mappings.items():
            book.add(name, text)
        if len({book.choose(Request(each), proxied=True) for each in traffic} - {None}) != count:
            raise RuntimeError("a request did not get its own stub")

    return work


def _asserting(count: int) -> Work:
    about = {"udid": "phone", "platform": "android", "app_id": "app", "traffic": "proxy"}
    traffic = _traffic(count)
    taps = [
        Interaction(at=e.started_ms, action="tap", target=Target(id=e.id)) for e in traffic[::8]
    ]
    recording = Recording(Opening(version=1, id="a", at=_BEGAN, **about), taps, traffic)
    recording.add(Lifecycle(at=traffic[-1].started_ms, status="done"))
    order = [{"pathContains": "/poll"}, {"operationMatches": "^Op"}, {"bodyContains": "none"}]
    given = [
        {"type": "deduplication"},
        {"type": "sequence", "expectedOrder": order, "strict": True},
    ]
    checks = Checks.model_validate({"assertions": given}).assertions
    return lambda: judge_ended(checks, recording)


def _redacting(kilobytes: int) -> Work:
    line = 'GET /a?token=abc&x=1 {"password": "p\\"q", <pin>1</pin> Bearer eyJhbGciOiJI.x ://a: '
    text = line * (kilobytes * 1000 // len(line))
    return lambda: redact_text(text)


JOBS = [
    Job("HAR entries read", 200, _reading),
    Job("requests written as stubs", 100, _writing),
    Job("stubs loaded and replayed", 100, _replaying),
    Job("requests asserted on", 100, _asserting),
    Job("KB of text redacted", 10, _redacting),
]
