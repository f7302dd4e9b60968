"""Where devices come from: one source for each toolchain."""

from collections.abc import Callable, Sequence
from typing import Protocol

import msgspec

from podium_actors.devices.capabilities import Driver
from podium_actors.errors import PodiumError, UndeliveredError
from podium_actors.runtime.events import Event
from podium_actors.runtime.supervision import Handle

Progress = Callable[[str], None]


class DeviceInfo(msgspec.Struct, frozen=True, kw_only=True):
    udid: str
    platform: str
    name: str
    state: str  # in its toolchain's own words
    remedy: str | None = None  # what would make it usable, if it is not
    bootable: bool = False  # a virtual device that is not running
    extras: dict[str, object] = {}  # what its platform adds to `device_list`


class Unlisted(msgspec.Struct, frozen=True):
    """One of a source's tools failed, so its devices are missing from the rest."""

    tool: str
    error: PodiumError


class DeviceGoneError(UndeliveredError):
    """The device itself is off or out of reach, so no other backend is worth trying."""


class DeviceLost(Event, frozen=True):
    """It was unplugged, rebooted or shut down."""

    udid: str


class Booted(msgspec.Struct, frozen=True):
    udid: str
    already: bool


class Check(msgspec.Struct, frozen=True):
    """One piece of a toolchain, for the doctor."""

    name: str
    ok: bool
    fix: str = ""
    backend: str = ""  # the way of making gestures that this piece provides


class Source(Protocol):
    name: str
    platforms: tuple[str, ...]

    def recognises(self, udid: str) -> bool:
        """Whether an id looks like one of its own. It only decides whose failure to report."""

    async def survey(self) -> Sequence[DeviceInfo | Unlisted]: ...

    async def find(self, udid: str) -> DeviceInfo | None: ...

    async def boot(self, info: DeviceInfo, progress: Progress) -> Booted:
        """Returns once the device is usable."""

    def build_driver(self, info: DeviceInfo, parent: Handle) -> Driver:
        """Its links become children of `parent`."""

    async def checks(self) -> list[Check]: ...
