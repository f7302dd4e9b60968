"""The work of a matrix, and the queue from which its devices take it."""

import asyncio
from collections.abc import Iterable
from typing import Any, Protocol

import msgspec


class Job(msgspec.Struct, frozen=True, kw_only=True):
    """Plain data, so that a queue may carry it to another machine."""

    number: int
    flows: tuple[int, ...]  # places in the matrix's list; several must run in this order
    conditions: dict[str, Any] = {}
    udid: str | None = None  # None: whichever device is free first
    tried: tuple[str, ...] = ()  # the devices that gave it back

    def suits(self, udid: str) -> bool:
        return self.udid in (None, udid) and udid not in self.tried


class JobQueue(Protocol):
    async def wait(self, udid: str) -> bool:
        """Until there is a job for this device, or false once there can be none any more."""

    async def take(self, udid: str) -> Job | None:
        """Never waits for one: the caller holds a device's turn. None if another was quicker."""

    async def finish(self, job: Job) -> None: ...

    async def give_back(self, job: Job, udid: str) -> None:
        """For another device."""

    async def is_empty(self) -> bool:
        """Whether every job has been finished."""


class LocalQueue:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._waiting = list(jobs)
        self._taken: dict[int, Job] = {}
        self._changed = asyncio.Event()

    def _next_for(self, udid: str) -> Job | None:
        return next((job for job in self._waiting if job.suits(udid)), None)

    async def wait(self, udid: str) -> bool:
        while not self._next_for(udid):
            if not any(job.suits(udid) for job in self._taken.values()):
                return False
            self._changed.clear()
            await self._changed.wait()
        return True

    async def take(self, udid: str) -> Job | None:
        if job := self._next_for(udid):
            self._waiting.remove(job)
            self._taken[job.number] = job
        return job

    async def finish(self, job: Job) -> None:
        del self._taken[job.number]
        self._changed.set()

    async def give_back(self, job: Job, udid: str) -> None:
        self._waiting.insert(0, msgspec.structs.replace(job, tried=(*job.tried, udid)))
        await self.finish(job)

    async def is_empty(self) -> bool:
        return not (self._waiting or self._taken)
