"""The actor that owns a device's recording, and keeps its file however it ends."""

import asyncio
import hashlib
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

import msgspec

from podium_actors.devices import footage
from podium_actors.devices.capabilities import Recording, Take, TakeInParts
from podium_actors.devices.device import Device
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.actor import Actor
from podium_actors.runtime.deadline import now
from podium_actors.runtime.file_lock import FileLock
from podium_actors.runtime.files import safe_name, write_atomically
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.supervision import Handle, Policy
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings

_NAME = "recorder"
_FINISH_LIMIT_S = 300.0  # ten minutes of video may be a gigabyte, on a slow cable
_LAST_CHANCE_S = 5.0  # for the same, when the server is stopping
_ABANDON_LIMIT_S = 1.0
logger = logging.getLogger(__name__)

EndedBy = Literal["record_stop", "watchdog", "recorder", "shutdown"]


class Recorded(msgspec.Struct, frozen=True, kw_only=True):
    """How a recording ended: with its clips, or with the failure that cost them."""

    backend: str
    ended_by: EndedBy
    elapsed_ms: int
    clips: list[footage.Clip] = []
    failure: tuple[Code, str, str] | None = None
    version: Literal[1] = 1  # of the receipt


class Started(msgspec.Struct, frozen=True):
    pid: int
    unclaimed: Recorded | None  # the one before, if nobody asked for it


class Start(Message[Started], frozen=True):
    backend: Recording
    path: Path
    limit_ms: int | None = None  # in place of the setting's


class Stop(Message[Recorded | None], frozen=True):
    pass


class Receipt:
    """A device's last recording, on disk until claimed: it outlives the device and the server."""

    def __init__(self, settings: Settings, udid: str) -> None:
        self._udid = udid
        self._path = settings.state_dir / "recordings" / f"{safe_name(udid)}.json"

    async def leave(self, recorded: Recorded) -> None:
        data = msgspec.json.encode(recorded)
        try:
            await offload(lambda: write_atomically(self._path, data), owner=self._udid)
        except PodiumError as error:
            logger.warning("only this server knows the recording of %s: %s", self._udid, error)

    async def claim(self) -> Recorded | None:
        def take_away() -> Recorded | None:
            with suppress(OSError, msgspec.DecodeError):
                data = self._path.read_bytes()
                self._path.unlink()
                recorded = msgspec.json.decode(data, type=Recorded)
                if all(Path(clip.path).exists() for clip in recorded.clips):
                    return recorded
            return None

        return await offload(take_away, owner=self._udid)


def _lock_for(settings: Settings, identity: str) -> FileLock:
    name = hashlib.sha256(os.fsencode(identity)).hexdigest()[:16]
    return FileLock(settings.state_dir / "locks" / f"video-{name}.lock")


async def _reserve(lock: FileLock, settings: Settings, path: Path) -> None:
    """Keeps other recordings, of any server, from `path` until the lock is closed."""
    try:
        free = lock.try_acquire()
    except OSError as error:
        logger.warning("%s is not reserved against other recordings: %s", path, error)
        free = True
    if free and not await offload(lambda: _identity(path) in _unclaimed(settings)):
        return
    holder = "a finished recording that nobody has collected" if free else "a recording under way"
    raise PodiumError(
        Code.BUSY,
        f"{path} belongs to {holder}, which this one would replace.",
        "Give another saveTo, or first call record_stop for that recording's device.",
    )


def _identity(path: str | Path) -> str:
    return os.path.realpath(path).casefold()  # as a Mac's disk compares names


def _unclaimed(settings: Settings) -> set[str]:
    paths: set[str] = set()
    for receipt in (settings.state_dir / "recordings").glob("*.json"):
        with suppress(OSError, msgspec.DecodeError):
            clips = msgspec.json.decode(receipt.read_bytes(), type=Recorded).clips
            paths |= {_identity(clip.path) for clip in clips if Path(clip.path).exists()}
    return paths


def recorder_of(device: Device, settings: Settings) -> Handle:
    path = f"{device.handle.path}/{_NAME}"
    known = next((handle for handle in device.handle.walk() if handle.path == path), None)
    policy = Policy(stops_first=True)  # an iPhone's video comes through its idb link
    return known or device.handle.child(_NAME, lambda: Recorder(device.id, settings), policy)


