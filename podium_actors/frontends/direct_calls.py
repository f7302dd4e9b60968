"""Tool calls answered straight from the wire: the SDK's own handling costs a third of a tap."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any, Literal

import msgspec
from mcp import types

from podium_actors.frontends.mcp_server import answer_with_progress, result_of
from podium_actors.runtime.actor import cancel_once
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Call, dispatch

RequestId = int | str
logger = logging.getLogger(__name__)
_MODERN_META = "io.modelcontextprotocol/protocolVersion"


class _Params(msgspec.Struct):
    name: str
    arguments: dict[str, Any] = {}
    meta: dict[str, Any] = msgspec.field(default_factory=dict, name="_meta")


class _Request(msgspec.Struct):
    jsonrpc: Literal["2.0"]
    id: RequestId
    method: Literal["tools/call"]
    params: _Params


_decode = msgspec.json.Decoder(_Request).decode


class DirectCalls:
    """Takes the well-formed calls of a client that has shaken hands. All else is the SDK's."""

    def __init__(self, services: Services, write: Callable[[bytes], None]) -> None:
        self.greeted = False
        self._services = services
        self._write = write
        self._running: dict[asyncio.Task[None], RequestId] = {}

    def takes(self, line: bytes) -> bool:
        return self.greeted and self.start(line) is not None

    def start(self, line: bytes) -> asyncio.Task[None] | None:
        try:
            request = _decode(line)
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            return None
        if _MODERN_META in request.params.meta:
            return None
        task = asyncio.create_task(self._answer(request))
        self._running[task] = request.id
        task.add_done_callback(self._running.pop)
        return task

    def cancel(self, request_id: object) -> None:
        """As the protocol says, a cancelled call gets no answer."""
        for task, running_id in self._running.items():
            if str(running_id) == str(request_id):
                cancel_once(task)

    async def close(self) -> None:
        self.greeted = False
        closed = {"code": types.CONNECTION_CLOSED, "message": "Connection closed"}
        for task, request_id in self._running.items():
            if cancel_once(task):
                self._send(id=request_id, error=closed)
        await asyncio.gather(*self._running, return_exceptions=True)

    async def _answer(self, request: _Request) -> None:
        call = Call(request.params.name, request.params.arguments)
        token = request.params.meta.get("progressToken")

        async def report(count: int, message: str) -> None:
            news = {"progressToken": token, "progress": count, "message": message}
            self._send(method="notifications/progress", params=news)

        try:
            if token is None:
                answer = await dispatch(call, self._services)
            else:
                answer = await answer_with_progress(call, self._services, report)
            self._send(id=request.id, result=result_of(answer))
        except Exception:  # a bug of ours, which must not leave the client waiting
            logger.exception("%s could not be answered", call.tool)
            self._send(
                id=request.id, error={"code": types.INTERNAL_ERROR, "message": "Internal error"}
            )

    def _send(self, **message: object) -> None:
        self._write(msgspec.json.encode({"jsonrpc": "2.0", **message}))
