"""A real WebKitGTK page as an iOS WebView. It imports aiohttp, so load it on first use.

The inspector's messages are WebKit's own. What carries them stands in for the Simulator's socket
and for ios_webkit_debug_proxy.
"""

import asyncio
import json
import plistlib
import re
import tempfile
from contextlib import AsyncExitStack, suppress
from typing import Any

import aiohttp
from aiohttp import web

from podium_actors.sandbox.app.views import Rect
from podium_actors.sandbox.app.web import Glass, WebApp
from podium_actors.sandbox.ios.phone import IosPhone
from podium_actors.sandbox.loop import HOST, PEER_GONE, Tasks, first_of

PAGE = 1
_CHUNK = 2 * 2**20
Plist = dict[str, Any]
_ROW = re.compile(
    r'"targetname">(.*?)</div>.*?"targeturl">(.*?)</div>.*?(/socket/\d+/\d+/WebPage)', re.DOTALL
)


def host_webview(
    phone: IosPhone, port: int, glass: Glass, frame: Rect | None = None
) -> "Inspector":
    """Open an app whose WebView is the page of the WebKitGTK inspector server at `port`."""
    return phone._loop.run(Inspector(phone, port).open(glass, frame))  # noqa: SLF001 - of this package


class Inspector:
    app: WebApp
    proxy_url: str
    """The device list of the stand-in for ios_webkit_debug_proxy."""

    def __init__(self, phone: IosPhone, port: int) -> None:
        self.device = phone.device
        self.attachments = 0
        self.behind_proxy_entry = False
        """List the page under a WebContent process that names the app as its host."""
        self.chunked = False
        """Whether the latest inspector of any of the app's pages asked for messages in pieces."""
        self.held = False
        """Another inspector has the page, so that ours is ignored."""
        self._port = port
        self._tasks = Tasks()
        self._stack = AsyncExitStack()

    async def open(self, glass: Glass, frame: Rect | None) -> "Inspector":
        self._tasks.spawn(self._close_with_the_sandbox())
        session = aiohttp.ClientSession(f"http://{HOST}:{self._port}")
        self._http = await self._stack.enter_async_context(session)
        self.app = WebApp(self.device.handset, glass, self.device.model.scale, frame)
        if self.device.simulated:
            # Not in the sandbox's folder: a socket's path has at most 104 bytes.
            folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="launchd."))
            path = f"{folder}/com.apple.webinspectord_sim.socket"
            self._stack.callback((await asyncio.start_unix_server(self._accept, path)).close)
            self.device.environment["RWI_LISTEN_SOCKET"] = path
        await self._open_proxy()
        self.device.webview = self
        await self.app.open_on_screen()
        return self

    async def _close_with_the_sandbox(self) -> None:
        async with self._stack:
            await asyncio.Event().wait()

    @property
    def app_key(self) -> str:
        return f"PID:{self.device.pid(self.app)}"

    @property
    def offered(self) -> bool:
        return self.app.running and self.app.inspectable

    async def page(self) -> tuple[str, str, str]:
        """Its title, URL and socket path."""
        async with self._http.get("/") as response:
            title, url, path = _ROW.findall(await response.text())[0]
        return title, url, path

    async def attach(self) -> aiohttp.ClientWebSocketResponse:
        self.attachments += 1
        return await self._http.ws_connect((await self.page())[2], max_msg_size=0)

    async def described(self) -> list[Plist]:
        """As mobilecli's agent lists it, which needs no opt-in."""
        title, url, _ = await self.page()
        frame = self.app.frame
        bounds = {"x": frame.left, "y": frame.top, "width": frame.width, "height": frame.height}
        entry = {"id": "0x1", "url": url, "title": title, "bounds": bounds, "isVisible": True}
        return [entry] if self.app.on_screen else []

    async def run_function_body(self, body: str) -> Plist:
        """As `callAsyncJavaScript` does. The answer is WebKit's `result` and `wasThrown`."""
        async with await self.attach() as socket:
            target = (await socket.receive_json())["params"]["targetInfo"]["targetId"]

            async def call(method: str, **params: object) -> Plist:
                inner = json.dumps({"id": 1, "method": method, "params": params})
                wrapped = {"targetId": target, "message": inner}
                await socket.send_json(
                    {"id": 1, "method": "Target.sendMessageToTarget", "params": wrapped}
                )
                while True:
                    outer = await socket.receive_json()
                    message = outer.get("params", {}).get("message", "{}")
                    left = '"Page.frameNavigated"' in message and '"parentId"' not in message
                    if left or "error" in outer or outer.get("method") == "Target.targetDestroyed":
                        return {"wasThrown": True, "result": {"description": "the page has gone"}}
                    if (answer := json.loads(message)).get("id") == 1:
                        failed = {"wasThrown": True, "result": {"description": str(answer)}}
                        return dict(answer.get("result", failed))

            await call("Page.enable")
            # From a timer, where the page's policy binds it as it would not bind an inspector.
            later = f"new Promise(go => setTimeout(go)).then(async () => {{{body}\n}})"
            started = await call("Runtime.evaluate", expression=later)
            if started.get("wasThrown"):
                return started
            promise = started["result"]["objectId"]
            return await call("Runtime.awaitPromise", promiseObjectId=promise, returnByValue=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = _Client(self, writer)
        self._tasks.spawn(client.serve(reader)).add_done_callback(lambda _: writer.close())

    async def _open_proxy(self) -> None:
        ports: list[int] = []

        async def listing(request: web.Request) -> web.Response:
            if request.url.port == ports[0]:
                device = {"deviceId": self.device.udid, "deviceName": self.device.model.name}
                return web.json_response([device | {"url": f"localhost:{ports[1]}"}])
            title, url, _ = await self.page()
            address = f"ws://localhost:{ports[1]}/devtools/page/{PAGE}"
            page = {"title": title, "url": url, "webSocketDebuggerUrl": address}
            return web.json_response([page | {"appId": self.app_key}] if self.offered else [])

        server = web.Application()
        server.router.add_get("/json", listing)
        server.router.add_get(f"/devtools/page/{PAGE}", self._proxy_socket)
        runner = web.AppRunner(server, shutdown_timeout=0.1)
        await runner.setup()
        self._stack.push_async_callback(runner.cleanup)
        for _ in range(2):
            await web.TCPSite(runner, HOST, 0).start()
        ports += [address[1] for address in runner.addresses]
        self.proxy_url = f"http://{HOST}:{ports[0]}"

    async def _proxy_socket(self, request: web.Request) -> web.WebSocketResponse:
        if not self.offered:
            raise web.HTTPNotFound
        client = web.WebSocketResponse(max_msg_size=0)
        await client.prepare(request)
        self.app.inspectors.adopt_current()
        async with await self.attach() as engine:

            async def inward() -> None:
                async for message in client:
                    await engine.send_str(message.data)

            async def outward() -> None:
                async for message in engine:
                    await client.send_str(message.data)

            await first_of(inward(), outward())
        return client


class _Client:
    """One connection to `webinspectord`, which ignores what it does not understand."""

    def __init__(self, inspector: Inspector, writer: asyncio.StreamWriter) -> None:
        self._inspector = inspector
        self._writer = writer
        self._identifier: str | None = None
        self._sessions: dict[str, asyncio.Queue[bytes | None]] = {}

    async def serve(self, reader: asyncio.StreamReader) -> None:
        try:
            with suppress(*PEER_GONE):
                while True:
                    frame = await reader.readexactly(int.from_bytes(await reader.readexactly(4)))
                    message = plistlib.loads(frame, fmt=plistlib.FMT_BINARY)
                    await self._inspector.device.responsive.wait()
                    await self._obey(message["__selector"], message["__argument"])
        finally:
            for queue in self._sessions.values():
                queue.put_nowait(None)

    def _send(self, selector: str, **argument: object) -> None:
        keyed = {f"WIR{name}Key": value for name, value in argument.items()}
        message = {"__selector": f"_rpc_{selector}:", "__argument": keyed}
        frame = plistlib.dumps(message, fmt=plistlib.FMT_BINARY)
        if not self._writer.is_closing():
            self._writer.write(len(frame).to_bytes(4) + frame)

    def _applications(self) -> dict[str, Plist]:
        inspector, app = self._inspector, self._inspector.app

        def entry(key: str, bundle: str, *, active: bool, host: str = "") -> dict[str, Plist]:
            described = {
                "WIRApplicationIdentifierKey": key,
                "WIRApplicationBundleIdentifierKey": bundle,
                "WIRIsApplicationActiveKey": 2 if active else 0,
                "WIRIsApplicationProxyKey": bool(host),
            }
            return {key: described | ({"WIRHostApplicationIdentifierKey": host} if host else {})}

        # A daemon that never answers a request for its pages.
        listed = entry("PID:90", "com.apple.amsengagementd", active=False)
        if inspector.offered:
            in_front = inspector.device.handset.foreground is app
            listed |= entry(inspector.app_key, app.id, active=in_front)
            if inspector.behind_proxy_entry:
                listed |= entry(
                    "PID:91", "com.apple.WebKit.WebContent", active=False, host=inspector.app_key
                )
        return listed

    async def _obey(self, selector: str, argument: Plist) -> None:
        inspector = self._inspector
        if selector == "_rpc_reportIdentifier:":
            self._identifier = argument["WIRConnectionIdentifierKey"]
            self._send(
                "reportCurrentState", AutomationAvailability="WIRAutomationAvailabilityNotAvailable"
            )
        if selector in {"_rpc_reportIdentifier:", "_rpc_getConnectedApplications:"}:
            self._send("reportConnectedApplicationList", ApplicationDictionary=self._applications())
        if argument.get("WIRConnectionIdentifierKey") != self._identifier or not inspector.offered:
            return
        key = argument.get("WIRApplicationIdentifierKey")
        holder = "PID:91" if inspector.behind_proxy_entry else inspector.app_key
        ours = key == holder and argument.get("WIRPageIdentifierKey") == PAGE
        sender = argument.get("WIRSenderKey", "")
        match selector:
            case "_rpc_forwardGetListing:" if key in {holder, inspector.app_key}:
                listing = await self._listing() if key == holder else {}
                self._send("applicationSentListing", ApplicationIdentifier=key, Listing=listing)
            case "_rpc_forwardSocketSetup:" if ours:
                inspector.chunked = bool(argument.get("WIRMessageDataTypeChunkSupportedKey"))
                if not inspector.held:
                    self._sessions[sender] = asyncio.Queue()
                    inspector.app.inspectors.spawn(self._session(holder, sender))
            case "_rpc_forwardSocketData:" if ours and sender in self._sessions:
                self._sessions[sender].put_nowait(argument["WIRSocketDataKey"])
            case "_rpc_forwardDidClose:" if ours and sender in self._sessions:
                self._sessions[sender].put_nowait(None)

    async def _listing(self) -> dict[str, Plist]:
        title, url, _ = await self._inspector.page()
        page = {"WIRTitleKey": title, "WIRURLKey": url, "WIRTypeKey": "WIRTypeWebPage"}
        context = {"WIRTitleKey": "JSContext", "WIRTypeKey": "WIRTypeJavaScript"}
        return {
            str(number): entry | {"WIRPageIdentifierKey": number}
            for number, entry in enumerate((page, context), PAGE)
        }

    def _forward(self, key: str, sender: str, data: bytes) -> None:
        whole = not self._inspector.chunked or len(data) < _CHUNK
        step = len(data) if whole else _CHUNK
        for start in range(0, len(data), step):
            kind = "Full" if whole else "Chunk" if start + step < len(data) else "FinalChunk"
            self._send(
                "applicationSentData",
                ApplicationIdentifier=key,
                Destination=sender,
                MessageData=data[start : start + step],
                MessageDataType=f"WIRMessageDataType{kind}",
            )

    async def _session(self, key: str, sender: str) -> None:
        try:
            async with await self._inspector.attach() as engine:

                async def inward() -> None:
                    while data := await self._sessions[sender].get():
                        await engine.send_str(data.decode())

                async def outward() -> None:
                    async for message in engine:
                        self._forward(key, sender, message.data.encode())

                await first_of(inward(), outward())
        except (OSError, aiohttp.ClientError):
            self._writer.close()
        finally:
            del self._sessions[sender]
            if not self._inspector.app.running:
                self._send("applicationDisconnected", ApplicationIdentifier=key)
