"""Which simulators and phones there are. Listing takes a process, so answers are shared."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

from podium_actors.bridges.xcode import BOOT_IT, RefusedError, Xcode
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import PodiumError
from podium_actors.formats.apple.devicectl import Phone, parse_phones
from podium_actors.formats.apple.simctl import Simulator, parse_simulators
from podium_actors.runtime.deadline import now
from podium_actors.runtime.threads import offload

T = TypeVar("T")

SIMULATOR, PHONE = "ios-sim", "ios-real"
CACHE_S = 3.0
_LIST_LIMIT_S = 15.0  # within the directory's, so that one tool that hangs hides no other


class Listing(Generic[T]):
    """One run at a time, whose answer serves everyone who asks during it and a while after."""

    def __init__(self, fetch: Callable[[], Awaitable[list[T]]]) -> None:
        self._fetch = fetch
        self._run: asyncio.Task[list[T] | PodiumError] | None = None
        self._ended_at = -math.inf

    async def get(self, max_age_s: float = CACHE_S) -> list[T]:
        if self._run is None or (self._run.done() and now() - self._ended_at >= max_age_s):
            self._run = asyncio.create_task(self._outcome())
        # One asker that gives up must not cancel it for the others.
        outcome = await asyncio.shield(self._run)
        if isinstance(outcome, PodiumError):
            raise PodiumError.like(outcome)
        return outcome

    def forget(self) -> None:
        self._run = None

    async def _outcome(self) -> list[T] | PodiumError:
        self._ended_at = -math.inf
        try:
            listed = await self._fetch()
        except PodiumError as error:
            return error
        self._ended_at = now()
        return listed


class Inventory:
    def __init__(self, xcode: Xcode) -> None:
        self._xcode = xcode
        self.simulators = Listing(self._list_simulators)
        self.phones = Listing(self._list_phones)

    async def _list_simulators(self) -> list[Simulator]:
        output = await self._xcode.simctl("list", "devices", "-j", timeout=_LIST_LIMIT_S)
        try:
            return await offload(lambda: parse_simulators(output))
        except ValueError as error:
            raise RefusedError("simctl list", f"its answer is not a list ({error})") from None

    async def _list_phones(self) -> list[Phone]:
        return parse_phones(await self._xcode.devicectl("list devices", timeout=_LIST_LIMIT_S))


def simulator_info(simulator: Simulator) -> DeviceInfo:
    remedy = None
    if not simulator.available:
        remedy = f"Install {simulator.os} in Xcode (Settings > Components), or use another one."
    elif simulator.state != "Booted":
        remedy = BOOT_IT
    extras: dict[str, object] = {
        "runtime": simulator.runtime,
        "isAvailable": simulator.available,
        "deviceTypeIdentifier": simulator.device_type_identifier,
    }
    if simulator.last_booted_at:
        extras["lastBootedAt"] = simulator.last_booted_at
    return DeviceInfo(
        udid=simulator.udid,
        platform=SIMULATOR,
        name=simulator.name,
        state=simulator.state,
        remedy=remedy,
        bootable=remedy == BOOT_IT,
        extras=extras,
    )


def phone_info(phone: Phone) -> DeviceInfo:
    state, remedy = "connected", None
    if phone.pairing == "unsupported":
        state = "unsupported"
        remedy = "devicectl needs iOS 17. Run WebDriverAgent yourself and set PODIUM_WDA_URLS."
    elif phone.pairing not in ("paired", ""):
        state, remedy = "unpaired", "Connect it by cable, unlock it, and tap Trust."
    elif phone.connection == "unavailable":
        state, remedy = "unavailable", "Connect it by cable, and unlock it."
    elif phone.developer_mode == "disabled":
        state = "not in Developer Mode"
        remedy = "On the phone, turn on Settings > Privacy & Security > Developer Mode."
    return DeviceInfo(
        udid=phone.udid,
        platform=PHONE,
        name=phone.name,
        state=state,
        remedy=remedy,
        extras={
            "runtime": f"iOS {phone.os_version}".strip(),
            "isAvailable": remedy is None,
            "deviceTypeIdentifier": phone.model,
            "transport": "network" if phone.transport == "localNetwork" else "usb",
        },
    )


def named_info(udid: str, platform: str) -> DeviceInfo:
    """A device that Xcode does not list, known only by the URL of its WebDriverAgent."""
    return DeviceInfo(
        udid=udid,
        platform=platform,
        name="WebDriverAgent",
        state="configured",
        extras={"runtime": "iOS", "isAvailable": True, "deviceTypeIdentifier": ""},
    )
