import asyncio
import io
import json
import socket

import pytest
from aiohttp import web as aioweb

from podium_actors.errors import PodiumError
from podium_actors.frontends.over_http import listener, messages
from podium_actors.frontends.over_http.gate import Gate
from tests.harness import eventually
from tests.limits.table import limit
from tests.over_http.client import MCP, TOKEN, served, tool_call

POST = b"POST /message HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(messages, "PATIENCE_S", 1.0)


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "shop.example"},
        {"Host": "localhost.shop.example"},
        {"Origin": "https://shop.example"},
        {"Origin": "http://127.0.0.1.shop.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:3000", "Content-Type": "text/plain"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
    ids=str,
)
async def test_another_site_drives_nothing(web, android, headers):
    tap = tool_call("tap_on", udid=android.device.id, text="Count")
    for path in ("/mcp", "/message", "/api/wall"):
        assert (await web.send(path, tap, MCP | headers))[0] == 403
    assert android.hits == []


@pytest.mark.parametrize("name", ["localhost", "LOCALHOST:80", "127.0.0.1:1", "[::1]:8000"])
async def test_loopback_goes_by_any_of_its_names(web, name):
    headers = {"Host": name, "Origin": f"http://{name}"}
    assert (await web.send("/health", headers=headers))[0] == 200


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "", "192.0.2.7", "lab.example"])
def test_other_addresses_need_a_token(address):
    with pytest.raises(PodiumError) as refused:
        Gate(address)
    assert "PODIUM_HTTP_TOKEN" in refused.value.remediation
    assert TOKEN not in repr(Gate(address, TOKEN))


def test_a_weak_token_is_refused_and_not_repeated():
    with pytest.raises(PodiumError, match="16 to 512") as refused:
        Gate("127.0.0.1", "hunter2")
    assert "hunter2" not in str(refused.value.envelope())


async def test_a_token_guards_everything_but_the_empty_page(server, android):
    tap = tool_call("tap_on", udid=android.device.id, text="Count")
    async with served(server, TOKEN) as web:
        for given in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer ü"):
            for path in ("/mcp", "/message", "/health", "/api/wall", "/api/traces"):
                assert (await web.send(path, tap, MCP | {"Authorization": given}))[0] == 401
        right = MCP | {"Authorization": f"Bearer {TOKEN}", "Host": "lab.example"}
        assert (await web.send("/mcp", tap, right | {"Origin": "http://shop.example"}))[0] == 403
        assert android.hits == []
        assert (await web.send("/mcp", tap, right))[0] == 200
        assert android.hits == ["count"]


async def test_an_oversized_body_is_refused_before_it_is_sent(web):
    head = POST + b"Content-Length: 999999999\r\nExpect: 100-continue\r\n\r\n"
    async with web.socket(head) as (reader, _):
        assert b" 413 " in await reader.readline()


@limit("Other ways in", "An HTTP body", messages.MAX_BODY_BYTES, "bytes", usual=100_000, past="413")
@pytest.mark.parametrize("path", ["/mcp", "/message"])
async def test_an_oversized_body_of_unknown_length_is_cut_short(web, path):
    whole = json.dumps(tool_call("server_status")).encode().ljust(messages.MAX_BODY_BYTES)
    headers = MCP | {"Content-Type": "application/json"}
    async with web.session.post(web.url + path, data=io.BytesIO(whole), headers=headers) as reply:
        assert reply.status == 200

    async def chunks():
        for _ in range(9):
            yield b" " * 2**20

    async with web.session.post(web.url + path, data=chunks()) as reply:
        assert reply.status == 413
        assert "8 MiB" in (await reply.json())["error"]["message"]
    assert (await web.send("/health"))[0] == 200


async def test_a_client_that_asks_first_is_told_to_go_on(web):
    body = json.dumps(tool_call("server_status")).encode()
    head = POST + b"Content-Length: %d\r\nExpect: 100-continue\r\n\r\n" % len(body)
    async with web.socket(head) as (reader, writer):
        assert b" 100 " in await reader.readuntil(b"\r\n\r\n")
        writer.write(body)
        assert b" 200 " in await reader.readline()


@limit(
    "Other ways in",
    "Time to send an HTTP request, besides 1 s for each 64 KiB",
    messages.PATIENCE_S,
    "s",
    usual=1,
    past="408, and nothing is run. An answer read as slowly is cut off",
)
@pytest.mark.usefixtures("impatient")
@pytest.mark.parametrize("sent", [b"", POST, POST + b"Content-Length: 50\r\n\r\n{"])
async def test_a_slow_client_is_told_so_while_others_are_served(web, sent):
    async with web.socket(sent) as (reader, _):
        assert (await web.send("/health"))[0] == 200
        assert b" 408 " in await reader.readline()


@pytest.mark.usefixtures("impatient")
async def test_patience_is_for_each_request_and_spares_an_idle_connection(web):
    health = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
    async with web.socket(health) as (reader, writer):
        await reader.readuntil(b"}")
        async with web.socket() as (later, _):
            assert b" 408 " in await later.readline()  # so that much time has passed
        writer.write(health)
        assert b" 200 " in await reader.readuntil(b"}")
        writer.write(POST)
        assert b" 408 " in await reader.readline()


@pytest.mark.usefixtures("impatient")
async def test_a_client_that_never_reads_is_hung_up_on(monkeypatch):
    monkeypatch.setattr(messages, "SLOWEST_BYTES_PER_S", 2**40)
    asked = []

    async def large(request):
        asked.append(request.protocol)
        return aioweb.Response(body=bytes(32 * 2**20))

    async with listener.listening(Gate("127.0.0.1"), 0, {"/": listener.Route("GET", large)}) as url:
        with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as deaf:
            deaf.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n")
            await eventually(lambda: asked and asked[0].transport is None)


async def test_what_is_not_http_gets_400(web):
    async with web.socket(b"\x16\x03\x01 hello\r\n\r\n") as (reader, _):
        assert b" 400 " in await reader.readline()


@limit("Other ways in", "HTTP connections", listener.MAX_CONNECTIONS, usual=200, past="503")
async def test_one_connection_too_many_is_told_so(web, monkeypatch):
    monkeypatch.setattr(listener, "MAX_CONNECTIONS", 1)  # a test may not have so many descriptors
    assert (await web.send("/health"))[0] == 200
    async with web.socket(POST) as (reader, _):
        assert b" 503 " in await asyncio.wait_for(reader.readline(), 10)
    assert (await web.send("/health"))[0] == 200
