"""One host's part in a matrix: a device takes its turn, then one job, and reports it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from typing import Self

import msgspec

from podium_actors.automation.runs.jobs import Job
from podium_actors.automation.runs.matrix import Matrix
from podium_actors.automation.runs.plan import Plan
from podium_actors.automation.runs.playing import Player
from podium_actors.automation.runs.trace import Trace
from podium_actors.bridges.nats.bus import Bus
from podium_actors.bridges.nats.jetstream import WorkQueue
from podium_actors.errors import PodiumError
from podium_actors.formats.variables import Mask
from podium_actors.runtime.deadline import Deadline
from podium_actors.tools.context import Context
from podium_actors.tools.lab.line import Hear
from podium_actors.tools.lab.tracks import exported
from podium_actors.tools.lab.wire import Json
from podium_actors.tools.runs import running
from podium_actors.tools.runs.forms import RunMatrix


class Crew:
    def __init__(self, plan: Plan, jobs: list[Job], mask: Mask, ctx: Context, bus: Bus) -> None:
        self._plan = plan
        self._jobs = jobs
        self._mask = mask
        self._ctx = ctx
        self._bus = bus

    @classmethod
    @asynccontextmanager
    async def gathered(cls, args: RunMatrix, ctx: Context, bus: Bus) -> AsyncIterator[Self]:
        compiler, plan, jobs = await running.planned(args, ctx)
        yield cls(plan, jobs, compiler.mask, ctx, bus)

    async def do(self, body: Json, deadline: Deadline, tell: Hear) -> Json:
        """With no job given, it takes the queue's next."""
        udid, ctx = body["udid"], self._ctx
        given = body["job"] and msgspec.convert(body["job"], Job)
        queue = _OneJob(given, WorkQueue(self._bus, body["run"]), self._jobs, tell)

        def progress(line: str) -> None:
            if line.startswith(udid):  # its count of jobs means nothing to the whole
                tell(line)

        pace = Context(ctx.services, ctx.call_name, deadline, progress).pace(stop_on_error=True)
        trace = Trace(ctx.host, "run_matrix", self._mask)
        matrix = Matrix(self._plan, self._jobs, Player(ctx.services, pace, deadline), trace)
        await matrix.work(udid, queue, ctx.call_name)
        job, lost = queue.job, matrix.lost.get(udid)
        cells = [matrix.cells[job.number, flow] for flow in job.flows] if job else []
        return {
            "number": job and job.number,
            "givenBack": queue.given_back,
            "lost": lost and lost.envelope(),
            "notRestored": matrix.not_restored.get(udid),
            "cells": [
                {"track": trace.tracks.index(c.track), "flow": c.flow, "last": asdict(c.last)}
                for c in cells
                if c.track
            ],
            "trace": await exported(trace) if job else None,
        }


class _OneJob:
    def __init__(self, given: Job | None, shared: WorkQueue, jobs: list[Job], tell: Hear) -> None:
        self.job: Job | None = None
        self.given_back = False
        self._given = given
        self._shared = shared
        self._jobs = jobs
        self._tell = tell
        self._asked = False

    async def wait(self, udid: str) -> bool:  # noqa: ARG002 - it serves one device
        return not self._asked

    async def take(self, udid: str) -> Job | None:  # noqa: ARG002
        self._asked, self.job = True, self._given
        try:
            if not self.job and (number := await self._shared.take()):
                self.job = self._jobs[int(number)]
        except PodiumError:  # no fault of the device's; the caller hands out what is left
            return None
        if self.job:
            self._tell({"took": self.job.number})
        return self.job

    async def finish(self, job: Job) -> None:
        pass

    async def give_back(self, job: Job, udid: str) -> None:  # noqa: ARG002
        self.given_back = True

    async def is_empty(self) -> bool:
        return self._asked
