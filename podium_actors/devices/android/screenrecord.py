"""Video through the device's own `screenrecord`."""

import asyncio
import hashlib
import os
import re
import secrets
import socket
from contextlib import suppress
from pathlib import Path

import psutil

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.devices.android.shell import ShellBackend
from podium_actors.devices.capabilities import Take
from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.runtime.deadline import Deadline

FOLDER = "/data/local/tmp"
_SETTLE_S = 0.3  # a recorder that cannot work has said so by then
_FIRST_FRAME_S = 2.0  # a dark screen sends none
_POLL_S = 0.05
_EXIT_LIMIT_S = 20.0
_TIDY_LIMIT_S = 1.0
_REMEDY = "Wake and unlock the device, stop any other recorder, and check its free space."


class ScreenRecord(ShellBackend):
    name = "screenrecord"

    async def start_recording(self, path: Path) -> Take:
        # A file's name says whose it is, so that a dead server's can be told from a living one's.
        machine = hashlib.sha256(socket.gethostname().encode()).hexdigest()[:8]
        family = f"podium-recording-{machine}-"
        usage, _ = await asyncio.gather(
            self._adb.shell("screenrecord", "--help"), self._remove_leftovers(family)
        )
        endless = bool(re.search(r"0\s+to\s+remove\s+the\s+time\s+limit", usage.output))
        stem = f"{FOLDER}/{family}{os.getpid()}-{secrets.token_hex(3)}"
        take = _Take(self._adb, stem, path, endless=endless)
        try:
            await take.begin()
        except BaseException:
            with suppress(PodiumError, TimeoutError):
                await asyncio.wait_for(take.abandon(), _TIDY_LIMIT_S)
            raise
        return take

    async def _remove_leftovers(self, family: str) -> None:
        listing = (await self._adb.shell("ls", FOLDER)).stdout
        found = re.findall(rf"({family}(\d{{1,9}})-[\w-]+\.mp4)", listing)
        if stale := [f"{FOLDER}/{name}" for name, pid in found if not psutil.pid_exists(int(pid))]:
            await self._adb.shell("rm", "-f", *stale)


class _Segment:
    """One run of screenrecord. It lives as long as our connection, even if we are killed."""

    def __init__(self, adb: AdbDevice, remote: str, options: list[str]) -> None:
        self.remote = remote
        self.pid = 0
        self._adb = adb
        self.run = asyncio.create_task(
            adb.attend(["screenrecord", *options, remote], self._identified)
        )
        self.run.add_done_callback(lambda run: run.cancelled() or run.exception())

    async def rolling(self) -> None:
        """Returns once the file has its first bytes, and raises if the recorder exits instead."""
        patience = Deadline.after(_FIRST_FRAME_S)
        await asyncio.wait([self.run], timeout=_SETTLE_S)
        while not self.run.done():
            if self.pid and (patience.passed or await self._adb.file_size(self.remote)):
                return
            await asyncio.wait([self.run], timeout=_POLL_S)
        done = self.run.result()
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"screenrecord on {self._adb.serial} exited at once with status {done.status}: "
            f"{excerpt(done.output) or 'it gave no reason'}",
            _REMEDY,
        )

    async def signal(self, number: int) -> None:
        # Once it has exited, the pid may be another program's.
        if self.pid and not self.run.done():
            await self._adb.shell("kill", f"-{number}", str(self.pid))

    def _identified(self, pid: int) -> None:
        self.pid = pid


class _Take:
    """Before Android 14 a run ends at 180 s, so the next one starts as it does."""

    def __init__(self, adb: AdbDevice, stem: str, path: Path, *, endless: bool) -> None:
        self.pid = 0
        self.later_parts: list[Path] = []
        self._adb = adb
        self._stem = stem
        self._path = path
        self._endless = endless
        self._segments: list[_Segment] = []
        self._changing = asyncio.Lock()
        self._chain: asyncio.Task[None] | None = None
        self._stopping = False
        self._worth_keeping = False

    async def begin(self) -> None:
        await self._next_segment()
        self._chain = asyncio.create_task(self._keep_going())

    async def ended(self) -> None:
        if self._chain:
            await asyncio.wait([self._chain])

    async def finish(self) -> None:
        self._stopping = self._worth_keeping = True
        try:
            await self._stop_recorder()
            await self._fetch()
        except PodiumError as error:
            raise PodiumError(
                error.code,
                f"The recording could not be fetched. {error.message}",
                f"{error.remediation} It may still be on the device, as {self._stem}-*.mp4.",
            ) from error
        self._worth_keeping = False
        with suppress(PodiumError):  # the file is here, and a later server removes the original
            await self._remove()

    async def abandon(self) -> None:
        if self._chain:
            self._chain.cancel()
        try:
            for segment in self._segments:
                await segment.signal(9)
        finally:
            for segment in self._segments:
                segment.run.cancel()
        if not self._worth_keeping:  # else the device has the only copy
            await self._remove()

    async def _next_segment(self) -> None:
        options = ["--time-limit", "0"] if self._endless else []
        segment = _Segment(self._adb, f"{self._stem}-{len(self._segments) + 1}.mp4", options)
        self._segments.append(segment)
        await segment.rolling()
        self.pid = segment.pid

    async def _keep_going(self) -> None:
        with suppress(PodiumError):
            while not (await asyncio.shield(self._segments[-1].run)).status and not self._endless:
                async with self._changing:
                    if self._stopping:
                        return
                    await self._next_segment()

    async def _stop_recorder(self) -> None:
        """Only SIGINT to the recorder itself makes it write the index, which takes a second."""
        try:
            async with asyncio.timeout(_EXIT_LIMIT_S), self._changing:
                last = self._segments[-1]
                await last.signal(2)
                await asyncio.wait([last.run])
        except TimeoutError:
            raise PodiumError(
                Code.TIMEOUT,
                f"screenrecord on {self._adb.serial} did not stop within {_EXIT_LIMIT_S:g} s.",
                "Reconnect or restart the device.",
            ) from None

    async def _fetch(self) -> None:
        first, *later = self._segments
        await self._adb.pull(first.remote, self._path)
        for number, segment in enumerate(later, 2):
            if await self._adb.file_size(segment.remote):  # the last may have failed to start
                self.later_parts.append(self._path.with_suffix(f".{number}.mp4"))
                await self._adb.pull(segment.remote, self.later_parts[-1])

    async def _remove(self) -> None:
        if self._segments:
            await self._adb.shell("rm", "-f", *(segment.remote for segment in self._segments))
            self._segments = []
