"""The `idb_companion` program."""

import asyncio
import importlib
import importlib.util
import json
import os
import socket

from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.loop import HOST, first_of
from podium_actors.sandbox.programs import Invocation

VALUED = (
    "--udid", "--grpc-domain-sock", "--grpc-port", "--only", "--log-level", "--log-file-path",
    "--terminate-offline", "--device-set-path",
)  # fmt: skip
LONGEST_SOCKET_PATH = 103
"""macOS's limit, which is lower than Linux's."""


def installable() -> bool:
    return all(importlib.util.find_spec(name) for name in ("idb", "grpclib"))


async def idb_companion(mac: Mac, call: Invocation) -> int:
    arguments = Arguments(call.argv[1:], VALUED)
    if arguments.has("--version"):
        call.out('{"build_date":"Aug 22 2026","build_time":"11:32:12"}\n')
        return 0
    device = _target(mac, arguments)
    # The import is slow, and the other devices go on meanwhile.
    service = await asyncio.to_thread(importlib.import_module, f"{__package__}.service")
    server, killed = service.Companion(device), asyncio.Event()
    path = arguments.value("--grpc-domain-sock")
    try:
        if len(os.fsencode(path)) > LONGEST_SOCKET_PATH:
            raise ProgramError("Failed to start the server: unixDomainSocketPathTooLong")
        if path:
            await server.start(path=str(call.path(path)))
            ready: dict[str, object] = {"grpc_path": path}
        else:
            listener = _listen(int(arguments.value("--grpc-port") or 10882))
            await server.start(sock=listener)
            ready = dict.fromkeys(("grpc_port", "grpc_swift_port"), listener.getsockname()[1])
    except (OSError, ValueError) as error:
        raise ProgramError(f"Failed to start the server: {error}") from None
    device.companions.append(killed)
    try:
        call.err(f"Starting the companion of {device.model.name} | {device.udid}\n")
        call.out(json.dumps(ready, separators=(",", ":")) + "\n")
        leaves = arguments.value("--terminate-offline").lower() in {"1", "yes", "true"}
        await first_of(killed.wait(), *([device.went_offline()] if leaves else []))
    finally:
        server.close()
        server.drop_connections()
        device.companions.remove(killed)
    return 137 if killed.is_set() else 0


def _listen(port: int) -> socket.socket:
    # asyncio turns Nagle's algorithm off only for a socket that names its protocol.
    listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    try:
        listener.bind((HOST, port))
    except OSError:
        listener.close()
        raise
    return listener


def _target(mac: Mac, arguments: Arguments) -> Device:
    udid, only = arguments.value("--udid"), arguments.value("--only")
    if not udid:
        raise ProgramError("You must specify at least one 'Mode of operation'")
    device = mac.find(udid)
    kind = "simulator" if device and device.simulated else "device"
    if not device or not device.available or only not in {"", kind}:
        raise ProgramError(f"{udid} could not be resolved to any target")
    if device.faults.refuse_companion:
        raise ProgramError("Failed to load the private frameworks of CoreSimulator")
    return device
