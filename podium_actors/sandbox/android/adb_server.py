"""The first front: the adb server's socket."""

import asyncio
import itertools
import re
from collections.abc import Callable

from podium_actors.sandbox.android.device import FEATURE_SINCE, Device
from podium_actors.sandbox.android.forwards import AdbError, Forwards
from podium_actors.sandbox.android.services import block, open_service
from podium_actors.sandbox.android.shell.process import decode, encode
from podium_actors.sandbox.app.journal import Log
from podium_actors.sandbox.loop import Listener, first_of

VERSION = 41
OLD_MAX_PAYLOAD = 4096
REFUSALS = {
    "offline": "device offline",
    "connecting": "device still connecting",
    "authorizing": "device still authorizing",
    "unauthorized": (
        "device unauthorized.\nThis adb server's $ADB_VENDOR_KEYS is not set\n"
        "Try 'adb kill-server' if that seems wrong.\n"
        "Otherwise check for a confirmation dialog on your device."
    ),
}
# A serial may hold a colon, so it ends where a known request begins.
HOST_REQUEST = re.compile(
    r"host(?:-(serial|transport-id):(.+?)(?=:(?:get-|features|forward:|killforward|list-forward"
    r"|wait-for-|[^:]*$))|-(usb|local))?:(.*)",
    re.DOTALL,
)
TRANSPORT = re.compile(
    r"transport:(?P<serial>.*)|transport-id:(?P<id>.*)|transport-(?P<kind>any|usb|local)"
    r"|tport:(?:serial:(?P<tport_serial>.*)|(?P<tport_kind>any|usb|local))"
)
Choice = tuple[str, str]
"""How a request names its device, and the name."""


