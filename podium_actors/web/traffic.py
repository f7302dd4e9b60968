"""A page's requests during a span of time."""

import secrets
import time
from pathlib import Path
from typing import Any

import msgspec

from podium_actors.errors import Code, PodiumError
from podium_actors.formats.traffic.cdp_network import MAX_HEADERS, Traffic
from podium_actors.formats.traffic.exchange import Exchange, headers_of
from podium_actors.runtime.deadline import Deadline
from podium_actors.web.page import Page
from podium_actors.web.script import Script

_IN_PAGE = Script(Path(__file__).with_suffix(".js"))
_BY_SCRIPT = ("fetch", "xhr")
_HEARTBEAT_S = 0.5
_MAX_METRICS = 2_000


class Captured(msgspec.Struct):
    records: list[Exchange]
    dropped: int


async def capture(page: Page, seconds: float, *, resources: bool) -> Captured:
    """With `resources`, also images and the like, and what the page had loaded before."""
    try:
        captured = await _listen(page, seconds)
    except PodiumError as error:
        if error.code is not Code.UNSUPPORTED:
            raise
        captured = await _watch_in_page(page, seconds)
    if not resources:
        scripted = [each for each in captured.records if each.resource_type in _BY_SCRIPT]
        return Captured(scripted, captured.dropped)
    timed = _captured(await _IN_PAGE.call(page, "timed"))
    heard = {each.url.partition("#")[0] for each in captured.records}
    earlier = [each for each in timed.records if each.url.partition("#")[0] not in heard]
    records = [each for each in (*earlier, *captured.records) if each.url != "about:blank"]
    return Captured(records, captured.dropped + timed.dropped)


async def _listen(page: Page, seconds: float) -> Captured:
    traffic, metrics = Traffic(), dict[str, dict[str, Any]]()

    def heard(method: str, params: dict[str, Any]) -> None:
        traffic.feed(method, params, time.time() * 1000)
        if method == "Network.requestWillBeSent":  # WebKit's next target uses the same ids
            metrics.pop(params.get("requestId", ""), None)
        elif method == "Network.loadingFinished" and "metrics" in params:
            metrics[params["requestId"]] = _webkit_facts(params["metrics"])
            if len(metrics) > _MAX_METRICS:
                del metrics[next(iter(metrics))]

    stop = page.listen(heard)
    try:
        await page.keep("Network.enable")
        until = Deadline.after(seconds)
        while not until.passed:
            await until.nap(_HEARTBEAT_S)
            await page.keep("Network.enable")  # mends a lost link, or says that the page is gone
    finally:
        stop()
    since = traffic.since()
    newest_first = [
        msgspec.structs.replace(each, **metrics.pop(each.id, {})) for each in reversed(since.items)
    ]
    return Captured(newest_first[::-1], since.dropped)


def _webkit_facts(metrics: dict[str, Any]) -> dict[str, Any]:
    """WebKit tells the protocol, the size and the headers as sent only when a request ends."""
    headers = headers_of(metrics.get("requestHeaders") or {})
    sizes = (metrics.get(f"response{part}BytesReceived", 0) for part in ("Header", "Body"))
    facts = {
        "http_version": metrics.get("protocol"),
        "transferred": int(sum(max(size, 0) for size in sizes)),
        "request_headers": sum(len(n) + len(v) for n, v in headers) <= MAX_HEADERS and headers,
    }
    return {name: value for name, value in facts.items() if value}


async def _watch_in_page(page: Page, seconds: float) -> Captured:
    """For a route that tells of no events."""
    name = secrets.token_hex(4)
    await _IN_PAGE.call(page, "watch", name)
    await Deadline.after(seconds).nap(seconds)
    if (taken := await _IN_PAGE.call(page, "take", name)) is None:
        raise PodiumError(
            Code.LINK_LOST,
            "The page navigated, and its record of requests went with it.",
            "Try again, or make the WebView inspectable, which keeps a capture across pages.",
        )
    return _captured(taken)


def _captured(answer: object) -> Captured:
    try:
        return msgspec.convert(answer, Captured)
    except msgspec.ValidationError:
        raise PodiumError(
            Code.UNREADABLE,
            "The page's own record of its requests cannot be read.",
            "Call again with includeResources false.",
        ) from None
