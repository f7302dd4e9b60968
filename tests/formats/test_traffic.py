"""Exchanges: how they are folded, buffered, redacted and archived."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium_actors.formats.redaction import MASK, redact, redact_body, redact_text, redact_url
from podium_actors.formats.ring import Ring
from podium_actors.formats.traffic.cdp_network import MAX_BODY, Traffic
from podium_actors.formats.traffic.exchange import Body, Exchange, network_entry
from tests.har import check_har, to_har

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiJTM0NSM1QifQ.S3CR3T"


@given(st.lists(st.integers(0, 30)), st.integers(0, 40))
def test_a_ring_accounts_for_every_item(sizes, mark):
    ring = Ring(5, max_size=20)
    for number, size in enumerate(sizes):
        ring.add(number, size)
    read = ring.since(mark := min(mark, len(sizes)))
    assert read.items == list(range(mark + read.dropped, len(sizes)))
    assert len(ring) <= 5
    assert sum(sizes[number] for number in ring) <= 20
    assert not ring.dropped or len(ring) == 5 or sum(sizes[ring.dropped - 1 :]) > 20


def sent(name="1", url="http://a.test/", at=1.0, **more):
    request = {"url": url, "method": "POST", "headers": {"A": "b"}, "postData": "x" * 10**5}
    params = {"requestId": name, "request": request, "timestamp": at, "wallTime": 1700.0 + at}
    return "Network.requestWillBeSent", {**params, **more}


ANSWERED = (
    "Network.responseReceived",
    {
        "requestId": "1",
        "timestamp": 1.25,
        "response": {"status": 404, "headers": {"Set-Cookie": "a=1; Path=/\nb=2"}},
    },
)
FINISHED = "Network.loadingFinished", {"requestId": "1", "timestamp": 1.5, "encodedDataLength": 9}


def folded(*events, capacity=10):
    traffic = Traffic(capacity)
    for method, params in events:
        traffic.feed(method, params, 5.0)
    return traffic


@pytest.mark.parametrize("events", [(sent(), ANSWERED, FINISHED), (ANSWERED, FINISHED, sent())])
def test_events_fold_in_either_order(events):
    [exchange] = folded(*events).since().items
    entry = network_entry(exchange)
    assert (entry["status"], entry["ts"], entry["encodedDataLength"]) == (404, 1_701_000, 9)
    assert entry["timing"] == {"waitMs": 250, "durationMs": 500}
    assert exchange.failed
    assert exchange.request_body == Body("x" * MAX_BODY, truncated=True)
    [archived] = check_har(to_har([exchange]))
    assert [cookie["name"] for cookie in archived["response"]["cookies"]] == ["a", "b"]
    assert archived["startedDateTime"] == "1970-01-01T00:28:21.000Z"


def test_each_hop_of_a_redirect_is_an_exchange():
    onward = sent(url="http://b.test/", at=1.1, redirectResponse={"status": 302})
    hops = folded(sent(), onward, ANSWERED).since().items
    assert [(hop.url, hop.status) for hop in hops] == [
        ("http://a.test/", 302),
        ("http://b.test/", 404),
    ]
    assert len({hop.id for hop in hops}) == 2


@pytest.mark.parametrize("cancelled", [False, True])
def test_a_request_that_the_app_cancelled_has_not_failed(cancelled):
    end = "Network.loadingFailed", {"requestId": "1", "errorText": "gone", "canceled": cancelled}
    [exchange] = folded(sent(), end).since().items
    assert exchange.failed is not cancelled


def test_traffic_is_bounded_and_counts_what_it_cannot_read():
    odd = "Network.responseReceived", {"requestId": "1", "response": 7}
    traffic = folded(*(sent(str(n)) for n in range(25)), FINISHED, odd)
    read = traffic.since()
    assert ([e.id for e in read.items], read.dropped) == ([str(n) for n in range(15, 25)], 15)
    assert traffic.unreadable == 1


@pytest.mark.parametrize(
    "url",
    [
        "https://a.test/?keep=1&access_token=S3CR3T",
        "https://a.test/?keep=1#id_token=S3CR3T",
        "https://a.test/cb?code=S3CR3T&keep=1",
        "https://me:S3CR3T@a.test/?keep=1",
        "https://a.test/?X-Amz-Signature=S3CR3T&keep=1",
        "https://a.test/?user%5Bpassword%5D=S3CR3T&keep=1",
        "https://a.test/?next=https%3A%2F%2Fb.test%2F%3FapiKey%3DS3CR3T&keep=1",
        "https://a.test/p;jsessionid=S3CR3T?keep=1",
        f"https://a.test/reset/{JWT}?keep=1",
    ],
)
def test_tokens_leave_urls(url):
    assert "S3CR3T" not in redact_url(url)
    assert "keep=1" in redact_url(url)


@pytest.mark.parametrize(
    "text",
    [
        '{"keep":1,"user":{"refreshToken":"S3CR3T"}}',
        '{"keep":1,"credentials":{"a":["S3CR3T"]}}',
        '{"keep":1,"password":"a \\" S3CR3T',
        json.dumps({"keep": json.dumps({"password": "a S3CR3T"})}),
        "keep=1&client_secret=S3CR3T",
        "keep {token: 'a S3CR3T'}",
        "keep Authorization: Basic S3CR3T",
        "keep\nCookie: a=b; c=S3CR3T",
        "keep GET https://a.test/?key=S3CR3T",
        "keep sent Bearer S3CR3TS3CR3T",
        'keep; name="password"\r\n\r\nS3CR3T\r\n--',
        "<keep><Password>S3CR3T</Password></keep>",
        f"keep {JWT}",
    ],
)
def test_tokens_leave_bodies(text):
    masked = redact_body(Body(text)).text
    assert "S3CR3T" not in masked
    assert "keep" in masked


@pytest.mark.parametrize(
    "text",
    [
        '{ "token_type": "x", "author": "Zoë", "auth": {"user": "b", "token": null}, "code": 4 }',
        "auth: started, status code=500, see https://a.test/@me?page=2",
        "SyntaxError: Unexpected token '<'",
    ],
)
def test_what_is_no_secret_stays_as_it_was(text):
    assert redact_body(Body(text)).text == text


@pytest.mark.timeout(20)
@pytest.mark.parametrize("unit", ["a", "token=", 'token:"\\', "://", "eyJ", "?a", "<a", "[", "a "])
def test_no_text_makes_redaction_backtrack(unit):
    text = unit * 50_000
    assert redact_text(text)
    assert redact_url(text)
    assert redact_body(Body(text)).text


def test_no_secret_reaches_an_archive():
    exchange = Exchange(
        id="1",
        url="https://a.test/?token=S3CR3T&q=%E6%97%A5#top",
        started_ms=0,
        request_headers=(("COOKIE", "a=S3CR3T"), ("Referer", "https://a.test/?sig=S3CR3T")),
        request_body=Body("anything S3CR3T"),
        response_headers=(("X-Api-Key", "S3CR3T"), ("Access-Control-Allow-Credentials", "true")),
        response_body=Body('{"jwt":"S3CR3T","n":1}'),
    )
    archive = to_har([redact(exchange)])
    [entry] = check_har(archive)
    assert "S3CR3T" not in json.dumps(archive)
    assert entry["request"]["postData"]["text"] == MASK
    assert entry["request"]["queryString"][1] == {"name": "q", "value": "日"}
    assert entry["response"]["headers"][1]["value"] == "true"
    assert json.loads(entry["response"]["content"]["text"]) == {"jwt": MASK, "n": 1}
