"""Traffic that a page or a React Native app reports to its debugger."""

import asyncio
import base64
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from podium_actors.automation.inside.metro_targets import find_apps, only
from podium_actors.automation.network.feed import Feed, Heard, Server, TrafficWish
from podium_actors.bridges.metro_link import Command, Listen
from podium_actors.devices.device import Device, Observer, Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.traffic.bodies import body_of
from podium_actors.formats.traffic.cdp_network import Traffic
from podium_actors.formats.traffic.exchange import Body, Exchange, header
from podium_actors.runtime.deadline import Deadline
from podium_actors.web.page import Page

_POLL_S = 0.05
_WATCH_S = 1.0
_ASK_LIMIT_S = 5.0
_CLOCKS = ("wallTime", "walltime")


@dataclass
class _Debugger:
    """One connection's exchanges, and which of them have been told of."""

    traffic: Traffic
    ask: Callable[[str, dict[str, object]], Awaitable[dict[str, Any]]]
    mark: int = 0
    skew_ms: float = 0  # how far its clock is ahead
    told: set[tuple[str, float]] = field(default_factory=set)

    def untold(self) -> list[Exchange]:
        return [e for e in self.traffic.since(self.mark).items if _key(e) not in self.told]

    @property
    def lost(self) -> bool:
        since = self.traffic.since(self.mark)
        return since.dropped > len(self.told - set(map(_key, since.items)))

    async def with_body(self, exchange: Exchange) -> Exchange:
        body = None
        if exchange.status and not exchange.error and ":redirect" not in exchange.id:
            with suppress(PodiumError, ValueError):  # it went with its page
                got = await self.ask("Network.getResponseBody", {"requestId": exchange.id})
                text, packed = str(got.get("body", "")), got.get("base64Encoded")
                body = body_of(base64.b64decode(text) if packed else text.encode(errors="replace"))
        declared = header(exchange.response_headers, "content-length") or "0"
        if body and not body.text and declared != "0" and exchange.method != "HEAD":
            body = None  # a debugger that did not keep it may answer with nothing
        return self.on_our_clock(exchange, body)

    def on_our_clock(self, exchange: Exchange, body: Body | None = None) -> Exchange:
        started = exchange.started_ms - self.skew_ms
        return msgspec.structs.replace(exchange, started_ms=started, response_body=body)


def _key(exchange: Exchange) -> tuple[str, float]:
    return exchange.id, exchange.started_ms


class _DebuggerFeed(Feed):
    def __init__(self, server: Server, wish: TrafficWish, heard: Heard) -> None:
        super().__init__(server, wish, heard)
        self._debuggers: list[_Debugger] = []
        self._tasks: list[asyncio.Task[None]] = []
        self._news = asyncio.Event()

    @property
    def pending(self) -> list[Exchange]:
        waiting = (d.on_our_clock(each) for d in self._debuggers for each in d.untold())
        return [each for each in waiting if self._wants(each.url)]

    def _run(self, watch: Callable[[], Coroutine[Any, Any, None]]) -> None:
        async def keep_watching() -> None:
            while True:
                await asyncio.sleep(_WATCH_S)
                try:
                    await watch()
                except PodiumError as error:
                    self._missed(f"For a while nothing was heard: {error.message}")

        self._tasks = [asyncio.create_task(work) for work in (keep_watching(), self._collect())]

    async def _collect(self) -> None:
        """A body must be fetched soon, since it goes with its page."""
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_S):
                    await self._news.wait()
            self._news.clear()
            for debugger in list(self._debuggers):
                await self._drain(debugger)

    async def _drain(self, debugger: _Debugger) -> None:
        if debugger.lost:
            self._missed("Requests came faster than they could be kept.")
        over = [e for e in debugger.untold() if e.duration_ms is not None or e.error]
        wanted = [each for each in over if self._wants(each.url)]
        for exchange in await asyncio.gather(*map(debugger.with_body, wanted[:64])):
            self._tell(exchange)
        debugger.told |= set(map(_key, over)) - set(map(_key, wanted[64:]))
        if not debugger.untold():
            debugger.mark = debugger.traffic.mark
            debugger.told.clear()

    async def _close(self, operator: Operator | None) -> list[str]:  # noqa: ARG002 - needs no turn
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        self._debuggers.clear()
        return []


