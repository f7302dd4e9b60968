"""Where to drag so that something comes into view."""

from typing import Literal

from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.reach import uncovered
from podium_actors.ui.screen import Element, LayerKind, Screen

Direction = Literal["up", "down", "left", "right"]
Stroke = tuple[Point, Point]

_REACH = 0.5  # of the viewport: successive views overlap, so no row is skipped
_LEAST = 0.15  # a shorter drag may pass for a tap


def stroke_towards(screen: Screen, element: Element) -> Stroke | None:
    """Moves the element towards the middle of what can be seen of its scroll view."""
    views = [a for a in screen.ancestors(element) if a.scrollable]
    area = _open_area(screen, views[0] if views else None)
    for outer in views[1:]:
        area = area or _open_area(screen, outer)
    if area is None or element.rect.empty:
        return None
    (x, y), middle = element.rect.center, area.center
    if area.top <= y < area.bottom and not area.left <= x < area.right:
        return _stroke(area, "left" if x > middle.x else "right", abs(x - middle.x) / area.width)
    return _stroke(area, "up" if y > middle.y else "down", abs(y - middle.y) / area.height)


def stroke_to_search(screen: Screen, direction: Direction) -> Stroke | None:
    """Across the largest scroll view in sight."""
    areas = [area for e in screen.elements if e.scrollable and (area := _open_area(screen, e))]
    area = max(areas, key=lambda a: a.area) if areas else _open_area(screen, None)
    return _stroke(area, direction, _REACH) if area else None


def _open_area(screen: Screen, view: Element | None) -> Rect | None:
    """A drag that began on the keyboard would type, and one on a dialog might answer it."""
    if view is None:
        # Some trees do not say what scrolls.
        layer = next((n for n, it in enumerate(screen.layers) if it.kind is LayerKind.APP), 0)
        parts = uncovered(screen, screen.bounds, layer)
    else:
        parts = uncovered(screen, view.rect.clip(screen.bounds), view.layer)
    return max(parts, key=lambda part: part.area, default=None)


def _stroke(area: Rect, direction: Direction, share: float) -> Stroke:
    half = min(max(share, _LEAST), _REACH) / 2
    x, y = area.center
    dx = {"left": -1, "right": 1}.get(direction, 0) * round(area.width * half)
    dy = {"up": -1, "down": 1}.get(direction, 0) * round(area.height * half)
    return Point(x - dx, y - dy), Point(x + dx, y + dy)
