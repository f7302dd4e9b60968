"""A page's DOM as `Element`s, in place of what the native tree has inside its WebView."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.screen import (
    Blind,
    Element,
    Layer,
    LayerKind,
    Probe,
    Role,
    Screen,
    close_subtrees,
)


class Flag:
    """The bits that web/dom.js sets."""

    DISABLED, CLICKABLE, SCROLLABLE, FOCUSED, SELECTED, SECURE, HIDDEN, MATCHED, MODAL = (
        1 << bit for bit in range(9)
    )


class Row(msgspec.Struct, array_like=True, frozen=True, gc=False):
    parent: int
    tag: str
    role: Role
    box: tuple[float, float, float, float]  # left, top, right, bottom in CSS pixels
    flags: int
    label: str
    id: str
    value: str
    hint: str
    description: str
    checked: bool | None
    probe: tuple[float, float] | str | None  # a free point, or what covers it; None out of view
    closed: tuple[int, float, float, float] | None  # another origin's frame: number, x, y, scale


class Document(msgspec.Struct, frozen=True):
    title: str
    viewport: tuple[float, float, float, float]  # left, top, width, height of what is shown
    cut: bool  # it has more than was read
    rows: list[Row]


class Tree(msgspec.Struct, frozen=True, eq=False):
    document: Document
    frames: dict[int, "Tree"]  # by the index of the frame's row

    def fills(self, frame: Rect) -> bool:
        """False where the view has insets, or a keyboard, that the page does not tell of."""
        _, _, width, height = self.document.viewport
        return abs(height * frame.width - frame.height * width) <= 3 * frame.width


class _Transform(NamedTuple):
    x: float
    y: float
    scale: float

    def point(self, x: float, y: float) -> Point:
        return Point(round(self.x + x * self.scale), round(self.y + y * self.scale))

    def inside(self, x: float, y: float, scale: float) -> "_Transform":
        return _Transform(self.x + x * self.scale, self.y + y * self.scale, self.scale * scale)


def with_pages(screen: Screen, pages: Mapping[int, Tree | Blind], *, alone: bool) -> Screen:
    """`pages` is by the index of each WebView. A page that is `alone` is the whole screen."""
    graft = _Graft()
    moved, skip_to = {-1: -1}, 0
    for native in screen.elements:
        if native.index < skip_to:
            continue
        moved[native.index] = index = len(graft.elements)
        view = replace(native, index=index, parent=moved[native.parent], end=0)
        graft.elements.append(view)
        page = pages.get(native.index)
        if isinstance(page, Tree):
            skip_to = native.end
            graft.add_page(view, page)
        elif page:
            graft.blind.append(replace(page, index=index))
    close_subtrees(graft.elements)
    only = next(iter(pages.values())) if alone else None
    return replace(
        screen,
        elements=graft.elements,
        layers=[*screen.layers, *graft.lift_modal(len(screen.layers))] if alone else screen.layers,
        name=only.document.title if isinstance(only, Tree) else screen.name,
        blind=tuple(graft.blind),
        matched=frozenset(graft.matched),
    )


class _Graft:
    def __init__(self) -> None:
        self.elements: list[Element] = []
        self.blind: list[Blind] = []
        self.matched: list[int] = []
        self._modal: Element | None = None

    def add_page(self, view: Element, tree: Tree) -> None:
        view.in_page = view.scrollable = True
        view.clickable = False
        left, top, width, _ = tree.document.viewport
        scale = view.rect.width / width if width > 0 else 1.0
        place = _Transform(view.rect.left - left * scale, view.rect.top - top * scale, scale)
        self._add(view, tree, place, None)

    def lift_modal(self, layer: int) -> list[Layer]:
        """What can be touched outside it, such as a menu that it opened, goes with it."""
        if not (modal := self._modal):
            return []
        for element in self.elements:
            free = element.probe and element.probe.point and not element.contains(modal)
            if element is modal or modal.contains(element) or (free and element.texts):
                element.layer = layer
        return [Layer(LayerKind.DIALOG, modal.rect, title=modal.label)]

    def _add(self, root: Element, tree: Tree, place: _Transform, covered: Probe | None) -> None:
        if tree.document.cut:
            why = "the page has more elements, or deeper ones, than are read"
            self.blind.append(Blind(root.index, why, "Assert on something that is there instead."))
        indexes = {-1: root.index}
        for number, row in enumerate(tree.document.rows):
            indexes[number] = index = len(self.elements)
            element = _element(row, index, indexes[row.parent], root.layer, place)
            if root.probe:  # in another origin's frame, whose own hit test ends at its edge
                element.probe = covered or element.probe
                element.focused &= root.focused
            self.elements.append(element)
            if row.flags & Flag.MATCHED:
                self.matched.append(index)
            if row.flags & Flag.MODAL and element.probe and element.probe.point:
                self._modal = element
            if row.closed and (inner := tree.frames.get(number)):
                over = element.probe if element.probe and not element.probe.point else None
                self._add(element, inner, place.inside(*row.closed[1:]), over)
            elif row.closed:
                why = "a frame of another origin cannot be read"
                self.blind.append(Blind(index, why, "Wait for it to load, or take a screenshot."))


def _element(row: Row, index: int, parent: int, layer: int, place: _Transform) -> Element:
    left, top, right, bottom = row.box
    x, y, scale = place
    flags, probe = row.flags, None
    if row.probe is not None:
        probe = (
            Probe(None, row.probe) if isinstance(row.probe, str) else Probe(place.point(*row.probe))
        )
    return Element(
        index=index,
        parent=parent,
        layer=layer,
        type=row.tag,
        role=row.role,
        rect=Rect(
            round(x + left * scale),
            round(y + top * scale),
            round(x + right * scale),
            round(y + bottom * scale),
        ),
        label=row.label,
        description=row.description,
        value=row.value,
        hint=row.hint,
        identifier=row.id,
        enabled=not flags & Flag.DISABLED,
        clickable=flags & Flag.CLICKABLE > 0,
        scrollable=flags & Flag.SCROLLABLE > 0,
        focused=flags & Flag.FOCUSED > 0,
        selected=flags & Flag.SELECTED > 0,
        secure=flags & Flag.SECURE > 0,
        hidden=flags & Flag.HIDDEN > 0,
        checked=row.checked,
        in_page=True,
        probe=probe,
    )
