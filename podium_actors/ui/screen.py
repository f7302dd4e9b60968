"""One `Element` and one `Screen`, whichever platform and backend they were read from."""

import hashlib
from collections.abc import Iterator
from enum import Enum, StrEnum, auto

import msgspec

from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.text import tidy

MASK = "•"


class Role(StrEnum):
    BUTTON = "button"
    INPUT = "input"
    TEXT = "text"
    CHECKBOX = "checkbox"
    SWITCH = "switch"
    RADIO = "radio"
    LINK = "link"
    IMAGE = "image"
    CELL = "cell"
    ELEMENT = "element"


class Probe(msgspec.Struct, frozen=True, gc=False):
    """What a page's own hit test says of an element."""

    point: Point | None  # where a touch reaches it
    cover: str = ""  # else what is in the way


class Element(msgspec.Struct, kw_only=True, gc=False, eq=False):
    """A node of the tree. Its descendants are the elements from `index + 1` up to `end`."""

    index: int
    parent: int = -1
    end: int = 0
    layer: int = 0
    type: str
    role: Role
    rect: Rect
    label: str = ""
    description: str = ""  # a second label, where the platform has one
    value: str = ""  # of a secure field, one MASK for each character
    hint: str = ""
    identifier: str = ""
    enabled: bool = True
    clickable: bool = False
    scrollable: bool = False
    focused: bool = False
    selected: bool = False
    secure: bool = False
    maybe_hint: bool = False  # the backend does not tell an empty field's hint from a value
    hidden: bool = False  # the platform says that it is not shown
    checked: bool | None = None
    drawing_order: int = 0  # among its siblings; 0 where the platform does not say
    in_page: bool = False  # read from a DOM; of a WebView, that its content was
    probe: Probe | None = None

    @property
    def name(self) -> str:
        """What a person would call it. A typed value is never part of it."""
        return self.label or self.hint

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.label, self.description, self.value, self.hint)))

    @property
    def short_id(self) -> str:
        """The identifier without Android's `package:id/` prefix."""
        return self.identifier.rpartition(":id/")[2]

    @property
    def kind(self) -> str:
        """The class without its package."""
        return self.type.rpartition(".")[2]

    def contains(self, other: "Element") -> bool:
        return self.index < other.index < self.end


class LayerKind(Enum):
    APP = auto()
    DIALOG = auto()  # the app's own; it takes every touch meant for what is below
    SYSTEM_DIALOG = auto()  # the same, but it hides the app from the tree as well
    KEYBOARD = auto()
    SYSTEM_BAR = auto()


class Layer(msgspec.Struct, frozen=True):
    """A window, or what acts as one."""

    kind: LayerKind
    rect: Rect
    owner: str = ""  # the app it belongs to, where known
    title: str = ""

    @property
    def modal(self) -> bool:
        return self.kind in (LayerKind.DIALOG, LayerKind.SYSTEM_DIALOG)


class Blind(msgspec.Struct, frozen=True):
    """A WebView or frame whose DOM could not be read, or not all of it."""

    index: int
    why: str
    remedy: str


class Screen(msgspec.Struct, frozen=True, kw_only=True):
    elements: list[Element]  # in tree order
    layers: list[Layer]  # from the bottom up
    bounds: Rect
    backend: str = ""
    name: str = ""  # what the app calls this screen, where the tree tells
    loses_emoji: bool = False  # the backend writes two full stops for each
    knows_focus: bool = True  # some backends do not say which field takes the keys
    blind: tuple[Blind, ...] = ()
    matched: frozenset[int] = frozenset()  # the elements that a CSS selector of this read chose

    def ancestors(self, element: Element) -> Iterator[Element]:
        while element.parent >= 0:
            element = self.elements[element.parent]
            yield element

    def descendants(self, element: Element) -> list[Element]:
        return self.elements[element.index + 1 : element.end]

    def layer_of(self, element: Element) -> Layer:
        return self.layers[element.layer]

    def top(self, *kinds: LayerKind) -> Layer | None:
        return next((layer for layer in reversed(self.layers) if layer.kind in kinds), None)

    def within(self, layer: Layer) -> list[Element]:
        return [element for element in self.elements if self.layers[element.layer] is layer]

    def is_chrome(self, element: Element) -> bool:
        """Whether it belongs to the keyboard or a system bar rather than to what they frame."""
        return self.layers[element.layer].kind in (LayerKind.KEYBOARD, LayerKind.SYSTEM_BAR)

    @property
    def dialog(self) -> Layer | None:
        return self.top(LayerKind.DIALOG, LayerKind.SYSTEM_DIALOG)

    @property
    def owner(self) -> str:
        """The app in front, where known."""
        return next((layer.owner for layer in self.layers if layer.owner), "")

    def without_bars(self) -> list[Element]:
        """Where a label is looked for: "Home" means the app's, not the navigation bar's."""
        bars = [layer.kind is LayerKind.SYSTEM_BAR for layer in self.layers]
        return [element for element in self.elements if not bars[element.layer]]

    def with_id(self, identifier: str) -> list[Element]:
        exact = [element for element in self.elements if element.identifier == identifier]
        return exact or [element for element in self.elements if element.short_id == identifier]

    @property
    def digest(self) -> str:
        """Of the types and labels alone, so that typing into a field does not change it."""
        shown = (e for e in self.elements if not (e.hidden or self.is_chrome(e)))
        pairs = "\n".join(f"{element.type}\0{element.label}" for element in shown)
        return hashlib.sha256(pairs.encode(errors="replace")).hexdigest()

    def goes_by(self, name: str) -> bool:
        """Its name, the last dotted part of that, or `#` and the start of its digest."""
        if name.startswith("#") and len(name) >= 5:
            return self.digest.startswith(name[1:].lower())
        return tidy(name) in (tidy(self.name), tidy(self.name.rpartition(".")[2]))

    def buttons_of(self, layer: Layer) -> list[Element]:
        return [e for e in self.within(layer) if e.label and (e.clickable or e.role is Role.BUTTON)]

    def title_of(self, layer: Layer) -> str:
        """A dialog's first text, else what the system calls it."""
        texts = (e.label for e in self.within(layer) if e.role is Role.TEXT and not e.clickable)
        return next(filter(None, texts), layer.title)

    @property
    def focused_input(self) -> Element | None:
        return next((e for e in self.elements if e.focused and e.role is Role.INPUT), None)


def close_subtrees(elements: list[Element]) -> None:
    """Sets `end` on elements that are in tree order and know their parents."""
    for element in reversed(elements):
        element.end = element.end or element.index + 1
        if element.parent >= 0 and not elements[element.parent].end:
            elements[element.parent].end = element.end
