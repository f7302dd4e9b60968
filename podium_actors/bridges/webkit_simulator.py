"""A Simulator's `webinspectord`: binary property lists on a Unix socket, shared by its pages."""

import asyncio
import functools
import plistlib
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import msgspec

from podium_actors.bridges.resident import Link
from podium_actors.bridges.webkit_http import WebKitPage
from podium_actors.bridges.webkit_session import Channel
from podium_actors.bridges.websocket import MESSAGE_CAP
from podium_actors.bridges.xcode import RefusedError, Xcode
from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.supervision import Handle, Policy

Plist = dict[str, Any]

_WEB_PAGES = ("WIRTypeWebPage", "WIRTypePage", "WIRTypeWeb")
_ASK_LIMIT_S = 30.0
_APPS_LIMIT_S = 5.0
_IN_FRONT_LIMIT_S = 2.0
_BEHIND_LIMIT_S = 0.2  # suspended apps and most daemons never answer


class _App(msgspec.Struct, frozen=True):
    host: str | None = msgspec.field(default=None, name="WIRHostApplicationIdentifierKey")
    active: bool | int = msgspec.field(default=0, name="WIRIsApplicationActiveKey")


class _Entry(msgspec.Struct, frozen=True, order=True):
    number: int = msgspec.field(name="WIRPageIdentifierKey")
    url: str = msgspec.field(default="", name="WIRURLKey")
    title: str = msgspec.field(default="", name="WIRTitleKey")


class _List(Message[list[WebKitPage]], frozen=True):
    attach: Callable[[str, int], Awaitable[Channel]]


class _Attach(Message[Channel], frozen=True):
    app: str
    page: int


class SimulatorInspector:
    def __init__(self, xcode: Xcode, udid: str, parent: Handle, idle_s: float) -> None:
        policy = Policy(idle_s=idle_s)
        self._link = parent.child("webinspector", lambda: _Daemon(xcode, udid), policy)

    async def pages(self) -> list[WebKitPage]:
        return await self._link.ask(_List(self._attach), Deadline.after(_ASK_LIMIT_S))

    async def _attach(self, app: str, page: int) -> Channel:
        return await self._link.ask(_Attach(app, page), Deadline.after(_ASK_LIMIT_S))


class _PageChannel:
    def __init__(self, daemon: "_Daemon", app: str, page: int) -> None:
        self.app, self.page, self.sender = app, page, str(uuid.uuid4()).upper()
        self.inbox: asyncio.Queue[bytes | None] = asyncio.Queue()
        self._daemon = daemon
        self._pieces = bytearray()

    def take(self, data: bytes, kind: object) -> None:
        """We ask for whole messages, but the wish of an app's latest inspector holds for all."""
        self._pieces += data
        if len(self._pieces) > MESSAGE_CAP:
            self.inbox.put_nowait(None)
        elif kind != "WIRMessageDataTypeChunk":
            self.inbox.put_nowait(bytes(self._pieces))
        else:
            return
        self._pieces.clear()

    def post(self, selector: str, **argument: object) -> None:
        address = {"ApplicationIdentifier": self.app, "PageIdentifier": self.page}
        self._daemon.post(selector, **address, Sender=self.sender, **argument)

    async def send(self, text: str) -> None:
        self.post("forwardSocketData", SocketData=text.encode())

    async def receive(self) -> bytes:
        if (data := await self.inbox.get()) is None:
            raise PodiumError(Code.LINK_LOST, "The page closed, or its app ended.", "Try again.")
        return data

    async def close(self) -> None:
        if self._daemon.channels.pop(self.sender, None):
            self.post("forwardDidClose")


