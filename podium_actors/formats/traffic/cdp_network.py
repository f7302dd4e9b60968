"""Folds the `Network.*` events of Chrome, WebKit or React Native into exchanges."""

from collections.abc import Mapping
from typing import Any
from weakref import WeakValueDictionary

import msgspec

from podium_actors.formats.ring import Ring, Since
from podium_actors.formats.traffic.exchange import Body, Exchange, Headers, headers_of

CAPACITY = 1_000
MAX_BODY = 32 * 1024
MAX_URL = 8 * 1024
MAX_HEADERS = 16 * 1024  # characters, each way


class _Request(msgspec.Struct, rename="camel"):
    url: str = ""
    method: str = "GET"
    headers: dict[str, Any] | None = None
    post_data: str | None = None


class _Response(msgspec.Struct, rename="camel"):
    url: str = ""
    status: float | None = None
    status_text: str | None = None
    headers: dict[str, Any] | None = None
    mime_type: str | None = None
    protocol: str | None = None


class _Event(msgspec.Struct, rename="camel"):
    request_id: str | int
    timestamp: float | None = None  # seconds, from an origin of the sender's choosing
    wall_time: float | None = None
    walltime: float | None = None  # WebKit's spelling
    type: str | None = None
    request: _Request | None = None
    response: _Response | None = None
    redirect_response: _Response | None = None
    encoded_data_length: float | None = None
    error_text: str | None = None
    canceled: bool = False


class _Hop:
    """One request of a chain of redirects, as far as it is known."""

    def __init__(self, name: str, now_ms: float) -> None:
        self.exchange = Exchange(id=name, url="", started_ms=now_ms)
        self.times: dict[str, float | None] = {}
        self.redirects = 0

    def learn(self, **facts: Any) -> None:  # noqa: ANN401 - fields of an exchange
        known = {name: value for name, value in facts.items() if value is not None}
        self.exchange = msgspec.structs.replace(self.exchange, **known)

    def reached(self, moment: str, timestamp: float | None) -> None:
        self.times[moment] = timestamp
        self.learn(wait_ms=self._ms_until("answered"), duration_ms=self._ms_until("ended"))

    def _ms_until(self, moment: str) -> float | None:
        sent, then = self.times.get("sent"), self.times.get(moment)
        return None if sent is None or then is None else max(then - sent, 0) * 1000


class Traffic:
    """The newest exchanges. A request's events may come in any order."""

    def __init__(self, capacity: int = CAPACITY) -> None:
        self.unreadable = 0  # events that were not as the protocol has them
        self._hops: Ring[_Hop] = Ring(capacity)
        self._latest: WeakValueDictionary[str, _Hop] = WeakValueDictionary()  # while in the ring

    @property
    def mark(self) -> int:
        return self._hops.mark

    def since(self, mark: int = 0) -> Since[Exchange]:
        """Those that began after `mark`, as they stand now."""
        hops = self._hops.since(mark)
        return Since([h.exchange for h in hops.items if h.exchange.url], hops.dropped, hops.mark)

    def forget_ids(self) -> None:
        """For a new page or process, which numbers its requests afresh."""
        self._latest.clear()

    def feed(self, method: str, params: Mapping[str, Any], now_ms: float) -> None:
        """Takes any event, and ignores those that say nothing of an exchange."""
        if (fold := _FOLDS.get(method)) is None:
            return
        try:
            event = msgspec.convert(params, _Event)
        except msgspec.ValidationError:
            self.unreadable += 1
            return
        name = str(event.request_id)
        hop = self._latest.get(name)
        if hop is None and not (event.request or event.response or event.error_text):
            return  # the end of one that began before we listened, or has been dropped
        if hop is None or (event.request and "sent" in hop.times):
            hop = self._begin(name, hop, event, now_ms)
        fold(hop, event)

    def _begin(self, name: str, before: _Hop | None, event: _Event, now_ms: float) -> _Hop:
        hop = self._latest[name] = _Hop(name, now_ms)
        self._hops.add(hop)
        if before and event.redirect_response:
            hop.redirects = before.redirects + 1
            before.learn(id=f"{name}:redirect{hop.redirects}")
            _answered(before, msgspec.structs.replace(event, response=event.redirect_response))
            before.reached("ended", event.timestamp)
        return hop


def _sent(hop: _Hop, event: _Event) -> None:
    request, wall_time = event.request or _Request(), event.wall_time or event.walltime
    text = request.post_data
    hop.learn(
        url=request.url[:MAX_URL] or None,
        method=request.method[:32],
        started_ms=wall_time * 1000 if wall_time else None,
        request_headers=_bounded(request.headers),
        request_body=Body(text[:MAX_BODY], truncated=len(text) > MAX_BODY) if text else None,
        resource_type=event.type and event.type.lower(),
    )
    hop.reached("sent", event.timestamp)


def _answered(hop: _Hop, event: _Event) -> None:
    response = event.response or _Response()
    hop.learn(
        url=hop.exchange.url or response.url[:MAX_URL],
        status=None if response.status is None else int(response.status),
        status_text=response.status_text and response.status_text[:200],
        http_version=response.protocol,
        response_headers=_bounded(response.headers),
        mime_type=response.mime_type,
        resource_type=event.type and event.type.lower(),
    )
    hop.reached("answered", event.timestamp)


def _finished(hop: _Hop, event: _Event) -> None:
    size = event.encoded_data_length
    hop.learn(transferred=int(size) if size is not None and size >= 0 else None)
    hop.reached("ended", event.timestamp)


def _failed(hop: _Hop, event: _Event) -> None:
    hop.learn(error=(event.error_text or "failed")[:500], cancelled=event.canceled)
    hop.reached("ended", event.timestamp)


def _bounded(headers: Mapping[str, object] | None) -> Headers:
    kept, room = [], MAX_HEADERS
    for name, value in headers_of(headers or {}):
        if len(name) < room:
            kept.append((name, value[: min(room, MAX_HEADERS // 4)]))
            room -= len(name) + len(kept[-1][1]) + 1
    return tuple(kept)


_FOLDS = {
    "Network.requestWillBeSent": _sent,
    "Network.responseReceived": _answered,
    "Network.loadingFinished": _finished,
    "Network.loadingFailed": _failed,
}
