"""What a finger does to the screen."""

import math

from podium_actors.sandbox.app.handset import Handset
from podium_actors.sandbox.app.journal import Swipe, Touch
from podium_actors.sandbox.app.views import View

LONG_PRESS_SECONDS = 0.4
SLOP = 8
"""A finger that moves less than this many density-independent units has not moved."""

Point = tuple[float, float]


def _views_at(handset: Handset, x: float, y: float) -> tuple[str, list[View]]:
    for window in reversed(handset.windows()):
        if views := window.root.under(x, y):
            return window.layer, views
        if window.modal:
            break
    return "", []


def tap(handset: Handset, point: Point, hold: float, route: str) -> None:
    layer, views = _views_at(handset, *point)
    touch = Touch(*point, hold, route, layer=layer, under=tuple(v.label for v in views if v.label))
    if views:
        target = next((view for view in reversed(views) if view.tappable), views[-1])
        named = target.walk() if target.tappable else [target]
        touch.id, touch.bounds = target.id, target.frame
        touch.label = next((view.label for view in named if view.label), "")
        if target.on_touch:
            target.on_touch(point, point, hold)
        elif target.enabled:
            _activate(handset, target, point[0], long=hold >= LONG_PRESS_SECONDS)
    handset.journal.touches.add(touch)
    handset.journal.touch_counts[touch.id or touch.label] += 1


def _activate(handset: Handset, view: View, x: float, *, long: bool) -> None:
    if view.editor:
        handset.typist.focus(view.id)
        if long:
            view.editor.select_all()
        else:
            view.editor.touch((x - view.frame.left) / view.frame.width)
    elif action := (view.on_hold if long else None) or view.on_tap:
        action()
        handset.changed()


def stroke(handset: Handset, start: Point, end: Point, duration: float, route: str) -> None:
    """Content follows the finger exactly: there is no fling."""
    if math.dist(start, end) < SLOP * handset.scale:
        tap(handset, start, duration, route)
        return
    handset.journal.swipes.add(Swipe(start, end, duration, route))
    for view in reversed(_views_at(handset, *start)[1]):
        if view.on_touch:
            view.on_touch(start, end, duration)
            return
        if view.on_scroll:
            view.on_scroll((start[1] - end[1]) / handset.scale)
            handset.changed()
            return
