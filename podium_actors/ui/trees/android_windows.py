"""What each window of an Android dump is, and which lies over which.

The resident server lists windows in hash order and does not say what they are.
"""

import re

import msgspec

from podium_actors.ui.geometry import Rect, around
from podium_actors.ui.screen import Element, Layer, LayerKind, Screen

_SYSTEM_UI = "com.android.systemui"
_KEYBOARD_PACKAGE = re.compile(r"inputmethod|keyboard|honeyboard|swiftkey|\.ime\b")
_PROMPT_PACKAGE = re.compile(r"\.(permissioncontroller|packageinstaller)$")
_DIALOG_PARTS = {"parentPanel", "alertTitle", "aerr_close", "aerr_wait", "aerr_restart"}
_BAR_SHARE = 0.15  # 48 dp of a small phone's short side
_STACKING = {
    LayerKind.APP: 0,
    LayerKind.DIALOG: 0,
    LayerKind.SYSTEM_DIALOG: 1,
    LayerKind.KEYBOARD: 2,
    LayerKind.SYSTEM_BAR: 3,
}

Window = tuple[str, list[Element]]  # its package, and its tree


class SystemReport(msgspec.Struct, frozen=True, kw_only=True):
    """What the window manager knows and a dump may not show."""

    system_dialog: str | None = None
    keyboard_shown: bool = False
    keyboard_rect: Rect | None = None
    keyboard_package: str = ""


def stack_windows(windows: list[Window], report: SystemReport | None) -> Screen:
    extent = around(tree[0].rect for _, tree in windows)
    bounds = Rect(0, 0, extent.right, extent.bottom)
    report = report or SystemReport()
    stack = [(_layer(window, windows, bounds, report), window[1]) for window in windows]
    stack += [(layer, []) for layer in _unlisted([layer for layer, _ in stack], bounds, report)]
    # Of two windows of a kind, the smaller is the one that was opened over the other.
    stack.sort(key=lambda item: (_STACKING[item[0].kind], -item[0].rect.area, item[0].modal))
    elements: list[Element] = []
    for position, (_, tree) in enumerate(stack):
        if offset := len(elements):
            for element in tree:
                element.index += offset
                element.end += offset
                element.parent += offset if element.parent >= 0 else 0
        if position:
            for element in tree:
                element.layer = position
        elements += tree
    layers = [layer for layer, _ in stack]
    return Screen(elements=elements, layers=layers, bounds=bounds)


def shows_an_app(screen: Screen) -> bool:
    """Between two activities only the bars are listed, and perhaps an edge panel's handle."""
    chrome = (LayerKind.KEYBOARD, LayerKind.SYSTEM_BAR)
    return any(
        layer.modal or (layer.kind not in chrome and layer.rect.area >= screen.bounds.area / 50)
        for layer in screen.layers
    )


def has_unexplained_window(screen: Screen) -> bool:
    """Whether it is worth asking the window manager: a second program has a sizeable window."""
    owners = {
        layer.owner
        for layer in screen.layers
        if layer.kind is LayerKind.APP and layer.rect.area > screen.bounds.area / 20
    }
    return len(owners) > 1 or "android" in owners


