"""A session of the Chrome DevTools Protocol: numbered commands, their answers, and events."""

import asyncio
import itertools
import json
import logging
import re
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Self

import msgspec

from podium_actors.bridges.websocket import MESSAGE_CAP, Dial, open_websocket
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

Listener = Callable[[str, dict[str, Any]], None]
Params = Mapping[str, object] | None
logger = logging.getLogger(__name__)

AT_A_STRETCH = 8  # messages read before others get the loop
_LEADING_ID = re.compile(rb'\{\s*"id":\s*(\d{1,18})\b')


class RefusedError(PodiumError):
    """The peer answered a command with an error."""

    number = 0  # JSON-RPC's: -32601 for a method that it does not have
    reason = ""


def result_of(peer: str, method: str, answer: dict[str, Any]) -> dict[str, Any]:
    """`failure` is an error of ours, put where an answer will no longer come."""
    if failure := answer.get("failure"):
        raise failure
    if error := answer.get("error"):
        fields: dict[str, Any] = error if isinstance(error, dict) else {"message": error}
        reason = excerpt(str(fields.get("message")))
        refusal = RefusedError(
            Code.COMMAND_FAILED, f"{peer} refused {method}: {reason}.", "Correct the request."
        )
        refusal.number, refusal.reason = fields.get("code", 0), reason
        raise refusal
    result = answer.get("result")
    return result if isinstance(result, dict) else {}


def script_threw(what: object) -> PodiumError:
    return PodiumError(
        Code.COMMAND_FAILED,
        f"The script threw: {excerpt(str(what))}",
        "Correct the script, or wait until the page has what it needs.",
    )


def not_json(why: str) -> PodiumError:
    return PodiumError(
        Code.COMMAND_FAILED,
        f"The script ran, but its value is not JSON: {why}.",
        "Return plain data, without cycles, symbols or windows.",
    )


class CdpSession:
    """It sets no time limit: cancel a `send`, and its late answer is dropped."""

    def __init__(self, peer: str, socket: "ClientConnection", listener: Listener) -> None:
        self._peer = peer
        self._socket = socket
        self._listener = listener
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self._reading = asyncio.create_task(self._read())

    @classmethod
    async def open(
        cls,
        peer: str,
        url: str,
        listener: Listener,
        *,
        dial: Dial | None = None,
        origin: str | None = None,
    ) -> Self:
        return cls(peer, await open_websocket(peer, url, dial=dial, origin=origin), listener)

    @property
    def close_code(self) -> int | None:
        return self._socket.close_code

    @property
    def close_reason(self) -> str:
        return self._socket.close_reason or ""

    async def send(
        self, method: str, params: Params = None, session: str | None = None
    ) -> dict[str, Any]:
        """`session` is that of a target which was attached with `flatten`."""
        if self._reading.done():
            raise UndeliveredError.like(self._lost())
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            request = {"id": number, "method": method, "params": params or {}}
            await self._write({**request, "sessionId": session} if session else request)
            return result_of(self._peer, method, await answer)
        finally:
            del self._waiting[number]

    def abandon_calls(self, error: PodiumError) -> None:
        """Fails the commands in flight, when an event says that they will get no answer."""
        for answer in self._waiting.values():
            if not answer.done():
                answer.set_result({"failure": PodiumError.like(error)})

    async def lost(self) -> PodiumError:
        """Returns when the connection is over."""
        await asyncio.wait({self._reading})
        return self._lost()

    async def close(self) -> None:
        try:
            await self._socket.close()
        finally:
            self._socket.transport.abort()
            self._reading.cancel()

    async def _write(self, message: Mapping[str, object]) -> None:
        from websockets.exceptions import ConnectionClosed  # noqa: PLC0415 - loaded by now

        try:
            await self._socket.send(json.dumps(message))
        except ConnectionClosed:
            raise self._lost() from None

    async def _read(self) -> None:
        from websockets.exceptions import ConnectionClosed  # noqa: PLC0415 - loaded by now

        try:
            for count in itertools.count(1):
                self._deliver(decode_message(await self._socket.recv(decode=False)))
                if (
                    not count % AT_A_STRETCH
                ):  # a flood is always ready, and must not starve the loop
                    await asyncio.sleep(0)
        except ConnectionClosed:
            pass
        finally:
            self.abandon_calls(self._lost())

    def _deliver(self, message: dict[str, Any]) -> None:
        if isinstance(number := message.get("id"), int):
            if (answer := self._waiting.get(number)) and not answer.done():
                answer.set_result({key: message.get(key) for key in ("result", "error")})
        elif isinstance(method := message.get("method"), str) and "sessionId" not in message:
            params = message.get("params")
            try:
                self._listener(method, params if isinstance(params, dict) else {})
            except Exception:
                logger.exception("a listener of %s failed on %s", self._peer, method)

    def _lost(self) -> PodiumError:
        sent = self._socket.protocol.close_sent
        if sent and sent.code == 1009:
            return PodiumError(
                Code.COMMAND_FAILED,
                f"{self._peer} sent more than {MESSAGE_CAP // 2**20} MiB at once.",
                "Ask for less at a time.",
            )
        why = f" ({excerpt(self.close_reason)})" if self.close_reason else ""
        return PodiumError(
            Code.LINK_LOST, f"The connection to {self._peer} was lost{why}.", "Try again."
        )


def decode_message(data: bytes) -> dict[str, Any]:
    """What cannot be read becomes an error for the command that it answers, or else nothing."""
    try:
        try:
            message = msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            # JavaScript's strings may hold half a surrogate pair, which no result can carry.
            text = json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False)
            message = json.loads(text.encode(errors="replace"), parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        found = _LEADING_ID.match(data)
        error = {"message": "its answer is not JSON, or is nested too deeply"}
        return {"id": int(found[1]), "error": error} if found else {}
    return message if isinstance(message, dict) else {}
