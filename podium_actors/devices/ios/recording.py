"""Recording a simulator's screen with `simctl`, and a phone's with idb."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from podium_actors.bridges.idb import Idb, IdbLink, Use
from podium_actors.bridges.xcode import RefusedError
from podium_actors.devices.capabilities import Metrics, Take
from podium_actors.devices.ios.linked import Facet, LinkedBackend, Presence
from podium_actors.devices.ios.pictures import likely_metrics
from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.formats.apple.simctl import error_text
from podium_actors.formats.media.images import Picture, png_within
from podium_actors.runtime.host import Host
from podium_actors.runtime.processes import Child
from podium_actors.runtime.programs import NotInstalledError
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload

if TYPE_CHECKING:
    from podium_actors.bridges.idb_grpc import Companion

_FINISH_LIMIT_S = 30.0
_FIRST_FRAMES_S = 1.0
_PARTING_S = 0.8
_PICTURE_LIMIT_S = 20.0


def _unfinished(recorder: str) -> PodiumError:
    return PodiumError(
        Code.COMMAND_FAILED,
        f"{recorder} did not finish its file within {_FINISH_LIMIT_S:g} s.",
        "Restart the device, and record again.",
    )


class SimctlTake:
    def __init__(self, child: Child) -> None:
        self.pid = child.pid
        self._child = child

    @classmethod
    async def begin(cls, child: Child) -> Self:
        take = cls(child)
        try:
            if not await child.prints("Recording started"):
                raise take._refusal()  # noqa: TRY301 - its own class
        except BaseException:
            await take.abandon()
            raise
        return take

    async def ended(self) -> None:
        await self._child.exited.wait()

    async def finish(self) -> None:
        self._child.interrupt()
        try:
            await asyncio.wait_for(self._child.closed.wait(), _FINISH_LIMIT_S)
        except TimeoutError:
            raise _unfinished("simctl") from None

    async def abandon(self) -> None:
        # Killed outright, it leaves the simulator refusing to record until it is rebooted.
        self._child.interrupt()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._child.exited.wait(), 1.0)
        finally:
            await self._child.end()

    def _refusal(self) -> RefusedError:
        return RefusedError("simctl io recordVideo", error_text(self._child.completed.output))


class _CompanionTake:
    def __init__(self) -> None:
        self.pid = 0
        self.begun, self.stop = asyncio.Event(), asyncio.Event()
        self.call: asyncio.Task[None]

    async def ended(self) -> None:
        await asyncio.wait([self.call])

    async def finish(self) -> None:
        self.stop.set()
        if not (await asyncio.wait([self.call], timeout=_FINISH_LIMIT_S))[0]:
            raise _unfinished("idb")
        self.call.result()

    async def abandon(self) -> None:
        self.stop.set()  # a companion that was never told to stop refuses the next recording
        try:
            if self.begun.is_set():
                await asyncio.wait([self.call], timeout=_PARTING_S)
        finally:
            self.call.cancel()
            await asyncio.gather(self.call, return_exceptions=True)


class PhoneRecorder(LinkedBackend):
    """The companion takes the phone's picture from the USB cable, as QuickTime does."""

    name = "idb"

    def __init__(self, host: Host, idb: Idb, udid: str, parent: Handle, presence: Presence) -> None:
        super().__init__(
            parent, lambda: IdbLink(host, idb, udid, simulator=False), host.settings, presence
        )
        self._idb = idb

    async def start_recording(self, path: Path) -> Take:
        take = _CompanionTake()

        async def record(companion: "Companion") -> None:
            take.pid = companion.pid
            await companion.record(path, take.begun, take.stop)

        take.call = asyncio.create_task(self._ask(Use(record, None)))
        try:
            await self._first_frames(take, path)
        except BaseException:
            await take.abandon()
            raise
        return take

    async def _first_frames(self, take: _CompanionTake, path: Path) -> None:
        """The companion reports only a failure to start, so its file has to tell of success."""
        for _ in range(20):
            if (await asyncio.wait([take.call], timeout=_FIRST_FRAMES_S / 20))[0]:
                take.call.result()
                raise PodiumError(
                    Code.COMMAND_FAILED,
                    "idb stopped recording at once.",
                    "Connect the phone by cable, unlock it, and allow this program the camera.",
                )
            if take.begun.is_set() and await offload(path.exists):
                return

    async def _require(self) -> None:
        try:
            await self._idb.require()
        except NotInstalledError as error:
            raise UndeliveredError(
                Code.UNSUPPORTED, f"Only idb records an iPhone. {error.message}", error.remediation
            ) from None

    async def screenshot(self) -> Picture:
        return png_within(await self._ask(Use(lambda idb: idb.screenshot(), _PICTURE_LIMIT_S)))


class PhoneCamera(Facet):
    """The same companion's stills, for a phone before iOS 17 that has no driver for its screen."""

    def __init__(self, recorder: PhoneRecorder, idb: Idb) -> None:
        super().__init__(recorder)
        self._recorder, self._idb = recorder, idb

    async def ready(self) -> None:
        await self._idb.require()  # whose absence is told here without a word of recording
        await self._recorder.ready()

    async def screenshot(self) -> Picture:
        return await self._recorder.screenshot()

    async def metrics(self) -> Metrics:
        return likely_metrics(await self.screenshot())
