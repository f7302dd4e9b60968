"""A warm `webview_eval` on a real Chromium, against a bare CDP call plus an empty MCP call."""

import asyncio
import itertools
import json
import shutil
import socket
import statistics
import sys
from pathlib import Path

from figures import Figure
from rig import EMPTY, PRODUCT, Client, server, timed_ms
from websockets.asyncio.client import ClientConnection, connect

from podium_actors.bridges.adb import AdbServer, Address
from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.sandbox import Sandbox
from podium_actors.sandbox.android.webview import host_webview

sys.path.append(str(Path(__file__).resolve().parents[1]))

from tests.web.servers import running_chromium, serving_site

ROUNDS, EACH = 20, 50
PAUSES, PAUSE_S = 15, 1.1  # longer than a chosen page is remembered
COUNT = "++window.count"


async def warm_eval() -> list[Figure]:
    if not (program := shutil.which("chromium")):
        print("chromium is not installed, so WebViews are not measured")
        return []
    with running_chromium(program) as chromium, serving_site() as site, Sandbox() as sandbox:
        tab, phone = chromium.tabs()[0], sandbox.android[0]
        url, address = site.page("<script>count = 0</script>"), tab["webSocketDebuggerUrl"]
        env = {**sandbox.env, "PODIUM_BROWSER_URL": chromium.url}
        async with server(PRODUCT, env) as product, server(EMPTY, {}) as empty:
            await product.call("device_boot", udid="browser")
            await product.call("webview_navigate", udid="browser", action="goto", url=url)
            async with connect(address, proxy=None, compression=None) as bare:
                direct = await _measure("browser", product, "browser", empty, bare)

            app = host_webview(phone, chromium.port, tab["id"])
            await product.call("webview_navigate", udid=phone.id, action="reload")
            pipe = await _adb_pipe(sandbox, phone.device.pid_of(app.id))
            async with connect(address, sock=pipe, proxy=None, compression=None) as bare:
                piped = await _measure("Android through adb", product, phone.id, empty, bare)
    return [*direct, *piped]


async def _adb_pipe(sandbox: Sandbox, pid: int) -> socket.socket:
    adb = AdbDevice(AdbServer(Address.from_environment(sandbox.env)), sandbox.android[0].id)
    return await adb.connect_socket(f"webview_devtools_remote_{pid}")


async def _measure(
    name: str, product: Client, udid: str, empty: Client, bare: ClientConnection
) -> list[Figure]:
    ids, counts = itertools.count(1), []

    async def ours() -> None:
        counts.append((await product.call("webview_eval", udid=udid, expression=COUNT))["result"])

    async def cdp() -> None:
        params = {"expression": COUNT, "returnByValue": True, "awaitPromise": True}
        await bare.send(
            json.dumps({"id": next(ids), "method": "Runtime.evaluate", "params": params})
        )
        counts.append(json.loads(await bare.recv())["result"]["result"]["value"])

    contestants = {"ours": ours, "bare CDP": cdp, "empty MCP": lambda: empty.call("noop")}
    times: dict[str, list[float]] = {who: [] for who in contestants}
    for round_number in range(ROUNDS + 1):  # they take turns, and round 0 warms up
        for who, work in contestants.items():
            measured = [await timed_ms(work) for _ in range(EACH)]
            times[who] += measured if round_number else []
    paused: dict[str, list[float]] = {who: [] for who in contestants}
    for _ in range(PAUSES):
        for who, work in contestants.items():
            await asyncio.sleep(PAUSE_S / len(contestants))
            paused[who].append(await timed_ms(work))
    if counts != list(range(1, len(counts) + 1)):
        raise RuntimeError("the page did not run each script exactly once")
    return [
        _figure(f"warm webview_eval, {name} / floor", times),
        _figure(f"warm webview_eval after a pause, {name} / floor", paused),
    ]


def _figure(name: str, times: dict[str, list[float]]) -> Figure:
    ms = {who: statistics.median(measured) for who, measured in times.items()}
    return Figure(
        name,
        ms["ours"] / (ms["bare CDP"] + ms["empty MCP"]),
        at_most=1.5,
        basis={f"{who} ms": median for who, median in ms.items()},
    )
