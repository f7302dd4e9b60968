"""Stubs written from traffic, as our server and real WireMock answer from them."""

import asyncio
import json
import time

import aiohttp
import pytest
from yarl import URL

from podium_actors.automation.network.replay import stub_server
from podium_actors.bridges.resident import free_ports
from podium_actors.errors import PodiumError
from podium_actors.formats.redaction import MASK
from podium_actors.formats.stubs.scrubbing import Scrubber
from podium_actors.formats.stubs.writing import MockingConfig, stubs_of
from podium_actors.formats.traffic.bodies import body_of
from podium_actors.formats.traffic.exchange import Body, Exchange
from tests import needs
from tests.network.rig import PASSWORD, SHOP, TOKEN, Backend, install_shop, write_stubs
from tests.network.wiremock import BRIEF_RUN, wiremock

PNG = b"\x89PNG\r\n\x1a\n\xff\x00"
NOW = int(time.time() * 1000)


def exchange(url, answer, sent=None, **facts):
    data = answer if isinstance(answer, bytes) else json.dumps(answer).encode()
    usual = {
        "id": url,
        "url": url if "://" in url else f"http://a.test{url}",
        "method": "POST" if sent else "GET",
        "started_ms": NOW,
        "status": 200,
        "request_body": sent and Body(json.dumps(sent)),
        "response_body": body_of(data),
    }
    return Exchange(**usual | facts)


def call(name, **variables):
    return {"operationName": name, "query": f"query {name} {{ x }}", "variables": variables}


RECORDED = [
    *(exchange("/poll", state) for state in ("queued", "queued", "done")),
    exchange("/items", "all"),
    exchange("/items?page=1", "one"),
    exchange("/items?page=2&q=%E5%AF%BF+x", "two"),
    exchange("/tags?t=a&t=b", "both"),
    exchange("/tags?t=a", "just a"),
    exchange(f"/feed?access_token={TOKEN}&_={NOW}", "feed"),
    exchange("/me", "a"),
    exchange("http://b.test/me", "b"),
    exchange("http://b.test:8080/me", "b on 8080"),
    exchange("/v1.0/a+b(c)", "escaped"),
    exchange("/v1_0/a/b/c", "same file name"),
    exchange("/caf%C3%A9", "寿司 {{x}}"),
    exchange("/logo.png", PNG, mime_type="image/png"),
    exchange("/old", b"", status=302, response_headers=(("Location", "/items"),)),
    exchange("/gone", b"", status=204, method="DELETE"),
    exchange("/graphql", "user 1", call("User", id=1)),
    exchange("/graphql", "user 2", call("User", id=2)),
    exchange("/graphql", "cart", call("Cart")),
    exchange("/graphql", "in", call("Login", user="ann", password=PASSWORD)),
    exchange("/graphql", "bare", {"query": "{ viewer { id } }"}),
    exchange("/graphql", "inline", {"query": f'mutation {{ login(password: "{PASSWORD}") }}'}),
    exchange("/graphql", "batch", [call("Cart"), call("User", id=1)]),
]
# In another order than recorded. None is "no stub".
ASKED = [
    *(
        (e.method, e.url, e.request_body and json.loads(e.request_body.text), e)
        for e in RECORDED[:2:-1]
    ),
    *(("GET", "http://a.test/poll", None, RECORDED[turn]) for turn in (0, 1, 2, 2)),
    ("GET", "http://a.test/feed?_=1&access_token=other", None, RECORDED[8]),
    ("POST", "http://a.test/graphql", call("Login", password="x", user="ann"), RECORDED[21]),
    ("POST", "http://a.test/graphql", call("User", id=3), None),
    ("GET", "http://a.test/items?page=1&page=9&page=8", None, RECORDED[4]),
    ("GET", "http://a.test/items?page=3", None, None),
    ("GET", "http://c.test/me", None, None),
    ("GET", "http://a.test/v1x0/aab(c)", None, None),
    ("PUT", "http://a.test/items", None, None),
]


async def ask(port, method, url, sent=None):
    """Always of the loopback port; the URL's host goes only into the header."""
    url = URL(url, encoded=True)
    target = URL(f"http://127.0.0.1:{port}{url.raw_path_qs}", encoded=True)
    headers = {"Host": url.host_port_subcomponent}
    async with (
        aiohttp.ClientSession() as http,
        http.request(method, target, json=sent, headers=headers, allow_redirects=False) as got,
    ):
        return got.status, got.content_type, got.headers.get("Location"), await got.read()


async def all_answers(port):
    answers = [await ask(port, method, url, sent) for method, url, sent, _ in ASKED]
    return [None if answer[0] == 404 else answer for answer in answers]


async def test_nothing_collapses_and_misses_are_reported(tmp_path):
    async with stub_server(write_stubs(stubs_of(RECORDED), tmp_path), 0) as replay:
        answers = await all_answers(replay.port)
    for (_, url, sent, recorded), answer in zip(ASKED, answers, strict=True):
        assert (answer and answer[0]) == (recorded and recorded.status), (url, sent)
        if recorded and recorded.status == 200:
            assert body_of(answer[3]) == recorded.response_body, (url, sent)
    report = replay.report()
    assert (report["served"], report["unmatchedCount"]) == (len(ASKED) - 5, 5)
    assert report["unmatched"][0]["request"] == "POST http://a.test/graphql User"
    assert "queryParameters.page" in report["unmatched"][1]["nearest"]


