"""Correlation, tracked events and each kind of assertion, on a journal with known times."""

import hashlib
import json
import time

import pytest

from podium_actors.formats.capture.journey import journey_of
from podium_actors.formats.capture.payloads import differences
from podium_actors.formats.capture.records import (
    Gap,
    Interaction,
    Lifecycle,
    Opening,
    Recording,
    Request,
    Target,
    line_of,
)
from podium_actors.formats.capture.tracked import tracked_in
from podium_actors.formats.redaction import MASK
from podium_actors.formats.traffic.exchange import Body, Exchange, iso
from tests.capture.conftest import commands, everything_in, start, stop
from tests.harness import eventually
from tests.network.test_har import archive, entry

T0, ID = 1_800_000_000_000, "0123456789"
FIRST, SECOND = {"kind": "index", "value": 0}, {"kind": "elementText", "value": "REFRESH"}
HOME = {"data": {"items": [{"type": "hero", "n": 1, "tag": None}], "title": "Home", "token": MASK}}


def opening(**keys):
    usual = {"version": 1, "id": ID, "at": T0, "udid": "u", "platform": "android", "app_id": "a"}
    return Opening(**{**usual, "traffic": "proxy", "track_paths": ("/__track",), **keys})


def call(at, path, status=200, took=10.0, sent=None, answer="{}"):
    return Exchange(
        id=f"{at}{path}",
        url=f"https://api.example.com{path}",
        method="POST" if sent else "GET",
        started_ms=T0 + at,
        status=status,
        duration_ms=took,
        request_body=sent and Body(json.dumps(sent)),
        response_body=answer and Body(answer),
    )


def tap(at, name, source="dispatched"):
    return Interaction(at=T0 + at, action="tap", target=Target(id=name), source=source)


CALLS = [
    call(1000, "/a", took=100),
    call(1040, "/b", took=200),
    call(1100, "/home", took=300, answer=json.dumps(HOME)),
    call(4000, "/edge", 503),
    call(4001, "/late", took=None, answer=None),
    call(6000, "/graphql", sent={"operationName": "Feed"}),
    call(6100, "/graphql", sent={"operationName": "Feed"}),
    call(6200, "/graphql", sent={"operationName": "User"}),
]


@pytest.fixture
def check(server, tmp_path):
    async def run(assertion, calls=CALLS, more=(), **keys):
        entries = [opening(**keys), tap(1000, "sign_in"), tap(6000, "refresh"), *more]
        entries += [
            *(Request(exchange=each) for each in calls),
            Lifecycle(at=T0 + 10_000, status="done"),
        ]
        path = tmp_path / "state" / "captures" / f"{ID}.jsonl"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(map(line_of, entries)))
        payload, is_error = await server.call(
            "network_assert", sessionId=ID, assertions=[assertion]
        )
        assert len(json.dumps(payload)) < 10_000
        if "assertions" not in payload:
            return payload["error"]
        assert is_error is not payload["passed"]
        assert payload["status"] == {"passed": "ok"}.get(payload["verdict"], payload["verdict"])
        return payload["assertions"][0]

    return run


def paths(*parts):
    return [{"pathContains": part} for part in parts]


def absent(*matchers, **more):
    return {"type": "absent", "afterAction": FIRST, "forbiddenCalls": list(matchers), **more}


def fields(**one):
    return {"type": "payload", "url": "/home", "responseAssertions": [one]}


