"""What an app costs while a flow runs. A failure here is a warning, never the flow's."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from podium_actors.devices.device import Observer
from podium_actors.devices.diagnostics import Usage
from podium_actors.errors import PodiumError
from podium_actors.runtime.deadline import Deadline, now

INTERVAL_S = 1.0
_READ_LIMIT_S = 5.0
_SHORTEST_S = 0.5  # CPU time comes in steps of 10 ms, so a briefer span would give a false peak
_MEGABYTE = 2**20


class Profile:
    def __init__(self, observer: Observer, app: str | None) -> None:
        self.first_launch_step_ms: int | None = None  # for whoever runs the flow to set
        self._observer = observer
        self._app = app or ""
        self._began = now()
        self._samples: list[tuple[float, Usage]] = []
        self._launch_ms: int | None = None
        self._warnings: dict[str, None] = {} if app else {"The flow names no app.": None}

    @property
    def metrics(self) -> dict[str, Any]:
        """100 % is one core."""
        spans = [
            # After a relaunch, all of the new process's time falls within the span.
            (at - then, usage.cpu_s - (earlier.cpu_s if earlier.pid == usage.pid else 0))
            for (then, earlier), (at, usage) in itertools.pairwise(self._samples)
        ]
        memory = [usage.memory / _MEGABYTE for _, usage in self._samples]
        metrics: dict[str, Any] = {"sampleCount": len(self._samples)}
        warnings = list(self._warnings)
        if (wall := sum(seconds for seconds, _ in spans)) > 0:
            mean = 100 * sum(cpu for _, cpu in spans) / wall
            peaks = [100 * cpu / seconds for seconds, cpu in spans if seconds >= _SHORTEST_S]
            metrics |= {"cpuUsagePercent": round(mean, 1)}
            metrics |= {"peakCpuPercent": round(max([mean, *peaks]), 1)}
        elif not warnings:
            warnings.append(f"{self._app} did not run long enough to be measured twice.")
        if memory:
            metrics |= {"peakMemoryMb": round(max(memory), 1)}
            metrics |= {"memoryFootprintMb": round(memory[-1], 1)}
        if self._launch_ms is not None:
            metrics |= {"launchTimeMs": self._launch_ms, "launchBasis": "first frame"}
        elif self.first_launch_step_ms is not None:
            metrics |= {"launchTimeMs": self.first_launch_step_ms, "launchBasis": "launch step"}
        return metrics | ({"warnings": warnings} if warnings else {})

    async def sample(self) -> None:
        if not self._app:
            return
        try:
            reader = self._observer.until(Deadline.after(_READ_LIMIT_S))
            usage = (await reader.read(reader.driver.sampling, lambda b: b.usage(self._app))).value
        except PodiumError as error:
            self._warnings[f"{error.message} {error.remediation}"] = None
        else:
            self._samples += [(now(), usage)] if usage else []

    async def keep_sampling(self) -> None:
        while True:
            await asyncio.sleep(INTERVAL_S)
            await self.sample()

    async def finish(self) -> None:
        await self.sample()
        if self._samples and self.first_launch_step_ms is not None:
            reader, age = self._observer.until(Deadline.after(_READ_LIMIT_S)), now() - self._began
            try:
                timed = await reader.read(
                    reader.driver.sampling, lambda b: b.launch_ms(self._app, age)
                )
            except PodiumError as error:
                self._warnings[error.message] = None
            else:
                self._launch_ms = timed.value


@asynccontextmanager
async def profiling(observer: Observer, app: str | None) -> AsyncIterator[Profile]:
    profile = Profile(observer, app)
    await profile.sample()
    sampler = asyncio.create_task(profile.keep_sampling())
    try:
        yield profile
    finally:
        sampler.cancel()
    await profile.finish()