async def test_real_wiremock_gives_the_same_answers(tmp_path):
    root = write_stubs(stubs_of(RECORDED), tmp_path)
    async with (
        wiremock(needs.program("java"), needs.npm("wiremock"), root, *BRIEF_RUN) as port,
        stub_server(root, 0) as replay,
    ):
        assert await all_answers(port) == await all_answers(replay.port)


def test_the_files_have_the_documented_form():
    stubs = stubs_of([exchange("/api/login", b"", {"user": "ann"})])
    mapping = json.loads(stubs.files["mappings/post_api_login.json"])
    assert mapping.pop("metadata") == {"podium": {"version": 1, "host": "a.test", "port": 80}}
    assert mapping == {
        "priority": 1,
        "request": {"method": "POST", "urlPathPattern": "/api/login"},
        "response": {
            "status": 200,
            "bodyFileName": "post_api_login_response.json",
            "headers": {"Content-Type": "application/json"},
        },
    }
    assert stubs.files["__files/post_api_login_response.json"] == b"{}"


def test_secrets_stay_out_but_code_and_types_still_work():
    script = f'login({{password: field.value}}); boot("{TOKEN}"); var apiKey = "k3y-4f9a1c77";'
    cookie = (("Set-Cookie", "sid=c00kie-77aa; HttpOnly"),)
    recorded = [
        exchange("/login", {"token": TOKEN, "token_expires_in": 60, "pin": 4711}, {"p": PASSWORD}),
        exchange("/echo", {"said": f"hi {PASSWORD}"}, response_headers=cookie),
        exchange(f"/users/{TOKEN}/{PASSWORD}?x={PASSWORD}", {"note": "c00kie-77aa"}),
        exchange("/graphql", {}, call("Login", p=PASSWORD)),
        exchange("/app.js", script.encode(), mime_type="text/javascript"),
        exchange("/old", f"é password={PASSWORD}".encode("latin-1"), mime_type="text/plain"),
    ]
    files = stubs_of(recorded, scrubber=Scrubber(recorded, [PASSWORD])).files
    everything = b"".join([*files.values(), *map(str.encode, files)]).decode("latin-1")
    for secret in (TOKEN, PASSWORD, "4711", "c00kie-77aa", "k3y-4f9a1c77"):
        assert secret not in everything
    assert "login({password: field.value});" in everything
    assert json.loads(files["__files/post_login_response.json"])["token_expires_in"] == 60
    assert TOKEN.encode() in b"".join(stubs_of(recorded, keep_secrets=True).files.values())


def test_no_answer_is_made_up():
    stubs = stubs_of(
        [
            exchange("/a", b"", response_body=None),
            exchange("/b", b"", response_body=Body("[1,", truncated=True)),
            exchange("/c", b"", status=None, error="reset"),
        ]
    )
    assert (stubs.files, len(stubs.skipped)) == ({}, 3)
    with pytest.raises(ValueError, match="include needs routes"):
        MockingConfig(mode="include")


async def test_an_odd_answer_spoils_no_replay(tmp_path):
    headers = (("Bad Name", "x"), ("X-Cut", "a\rb"), ("Content-Type", "a\0"), ("Location", "/b"))
    stubs = stubs_of([exchange("/a", "odd", status=999, response_headers=headers)])
    async with stub_server(write_stubs(stubs, tmp_path), 0) as replay:
        answer = await ask(replay.port, "GET", "http://a.test/a")
    assert answer == (999, "application/json", "/b", b'"odd"')


def test_a_secret_is_found_in_any_spelling():
    scrubber = Scrubber([exchange("/in", {"token": TOKEN})], ["a/b c<d", "half\ud83d"])
    shown = f"?p=a%2Fb%20c%3Cd <i>a/b c&lt;d</i> /{TOKEN}.json It is {TOKEN}."
    assert scrubber.text(shown).replace(MASK, "*") == "?p=* <i>*</i> /*.json It is *."


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
async def test_a_mapping_as_people_save_it(tmp_path, encoding):
    text = '{\n// for the demo\n"request": {"url": "/a", "method": "get"},'
    text += '"response": {"status": "200", "body": "http://寿"}}'
    (write_mapping(tmp_path, text, encoding) / "mappings/own.json").rename(
        tmp_path / "mappings/OWN.JSON"
    )
    (tmp_path / "mappings/folder.json").mkdir()
    async with stub_server(tmp_path, 0) as replay:
        assert (await ask(replay.port, "GET", "http://a.test/a"))[3].decode() == "http://寿"


