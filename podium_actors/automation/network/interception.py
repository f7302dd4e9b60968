"""What becomes of the requests that pass one device's proxy."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from podium_actors.automation.conditions.setting import new_loan
from podium_actors.automation.network.mocks import Armed, static_answer
from podium_actors.bridges.mitm import MitmLink, Verdict
from podium_actors.devices.device import Device
from podium_actors.formats.stubs.book import Answer
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload

_HANG_S = 600.0  # longer than any client waits
_MAX_HOSTS = 1000
# Chrome and Android ask these for themselves, and never trust a proxy. No app's request is lost.
_HOUSEKEEPING = frozenset(
    f"{name}.googleapis.com"
    for name in ("content-autofill", "optimizationguide-pa", "passwordsleakcheck-pa", "update")
) | {"connectivitycheck.gstatic.com"}


def verdict_of(answer: Answer | None) -> Verdict:
    if answer is None:
        return Verdict("drop")
    return Verdict("answer", answer.status, answer.sendable_headers, answer.body)


class Interception:
    """The newest mock that fits comes first, then the stubs, then the real backend."""

    def __init__(self, device: Device, host: Host, parent: Handle, listen: tuple[str, int]) -> None:
        self.device = device
        self.listen = listen
        self.link = parent.child(f"proxy-{device.id}", lambda: MitmLink(host, self))
        self.loan = new_loan()
        self.by_hand = "proxy" not in device.driver.controls.dials
        self.notes: list[str] = []
        self.holders: set[object] = set()  # beside the mocks
        self.mocks: list[Armed] = []
        self.stubs: Callable[[Exchange], Awaitable[Verdict]] | None = None
        self.listeners: list[Callable[[Exchange], None]] = []
        self.in_flight: dict[str, Exchange] = {}
        self.mishaps: list[str] = []  # during which traffic was lost
        self.requests = 0
        self._trusts: dict[str, bool] = {}
        self._editors: dict[str, Armed] = {}

    @property
    def wanted(self) -> bool:
        return bool(self.holders or self.mocks)

    @property
    def distrusting(self) -> list[str]:
        """Hosts for which the device has never accepted the certificate. An address is ""."""
        return [host for host, trusts in self._trusts.items() if not trusts]

    async def decide(self, request: Exchange) -> Verdict:
        armed = None
        with suppress(ValueError):  # a malformed URL
            armed = next((each for each in reversed(self.mocks) if each.takes(request)), None)
        if armed:
            armed.hits += 1
            mock = armed.mock
            await asyncio.sleep(_HANG_S if mock.failure == "timeout" else mock.delay_ms / 1000)
            if mock.failure:
                return Verdict("drop")
            if mock.static_response:
                return verdict_of(static_answer(mock.static_response, request))
        verdict = await self.stubs(request) if self.stubs else Verdict()
        if not (armed and armed.mock.response_transform):
            return verdict
        if verdict.do == "pass":
            self._editors[request.id] = armed
            return Verdict("edit")
        patched = await offload(lambda: armed.patched(verdict.body), owner="traffic")
        return Verdict(verdict.do, verdict.status, verdict.headers, patched or verdict.body)

    async def edit(self, request_id: str, body: bytes | None) -> bytes | None:
        armed = self._editors.pop(request_id, None)
        return await offload(lambda: armed.patched(body), owner="traffic") if armed else None

    def began(self, request: Exchange) -> None:
        self.requests += 1
        self.in_flight[request.id] = request

    def ended(self, exchange: Exchange) -> None:
        self.in_flight.pop(exchange.id, None)
        self._editors.pop(exchange.id, None)
        for listener in tuple(self.listeners):
            listener(exchange)

    def handshake(self, host: str, *, trusted: bool) -> None:
        if host in _HOUSEKEEPING:
            return
        if host in self._trusts or len(self._trusts) < _MAX_HOSTS:
            self._trusts[host] = trusted or self._trusts.get(host, False)

    def interrupted(self) -> None:
        self.mishaps.append("The proxy ended, and requests failed until it ran again.")
        for request in list(self.in_flight.values()):
            self.ended(request)
