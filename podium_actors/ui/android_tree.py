"""A uiautomator dump as a `Screen`."""

import re
from functools import lru_cache

from lxml import etree

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.android_windows import SystemReport, stack_windows
from podium_actors.ui.geometry import NOWHERE, Rect
from podium_actors.ui.screen import MASK, Element, Role, Screen, close_subtrees

_PARSER = etree.XMLParser(resolve_entities=False, no_network=True, remove_blank_text=True)
_BOUNDS = re.compile(r"\[(-?\d+),(-?\d+)\]\[(-?\d+),(-?\d+)\]")
_CHARACTER_REFERENCES = re.compile(r"(?:&#(?:\d{1,7}|x[0-9a-fA-F]{1,6});)+")
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_ROLE_BY_SUFFIX = {
    "EditText": Role.INPUT,
    "AutoCompleteTextView": Role.INPUT,
    "AutoComplete": Role.INPUT,
    "CheckBox": Role.CHECKBOX,
    "CheckedTextView": Role.CHECKBOX,
    "RadioButton": Role.RADIO,
    "Switch": Role.SWITCH,
    "SwitchCompat": Role.SWITCH,
    "SwitchMaterial": Role.SWITCH,
    "ToggleButton": Role.SWITCH,
    "Button": Role.BUTTON,
    "TextView": Role.TEXT,
    "ImageView": Role.IMAGE,
    "Image": Role.IMAGE,
}


def parse_dump(xml: str, backend: str = "", report: SystemReport | None = None) -> Screen:
    """Reads the stock dump, the resident server's (a root for each window) and Appium's."""
    roots = [node for node in _document(xml) if isinstance(node.tag, str)]
    if not roots:
        raise _unreadable("it holds no window")
    windows = [(root.get("package", ""), _flatten(root)) for root in roots]
    return stack_windows(windows, backend, report)


def _document(xml: str) -> etree._Element:
    start, end = xml.find("<hierarchy"), xml.rfind("</hierarchy>")
    if start < 0 or end < 0:
        raise _unreadable("it holds no window")
    xml = xml[start : end + len("</hierarchy>")]
    try:
        return etree.fromstring(xml.encode(), _PARSER)
    except (etree.XMLSyntaxError, UnicodeEncodeError):
        pass
    try:
        return etree.fromstring(_repaired(xml).encode(), _PARSER)
    except etree.XMLSyntaxError as error:
        raise _unreadable(f"it is not well-formed XML ({error.msg})") from None


def _repaired(xml: str) -> str:
    """Android writes an emoji as two surrogate references at times, and control characters too."""

    def rejoin(references: re.Match[str]) -> str:
        numbers = [
            int(n[1:], 16) if n[0] == "x" else int(n) for n in references[0][2:-1].split(";&#")
        ]
        text = "".join(chr(min(number, 0x10FFFF)) for number in numbers)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return "".join(f"&#{ord(c)};" for c in _FORBIDDEN.sub("\ufffd", text))

    return _FORBIDDEN.sub("\ufffd", _CHARACTER_REFERENCES.sub(rejoin, xml))


def _flatten(root: etree._Element) -> list[Element]:
    elements: list[Element] = []
    index_of: dict[etree._Element | None, int] = {}
    for index, node in enumerate(root.iter(etree.Element)):
        index_of[node] = index
        elements.append(_element(node, index, index_of.get(node.getparent(), -1)))
    close_subtrees(elements)
    return elements


def _element(node: etree._Element, index: int, parent: int) -> Element:
    get = node.get
    class_name = get("class", "")
    role = _role(class_name)
    text, description = get("text", ""), get("content-desc", "")
    secure = get("password") == "true"
    order = get("drawing-order", "")
    element = Element(
        index=index,
        parent=parent,
        type=class_name,
        role=role,
        rect=_rect(get("bounds", "")),
        label=text or description,
        description=description if text and description != text else "",
        identifier=get("resource-id", ""),
        enabled=get("enabled") != "false",
        clickable=get("clickable") == "true",
        scrollable=get("scrollable") == "true",
        focused=get("focused") == "true",
        selected=get("selected") == "true",
        secure=secure,
        hidden=get("visible-to-user") == "false",
        checked=get("checked") == "true" if get("checkable") == "true" else None,
        drawing_order=int(order) if order.isdecimal() and len(order) < 9 else 0,
    )
    if role is Role.INPUT or secure:
        # A field's text is its value, and an empty field shows its hint as its text.
        hint = get("hint", "")
        value = "" if text == hint or (secure and text == description) else text
        element.role, element.label, element.description = Role.INPUT, description, ""
        element.hint, element.value = hint, MASK * len(value) if secure else value
    return element


@lru_cache(maxsize=512)
def _role(class_name: str) -> Role:
    roles = (role for suffix, role in _ROLE_BY_SUFFIX.items() if class_name.endswith(suffix))
    return next(roles, Role.ELEMENT)


@lru_cache(maxsize=4096)
def _rect(bounds: str) -> Rect:
    match = _BOUNDS.fullmatch(bounds[:64])
    return Rect(*map(int, match.groups())) if match else NOWHERE


def _unreadable(why: str) -> PodiumError:
    return PodiumError(
        Code.UNREADABLE,
        f"The screen's UI dump cannot be used: {why}.",
        'Wake the screen (press_key "power") if it is off, and try again; or take a screenshot.',
    )