class _Daemon(Link):
    def __init__(self, xcode: Xcode, udid: str) -> None:
        super().__init__(f"The web inspector of {udid}")
        self.channels: dict[str, _PageChannel] = {}
        self._xcode = xcode
        self._udid = udid
        self._identifier = str(uuid.uuid4()).upper()
        self._writer: asyncio.StreamWriter | None = None
        self._apps: dict[str, _App] | None = None
        self._listings: dict[str, list[_Entry]] = {}
        self._unanswered_by: set[str] = set()
        self._listing = asyncio.Lock()
        self._news = asyncio.Event()

    @property
    def load(self) -> int:
        return super().load + len(self.channels)

    async def started(self) -> None:
        path = ""
        with suppress(RefusedError):
            path = (await self._xcode.simctl("getenv", self._udid, "RWI_LISTEN_SOCKET")).strip()
        try:
            reader, self._writer = await asyncio.open_unix_connection(path or "/dev/null")
        except OSError:
            raise self._cannot_run(
                "the simulator has no socket for it.", "Let the simulator finish booting."
            ) from None
        self.spawn(self._read(reader))
        self.post("reportIdentifier")

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        if isinstance(message, _List):
            self.answer_from_task(reply, lambda: self._list(message))
        elif isinstance(message, _Attach):
            if self._apps is not None and message.app not in self._apps:
                raise UndeliveredError(Code.LINK_LOST, "The page's app has ended.", "Launch it.")
            channel = _PageChannel(self, message.app, message.page)
            self.channels[channel.sender] = channel
            channel.post("forwardSocketSetup", MessageDataTypeChunkSupported=0)
            reply.set(channel)

    async def stopping(self) -> None:
        self._end_channels(lambda _: True)
        if self._writer:
            self._writer.close()

    def post(self, selector: str, **argument: object) -> None:
        argument["ConnectionIdentifier"] = self._identifier
        keyed = {f"WIR{name}Key": value for name, value in argument.items()}
        message = {"__selector": f"_rpc_{selector}:", "__argument": keyed}
        frame = plistlib.dumps(message, fmt=plistlib.FMT_BINARY)
        if self._writer and not self._writer.is_closing():
            self._writer.write(len(frame).to_bytes(4) + frame)

    async def _list(self, request: _List) -> list[WebKitPage]:
        async with self._listing:
            self._apps = None
            self.post("getConnectedApplications")
            if not await self._comes(lambda: self._apps is not None, _APPS_LIMIT_S):
                raise self._give_up(UndeliveredError.like(self._lost("lists no apps")))
            apps: dict[str, _App] = dict(self._apps or {})
            front = {key for key in apps if _in_front(apps, key) is not False}
            self._listings = {}
            for key in apps:
                self.post("forwardGetListing", ApplicationIdentifier=key)
            awaited = front - self._unanswered_by
            await self._comes(lambda: awaited <= self._listings.keys(), _IN_FRONT_LIMIT_S)
            if not any(self._listings.get(key) for key in front):
                await self._comes(lambda: apps.keys() <= self._listings.keys(), _BEHIND_LIMIT_S)
            self._unanswered_by = front - self._listings.keys()
            return [
                WebKitPage(
                    f"{key.removeprefix('PID:')}.{page.number}",
                    page.url,
                    page.title,
                    functools.partial(request.attach, key, page.number),
                    in_front=_in_front(apps, key),
                )
                for key in sorted(apps)  # one that came meanwhile may send its listing unasked
                for page in self._listings.get(key, ())
            ]

    async def _comes(self, holds: Callable[[], bool], within_s: float) -> bool:
        with suppress(TimeoutError):
            async with asyncio.timeout(within_s):
                while not holds():
                    self._news.clear()
                    await self._news.wait()
        return holds()

    async def _read(self, reader: asyncio.StreamReader) -> None:
        try:
            while (size := int.from_bytes(await reader.readexactly(4))) <= MESSAGE_CAP:
                message = plistlib.loads(await reader.readexactly(size))
                self._take(message["__selector"], message.get("__argument") or {})
                self._news.set()
                await asyncio.sleep(0)  # so that a page's inbox is emptied as fast as it fills
        except (OSError, EOFError):
            raise self._lost("closed its socket") from None
        except (ValueError, KeyError, TypeError, AttributeError, msgspec.ValidationError):
            raise self._lost("sent a message that cannot be read") from None
        raise self._lost(f"sent more than {MESSAGE_CAP // 2**20} MiB at once")

    def _take(self, selector: str, argument: Plist) -> None:
        app = argument.get("WIRApplicationIdentifierKey", "")
        match selector:
            case "_rpc_reportConnectedApplicationList:":
                self._apps = msgspec.convert(
                    argument["WIRApplicationDictionaryKey"], dict[str, _App]
                )
            case "_rpc_applicationSentListing:":
                entries = argument["WIRListingKey"].values()
                pages = [page for page in entries if page.get("WIRTypeKey") in _WEB_PAGES]
                self._listings[app] = sorted(msgspec.convert(pages, list[_Entry]))
                open_pages = {page.number for page in self._listings[app]}
                self._end_channels(lambda each: each.app == app and each.page not in open_pages)
            case "_rpc_applicationDisconnected:":
                (self._apps or {}).pop(app, None)
                self._end_channels(lambda each: each.app == app)
            case "_rpc_applicationSentData:":
                if channel := self.channels.get(argument.get("WIRDestinationKey", "")):
                    channel.take(
                        argument["WIRMessageDataKey"], argument.get("WIRMessageDataTypeKey")
                    )

    def _end_channels(self, gone: Callable[[_PageChannel], bool]) -> None:
        for channel in list(filter(gone, self.channels.values())):
            del self.channels[channel.sender]
            channel.inbox.put_nowait(None)


def _in_front(apps: dict[str, _App], key: str) -> bool | None:
    """None while it arrives or leaves. A WebContent process stands for the app that hosts it."""
    active = apps.get(apps[key].host or key, apps[key]).active
    return active if isinstance(active, bool) else {0: False, 2: True}.get(active)
