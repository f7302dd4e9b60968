"""The view tree. It is laid out in density-independent units, then scaled to the device's own."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

from podium_actors.sandbox.app.text_field import TextField

Action = Callable[[], object]
Role = Literal[
    "group", "scroll", "title", "label", "button", "field", "checkbox", "switch", "radio", "tab",
    "key", "icon", "webview",
]  # fmt: skip
Layer = Literal["app", "dialog", "keyboard", "system_dialog", "bar"]


class Rect(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) // 2, (self.top + self.bottom) // 2

    @property
    def empty(self) -> bool:
        return self.right <= self.left or self.bottom <= self.top

    def contains(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def within(self, other: "Rect") -> "Rect":
        return Rect(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def columns(self, count: int, gap: float = 0) -> list["Rect"]:
        step = (self.width + gap) / count
        lefts = [self.left + index * step for index in range(count)]
        return [Rect(left, self.top, left + step - gap, self.bottom) for left in lefts]


@dataclass(slots=True, eq=False)
class View:
    role: Role
    frame: Rect
    id: str = ""
    text: str = ""
    description: str = ""
    hint: str = ""
    enabled: bool = True
    checked: bool | None = None
    selected: bool = False
    focused: bool = False
    children: list["View"] = field(default_factory=list)
    on_tap: Action | None = None
    on_hold: Action | None = None
    on_scroll: Callable[[float], None] | None = None
    on_touch: Callable[[tuple[float, float], tuple[float, float], float], None] | None = None
    """For a view that takes the finger itself: from where, to where, and for how many seconds."""
    editor: TextField | None = None
    native: dict[str, str] | None = None
    """The attributes of the captured node that this view stands for."""

    @property
    def label(self) -> str:
        return self.hint or self.text or self.description

    @property
    def tappable(self) -> bool:
        return self.on_tap is not None or self.editor is not None

    def walk(self) -> Iterator["View"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def under(self, x: float, y: float) -> list["View"]:
        """Every view at a point, from the back to the front."""
        inside = self.frame.contains(x, y)
        # Captured trees have children outside their parents; the app's own are clipped.
        if not inside and self.native is None:
            return []
        found = [self] if inside else []
        for child in self.children:
            found += child.under(x, y)
        return found

    def scale(self, factor: float) -> Self:
        left, top, right, bottom = self.frame
        self.frame = Rect(
            round(left * factor), round(top * factor), round(right * factor), round(bottom * factor)
        )
        for child in self.children:
            child.scale(factor)
        return self


@dataclass(slots=True, eq=False)
class Window:
    """Never changed once shown, so that it can be painted on another thread."""

    layer: Layer
    owner: str
    root: View
    title: str = ""
    renderings: dict[object, str] = field(default_factory=dict)
    """Where a platform keeps what it has already made of this window."""

    @property
    def modal(self) -> bool:
        return self.layer in {"dialog", "system_dialog"}
