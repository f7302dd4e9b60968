"""The supervised link to one page, over either inspector protocol."""

import asyncio
import copy
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, Self, TypeVar

from podium_actors.bridges.cdp import Listener, Params
from podium_actors.bridges.cdp_page import CdpInspector
from podium_actors.bridges.resident import Link
from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.mailbox import Message, R, Reply
from podium_actors.runtime.supervision import ON_DEMAND, Handle, Policy

T = TypeVar("T")
logger = logging.getLogger(__name__)

_USUAL_LIMIT_S = 60.0
_START_LIMIT_S = 15.0


class SilentError(UndeliveredError):
    """The page no longer answers on this connection, but may on a new one."""


class Inspector(Protocol):
    """One connection to one page. What it was told to keep outlasts the page's navigations."""

    async def send(self, method: str, params: Params = None) -> dict[str, Any]: ...
    async def keep(self, method: str, params: Params = None) -> None: ...
    async def evaluate(self, expression: str, limit_s: float) -> Any: ...  # noqa: ANN401 - JSON
    async def add_script(self, source: str) -> None: ...
    async def navigate(self, url: str) -> None: ...
    async def reload(self) -> None: ...
    async def close(self) -> None: ...

    async def lost(self) -> PodiumError:
        """Returns when the connection is over."""


Connect = Callable[[Listener], Awaitable[Inspector]]


class _Use(Message[R], Generic[R], frozen=True):
    work: Callable[[Inspector], Awaitable[R]]


@dataclass
class _Standing:
    """What each new connection is given."""

    commands: dict[str, Params] = field(default_factory=dict)
    scripts: list[str] = field(default_factory=list)
    listeners: list[Listener] = field(default_factory=list)

    def announce(self, method: str, params: dict[str, Any]) -> None:
        for listener in tuple(self.listeners):
            try:
                listener(method, params)
            except Exception:
                logger.exception("a listener of %s failed", method)


class _PageLink(Link):
    def __init__(self, peer: str, connect: Connect, standing: _Standing) -> None:
        super().__init__(peer)
        self._connect = connect
        self._standing = standing
        self._inspector: Inspector | None = None

    @property
    def load(self) -> int:
        return super().load + len(self._standing.listeners)  # it is not idle while one listens

    async def started(self) -> None:
        try:
            async with asyncio.timeout(_START_LIMIT_S):
                inspector = self._inspector = await self._connect(self._standing.announce)
                for method, params in list(self._standing.commands.items()):
                    await inspector.keep(method, params)
                for source in list(self._standing.scripts):
                    await inspector.add_script(source)
        except TimeoutError:
            raise _hangs(self._peer) from None
        self.spawn(self._watch(inspector))

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        if isinstance(message, _Use) and (inspector := self._inspector):
            self.answer_from_task(reply, lambda: message.work(inspector))

    async def stopping(self) -> None:
        if self._inspector:
            await self._inspector.close()

    async def _watch(self, inspector: Inspector) -> None:
        self.crash(await inspector.lost())


class LinkedPage:
    """A `web.page.Page`. Its link starts on first use, and again after it is lost."""

    def __init__(
        self, parent: Handle, name: str, connect: Connect, policy: Policy = ON_DEMAND
    ) -> None:
        self._peer = peer = f"The page of {parent.path}" if parent.path else "The page"
        self._standing = standing = _Standing()
        self._deadline: Deadline | None = None
        self._owners: tuple[str, ...] = ()
        self.link = parent.child(name, lambda: _PageLink(peer, connect, standing), policy)

    def until(self, deadline: Deadline) -> Self:
        bounded = copy.copy(self)
        bounded._deadline = deadline  # noqa: SLF001 - its own class
        return bounded

    def frame(self, owner: str) -> Self:
        """Evaluates inside the frame element that the expression `owner` gives."""
        inner = copy.copy(self)
        inner._owners = (*self._owners, owner)  # noqa: SLF001 - its own class
        return inner

    async def evaluate(self, expression: str) -> Any:  # noqa: ANN401 - any JSON
        limit, owners = self._limit(), self._owners
        if owners:
            return await self.use(lambda i: _cdp(i).evaluate(expression, limit.remaining, owners))
        return await self.use(lambda inspector: inspector.evaluate(expression, limit.remaining))

    async def on_new_document(self, source: str) -> None:
        if source not in self._standing.scripts:
            await self.use(lambda inspector: inspector.add_script(source))
            self._standing.scripts.append(source)

    async def navigate(self, url: str) -> None:
        await self.use(lambda inspector: inspector.navigate(url))

    async def reload(self) -> None:
        await self.use(lambda inspector: inspector.reload())

    async def go_to_entry(self, entry: int) -> None:
        await self.use(lambda inspector: _cdp(inspector).go_to_entry(entry))

    async def command(self, method: str, params: Params = None) -> dict[str, Any]:
        return await self.use(lambda inspector: inspector.send(method, params))

    async def keep(self, method: str, params: Params = None) -> None:
        """Of each method, the latest parameters stand."""
        await self.use(lambda inspector: inspector.keep(method, params))
        self._standing.commands[method] = params

    def forget(self, method: str) -> None:
        """Stops repeating a kept command to new connections."""
        self._standing.commands.pop(method, None)

    def listen(self, listener: Listener) -> Callable[[], None]:
        listeners = self._standing.listeners
        listeners.append(listener)
        return lambda: listeners.remove(listener) if listener in listeners else None

    async def use(self, work: Callable[[Inspector], Awaitable[T]]) -> T:
        limit = self._limit()
        try:
            with suppress(SilentError):
                return await self.link.ask(_Use(work), limit)
            await self.link.suspend()
            return await self.link.ask(_Use(work), limit)
        except PodiumError as error:
            if error.code is Code.TIMEOUT and limit.passed:
                kind = UndeliveredError if isinstance(error, UndeliveredError) else PodiumError
                raise kind.like(_hangs(self._peer)) from None
            raise

    def _limit(self) -> Deadline:
        return self._deadline or Deadline.after(_USUAL_LIMIT_S)


def _cdp(inspector: Inspector) -> CdpInspector:
    if isinstance(inspector, CdpInspector):
        return inspector
    raise UndeliveredError(Code.UNSUPPORTED, "Only Chromium does that.", "Take a screenshot.")


def _hangs(peer: str) -> PodiumError:
    return PodiumError(
        Code.TIMEOUT,
        f"{peer} did not answer in time.",
        "A script may be stuck, or a promise may never settle. Try again with a larger "
        "timeoutMs, or load the page again.",
    )
