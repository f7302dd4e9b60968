"""The companion's gRPC service. Methods that are not here answer UNIMPLEMENTED."""

import asyncio
import gzip
import weakref
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any

from grpclib import GRPCError, Status
from grpclib.const import Cardinality, Handler
from grpclib.protocol import H2Protocol
from grpclib.server import Server, Stream
from idb.grpc import idb_pb2 as wire

from podium_actors.sandbox.app.journal import Call
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.idb import tree
from podium_actors.sandbox.ios.idb.hid import ROUTE, Hid
from podium_actors.sandbox.loop import pause
from podium_actors.sandbox.video import UNFINISHED, Recording

Rpc = Stream[Any, Any]
Method = Callable[[Rpc], Awaitable[None]]
ORIENTATIONS = ("PORTRAIT", "LANDSCAPE_LEFT", "PORTRAIT_UPSIDE_DOWN", "LANDSCAPE_RIGHT")
SIMULATORS_ONLY = {"accessibility_info": "AccessibilityCommands", "hid": "SimulatorHIDCommands"}


class Companion(Server):
    def __init__(self, device: Device) -> None:
        self._device = device
        self._hid = Hid(device)
        self._recording = False
        self._connections: weakref.WeakSet[H2Protocol] = weakref.WeakSet()
        super().__init__([self])

    def __mapping__(self) -> dict[str, Handler]:
        methods: dict[str, tuple[str, Method]] = {
            "connect": ("Connect", self._connect),
            "describe": ("TargetDescription", self._describe),
            "accessibility_info": ("AccessibilityInfo", self._accessibility_info),
            "get_orientation": ("GetOrientation", self._get_orientation),
            "screenshot": ("Screenshot", self._screenshot),
            "hid": ("HID", self._hid_events),
            "record": ("Record", self._record),
        }
        streaming = {"hid": Cardinality.STREAM_UNARY, "record": Cardinality.STREAM_STREAM}
        return {
            f"/idb.CompanionService/{name}": Handler(
                partial(self._answer, name, method),
                streaming.get(name, Cardinality.UNARY_UNARY),
                wire.HIDEvent if name == "hid" else getattr(wire, f"{message}Request"),
                getattr(wire, f"{message}Response"),
            )
            for name, (message, method) in methods.items()
        }

    def _protocol_factory(self) -> H2Protocol:
        # grpclib leaves connections open when it closes, which a process that dies does not.
        protocol = super()._protocol_factory()
        self._connections.add(protocol)
        return protocol

    def drop_connections(self) -> None:
        for protocol in list(self._connections):
            if hasattr(protocol, "processor"):
                protocol.processor.close()

    async def _answer(self, name: str, method: Method, rpc: Rpc) -> None:
        device = self._device
        device.journal.calls.add(Call(f"idb {name}", []))
        await device.responsive.wait()
        if not device.online and name not in {"connect", "describe"}:
            raise GRPCError(Status.INTERNAL, f"Cannot run {name}: {device.udid} is not booted")
        if not device.simulated and name in SIMULATORS_ONLY:
            raise GRPCError(Status.INTERNAL, f"Target doesn't conform to {SIMULATORS_ONLY[name]}")
        try:
            await method(rpc)
        except ConnectionResetError:
            self.drop_connections()
            # The drop has cancelled this task, and the next await is where that lands.
            await asyncio.sleep(0)

    async def _connect(self, rpc: Rpc) -> None:
        await rpc.recv_message()
        companion = wire.CompanionInfo(udid=self._device.udid, is_local=True)
        await rpc.send_message(wire.ConnectResponse(companion=companion))

    async def _describe(self, rpc: Rpc) -> None:
        await rpc.recv_message()
        device = self._device
        # These come from the device type, so they do not follow the screen when it turns.
        screen = wire.ScreenDimensions(
            width=device.pixels[0],
            height=device.pixels[1],
            density=device.model.scale,
            width_points=device.handset.natural_size[0],
            height_points=device.handset.natural_size[1],
        )
        sized = device.simulated and not device.faults.unknown_device_type
        target = wire.TargetDescription(
            udid=device.udid,
            name=device.model.name,
            screen_dimensions=screen if sized else None,
            state=device.state,
            target_type="simulator" if device.simulated else "device",
            os_version=f"iOS {device.model.os_version}",
            architecture="arm64",
        )
        companion = wire.CompanionInfo(udid=device.udid, is_local=True)
        reply = wire.TargetDescriptionResponse(target_description=target, companion=companion)
        await rpc.send_message(reply)

    async def _accessibility_info(self, rpc: Rpc) -> None:
        request: Any = await rpc.recv_message()
        device = self._device
        await pause(device.delays.idb_read)
        device.journal.reads["idb point" if request.HasField("point") else ROUTE] += 1
        faults = device.faults
        await pause(faults.slow_hit_test if request.HasField("point") else faults.slow_idb_tree)
        if device.faults.null_roots > 0:
            device.faults.null_roots -= 1
            raise GRPCError(Status.INTERNAL, "No translation object returned for simulator")
        snapshot, pid = device.snapshot(), device.pid(device.handset.foreground)
        if request.HasField("point"):
            point = device.from_portrait(request.point.x, request.point.y)
            text = tree.describe_point(snapshot, pid, *point)
        else:
            text = tree.describe_all(snapshot, pid, nested=request.format == request.NESTED)
        await rpc.send_message(wire.AccessibilityInfoResponse(json=text))

    async def _get_orientation(self, rpc: Rpc) -> None:
        await rpc.recv_message()
        if not self._device.faults.companion_knows_orientation:
            raise GRPCError(Status.UNIMPLEMENTED, "Method not found")
        orientation = ORIENTATIONS[self._device.handset.rotation]
        await rpc.send_message(wire.GetOrientationResponse(orientation=orientation))

    async def _screenshot(self, rpc: Rpc) -> None:
        await rpc.recv_message()
        if not self._device.has_screenshot_service:
            refusal = "Failed with 0xe8000022 The service is invalid."
            raise GRPCError(Status.INTERNAL, f"com.apple.mobile.screenshotr {refusal}")
        await pause(self._device.delays.screenshot)
        image = await self._device.picture(upright=not self._device.simulated)
        await rpc.send_message(wire.ScreenshotResponse(image_data=image, image_format="png"))

    async def _hid_events(self, rpc: Rpc) -> None:
        hid = self._hid
        async for event in rpc:
            match event.WhichOneof("event"):
                case "press":
                    await self._press(event.press.action, down=event.press.direction == event.DOWN)
                case "swipe":
                    start, end = event.swipe.start, event.swipe.end
                    await hid.swipe((start.x, start.y), (end.x, end.y), event.swipe.duration)
                case "delay":
                    await hid.wait(event.delay.duration)
                case "orientation" if self._device.faults.companion_ignores_turns:
                    pass
                case "orientation":
                    name = event.HIDOrientationType.Name(event.orientation.orientation)
                    self._device.handset.rotate(ORIENTATIONS.index(name))
                case _:
                    raise GRPCError(Status.INVALID_ARGUMENT, "Unrecognized request.event")
        await rpc.send_message(wire.HIDResponse())

    async def _press(self, action: Any, *, down: bool) -> None:  # noqa: ANN401 - idb is untyped
        match action.WhichOneof("action"):
            case "touch":
                await self._hid.touch((action.touch.point.x, action.touch.point.y), down=down)
            case "key":
                self._hid.key(action.key.keycode, down=down)
            case "button":
                self._hid.button(wire.HIDEvent.HIDButtonType.Name(action.button.button), down=down)
            case _:
                raise GRPCError(Status.INVALID_ARGUMENT, "Unrecognized press.action")

    async def _record(self, rpc: Rpc) -> None:
        request: Any = await rpc.recv_message()
        if self._device.faults.recorder_exits:
            raise GRPCError(Status.INTERNAL, "Failed to start the video recording")
        if self._recording:  # also after a call that was cancelled without a stop
            raise GRPCError(Status.INTERNAL, "A recording is already active")
        path, self._recording = request.start.file_path, True
        if path:
            await asyncio.to_thread(Path(path).write_bytes, UNFINISHED)
        with Recording(self._device.handset) as recording:
            await rpc.recv_message()
        self._recording = False
        video = await recording.finished()
        if path:
            await asyncio.to_thread(Path(path).write_bytes, video)
        payload = wire.Payload(file_path=path) if path else wire.Payload(data=gzip.compress(video))
        await rpc.send_message(wire.RecordResponse(payload=payload))
