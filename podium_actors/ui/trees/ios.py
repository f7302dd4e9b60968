"""What idb, WebDriverAgent and mobilecli say is on an iOS screen, as a `Screen`."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any

import msgspec
from lxml import etree
from msgspec.structs import replace

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.geometry import NOWHERE, Rect
from podium_actors.ui.screen import MASK, Element, Role, Screen, close_subtrees
from podium_actors.ui.trees.ios_layers import arrange

Node = Mapping[str, Any]

_encode = msgspec.json.Encoder().encode
_XML = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_ENVELOPES = ("value", "data", "tree", "jsonHierarchy", "rawData", "elements")
_YES, _NO = (True, "1", "true"), (False, "0", "false")
_ROLES = {
    **dict.fromkeys(("Button", "Key", "Icon", "Tab", "PopUpButton", "MenuItem"), Role.BUTTON),
    **dict.fromkeys(("TextField", "SecureTextField", "SearchField"), Role.INPUT),
    **dict.fromkeys(("TextView", "TextArea", "SearchBar"), Role.INPUT),
    **dict.fromkeys(("StaticText", "Heading"), Role.TEXT),
    **dict.fromkeys(("Switch", "Toggle"), Role.SWITCH),
    "CheckBox": Role.CHECKBOX,
    "RadioButton": Role.RADIO,
    "Link": Role.LINK,
    "Image": Role.IMAGE,
    "Cell": Role.CELL,
}
_SUBROLES = {
    "AXSecureTextField": "SecureTextField",
    "AXSearchField": "SearchField",
    "AXSwitch": "Switch",
    "AXToggle": "Switch",
}
_PASSIVE = (Role.TEXT, Role.IMAGE, Role.ELEMENT)
_TWO_STATE = (Role.SWITCH, Role.CHECKBOX, Role.RADIO)
_OTHER_CONTROLS = {"Slider", "Stepper", "PickerWheel"}
_SCROLLING = {"ScrollView", "ScrollArea", "Table", "List", "CollectionView", "WebView"}


class TreeReader:
    """From one read to the next most nodes are the same, so only the others are converted."""

    def __init__(self, backend: str = "") -> None:
        self._backend = backend
        self._known: dict[bytes, Element] = {}

    def idb(self, dump: str | bytes) -> Screen:
        """Flat or nested."""
        return self._screen(_nodes(decode_json(dump)), _from_idb, NOWHERE)

    def xctest(self, dump: str | bytes, bounds: Rect = NOWHERE) -> Screen:
        """WebDriverAgent's JSON or XML, or mobilecli's dump, in or out of its envelope.

        `bounds` is for a dump that leaves out the app's own element.
        """
        data = dump.encode(errors="replace") if isinstance(dump, str) else dump
        document = data if data.lstrip()[:1] == b"<" else _unwrapped(decode_json(data))
        roots = _from_xml(document) if isinstance(document, str | bytes) else _nodes(document)
        return self._screen(roots, _from_xctest, bounds)

    def _screen(
        self, roots: list[Node], convert: Callable[[Node], Element], bounds: Rect
    ) -> Screen:
        before, known = self._known, dict[bytes, Element]()

        def read(node: Node) -> Element:
            key = _encode({**node, "children": None})
            element = known[key] = before.get(key) or convert(node)
            return replace(element)

        self._known = known
        return screen_of(roots, read, self._backend, bounds)


def parse_idb(dump: str | bytes, backend: str = "") -> Screen:
    return TreeReader(backend).idb(dump)


def idb_frame(dump: str | bytes) -> Rect:
    """Of the first element: the app in a whole read, or what a hit test found."""
    nodes = _nodes(decode_json(dump))
    return frame_of(nodes[0]) if nodes else NOWHERE


def parse_xctest(dump: str | bytes, backend: str = "", bounds: Rect = NOWHERE) -> Screen:
    return TreeReader(backend).xctest(dump, bounds)


def decode_json(dump: str | bytes) -> object:
    try:
        try:
            return msgspec.json.decode(dump)
        except (msgspec.DecodeError, UnicodeError):
            # A stray byte or half a surrogate pair in one label must not cost the whole screen.
            text = dump if isinstance(dump, str) else dump.decode(errors="replace")
            mended = json.dumps(json.loads(text), ensure_ascii=False)
            return json.loads(mended.encode(errors="replace"))
    except (ValueError, RecursionError):
        raise unreadable("it is not well-formed JSON") from None


def screen_of(
    roots: list[Node], read: Callable[[Node], Element], backend: str, bounds: Rect = NOWHERE
) -> Screen:
    elements: list[Element] = []
    pending = [(root, -1) for root in reversed(roots)]
    while pending:
        node, parent = pending.pop()
        element = read(node)
        element.index = len(elements)
        # In a flat list, what follows the app is inside it.
        in_flat_list = parent < 0 and elements and elements[0].type == "Application"
        element.parent = 0 if in_flat_list else parent
        elements.append(element)
        if children := node.get("children"):
            pending += [(child, element.index) for child in reversed(_nodes(children))]
    close_subtrees(elements)
    if elements and elements[0].type == "Application":
        bounds = bounds if elements[0].rect.empty else elements[0].rect
    if bounds.empty or not any(map(_tells_something, elements)):
        raise unreadable("it holds no elements")
    return arrange(elements, bounds, backend)


def element_of(  # noqa: PLR0913 - one for each thing that every backend reports
    kind: str, rect: Rect, *, label: str, value: str, hint: str, identifier: str
) -> Element:
    role = _ROLES.get(kind, Role.ELEMENT)
    element = Element(
        index=0,
        type=kind,
        role=role,
        rect=rect,
        label=label,
        identifier=identifier,
        clickable=role not in _PASSIVE or kind in _OTHER_CONTROLS,
        scrollable=kind in _SCROLLING,
    )
    if role is Role.INPUT:
        # An empty field gives its placeholder as its value.
        hint = hint or (label if value == label else "")
        element.hint, value = hint, "" if value == hint else value
        element.secure = kind == "SecureTextField" or (bool(value) and not value.strip(MASK))
        if element.secure:
            # Where no placeholder is reported, a value with no bullets in it can only be that.
            value = MASK * len(value) if hint or MASK in value else ""
        element.value = value
    elif role in _TWO_STATE:
        element.checked = value.lower() in ("1", "true", "on", "checked")
    elif role is Role.BUTTON and value == "1":
        element.selected = True
    elif value != label:
        element.value = value
    return element


def text_at(node: Node, key: str) -> str:
    value = node.get(key)
    return value if isinstance(value, str) else "" if value is None else str(value)


def unreadable(why: str) -> PodiumError:
    return PodiumError(
        Code.UNREADABLE,
        f"The screen's accessibility tree cannot be used: {why}.",
        "Unlock the device, let the app finish starting, and try again; or take a screenshot.",
    )


def _tells_something(element: Element) -> bool:
    content = element.texts or element.identifier or element.clickable or element.scrollable
    return bool(content) and element.type != "Application"


def _nodes(document: object) -> list[Node]:
    listed = document if isinstance(document, list) else [document]
    return [node for node in listed if isinstance(node, dict)]


def _unwrapped(document: object) -> object:
    while isinstance(document, dict) and not ("rect" in document or "frame" in document):
        document = next((document[key] for key in _ENVELOPES if document.get(key)), None)
    return document


def _from_idb(node: Node) -> Element:
    kind = text_at(node, "type") or text_at(node, "role").removeprefix("AX")
    traits = text_at(node, "traits")
    element = element_of(
        "SecureTextField"
        if "SecureTextField" in traits
        else _SUBROLES.get(text_at(node, "subrole"), kind),
        frame_of(node),
        label=text_at(node, "AXLabel") or text_at(node, "title"),
        value=text_at(node, "AXValue"),
        hint=text_at(node, "placeholder"),
        identifier=text_at(node, "AXUniqueId"),
    )
    element.maybe_hint = "placeholder" not in node and bool(element.value) and not element.secure
    element.enabled = node.get("enabled") not in _NO
    element.hidden = node.get("hidden") in _YES
    element.focused = node.get("focused") in _YES or "IsEditing" in traits
    element.selected |= "Selected" in traits
    return element


def _from_xctest(node: Node) -> Element:
    kind = text_at(node, "type") or text_at(node, "_type")
    label, name = text_at(node, "label") or text_at(node, "text"), text_at(node, "name")
    identifier = text_at(node, "rawIdentifier") or text_at(node, "identifier")
    if not identifier and "rawIdentifier" not in node and name != label:
        identifier = name  # which is the identifier if there is one, and else the label
    element = element_of(
        kind.removeprefix("XCUIElementType").removeprefix("UIA"),
        frame_of(node),
        label=label,
        value=text_at(node, "value"),
        hint=text_at(node, "placeholderValue") or text_at(node, "placeholder"),
        identifier=identifier,
    )
    element.enabled = node.get("isEnabled", node.get("enabled")) not in _NO
    element.hidden = node.get("isVisible", node.get("visible")) in _NO
    element.focused = node.get("isFocused", node.get("focused")) in _YES
    element.selected |= node.get("selected") in _YES or "Selected" in text_at(node, "traits")
    if node.get("checked") in _YES:
        element.checked = True
    return element


def _from_xml(xml: str | bytes) -> list[Node]:
    data = (xml.encode(errors="replace") if isinstance(xml, str) else xml).strip()
    try:
        root = etree.fromstring(data, _XML)
    except etree.XMLSyntaxError:
        root = None
    # Recovery is for a control character in a label. It must not pass off half a tree as whole.
    if root is None or not data.endswith(f"</{root.tag}>".encode()):
        raise unreadable("it is not well-formed XML")
    nodes: dict[object, dict[str, Any]] = {}
    for tag in root.iter(etree.Element):
        node = nodes[tag] = {"type": tag.tag, "children": []}
        node.update((str(name), value) for name, value in tag.items())
        if parent := nodes.get(tag.getparent()):
            parent["children"].append(node)
    return nodes[root]["children"] if root.tag == "AppiumAUT" else [nodes[root]]


def frame_of(node: Node) -> Rect:
    frame = node.get("frame") or node.get("rect") or node.get("AXFrame") or node
    try:
        if isinstance(frame, str):
            x, y, width, height = map(float, _NUMBER.findall(frame))
        else:
            x, y = float(frame["x"]), float(frame["y"])
            width, height = float(frame["width"]), float(frame["height"])
        return Rect(round(x), round(y), round(x + width), round(y + height))
    except (KeyError, TypeError, ValueError, OverflowError):  # iOS has infinite frames too
        return NOWHERE
