"""What a test sees of any stand-in phone. Everything here may be used from any thread."""

import asyncio
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Generic, Protocol, TypeVar

from podium_actors.sandbox.app.banner import WARNING
from podium_actors.sandbox.app.demo_state import APP_ID
from podium_actors.sandbox.app.faults import Delays
from podium_actors.sandbox.app.handset import Handset
from podium_actors.sandbox.app.text_field import TextField
from podium_actors.sandbox.app.views import Rect
from podium_actors.sandbox.loop import LoopThread


@dataclass(frozen=True, slots=True)
class AppState:
    """The demo app at one moment."""

    running: bool
    screen: str
    fields: dict[str, str]
    focus: str | None
    logged_in: bool
    status: str
    count: int
    checked: frozenset[str]
    plan: str
    deleted: frozenset[int]
    orders: int
    link: str
    scrolled: float


class DeviceState(Protocol):
    """What the devices of every platform hold."""

    delays: Delays
    location: tuple[float, float] | None
    responsive: asyncio.Event

    @property
    def handset(self) -> Handset: ...


DeviceT = TypeVar("DeviceT", bound=DeviceState)


class Phone(ABC, Generic[DeviceT]):
    def __init__(self, phone_id: str, device: DeviceT, loop: LoopThread) -> None:
        self.id = phone_id
        self.device = device
        self.journal = device.handset.journal
        self._handset = device.handset
        self._loop = loop

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    @abstractmethod
    def _leave_capture(self) -> None:
        """Go back to the phone's own size, after a screen from a real device."""

    @property
    def delays(self) -> Delays:
        return self.device.delays

    @delays.setter
    def delays(self, delays: Delays) -> None:
        self.device.delays = delays

    @property
    def location(self) -> tuple[float, float] | None:
        """Latitude, then longitude."""
        return self.device.location

    def hang(self) -> None:
        """Stay listed, but answer nothing. What is sent meanwhile may still run on `resume`."""
        self._loop.call(self.device.responsive.clear)

    def resume(self) -> None:
        self._loop.call(self.device.responsive.set)

    @property
    def app(self) -> AppState:
        return self._loop.call(self._app_state)

    def _app_state(self) -> AppState:
        demo = self._handset.demo
        return AppState(
            running=demo.running,
            screen="dialog" if demo.dialog else demo.screen,
            fields={name: editor.value for name, editor in demo.fields.items()},
            focus=demo.focus,
            logged_in=demo.user is not None,
            status=demo.status,
            count=demo.count,
            checked=frozenset(demo.checked),
            plan=demo.plan,
            deleted=frozenset(demo.deleted),
            orders=demo.orders,
            link=demo.link,
            scrolled=demo.scrolled,
        )

    @property
    def foreground(self) -> str:
        return self._handset.foreground.id

    @property
    def packages(self) -> list[str]:
        """Those that can be launched."""
        return list(self._handset.apps)

    @property
    def keyboard_shown(self) -> bool:
        return self._handset.typist.keyboard_shown

    @property
    def awake(self) -> bool:
        return self._handset.awake

    @property
    def size(self) -> tuple[int, int]:
        """In pixels on Android and points on iOS, as the screen is turned now."""
        return self._handset.size

    @property
    def rotation(self) -> int:
        return self._handset.rotation

    @property
    def clipboard(self) -> str | None:
        return self._handset.typist.clipboard

    @clipboard.setter
    def clipboard(self, text: str | None) -> None:
        self._handset.typist.clipboard = text

    def bounds(self, id_or_label: str) -> Rect:
        """Where the first such view is on the screen now."""
        for window in reversed(self._loop.call(self._handset.windows)):
            for view in window.root.walk():
                if id_or_label in {view.id, view.label}:
                    return view.frame
        raise LookupError(f"{self.id} shows no {id_or_label!r}")

    def show(self, screen: str) -> None:
        """Bring the demo app to the front, on one of its screens."""

        def show() -> None:
            if self._handset.captured:
                self._leave_capture()
            self._handset.demo.show(screen)
            self._handset.launch(self._handset.demo)
            self._handset.show_system_dialog(None)

        self._loop.call(show)

    def show_permission_dialog(self) -> None:
        self._loop.call(self._handset.demo.use_camera)

    def set_field(self, field_id: str, value: str, *, focus: bool = False) -> None:
        """Fill a field of the demo app. Focusing it raises the keyboard."""

        def fill() -> None:
            fields = self._handset.demo.fields
            fields.setdefault(field_id, TextField(secret=field_id == "password")).replace(value)
            self._handset.changed()
            if focus:
                self._handset.typist.focus(field_id)

        self._loop.call(fill)

    @property
    def banner(self) -> str | None:
        return self._handset.demo.banner

    def show_banner(self, label: str = WARNING) -> None:
        """Lay React Native's debug notification over the demo app."""
        self._handset.demo.banner = label
        self._loop.call(self._handset.changed)

    def crash(self) -> None:
        """As the demo app's Crash button does."""
        self._loop.call(partial(self._handset.crash, self._handset.demo))

    def log(self, text: str, level: str = "I", tag: str = "Demo", *, app: str = APP_ID) -> None:
        """As an app does. `level` is Android's letter, and on iOS a dotted tag is a subsystem."""
        speaker = self._handset.apps[app]
        self._loop.call(partial(self._handset.vitals.say, speaker, level, tag, text))

    def chatter(self, rate: float) -> None:
        """The demo app logs `rate` numbered lines a second."""
        self._loop.call(partial(self._handset.vitals.chatter, self._handset.demo, rate))
