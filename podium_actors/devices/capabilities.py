"""The small protocols of which a backend implements those that it can."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

import msgspec

from podium_actors.devices.backends import Backend, Backends
from podium_actors.devices.controls import Controls
from podium_actors.devices.diagnostics import Logging, Sampling
from podium_actors.devices.pages import PageHosting
from podium_actors.formats.crash import Crash
from podium_actors.formats.media.images import Picture
from podium_actors.runtime.supervision import Handle
from podium_actors.ui.audit.accessibility import AuditType, Issue
from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.screen import Element, Screen

Key = Literal[
    "enter", "home", "lock", "backspace", "volume up", "volume down", "back", "power", "tab"
]


class Orientation(StrEnum):
    """In quarter turns, anticlockwise from upright."""

    PORTRAIT = "PORTRAIT"
    LANDSCAPE_LEFT = "LANDSCAPE_LEFT"
    UPSIDE_DOWN = "UPSIDE_DOWN"
    LANDSCAPE_RIGHT = "LANDSCAPE_RIGHT"


class Metrics(msgspec.Struct, frozen=True, kw_only=True):
    """The screen as it is turned now."""

    width: int  # in tap space
    height: int
    pixels_per_unit: float = 1.0
    units_per_dp: float = 1.0
    orientation: Orientation | None = None
    status_bar: int = 0  # its height, where the backend tells

    @property
    def bounds(self) -> Rect:
        return Rect(0, 0, self.width, self.height)

    @property
    def pixels(self) -> tuple[int, int]:
        return round(self.width * self.pixels_per_unit), round(self.height * self.pixels_per_unit)


class App(msgspec.Struct, frozen=True):
    bundle_id: str
    name: str
    type: str  # User or System


class AppState(msgspec.Struct, frozen=True):
    installed: bool
    running: bool


class ScreenReading(Backend, Protocol):
    async def read_screen(self) -> Screen: ...


class ScreenNaming(Backend, Protocol):
    async def screen_name(self) -> str:
        """For a platform whose tree does not tell."""


class ToastReading(Backend, Protocol):
    async def take_toast(self) -> str | None:
        """The latest since this was last asked, for a platform whose tree does not show them."""


class Measuring(Backend, Protocol):
    async def metrics(self) -> Metrics: ...


class Photographing(Backend, Protocol):
    async def screenshot(self) -> Picture: ...


class Auditing(Backend, Protocol):
    async def audit(self, types: Collection[AuditType]) -> list[Issue]:
        """The platform's own accessibility audit of the app in front."""


class Touching(Backend, Protocol):
    async def tap(self, point: Point) -> None: ...
    async def double_tap(self, point: Point) -> None: ...
    async def long_press(self, point: Point, ms: int) -> None: ...
    async def swipe(self, start: Point, end: Point, ms: int) -> None: ...


class KeyPressing(Backend, Protocol):
    async def press(self, key: Key) -> None: ...


class KeyboardHiding(Backend, Protocol):
    async def hide_keyboard(self) -> None:
        """Does nothing where there is none, and returns once it is gone."""


class Typing(Backend, Protocol):
    async def type_text(self, text: str, replacing: Element | None) -> None:
        """At the caret of the focused field, after emptying it if `replacing` names it."""

    async def finish_typing(self) -> None:
        """Gives back what typing borrowed, once the field has been read back."""


class AppManaging(Backend, Protocol):
    """What returns text returns the tool's own words, for the result's `stdout`."""

    async def install(self, path: Path) -> str: ...
    async def uninstall(self, bundle_id: str) -> str: ...
    async def launch(self, bundle_id: str) -> str: ...
    async def terminate(self, bundle_id: str) -> str: ...
    async def open_url(self, url: str) -> str: ...
    async def list_apps(self) -> list[App]: ...
    async def app_state(self, bundle_id: str) -> AppState: ...


class Rotating(Backend, Protocol):
    async def rotate(self, orientation: Orientation) -> None: ...


class Locating(Backend, Protocol):
    async def set_location(self, latitude: float, longitude: float) -> str: ...


class Introducing(Backend, Protocol):
    async def own_name(self) -> str:
        """What a React Native app on it calls it, where that is not its name in the list."""


class HostReaching(Backend, Protocol):
    async def reach_host(self, port: int) -> None:
        """Makes that port of the device's loopback lead to the same one of this machine's."""

    async def host_route(self, port: int) -> str | None:
        """Where that port leads now, for `put_back_route`."""

    async def put_back_route(self, port: int, route: str | None) -> None: ...


class Take(Protocol):
    """One recording under way."""

    pid: int  # of the recorder, on the host or on the device

    async def ended(self) -> None:
        """Returns if the recorder stops by itself."""

    async def finish(self) -> None:
        """Stops the recorder gently, and returns once its whole file is at the path."""

    async def abandon(self) -> None:
        """Ends whatever is left of it, without waiting for a file. Safe after `finish`."""


class Recording(Backend, Protocol):
    async def start_recording(self, path: Path) -> Take:
        """Returns once frames are being recorded. `path` is a draft, ending in .mp4."""


@runtime_checkable
class TakeInParts(Take, Protocol):
    """A take whose recorder has a time limit, and so may need more than one file."""

    later_parts: list[Path]  # drafts, in order, once `finish` has returned


class CrashRecord(msgspec.Struct, frozen=True, kw_only=True):
    id: str  # a bare file name, the same from one listing to the next
    source: str
    process: str
    date: datetime
    age_s: float  # by the clock that gave the date, which may not be ours
    size: int
    crash: Crash
    path: Path | None = None


class CrashRecords(msgspec.Struct, frozen=True):
    records: list[CrashRecord]
    gaps: list[str]  # what could not be looked at


class CrashReporting(Backend, Protocol):
    async def crashes(self) -> CrashRecords: ...


@dataclass(frozen=True, kw_only=True)
class Driver:
    screen: Backends[ScreenReading]
    display: Backends[Measuring]
    camera: Backends[Photographing]
    touch: Backends[Touching]
    keys: Backends[KeyPressing]
    keyboard: Backends[KeyboardHiding]
    typing: Backends[Typing]
    apps: Backends[AppManaging]
    rotation: Backends[Rotating]
    location: Backends[Locating]
    naming: Backends[ScreenNaming] = field(default_factory=Backends)
    toasts: Backends[ToastReading] = field(default_factory=Backends)
    recording: Backends[Recording] = field(default_factory=Backends)
    crashes: Backends[CrashReporting] = field(
        default_factory=lambda: Backends(
            lacking="Copy its reports to ~/Library/Logs/DiagnosticReports (in Xcode: Devices and "
            "Simulators, Open Recent Logs), then call crash_list with no udid."
        )
    )
    auditing: Backends[Auditing] = field(default_factory=Backends)
    pages: Backends[PageHosting] = field(default_factory=Backends)
    logs: Backends[Logging] = field(default_factory=Backends)
    sampling: Backends[Sampling] = field(
        default_factory=lambda: Backends(lacking="Use an Android device or an iOS simulator.")
    )
    controls: Controls = field(default_factory=Controls)
    introduction: Backends[Introducing] = field(default_factory=Backends)
    host_ports: Backends[HostReaching] = field(default_factory=Backends)
    taps_in_pixels: bool = True
    unity_platform: str = "WebGLPlayer"  # as a game on it introduces itself to AltTester
    layout_unit: str = "dp"
    smallest_target: int = 48  # in that unit, by the platform's guidelines
    takes_maestro: bool = True  # as its last backend
    ui_links: tuple[Handle, ...] = ()  # suspended while Maestro needs the device to itself
