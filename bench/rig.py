"""A thin MCP client, the servers that it starts, and the timing of what it does."""

import asyncio
import itertools
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import psutil

from podium_actors.sandbox import SandboxProcess

LOAD_SECONDS = 6
PRODUCT = [sys.executable, "-m", "podium_actors"]
EMPTY = [sys.executable, str(Path(__file__).with_name("empty_server.py"))]

Work = Callable[[], Awaitable[object]]


class Client:
    """Lighter than the SDK's, so that two cores are spent on the server and the phones."""

    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.process = process
        self._ids = itertools.count(1)
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self.reader = asyncio.create_task(self._read())

    def send(self, **message: object) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def request(self, method: str, params: Mapping[str, object]) -> dict[str, Any]:
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self.send(id=number, method=method, params=params)
        return (await self._waiting[number])["result"]

    async def call(self, tool: str, **arguments: object) -> dict[str, Any]:
        result = await self.request("tools/call", {"name": tool, "arguments": arguments})
        if result["structuredContent"]["status"] != "ok":
            raise RuntimeError(result)
        return result["structuredContent"]

    def tapper(self, udid: str) -> Work:
        return lambda: self.call("tap_on", udid=udid, text="Count")

    @property
    def megabytes(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 2**20

    @property
    def cpu_seconds(self) -> float:
        return sum(psutil.Process(self.process.pid).cpu_times()[:2])

    async def _read(self) -> None:
        while line := await self.process.stdout.readline():
            message = json.loads(line)
            if (future := self._waiting.pop(message.get("id"), None)) and not future.done():
                future.set_result(message)


@asynccontextmanager
async def server(command: list[str], env: Mapping[str, str]) -> AsyncIterator[Client]:
    pipe = asyncio.subprocess.PIPE
    with tempfile.TemporaryDirectory() as state:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PODIUM_")}
        environ = {**inherited, "PODIUM_STATE_DIR": state, **env}
        process = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, env=environ, limit=2**24
        )
        client = Client(process)
        try:
            hello = {"capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}
            await client.request("initialize", {"protocolVersion": "2025-06-18", **hello})
            client.send(method="notifications/initialized")
            await client.request("tools/list", {})
            yield client
        finally:
            process.stdin.close()
            await process.wait()


async def timed_ms(work: Work) -> float:
    began = time.perf_counter()
    await work()
    return (time.perf_counter() - began) * 1000


class Tally:
    """Times taps, and lets a time count only if the device received the tap."""

    def __init__(self, sandbox: SandboxProcess) -> None:
        self._sandbox = sandbox

    def received(self, *ids: str) -> int:
        return sum(hits.get("count", 0) for hits in self._sandbox.touch_counts(*ids).values())

    def expect(self, before: int, sent: int, *ids: str) -> None:
        if (arrived := self.received(*ids) - before) != sent:
            raise RuntimeError(f"{sent} taps were reported, but {arrived} arrived")

    async def median_ms(
        self, taps: Mapping[str, Work], rounds: int, each: int, others: Mapping[str, Work] = {}
    ) -> dict[str, float]:
        """Contestants take turns, so that a noisy moment hits them all. Round 0 warms up."""
        times: dict[str, list[float]] = {name: [] for name in (*taps, *others)}
        for round_number in range(rounds + 1):
            for name, work in {**taps, **others}.items():
                before = self.received()
                measured = [await timed_ms(work) for _ in range(each)]
                self.expect(before, each if name in taps else 0)
                times[name] += measured if round_number else []
        return {name: statistics.median(measured) for name, measured in times.items()}

    async def under_load(
        self, client: Client, ids: list[str], seconds: float
    ) -> tuple[float, list[float]]:
        """Each device is tapped in a closed loop. Gives taps a second, and every tap's time."""

        async def keep_tapping(position: int, udid: str) -> list[float]:
            await asyncio.sleep(0.2 * position / len(ids))  # agents do not march in step
            until, times = time.perf_counter() + seconds, []
            while time.perf_counter() < until:
                times.append(await timed_ms(client.tapper(udid)))
            return times

        before = self.received(*ids)
        each = await asyncio.gather(*itertools.starmap(keep_tapping, enumerate(ids)))
        self.expect(before, sum(map(len, each)), *ids)
        rate = sum(1000 * len(times) / sum(times) for times in each)
        return rate, [ms for times in each for ms in times]


async def warm_up(client: Client, ids: list[str]) -> None:
    for _ in range(2):
        await asyncio.gather(*(client.tapper(udid)() for udid in ids))
