"""One debugger's socket to a React Native app, shared by all calls, and what it has heard."""

import asyncio
import math
import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from podium_actors.bridges.cdp import CdpSession, RefusedError
from podium_actors.bridges.metro import Endpoint, NoAppError, list_targets, not_running
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.formats.console import Line, console_line
from podium_actors.formats.ring import Ring
from podium_actors.formats.traffic.cdp_network import Traffic
from podium_actors.runtime.actor import Actor
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.supervision import Handle, Policy

MAX_LINES = 5_000
MAX_CHARACTERS = 2 * 2**20
MAX_LINKS = 32
ANSWER_LIMIT_S = 5.0
_MAX_ERRORS = 200
_POLICY = Policy(idle_s=30 * 60)
_RETURN_WAIT_S = 120.0  # for an app that was stopped or reinstalled
_RETURN_POLL_S = 0.25
_ONCE_CONNECTED = (ConnectionResetError, BrokenPipeError, TimeoutError)


@dataclass
class Heard:
    """Outlives the socket and its actor, since the last lines before a crash matter most."""

    lines: Ring[Line] = field(default_factory=lambda: Ring(MAX_LINES, MAX_CHARACTERS))
    # Apart, so that a flood of other lines cannot push one out.
    errors: Ring[Line] = field(default_factory=lambda: Ring(_MAX_ERRORS))
    traffic: Traffic = field(default_factory=Traffic)
    latest_ts: float = -math.inf
    network_refusal: RefusedError | None = None
    connections: int = 0
    evicted: bool = False


class Listen(Message[None], frozen=True):
    """Answered once the app has answered, and so has sent all that it had before."""


class Command(Message[dict[str, Any]], frozen=True):
    method: str
    params: dict[str, object]


def evicted() -> UndeliveredError:
    return UndeliveredError(
        Code.NOT_ACTIONABLE,
        "Another debugger, such as React Native DevTools, took this app, which admits only one.",
        "Call again with takeOver: true, which disconnects that debugger.",
    )


