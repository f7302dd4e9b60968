"""What lies over what on an iOS screen, whose tree has no windows worth the name.

XCTest gives each part a type. idb's own reader and Maestro do not, so there shapes decide.
"""

import re

from podium_actors.ui.geometry import Rect, around
from podium_actors.ui.screen import Element, Layer, LayerKind, Role, Screen
from podium_actors.ui.trees.ios_alerts import alert_parts
from podium_actors.ui.trees.ios_keyboard import find_keyboard

_DIALOGS = {"Alert", "Sheet", "ActionSheet", "Dialog"}
_UNTYPED = {"Group", "Unknown"}
_CLOCK = re.compile(r"\d{1,2}[:.]\d\d\b.{0,4}")
_STATUS_BAR_BOTTOM = 56
_BAR_REACH = 170  # a navigation bar with a large title ends above this

_Part = tuple[Layer, list[Element]]  # and the roots of the subtrees that belong to it


def arrange(elements: list[Element], bounds: Rect, backend: str) -> Screen:
    app = elements[0].label.strip() if elements[0].type == "Application" else None
    status_bar = _status_bar(elements, bounds)
    keys = find_keyboard(elements, bounds)
    chrome = [*([(Layer(LayerKind.KEYBOARD, keys[0]), keys[1])] if keys else []), *status_bar]
    parts = [*_dialogs(elements, bounds, app, chrome), *chrome]
    for position, (_, roots) in enumerate(parts, start=1):
        for root in roots:
            root.layer = position
    for element in elements:
        if element.parent < 0:
            continue
        parent = elements[element.parent]
        element.layer = element.layer or parent.layer
        if parent.type in _UNTYPED and _overflows(element.rect, parent.rect):
            parent.scrollable = True
    _keep_bars_clear(elements, bounds)
    return Screen(
        elements=elements,
        layers=[Layer(LayerKind.APP, bounds, app or ""), *(layer for layer, _ in parts)],
        bounds=bounds,
        backend=backend,
        name=_name(elements, bounds) or app or "",
        # iOS has a focus flag, but most backends leave it off for the field that takes the keys.
        knows_focus=any(e.focused and e.role is Role.INPUT for e in elements),
    )


def navigation_bar(elements: list[Element], bounds: Rect) -> Element | None:
    """The one in front."""
    least = bounds.width / 4
    bars = [e for e in elements if e.type == "NavigationBar" or e.type in _UNTYPED]
    shown = [e for e in bars if e.rect.width > least and _shown(e, bounds)]
    typed = (e for e in reversed(shown) if e.type == "NavigationBar")
    shaped = (
        e
        for e in shown
        if e.type in _UNTYPED
        and e.identifier
        and not e.layer
        and e.rect.width == bounds.width
        and e.rect.height >= 30
        and e.rect.bottom <= _BAR_REACH
    )
    return next(typed, None) or next(shaped, None)


def _shown(element: Element, bounds: Rect) -> bool:
    return not element.hidden and not element.rect.clip(bounds).empty


def _overflows(child: Rect, container: Rect) -> bool:
    """Only a scroll view holds something that reaches well beyond it."""
    if child.empty or min(container.width, container.height) < 40:
        return False
    beyond = (
        container.top - child.top,
        container.left - child.left,
        child.bottom - container.bottom,
        child.right - container.right,
    )
    return max(beyond) > 16


def _dialogs(
    elements: list[Element], bounds: Rect, app: str | None, chrome: list[_Part]
) -> list[_Part]:
    # While the system asks something, the tree is SpringBoard's, whose label is often blank.
    system = app is not None and app.lower() in ("", "springboard")
    kind = LayerKind.SYSTEM_DIALOG if system else LayerKind.DIALOG
    typed = [e for e in elements if e.type in _DIALOGS and _shown(e, bounds)]
    if typed:
        return [(Layer(kind, e.rect, app or "", e.label), [e]) for e in typed]
    ignored = {i for _, roots in chrome for root in roots for i in range(root.index, root.end)}
    keyboard = next((layer.rect for layer, _ in chrome if layer.kind is LayerKind.KEYBOARD), None)
    if parts := alert_parts(elements, bounds, ignored, keyboard):
        return [(Layer(kind, around(e.rect for e in parts), app or ""), parts)]
    if not system:
        return []
    # SpringBoard's may have any shape. Home has more, and icons.
    rest = [e for e in elements[1:] if e.index not in ignored and e.texts]
    buttons = [e for e in rest if e.type == "Button" and e.rect.width > 2 * e.rect.height]
    texts = [e for e in rest if e.role is Role.TEXT]
    floats = all(e.rect.top > bounds.height * 0.1 for e in rest)
    if (
        floats
        and texts
        and 1 <= len(buttons) <= 4
        and len(buttons) == sum(e.clickable for e in rest)
    ):
        return [(Layer(kind, around(e.rect for e in rest), app or ""), rest)]
    return []


def _status_bar(elements: list[Element], bounds: Rect) -> list[_Part]:
    if bar := next((e for e in elements if e.type == "StatusBar" and _shown(e, bounds)), None):
        return [(Layer(LayerKind.SYSTEM_BAR, bar.rect), [bar])]
    items = []
    for element in reversed(elements):
        if element.clickable or element.rect.top < 0 or element.rect.bottom > _STATUS_BAR_BOTTOM:
            break
        items.append(element)
    if not any(_CLOCK.fullmatch(item.label) for item in items):
        return []
    strip = bounds._replace(bottom=max(item.rect.bottom for item in items))
    return [(Layer(LayerKind.SYSTEM_BAR, strip), items)]


def _keep_bars_clear(elements: list[Element], bounds: Rect) -> None:
    """A list runs on beneath the navigation and tab bars, where a touch would hit the bar."""
    kinds = ("NavigationBar", "TabBar")
    bars = [e for e in elements if e.type in kinds and e.parent >= 0 and _shown(e, bounds)]
    for bar in bars[-4:]:
        for view in elements[bar.parent + 1 : elements[bar.parent].end]:
            apart = view.layer == bar.layer and not (view.contains(bar) or bar.contains(view))
            if view.scrollable and apart and view.rect.height > 2 * bar.rect.height:
                if view.rect.clip(bar.rect).width < view.rect.width:
                    continue
                if bar.type == "NavigationBar":
                    view.rect = view.rect._replace(top=max(view.rect.top, bar.rect.bottom))
                else:
                    view.rect = view.rect._replace(bottom=min(view.rect.bottom, bar.rect.top))


def _name(elements: list[Element], bounds: Rect) -> str:
    if bar := navigation_bar(elements, bounds):
        titles = (e.label for e in elements[bar.index : bar.end] if e.role is Role.TEXT)
        if name := bar.identifier or bar.label or next(titles, ""):
            return name
    containers = (
        e.identifier
        for e in elements[1:]
        if e.identifier
        and not e.layer
        and e.end > e.index + 1
        and e.rect.area >= bounds.area / 2
        and _shown(e, bounds)
    )
    return next(containers, "")
