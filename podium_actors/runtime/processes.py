"""The one place where child processes start: no shell, own group, never our stdin or stdout."""

import asyncio
import logging
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, cast

import msgspec

from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.runtime.files import explained
from podium_actors.runtime.ledger import Ledger, descendants, end_processes, kill_group
from podium_actors.runtime.threads import offload

OUTPUT_CAP = 16 * 2**20
Argv = Sequence[str | Path]
logger = logging.getLogger(__name__)

if sys.platform == "win32":
    _NO_CONSOLE = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
else:
    _NO_CONSOLE = 0


def decode(output: bytes) -> str:
    """Programs and devices write UTF-8 whatever the host's code page, and some write CRLF."""
    return output.decode("utf-8", "replace").replace("\r\r\n", "\n").replace("\r\n", "\n")


class Completed(msgspec.Struct, frozen=True):
    status: int
    stdout: str
    stderr: str = ""

    @property
    def output(self) -> str:
        return (self.stdout + self.stderr).strip()


class Child(asyncio.SubprocessProtocol):
    """A running program. Of each stream it keeps the last `cap` bytes."""

    _transport: asyncio.SubprocessTransport

    def __init__(self, cap: int) -> None:
        self.pid = 0
        self.overflowed = False
        self.exited = asyncio.Event()
        self.closed = asyncio.Event()
        self._cap = cap
        self._streams = {1: bytearray(), 2: bytearray()}
        self._news = asyncio.Event()

    @property
    def completed(self) -> Completed:
        """What it has printed so far; the status is -1 while it runs."""
        status = self._transport.get_returncode()
        stdout, stderr = (decode(bytes(stream)) for stream in self._streams.values())
        return Completed(-1 if status is None else status, stdout, stderr)

    async def prints(self, marker: str) -> bool:
        """Waits for `marker` on either stream. False if the program ends without it."""
        while not any(marker.encode() in stream for stream in self._streams.values()):
            if self.closed.is_set():
                return False
            self._news.clear()
            await self._news.wait()
        return True

    async def hears_news(self, within_s: float) -> None:
        """Returns once there is output to take, or the program has ended, or the time is up."""
        if b"\n" not in self._streams[1] and not self.closed.is_set():
            self._news.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(within_s):
                    await self._news.wait()

    def take_lines(self) -> bytes:
        """The whole lines on stdout that were not taken yet."""
        lines, _, self._streams[1] = self._streams[1].rpartition(b"\n")
        return bytes(lines)

    def interrupt(self) -> None:
        """Ctrl-C, upon which a recorder finishes its file."""
        with suppress(ProcessLookupError):
            self._transport.send_signal(signal.SIGINT)

    async def end(self, grace_s: float = 1.0) -> None:
        """Asks its whole group to end, and then insists."""
        try:
            if not self.exited.is_set():
                kill_group(self.pid, gently=True)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.exited.wait(), grace_s)
        finally:
            if not self.exited.is_set():
                kill_group(self.pid)
        await self.closed.wait()

    async def end_with_descendants(self, grace_s: float) -> None:
        """For a program whose helpers leave its group, as Gradle's do."""
        strays = [] if self.exited.is_set() else await offload(lambda: descendants(self.pid))
        try:
            await self.end(grace_s)
        finally:
            await offload(lambda: end_processes(strays))

    def feed(self, data: bytes) -> None:
        stdin = cast("asyncio.WriteTransport", self._transport.get_pipe_transport(0))
        stdin.write(data)
        stdin.close()

    async def ask(self, line: bytes) -> bytes | None:
        """Sends a line and takes the next one printed. None if the program ends without one."""
        stdin = cast("asyncio.WriteTransport", self._transport.get_pipe_transport(0))
        stdin.write(line + b"\n")
        stdout = self._streams[1]
        while (end := stdout.find(b"\n")) < 0:
            if self.closed.is_set():
                return None
            self._news.clear()
            await self._news.wait()
        answer = bytes(stdout[:end])
        del stdout[: end + 1]
        return answer

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.SubprocessTransport", transport)
        self.pid = self._transport.get_pid()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        stream = self._streams[fd]
        stream += data
        if len(stream) > self._cap:
            self.overflowed = True
            del stream[: -self._cap]
        self._news.set()

    def process_exited(self) -> None:
        self.exited.set()
        kill_group(self.pid)  # whatever it left behind
        # A descendant that left the group may hold the pipes open for ever.
        asyncio.get_running_loop().call_later(1.0, self._transport.close)

    def connection_lost(self, exc: Exception | None) -> None:  # noqa: ARG002 - asyncio's signature
        self._transport.close()
        self.closed.set()
        self._news.set()


