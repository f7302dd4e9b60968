"""uiautomator2's resident server: its process, and its HTTP."""

import asyncio
import re

from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.java import stack_trace
from podium_actors.sandbox.android.rpc import Automator
from podium_actors.sandbox.android.shell.process import Process
from podium_actors.sandbox.arguments import ProgramError
from podium_actors.sandbox.loop import Tasks, Writer, pause

MAIN_CLASS = "com.wetest.uia2.Main"
IDLE_SECONDS = 5.0
CONTENT_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)")
ALREADY_REGISTERED = stack_trace(
    "java.lang.IllegalStateException: UiAutomationService android.accessibilityservice."
    "IAccessibilityServiceClient$Stub$Proxy@5deffd5already registered!",
    "android.app.UiAutomation.connect(UiAutomation.java:330)",
    f"{MAIN_CLASS}.main(Main.java:66)",
)


async def app_process(process: Process) -> None:
    device, args = process.device, process.args
    jar = process.env.get("CLASSPATH", "")
    has_jar = device.files.is_file(jar) and device.files.read(jar).startswith(b"PK")
    if MAIN_CLASS not in args or not has_jar or device.faults.refuse_ui_server:
        raise ProgramError("Aborted", 134)
    process.say("[server] INFO: [UiAutomator2Server] Starting Server")
    if not device.automation_free:
        raise ProgramError(ALREADY_REGISTERED)
    port = args[args.index("-p") + 1] if "-p" in args[:-1] else "9008"
    server = UiServer(device)
    device.automation_holder = process.pid
    try:
        await pause(device.delays.ui_server_start)
        device.sockets[f"tcp:{port}"] = server.serve
        process.say(f"[server] INFO: http server listening on *:{port}")
        await server.stopped.wait()
    finally:
        device.automation_holder = None
        device.sockets.pop(f"tcp:{port}", None)
        server.connections.cancel()


class UiServer:
    def __init__(self, device: Device) -> None:
        self.stopped = asyncio.Event()
        self.connections = Tasks()
        self._device = device
        self._automator = Automator(device)

    async def serve(self, reader: asyncio.StreamReader, writer: Writer) -> None:
        self.connections.adopt_current()
        keep_alive = True
        while keep_alive and not self.stopped.is_set():
            try:
                async with asyncio.timeout(IDLE_SECONDS):
                    head = (await reader.readuntil(b"\r\n\r\n")).lower()
                    length = CONTENT_LENGTH.search(head)
                    body = await reader.readexactly(int(length[1])) if length else b""
            except (TimeoutError, asyncio.LimitOverrunError):
                await self._device.responsive.wait()
                return
            await self._device.responsive.wait()
            path = head.partition(b" ")[2].partition(b" ")[0]
            status, content = await self._answer(path, body)
            keep_alive = b" http/1.1\r\n" in head and b"\r\nconnection: close" not in head
            writer.write(
                b"HTTP/1.1 %s \r\nContent-Type: %s\r\nConnection: %s\r\n"
                b"Content-Length: %d\r\n\r\n%s"
                % (
                    status,
                    b"application/json" if content.startswith(b"{") else b"text/plain",
                    b"keep-alive" if keep_alive else b"close",
                    len(content),
                    content,
                )
            )
            await writer.drain()
            if path == b"/stop":
                self.stopped.set()

    async def _answer(self, path: bytes, body: bytes) -> tuple[bytes, bytes]:
        match path:
            case b"/jsonrpc/0" if body:
                return b"200 OK", await self._automator.handle(body)
            case b"/jsonrpc/0":
                return b"500 Internal Server Error", b"Invalid http post data!"
            case b"/ping":
                return b"200 OK", b"pong"
            case b"/stop":
                return b"200 OK", b"Server stopped!!!"
        return b"404 Not Found", b"Not Found!!!"
