"""The adb server's socket: one connection for each service, and no process for any call."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from typing import Self

import msgspec

from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt, invalid
from podium_actors.formats.android.adb_text import AdbEntry, parse_devices
from podium_actors.runtime.processes import decode

DEFAULT_PORT = 5037
MAX_REQUEST = 0xFFFF
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_STATE_REMEDIES = {
    "unauthorized": "Unlock the phone and accept its 'Allow USB debugging' prompt.",
    "authorizing": "Accept the phone's 'Allow USB debugging' prompt, then try again.",
    "offline": "Reconnect it, or run `adb reconnect offline`. An emulator may still be booting.",
    "connecting": "Wait a moment, then try again.",
    "no permissions": "Give your user access to the USB device: add a udev rule, join the "
    "plugdev group, and reconnect it.",
}
_SHARED_SERIAL = "Unplug the other one, or attach it by its address with `adb connect`."

Pipe = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class ServerUnreachableError(UndeliveredError):
    """Nothing listens where the adb server should."""


class ServiceRefusedError(UndeliveredError):
    """The device is there, but does not offer that service or port."""


def remedy_for(state: str) -> str:
    return _STATE_REMEDIES.get(state, "Boot the device into Android, then try again.")


def too_long(most: int) -> UndeliveredError:
    return UndeliveredError(
        Code.INVALID_ARGUMENT,
        f"The command is longer than the {most:,} bytes that adb takes for this device.",
        "Send less text.",
    )


class Address(msgspec.Struct, frozen=True):
    host: str = "localhost"
    port: int = DEFAULT_PORT
    path: str = ""  # of a Unix socket, in place of the two above

    @classmethod
    def from_environment(cls, environ: Mapping[str, str]) -> Self:
        """Follows adb's own precedence."""
        if spec := environ.get("ADB_SERVER_SOCKET", "").strip():
            scheme, _, rest = spec.partition(":")
            if scheme in ("local", "localfilesystem") and rest and hasattr(socket, "AF_UNIX"):
                return cls(path=rest)
            host, _, port = rest.rpartition(":") if scheme == "tcp" else ("", "", "")
            variable = "ADB_SERVER_SOCKET"
        else:
            host = environ.get("ANDROID_ADB_SERVER_ADDRESS", "").strip()
            port = environ.get("ANDROID_ADB_SERVER_PORT", "").strip() or str(DEFAULT_PORT)
            variable = "ANDROID_ADB_SERVER_PORT"
        if not (port.isdecimal() and len(port) < 6 and 0 < int(port) < 65536):
            raise invalid(
                f"{variable}={excerpt(environ[variable])} names no valid port.",
                "Set ADB_SERVER_SOCKET to tcp:HOST:PORT, or ANDROID_ADB_SERVER_PORT to a number.",
            )
        return cls(host.strip("[]") or "localhost", int(port))

    @property
    def is_local(self) -> bool:
        return self.host in _LOOPBACK

    def __str__(self) -> str:
        return self.path or f"{self.host}:{self.port}"


