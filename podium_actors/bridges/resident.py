"""What the links to resident servers have in common."""

import asyncio
import socket
from collections.abc import Mapping
from contextlib import ExitStack

from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.runtime.actor import Actor
from podium_actors.runtime.host import Host
from podium_actors.runtime.mailbox import Message
from podium_actors.runtime.processes import Argv, Child

LOOPBACK = "127.0.0.1"


class Ping(Message[None], frozen=True):
    """Answered once the link can take a request."""


class Link(Actor):
    """A connection to a server that drives one device, known to the caller as `peer`."""

    def __init__(self, peer: str) -> None:
        super().__init__()
        self._peer = peer

    def _give_up(self, error: PodiumError) -> PodiumError:
        """Crashes just after the asker has had `error`, which knows if the request landed."""
        asyncio.get_running_loop().call_soon(self.crash, PodiumError.like(error))
        return error

    def _lost(self, what: str) -> PodiumError:
        return PodiumError(Code.LINK_LOST, f"{self._peer} {what}.", "Try again: it is restarted.")

    def _cannot_run(self, why: str, remedy: str) -> UndeliveredError:
        """The supervisor remembers this for a while, so the next backend serves without delay."""
        return UndeliveredError(Code.UNSUPPORTED, f"{self._peer} cannot run: {why}", remedy)


class ResidentLink(Link):
    """Its programs end with it, and it crashes when one of them ends."""

    def __init__(self, host: Host, peer: str) -> None:
        super().__init__(peer)
        self._host = host
        self._children: list[Child] = []

    async def stopping(self) -> None:
        await asyncio.gather(*(child.end() for child in self._children))

    def details(self) -> dict[str, object]:
        return {"pids": [child.pid for child in self._children]} if self._children else {}

    async def _launch(self, argv: Argv, env: Mapping[str, str | None] | None = None) -> Child:
        child = await self._host.processes.start(argv, env=env)
        self._children.append(child)
        self.spawn(self._watch(child))
        return child

    async def _watch(self, child: Child) -> None:
        await child.exited.wait()
        if self.ready:  # before that, `started` reports it, with what it printed
            self.crash(self._lost("ended"))


def free_ports(count: int) -> list[int]:
    """Chosen by the system, never a program's usual port, where another device may answer."""
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.socket()) for _ in range(count)]
        for probe in probes:
            probe.bind((LOOPBACK, 0))
        return [probe.getsockname()[1] for probe in probes]


def last_words(child: Child) -> str:
    return excerpt(child.completed.output[-300:]) or "it gave no reason."