def _layer(window: Window, windows: list[Window], bounds: Rect, report: SystemReport) -> Layer:
    package, tree = window
    rect = tree[0].rect
    # The system's bars may belong to the launcher, but then an app's larger window is listed too.
    larger = {owner for owner, other in windows if other[0].rect.area > rect.area} - {_SYSTEM_UI}
    framing = package == _SYSTEM_UI or (larger and package not in larger)
    if (framing and _is_bar(rect, bounds) and len(windows) > 1) or _hide_clipboard_preview(window):
        return Layer(LayerKind.SYSTEM_BAR, _drawn_area(tree, bounds), package)
    if len(windows) > 1 and _is_keyboard(package, tree, bounds, report):
        return Layer(LayerKind.KEYBOARD, _drawn_area(tree, bounds), package)
    if package == _SYSTEM_UI and rect.area > bounds.area / 2:
        return Layer(LayerKind.SYSTEM_DIALOG, rect, package, "lock screen or notification shade")
    if package == "android" and report.system_dialog:
        return Layer(LayerKind.SYSTEM_DIALOG, rect, package, report.system_dialog)
    is_dialog = any(e.identifier and e.short_id in _DIALOG_PARTS for e in tree[:16])
    if _PROMPT_PACKAGE.search(package) or (is_dialog and package == "android"):
        return Layer(LayerKind.SYSTEM_DIALOG, rect, package)
    alone = all(tree is other or _is_bar(other[0].rect, bounds) for _, other in windows)
    modal = is_dialog or _floats_like_a_dialog(rect, bounds, alone=alone)
    return Layer(LayerKind.DIALOG if modal else LayerKind.APP, rect, package)


def _floats_like_a_dialog(rect: Rect, bounds: Rect, *, alone: bool) -> bool:
    """For a dialog with a layout of its own. Android lists no window behind a modal one."""
    if rect.left <= 0 or rect.top <= bounds.height * _BAR_SHARE or rect.width < bounds.width / 7:
        return False
    (x, y), middle = rect.center, bounds.center
    centred = abs(x - middle.x) <= 2 and abs(y - middle.y) <= bounds.height * 0.03
    return alone or (centred and rect.width >= min(bounds.width, bounds.height) * 0.6)


def _hide_clipboard_preview(window: Window) -> bool:
    """Android 13 shows what was just copied, which is not the app's and may be a secret."""
    package, tree = window
    if package != _SYSTEM_UI or all(element.short_id != "clipboard_ui" for element in tree[:8]):
        return False
    for element in tree:
        element.clickable |= bool(element.label)  # so that it still counts as drawn
        element.label = element.description = ""
    return True


def _is_bar(rect: Rect, bounds: Rect) -> bool:
    across = rect.width >= bounds.width * 0.9 and rect.height <= bounds.height * _BAR_SHARE
    down = rect.height >= bounds.height * 0.9 and rect.width <= bounds.width * _BAR_SHARE
    return (across and (rect.top == 0 or rect.bottom == bounds.bottom)) or (
        down and (rect.left == 0 or rect.right == bounds.right)
    )


def _is_keyboard(package: str, tree: list[Element], bounds: Rect, report: SystemReport) -> bool:
    if any(element.identifier == "android:id/inputArea" for element in tree[:8]):
        return True
    named = package == report.keyboard_package or _KEYBOARD_PACKAGE.search(package)
    # A keyboard's settings screen has the same package, but starts at the top.
    return bool(named) and _drawn_area(tree, bounds).top > bounds.height * 0.15


def _drawn_area(tree: list[Element], bounds: Rect) -> Rect:
    """Some keyboards and overlays have a see-through root that fills the screen."""
    root = tree[0].rect
    if root.height < bounds.height * 0.8 or root.width < bounds.width * 0.8:
        return root
    keys = around(element.rect for element in tree[1:] if element.clickable or element.label)
    return root if keys.empty else root._replace(top=keys.top)


def _unlisted(layers: list[Layer], bounds: Rect, report: SystemReport) -> list[Layer]:
    """The stock dump holds the active window only."""
    kinds = {layer.kind for layer in layers}
    missing = []
    if report.system_dialog and LayerKind.SYSTEM_DIALOG not in kinds:
        missing.append(Layer(LayerKind.SYSTEM_DIALOG, bounds, "android", report.system_dialog))
    if report.keyboard_shown and LayerKind.KEYBOARD not in kinds:
        # Where its size is not reported, err on the side of refusing a tap.
        lower_half = bounds._replace(top=bounds.height // 2)
        missing.append(Layer(LayerKind.KEYBOARD, report.keyboard_rect or lower_half))
    return missing
