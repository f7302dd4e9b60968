"""A real Chromium page as a phone's WebView. It imports aiohttp, so load it on first use."""

import asyncio
import itertools
import json
import math
from functools import partial
from typing import Any

import aiohttp

from podium_actors.sandbox.android.phone import AndroidPhone
from podium_actors.sandbox.app.touch import SLOP
from podium_actors.sandbox.app.views import Rect
from podium_actors.sandbox.app.web import Point, WebApp
from podium_actors.sandbox.loop import HOST, Tasks, Writer, first_of

SOCKET_TABLE = "/proc/net/unix"
KEYS = {
    "erase_back": ("Backspace", 8), "next_field": ("Tab", 9), "submit": ("Enter", 13),
    "end": ("End", 35), "start": ("Home", 36), "left": ("ArrowLeft", 37),
    "right": ("ArrowRight", 39), "erase_forward": ("Delete", 46),
}  # fmt: skip
DRAG_STEPS = 8


def host_webview(
    phone: AndroidPhone, port: int, target: str | None = None, frame: Rect | None = None
) -> WebApp:
    """Open an app whose WebView is a page (by default the first) of the Chromium at `port`."""
    return phone._loop.run(_Hosted(phone, port).open(target, frame))  # noqa: SLF001 - of this package


class ChromiumGlass:
    """The page keeps the phone's size for as long as this session lasts."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self._ids = itertools.count(1)

    async def fit(self, width: float, height: float, ratio: float) -> None:
        size = {"width": round(width), "height": round(height), "deviceScaleFactor": ratio}
        await self._call("Emulation.setDeviceMetricsOverride", **size, mobile=True)
        await self._call("Emulation.setTouchEmulationEnabled", enabled=True)
        await self._call("Emulation.setFocusEmulationEnabled", enabled=True)

    async def stroke(self, start: Point, end: Point, seconds: float) -> None:
        await self._touch("touchStart", start)
        if math.dist(start, end) < SLOP:
            await asyncio.sleep(seconds)
        else:
            for step in range(1, DRAG_STEPS + 1):
                x, y = (a + (b - a) * step / DRAG_STEPS for a, b in zip(start, end, strict=True))
                await self._touch("touchMove", (x, y))
            await asyncio.sleep(0.1)  # a finger at rest starts no fling
        await self._touch("touchEnd")

    async def type(self, text: str) -> None:
        await self._call("Input.insertText", text=text)

    async def edit(self, edit: str) -> None:
        if edit == "select_all":
            await self._call("Input.dispatchKeyEvent", type="keyDown", commands=["selectAll"])
        elif edit in KEYS:
            name, code = KEYS[edit]
            key = {"key": name, "code": name, "windowsVirtualKeyCode": code}
            text = "\r" if edit == "submit" else ""
            await self._call("Input.dispatchKeyEvent", type="keyDown", text=text, **key)
            await self._call("Input.dispatchKeyEvent", type="keyUp", **key)

    async def _touch(self, kind: str, *points: Point) -> None:
        fingers = [{"x": x, "y": y} for x, y in points]
        await self._call("Input.dispatchTouchEvent", type=kind, touchPoints=fingers)

    async def _call(self, method: str, **params: object) -> None:
        number = next(self._ids)
        await self._socket.send_json({"id": number, "method": method, "params": params})
        async for message in self._socket:
            if (answer := message.json()).get("id") == number:
                if "error" in answer:
                    raise OSError(f"{method}: {answer['error']}")
                return
        raise ConnectionResetError


class _Hosted:
    """The app's debugging socket, which exists only while it runs and has opted in."""

    def __init__(self, phone: AndroidPhone, port: int) -> None:
        self._device = phone.device
        self._port = port
        self._tasks = Tasks()

    async def open(self, target: str | None, frame: Rect | None) -> WebApp:
        self._http = aiohttp.ClientSession(f"http://{HOST}:{self._port}")
        self._tasks.spawn(self._close_with_the_sandbox())
        self._target = target or (await self._pages())[0]["id"]
        glass = ChromiumGlass(await self._http.ws_connect(f"/devtools/page/{self._target}"))
        handset = self._device.handset
        self._app = WebApp(handset, glass, handset.scale, frame)
        self._device.files.generated[SOCKET_TABLE] = self._socket_table
        await self._app.open_on_screen()
        return self._app

    async def _close_with_the_sandbox(self) -> None:
        async with self._http:
            await asyncio.Event().wait()

    async def _pages(self) -> list[dict[str, Any]]:
        async with self._http.get("/json/list") as response:
            return [page for page in await response.json() if page["type"] == "page"]

    def _socket_table(self) -> bytes:
        table, sockets = self._device.files.contents[SOCKET_TABLE], self._device.sockets
        for name in [name for name in sockets if "webview_devtools_remote" in name]:
            del sockets[name]
        if not (self._app.running and self._app.inspectable):
            return table
        name = f"webview_devtools_remote_{self._device.pid_of(self._app.id)}"
        sockets[f"localabstract:{name}"] = partial(self._serve, self._app.starts)
        row = f"0000000000000000: 00000002 00000000 00010000 0001 01 91234 @{name}\n"
        return table + row.encode()

    async def _serve(self, start: int, reader: asyncio.StreamReader, writer: Writer) -> None:
        if self._app.running and self._app.starts == start:
            serving = self._app.inspectors.spawn(self._requests(reader, writer))
            try:
                await asyncio.wait([serving])
            finally:
                serving.cancel()

    async def _requests(self, reader: asyncio.StreamReader, writer: Writer) -> None:
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                await self._device.responsive.wait()
                path = head.split()[1].decode()
                if path == f"/devtools/page/{self._target}":
                    await self._relay(head, reader, writer)
                    return
                status, body = await self._answer(path)
                writer.write(b"HTTP/1.1 %d OK\r\nContent-Length:%d\r\n\r\n" % (status, len(body)))
                writer.write(body)
        except (ConnectionError, asyncio.IncompleteReadError, aiohttp.ClientError):
            return

    async def _answer(self, path: str) -> tuple[int, bytes]:
        if path == "/json/version":
            return 200, json.dumps({"Android-Package": self._app.id}).encode()
        if path not in {"/json", "/json/list"}:
            return 404, b"Unknown command"
        frame, shown = self._app.frame, self._app.on_screen
        description = {
            "attached": self._app.shows_webview, "never_attached": False, "visible": shown,
            "empty": False, "screenX": frame.left, "screenY": frame.top,
            "width": frame.width, "height": frame.height,
        }  # fmt: skip
        ours = {
            "description": json.dumps(description),
            "webSocketDebuggerUrl": f"ws://localhost/devtools/page/{self._target}",
        }
        pages = [page | ours for page in await self._pages() if page["id"] == self._target]
        return 200, json.dumps(pages).encode()

    async def _relay(self, head: bytes, reader: asyncio.StreamReader, writer: Writer) -> None:
        async def pump(source: asyncio.StreamReader, sink: Writer) -> None:
            while data := await source.read(2**18):
                await self._device.responsive.wait()
                sink.write(data)
                await sink.drain()

        from_engine, to_engine = await asyncio.open_connection(HOST, self._port)
        try:
            to_engine.write(head)
            await first_of(pump(reader, to_engine), pump(from_engine, writer))
        finally:
            to_engine.close()