class AdbServer:
    def __init__(self) -> None:
        self.listener = Listener(self._serve)
        self.requests: Log[str] = Log()
        self._devices: dict[str, Device] = {}
        self._forwards = Forwards()
        self._transport_ids = itertools.count(1)
        self._trackers: set[asyncio.Event] = set()

    def attach(self, device: Device) -> None:
        if device.serial in self._devices:
            raise ValueError(f"there is already a phone {device.serial}")
        self._devices[device.serial] = device
        device.watchers.append(self._announce)
        self._announce()

    def detach(self, device: Device) -> None:
        device.set_link(plugged=False)
        del self._devices[device.serial]

    def stop(self) -> None:
        self.listener.close()
        self._forwards.remove_all()

    def _announce(self) -> None:
        for device in self._devices.values():
            if not device.plugged:
                device.transport_id = 0
                self._forwards.remove_all(device)
            elif not device.transport_id:
                device.transport_id = next(self._transport_ids)
        for tracker in self._trackers:
            tracker.set()

    def _listing(self, *, long: bool) -> str:
        devices = [device for device in self._devices.values() if device.plugged]
        return "".join(
            f"{_long_line(d)}\n" if long else f"{d.serial}\t{d.state}\n" for d in devices
        )

    def _choose(self, choice: Choice) -> Device:
        how, name = choice
        found = [device for device in self._devices.values() if device.plugged]
        barred = [device for device in found if device.state.startswith("no permissions")]
        found = [device for device in found if device not in barred]
        if how == "serial":
            found, missing = [d for d in found if d.serial == name], f"device '{name}' not found"
        elif how == "transport-id":
            found = [device for device in found if str(device.transport_id) == name]
            missing = f"no device with transport id '{name}'"
        elif how == "any":
            missing = "no devices/emulators found"
        else:
            found = [device for device in found if bool(device.hardware.avd) == (how == "local")]
            missing = "no emulators found" if how == "local" else "no devices found"
        if barred and not found:
            state = barred[0].state
            raise AdbError(state.replace("no permissions", "insufficient permissions for device"))
        if len(found) != 1:
            raise AdbError("more than one device/emulator" if found else missing)
        state = found[0].state
        if state in REFUSALS:
            raise AdbError(REFUSALS[state])
        return found[0]

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            device = None
            while match := HOST_REQUEST.fullmatch(request := await _read_request(reader)):
                self.requests.add(request)
                choice = (match[1] or match[3] or "any", match[2] or "")
                if not (transport := TRANSPORT.fullmatch(match[4])):
                    if device and choice[0] == "any":
                        choice = ("serial", device.serial)
                    await self._host(match[4], choice, reader, writer)
                    return
                device = self._choose(_transport_choice(transport, choice))
                with_id = match[4].startswith("tport")
                writer.write(b"OKAY" + (device.transport_id.to_bytes(8, "little") * with_id))
            if device is None or not device.plugged or device.state in REFUSALS:
                raise AdbError("device offline (no transport)")  # noqa: TRY301 - one way to fail
            if device.api < 24 and len(encode(request)) + 1 > OLD_MAX_PAYLOAD:
                self.stop()  # the real one fails an assertion
                return
            if not (service := await open_service(device, request)):
                raise AdbError("closed")  # noqa: TRY301
        except AdbError as error:
            writer.write(b"FAIL" + block(str(error)))
            return
        writer.write(b"OKAY")
        await service(reader, writer)

    async def _host(
        self,
        request: str,
        choice: Choice,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        command, _, argument = request.partition(":")
        if command in {"track-devices", "track-devices-l"}:
            writer.write(b"OKAY")
            await first_of(self._track(writer, long=command.endswith("-l")), reader.read())
        elif command.startswith("wait-for-"):
            writer.write(b"OKAY")
            await first_of(self._wait_for(choice, command, writer), reader.read())
        elif command == "kill":
            writer.write(b"OKAY")
            self.stop()
        elif command == "forward":
            try:
                device = self._choose(choice)
            except AdbError:
                raise AdbError("") from None
            port = await self._forwards.add(device, argument)
            writer.write(b"OKAYOKAY" + (block(str(port)) if "tcp:0;" in argument else b""))
        elif command == "killforward":
            self._forwards.remove(argument)
            writer.write(b"OKAYOKAY")
        elif command == "killforward-all":
            self._forwards.remove_all()
            writer.write(b"OKAYOKAY")
        else:
            writer.write(b"OKAY" + block(self._query(request, choice)))

    def _query(self, request: str, choice: Choice) -> str:
        answers: dict[str, Callable[[], str]] = {
            "version": lambda: f"{VERSION:04x}",
            "devices": lambda: self._listing(long=False),
            "devices-l": lambda: self._listing(long=True),
            "host-features": lambda: ",".join(FEATURE_SINCE),
            "list-forward": self._forwards.listing,
            "features": lambda: ",".join(self._choose(choice).features),
            "get-state": lambda: self._choose(choice).state,
            "get-serialno": lambda: self._choose(choice).serial,
        }
        if request not in answers:
            raise AdbError("unknown host service")
        return answers[request]()

    async def _next_change(self) -> None:
        tracker = asyncio.Event()
        self._trackers.add(tracker)
        try:
            await tracker.wait()
        finally:
            self._trackers.remove(tracker)

    async def _track(self, writer: asyncio.StreamWriter, *, long: bool) -> None:
        while True:
            writer.write(block(self._listing(long=long)))
            await self._next_change()

    async def _wait_for(self, choice: Choice, request: str, writer: asyncio.StreamWriter) -> None:
        def state() -> str:
            try:
                return self._choose(choice).state
            except AdbError:
                return "disconnect"

        while not request.endswith(f"-{state()}"):
            await self._next_change()
        writer.write(b"OKAY")


async def _read_request(reader: asyncio.StreamReader) -> str:
    length = await reader.readexactly(4)
    if not re.fullmatch(rb"[0-9a-fA-F]{4}", length):
        raise ConnectionAbortedError
    return decode(await reader.readexactly(int(length, 16)))


def _transport_choice(match: re.Match[str], prefix: Choice) -> Choice:
    if match["id"] is not None:
        return "transport-id", match["id"]
    if kind := match["kind"] or match["tport_kind"]:
        return prefix if prefix[0] != "any" else (kind, "")
    return "serial", match["serial"] or match["tport_serial"] or ""


def _long_line(device: Device) -> str:
    words = [f"{device.serial:<22}", device.state]
    if not device.hardware.avd:
        words.append(f"usb:1-{device.transport_id}")
    if device.state == "device":
        for key, name in (("product", "name"), ("model", "model"), ("device", "device")):
            words.append(f"{key}:{device.properties[f'ro.product.{name}'].replace(' ', '_')}")
    return " ".join([*words, f"transport_id:{device.transport_id}"])