class PageFeed(_DebuggerFeed):
    """Every page of the device, those that open later included."""

    _device: Device

    def __init__(self, server: Server, wish: TrafficWish, heard: Heard) -> None:
        super().__init__(server, wish, heard)
        self._pages: dict[str, Callable[[], None]] = {}  # what ends the listening

    async def start(self, operator: Operator) -> None:
        self._device = operator.device
        try:
            await self._follow(operator, late=False)
        except BaseException:
            await self._close(operator)
            raise
        self.notes.append("Only the requests of pages are seen, not those of native code.")
        self._run(lambda: self._follow(Observer(self._device, Deadline.after(_ASK_LIMIT_S))))

    @property
    def gaps(self) -> list[str]:
        return [*super().gaps, *([] if self._pages else ["No page could be inspected."])]

    async def _follow(self, observer: Observer, *, late: bool = True) -> None:
        for hosted in (await observer.pages()).value:
            if hosted.id not in self._pages:
                self._listen_to(hosted.id, hosted.page)
                if late:
                    self._missed("A page opened meanwhile, and its first requests were not heard.")
            await hosted.page.until(observer.deadline).keep("Network.enable")

    def _listen_to(self, name: str, page: Page) -> None:
        traffic = Traffic()

        def heard(method: str, params: dict[str, Any]) -> None:
            if method.startswith("Network."):
                timeless = {key: value for key, value in params.items() if key not in _CLOCKS}
                traffic.feed(method, timeless, time.time() * 1000)
                self._news.set()

        async def ask(method: str, params: dict[str, object]) -> dict[str, Any]:
            return await page.until(Deadline.after(_ASK_LIMIT_S)).command(method, params)

        self._pages[name] = page.listen(heard)
        self._debuggers.append(_Debugger(traffic, ask))

    async def _close(self, operator: Operator | None) -> list[str]:
        for stop_listening in self._pages.values():
            stop_listening()
        return await super()._close(operator)


class MetroFeed(_DebuggerFeed):
    async def start(self, operator: Operator) -> None:
        wish, server, deadline = self._wish, self._server, operator.deadline
        apps = await find_apps(
            wish.metro_origin,
            server.directory,
            deadline,
            udid=operator.device.id,
            bundle_id=wish.bundle_id,
        )
        attached = await server.metro.to(only(apps).endpoint(wish.metro_origin))
        link, heard = attached.link, attached.heard
        await link.ask(Listen(), deadline)
        if heard.network_refusal:
            raise PodiumError(
                Code.UNSUPPORTED,
                f"This app does not report its requests: {heard.network_refusal.reason}.",
                "Use React Native 0.83 or later, or traffic proxy.",
            )
        connections = heard.connections

        async def ask(method: str, params: dict[str, object]) -> dict[str, Any]:
            return await link.ask(Command(method, params), Deadline.after(_ASK_LIMIT_S))

        async def watch() -> None:
            await link.ask(Listen(), Deadline.after(_ASK_LIMIT_S))
            if heard.connections != connections:
                self._missed("The app restarted, and its first requests may not have been heard.")

        debugger = _Debugger(heard.traffic, ask, heard.traffic.mark)
        debugger.skew_ms = await _skew_ms(debugger)
        self._debuggers.append(debugger)
        self.notes.append("Only what React Native reports is seen: fetch, XHR and images.")
        self._run(watch)


async def _skew_ms(debugger: _Debugger) -> float:
    """Only as much as is certain, so that a request never seems to precede its tap."""
    before = time.time() * 1000
    with suppress(PodiumError, LookupError, TypeError, ValueError):
        told = await debugger.ask("Runtime.evaluate", {"expression": "Date.now()"})
        theirs = float(told["result"]["value"])
        return theirs - min(max(theirs, before), time.time() * 1000)
    return 0
