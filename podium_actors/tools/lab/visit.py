"""A run's stay on one host, which compiles its flows once and is then given work."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Protocol

from podium_actors.runtime.deadline import Deadline
from podium_actors.tools.batches import LONGEST_FLOW_S
from podium_actors.tools.context import Context
from podium_actors.tools.lab.caller import Caller, Trip
from podium_actors.tools.lab.line import Hear
from podium_actors.tools.lab.wire import Json
from podium_actors.tools.runs.forms import Run

_WINDING_DOWN_S = 120.0


class Party(Protocol):
    """A host's part in a run. This machine's is called directly."""

    async def do(self, body: Json, deadline: Deadline, tell: Hear) -> Json: ...


class _Remote:
    def __init__(self, visit: str, trip: Trip, caller: Caller) -> None:
        self._visit = visit
        self._trip = trip
        self._caller = caller

    async def do(self, body: Json, deadline: Deadline, tell: Hear) -> Json:
        trip = self._trip
        said = await trip.line.ask({**body, "visit": self._visit}, deadline, _WINDING_DOWN_S, tell)
        await self._caller.bring_home(said, trip)
        return dict(trip.arrivals.json({**said, "parcels": None}))


@asynccontextmanager
async def visiting(
    host: str, tool: str, args: Run, ctx: Context, caller: Caller
) -> AsyncIterator[Party]:
    given = args.model_dump(by_alias=True, exclude_none=True, exclude={"junit"})
    trip = await caller.prepare(host, given, args.model_copy(update={"junit": None}), ctx)
    visit, ready = secrets.token_hex(8), asyncio.Event()
    body = {"op": "visit", "tool": tool, "visit": visit, "holder": ctx.call_name, **trip.body}
    deadline = Deadline.after(ctx.host.settings.timeout_ms / 1000)
    stay = asyncio.create_task(
        trip.line.ask(body, deadline, LONGEST_FLOW_S + _WINDING_DOWN_S, lambda _: ready.set())
    )
    stay.add_done_callback(lambda _: ready.set())
    try:
        await ready.wait()
        if stay.done():
            raise trip.arrivals.error(stay.exception())
        yield _Remote(visit, trip, caller)
    finally:
        stay.cancel()
        await asyncio.gather(stay, return_exceptions=True)
