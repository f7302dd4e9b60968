"""What a browser shows of its own: the frame around the page, and a script's dialog."""

from typing import Any

from podium_actors.ui.geometry import Rect
from podium_actors.ui.screen import Element, Layer, LayerKind, Role, Screen, close_subtrees

ACCEPT, DISMISS = "button1", "button2"  # as on Android, whose Chrome this passes for
_ROW = 48


def shell(bounds: Rect, backend: str) -> Screen:
    view = Element(index=0, end=1, type="WebView", role=Role.ELEMENT, rect=bounds, scrollable=True)
    return Screen(
        elements=[view], layers=[Layer(LayerKind.APP, bounds)], bounds=bounds, backend=backend
    )


def dialog_screen(dialog: dict[str, Any], bounds: Rect, backend: str) -> Screen:
    """The browser draws it outside the page, so these places are ours, and taps there answer it."""
    kind, middle = dialog.get("type"), bounds.center
    box = Rect(bounds.left, middle.y - 2 * _ROW, bounds.right, middle.y + _ROW)
    elements = [Element(index=0, type="Dialog", role=Role.ELEMENT, rect=box)]

    def add(role: Role, rect: Rect, **fields: Any) -> None:  # noqa: ANN401 - those of `Element`
        elements.append(
            Element(
                index=len(elements), parent=0, type=role.title(), role=role, rect=rect, **fields
            )
        )

    message = "Leave this page?" if kind == "beforeunload" else dialog.get("message", "")
    add(Role.TEXT, box._replace(bottom=box.top + _ROW), label=message[:2000])
    if kind == "prompt":
        field = box._replace(top=box.top + _ROW, bottom=middle.y)
        add(Role.INPUT, field, value=dialog.get("defaultPrompt", ""), clickable=True, focused=True)
    buttons = box._replace(top=middle.y)
    if kind != "alert":
        left = buttons._replace(right=middle.x)
        add(Role.BUTTON, left, label="Cancel", identifier=DISMISS, clickable=True)
    add(Role.BUTTON, buttons._replace(left=middle.x), label="OK", identifier=ACCEPT, clickable=True)
    close_subtrees(elements)
    layers = [Layer(LayerKind.SYSTEM_DIALOG, box)]
    return Screen(elements=elements, layers=layers, bounds=bounds, backend=backend)
