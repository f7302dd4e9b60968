"""A stand-in phone as a test sees it. Everything here may be used from any thread."""

from dataclasses import dataclass
from functools import partial

from podium_actors.sandbox.android import captured
from podium_actors.sandbox.android.adbd import serve_wire
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.handset import SYSTEM_UI
from podium_actors.sandbox.app.faults import Delays
from podium_actors.sandbox.app.text_field import TextField
from podium_actors.sandbox.app.views import Rect
from podium_actors.sandbox.loop import HOST, Listener, LoopThread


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


class AndroidPhone:
    def __init__(self, device: Device, loop: LoopThread) -> None:
        self.id = device.serial
        self.device = device
        self.journal = device.journal
        self.faults = device.faults
        self.wire = Listener(partial(serve_wire, device))
        self._handset = device.handset
        self._loop = loop

    def __repr__(self) -> str:
        return f"<AndroidPhone {self.id}>"

    @property
    def delays(self) -> Delays:
        return self.device.delays

    @delays.setter
    def delays(self, delays: Delays) -> None:
        self.device.delays = delays

    @property
    def refuse_ui_server(self) -> bool:
        return self.faults.refuse_ui_server

    @refuse_ui_server.setter
    def refuse_ui_server(self, refuse: bool) -> None:
        self.faults.refuse_ui_server = refuse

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
        """In pixels, as the screen is turned now."""
        return self._handset.size

    @property
    def rotation(self) -> int:
        return self._handset.rotation

    @property
    def location(self) -> tuple[float, float] | None:
        """Latitude, then longitude."""
        return self.device.location

    @property
    def clipboard(self) -> str | None:
        return self._handset.typist.clipboard

    @clipboard.setter
    def clipboard(self, text: str | None) -> None:
        self._handset.typist.clipboard = text

    @property
    def ui_server_running(self) -> bool:
        return any(name.startswith("tcp:") for name in list(self.device.sockets))

    @property
    def open_pipes(self) -> int:
        return len(self.device.pipes)

    def bounds(self, id_or_label: str) -> Rect:
        """Where the first such view is on the screen now."""
        for window in reversed(self._loop.call(self._handset.windows)):
            for view in window.root.walk():
                if id_or_label in {view.id, view.label}:
                    return view.frame
        raise LookupError(f"{self.id} shows no {id_or_label!r}")

    def listen(self) -> str:
        """Open the phone's side of the wire, and give the address for `adb connect`."""
        if not self.wire.port:
            self._loop.run(self.wire.open())
        return f"{HOST}:{self.wire.port}"

    def hang(self) -> None:
        """Stay listed, but answer nothing. What is sent meanwhile may still run on `resume`."""
        self._loop.call(self.device.responsive.clear)

    def resume(self) -> None:
        self._loop.call(self.device.responsive.set)

    def unplug(self) -> None:
        self._loop.call(partial(self.device.set_link, plugged=False))

    def plug(self) -> None:
        self._loop.call(partial(self.device.set_link, plugged=True))

    def set_state(self, state: str) -> None:
        """Any of adb's states, such as `device`, `offline` or `unauthorized`."""
        self._loop.call(partial(self.device.set_link, state=state))

    def kill_ui_server(self) -> None:
        self._loop.run(self.device.kill_all("app_process"))

    def rotate(self, quarter_turns: int) -> None:
        self._loop.call(partial(self.device.lock_rotation, quarter_turns))

    def show(self, screen: str) -> None:
        """Bring the demo app to the front, on one of its screens."""

        def show() -> None:
            if self._handset.captured:
                self._handset.natural_size = self.device.physical_size = self.device.hardware.size
                self.device.apply_rotation()
            self._handset.demo.show(screen)
            self._handset.launch(self._handset.demo)
            self._handset.show_system_dialog(None)

        self._loop.call(show)

    def show_dump(self, xml: str | bytes) -> None:
        self._loop.call(partial(captured.show_dump, self.device, xml))

    def show_anr(self, package: str = SYSTEM_UI) -> None:
        self._loop.call(partial(self._handset.show_anr, package))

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