GRAPHQL = {"pathContains": "/graphql"}
PARALLEL = {"type": "parallelism", "matcher": GRAPHQL, "maxWindowMs": 200, "minExpectedCount": 3}
ON_SCREEN = {"type": "on_screen", "afterAction": FIRST}
SPEED = {"type": "performance", "matcher": {"statusCode": 200}, "afterAction": FIRST}
CASES = [
    (PARALLEL, "passed", {"count": 3, "actualSpanMs": 200, "avgGapMs": 100}),
    (PARALLEL | {"maxWindowMs": 199}, "failed", {}),
    (PARALLEL | {"minExpectedCount": 4}, "failed", {}),
    (ON_SCREEN | {"expectedCalls": paths("/edge", "m/a")}, "passed", {"extras": ["/b", "/home"]}),
    (ON_SCREEN | {"expectedCalls": paths("/late")}, "failed", {"missing": paths("/late")}),
    (
        ON_SCREEN
        | {"afterAction": SECOND, "expectedCalls": [{"operationMatches": "^Us", "method": "post"}]},
        "passed",
        {},
    ),
    (
        ON_SCREEN | {"afterAction": SECOND, "expectedCalls": [{"operationMatches": "^us"}]},
        "failed",
        {},
    ),
    (absent(*paths("/late")), "passed", {"violations": []}),
    (absent(*paths("/late"), withinMs=3001), "failed", {"violations": ["/late"]}),
    (absent({"bodyContains": "hero"}), "failed", {"violations": ["/home"]}),
    (absent({"pathContains": "/late", "bodyContains": "x"}, withinMs=3001), "unverifiable", {}),
    (absent(*paths("/none"), withinMs=9001), "unverifiable", {}),
    (
        absent(*paths("/none"), afterAction={"kind": "timestamp", "value": T0 - 500}),
        "unverifiable",
        {},
    ),
    (
        absent(
            *paths("/b"), afterAction={"kind": "timestamp", "value": "2027-01-15T08:00:01.041Z"}
        ),
        "passed",
        {},
    ),
    (
        {"type": "sequence", "expectedOrder": paths("m/a", "/home")},
        "passed",
        {"actualOrder": ["/a", "/home"]},
    ),
    (
        {"type": "sequence", "expectedOrder": paths("/home", "m/a")},
        "failed",
        {"firstDeviationIndex": 1},
    ),
    (
        {"type": "sequence", "expectedOrder": paths("m/a", "/home"), "strict": True},
        "failed",
        {"missing": paths("/home")},
    ),
    ({"type": "sequence", "expectedOrder": paths("/b", "/home"), "strict": True}, "passed", {}),
    (
        SPEED | {"maxIndividualMs": 300, "maxTotalMs": 400},
        "passed",
        {"p50": 200, "p95": 290, "slowestMs": 300},
    ),
    (SPEED | {"maxIndividualMs": 299}, "failed", {"violators": ["/home"]}),
    (SPEED | {"maxTotalMs": 399}, "failed", {}),
    (
        SPEED | {"maxIndividualMs": 300, "withinMs": 3001},
        "unverifiable",
        {"unknownDurationCount": 1},
    ),
    (SPEED | {"maxIndividualMs": 300, "matcher": {"method": "PUT"}}, "unverifiable", {}),
    ({"type": "deduplication"}, "failed", {"duplicates": [{"key": "Feed", "count": 2}]}),
    ({"type": "deduplication", "maxDuplicates": 2}, "passed", {}),
    ({"type": "deduplication", "maxDuplicates": 2, "groupBy": "url"}, "failed", {}),
    (
        {"type": "error_handling", "expectedErrors": [{"statusCode": 503}]},
        "passed",
        {"errorsFound": ["/edge"]},
    ),
    (
        {"type": "error_handling", "expectedErrors": [{"statusCode": 500}]},
        "failed",
        {"missingErrors": [{"statusCode": 500}]},
    ),
    (
        fields(path="data.items[0].type", equals="hero", contains="er", type="string", minLength=4),
        "passed",
        {},
    ),
    (fields(path="data.items[0].tag", equals=None), "passed", {}),
    (
        fields(path="data.title", equals=None),
        "failed",
        {"mismatches": ['data.title: expected null, got "Home"']},
    ),
    (fields(path="data.items[0].n", equals=True), "failed", {}),
    (fields(path="data.items[1]"), "failed", {"mismatches": ["data.items[1]: is missing"]}),
    (fields(path="data.items[1]", exists=False), "passed", {}),
    (fields(path="data.items", minLength=2), "failed", {}),
    (fields(path="data.token", equals="abc"), "unverifiable", {}),
    ({"type": "sdui", "url": "/home"}, "passed", {"matched": True, "actual": HOME}),
    ({"type": "sdui", "url": "/home", "expectedFields": {"data": {"title": None}}}, "passed", {}),
    (
        {"type": "sdui", "url": "/home", "expectedFields": {"data": {"gone": None}}},
        "failed",
        {"mismatches": ["data.gone: is missing"]},
    ),
    ({"type": "sdui", "url": "/nowhere"}, "failed", {"matched": False}),
    ({"type": "sdui", "url": "/late"}, "unverifiable", {}),
]


