"""The least that an `mcp` server can be over HTTP, in the SDK's faster, plain-JSON mode."""

import socket
import sys

import uvicorn
from empty_server import empty_server

listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
app = empty_server().streamable_http_app(json_response=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])
