"""The objects of every canvas on a page, as its library knows them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from enum import IntEnum
from functools import cached_property
from typing import Literal

import msgspec

from podium_actors.ui.text import fold

By = Literal["name", "id", "text", "type", "role", "path"]


class Input(IntEnum):
    INERT = 0
    TOUCHABLE = 1  # the library's hit test finds it
    CONTROL = 2  # it has handlers of its own


class SceneObject(msgspec.Struct, array_like=True, frozen=True, gc=False):
    handle: int  # the same for as long as the page lives
    parent: int  # 0 at the top
    framework: str
    name: str
    own_id: str
    type: str
    text: str
    role: str
    box: tuple[float, float, float, float]  # left, top, right, bottom in the page's CSS pixels
    visible: bool
    disabled: bool
    input: Input

    @property
    def center(self) -> tuple[float, float]:
        left, top, right, bottom = self.box
        return (left + right) / 2, (top + bottom) / 2

    @property
    def interactable(self) -> bool:
        return self.input is not Input.INERT and not self.disabled

    def holds(self, x: float, y: float) -> bool:
        left, top, right, bottom = self.box
        return left <= x < right and top <= y < bottom


class Scene(msgspec.Struct, dict=True):
    frameworks: list[str]
    canvases: int
    objects: list[SceneObject]  # in drawing order, a group before its children
    cut: bool = False  # there are more than one read takes
    receiver: int = 0  # of a touch at the point that was asked about

    @cached_property
    def by_handle(self) -> dict[int, SceneObject]:
        return {each.handle: each for each in self.objects}

    def ancestors(self, inner: SceneObject) -> Iterator[SceneObject]:
        while outer := self.by_handle.get(inner.parent):
            yield outer
            inner = outer

    def id_of(self, each: SceneObject) -> str:
        """The app's own id if that names it alone."""
        return each.own_id if self._id_counts[each.own_id] == 1 else f"#{each.handle}"

    def path_of(self, each: SceneObject) -> str:
        """The names of the groups around it, and its own name or type."""
        groups = [outer.name for outer in self.ancestors(each) if outer.name]
        return "/".join([*reversed(groups), each.name or each.type])

    def label_of(self, each: SceneObject) -> str:
        """Its text, or for a control the one text that it holds."""
        texts = self._texts_inside.get(each.handle, ())
        return each.text or (next(iter(texts)) if len(texts) == 1 else "")

    def matching(self, by: By, value: str) -> list[SceneObject]:
        part = fold(value)

        def prefix(each: SceneObject) -> str:  # podium's types have one, as in Konva.Rect
            return f"{each.framework}." if "." in part else ""

        tests = {
            "name": lambda each: each.name == value,
            "id": lambda each: value in (each.own_id, f"#{each.handle}"),
            "text": lambda each: each.text and part in fold(each.text),
            "type": lambda each: part in fold(prefix(each) + each.type),
            "role": lambda each: each.role == value,
            "path": lambda each: (
                value.endswith(each.name or each.type) and self.path_of(each) == value
            ),
        }
        return list(filter(tests[by], self.objects))

    def under(self, x: float, y: float) -> list[SceneObject]:
        """What takes a touch there, and then the rest from the top down."""
        stack = [each for each in reversed(self.objects) if each.visible and each.holds(x, y)]
        return sorted(stack, key=lambda each: each.handle != self.receiver)

    @cached_property
    def _id_counts(self) -> Counter[str]:
        return Counter(each.own_id for each in self.objects if each.own_id)

    @cached_property
    def _texts_inside(self) -> dict[int, set[str]]:
        texts: defaultdict[int, set[str]] = defaultdict(set)
        for each in self.objects:
            if each.text and each.visible and each.input is not Input.CONTROL:
                controls = (a for a in self.ancestors(each) if a.input is Input.CONTROL)
                if control := next(controls, None):
                    texts[control.handle].add(each.text)
        return texts
