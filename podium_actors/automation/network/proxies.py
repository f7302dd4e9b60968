"""The server's proxies. One runs for a device while something needs it, and no longer."""

import asyncio
import itertools
import logging
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from podium_actors.automation.conditions.forms import Conditions
from podium_actors.automation.conditions.setting import apply, restore
from podium_actors.automation.network.forms import Mock
from podium_actors.bridges.mitm_program import certificate
from podium_actors.bridges.resident import LOOPBACK, Ping
from podium_actors.devices.device import Operator
from podium_actors.devices.directory import Directory
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host
from podium_actors.runtime.shield import uninterrupted
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload, preload
from podium_actors.ui.text import quoted

if TYPE_CHECKING:
    from podium_actors.automation.network.interception import Interception
    from podium_actors.automation.network.mocks import Armed

MAX_MOCKS = 1000  # for each device
_WATCH_S = 0.25
_RETRY_S = 2.0
_RESTORE_S = 20.0
_RESTART_S = 60.0
logger = logging.getLogger(__name__)


class Network:
    def __init__(self, host: Host, directory: Directory, root: Handle) -> None:
        self.sessions: dict[str, tuple[str, str]] = {}  # the udid and the kind of traffic
        self._host = host
        self._directory = directory
        self._root = root
        self._open: dict[str, Interception] = {}
        self._keepers: dict[Interception, asyncio.Task[None]] = {}  # until its device is put back
        self._watchers: list[tuple[str, Callable[[Exchange], None]]] = []
        self._first_start = asyncio.Lock()
        self._numbers = itertools.count(1)

    async def hold(self, operator: Operator, holder: object) -> "Interception":
        """Starts the device's proxy and points the device at it, unless that has been done."""
        proxy = self._open.get(operator.device.id)
        if proxy and proxy.device is not operator.device:
            self._abandon(proxy, "The device was disconnected.")
            proxy = None
        if proxy:
            proxy.holders.add(holder)
            return proxy
        return await self._start(operator, holder)

    async def release(
        self, proxy: "Interception", holder: object, operator: Operator | None
    ) -> list[str]:
        """The last to leave puts the device back. What fails is told, and tried again later."""
        proxy.holders.discard(holder)
        if proxy.wanted or proxy not in self._keepers:
            return []
        self._forget(proxy)
        return await uninterrupted(self._put_back(proxy, operator))

    async def add_mock(
        self, operator: Operator, mock: Mock, session_id: str | None = None, scope: str = ""
    ) -> str:
        """It replaces one of the same id on that device."""
        if session_id and self.sessions.get(session_id, ("", ""))[1] == "proxyman":
            raise UndeliveredError(
                Code.UNSUPPORTED,
                "A mock would take this device away from Proxyman, which records the session.",
                "Record with traffic proxy, or make the rule in Proxyman.",
            )
        proxy = await self.hold(operator, holder := object())
        from podium_actors.automation.network.mocks import Armed  # noqa: PLC0415 - loaded by now

        proxy.holders.discard(holder)
        name = mock.id or f"mock-{next(self._numbers)}"
        others = [each for each in proxy.mocks if each.id != name]
        if len(others) >= MAX_MOCKS:
            raise invalid(f"{proxy.device.id} has {MAX_MOCKS} mocks.", "Clear some.")
        scope = scope or ("session" if session_id else "standalone")
        proxy.mocks = [*others, Armed(name, mock, proxy.device.id, scope, session_id)]
        return name

    def mocks(self, udid: str | None = None, session_id: str | None = None) -> list["Armed"]:
        return [
            armed
            for proxy in self.proxies(udid)
            for armed in proxy.mocks
            if session_id in (None, armed.session_id)
        ]

    async def clear(self, doomed: list["Armed"], operator: Operator | None = None) -> list[str]:
        touched = [p for p in self._open.values() if any(each in doomed for each in p.mocks)]
        for proxy in touched:
            proxy.mocks = [each for each in proxy.mocks if each not in doomed]
        left = await asyncio.gather(*(self.release(proxy, None, operator) for proxy in touched))
        return [problem for problems in left for problem in problems]

    @contextmanager
    def watching(self, udid: str, watcher: Callable[[Exchange], None]) -> Iterator[None]:
        """Hears what a proxy or a stub server handles for that device anyway. It starts none."""
        self._watchers.append((udid, watcher))
        try:
            yield
        finally:
            self._watchers.remove((udid, watcher))

    def announce(self, udid: str, exchange: Exchange) -> None:
        for watched, watcher in self._watchers:
            if watched == udid:
                watcher(exchange)

    def proxies(self, udid: str | None = None) -> list["Interception"]:
        bare = udid and self._directory.bare(udid)
        return [proxy for name, proxy in self._open.items() if bare in (None, name)]

    def device_of(self, session_id: str) -> str:
        if session_id not in self.sessions:
            message = f"The session {quoted(session_id)} is not recording."
            raise PodiumError(Code.NOT_FOUND, message, "Start one, or give a udid instead.")
        return self.sessions[session_id][0]

    def status(self, udid: str | None) -> list[dict[str, Any]]:
        bare = udid and self._directory.bare(udid)
        return [
            {
                "udid": proxy.device.id,
                "address": "{}:{}".format(*proxy.listen),
                "requests": proxy.requests,
                "mocks": len(proxy.mocks),
                **({} if proxy.wanted else {"awaitsRestore": True}),
            }
            for proxy in self._keepers
            if bare in (None, proxy.device.id)
        ]

    def distrust(self, proxy: "Interception", hosts: list[str]) -> list[str]:
        if not hosts:
            return []
        named = ", ".join(host or "an IP address" for host in hosts[:5])
        warning = (
            f"The device refused the proxy's certificate for {named}, so those requests failed "
            "unseen. If they are not the app's, record with filterDomains. "
            f"{self._how_to_trust(proxy)} An app that pins certificates cannot be proxied."
        )
        return [warning]

    async def stop(self) -> None:
        """While the devices can still be reached."""
        keepers = dict(self._keepers)
        for keeper in keepers.values():
            keeper.cancel()
        await asyncio.gather(*keepers.values(), return_exceptions=True)
        self._open.clear()
        for problems in await asyncio.gather(*(self._put_back(p, None) for p in self._keepers)):
            for problem in problems:
                logger.warning("%s", problem)

    async def _start(self, operator: Operator, holder: object) -> "Interception":
        await preload("podium_actors.automation.network.interception")
        from podium_actors.automation.network.interception import Interception  # noqa: PLC0415

        settings, device = self._host.settings, operator.device
        proxy = Interception(device, self._host, self._root, self._address_for(operator))
        try:
            async with AsyncExitStack() as stack:
                if not await offload(certificate(settings).exists):
                    # Or two would each make an authority, and one's would be overwritten.
                    await stack.enter_async_context(self._first_start)
                await proxy.link.ask(Ping(), operator.deadline)
        except BaseException:
            await uninterrupted(proxy.link.stop())
            raise
        address = "{}:{}".format(*proxy.listen)
        proxy.notes = [self._how_to_trust(proxy)]
        proxy.listeners.append(partial(self.announce, device.id))
        proxy.holders.add(holder)
        self._open[device.id] = proxy
        self._keepers[proxy] = asyncio.create_task(self._keep(proxy))
        if proxy.by_hand:
            proxy.notes.append(
                f"Point {device.id} at {address} yourself, and back afterwards. Its traffic cannot "
                "be told apart from that of anything else which uses that address."
            )
            return proxy
        try:
            await apply(operator, Conditions(proxy=address), self._host, proxy.loan)
        except BaseException:
            await self.release(proxy, holder, operator)
            raise
        return proxy

    def _address_for(self, operator: Operator) -> tuple[str, int]:
        settings = self._host.settings
        if "proxy" in operator.driver.controls.dials:
            return LOOPBACK, 0
        if not settings.proxy_port:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"The proxy of {operator.device.id} cannot be set from outside.",
                "Set PODIUM_PROXY_PORT (for a phone also PODIUM_PROXY_HOST) and point the device "
                "at it by hand: a simulator follows the Mac's proxy, an iPhone its Wi-Fi settings. "
                "Or use traffic page, metro or har, and stubServerPort for a replay.",
            )
        return settings.proxy_host, settings.proxy_port

    def _how_to_trust(self, proxy: "Interception") -> str:
        advice = proxy.device.driver.controls.proxy_advice
        return advice.format(certificate=certificate(self._host.settings))

    async def _keep(self, proxy: "Interception") -> None:
        """Restarts a proxy that has ended, on its port; failing that, frees the device."""
        while self._open.get(proxy.device.id) is proxy:
            if proxy.device not in self._directory.in_use:
                self._abandon(proxy, "The device was disconnected.")
            else:
                try:
                    await proxy.link.ask(Ping(), Deadline.after(_RESTART_S))
                except PodiumError as error:
                    if error.code is not Code.LINK_LOST:
                        self._abandon(proxy, f"The proxy is gone. {error.message}")
            await asyncio.sleep(_WATCH_S)
        while proxy in self._keepers and await self._put_back(proxy, None):  # noqa: ASYNC110
            await asyncio.sleep(_RETRY_S)

    def _abandon(self, proxy: "Interception", why: str) -> None:
        if proxy.wanted:
            logger.warning("%s has lost its proxy and mocks: %s", proxy.device.id, why)
        proxy.mishaps.append(f"{why} Later traffic is missing, and its mocks are gone.")
        proxy.holders.clear()
        proxy.mocks = []
        self._forget(proxy)

    def _forget(self, proxy: "Interception") -> None:
        if self._open.get(proxy.device.id) is proxy:
            del self._open[proxy.device.id]

    async def _put_back(self, proxy: "Interception", operator: Operator | None) -> list[str]:
        """Until it has worked the proxy lets everything pass, so that the device stays online."""
        udid, deadline, failure = proxy.device.id, Deadline.after(_RESTORE_S), None
        try:
            async with AsyncExitStack() as stack:
                if not proxy.by_hand:
                    if operator is None or operator.device.id != udid:
                        device = await self._directory.get(udid, deadline)
                        turn = device.operate("putting back the proxy", deadline)
                        operator = await stack.enter_async_context(turn)
                    done = await restore(operator, self._host, proxy.loan)
                    failure = (done.not_restored or {}).get("proxy")
        except PodiumError as error:
            failure = error.message
        if not failure or proxy.device not in self._directory.in_use:
            await proxy.link.stop()
        if failure:
            return [f"{udid} may still point at the proxy, and is put back when it can: {failure}"]
        self._keepers.pop(proxy, None)
        return []
