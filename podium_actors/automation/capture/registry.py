"""The sessions that this server runs. What records them loads on first use."""

import asyncio
from typing import TYPE_CHECKING

from podium_actors.devices.device import Operator

if TYPE_CHECKING:
    from podium_actors.automation.capture.session import Session


class Captures:
    def __init__(self) -> None:
        self.running: dict[str, Session] = {}

    def on(self, udid: str | None) -> "list[Session]":
        return [s for s in self.running.values() if udid in (None, s.opening.udid)]

    async def end(
        self, session: "Session", operator: Operator | None = None, *, aborted: str = ""
    ) -> list[str]:
        """One whose caller is cancelled stays listed, so that shutting down waits for it."""
        problems = await session.end(operator, aborted=aborted)
        self.running.pop(session.opening.id, None)
        return problems

    async def close(self) -> None:
        await asyncio.gather(*(self.end(s, aborted="The server stopped.") for s in self.on(None)))
