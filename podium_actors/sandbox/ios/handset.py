"""iOS's own windows: the status bar, the keyboard and system alerts. Units are points."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.handset import Handset
from podium_actors.sandbox.app.layout import Button, Dialog
from podium_actors.sandbox.app.views import Rect, View, Window
from podium_actors.sandbox.ios.conditions import Conditions

SPRINGBOARD = "com.apple.springboard"
EDGE = 20
KEYBOARD_HEIGHT = 336
# A key is its label, its identifier and what it presses.
SHIFT, DELETE = ("shift", "shift", ""), ("delete", "delete", "Delete")
LETTERS = [[(key, "", key) for key in row] for row in ("qwertyuiop", "asdfghjkl", "zxcvbnm")]
KEY_ROWS = (
    LETTERS[0],
    LETTERS[1],
    [SHIFT, *LETTERS[2], DELETE],
    [
        ("numbers", "more", ""),
        ("Emoji", "emoji", ""),
        ("space", "space", "Space"),
        ("return", "Return", "Enter"),
    ],
)


class IosHandset(Handset):
    launcher_id = SPRINGBOARD
    settings_id = "com.apple.Preferences"
    keyboard_id = "com.apple.keyboard"
    top_inset = 62
    bottom_inset = 34

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions()

    def system_bars(self, screen: Rect) -> list[Window]:
        bar = View("group", screen._replace(bottom=54))
        battery = Rect(screen.right - 70, 22, screen.right - 26, 42)
        bar.children = [
            View("label", Rect(53, 22, 96, 42), text="9:41"),
            View("icon", battery, description="100% battery power"),
        ]
        return [self.window("bar", SPRINGBOARD, bar)]

    def keyboard_view(self, screen: Rect) -> View:
        frame = screen._replace(top=screen.bottom - min(KEYBOARD_HEIGHT, screen.height / 2))
        unit = frame.height / KEYBOARD_HEIGHT
        suggestions = frame._replace(bottom=frame.top + 45 * unit).columns(3)
        root = View("group", frame)
        root.children = [
            View("icon", cell, description=word, on_tap=partial(self._press, f"{word} "))
            for word, cell in zip(("I", "The", "I'm"), suggestions, strict=True)
        ]
        for index, keys in enumerate(KEY_ROWS):
            top = frame.top + (52 + 54 * index) * unit
            cells = Rect(2, top, frame.right - 2, top + 54 * unit).columns(len(keys))
            root.children += [
                View("key", cell, id_, description=label, on_tap=partial(self._press, key))
                for (label, id_, key), cell in zip(keys, cells, strict=True)
            ]
        return root

    def after_stroke(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        """The two gestures that stand in for a Back key, as in most apps."""
        if self.system_dialog or self.foreground.dialog or self.captured:
            return
        if start[0] <= EDGE and end[0] - start[0] > self.size[0] / 3:
            self.foreground.back()
            self.changed()
        elif start == end and self.typist.keyboard_shown:
            views = [view for window in self.windows() for view in window.root.under(*start)]
            if not any(view.tappable or view.label for view in views):
                self.foreground.focus = None
                self.typist.hide_keyboard()

    def _press(self, key: str) -> None:
        if key:
            self.typist.press_on_screen(key)

    def show_alert(
        self, title: str, message: str, labels: Sequence[str], answer: Callable[[str], object]
    ) -> None:
        def choose(label: str) -> None:
            self.show_system_dialog(None)
            answer(label)

        buttons = [Button("", label, partial(choose, label)) for label in labels]
        self.show_system_dialog(Dialog(SPRINGBOARD, title, buttons, message, title_id=""))

    def ask_permission(self, app: App, what: str, answer: Callable[[bool], None]) -> None:
        self.show_alert(
            f"“{app.name}” would like to {what}.",
            "You can change this later in Settings.",
            ("Don\N{RIGHT SINGLE QUOTATION MARK}t Allow", "Allow"),
            lambda label: answer(label == "Allow"),
        )
