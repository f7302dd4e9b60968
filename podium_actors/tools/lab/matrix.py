"""A matrix across hosts. Devices pull jobs from JetStream; the caller keeps the account.

A job leaves the queue when it is taken. Whether it then runs again is decided here, because a
broker's timer cannot tell a slow device from a dead one, and would run it twice at once.
"""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import AsyncExitStack, suppress
from functools import partial
from itertools import chain
from pathlib import Path

import msgspec

from podium_actors.automation.batch import failure_keys
from podium_actors.automation.runs.jobs import Job, JobQueue
from podium_actors.automation.runs.last_screen import LastScreen
from podium_actors.automation.runs.matrix import MAX_LOSSES, Matrix
from podium_actors.automation.runs.plan import Plan
from podium_actors.automation.runs.playing import Player
from podium_actors.automation.runs.trace import Trace
from podium_actors.bridges.nats.jetstream import WorkQueue
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.tools.context import Context
from podium_actors.tools.lab.caller import Caller
from podium_actors.tools.lab.crew import Crew
from podium_actors.tools.lab.names import by_host
from podium_actors.tools.lab.picking import picked
from podium_actors.tools.lab.tracks import absorb
from podium_actors.tools.lab.visit import Party, visiting
from podium_actors.tools.lab.wire import Json, RelayedError
from podium_actors.tools.runs import running
from podium_actors.tools.runs.forms import RunMatrix, Table

_RESENDS = 3


async def spread(args: RunMatrix, ctx: Context, caller: Caller) -> Table:
    args = args.model_copy(update={"udids": await picked(args.udids, ctx, caller)})
    return await running.tabled(args, ctx, partial(_LabMatrix, args, ctx, caller))


class _Account:
    """Where each unfinished job is."""

    def __init__(self, jobs: list[Job]) -> None:
        self.queued = {job.number: job for job in jobs if job.udid is None}
        self.to_hand_out = [job for job in jobs if job.udid]
        self.held: dict[str, Job] = {}
        self.pulling: set[str] = set()
        self.dry = False  # the queue has been found empty
        self.changed = asyncio.Event()

    @property
    def unfinished(self) -> Iterator[Job]:
        return chain(self.queued.values(), self.to_hand_out, self.held.values())

    async def assign(self, udid: str) -> bool:
        """Puts the device among `held` or `pulling`. False once no job can come its way."""
        while any(job.suits(udid) for job in self.unfinished):
            if self.dry and self.queued and not self.pulling:  # lost with a worker, or with NATS
                self.to_hand_out += self.queued.values()
                self.queued = {}
            if job := next((job for job in self.to_hand_out if job.suits(udid)), None):
                self.to_hand_out.remove(job)
                self.held[udid] = job
                return True
            if self.queued and not self.dry:
                self.pulling.add(udid)
                return True
            self.changed.clear()
            await self.changed.wait()
        return False

    def took(self, udid: str, number: int) -> None:
        if udid in self.pulling and number in self.queued:
            self.held[udid] = self.queued.pop(number)
            self.pulling.discard(udid)
            self.changed.set()

    def release(self, udid: str, again: Job | None) -> None:
        self.held.pop(udid, None)
        self.pulling.discard(udid)
        self.to_hand_out[:0] = [again] if again else []
        self.changed.set()


