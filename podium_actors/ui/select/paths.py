"""The subset of CSS and XPath that makes sense on a native tree."""

import re
from collections.abc import Callable, Sequence

import msgspec

from podium_actors.errors import invalid
from podium_actors.ui.screen import Element
from podium_actors.ui.text import quoted, tidy

_PATH = re.compile(r"(//)?([\w.*]*)((?:\[(?:[^\]\"']|\"[^\"]*\"|'[^']*')*\])*)")
_PREDICATE = re.compile(r"""\[(?:(\d{1,6})|@?([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([\w.-]+)))\]""")
_MEANT_AS_A_PATH = re.compile(r"//[\w*]|\w*\[(?:@|[\w-]+\s*=)")

_ATTRIBUTES: dict[str, Callable[[Element], Sequence[str]]] = {
    "text": lambda e: e.texts,
    "value": lambda e: [e.value],
    "role": lambda e: [e.role.value],
    **dict.fromkeys(("label", "name", "content-desc"), lambda e: [e.label, e.description, e.name]),
    **dict.fromkeys(("id", "identifier", "resource-id"), lambda e: [e.identifier, e.short_id]),
    **dict.fromkeys(("hint", "placeholder"), lambda e: [e.hint]),
    **dict.fromkeys(("type", "class"), lambda e: [e.type, e.kind]),
    "enabled": lambda e: [str(e.enabled).lower()],
    "checked": lambda e: [str(e.checked).lower()],
    "selected": lambda e: [str(e.selected).lower()],
    "focused": lambda e: [str(e.focused).lower()],
    "clickable": lambda e: [str(e.clickable).lower()],
}


def is_kind(element: Element, kind: str) -> bool:
    """By its role, or by its class with or without the package."""
    return kind in (element.role.value, element.kind, element.type)


class Path(msgspec.Struct, frozen=True):
    kind: str
    predicates: tuple[int | tuple[str, str], ...]  # a position from 1, or an attribute's value

    def select(self, elements: Sequence[Element]) -> Sequence[Element]:
        if self.kind not in ("", "*"):
            elements = [element for element in elements if is_kind(element, self.kind)]
        for predicate in self.predicates:
            if isinstance(predicate, int):
                elements = elements[predicate - 1 : predicate] if predicate else []
            else:
                read, wanted = _ATTRIBUTES[predicate[0]], tidy(predicate[1])
                elements = [e for e in elements if wanted in map(tidy, read(e))]
        return elements


def parse_path(target: str) -> Path | None:
    """None for what is only a label that happens to begin like a path, such as "[Draft]"."""
    if re.fullmatch(r"#\S+", target):
        return Path("", (("id", target[1:]),))
    if re.fullmatch(r"\.[A-Za-z]\w*", target):
        return Path(target[1:], ())
    match = _PATH.fullmatch(target)
    found = list(_PREDICATE.finditer(match[3])) if match else []
    if match and (match[1] or (found and target[0] != "[") or any(p[2] for p in found)):
        understood = "".join(p[0] for p in found) == match[3]
        if understood and all(p[1] or p[2] in _ATTRIBUTES for p in found):
            parts = (int(p[1]) if p[1] else (p[2], p[3] or p[4] or p[5] or "") for p in found)
            return Path(match[2], tuple(parts))
    if _MEANT_AS_A_PATH.match(target):
        raise invalid(
            f"{quoted(target)} is not a path that a native screen supports.",
            'Use #id, role[attr="v"] or //role[@attr="v"][n], where attr is one of '
            f"{', '.join(_ATTRIBUTES)}. For a label that looks like a path, write label:X.",
        )
    return None
