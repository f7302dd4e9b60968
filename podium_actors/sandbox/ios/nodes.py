"""The screen as an accessibility tree, from which each backend makes its own dialect."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from podium_actors.sandbox.app.views import Rect, View, Window

TYPES = {
    "group": "Other",
    "scroll": "ScrollView",
    "title": "StaticText",
    "label": "StaticText",
    "button": "Button",
    "field": "TextField",
    "checkbox": "Switch",
    "switch": "Switch",
    "radio": "RadioButton",
    "tab": "Button",
    "key": "Key",
    "icon": "Other",
    "webview": "WebView",
}


@dataclass(slots=True, eq=False)
class Node:
    type: str
    """XCTest's name for it, less `XCUIElementType`."""
    view: View
    label: str = ""
    value: str | None = None
    visible: bool = True
    children: list["Node"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.view.id or self.label

    @property
    def accessible(self) -> bool:
        return bool(self.label) and self.type not in {"Application", "Alert"}

    @property
    def rect(self) -> dict[str, float]:
        frame = self.view.frame
        return {"x": frame.left, "y": frame.top, "width": frame.width, "height": frame.height}

    @property
    def frame_text(self) -> str:
        x, y, width, height = self.rect.values()
        return f"{{{{{x:g}, {y:g}}}, {{{width:g}, {height:g}}}}}"

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()


class Snapshot:
    """One state of the screen, with whatever has been made of it so far."""

    def __init__(self, windows: list[Window], size: tuple[int, int], app_name: str) -> None:
        self.windows = windows
        self.pictures: dict[object, bytes] = {}
        self._texts: dict[object, str] = {}
        screen = Rect(0, 0, *size)
        modal = next((window for window in reversed(windows) if window.modal), None)
        self.roots = {
            window: _root(window, screen, covered=modal not in {None, window}) for window in windows
        }
        self.alert = self.roots[modal] if modal else None
        self.application = self._application(screen, app_name)
        """As XCTest sees it, where the status bar belongs to another process."""

    def _application(self, screen: Rect, name: str) -> Node:
        roots = [root for window, root in self.roots.items() if window.layer != "bar"]
        if roots and roots[0].type == "Application":
            captured = roots[0]
            children = captured.children + roots[1:]
            return Node("Application", captured.view, captured.label, children=children)
        windows = [Node("Window", View("group", screen), children=[root]) for root in roots]
        return Node("Application", View("group", screen), name, children=windows)

    def rendered(self, key: object, render: Callable[[], str]) -> str:
        if key not in self._texts:
            self._texts[key] = render()
        return self._texts[key]


def _root(window: Window, screen: Rect, *, covered: bool) -> Node:
    root = _node(window.root, Rect(0, 0, 0, 0) if covered else screen)
    if window.modal:
        root.type, root.label = "Alert", root.children[0].label
    elif window.layer == "keyboard":
        root.type = "Keyboard"
    return root


def _node(view: View, clip: Rect) -> Node:
    shown = view.frame.within(clip)
    node = Node(TYPES[view.role], view, view.label, visible=not shown.empty)
    node.children = [_node(child, shown if view.on_scroll else clip) for child in view.children]
    if view.native is not None:
        node.type, node.value = view.native["type"], view.native.get("value")
        node.label = view.text
        if "visible" in view.native:
            node.visible = view.native["visible"] in {"true", "1"}
    elif view.editor:
        # iOS gives an empty field's placeholder as its value.
        node.value = view.text or view.hint
        node.type = "SecureTextField" if view.editor.secret else "TextField"
    elif view.checked is not None:
        node.value = str(int(view.checked))
    elif view.id == "row":
        node.type = "Cell"
    elif view.id == "tabs":
        node.type = "TabBar"
    elif view.on_scroll and any(child.type == "Cell" for child in node.children):
        node.type = "Table"
    return node
