"""Simulators and iPhones as the directory sees them."""

import asyncio
import functools
import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from podium_actors.bridges.xcode import SLOW_LIMIT_S, RefusedError
from podium_actors.devices.capabilities import Driver
from podium_actors.devices.ios.agents import UNNAMED, Agents
from podium_actors.devices.ios.controls import shut_down
from podium_actors.devices.ios.inventory import (
    CACHE_S,
    PHONE,
    SIMULATOR,
    named_info,
    phone_info,
    simulator_info,
)
from podium_actors.devices.ios.toolbox import Toolbox
from podium_actors.devices.sources import (
    Booted,
    Check,
    DeviceGoneError,
    DeviceInfo,
    DeviceLost,
    Progress,
    Unlisted,
)
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle

T = TypeVar("T")

_UUID = re.compile(r"[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}", re.IGNORECASE)
_PHONE_ID = re.compile(r"[0-9A-F]{8}-[0-9A-F]{16}|[0-9A-F]{40}|urn:x-ios.*", re.IGNORECASE)
_BOOT_NEWS_S = 2.0


class IosSource:
    name = "ios"
    platforms: tuple[str, ...] = (SIMULATOR, PHONE)

    def __init__(self, host: Host) -> None:
        self._host = host
        self._toolbox = Toolbox(host)
        self._xcode, self._inventory = self._toolbox.xcode, self._toolbox.inventory
        self._agents = Agents(host.settings)
        self._unknown_to_xcode: set[str] = set()

    def recognises(self, udid: str) -> bool:
        return bool(_UUID.fullmatch(udid) or _PHONE_ID.fullmatch(udid) or self._agents.url_of(udid))

    async def survey(self) -> list[DeviceInfo | Unlisted]:
        simulators, phones = await asyncio.gather(
            _outcome(self._simulators), _outcome(self._phones)
        )
        infos = [i for found in (simulators, phones) if isinstance(found, list) for i in found]
        infos = [i for i in infos if i.platform == PHONE or i.extras["isAvailable"]]
        reached = {self._agents.url_of(info.udid) for info in infos}
        named = [*self._agents.named]
        spare_phone = any(
            i.platform == PHONE and not i.remedy and not self._agents.url_of(i.udid) for i in infos
        )
        if self._agents.has_unnamed and not (spare_phone and self._agents.unnamed_id == UNNAMED):
            named.append(self._agents.unnamed_id)
        infos += [_named(u) for u in named if self._agents.url_of(u) not in reached]
        outcomes = {"simctl": simulators, "devicectl": phones}
        gaps = [Unlisted(tool, e) for tool, e in outcomes.items() if isinstance(e, PodiumError)]
        if len(gaps) == 2 and gaps[0].error.code is gaps[1].error.code is Code.TOOLCHAIN_MISSING:
            if not infos:
                raise gaps[0].error
            gaps = [Unlisted("xcode", gaps[0].error)]
        return [*infos, *gaps]

    async def find(self, udid: str) -> DeviceInfo | None:
        if not self.recognises(udid):
            return None
        if udid.lower() == UNNAMED:
            udid = self._agents.unnamed_id
            if udid == UNNAMED or udid in self._unknown_to_xcode:
                self._unknown_to_xcode.add(udid)
                return _named(udid)
        found = await _outcome(partial(self._listed, udid))
        if not isinstance(found, PodiumError) and (found is None or found.remedy):
            found = await _outcome(partial(self._listed, udid), 0)  # it may have come a moment ago
        listed = found if isinstance(found, DeviceInfo) else None
        if listed and listed.platform == SIMULATOR:
            return listed
        if self._agents.has_unnamed and (listed or _PHONE_ID.fullmatch(udid)):
            await self._offer_the_url(listed.udid if listed else udid, listed=bool(listed))
        if self._agents.url_of(listed.udid if listed else udid) and (not listed or listed.remedy):
            info = _named(listed.udid if listed else self._agents.spelled(udid))
            self._unknown_to_xcode.add(info.udid)
            return info
        if isinstance(found, PodiumError):
            raise found
        return listed

    async def boot(self, info: DeviceInfo, progress: Progress) -> Booted:
        if info.remedy and not info.bootable:
            raise PodiumError(Code.DEVICE_UNAVAILABLE, f"{info.udid} is {info.state}.", info.remedy)
        if info.platform == PHONE or info.udid in self._unknown_to_xcode:
            return Booted(info.udid, already=True)
        booting = asyncio.create_task(self._boot(info.udid))
        try:
            while not (await asyncio.wait([booting], timeout=_BOOT_NEWS_S))[0]:
                progress(f"{info.name} is booting")
            return Booted(info.udid, already=booting.result())
        finally:
            booting.cancel()
            self._inventory.simulators.forget()

    async def show(self, udid: str) -> None:
        if await self.erasable(udid):
            await self._xcode.show_simulator(udid)

    async def erasable(self, udid: str) -> bool:
        return any(simulator.udid == udid for simulator in await self._simulators(CACHE_S))

    async def erase(self, udid: str) -> None:
        await shut_down(self._xcode, udid)  # it may be booting
        await self._xcode.simctl("erase", udid, timeout=SLOW_LIMIT_S)
        self._inventory.simulators.forget()

    def build_driver(self, info: DeviceInfo, parent: Handle) -> Driver:
        udid = info.udid
        presence, url = functools.partial(self._confirm_presence, udid), self._agents.url_of(udid)
        listed = udid not in self._unknown_to_xcode
        return self._toolbox.driver(info, parent, presence, url, listed=listed)

    async def checks(self) -> list[Check]:
        programs = await self._toolbox.checks()
        simulators, phones = await asyncio.gather(
            _outcome(self._simulators), _outcome(self._phones)
        )
        return [_check_of("xcrun", simulators), _check_of("devicectl", phones), *programs]

    async def _offer_the_url(self, udid: str, *, listed: bool) -> None:
        if self._agents.url_of(udid):
            return
        phones = await _outcome(self._phones)
        if isinstance(phones, PodiumError):
            if phones.code is not Code.TOOLCHAIN_MISSING:
                raise phones  # a list that failed this time may hold the URL's real phone
            phones = []
        # If Xcode lists a phone, the URL is for that one, and an unlisted id is a mistake.
        if listed or not any(phone.remedy is None for phone in phones):
            self._agents.claim(udid, phones)
            if UNNAMED in self._unknown_to_xcode:  # one phone must not have two turns
                self._host.events.publish(DeviceLost(UNNAMED))

    async def _boot(self, udid: str) -> bool:
        """Whether it was running already."""
        already = False
        try:
            await self._xcode.simctl("boot", udid, timeout=SLOW_LIMIT_S)
        except RefusedError as error:
            if not (already := error.mentions("current state: Boot")):
                raise
        await self._xcode.simctl("bootstatus", udid, "-b", timeout=SLOW_LIMIT_S)
        return already

    async def _simulators(self, max_age_s: float) -> list[DeviceInfo]:
        return [simulator_info(s) for s in await self._inventory.simulators.get(max_age_s)]

    async def _phones(self, max_age_s: float) -> list[DeviceInfo]:
        phones = await self._inventory.phones.get(max_age_s)
        for phone in phones:
            self._agents.also_known_as(phone.identifier, phone.udid)
        return [phone_info(phone) for phone in phones]

    async def _listed(self, udid: str, max_age_s: float) -> DeviceInfo | None:
        """The lists decide, because a phone's second id looks like a simulator's."""
        wanted, failure = udid.upper(), None
        if not _PHONE_ID.fullmatch(udid):
            try:
                for simulator in await self._inventory.simulators.get(max_age_s):
                    if simulator.udid.upper() == wanted:
                        return simulator_info(simulator)
            except PodiumError as error:
                failure = error
        try:
            for phone in await self._inventory.phones.get(max_age_s):
                if wanted in (phone.udid.upper(), phone.identifier.upper()):
                    self._agents.also_known_as(phone.identifier, phone.udid)
                    return phone_info(phone)
        except PodiumError:
            if _PHONE_ID.fullmatch(udid):
                raise
        if failure:
            raise failure
        return None

    async def _confirm_presence(self, udid: str) -> None:
        if udid in self._unknown_to_xcode:
            return
        found: DeviceInfo | None
        try:
            found = await self._listed(udid, 0)
        except PodiumError:
            return  # a listing that fails says nothing about the device
        if found and not found.remedy:
            return
        # Later, so that this call is answered with the cause before its device is retired.
        asyncio.get_running_loop().call_soon(self._host.events.publish, DeviceLost(udid))
        raise DeviceGoneError(
            Code.DEVICE_UNAVAILABLE,
            f"{udid} is {found.state if found else 'gone'}.",
            found.remedy if found and found.remedy else "Reconnect it, or see device_list.",
        )


def _named(udid: str) -> DeviceInfo:
    return named_info(udid, SIMULATOR if _UUID.fullmatch(udid) else PHONE)


def _check_of(name: str, listed: list[DeviceInfo] | PodiumError) -> Check:
    if isinstance(listed, PodiumError):
        return Check(name, ok=False, fix=f"{listed.message} {listed.remediation}")
    return Check(name, ok=True)


async def _outcome(
    listing: Callable[[float], Awaitable[T]], max_age_s: float = CACHE_S
) -> T | PodiumError:
    try:
        return await listing(max_age_s)
    except PodiumError as error:
        return error