class Recorder(Actor):
    stop_limit_s = _LAST_CHANCE_S + 2 * _ABANDON_LIMIT_S

    def __init__(self, udid: str, settings: Settings) -> None:
        super().__init__()
        self._udid = udid
        self._settings = settings
        self._watchdog_s = settings.max_recording_ms / 1000 or None
        self._receipt = Receipt(settings, udid)
        self._one_at_a_time = asyncio.Lock()
        self._shoot: _Shoot | None = None

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        match message:
            case Start(backend, path, limit_ms):
                self.answer_from_task(reply, lambda: self._record(backend, path, limit_ms))
            case Stop():
                self.answer_from_task(reply, self._collect)

    async def stopping(self) -> None:
        if self._shoot:
            self._shoot.cut("shutdown")
            self._shoot.hurry(_LAST_CHANCE_S)
            await self._shoot.outcome

    def details(self) -> dict[str, object]:
        shoot = self._shoot
        return {"recording": str(shoot.path)} if shoot and not shoot.outcome.done() else {}

    async def _record(self, backend: Recording, path: Path, limit_ms: int | None) -> Started:
        async with self._one_at_a_time:
            if self._shoot and not self._shoot.outcome.done():
                raise PodiumError(
                    Code.BUSY,
                    f"{self._udid} is already being recorded to {self._shoot.path}.",
                    "Call record_stop first.",
                )
            draft = await offload(lambda: footage.new_draft(path), owner=self._udid)
            lock = _lock_for(self._settings, await offload(lambda: _identity(path)))
            unclaimed = None
            try:
                await _reserve(lock, self._settings, path)
                unclaimed = await self._receipt.claim()
                take = await backend.start_recording(draft)
            except BaseException:
                lock.close()
                await offload(lambda: footage.discard([draft]), owner=self._udid)
                if unclaimed:
                    await self._receipt.leave(unclaimed)
                raise
            self._shoot = _Shoot(self._udid, backend.name, take, draft, path)
            self._shoot.begin(limit_ms / 1000 if limit_ms else self._watchdog_s, self._receipt)
            self._shoot.outcome.add_done_callback(lambda _: lock.close())
            return Started(take.pid, unclaimed)

    async def _collect(self) -> Recorded | None:
        async with self._one_at_a_time:
            if not self._shoot:
                return await self._receipt.claim()
            self._shoot.cut("record_stop")
            # A caller who gives up does not cost the file: the next call gets it.
            recorded = await asyncio.shield(self._shoot.outcome)
            await self._receipt.claim()
            self._shoot = None
            return recorded


class _Shoot:
    """One recording. Its task is not the actor's, which would cancel it half way to the disk."""

    outcome: asyncio.Task[Recorded]

    def __init__(self, udid: str, backend: str, take: Take, draft: Path, path: Path) -> None:
        self.path = path
        self._udid = udid
        self._backend = backend
        self._take = take
        self._draft = draft
        self._began = now()
        self._cut: asyncio.Future[EndedBy] = asyncio.get_running_loop().create_future()
        self._finish_limit_s = _FINISH_LIMIT_S
        self._finishing: asyncio.Timeout | None = None

    def begin(self, watchdog_s: float | None, receipt: Receipt) -> None:
        self.outcome = asyncio.create_task(self._run(watchdog_s, receipt))

    def cut(self, ended_by: EndedBy) -> None:
        if not self._cut.done():
            self._cut.set_result(ended_by)

    def hurry(self, limit_s: float) -> None:
        self._finish_limit_s = limit_s
        if self._finishing and not self._finishing.expired():
            self._finishing.reschedule(now() + limit_s)

    async def _run(self, watchdog_s: float | None, receipt: Receipt) -> Recorded:
        ended_by = await self._end(watchdog_s)
        elapsed_ms = round((now() - self._began) * 1000)
        recorded = Recorded(backend=self._backend, ended_by=ended_by, elapsed_ms=elapsed_ms)
        try:
            await self._finish()
            clips = await offload(lambda: footage.keep(self._drafts, self.path), owner=self._udid)
            recorded = msgspec.structs.replace(recorded, clips=clips)
        except PodiumError as error:
            logger.warning("the recording of %s is lost: %s", self._udid, error)
            # Whatever the cause, asking again will not bring it back.
            code = Code.COMMAND_FAILED if error.retryable else error.code
            failure = code, error.message, error.remediation
            recorded = msgspec.structs.replace(recorded, failure=failure)
        finally:
            with suppress(PodiumError, TimeoutError):
                await asyncio.wait_for(self._take.abandon(), _ABANDON_LIMIT_S)
            await offload(lambda: footage.discard(self._drafts), owner=self._udid)
        await receipt.leave(recorded)
        return recorded

    async def _end(self, watchdog_s: float | None) -> EndedBy:
        async def by_itself() -> None:
            with suppress(PodiumError):  # `finish` will say what is wrong
                await self._take.ended()
            self.cut("recorder")

        watching = asyncio.create_task(by_itself())
        await asyncio.wait([self._cut], timeout=watchdog_s)
        watching.cancel()
        self.cut("watchdog")
        return self._cut.result()

    async def _finish(self) -> None:
        try:
            async with asyncio.timeout(self._finish_limit_s) as self._finishing:
                await self._take.finish()
        except TimeoutError:
            raise PodiumError(
                Code.TIMEOUT,
                f"{self._udid} did not deliver its recording within {self._finish_limit_s:g} s.",
                "Check that the device responds, record again, and call record_stop in time.",
            ) from None
        finally:
            self._finishing = None

    @property
    def _drafts(self) -> list[Path]:
        later = self._take.later_parts if isinstance(self._take, TakeInParts) else []
        return [self._draft, *later]
