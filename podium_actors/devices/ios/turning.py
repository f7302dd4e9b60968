"""A turned simulator describes its screen as the user sees it, but is touched as if upright."""

from podium_actors.devices.capabilities import Orientation
from podium_actors.formats.media.images import Picture, decode, encode
from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.screen import Element, Screen

_MAX_PROBES = 3


def on_panel(point: Point, bounds: Rect, orientation: Orientation) -> Point:
    x, y = point
    match orientation:
        case Orientation.PORTRAIT:
            return point
        case Orientation.LANDSCAPE_LEFT:  # the device's top edge is on the left
            return Point(bounds.height - y, x)
        case Orientation.UPSIDE_DOWN:
            return Point(bounds.width - x, bounds.height - y)
        case Orientation.LANDSCAPE_RIGHT:
            return Point(y, bounds.width - x)


def turned(panel: Rect, orientation: Orientation) -> Rect:
    return Rect(0, 0, panel.height, panel.width) if "LANDSCAPE" in orientation else panel


def agreeing(turns: list[Orientation], panel: Rect, spot: Point, frame: Rect) -> list[Orientation]:
    """Those of `turns` under which a hit test at `spot` could have found `frame`."""
    if frame in (panel, turned(panel, Orientation.LANDSCAPE_LEFT)):
        return [o for o in turns if o in possible_for(frame)]
    # A companion that hit-tests in the tree's space would answer this under any turn, except
    # further down than a landscape screen reaches.
    portrait_shape = not any("LANDSCAPE" in o for o in turns)
    if frame.holds(spot) and spot.y <= panel.width and not portrait_shape:
        return turns
    x, y = spot
    seen_at = (spot, Point(y, panel.width - x), Point(panel.width - x, panel.height - y))
    places = dict(zip(Orientation, (*seen_at, Point(panel.height - y, x)), strict=True))
    return [o for o in turns if frame.holds(places[o])]


def possible_for(bounds: Rect) -> tuple[Orientation, Orientation]:
    if bounds.width > bounds.height:
        return Orientation.LANDSCAPE_LEFT, Orientation.LANDSCAPE_RIGHT
    return Orientation.PORTRAIT, Orientation.UPSIDE_DOWN


def probes(screen: Screen) -> list[Element]:
    """Elements that a hit test finds under one of the two possible turns, and not the other."""
    width, height = screen.bounds.width, screen.bounds.height
    telling = [
        e
        for e in screen.elements
        if e.end == e.index + 1
        and e.texts
        and not screen.is_chrome(e)
        and screen.bounds.holds(center := e.rect.center)
        and not e.rect.holds(Point(width - center.x, height - center.y))
    ]
    # What comes last is in front, and a control is more surely hit than a label.
    return sorted(telling, key=lambda e: (-e.layer, not e.clickable))[:_MAX_PROBES]


def upright(picture: Picture, orientation: Orientation) -> Picture:
    """Blocks. A picture that is wide already was turned by the simulator."""
    if orientation is Orientation.PORTRAIT or picture.width > picture.height:
        return picture
    quarter_turns = list(Orientation).index(orientation)
    return encode(decode(picture.data).rotate(90 * quarter_turns, expand=True))
