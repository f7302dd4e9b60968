"""A browser's log is its pages' console: what they print, throw and fail to load."""

import asyncio
import time
from typing import Any
from urllib.parse import urlsplit

from podium_actors.bridges.chrome import Tab
from podium_actors.devices.browser.tabs import Tabs
from podium_actors.devices.diagnostics import Sink
from podium_actors.errors import Code, UndeliveredError
from podium_actors.formats.console import Line, console_line
from podium_actors.formats.device_log import Level, Record
from podium_actors.formats.ring import Ring

KEPT_LINES = 5_000
_KEPT_BYTES = 2 * 2**20
_LEVELS: dict[str, Level] = {
    "verbose": "verbose",
    "debug": "debug",
    "warning": "warning",
    "error": "error",
    "assert": "error",
}


class Console:
    """It listens from the first time that it is asked, when a page repeats what it has said."""

    name = Tabs.name

    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._listening = False
        self._lines: Ring[tuple[float, bytes]] = Ring(KEPT_LINES, _KEPT_BYTES)
        self._sinks: list[Sink] = []
        tabs.listeners.append(self._heard)

    async def ready(self) -> None:
        await self._tabs.ready()

    def record(self, raw: str) -> Record:
        stamp, kind, site, text = raw.split(" ", 3)
        return Record(stamp, _LEVELS.get(kind, "info"), site, text)

    async def feed(self, app: str | None) -> "Console":  # noqa: ARG002 - a visit crosses sites
        await self._listen()
        return self

    async def run(self, sink: Sink) -> None:
        self._sinks.append(sink)
        try:
            sink([])
            await asyncio.Future[None]()
        finally:
            self._sinks.remove(sink)

    async def past(self, app: str | None, seconds: float, *, crashes: bool) -> list[bytes]:  # noqa: ARG002 - likewise
        if crashes:
            raise UndeliveredError(
                Code.UNSUPPORTED, "A browser has no crash buffer.", "Read it with level error."
            )
        await self._listen()
        since_ms = (time.time() - seconds) * 1000
        return [raw for ts, raw in sorted(self._lines, key=lambda kept: kept[0]) if ts >= since_ms]

    async def _listen(self) -> None:
        if not self._listening:
            await self._tabs.emulate("Runtime.enable")
            await self._tabs.emulate("Log.enable")
            self._listening = True

    def _heard(self, tab: Tab, method: str, params: dict[str, Any]) -> None:
        if line := _line(method, params):
            clock = time.strftime("%H:%M:%S", time.localtime(line.ts / 1000))
            site = urlsplit(tab.url).hostname if tab.url.startswith("http") else None
            raw = f"{clock}.{int(line.ts % 1000):03} {line.level} {site or 'page'} {line.text}"
            record = raw.encode(errors="replace")
            self._lines.add((line.ts, record), len(record))
            for sink in self._sinks:
                sink([record])


def _line(method: str, params: dict[str, Any]) -> Line | None:
    if method == "Log.entryAdded":  # the browser's own words, as of a request that failed
        entry = params["entry"]
        words = [{"value": word} for word in (entry["text"], entry.get("url")) if word]
        method = "Runtime.consoleAPICalled"
        params = {"type": entry["level"], "args": words, "timestamp": entry["timestamp"]}
    return console_line(method, params, time.time() * 1000)