async def test_each_kind_with_its_evidence(check):
    for assertion, verdict, evidence in CASES:
        result = await check(assertion)
        assert result.get("verdict") == verdict, (assertion, result)
        for key, expected in evidence.items():
            found = result[key]
            if (
                isinstance(found, list)
                and found
                and isinstance(found[0], dict)
                and "url" in found[0]
            ):
                found = [row["url"].removeprefix("https://api.example.com") for row in found]
            assert found == expected, (assertion, key)


async def test_what_was_never_captured_is_never_a_pass(check):
    for assertion, _, _ in CASES:
        assert (await check(assertion, []))["verdict"] == "unverifiable"
        assert (await check(assertion, traffic="none"))["verdict"] == "unverifiable"
    missed = [Gap(why="The app refused the certificate.")]
    assert "refused" in (await check(absent(*paths("/none")), more=missed))["message"]
    assert (await check(absent(*paths("/none")), more=missed))["verdict"] == "unverifiable"
    assert (await check(absent(*paths("/b")), more=missed))["verdict"] == "failed"
    assert (await check(ON_SCREEN | {"expectedCalls": paths("/b")}, more=missed))["passed"]
    elsewhere = await check(absent(*paths("ads.other.com")), domains=("example.com",))
    assert elsewhere["verdict"] == "unverifiable"


async def test_mistakes_are_named_and_evidence_is_bounded(check):
    for assertion, cause in [
        ({"type": "absent", "afterAction": FIRST, "forbiddenCalls": []}, "forbiddenCalls"),
        (absent({"pathContain": "/a"}), "pathContain is not known"),
        (absent({"operationMatches": "("}), "no regular expression"),
        (absent(*paths("/a"), afterAction={"kind": "index", "value": 2}), "2 recorded actions"),
        (SPEED, "needs maxIndividualMs"),
        (fields(path="a..b"), "should look like"),
        ({"type": "fast"}, "parallelism"),
    ]:
        assert cause in (await check(assertion))["message"]
    flood = [call(1000 + n, f"/x{n}?token=abc{n}def&pad={'p' * 300}") for n in range(500)]
    result = await check(absent(*paths("/x")), flood)
    assert "500 of" in result["message"]
    assert "abc0def" not in json.dumps(result)


def test_server_driven_ui_is_compared_as_a_subset():
    found = differences({"a": [1, {"b": "2"}], "c": {}}, {"a": [1.0, {"b": 2, "z": 0}, 3], "c": []})
    assert [line for line, _ in found] == [
        "a: expected 2 items, got 3",
        'a[1].b: expected "2", got 2',
        "c: expected {}, got []",
    ]


def test_a_request_belongs_to_the_latest_action_within_three_seconds():
    calls = [call(999, "/early"), *CALLS]
    journey = journey_of(
        Recording(opening(), [tap(6000, "refresh"), tap(1000, "sign_in")], calls[::-1])
    )
    assert journey.owners == [None, 0, 0, 0, 0, None, 1, 1, 1]
    steps = "tap|sign_in|GET:/a,GET:/b,GET:/edge,GET:/home→tap|refresh|" + ",".join(
        ["POST:/graphql"] * 3
    )
    assert journey.fingerprint == hashlib.sha256(steps.encode()).hexdigest()[:12]


def test_tracked_events_become_actions_and_repeat_none():
    events = [
        (1100, {"event": "ctaClicked", "elementId": "sign_in"}),  # we sent that one
        (2000, {"event": "pageDisplayed", "elementText": "Welcome", "timestamp": 5}),
        (5000, {"event": "textInput", "elementId": "q", "text": "a"}),
        (5100, {"event": "textInput", "elementId": "q", "text": "ab"}),
        (8100, {"event": "trackLink", "elementLabel": "More"}),  # surer than the screen's guess
        (9000, {"event": "back"}),
        (9500, {"event": "heartbeat"}),
    ]
    posts = [call(at, "/__track", sent=event) for at, event in events]
    tracked = filter(None, (tracked_in(post, T0) for post in posts))
    done = [tap(1000, "sign_in"), tap(8000, "wrong", "inferred"), *tracked]
    journey = journey_of(Recording(opening(), done, posts))
    assert [
        (s.did.action, s.did.target and s.did.target.name, s.did.text) for s in journey.steps
    ] == [
        ("tap", "sign_in", ""),
        ("assertVisible", "Welcome", ""),
        ("type", "q", "ab"),
        ("tap", "More", ""),
        ("back", None, ""),
    ]
    assert journey.requests == []


