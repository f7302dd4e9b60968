"""The sandbox's own thread and event loop, and its listening sockets."""

import asyncio
import contextlib
import socket
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, Protocol, TypeVar

HOST = "127.0.0.1"
LINGER_S = 10.0
T = TypeVar("T")
Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]
PEER_GONE = (ConnectionError, asyncio.IncompleteReadError)


class Writer(Protocol):
    def write(self, data: bytes) -> None: ...
    async def drain(self) -> None: ...


Service = Callable[[asyncio.StreamReader, Writer], Awaitable[None]]
"""Serves one pipe, which need not be a socket. The pipe is closed when it returns."""


class LoopThread:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="sandbox", daemon=True)
        self._thread.start()

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def call(self, function: Callable[[], T]) -> T:
        """Run a function on the loop, from any thread, and wait for it."""
        if threading.current_thread() is self._thread or not self._thread.is_alive():
            return function()

        async def on_loop() -> T:
            return function()

        return self.run(on_loop())

    def close(self) -> None:
        self.run(self._drain())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _drain(self) -> None:
        while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)
        await self._loop.shutdown_default_executor()


class Tasks:
    """Tasks that end together."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._tasks)

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(coroutine)
        self._adopt(task)
        return task

    def adopt_current(self) -> None:
        if task := asyncio.current_task():
            self._adopt(task)

    def _adopt(self, task: asyncio.Task[Any]) -> None:
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def finished(self) -> None:
        while self._tasks:
            await asyncio.wait(self._tasks)

    def cancel(self) -> None:
        for task in list(self._tasks):
            task.cancel()


class Listener:
    """A loopback server that drops its connections when it closes."""

    def __init__(self, handler: Handler) -> None:
        self.port = 0
        self.connections = Tasks()
        self._handler = handler
        self._server: asyncio.Server | None = None

    async def open(self, port: int = 0) -> None:
        self._server = await asyncio.start_server(self._accept, HOST, port, backlog=1024)
        self.port = self._server.sockets[0].getsockname()[1]

    def close(self) -> None:
        if self._server:
            self._server.close()
        self.connections.cancel()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(OSError):
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        task = self.connections.spawn(self._serve(reader, writer))
        task.add_done_callback(
            lambda _: writer.transport.abort() if task.cancelled() else writer.close()
        )

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(*PEER_GONE):
            await self._handler(reader, writer)
            await _linger(reader, writer)


async def _linger(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Closing over unread input resets the connection, and the peer loses its unread output."""
    with contextlib.suppress(OSError, RuntimeError):  # the handler may still read, or have hung up
        writer.write_eof()
        await asyncio.sleep(0)  # a read that the handler cancelled lets go
        async with asyncio.timeout(LINGER_S):
            while await reader.read(65536):
                pass


async def first_of(*work: Awaitable[object]) -> None:
    """Wait for one to end, and cancel the rest."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    for error in [task.exception() for task in done if not task.cancelled()]:
        if error:
            raise error


async def pause(seconds: float) -> None:
    """Sleep, but spend no turn of the loop on a delay of nothing."""
    if seconds > 0:
        await asyncio.sleep(seconds)
