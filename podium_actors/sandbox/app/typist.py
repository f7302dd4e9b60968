"""Typing into the focused field, by any route, and the clipboard."""

from typing import Literal, Protocol

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.faults import Faults
from podium_actors.sandbox.app.journal import Journal, Typed
from podium_actors.sandbox.app.text_field import TextField
from podium_actors.sandbox.app.views import Window

Edit = Literal[
    "erase_back", "erase_forward", "start", "end", "left", "right", "select_all", "copy", "cut",
    "submit", "next_field",
]  # fmt: skip


class Surface(Protocol):
    foreground: App
    journal: Journal
    faults: Faults

    def changed(self) -> None: ...
    def active_window(self) -> Window | None: ...


class Typist:
    def __init__(self, surface: Surface) -> None:
        self.clipboard: str | None = None
        self._surface = surface
        self._keyboard_wanted = False
        self._characters_sent = 0

    @property
    def keyboard_shown(self) -> bool:
        return self._keyboard_wanted and self._surface.foreground.focus is not None

    def focus(self, field_id: str) -> None:
        self._surface.foreground.focus = field_id
        self._keyboard_wanted = True
        self._surface.changed()

    def hide_keyboard(self) -> None:
        self._keyboard_wanted = False
        self._surface.changed()

    def _fields(self) -> dict[str, TextField]:
        window = self._surface.active_window()
        return {v.id: v.editor for v in window.root.walk() if v.editor} if window else {}

    def _focused(self) -> TextField | None:
        return self._fields().get(self._surface.foreground.focus or "")

    def type(self, text: str, route: str) -> None:
        editor = self._focused()
        field_id = self._surface.foreground.focus if editor else None
        self._surface.journal.typed.add(Typed(text, field_id or "", route))
        if editor:
            editor.insert("".join(character for character in text if self._keeps_next()))
            self._surface.changed()
        else:
            self._surface.foreground.typed(text)

    def _keeps_next(self) -> bool:
        if not (every := self._surface.faults.drop_every):
            return True
        self._characters_sent += 1
        return self._characters_sent % every != 0

    def copy(self, text: str) -> None:
        if not self._surface.faults.broken_clipboard:
            self.clipboard = text

    def paste(self) -> None:
        if self.clipboard and not self._surface.faults.ignore_paste:
            self.type(self.clipboard, "paste")

    def press_on_screen(self, key: str) -> None:
        if key == "Delete":
            self.edit("erase_back")
        elif key == "Enter":
            self.edit("submit")
        else:
            self.type(" " if key == "Space" else key, "keyboard")

    def edit(self, edit: Edit) -> None:
        if not (editor := self._focused()):
            self._surface.foreground.edited(edit)
            return
        app = self._surface.foreground
        start, end = editor.selection
        match edit:
            case "erase_back" | "erase_forward":
                editor.erase(-1 if edit == "erase_back" else 1)
            case "start" | "end" | "left" | "right":
                places = {"start": 0, "end": len(editor.value), "left": start - 1, "right": end + 1}
                editor.move_to(places[edit])
            case "select_all":
                editor.select_all()
            case "copy" | "cut" if start < end and not editor.secret:
                self.copy(editor.value[start:end])
                if edit == "cut":
                    editor.insert("")
            case "submit":
                app.submit()
            case "next_field":
                ids = list(self._fields())
                app.focus = ids[(ids.index(app.focus or "") + 1) % len(ids)]
        self._surface.changed()
