"""What every app on a stand-in phone has in common."""

from collections.abc import Callable, Hashable
from typing import Protocol

from podium_actors.sandbox.app.banner import banner
from podium_actors.sandbox.app.layout import Button, Dialog, Page
from podium_actors.sandbox.app.text_field import TextField
from podium_actors.sandbox.app.views import Rect, View


class System(Protocol):
    """What an app can ask of its phone."""

    name: str
    apps: dict[str, "App"]

    def launch(self, app: "App") -> None: ...
    def toast(self, text: str) -> None: ...
    def crash(self, app: "App") -> None: ...
    def ask_permission(self, app: "App", what: str, answer: Callable[[bool], None]) -> None: ...


class App:
    """On its own, an app that only shows its name."""

    def __init__(self, system: System, id_: str, name: str, *, built_in: bool = False) -> None:
        self.system = system
        self.id = id_
        self.name = name
        self.built_in = built_in
        self.running = False
        self.starts = 0
        self.recycles_rows = True
        self.clear_data()

    def clear_data(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget what lives only as long as the process."""
        self.history = ["main"]
        self.fields: dict[str, TextField] = {}
        self.focus: str | None = None
        self.dialog: Dialog | None = None
        self.scrolled = 0.0
        self.banner: str | None = None

    @property
    def screen(self) -> str:
        return self.history[-1]

    def go(self, screen: str) -> None:
        if screen in self.history:
            del self.history[self.history.index(screen) :]
        self.history.append(screen)
        self.focus, self.dialog, self.scrolled = None, None, 0

    def back(self) -> bool:
        """Whether there was anywhere to go back to."""
        if self.dialog:
            self.dialog = None
        elif len(self.history) > 1:
            self.go(self.history[-2])
        else:
            return False
        return True

    def moment(self) -> Hashable:
        """A value that changes whenever the screen changes with no input."""
        return None

    def rests_in(self) -> float:
        """Seconds until the screen stops moving."""
        return 0

    def submit(self) -> None:
        """The Enter key was pressed in the focused field."""

    def typed(self, text: str) -> None:
        """Text came while no native field had the focus."""

    def edited(self, edit: str) -> None:
        """The same, for an editing key."""

    def handles(self, url: str) -> bool:  # noqa: ARG002 - for the apps that take links
        return False

    def open(self, url: str) -> None:
        """Show a link that `handles` accepted."""

    def compose(self, page: Page) -> None:
        page.title = self.name

    def value(self, field: str) -> str:
        return self.fields[field].value if field in self.fields else ""

    def text_field(self, page: Page, id_: str, hint: str, *, secret: bool = False) -> None:
        editor = self.fields.setdefault(id_, TextField(secret))
        frame, focused = page.next_frame(), self.focus == id_
        page.add(View("field", frame, id_, editor.shown, hint=hint, focused=focused, editor=editor))

    def view(self, screen: Rect, safe_area: Rect) -> View:
        page = Page(safe_area, self.scrolled)
        page.recycles_rows = self.recycles_rows
        self.compose(page)
        content = View("group", safe_area, "content", children=page.views(self._scroll_to))
        root = View("group", screen, children=[content])
        if self.banner:
            root.children.append(banner(safe_area, self.banner, self._expand, self._dismiss))
        return root

    def _expand(self) -> None:
        """A tap on the banner that misses its dismiss button opens the whole warning."""
        buttons = (Button("", "Dismiss", self._dismiss), Button("", "Minimize", self.back))
        self.dialog = Dialog(self.id, "Console Warning", buttons, self.banner or "")

    def _dismiss(self) -> None:
        self.banner = self.dialog = None

    def _scroll_to(self, offset: float) -> None:
        self.scrolled = offset
