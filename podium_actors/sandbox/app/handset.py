"""A phone's screen: its apps and windows. A platform adds its own bars and system dialogs."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from typing import ClassVar

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.built_in import Launcher, Settings
from podium_actors.sandbox.app.demo import DemoApp
from podium_actors.sandbox.app.demo_state import ChatRoom
from podium_actors.sandbox.app.faults import Faults
from podium_actors.sandbox.app.journal import Journal
from podium_actors.sandbox.app.keyboard import keyboard
from podium_actors.sandbox.app.layout import Dialog
from podium_actors.sandbox.app.typist import Typist
from podium_actors.sandbox.app.views import Layer, Rect, View, Window
from podium_actors.sandbox.app.vitals import Vitals

TOAST_SECONDS = 2


class Handset(ABC):
    """Sizes are in the device's own units, `scale` of which make a density-independent one.

    Whatever changes the screen calls `changed`; until then the same windows are handed out.
    """

    launcher_id: ClassVar[str]
    settings_id: ClassVar[str]
    keyboard_id: ClassVar[str]
    top_inset: ClassVar[float]
    bottom_inset: ClassVar[float]

    def __init__(self, name: str, size: tuple[int, int], scale: float, chat: ChatRoom) -> None:
        self.name = name
        self.natural_size = size
        self.scale = scale
        self.rotation = 0
        """Quarter turns."""
        self.awake = True
        self.journal = Journal()
        self.faults = Faults()
        self.vitals = Vitals()
        self.typist = Typist(self)
        self.system_dialog: Dialog | None = None
        self.captured: list[Window] = []
        """Windows from a real device, shown in place of everything else."""
        self.last_toast: str | None = None
        self.crash_watchers: list[Callable[[App], object]] = []
        self.apps: dict[str, App] = {}
        self.launcher = Launcher(self, self.launcher_id, "Launcher", built_in=True)
        self.demo = DemoApp(self, chat)
        settings = Settings(self, self.settings_id, "Settings", built_in=True)
        self.apps.update({app.id: app for app in (self.launcher, self.demo, settings)})
        self.foreground: App = self.launcher
        self._toast_until = 0.0
        self._windows: list[Window] | None = None
        self._moment: Hashable = None
        self._furniture: dict[object, tuple[Window, list[Window]]] = {}
        self.launch(self.launcher)
        self.launch(self.demo)

    @abstractmethod
    def system_bars(self, screen: Rect) -> list[Window]:
        """The windows that are always on top, made with `window`."""

    @abstractmethod
    def ask_permission(self, app: App, what: str, answer: Callable[[bool], None]) -> None: ...

    @property
    def size(self) -> tuple[int, int]:
        width, height = self.natural_size
        return (height, width) if self.rotation % 2 else (width, height)

    @property
    def visible_toast(self) -> str | None:
        return self.last_toast if time.monotonic() < self._toast_until else None

    def changed(self) -> None:
        self._windows = None

    def windows(self) -> list[Window]:
        """From the back to the front."""
        moment = self.foreground.moment()
        if self._windows is None or moment != self._moment:
            self._windows, self._moment = self._compose(), moment
        return self._windows

    def active_window(self) -> Window | None:
        focusable = [w for w in self.windows() if w.layer not in {"keyboard", "bar"}]
        return focusable[-1] if focusable else None

    def window(self, layer: Layer, owner: str, root: View, title: str = "") -> Window:
        return Window(layer, owner, root.scale(self.scale), title)

    def _compose(self) -> list[Window]:
        if not self.awake:
            return []
        screen = self._screen()
        keys, bars = self._keyboard_and_bars()
        app, windows = self.foreground, list(self.captured)
        if not self.captured:
            safe_area = screen._replace(
                top=self.top_inset, bottom=screen.bottom - self.bottom_inset
            )
            windows.append(self.window("app", app.id, app.view(screen, safe_area)))
            if app.dialog:
                windows.append(self.window("dialog", app.id, app.dialog.view(screen)))
            if self.typist.keyboard_shown:
                windows.append(keys)
        if dialog := self.system_dialog:
            root = dialog.view(screen)
            windows.append(self.window("system_dialog", dialog.owner, root, dialog.window_title))
        return windows if self.captured else windows + bars

    def _screen(self) -> Rect:
        width, height = self.size
        return Rect(0, 0, width / self.scale, height / self.scale)

    def keyboard_view(self, screen: Rect) -> View:
        return keyboard(screen, self.bottom_inset, self.typist.press_on_screen)

    def keyboard_window(self) -> Window:
        """The keyboard, whether or not it is shown."""
        return self._keyboard_and_bars()[0]

    def _keyboard_and_bars(self) -> tuple[Window, list[Window]]:
        screen = self._screen()
        if (key := (screen, self.scale)) not in self._furniture:
            window = self.window("keyboard", self.keyboard_id, self.keyboard_view(screen))
            self._furniture = {key: (window, self.system_bars(screen))}
        return self._furniture[key]

    def rotate(self, quarter_turns: int) -> None:
        self.rotation = quarter_turns % 4
        self.foreground.scrolled = 0
        self.changed()

    def set_awake(self, *, awake: bool) -> None:
        self.awake = awake
        self.changed()

    def show_system_dialog(self, dialog: Dialog | None) -> None:
        self.system_dialog = dialog
        self.typist.hide_keyboard()

    def launch(self, app: App) -> None:
        if not app.running:
            app.running = True
            app.starts += 1
            self.vitals.started(app)
        self.foreground, self.captured = app, []
        self.typist.hide_keyboard()

    def go_home(self) -> None:
        self.launch(self.launcher)

    def go_back(self) -> None:
        if self.system_dialog or self.captured:
            return
        if self.typist.keyboard_shown:
            self.typist.hide_keyboard()
        elif not self.foreground.back():
            self.go_home()
        self.changed()

    def stop(self, app: App) -> None:
        app.running = False
        app.reset()
        if app is self.foreground:
            self.go_home()

    def crash(self, app: App) -> None:
        self.journal.crashes.add(app.id)
        for watcher in self.crash_watchers:
            watcher(app)
        self.stop(app)

    def toast(self, text: str) -> None:
        self.journal.toasts.add(text)
        self.last_toast, self._toast_until = text, time.monotonic() + TOAST_SECONDS

    def install(self, app_id: str) -> None:
        if app := self.apps.get(app_id):
            self.stop(app)
        elif app_id == self.demo.id:
            self.apps[app_id] = self.demo
        else:
            self.apps[app_id] = App(self, app_id, app_id.rpartition(".")[2].title())
        self.changed()

    def uninstall(self, app: App) -> None:
        self.stop(app)
        app.clear_data()
        del self.apps[app.id]
        self.changed()
