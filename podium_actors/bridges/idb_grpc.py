"""The companion's RPCs. Heavy, and it needs fb-idb: load it with `preload`."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grpclib.client import Channel
from grpclib.const import Status
from grpclib.exceptions import GRPCError, ProtocolError, StreamTerminatedError
from idb.grpc import idb_pb2 as pb
from idb.grpc.idb_grpc import CompanionServiceStub

from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt, outcome_unknown
from podium_actors.formats.apple.hid import Button, Event, Finger, KeyStroke, Pause, Slide
from podium_actors.ui.geometry import Point

# An old companion ignores the list and sends its usual keys, which lack the last four.
_KEYS = (
    *("type", "role", "subrole", "frame", "AXLabel", "AXValue", "AXUniqueId", "title", "enabled"),
    *("traits", "placeholder", "focused", "hidden"),
)


class Companion:
    def __init__(self, peer: str, socket: str, pid: int) -> None:
        self.pid = pid
        self._peer = peer
        self._channel = Channel(path=socket)
        self._stub = CompanionServiceStub(self._channel)
        self._tells_orientation = True

    def close(self) -> None:
        self._channel.close()

    async def tree(self) -> str:
        request = pb.AccessibilityInfoRequest(format=pb.AccessibilityInfoRequest.NESTED, keys=_KEYS)
        with self._translated("read the screen"):
            return str((await self._stub.accessibility_info(request)).json)

    async def element_at(self, point: Point) -> str:
        """`point` is in the space of touches, not in that of the tree."""
        with self._translated("look at a point"):
            request = pb.AccessibilityInfoRequest(point=_point(point))
            return str((await self._stub.accessibility_info(request)).json)

    async def screenshot(self) -> bytes:
        with self._translated("take a screenshot"):
            return bytes((await self._stub.screenshot(pb.ScreenshotRequest())).image_data)

    async def panel(self) -> tuple[int, int, float] | None:
        """The upright width and height in points, and the pixels in a point, of a known model."""
        with self._translated("describe the device"):
            described = await self._stub.describe(pb.TargetDescriptionRequest())
        size = described.target_description.screen_dimensions
        scale = size.density or 1.0
        short, long = sorted((round(size.width / scale), round(size.height / scale)))
        return (short, long, scale) if short else None

    async def orientation(self) -> str | None:
        """Of the device, which an app need not follow. Only a recent companion tells."""
        if self._tells_orientation:
            with self._translated("tell the orientation"):
                try:
                    told = await self._stub.get_orientation(pb.GetOrientationRequest())
                except GRPCError as error:
                    self._tells_orientation = error.status is not Status.UNIMPLEMENTED
                else:
                    return str(pb.GetOrientationResponse.Orientation.Name(told.orientation))
        return None

    async def rotate(self, orientation: str) -> bool:
        """Whether it surely took the order: an old one ignores the event without a word.

        Turning twice does no harm, so any refusal may be passed on.
        """
        wanted = pb.HIDEvent.HIDOrientationType.Value(orientation)
        with self._translated("turn the device"):
            try:
                await self._stub.set_orientation(pb.SetOrientationRequest(orientation=wanted))
            except GRPCError:
                event = pb.HIDEvent(orientation=pb.HIDEvent.HIDOrientation(orientation=wanted))
                await self._stub.hid([event])
                return False
        return True

    async def send(self, events: Sequence[Event]) -> None:
        messages, sent = [_message(event) for event in events], False
        try:
            with self._translated("take input"):
                async with self._stub.hid.open() as stream:
                    await stream.send_request()
                    for message in messages:
                        sent = True
                        await stream.send_message(message)
                    await stream.end()
                    await stream.recv_message()
        except PodiumError as error:
            if not sent:
                raise UndeliveredError.like(error) from None
            if error.code is Code.COMMAND_FAILED:
                raise outcome_unknown(error.message) from None
            raise

    async def record(self, path: Path, begun: asyncio.Event, stop: asyncio.Event) -> None:
        """Returns when the companion has closed the file, or gives up recording."""
        with self._translated("record"):
            async with self._stub.record.open() as stream:
                start = pb.RecordRequest.Start(file_path=str(path))
                await stream.send_message(pb.RecordRequest(start=start))
                begun.set()

                async def stop_when_told() -> None:
                    await stop.wait()
                    await stream.send_message(pb.RecordRequest(stop=pb.RecordRequest.Stop()))
                    await stream.end()

                stopper = asyncio.create_task(stop_when_told())
                try:
                    while await stream.recv_message() is not None:
                        pass
                finally:
                    stopper.cancel()
                    await asyncio.gather(stopper, return_exceptions=True)

    @contextmanager
    def _translated(self, what: str) -> Iterator[None]:
        try:
            yield
        except GRPCError as error:
            said = excerpt(error.message or error.status.name, 200)
            raise UndeliveredError(
                Code.UNSUPPORTED if error.status is Status.UNIMPLEMENTED else Code.COMMAND_FAILED,
                f"{self._peer} could not {what}: {said}",
                "Update it (`brew upgrade idb-companion`), or use WebDriverAgent (driver_setup).",
            ) from None
        except (OSError, StreamTerminatedError, ProtocolError) as error:
            raise PodiumError(
                Code.LINK_LOST,
                f"{self._peer} was lost ({type(error).__name__}).",
                "Try again: it is restarted.",
            ) from None


def _point(point: tuple[int, int]) -> Any:  # noqa: ANN401 - generated code has no types
    return pb.Point(x=point[0], y=point[1])


def _message(event: Event) -> Any:  # noqa: ANN401 - generated code has no types
    hid = pb.HIDEvent
    match event:
        case Pause(seconds):
            return hid(delay=hid.HIDDelay(duration=seconds))
        case Slide(start, end, seconds):
            return hid(swipe=hid.HIDSwipe(start=_point(start), end=_point(end), duration=seconds))
        case Finger(point):
            action = hid.HIDPressAction(touch=hid.HIDTouch(point=_point(point)))
        case KeyStroke(code):
            action = hid.HIDPressAction(key=hid.HIDKey(keycode=code))
        case Button(name):
            action = hid.HIDPressAction(button=hid.HIDButton(button=name))
    return hid(press=hid.HIDPress(action=action, direction=hid.DOWN if event.down else hid.UP))
