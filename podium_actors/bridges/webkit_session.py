"""A session of WebKit's inspector, in which each command travels inside one for a target."""

import asyncio
import itertools
import json
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from podium_actors.bridges.cdp import AT_A_STRETCH, Params, decode_message, result_of
from podium_actors.bridges.page_link import SilentError
from podium_actors.errors import Code, PodiumError, UndeliveredError

MESSAGE_LIMIT = 120_000  # a little more, and WebKitGTK drops the connection
Heard = Callable[[str | None, str, dict[str, Any]], None]  # the target, if any, and its event


class Channel(Protocol):
    """A transport's messages to and from one page. Its loss is a `PodiumError`."""

    async def send(self, text: str) -> None: ...
    async def receive(self) -> bytes: ...
    async def close(self) -> None: ...


class TooLongError(UndeliveredError):
    """The command does not fit in one message."""


class _Call(NamedTuple):
    target: str | None
    method: str
    answer: asyncio.Future[dict[str, Any]]


class WebKitSession:
    """It sets no time limit: cancel a `send`, and its late answer is dropped."""

    def __init__(self, peer: str, channel: Channel, heard: Heard) -> None:
        self._peer = peer
        self._channel = channel
        self._heard = heard
        self._ids = itertools.count(1)
        self._calls: dict[int, _Call] = {}
        self._reading = asyncio.create_task(self._read())

    @property
    def over(self) -> bool:
        return self._reading.done()

    async def send(self, target: str | None, method: str, params: Params = None) -> dict[str, Any]:
        """Without a target, for the `Target` domain itself."""
        if self.over:
            raise SilentError.like(await self.lost())
        number = next(self._ids)
        text = json.dumps({"id": number, "method": method, "params": params or {}})
        if target is not None:
            # One number for both: a dead target fails the envelope, and never answers its content.
            inside = {"targetId": target, "message": text}
            envelope = {"id": number, "method": "Target.sendMessageToTarget", "params": inside}
            text = json.dumps(envelope)
        if len(text) > MESSAGE_LIMIT:
            raise TooLongError(
                Code.INVALID_ARGUMENT,
                f"{method} is longer than the {MESSAGE_LIMIT} characters that WebKit takes.",
                "Send less at a time.",
            )
        answer = asyncio.get_running_loop().create_future()
        self._calls[number] = _Call(target, method, answer)
        try:
            await self._channel.send(text)
            return result_of(self._peer, method, await answer)
        finally:
            del self._calls[number]

    def abandon(self, error: PodiumError, target: str | None = None, method: str = "") -> None:
        """Fails the commands in flight, or those of one target or method."""
        for call in self._calls.values():
            if target in (None, call.target) and method in ("", call.method):
                _answer(call, {"failure": type(error).like(error)})

    async def lost(self) -> PodiumError:
        """Returns when the connection is over."""
        await asyncio.wait({self._reading})
        return self._closed() if self._reading.cancelled() else self._reading.result()

    async def close(self) -> None:
        self._reading.cancel()
        await self._channel.close()

    async def _read(self) -> PodiumError:
        reason = self._closed()
        try:
            for count in itertools.count(1):
                self._take(None, decode_message(await self._channel.receive()))
                if (
                    not count % AT_A_STRETCH
                ):  # a flood is always ready, and must not starve the loop
                    await asyncio.sleep(0)
        except PodiumError as error:
            reason = PodiumError.like(error)
        except (KeyError, TypeError, AttributeError):
            reason = PodiumError(
                Code.LINK_LOST, f"{self._peer} does not speak WebKit's protocol.", "Try again."
            )
        finally:
            self.abandon(reason)
        return reason

    def _take(self, target: str | None, message: dict[str, Any]) -> None:
        method, params = message.get("method"), message.get("params") or {}
        if method == "Target.dispatchMessageFromTarget" and target is None:
            inside = decode_message(params["message"].encode(errors="replace"))
            self._take(params["targetId"], inside)
        elif method:
            self._heard(target, method, params)
        elif call := self._calls.get(message.get("id", 0)):
            if call.target == target:
                _answer(call, {key: message.get(key) for key in ("result", "error")})
            elif "error" in message:
                words = f"{self._peer} was replaced before the call reached it."
                _answer(call, {"failure": UndeliveredError(Code.LINK_LOST, words, "Try again.")})

    def _closed(self) -> PodiumError:
        return PodiumError(Code.LINK_LOST, f"The link to {self._peer} was closed.", "Try again.")


def _answer(call: _Call, message: dict[str, Any]) -> None:
    if not call.answer.done():
        call.answer.set_result(message)
