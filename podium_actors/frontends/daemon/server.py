"""The daemon: it answers commands until it is idle, replaced or told to leave."""

import asyncio
import json
import logging
import os
import signal
import socket
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

import msgspec

from podium_actors.app import running
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.frontends.daemon.address import PROTOCOL
from podium_actors.frontends.daemon.client import MAX_REQUEST_BYTES
from podium_actors.frontends.dashboard.beside import dashboard_beside
from podium_actors.frontends.desk import Desk, Request
from podium_actors.frontends.outcomes import Payload
from podium_actors.frontends.serving import server_settings
from podium_actors.runtime.deadline import now
from podium_actors.settings import Settings

_WATCH_S = 0.5
_UNREAD_PROGRESS_BYTES = 65_536
logger = logging.getLogger("podium_actors.daemon")


class Daemon:
    def __init__(self, desk: Desk, path: Path, build: str) -> None:
        self._desk = desk
        self._build = build
        self._path = path
        self._identity: tuple[int, int] | None = None
        self._callers: set[asyncio.Task[None]] = set()
        self._last_used = now()
        self._wake = asyncio.Event()
        self._leaving = self._at_once = False

    async def serve(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, self._leave, "now")
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self._path))
        self._path.chmod(0o600)
        self._identity = _identity(self._path)
        server = await asyncio.start_unix_server(
            self._accept, sock=listener, limit=MAX_REQUEST_BYTES, backlog=1024
        )
        _report({"status": "ok"})
        try:
            await self._until_unwanted()
        finally:
            self._give_up_address()
            server.close()
            for caller in self._callers:
                caller.cancel()
            await asyncio.gather(*self._callers, return_exceptions=True)

    async def _until_unwanted(self) -> None:
        idle_s = self._desk.services.host.settings.daemon_idle_ms / 1000
        while not self._at_once:
            self._leaving |= _identity(self._path) != self._identity  # it has been replaced
            if self._callers or self._holds_work():
                self._last_used = now()
            elif self._leaving or now() - self._last_used > idle_s:
                return
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), _WATCH_S)
            self._wake.clear()

    def _holds_work(self) -> bool:
        services = self._desk.services
        if any(task.ended is None for task in services.tasks.newest_first()):
            return True
        if self._leaving:  # nobody could reach it to end the rest, so leaving does that
            return False
        recording = any("recording" in handle.details() for handle in services.root.walk())
        return recording or bool(services.network.proxies() or services.captures.running)

    def _leave(self, how: str) -> None:
        self._leaving, self._at_once = True, self._at_once or how == "now"
        self._give_up_address()
        self._wake.set()

    def _give_up_address(self) -> None:
        if _identity(self._path) == self._identity:
            self._path.unlink()
            with suppress(OSError):
                if not (log := self._path.with_suffix(".log")).stat().st_size:
                    log.unlink()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        caller = asyncio.create_task(self._converse(reader, writer))
        self._callers.add(caller)
        caller.add_done_callback(self._callers.discard)

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        _send(writer, {"version": PROTOCOL, "build": self._build, "pid": os.getpid()})
        call: asyncio.Task[None] | None = None
        try:
            # Reading on during a call is how a caller's Ctrl-C or death is noticed.
            while (line := await reader.readline()).endswith(b"\n"):
                message = json.loads(line)
                if isinstance(message, dict) and "leave" in message:
                    self._asked_to_leave(message["leave"], writer)
                    return
                if call:
                    await call
                call = asyncio.create_task(self._answer(msgspec.convert(message, Request), writer))
                self._last_used = now()
        except (ValueError, RecursionError, msgspec.ValidationError):
            refusal = invalid("That is not a request.", "Use the podium-actors command.")
            _send(writer, {"answer": refusal.envelope()})
        except ConnectionError:
            pass
        finally:
            if call and call.cancel():
                await asyncio.wait([call])
            writer.close()

    def _asked_to_leave(self, how: str, writer: asyncio.StreamWriter) -> None:
        if how == "if unused" and (len(self._callers) > 1 or self._holds_work()):
            _send(writer, {"staying": True})
            return
        # This copy stays open until the process ends, which is what the asker waits for.
        os.dup(writer.get_extra_info("socket").fileno())
        self._leave(how)

    async def _answer(self, request: Request, writer: asyncio.StreamWriter) -> None:
        def progress(message: str) -> None:
            if writer.transport.get_write_buffer_size() < _UNREAD_PROGRESS_BYTES:
                _send(writer, {"progress": message})

        try:
            answer = await self._desk.answer(request, progress)
        except Exception:  # a bug of ours, which must not leave the caller waiting
            logger.exception("%s could not be answered", request.tool)
            remedy = f"Report it with {self._path.with_suffix('.log')}."
            answer = PodiumError(Code.INTERNAL, "The daemon met a bug.", remedy).envelope()
        _send(writer, {"answer": answer})
        self._last_used = now()


def _send(writer: asyncio.StreamWriter, message: Payload) -> None:
    if not writer.is_closing():
        writer.write(json.dumps(message).encode() + b"\n")


def _identity(path: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        found = path.stat()
        return found.st_dev, found.st_ino
    return None


def _report(outcome: Payload) -> None:
    """To the command that started this daemon. Nothing else may hold its pipe open."""
    with suppress(OSError):
        os.write(1, json.dumps(outcome).encode() + b"\n")
    os.dup2(2, 1)


async def _serve(settings: Settings, path: Path, build: str) -> None:
    async with running(settings) as services, dashboard_beside(services):
        await Daemon(Desk(services), path, build).serve()


def main(build: str, address: str, android: str, simulators: str) -> None:
    os.environ["PODIUM_PROFILE"] = "full"
    try:
        with server_settings(Namespace(sandbox=int(android), sandbox_ios=int(simulators))) as found:
            asyncio.run(_serve(found, Path(address), build))
    except PodiumError as error:
        _report(error.envelope())
