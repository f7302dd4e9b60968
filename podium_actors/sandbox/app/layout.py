"""Pages and dialogs, for a screen of any size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from podium_actors.sandbox.app.views import Action, Rect, Role, View

MARGIN = 16
GAP = 8
ROW = 48
BAR = 56


class Button(NamedTuple):
    id: str
    label: str
    action: Action
    enabled: bool = True

    def view(self, frame: Rect, role: Role = "button") -> View:
        return View(role, frame, self.id, self.label, enabled=self.enabled, on_tap=self.action)


class Page:
    """A title, a column that scrolls when it overflows, and optional tabs along the bottom."""

    def __init__(self, area: Rect, scrolled: float) -> None:
        self.area = area
        self.title = ""
        self.tabs: Sequence[Button] = ()
        self.shift = 0.0
        """How far right of its place the column is, while it slides in."""
        self.recycles_rows = True
        self._scrolled = scrolled
        self._height: float = GAP
        self._rows: list[View] = []

    def next_frame(self, height: float = ROW) -> Rect:
        top = self.area.top + BAR + self._height - self._scrolled
        self._height += height + GAP
        left, right = self.area.left + self.shift, self.area.right + self.shift
        return Rect(left + MARGIN, top, right - MARGIN, top + height)

    def add(self, view: View) -> None:
        self._rows.append(view)

    def label(self, id_: str, text: str) -> None:
        self.add(View("label", self.next_frame(28), id_, text))

    def buttons(self, *buttons: Button) -> None:
        frames = self.next_frame().columns(len(buttons), GAP)
        self._rows += [button.view(frame) for button, frame in zip(buttons, frames, strict=True)]

    def toggle(self, role: Role, button: Button, *, checked: bool) -> None:
        view = button.view(self.next_frame(40), role)
        view.checked = checked
        self.add(view)

    def recycle(self, items: Sequence[int], make_row: Callable[[int, Rect], View]) -> None:
        """Rows of which only those near the screen exist."""
        pitch, start = ROW + GAP, self._height
        first = max(0, int((self._scrolled - start) // pitch))
        last = first + int(self.area.height // pitch) + 2
        if not self.recycles_rows:
            first, last = 0, len(items)
        self._height += first * pitch
        for item in items[first:last]:
            self.add(make_row(item, self.next_frame()))
        self._height = start + len(items) * pitch

    def views(self, scroll_to: Callable[[float], None]) -> list[View]:
        left, top, right, bottom = self.area
        viewport = Rect(left, top + BAR, right, bottom - (BAR if self.tabs else 0))
        body = View("group", viewport, "body", children=self._rows)
        furthest = max(0, self._height - viewport.height)
        if furthest or self._scrolled:
            body.role = "scroll"
            body.on_scroll = lambda by: scroll_to(max(0, min(self._scrolled + by, furthest)))
        heading = Rect(left + MARGIN, top, right - MARGIN, top + BAR)
        views = [View("title", heading, "title", self.title), body]
        if self.tabs:
            bar = Rect(left, viewport.bottom, right, bottom)
            frames = bar.columns(len(self.tabs))
            tabs = [tab.view(frame, "tab") for tab, frame in zip(self.tabs, frames, strict=True)]
            views.append(View("group", bar, "tabs", children=tabs))
        return views


@dataclass(frozen=True, slots=True)
class Dialog:
    owner: str
    title: str
    buttons: Sequence[Button]
    message: str = ""
    title_id: str = "dialog_title"
    window_title: str = ""

    def view(self, screen: Rect) -> View:
        width = min(screen.width - 2 * MARGIN, 380)
        height = 2 * MARGIN + 40 * (2 if self.message else 1) + len(self.buttons) * (ROW + GAP)
        left, top = (screen.width - width) / 2, (screen.height - height) / 2
        root = View("group", Rect(left, top, left + width, top + height))

        def below(size: float) -> Rect:
            y = root.children[-1].frame.bottom + GAP if root.children else top + MARGIN
            return Rect(left + MARGIN, y, left + width - MARGIN, y + size)

        root.children.append(View("title", below(32), self.title_id, self.title))
        if self.message:
            root.children.append(View("label", below(32), "dialog_message", self.message))
        for button in self.buttons:
            root.children.append(button.view(below(ROW)))
        return root