class Processes:
    def __init__(self, ledger: Ledger, environ: Mapping[str, str]) -> None:
        self.ledger = ledger
        self.started = 0
        self._environ = environ
        self._running: dict[Child, asyncio.Task[None]] = {}

    async def run(
        self,
        argv: Argv,
        *,
        timeout: float = 30.0,
        env: Mapping[str, str | None] | None = None,
        stdin: bytes | None = None,
        cwd: Path | None = None,
    ) -> Completed:
        """Runs a program to its end. Cancelling, or the time limit, ends its whole group."""
        name = Path(argv[0]).name
        child = await self.start(argv, env=env, stdin=stdin, cwd=cwd, cap=OUTPUT_CAP)
        try:
            await asyncio.wait_for(child.closed.wait(), timeout)
        except TimeoutError:
            raise PodiumError(
                Code.TIMEOUT,
                f"{name} did not finish within {timeout:g} s.",
                "Check that the device responds, then try again.",
            ) from None
        finally:
            await child.end()
        if child.overflowed:
            raise PodiumError(
                Code.COMMAND_FAILED,
                f"{name} printed more than {OUTPUT_CAP // 2**20} MiB.",
                "Ask for less at a time.",
            )
        return child.completed

    async def start(  # noqa: PLR0913 - all but one are optional keywords
        self,
        argv: Argv,
        *,
        env: Mapping[str, str | None] | None = None,
        stdin: bytes | None = None,
        cwd: Path | None = None,
        cap: int = 64 * 1024,
        converse: bool = False,  # keeps its stdin open for `Child.ask`
        output: Path | None = None,  # takes both streams, in place of the child's buffers
    ) -> Child:
        """Starts a program that its caller must `end`. A None in `env` unsets that variable."""
        file = await offload(lambda: _open_log(output)) if output else None
        try:
            _, child = await asyncio.get_running_loop().subprocess_exec(
                lambda: Child(cap),
                *argv,
                stdin=subprocess.DEVNULL if stdin is None and not converse else subprocess.PIPE,
                stdout=file or subprocess.PIPE,
                stderr=file or subprocess.PIPE,
                env=self._environment(env),
                cwd=cwd,
                start_new_session=True,
                creationflags=_NO_CONSOLE,
            )
        except (OSError, ValueError) as error:
            raise _cannot_start(argv, error) from error
        finally:
            if file:
                file.close()
        self.started += 1
        self._running[child] = asyncio.create_task(self._keep_record(child, Path(argv[0]).name))
        if stdin is not None:
            child.feed(stdin)
        return child

    async def start_detached(
        self, argv: Argv, log: Path, env: Mapping[str, str | None] | None = None
    ) -> subprocess.Popen[bytes]:
        """For what must outlive this server, and so is not recorded: emulators, adb's server."""

        def launch() -> subprocess.Popen[bytes]:
            output = _open_log(log)
            try:
                return subprocess.Popen(  # noqa: S603 - an argument list, never a shell
                    argv,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env=self._environment(env),
                    start_new_session=True,
                    creationflags=_NO_CONSOLE,
                )
            except OSError as error:
                raise _cannot_start(argv, error) from error
            finally:
                output.close()

        self.started += 1
        return await offload(launch)

    @property
    def running(self) -> int:
        return len(self._running)

    async def end_all(self) -> None:
        records = list(self._running.values())
        await asyncio.gather(*(child.end() for child in self._running), *records)

    async def _keep_record(self, child: Child, name: str) -> None:
        try:
            await offload(lambda: self.ledger.add(child.pid, name), owner="ledger")
        except PodiumError as error:
            logger.warning("%s is not recorded for clean-up: %s", name, error)
        await child.closed.wait()
        await offload(lambda: self.ledger.remove(child.pid), owner="ledger")
        del self._running[child]

    def _environment(self, changes: Mapping[str, str | None] | None) -> dict[str, str]:
        merged = {**self._environ, **(changes or {})}
        return {name: value for name, value in merged.items() if value is not None}


def _open_log(path: Path) -> BinaryIO:
    with explained("write", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("wb")


def _cannot_start(argv: Argv, error: Exception) -> UndeliveredError:
    return UndeliveredError(
        Code.TOOLCHAIN_MISSING,
        f"Cannot start {argv[0]}: {excerpt(str(error))}.",
        "Install the program again; podium_health says how.",
    )
