"""Where elements are, and how they lie to each other, in tap space."""

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.audit.survey import Ruler, is_flat
from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.select.resolve import resolve
from podium_actors.ui.select.selector import Selector


def measurable(screen: Screen, selector: Selector) -> Element:
    element = resolve(screen, selector)
    if element.rect.empty:
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            f"{selector} exists but has no size on the screen, so it cannot be measured.",
            "Swipe to bring it into view.",
        )
    return element


def measure_one(screen: Screen, ruler: Ruler, element: Element) -> dict[str, object]:
    rect = element.rect
    measured: dict[str, object] = {"frame": rect.frame, "center": rect.center._asdict()}
    if element.parent >= 0 and not is_flat(screen):
        measured["toParent"] = margins(rect, screen.elements[element.parent].rect)
    return {**measured, "toScreen": margins(rect, ruler.bounds)}


def measure_two(ruler: Ruler, first: Rect, second: Rect) -> dict[str, object]:
    """A gap is negative where they overlap on that axis. Offsets are second less first."""
    common = first.clip(second)
    offsets = {
        **{edge: to - start for edge, start, to in zip(Rect._fields, first, second, strict=True)},
        "centerX": second.center.x - first.center.x,
        "centerY": second.center.y - first.center.y,
    }
    return {
        "frames": [first.frame, second.frame],
        "gap": {"x": -common.width, "y": -common.height},
        "offsets": offsets,
        "aligned": [name for name, offset in offsets.items() if abs(offset) <= ruler.slack],
    }


def margins(inner: Rect, outer: Rect) -> dict[str, int]:
    return {
        "left": inner.left - outer.left,
        "top": inner.top - outer.top,
        "right": outer.right - inner.right,
        "bottom": outer.bottom - inner.bottom,
    }