async def test_a_live_session_hears_tracked_events_and_waits_out_a_window(
    android, server, tmp_path
):
    har, typed = tmp_path / "in" / "export.har", "typed-by-hand"
    session = await start(android, traffic="har", harPath=str(har))
    await android.ok("tap_on", text="Count")
    tapped = time.time()
    quiet = {"sessionId": session, "assertions": [absent(*paths("/ads"), withinMs=300)]}
    assert (await server.error("network_assert", **quiet))["code"] == "UNVERIFIABLE"
    posts = {
        "/__track": {"event": "textInput", "elementId": "pin", "text": typed},
        "/login": {"p": "under-an-odd-name"},
    }
    entries = [
        {
            "startedDateTime": iso(time.time() * 1000),
            "time": 5,
            "request": {
                "method": "POST",
                "url": f"https://a.example{path}",
                "postData": {"text": json.dumps(sent)},
            },
            "response": {"status": 200, "content": {"text": json.dumps({"echo": typed})}},
        }
        for path, sent in posts.items()
    ]
    har.parent.mkdir()
    har.write_text(json.dumps({"log": {"entries": entries}}))
    await eventually(lambda: har.touch() or har.stat().st_mtime > tapped + 0.4)
    await server.ok("network_assert", **quiet)
    compiled = await stop(server, session)
    assert commands(compiled)[2::2] == [{"tapOn": {"id": "pin"}}, {"inputText": "${SECURE_INPUT}"}]
    kept = everything_in(tmp_path / "state")
    assert typed.encode() not in kept
    assert b"odd-name" not in kept


async def test_an_export_does_not_speak_for_what_came_after_it(android, server, tmp_path):
    har = tmp_path / "export.har"
    refused = await android.error(
        "capture_session", action="start", bundleId="a", traffic="har", harPath=str(tmp_path)
    )
    assert "is a folder" in refused["message"]
    session = await start(android, traffic="har", harPath=str(har))
    har.write_text(archive(entry({"text": "{}"}, startedDateTime=iso(time.time() * 1000 + 1))))
    await eventually(lambda: time.time() > har.stat().st_mtime + 0.01)
    await android.ok("tap_on", text="Count")

    async def all_unverifiable():
        for assertion in (absent(*paths("/ads"), withinMs=50), {"type": "deduplication"}):
            error = await server.error("network_assert", sessionId=session, assertions=[assertion])
            assert (error["code"], "exported before" in error["message"]) == ("UNVERIFIABLE", True)

    await all_unverifiable()
    assert "exported before the last action" in (await stop(server, session))["warnings"][0]
    await all_unverifiable()


@pytest.mark.parametrize(
    ("assertion", "verdict"),
    [
        (absent(*paths("/early")), "unverifiable"),
        (absent(*paths("/edge")), "unverifiable"),
        (absent(*paths("/in")), "failed"),
        (absent(*paths("/far")), "passed"),
        (ON_SCREEN | {"expectedCalls": paths("/early")}, "unverifiable"),
        (PARALLEL | {"matcher": {"pathContains": "/in"}, "minExpectedCount": 2}, "unverifiable"),
        (PARALLEL | {"matcher": {}, "maxWindowMs": 9000}, "passed"),
        ({**SPEED, "matcher": {"pathContains": "/in"}, "maxTotalMs": 500}, "unverifiable"),
    ],
)
async def test_whole_seconds_decide_nothing_finer(check, assertion, verdict):
    calls = [call(0, "/early"), call(2000, "/in"), call(2000, "/in2")]
    calls += [call(3000, "/edge"), call(5000, "/far")]
    result = await check(assertion, calls, [tap(500, "first")], traffic="proxyman")
    assert result["verdict"] == verdict
