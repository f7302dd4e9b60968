"""A client of the server's port, and the server as a process."""

import asyncio
import re
import subprocess
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit

import aiohttp

from podium_actors.frontends.over_http.gate import Gate
from podium_actors.frontends.over_http.server import serving_http
from tests import needs
from tests.harness import SERVER

TOKEN = "a-token-for-the-tests"
MCP = {"Accept": "application/json, text/event-stream"}
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "test", "version": "0"},
}


def rpc(method, params=None, number=1):
    return {"jsonrpc": "2.0", "id": number, "method": method, "params": params or {}}


def tool_call(tool, /, **arguments):
    return rpc("tools/call", {"name": tool, "arguments": arguments})


def node(package, script, *arguments, home):
    """Runs one of the protocol's official programs."""
    command = [needs.program("node"), needs.npm(f"@modelcontextprotocol/{package}") / script]
    # Left alone, the Inspector would use the keychain and the user's home.
    env = {"HOME": str(home), "MCP_INSPECTOR_SECRET_STORE": "memory", "NO_COLOR": "1"}
    return subprocess.run(
        [*command, *arguments], env=env, cwd=home, capture_output=True, text=True, check=False
    )


class Client:
    def __init__(self, url, session):
        self.url = url
        self.port = urlsplit(url).port
        self.session = session

    async def send(self, path, body=None, headers=None, method=None):
        """The status and the JSON of the answer."""
        given = {"data": body} if isinstance(body, bytes) else {"json": body}
        method = method or ("GET" if body is None else "POST")
        async with self.session.request(method, self.url + path, headers=headers, **given) as reply:
            return reply.status, await reply.json(content_type=None)

    async def greet(self):
        """The headers of a new MCP session."""
        async with self.post_mcp(rpc("initialize", HELLO), MCP) as reply:
            await reply.read()
            return {**MCP, "Mcp-Session-Id": reply.headers["Mcp-Session-Id"]}

    def post_mcp(self, message, headers):
        return self.session.post(f"{self.url}/mcp", json=message, headers=headers)

    @asynccontextmanager
    async def socket(self, first=b""):
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)
        writer.write(first)
        try:
            yield reader, writer
        finally:
            writer.transport.abort()


@asynccontextmanager
async def served(server, token=None):
    async with (
        serving_http(server.services, Gate("127.0.0.1", token), 0) as url,
        aiohttp.ClientSession() as session,
    ):
        yield Client(url, session)


@contextmanager
def server_process(env, *flags):
    """Gives the process and its base URL."""
    command = [*SERVER, *flags, "serve", "--http", "0"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            line = process.stderr.readline()
            found = re.search(r"(http://\S+)/mcp", line)
            assert found, line
            yield process, found[1]
        finally:
            process.terminate()
            process.wait(30)
