"""A tap over Streamable HTTP, alone and while the dashboard is open in Chromium."""

import asyncio
import itertools
import json
import os
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp
from android import phones
from android_peers import BareSocket
from browser import FLAGS
from figures import Figure
from rig import PRODUCT, Client, Tally, warm_up

SERVE = [*PRODUCT, "serve", "--http", "0"]
EMPTY = [sys.executable, str(Path(__file__).with_name("empty_http_server.py"))]
_HIDE = "(value) => Object.defineProperty(document, 'hidden', {value, configurable: true}) && 0"


class HttpClient(Client):
    def __init__(self, url: str, session: aiohttp.ClientSession) -> None:
        self.url = url
        self._session = session
        self._ids = itertools.count(1)
        self._headers = {"Accept": "application/json, text/event-stream"}

    async def greet(self) -> None:
        hello = {"capabilities": {}, "clientInfo": {"name": "bench", "version": "0"}}
        await self._post(
            id=0, method="initialize", params={"protocolVersion": "2025-06-18", **hello}
        )
        self._headers["MCP-Protocol-Version"] = "2025-06-18"
        await self._post(method="notifications/initialized")

    async def request(self, method: str, params: Mapping[str, object]) -> dict[str, Any]:
        return json.loads(await self._post(id=next(self._ids), method=method, params=params))[
            "result"
        ]

    async def _post(self, **message: object) -> bytes:
        body = {"jsonrpc": "2.0", **message}
        async with self._session.post(f"{self.url}/mcp", json=body, headers=self._headers) as reply:
            if session := reply.headers.get("Mcp-Session-Id"):
                self._headers["Mcp-Session-Id"] = session
            return await reply.read()


@asynccontextmanager
async def http_server(command: list[str], env: Mapping[str, str]) -> AsyncIterator[HttpClient]:
    with tempfile.TemporaryDirectory() as state:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("PODIUM_")}
        environ = {**inherited, "PODIUM_STATE_DIR": state, **env}
        process = await asyncio.create_subprocess_exec(
            *command, stderr=asyncio.subprocess.PIPE, env=environ
        )
        try:
            url = re.search(r"(http://\S+)/mcp", (await process.stderr.readline()).decode())[1]
            async with aiohttp.ClientSession() as session:
                client = HttpClient(url, session)
                await client.greet()
                yield client
        finally:
            process.terminate()
            await process.communicate()


async def tap_with_no_delay() -> list[Figure]:
    with phones(1, modelled=False) as sandbox:
        (udid,) = sandbox.ids
        async with http_server(SERVE, sandbox.env) as product, http_server(EMPTY, {}) as empty:
            await warm_up(product, [udid])
            taps = {"ours": product.tapper(udid), "socket": BareSocket(sandbox.env, udid).tap}
            others = {"empty call": lambda: empty.call("noop")}
            ms = await Tally(sandbox).median_ms(taps, 8, 40, others)
    ratio = ms["ours"] / (ms["socket"] + ms["empty call"])
    basis = {f"{name} ms": value for name, value in ms.items()}
    return [Figure("Tap over HTTP, no delay / floor", ratio, at_most=2, basis=basis)]


async def tap_while_watched(*, modelled: bool = False) -> list[Figure]:
    """The wall shows four phones, one of which is tapped. The page is hidden every other round."""
    from playwright.async_api import async_playwright  # noqa: PLC0415 - only this section's

    if not (chromium := shutil.which("chromium")):
        print("chromium is not installed, so the dashboard is not measured")
        return []
    times: dict[bool, list[float]] = {True: [], False: []}
    with phones(4, modelled=modelled) as sandbox:
        tally, asked = Tally(sandbox), []
        async with http_server(SERVE, sandbox.env) as product, async_playwright() as playwright:
            await warm_up(product, sandbox.ids)
            browser = await playwright.chromium.launch(executable_path=chromium, args=FLAGS)
            page = await browser.new_page(viewport={"width": 1400, "height": 900})
            await page.goto(product.url)
            await page.locator(".device img").nth(3).wait_for()
            page.on("response", lambda response: asked.append(response.status))
            for hidden in (True, False, False, True) * 2:
                await page.evaluate(_HIDE, hidden)
                await tally.under_load(product, sandbox.ids[:1], 0.3)  # the last look ends
                times[hidden] += (await tally.under_load(product, sandbox.ids[:1], 3))[1]
    if len(asked) < 20 or set(asked) != {200}:
        raise RuntimeError("the dashboard was not watching")
    figures, kind = [], "modelled" if modelled else "no delay"
    for name, average in (("median", statistics.median), ("mean", statistics.fmean)):
        alone, watched = average(times[True]), average(times[False])
        basis = {"alone ms": alone, "watched ms": watched}
        figures.append(
            Figure(
                f"Tap, {kind}, dashboard open / hidden, {name}", watched / alone, 1.1, basis=basis
            )
        )
    return figures


async def modelled_tap_while_watched() -> list[Figure]:
    return await tap_while_watched(modelled=True)