async def test_other_routes_go_on_to_the_backend(tmp_path):
    with Backend(tmp_path, tls=False) as backend:
        config = MockingConfig(mode="include", routes=["/me"], proxyBaseUrl=backend.url)
        async with stub_server(write_stubs(stubs_of(RECORDED, config), tmp_path), 0) as replay:
            assert (await ask(replay.port, "GET", "http://a.test/me"))[3] == b'"a"'
            assert (
                b"Cart"
                in (await ask(replay.port, "POST", "http://a.test/graphql", call("Cart")))[3]
            )
            await ask(replay.port, "GET", "http://a.test/signed?s=a%2Fb%7e")
        assert backend.seen == [("POST", "/graphql"), ("GET", "/signed?s=a%2Fb%7e")]


def write_mapping(root, mapping, encoding="utf-8"):
    (root / "mappings").mkdir(exist_ok=True)
    text = mapping if isinstance(mapping, str) else json.dumps(mapping, indent=1)
    (root / "mappings/own.json").write_text(text, encoding=encoding, newline="\r\n")
    return root


async def test_mappings_written_by_hand(tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    (root := tmp_path / "stubs").mkdir()
    mappings = [
        {"priority": 2, "request": {"url": "/a"}, "response": {"jsonBody": [1]}},
        {"request": {"urlPattern": "/a.*", "method": "ANY"}, "response": {"body": "wide"}},
        {"request": {"urlPath": "/lost"}, "response": {"bodyFileName": "lost.json"}},
        {"request": {"urlPath": "/out"}, "response": {"bodyFileName": "../../outside.txt"}},
        {"request": {"urlPath": "/cut"}, "response": {"fault": "EMPTY_RESPONSE"}},
    ]
    async with stub_server(write_mapping(root, {"mappings": mappings}, "utf-16"), 0) as replay:
        paths = ("a", "ab", "lost", "out")
        got = [await ask(replay.port, "GET", f"http://a.test/{path}") for path in paths]
        assert [each[3] for each in got[:2]] == [b"[1]", b"wide"]
        assert [each[0] for each in got[2:]] == [500, 500]
        with pytest.raises(aiohttp.ClientError):
            await ask(replay.port, "GET", "http://a.test/cut")
        reader, writer = await asyncio.open_connection("127.0.0.1", replay.port)
        writer.write(b"nonsense\r\n\r\n")
        assert (await reader.read()).startswith(b"HTTP/1.1 400")
        writer.close()
    assert "leads out of" in replay.report()["warnings"][1]


@pytest.mark.parametrize(
    ("mapping", "complaint"),
    [
        ('{"request":\n', "own.json:2"),
        ("```json\n{}\n```", "Markdown fence"),
        ("", "is empty"),
        ({"request": {"method": "GET."}, "response": {}}, "no HTTP method"),
        ({"request": {}}, "response"),
        ({"request": {"cookies": {}}, "response": {}}, "request.cookies is not supported"),
        ({"request": {"urlPattern": "("}, "response": {}}, "malformed"),
        ({"request": {"headers": 3}, "response": {}}, "wrong type"),
        ({"request": {}, "response": {"transformers": ["response-template"]}}, "transformers"),
    ],
)
async def test_what_is_not_understood_is_refused_by_name(tmp_path, mapping, complaint):
    with pytest.raises(PodiumError, match=complaint):
        async with stub_server(write_mapping(tmp_path, mapping), 0):
            pass


async def test_run_flow_serves_an_app_that_is_sent_to_the_stubs(android, backend, tmp_path):
    recorded = [
        exchange("/api/login", {"token": TOKEN}, {"password": PASSWORD}),
        exchange("/api/items", {"items": [{"name": "Limes"}]}),
    ]
    [port], stubs = free_ports(1), str(write_stubs(stubs_of(recorded), tmp_path / "stubs"))
    install_shop(android.device, backend).backend = f"http://127.0.0.1:{port}"
    flow = f"appId: {SHOP}\n---\n- launchApp\n- tapOn: Sign in\n- assertVisible: Limes\n"
    flow += f"- assertTrue: ${{STUB_SERVER_PORT == {port}}}\n"
    run = await android.ok("run_flow", yaml=flow, stubsDir=stubs, stubServerPort=port)
    assert run["replay"] == {"stubServerPort": port, "stubs": 2, "served": 2, "unmatchedCount": 0}
    reverses = android.device.device.reverses
    assert not reverses
    reverses[f"tcp:{port}"] = "tcp:3000"  # the user's own
    failing = flow + "- assertTrue: ${false}\n"
    await android.error("run_flow", yaml=failing, stubsDir=stubs, stubServerPort=port)
    assert reverses == {f"tcp:{port}": "tcp:3000"}
    (tmp_path / "open.yaml").write_text(flow)
    spec = {"name": "Limes", "appBundleId": SHOP, "flowsDir": str(tmp_path), "traffic": "none"}
    spec |= {"setup": [{"flow": "open"}], "actions": [{"wait": 1}], "settleMs": 0}
    run = await android.ok("run_flow", yaml=json.dumps(spec), stubsDir=stubs, stubServerPort=port)
    assert run["phases"]["replay"]["served"] == 2
    error = await android.error("run_flow", yaml=flow, stubsDir=str(tmp_path / "none"))
    assert "mappings/" in error["message"]
