"""A uiautomator dump as a `Screen`."""

import re
from functools import lru_cache
from typing import NamedTuple, cast

from lxml import etree
from msgspec.structs import replace

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.geometry import NOWHERE, Rect
from podium_actors.ui.screen import MASK, Element, Role, Screen
from podium_actors.ui.trees.android_windows import SystemReport, Window, shows_an_app, stack_windows

MAX_DEPTH = 256
_MASKS = set("•●*")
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


class _Tag(NamedTuple):
    element: Element  # not yet placed in a tree
    package: str | None  # None on another display, which touches do not reach
    closes: int  # how many nodes end before the next begins


class DumpReader:
    """Reads the stock dump, and the resident server's, which has a root for each window.

    From one read to the next most nodes are the same to the letter, so only the others are parsed.
    """

    def __init__(self, backend: str = "", *, loses_emoji: bool = False) -> None:
        self._backend = backend
        self._loses_emoji = loses_emoji
        self._known: dict[str, _Tag] = {}

    def read(self, xml: str, report: SystemReport | None = None) -> Screen:
        end = xml.rfind("</hierarchy>")
        # A "<" inside an attribute is always escaped, so this cuts at tags and nowhere else.
        pieces = xml[max(0, xml.find("<hierarchy")) : max(0, end)].split("<node")[1:]
        if not pieces:
            raise _unreadable("it holds no window")
        known = self._known
        tags = {piece: known.get(piece) for piece in pieces}
        tags.update(_parse_tags([piece for piece, tag in tags.items() if tag is None]))
        self._known = known = cast("dict[str, _Tag]", tags)
        screen = stack_windows(_nest([known[piece] for piece in pieces]), report)
        if not shows_an_app(screen):
            raise _unreadable("it holds only the system's bars")
        return replace(screen, backend=self._backend, loses_emoji=self._loses_emoji)


def parse_dump(xml: str, backend: str = "", report: SystemReport | None = None) -> Screen:
    return DumpReader(backend).read(xml, report)


def _parse_tags(pieces: list[str]) -> dict[str, _Tag]:
    """A piece is a node's attributes, then any closing tags up to the next node."""
    heads = [piece.partition("</node")[0].rstrip() for piece in pieces]
    flat = "".join(f"<node{head.removesuffix('>').removesuffix('/')}/>" for head in heads)
    nodes = _document(f"<all>{flat}</all>")
    if len(nodes) != len(pieces):
        raise _unreadable("it holds more than nodes")
    return {
        piece: _Tag(_element(node), _package(node), head.endswith("/>") + piece.count("</node"))
        for piece, head, node in zip(pieces, heads, nodes, strict=True)
    }


def _package(node: etree._Element) -> str | None:
    return node.get("package", "") if node.get("display-id", "0") in ("0", "-1") else None


def _nest(tags: list[_Tag]) -> list[Window]:
    windows: list[Window] = []
    tree: list[Element] = []
    unclosed: list[Element] = []
    for template, package, closes in tags:
        if not unclosed:
            tree = []
            windows += [] if package is None else [(package, tree)]
        element = replace(template, index=len(tree), parent=unclosed[-1].index if unclosed else -1)
        tree.append(element)
        unclosed.append(element)
        if not closes <= len(unclosed) <= MAX_DEPTH:
            raise _unreadable(f"it is not well-formed XML, or is deeper than {MAX_DEPTH}")
        for _ in range(closes):
            unclosed.pop().end = len(tree)
    if unclosed:
        raise _unreadable("it is not well-formed XML")
    return windows


def _document(xml: str) -> etree._Element:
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


def _element(node: etree._Element) -> Element:
    get = node.get
    class_name = get("class", "")
    role = role_of(class_name)
    text, description = get("text", ""), get("content-desc", "")
    secure = get("password") == "true"
    order = get("drawing-order", "")
    element = Element(
        index=0,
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
        element.maybe_hint = (
            get("hint") is None and bool(value) and not (secure and _MASKS & set(value))
        )
        element.hint, element.value = hint, MASK * len(value) if secure else value
    return element


@lru_cache(maxsize=512)
def role_of(class_name: str) -> Role:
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
