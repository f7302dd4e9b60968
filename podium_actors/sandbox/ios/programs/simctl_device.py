"""The `simctl` subcommands for the screen and the state of a booted simulator."""

import asyncio
import signal
from pathlib import Path

from podium_actors.sandbox.arguments import ProgramError
from podium_actors.sandbox.ios.programs import simctl_conditions
from podium_actors.sandbox.ios.programs.simctl_command import (
    POSIX,
    Command,
    Subcommand,
    failure,
    no_such_file,
)
from podium_actors.sandbox.loop import first_of, pause
from podium_actors.sandbox.video import UNFINISHED, Recording

SERVICES = {
    "all", "calendar", "contacts", "contacts-limited", "location", "location-always", "photos",
    "photos-add", "media-library", "microphone", "motion", "reminders", "siri", "camera",
}  # fmt: skip
MEDIA = {".jpg", ".jpeg", ".png", ".heic", ".gif", ".mp4", ".mov", ".m4v", ".vcf"}


def _write(path: Path, data: bytes) -> None:
    try:
        path.write_bytes(data)
    except OSError:
        raise failure("NSCocoaErrorDomain", 4, f"The file “{path.name}” can't be saved.") from None


async def io(command: Command) -> None:
    operation, name = command.exactly(2)
    device, path = command.device, command.call.path(name)
    if operation == "recordVideo":
        await _record(command, path)
    elif operation == "screenshot":
        await pause(device.delays.screenshot)
        kind = command.arguments.value("--type") or path.suffix[1:]
        form = "JPEG" if kind in {"jpg", "jpeg"} else "PNG"
        _write(path, await device.picture(form, upright=device.faults.upright_simctl_screenshots))
        command.call.err(f"Wrote screenshot to: {path}\n")
    else:
        raise command.misused()


async def _record(command: Command, path: Path) -> None:
    device, call, interrupted = command.device, command.call, asyncio.Event()
    if await asyncio.to_thread(path.exists) and not command.arguments.has("--force", "-f"):
        raise failure(
            POSIX, 17, "cannot save recorded video output into a file that already exists"
        )
    if device.recording:
        raise failure(POSIX, 16, "Host recording is already in progress", "Resource busy")
    if device.faults.recorder_exits:
        raise failure("SimRenderServer.SimulatorError", 2, "Error starting video recorder")
    _write(path, UNFINISHED)
    call.signal_handlers[signal.SIGINT] = interrupted.set
    device.recording = True
    try:
        with Recording(device.handset) as recording:
            call.err("Recording started\n")
            await first_of(interrupted.wait(), device.went_offline())
    finally:
        device.recording = False
    if not interrupted.is_set():
        raise failure(POSIX, 57, "The connection to the display was lost")
    call.out("Recording completed. Writing to disk.\n")
    _write(path, await recording.finished())
    call.out(f"\nWrote video to: {path}\n")


async def location(command: Command) -> None:
    device, state = command.device, command.device.handset.conditions
    match command.operands:
        case ["clear"]:
            device.location = state.route = None
        case ["set", pair]:
            device.location, state.route = _place(pair), None
        case ["start", *pairs]:
            pairs = (await command.call.stdin.read()).decode().split() if pairs == ["-"] else pairs
            if len(pairs) < 2:
                raise command.misused()
            state.route = float(command.arguments.value("--speed") or 20), list(map(_place, pairs))
            device.location = _place(pairs[0])
        case _:
            raise command.misused()


def _place(pair: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, pair.split(","))
    except ValueError:
        raise ProgramError(f"Invalid latitude,longitude pair: {pair}", 22) from None
    return latitude, longitude


async def privacy(command: Command) -> None:
    granted = command.device.permissions
    match command.operands:
        case [_, service, *_] if service not in SERVICES:
            raise failure(POSIX, 1, "Failed to set access", "Operation not permitted")
        case ["grant" | "revoke" as action, service, bundle_id]:
            granted[bundle_id, service] = action
        case ["reset", service, *bundle_ids]:
            for app, known in list(granted):
                if service in {"all", known} and bundle_ids in ([], [app]):
                    del granted[app, known]
        case _:
            raise command.misused()


async def keychain(command: Command) -> None:
    certificates = command.device.handset.conditions.certificates
    match command.operands:
        case ["reset"]:
            command.device.keychain_resets += 1
            certificates.clear()
        case ["add-cert" | "add-root-cert" as kind, name]:
            if not (path := command.call.path(name)).is_file():
                raise no_such_file()
            if not path.read_bytes().startswith((b"-----BEGIN CERTIFICATE-----", b"\x30")):
                raise failure(POSIX, 22, "Unable to load the certificate", "Invalid argument")
            certificates.append((kind, path.name))
        case _:
            raise command.misused()


async def addmedia(command: Command) -> None:
    paths = [command.call.path(name) for name in command.operands]
    if not paths:
        raise command.misused()
    if not all(path.is_file() for path in paths):
        raise no_such_file()
    if any(path.suffix.lower() not in MEDIA for path in paths):
        raise failure("PHPhotosErrorDomain", 3302, "File type unsupported.")
    command.device.media += paths


async def pbcopy(command: Command) -> None:
    text = (await command.call.stdin.read()).decode(errors="replace")
    if not command.device.faults.silent_pbcopy:
        command.device.handset.typist.copy(text)


async def pbpaste(command: Command) -> None:
    command.call.out(command.device.handset.typist.clipboard or "")


SUBCOMMANDS: dict[str, Subcommand] = simctl_conditions.SUBCOMMANDS | {
    each.__name__: each for each in (io, location, privacy, keychain, addmedia, pbcopy, pbpaste)
}
