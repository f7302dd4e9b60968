"""`mobilecli server start`: the same commands as JSON-RPC over HTTP."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from podium_actors.sandbox.arguments import ProgramError
from podium_actors.sandbox.ios.wda.server import CONTENT_LENGTH
from podium_actors.sandbox.loop import Listener

Data = dict[str, Any]
Perform = Callable[[list[str]], Awaitable[object]]

# Each method as a command line, in which a name in braces is one of its parameters.
METHODS = {
    "device.info": "device info",
    "device.dump.ui": "dump ui --format {format}",
    "device.screenshot": "screenshot --output data: --format {format}",
    "device.io.orientation.get": "device orientation get",
    "device.io.orientation.set": "device orientation set {orientation}",
    "device.io.tap": "io tap {x},{y}",
    "device.io.longpress": "io longpress {x},{y} --duration {duration}",
    "device.io.swipe": "io swipe {x1},{y1},{x2},{y2}",
    "device.io.text": "io text -- {text}",
    "device.io.button": "io button {button}",
    "device.webview.list": "webview list",
    "device.webview.evaluate": "webview eval -- {id} {expression}",
}
DEFAULTS = {"format": "", "duration": ""}


class RefusalError(Exception):
    pass


async def serve(address: str, perform: Perform) -> int:
    listener = Listener(partial(_connection, perform))
    try:
        await listener.open(int(address.rpartition(":")[2] or 12000))
    except (OSError, ValueError):
        raise ProgramError(f"listen tcp {address}: bind: address already in use") from None
    try:
        await asyncio.Event().wait()
    finally:
        listener.close()
    return 0


async def _connection(
    perform: Perform, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
) -> None:
    while True:
        head = await reader.readuntil(b"\r\n\r\n")
        length = CONTENT_LENGTH.search(head)
        body = await reader.readexactly(int(length[1])) if length else b""
        is_call = head.startswith(b"POST /rpc ")
        answer = await _answer(perform, json.loads(body)) if is_call else {"status": "ok"}
        content = json.dumps(answer, separators=(",", ":")).encode()
        writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(content), content))
        await writer.drain()


async def _answer(perform: Perform, request: Data) -> Data:
    envelope = {"jsonrpc": "2.0", "id": request.get("id")}
    if (command := METHODS.get(request.get("method", ""))) is None:
        return envelope | {"error": {"code": -32601, "message": "Method not found"}}
    try:
        params = DEFAULTS | request["params"]
        words = [word.format(**params) for word in f"--device {{deviceId}} {command}".split()]
        return envelope | {"result": await perform(words)}
    except (KeyError, RefusalError) as error:
        return envelope | {"error": {"code": -32000, "message": "Server error", "data": str(error)}}