class MetroLink(Actor):
    """Follows its app across restarts, but never fights another debugger for it."""

    def __init__(self, endpoint: Endpoint, heard: Heard) -> None:
        super().__init__()
        self._endpoint = endpoint
        self._heard = heard
        self._session: CdpSession | None = None
        self._connecting = asyncio.Lock()
        self._origins = [endpoint.origin, None]  # React Native demands one; some Expos refuse it
        self._replayed_until = -math.inf
        self._awaiting_return: asyncio.Task[None] | None = None

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        async def send(command: Command) -> dict[str, Any]:
            return await (await self._connected()).send(command.method, command.params)

        if isinstance(message, Command):
            self.answer_from_task(reply, lambda: send(message))
        else:
            self.answer_from_task(reply, self._listen)

    async def stopping(self) -> None:
        if self._session:
            await self._session.close()

    def details(self) -> dict[str, object]:
        lines = self._heard.lines
        return {"connected": bool(self._session), "lines": len(lines), "dropped": lines.dropped}

    async def _listen(self) -> None:
        if session := self._session:
            # Metro hands an open socket to a relaunched app, which knows nothing of our domains.
            try:
                await self._enable(session, math.nextafter(self._heard.latest_ts, -math.inf))
            except PodiumError as error:
                if error.code is not Code.LINK_LOST:
                    raise
                await self._closed(session)
        await self._connected()

    async def _connected(self) -> CdpSession:
        async with self._connecting:
            if self._heard.evicted:
                raise evicted()
            if self._session is None:
                try:
                    self._session = await self._connect()
                except NoAppError:
                    raise
                except PodiumError as error:
                    raise UndeliveredError.like(error) from None
                self._heard.connections += 1
                self.spawn(self._watch(self._session))
            return self._session

    async def _connect(self) -> CdpSession:
        outcomes = []
        for origin in list(self._origins):
            how = "With an Origin" if origin else "With no Origin"
            try:
                session = await CdpSession.open(
                    "Metro", self._endpoint.url, self._note, origin=origin
                )
            except PodiumError as error:
                cause = error.__cause__
                if isinstance(cause, OSError) and not isinstance(cause, _ONCE_CONNECTED):
                    raise not_running(self._endpoint.origin) from None
                outcomes.append(f"{how}: {error.message}")
                continue
            if await self._greeted(session):
                self._origins.sort(key=lambda other: other != origin)
                return session
            if reason := session.close_reason:
                raise NoAppError(
                    Code.NOT_FOUND,
                    f"Metro has no such app now: {excerpt(reason)}",
                    "Launch the app, and take its address from metro_apps.",
                )
            outcomes.append(f"{how}: it hung up with code {session.close_code}.")
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"Metro is running, but refused the debugger's handshake. {' '.join(outcomes)}",
            "See why in Metro's terminal, and check that no proxy stands before it.",
        )

    async def _greeted(self, session: CdpSession) -> bool:
        try:
            self._heard.traffic.forget_ids()
            await self._enable(session, self._heard.latest_ts)
        except BaseException as error:
            await session.close()
            if isinstance(error, PodiumError) and error.code is Code.LINK_LOST:
                return False
            raise
        return True

    async def _enable(self, session: CdpSession, replayed_until: float) -> None:
        """An app repeats its console's history here, of which we may hold a part."""
        self._replayed_until = replayed_until
        try:
            await self._send_patiently(session, "Runtime.enable")
            try:
                await self._send_patiently(session, "Network.enable")
                self._heard.network_refusal = None
            except RefusedError as refusal:
                self._heard.network_refusal = refusal
        finally:
            self._replayed_until = -math.inf

    async def _send_patiently(self, session: CdpSession, method: str) -> None:
        """An answer may wait behind a flood of lines, and an app that sends those is not stuck."""
        sent, lines = asyncio.ensure_future(session.send(method)), -1
        try:
            while lines != (lines := self._heard.lines.mark):
                if (await asyncio.wait([sent], timeout=ANSWER_LIMIT_S))[0]:
                    sent.result()
                    return
        finally:
            sent.cancel()
        raise PodiumError(
            Code.TIMEOUT,
            f"The app did not answer its debugger in {ANSWER_LIMIT_S:g} s.",
            "Bring it to the front. If its JavaScript is stuck, launch it again.",
        )

    async def _watch(self, session: CdpSession) -> None:
        await session.lost()
        await self._closed(session)

    async def _closed(self, session: CdpSession) -> None:
        async with self._connecting:
            if session is not self._session:
                return
            self._heard.evicted = await self._was_taken(session)
            self._session = None
            if self._awaiting_return:
                self._awaiting_return.cancel()
            if not self._heard.evicted:
                self._awaiting_return = self.spawn(self._await_return())

    async def _was_taken(self, session: CdpSession) -> bool:
        if session.close_reason.startswith("["):
            return "NEW_DEBUGGER" in session.close_reason
        # Older React Natives hang up in the same way, with no tag, when the app ends.
        return session.close_code in (1000, 1005) and await self._is_listed()

    async def _is_listed(self) -> bool:
        origin = self._endpoint.origin
        try:
            return any(t.endpoint(origin) == self._endpoint for t in await list_targets(origin))
        except PodiumError as error:
            return error.code is Code.TIMEOUT  # Metro is busy, which says nothing of the app

    async def _await_return(self) -> None:
        until = Deadline.after(_RETURN_WAIT_S)
        while self._session is None and not until.passed:
            await asyncio.sleep(_RETURN_POLL_S)
            with suppress(PodiumError):
                if await self._is_listed():
                    await self._connected()

    def _note(self, method: str, params: dict[str, Any]) -> None:
        heard, now_ms = self._heard, time.time() * 1000
        if line := console_line(method, params, now_ms):
            if line.ts > self._replayed_until:
                heard.latest_ts = line.ts
                heard.lines.add(line, len(line.text))
                if line.at_least("error"):
                    heard.errors.add(line)
        elif method == "Runtime.executionContextsCleared":
            heard.traffic.forget_ids()
        else:
            heard.traffic.feed(method, params, now_ms)


@dataclass(frozen=True)
class Attachment:
    link: Handle
    heard: Heard


class MetroLinks:
    """One link for each target. Nothing connects until a link is asked."""

    def __init__(self, parent: Handle) -> None:
        self._parent = parent
        self._known: dict[Endpoint, Attachment] = {}  # the least recently used first
        self._chosen: dict[Hashable, Endpoint] = {}
        self._made = 0

    def last_chosen(self, wish: Hashable) -> Attachment | None:
        return self._known.get(self._chosen[wish]) if wish in self._chosen else None

    async def to(self, endpoint: Endpoint, wish: Hashable = None) -> Attachment:
        """`wish` is how the caller named it."""
        self._chosen[wish] = endpoint
        if (attachment := self._known.pop(endpoint, None)) is None:
            heard = Heard()
            self._made += 1
            name = f"{endpoint.port}-{self._made}"
            link = self._parent.child(name, lambda: MetroLink(endpoint, heard), _POLICY)
            attachment = Attachment(link, heard)
        self._known[endpoint] = attachment
        if len(self._known) > MAX_LINKS:
            await self._known.pop(next(iter(self._known))).link.stop()
        return attachment