class AdbServer:
    def __init__(self, address: Address) -> None:
        self.address = address

    async def connect(self, *requests: str, about: str = "") -> socket.socket:
        """A socket on which the server has accepted each request in turn."""
        sock = await self._dial()
        try:
            for request in requests:
                await self._request(sock, request, about, last=request is requests[-1])
        except BaseException:
            sock.close()
            raise
        return sock

    @asynccontextmanager
    async def pipe(self, *requests: str, about: str = "") -> AsyncIterator[Pipe]:
        sock = await self.connect(*requests, about=about)
        reader, writer = await asyncio.open_connection(sock=sock, limit=2**20)
        try:
            with link_errors(about or "the adb server"):
                yield reader, writer
        finally:
            writer.transport.abort()

    async def query(self, request: str, about: str = "") -> str:
        async with self.pipe(request, about=about) as (reader, _):
            return await _read_block(reader)

    async def devices(self) -> list[AdbEntry]:
        return parse_devices(await self.query("host:devices-l"))

    @asynccontextmanager
    async def track_devices(self) -> AsyncIterator[AsyncIterator[list[AdbEntry]]]:
        """The whole list, at once and then on every change."""

        async def lists(reader: asyncio.StreamReader) -> AsyncIterator[list[AdbEntry]]:
            while True:
                yield parse_devices(await _read_block(reader))

        async with self.pipe("host:track-devices-l") as (reader, _):
            yield lists(reader)

    async def _dial(self) -> socket.socket:
        loop, address = asyncio.get_running_loop(), self.address
        target: str | tuple[str, int]
        if address.path:
            family, target = socket.AF_UNIX, address.path
        else:
            # adb listens on IPv4, and naming the address saves a look-up in a thread.
            host = "127.0.0.1" if address.host == "localhost" else address.host
            family, target = (
                socket.AF_INET6 if ":" in host else socket.AF_INET,
                (host, address.port),
            )
        sock = socket.socket(family, socket.SOCK_STREAM)
        try:
            sock.setblocking(False)  # noqa: FBT003 - positional only
            if not address.path:
                sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await loop.sock_connect(sock, target)
        except (OSError, UnicodeError) as error:  # the second is from a malformed host name
            sock.close()
            raise ServerUnreachableError(
                Code.DEVICE_UNAVAILABLE,
                f"No adb server answers at {address}.",
                "Run `adb start-server` there, or correct ADB_SERVER_SOCKET.",
            ) from error
        except BaseException:
            sock.close()
            raise
        return sock

    async def _request(self, sock: socket.socket, request: str, about: str, *, last: bool) -> None:
        payload = request.encode()
        if len(payload) > MAX_REQUEST:
            raise too_long(MAX_REQUEST)
        try:
            with link_errors(about or "the adb server"):
                await asyncio.get_running_loop().sock_sendall(
                    sock, b"%04x%b" % (len(payload), payload)
                )
                status = await _receive(sock, 4)
                if status == b"OKAY":
                    return
                if status != b"FAIL":
                    raise ValueError(status)
                reason = decode(await _receive(sock, int(await _receive(sock, 4), 16)))
        except PodiumError as error:
            # Only the last request can make a device do anything.
            raise error if last else UndeliveredError.like(error) from None
        raise _refusal(about, reason)


@contextmanager
def link_errors(peer: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError) as error:
        raise PodiumError(
            Code.LINK_LOST,
            f"The connection to {peer} was lost.",
            "Check the cable and device_list, then try again.",
        ) from error
    except ValueError as error:
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"The answer from {peer} is not in adb's protocol.",
            "Check that ADB_SERVER_SOCKET, or port 5037, belongs to an adb server.",
        ) from error


async def _receive(sock: socket.socket, size: int) -> bytes:
    """Exactly `size` bytes: what follows them belongs to whoever gets the socket next."""
    data = b""
    while len(data) < size:
        if not (chunk := await asyncio.get_running_loop().sock_recv(sock, size - len(data))):
            raise EOFError
        data += chunk
    return data


async def _read_block(reader: asyncio.StreamReader) -> str:
    return decode(await reader.readexactly(int(await reader.readexactly(4), 16)))


def _refusal(serial: str, reason: str) -> UndeliveredError:
    reason = excerpt(reason.partition("\n")[0])
    if "not found" in reason or "no devices" in reason:
        return UndeliveredError(
            Code.DEVICE_NOT_FOUND,
            f"{serial} is not connected.",
            "Reconnect it, or pick a device from device_list.",
        )
    if "more than one device" in reason:
        message = f"Two devices have the serial {serial}, so adb cannot tell them apart."
        return UndeliveredError(Code.DEVICE_UNAVAILABLE, message, _SHARED_SERIAL)
    if "insufficient permissions" in reason:  # adb says so of any such device, not only of this
        message = f"adb does not see {serial}, and has no access to a device on USB."
        return UndeliveredError(Code.DEVICE_UNAVAILABLE, message, remedy_for("no permissions"))
    for state, remedy in _STATE_REMEDIES.items():
        if state in reason:
            return UndeliveredError(Code.DEVICE_UNAVAILABLE, f"{serial} is {state}.", remedy)
    return ServiceRefusedError(
        Code.COMMAND_FAILED,
        f"adb refused a request for {serial or 'its devices'}: {reason or 'no reason given'}.",
        "Reconnect the device, or update the Android platform tools.",
    )
