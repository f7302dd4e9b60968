"""Whether a WebKit page still answers.

One that is stuck and one that has crashed both just fall silent, and a connection from before a
crash stays silent even once the app has loaded the page again.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from podium_actors.bridges.cdp import Params
from podium_actors.bridges.page_link import SilentError
from podium_actors.bridges.webkit_session import WebKitSession
from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.deadline import Deadline

_GREETING_LIMIT_S = 8.0
_PROBE_LIMIT_S = 1.0


class Pulse:
    def __init__(self, peer: str, session: WebKitSession) -> None:
        self._peer = peer
        self._session = session
        self._awaited = 0
        self._probe: asyncio.Task[None] | None = None  # while the page is in doubt
        self._fresh_until = Deadline.after(_GREETING_LIMIT_S)

    def greet(self, target: str, method: str) -> None:
        """With the first command, which all others wait for."""
        self._doubt(target, method, None)

    @contextmanager
    def awaited(self, target: str) -> Iterator[None]:
        """Around a command. If its caller gives up, the page is in doubt until it next answers."""
        self._awaited += 1
        try:
            yield
        except asyncio.CancelledError:
            self._doubt(target, "Runtime.evaluate", {"expression": "0"})
            raise
        finally:
            self._awaited -= 1

    async def require(self) -> None:
        """Nothing queues behind a stuck script, to run at a time when nobody expects it."""
        if not (probe := self._probe):
            return
        fresh = not self._fresh_until.passed
        await asyncio.wait([probe], timeout=max(self._fresh_until.remaining, _PROBE_LIMIT_S))
        while self._awaited and not probe.done():  # another caller still has hope of its script
            await asyncio.wait([probe], timeout=_PROBE_LIMIT_S)
        if not probe.done():
            raise (UndeliveredError if fresh else SilentError)(
                Code.TIMEOUT,
                f"{self._peer} is stuck in a script or a dialog, or has crashed. Nothing was sent.",
                "Answer the dialog, or restart the app: WebKit cannot end an endless loop.",
            )

    def _doubt(self, target: str, method: str, params: Params) -> None:
        async def probe() -> None:
            with suppress(PodiumError):  # as when the session is closed
                await self._session.send(target, method, params)
            self._probe, self._fresh_until = None, Deadline.after(0)

        if not (self._probe or self._session.over):
            self._probe = asyncio.create_task(probe())
