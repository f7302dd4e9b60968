"""The on-screen keyboard. It lies over the app, which does not move out of its way."""

from collections.abc import Callable
from functools import partial

from podium_actors.sandbox.app.views import Rect, View

HEIGHT = 336
ROWS = (
    [*"1234567890"],
    [*"qwertyuiop"],
    [*"asdfghjkl"],
    [*"zxcvbnm", "Delete"],
    ["@", "Space", ".", "Enter"],
)


def keyboard(screen: Rect, bottom_inset: float, press: Callable[[str], None]) -> View:
    frame = screen._replace(top=screen.bottom - min(HEIGHT, screen.height / 2))
    root = View("group", frame, "keyboard")
    pitch = (frame.height - bottom_inset - 8) / len(ROWS)
    for index, names in enumerate(ROWS):
        top = frame.top + 8 + index * pitch
        cells = Rect(4, top, frame.right - 4, top + pitch - 6).columns(len(names), 4)
        root.children += [
            View("key", cell, description=name, on_tap=partial(press, name))
            for name, cell in zip(names, cells, strict=True)
        ]
    return root
