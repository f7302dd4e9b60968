"""Narrowing matches by where they stand to other elements."""

from collections.abc import Callable, Sequence

from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element, Screen

MAX_ANCHORS = 64
_MAX_ROW_LINES = 5
_SLACK = 2  # rectangles are rounded

Elements = Sequence[Element]
Distance = Callable[[Rect, Rect], tuple[int, ...] | None]


def innermost(elements: Elements) -> list[Element]:
    """Drops those that hold another. The elements are in tree order."""
    following = [*elements[1:], None]
    return [
        e for e, then in zip(elements, following, strict=False) if not (then and e.contains(then))
    ]


def _inside(screen: Screen, subjects: Elements, anchors: Elements) -> list[Element]:
    return [s for s in subjects if any(_holds(screen, anchor, s) for anchor in anchors)]


def _containing(screen: Screen, subjects: Elements, anchors: Elements) -> list[Element]:
    return innermost([s for s in subjects if any(_holds(screen, s, anchor) for anchor in anchors)])


def _holds(screen: Screen, outer: Element, inner: Element) -> bool:
    """By the tree; by geometry where the backend gave a flat list."""
    if outer.end > outer.index + 1:
        return outer.contains(inner)
    return (
        inner is not outer
        and screen.layer_of(inner) is screen.layer_of(outer)
        and not inner.rect.empty
        and inner.rect.clip(outer.rect) == inner.rect != outer.rect
    )


def _nearest(distance: Distance) -> Callable[[Screen, Elements, Elements], list[Element]]:
    """For each anchor the closest subject. Those equally close all count, and so are ambiguous."""

    def narrow(_: Screen, subjects: Elements, anchors: Elements) -> list[Element]:
        chosen: set[Element] = set()
        for anchor in anchors:
            peers = (s for s in subjects if s is not anchor and s.layer == anchor.layer)
            gaps = {s: gap for s in peers if (gap := distance(s.rect, anchor.rect)) is not None}
            least = min(gaps.values(), default=None)
            chosen.update(subject for subject, gap in gaps.items() if gap == least)
        return [subject for subject in subjects if subject in chosen]

    return narrow


def _below(subject: Rect, anchor: Rect) -> tuple[int, ...] | None:
    return _vertical(subject.top - anchor.bottom, subject, anchor)


def _above(subject: Rect, anchor: Rect) -> tuple[int, ...] | None:
    return _vertical(anchor.top - subject.bottom, subject, anchor)


def _vertical(gap: int, subject: Rect, anchor: Rect) -> tuple[int, ...] | None:
    other_column = subject.clip(anchor).width <= 0
    return None if gap < -_SLACK or subject.empty else (other_column, max(gap, 0))


def _beside(subject: Rect, anchor: Rect) -> tuple[int, ...] | None:
    overlap = subject.clip(anchor)
    in_one_row = overlap.height > 0 and overlap.height * 2 >= min(subject.height, anchor.height)
    return (max(-overlap.width, 0),) if in_one_row and overlap.width <= _SLACK else None


def _beside_or_in_its_row(screen: Screen, subjects: Elements, anchors: Elements) -> list[Element]:
    """A button centred on a row of two lines is level with neither, but lies beside their block."""
    chosen: set[Element] = set()
    for anchor in anchors:
        if level := _nearest(_beside)(screen, subjects, [anchor]):
            chosen.update(level)
            continue
        # Only what is centred on the row: anything else may belong to the next one.
        for holder in screen.ancestors(anchor):
            inside = [
                s for s in subjects if holder.contains(s) and s.rect.clip(anchor.rect).width <= 0
            ]
            if holder.rect.height > anchor.rect.height * _MAX_ROW_LINES or holder.scrollable:
                break
            if inside:
                middle = holder.rect.center.y
                chosen.update(
                    s for s in inside if abs(s.rect.center.y - middle) <= holder.rect.height / 10
                )
                break
    return [subject for subject in subjects if subject in chosen]


RELATIONS: dict[str, Callable[[Screen, Elements, Elements], list[Element]]] = {
    "below": _nearest(_below),
    "above": _nearest(_above),
    "beside": _beside_or_in_its_row,
    "inside": _inside,
    "containing": _containing,
}
