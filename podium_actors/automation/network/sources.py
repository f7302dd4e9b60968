"""The sources of a device's traffic, behind one call."""

from typing import TYPE_CHECKING

from podium_actors.automation.network.archive_feeds import HarFeed, ProxymanFeed
from podium_actors.automation.network.debugger_feeds import MetroFeed, PageFeed
from podium_actors.automation.network.feed import Feed, Heard, Server, TrafficWish
from podium_actors.automation.network.forms import TrafficKind
from podium_actors.devices.device import Operator
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.formats.traffic.urls import may_be_among

if TYPE_CHECKING:
    from podium_actors.automation.network.interception import Interception

__all__ = ["Feed", "TrafficWish", "start_traffic"]


class ProxyFeed(Feed):
    _proxy: "Interception"

    async def start(self, operator: Operator) -> None:
        self._proxy = await self._server.network.hold(operator, self)
        self._earlier_mishaps = len(self._proxy.mishaps)
        self._proxy.listeners.append(self._tell)
        self.notes += self._proxy.notes

    @property
    def gaps(self) -> list[str]:
        return [*super().gaps, *(self._losses() if self._tell in self._proxy.listeners else ())]

    @property
    def pending(self) -> list[Exchange]:
        return [each for each in self._proxy.in_flight.values() if self._wants(each.url)]

    def _losses(self) -> list[str]:
        mishaps = dict.fromkeys(self._proxy.mishaps[self._earlier_mishaps :])
        hosts = [host for host in self._proxy.distrusting if may_be_among(host, self._wish.domains)]
        return [*mishaps, *self._server.network.distrust(self._proxy, hosts)]

    async def _close(self, operator: Operator | None) -> list[str]:
        for loss in self._losses():
            self._missed(loss)
        self._proxy.listeners.remove(self._tell)
        return await self._server.network.release(self._proxy, self, operator)


_FEEDS: dict[TrafficKind, type[Feed]] = {
    "proxy": ProxyFeed,
    "page": PageFeed,
    "metro": MetroFeed,
    "har": HarFeed,
    "proxyman": ProxymanFeed,
    "none": Feed,
}


async def start_traffic(
    operator: Operator, server: Server, wish: TrafficWish, heard: Heard
) -> Feed:
    """Exchanges come whole and unredacted, with this machine's times. The caller must `stop`."""
    feed = _FEEDS[wish.kind](server, wish, heard)
    await feed.start(operator)
    server.network.sessions[wish.session_id] = operator.device.id, wish.kind
    return feed