class _LabMatrix(Matrix):
    def __init__(  # noqa: PLR0913, PLR0917
        self,
        args: RunMatrix,
        ctx: Context,
        caller: Caller,
        plan: Plan,
        jobs: list[Job],
        player: Player,
        trace: Trace,
    ) -> None:
        super().__init__(plan, jobs, player, trace)
        self._args, self._ctx, self._caller = args, ctx, caller
        self._here = Crew(plan, jobs, trace.mask, ctx, caller.bus)
        self._account = _Account(jobs)
        self._queue = WorkQueue(caller.bus, secrets.token_hex(8))

    async def run(self, queue: JobQueue, holder: str, deadline: Deadline) -> None:  # noqa: ARG002
        hosts: dict[str, list[str]] = {}
        for udid in self.plan.udids:
            hosts.setdefault(by_host(udid)[0], []).append(udid)
        shared = [b"%d" % number for number in self._account.queued]
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline.at), asyncio.TaskGroup() as group:
                    await self._fill(shared)
                    stays = [group.create_task(self._on(*each, deadline)) for each in hosts.items()]
                    for stay in stays:
                        stay.add_done_callback(lambda _: self._account.changed.set())
                    while any(self._account.unfinished) and not all(s.done() for s in stays):
                        self._account.changed.clear()
                        await self._account.changed.wait()
                    for stay in stays:  # whoever still waits for a turn has nothing to wait for
                        stay.cancel()
        finally:
            self.conclude(out_of_time=deadline.passed)
            with suppress(PodiumError):
                if shared:
                    await self._queue.remove()

    async def _fill(self, shared: list[bytes]) -> None:
        try:
            if shared:
                await self._queue.fill(shared)
        except PodiumError:  # the devices that can be reached still get their work
            self._account.dry = True

    async def _on(self, host: str, udids: list[str], deadline: Deadline) -> None:
        async with AsyncExitStack() as stack:
            party: Party = self._here
            try:
                if host:
                    visit = visiting(host, "run_matrix", self._args, self._ctx, self._caller)
                    party = await stack.enter_async_context(visit)
            except PodiumError as error:
                self.lost |= dict.fromkeys(udids, error)
                return
            async with asyncio.TaskGroup() as group:
                for udid in udids:
                    group.create_task(self._lane(udid, party, deadline))

    async def _lane(self, udid: str, party: Party, deadline: Deadline) -> None:
        account, misses = self._account, 0
        while udid not in self.lost and await account.assign(udid):
            try:
                again = await self._shift(udid, party, deadline)
                misses = 0
            except asyncio.CancelledError:
                self._cut_short(udid, None)
                raise
            except PodiumError as error:
                again = account.held.get(udid)
                if error.code is Code.LINK_LOST and (misses := misses + 1) <= _RESENDS:
                    await asyncio.sleep(misses)  # it never arrived, and NATS may be restarting
                else:
                    self.lost[udid] = error
                    self._cut_short(udid, error)
                    again = self._for_another(again, udid) if again else None
            account.release(udid, again)

    async def _shift(self, udid: str, party: Party, deadline: Deadline) -> Job | None:
        """One job, which it returns if another device should do it again."""
        account, (host, bare) = self._account, by_host(udid)

        def hear(note: str | Json) -> None:
            if isinstance(note, str):
                self._ctx.progress(f"{host}/{note}" if host else note)
            else:
                account.took(udid, note["took"])

        given = msgspec.to_builtins(account.held.get(udid))
        ask = {"op": "shift", "udid": bare, "job": given, "run": self._queue.run}
        said = await party.do(ask, deadline, hear)
        if said["lost"]:
            self.lost[udid] = RelayedError(said["lost"])
        if said["notRestored"]:
            self.not_restored[udid] = said["notRestored"]
        if said["number"] is None:
            account.dry |= not said["lost"]
            return account.held.get(udid)
        account.took(udid, said["number"])
        job = account.held[udid]
        tracks = await absorb(said["trace"], host, self._trace)
        self.start_over(job)
        for report in said["cells"]:
            cell, last = self.cells[job.number, report["flow"]], LastScreen(**report["last"])
            last.picture = last.picture and str(self._trace.folder / Path(last.picture).name)
            cell.track, cell.last = tracks[report["track"]], last
        if again := self._for_another(job, udid) if said["givenBack"] else None:
            return again
        self.count_one()
        return None

    def _for_another(self, job: Job, udid: str) -> Job | None:
        tried = (*job.tried, udid)
        if job.udid or sum(other in self.lost for other in tried) >= MAX_LOSSES:
            return None
        return msgspec.structs.replace(job, tried=tried)

    def _cut_short(self, udid: str, error: PodiumError | None) -> None:
        """Its host never told how it went."""
        if not (job := self._account.held.get(udid)):
            return
        self.start_over(job)
        for flow in job.flows:
            with self._track(self.cells[job.number, flow], None) as track:
                track.udid, track.status = udid, "cancelled"
                if error:
                    track.fail(failure_keys(error))
