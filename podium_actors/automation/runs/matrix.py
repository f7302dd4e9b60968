"""Many devices working off one queue. Each takes its turn for one job at a time."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field

from podium_actors.automation.batch import failure_keys
from podium_actors.automation.conditions.setting import borrowed
from podium_actors.automation.runs.evidence import DEVICE_TROUBLE
from podium_actors.automation.runs.jobs import Job, JobQueue
from podium_actors.automation.runs.last_screen import LastScreen, look_back
from podium_actors.automation.runs.plan import Plan, conditions_of
from podium_actors.automation.runs.playing import Player
from podium_actors.automation.runs.trace import Trace, Track
from podium_actors.automation.steps import READ_GRACE_S
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline

MAX_LOSSES = 3  # of devices to one job, which may be what brings them down
_ONLY_LOOKS = ("assert", "wait", "extendedWait", "read")


@dataclass
class Cell:
    """One flow of one job."""

    job: Job
    flow: int
    track: Track | None = None  # of its latest try
    last: LastScreen = field(default_factory=LastScreen)


class Matrix:
    def __init__(self, plan: Plan, jobs: list[Job], player: Player, trace: Trace) -> None:
        self.plan = plan
        self.cells = {(job.number, flow): Cell(job, flow) for job in jobs for flow in job.flows}
        self.lost: dict[str, PodiumError] = {}
        self.not_restored: dict[str, dict[str, str]] = {}
        self._player = player
        self._trace = trace
        self._default_s = player.pace.default_s
        self._finished, self._total = 0, len(jobs)

    async def run(self, queue: JobQueue, holder: str, deadline: Deadline) -> None:
        async def work(udid: str) -> None:
            await self.work(udid, queue, holder)
            if await queue.is_empty():  # whoever still waits for a turn has nothing to wait for
                for other in workers - {asyncio.current_task()}:
                    other.cancel()

        try:
            with suppress(TimeoutError):
                async with asyncio.timeout_at(deadline.at), asyncio.TaskGroup() as group:
                    workers = {group.create_task(work(udid)) for udid in self.plan.udids}
        finally:
            self.conclude(out_of_time=deadline.passed)

    def conclude(self, *, out_of_time: bool) -> None:
        self._account_for_the_rest(out_of_time=out_of_time)
        lost = {udid: error.message for udid, error in self.lost.items()}
        self._trace.summary = {"lost": lost, "notRestored": self.not_restored}

    def count_one(self) -> None:
        self._finished += 1
        self._player.pace.progress(f"{self._finished} of {self._total} done")

    def start_over(self, job: Job) -> list[Cell]:
        cells = [self.cells[job.number, flow] for flow in job.flows]
        for cell in cells:
            if cell.track:
                cell.track.status = "moved"
            cell.job, cell.track, cell.last = job, None, LastScreen()
        return cells

    async def work(self, udid: str, queue: JobQueue, holder: str) -> None:
        directory = self._player.around.directory
        while udid not in self.lost and await queue.wait(udid):
            deadline = Deadline.after(self._default_s)
            try:
                device = await directory.get(udid, deadline)
                async with device.operate(holder, deadline) as operator:
                    if not (job := await queue.take(udid)):
                        continue
                    if await self._is_for_another(operator, job, udid):
                        await queue.give_back(job, udid)
                        continue
                    await queue.finish(job)
            except PodiumError as error:
                self.lost[udid] = error
            else:
                self.count_one()

    async def _is_for_another(self, operator: Operator, job: Job, udid: str) -> bool:
        """Does the job, and tells whether another device should do it again."""
        cells, unfit = self.start_over(job), False
        try:
            async with self._conditions(operator, job, udid):
                for cell in cells:
                    passed = await self._play(operator, cell, udid)
                    if udid in self.lost or not (passed or self.plan.continue_on_failure):
                        break
        except PodiumError as error:
            with self._track(cells[0], operator) as track:
                track.fail({"step": "set the conditions", **failure_keys(error)})
            unfit = error.code in (Code.UNSUPPORTED, Code.TOOLCHAIN_MISSING)
            if error.code in DEVICE_TROUBLE:
                self.lost[udid] = error
        done = all(cell.track and cell.track.status == "passed" for cell in cells)
        losses = sum(other in self.lost for other in (*job.tried, udid))
        cut_short = udid in self.lost and not done and losses < MAX_LOSSES
        return job.udid is None and (unfit or cut_short)

    @asynccontextmanager
    async def _conditions(self, operator: Operator, job: Job, udid: str) -> AsyncIterator[None]:
        if not job.conditions:
            yield
            return
        app_id = self.plan.app_id or self.plan.programs[job.flows[0]].flow.app_id
        wanted = conditions_of(job.conditions, app_id if app_id and "$" not in app_id else None)
        operator, held = operator.until(Deadline.after(self._default_s)), None
        try:
            async with borrowed(operator, wanted, self._player.around.host) as held:
                yield
        finally:
            if held and (left := held.restored.not_restored):
                self.not_restored[udid] = left
                # What it would run next would run under the wrong conditions.
                self.lost.setdefault(udid, _left_changed(udid, left))

    @contextmanager
    def _track(self, cell: Cell, operator: Operator | None) -> Iterator[Track]:
        name = self.plan.programs[cell.flow].flow.name
        with self._trace.track(name, operator.device if operator else None) as track:
            cell.track, track.conditions = track, cell.job.conditions
            yield track

    async def _play(self, operator: Operator, cell: Cell, udid: str) -> bool:
        moving = False
        with suppress(PodiumError), self._track(cell, operator) as track:  # the track has it
            operator = operator.until(Deadline.after(self._default_s))
            program = self.plan.programs[cell.flow]
            result = await self._player.telling(udid).play(operator, program, track)
            ended_on = result.steps[-1].action if result.steps and result.passed else "assert"
            moving = not ended_on.startswith(_ONLY_LOOKS)
        troubled = (track.failure or {}).get("code") in DEVICE_TROUBLE
        if troubled and not self.plan.shard and self._total == len(self.plan.udids):
            return False  # nothing depends on whether it still answers
        patience_s = min(self._default_s, max(READ_GRACE_S, self._default_s / 4))
        try:
            cell.last = await look_back(
                operator.until(Deadline.after(patience_s)),
                track,
                moving=moving and (self.plan.audit or not self.plan.shard),
                judge=self.plan.audit,
            )
        except PodiumError as error:
            if error.code in DEVICE_TROUBLE:
                self.lost[udid] = error
        return track.status == "passed"

    def _account_for_the_rest(self, *, out_of_time: bool) -> None:
        """What did not run, or not to its end, has not passed."""
        for cell in self.cells.values():
            if cell.track is None:
                with self._track(cell, None) as track:
                    track.status, track.udid = "skipped", cell.job.udid
            else:
                track = cell.track
            if track.status in ("skipped", "cancelled") and not track.failure:
                track.failure = self._why_not(cell, out_of_time=out_of_time)

    def _why_not(self, cell: Cell, *, out_of_time: bool) -> dict[str, object]:
        if cell.job.udid in self.lost:
            return failure_keys(self.lost[cell.job.udid])
        if out_of_time:
            return {"code": Code.TIMEOUT.value, "error": "The matrix's timeoutMs ran out."}
        if self.lost.keys() >= set(self.plan.udids):
            return {"code": Code.DEVICE_UNAVAILABLE.value, "error": "No device was left to run it."}
        first = self.cells[cell.job.number, cell.job.flows[0]]
        if first is not cell and first.track and first.track.status in ("passed", "failed"):
            return {"code": Code.CANCELLED.value, "error": "A flow that comes before it failed."}
        return {"code": Code.CANCELLED.value, "error": "The matrix was cancelled."}


def _left_changed(udid: str, left: dict[str, str]) -> PodiumError:
    return PodiumError(
        Code.DEVICE_UNAVAILABLE,
        f"{udid} could not be put back as it was ({', '.join(left)}), so it ran nothing more.",
        "Once it answers, call device_set with restore.",
    )
