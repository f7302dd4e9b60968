"""Lines on stdin and stdout, without ever blocking the loop.

Where the system can poll a stream the loop does the work itself, because a hop to a thread costs
as much as the rest of a small call. Elsewhere (Windows, a file) a thread does it.
"""

import asyncio
import os
import select
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

MAX_LINE_BYTES = 8 * 2**20
_CHUNK = 2**16


def claim_wire() -> tuple[int, int]:
    """Takes the two streams for the protocol alone: any stray output now lands on stderr."""
    sys.stdout.flush()
    wire = os.dup(0), os.dup(1)
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    os.dup2(2, 1)
    return wire


class LineWriter:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="stdout")
        self._last_job: Future[None] | None = None

    def write(self, line: bytes) -> None:
        data = line + b"\n"
        if (self._last_job is None or self._last_job.done()) and self._fits_at_once(data):
            self._write_all(data)
        else:
            self._last_job = self._thread.submit(self._write_all, data)

    def drained(self, timeout: float) -> bool:
        return not (self._last_job and wait([self._last_job], timeout).not_done)

    def _fits_at_once(self, data: bytes) -> bool:
        if sys.platform == "win32":
            return False
        return len(data) <= select.PIPE_BUF and bool(
            select.select([], [self._descriptor], [], 0)[1]
        )

    def _write_all(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[os.write(self._descriptor, rest) :]
            except BlockingIOError:  # the client handed us a stream that does not wait
                select.select([], [self._descriptor], [])
            except OSError:  # the client has gone; the end of stdin follows
                return


class LineReader:
    """Puts each line in `lines`, and None at the end. One that `takes` at once is left out."""

    def __init__(
        self, descriptor: int, takes: Callable[[bytes], bool], too_long: Callable[[], None]
    ) -> None:
        self.lines: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._descriptor = descriptor
        self._takes = takes
        self._too_long = too_long
        self._partial = bytearray()
        self._skipping = False
        self._loop = asyncio.get_running_loop()
        try:
            self._loop.add_reader(descriptor, self._read_once)
        except (NotImplementedError, OSError):
            threading.Thread(target=self._pump, name="stdin", daemon=True).start()

    def end(self) -> None:
        """From any thread, or a signal handler."""
        self._loop.call_soon_threadsafe(self.lines.put_nowait, None)

    def _read(self) -> bytes:
        try:
            return os.read(self._descriptor, _CHUNK)
        except OSError:
            return b""

    def _read_once(self) -> None:
        if not (chunk := self._read()):
            self._loop.remove_reader(self._descriptor)
        self._feed(chunk)

    def _pump(self) -> None:
        with suppress(RuntimeError):  # the loop has closed
            while chunk := self._read():
                self._loop.call_soon_threadsafe(self._feed, chunk)
            self._loop.call_soon_threadsafe(self._feed, b"")

    def _feed(self, chunk: bytes) -> None:
        *ends, start = (chunk or b"\n").split(b"\n")
        for end in ends:
            self._extend(end)
            if not self._skipping:
                line = bytes(self._partial)
                if not (self.lines.empty() and self._takes(line)):  # it must not overtake
                    self.lines.put_nowait(line)
            self._partial.clear()
            self._skipping = False
        self._extend(start)
        if not chunk:
            self.end()

    def _extend(self, piece: bytes) -> None:
        if not self._skipping:
            self._partial += piece
            if len(self._partial) > MAX_LINE_BYTES:
                self._skipping = True
                self._too_long()
