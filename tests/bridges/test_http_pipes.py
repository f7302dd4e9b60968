"""Against aiohttp's own server, and against raw sockets that misbehave."""

import asyncio

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server

from podium_actors.bridges.http_pipes import HttpPipes
from podium_actors.errors import Code, PodiumError, UndeliveredError
from tests.harness import eventually
from tests.sandbox.real_adb import free_port


async def test_one_pipe_serves_many_requests_until_it_has_been_idle():
    seen = []

    async def echo(request):
        seen.append((request.transport, request.path, request.headers.get("Authorization")))
        response = web.StreamResponse(status=201)
        response.enable_chunked_encoding()
        await response.prepare(request)
        await response.write(await request.read() * 2**20)
        return response

    app = web.Application()
    app.router.add_route("*", "/{path:(?s:.*)}", echo)
    async with Server(app, host="127.0.0.1") as server:
        pipes = HttpPipes("it", f"http://a:b%40@127.0.0.1:{server.port}/hub", keepalive_s=0.5)
        assert await pipes.request("POST", "/x y\r\nz", b"{}") == (201, b"{}" * 2**20)
        assert await pipes.request("GET", "/status") == (201, b"")
        transport = seen[0][0]
        assert seen == [(transport, f"/hub{p}", "Basic YTpiQA==") for p in ("/x y\r\nz", "/status")]
        await eventually(transport.is_closing)
        assert (await pipes.request("GET", "/again"))[0] == 201
        await pipes.close()


@pytest.mark.parametrize(
    ("answer", "body"),
    [
        (b"", None),
        (b"not http\r\n\r\n", None),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nhalf", None),
        (b"HTTP/1.0 200 OK\r\n\r\nto the end", b"to the end"),
    ],
)
async def test_a_request_that_left_is_never_repeated_or_called_undelivered(answer, body):
    requests = []

    async def serve(reader, writer):
        requests.append(await reader.readuntil(b"\r\n\r\n"))
        writer.write(answer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        pipes = HttpPipes("it", f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", 5)
        for _ in range(2):
            if body:
                assert await pipes.request("GET", "/") == (200, body)
                continue
            with pytest.raises(PodiumError) as caught:
                await pipes.request("GET", "/")
            assert (type(caught.value), caught.value.code) == (PodiumError, Code.LINK_LOST)
    assert len(requests) == 2


async def test_a_refused_connection_is_undelivered():
    with pytest.raises(UndeliveredError):
        await HttpPipes("it", f"http://127.0.0.1:{free_port()}", 5).request("POST", "/", b"{}")
