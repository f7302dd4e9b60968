"""Findings as a caller reads them, each with a selector that finds its element."""

import re
from collections import Counter

from podium_actors.errors import excerpt
from podium_actors.ui.audit.findings import Finding
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.select.semantic import semantic_ids
from podium_actors.ui.text import tidy

_NEEDS_NO_QUOTES = re.compile(r'[^\s"@][^"@]{0,39}(?<!\s)')
_LABEL_LENGTH = 30
_LABEL_REACH = 8  # descendants, among which a control's own label is looked for


def finding_list(screen: Screen, findings: list[Finding]) -> list[dict[str, object]]:
    names = _Names(screen)
    listed: list[dict[str, object]] = []
    for finding in findings:
        element, count = finding.element, len(finding.rects)
        target = names.of(element) if element else ""
        said = element is None or target.startswith(("id:", "label:"))
        keys = {
            "code": finding.code,
            "target": target,
            "label": "" if said or element is None else _label(screen, element),
            "frame": None if element or finding.rects[0].empty else finding.rects[0].frame,
            "with": names.of(finding.other) if finding.other else "",
            "detail": finding.detail,
            "count": count if count > 1 else 0,
        }
        listed.append({key: value for key, value in keys.items() if value})
    return listed


def _label(screen: Screen, element: Element) -> str:
    """Never from inside a field, where it may be what was typed."""
    end = element.index + 1 if element.role is Role.INPUT else element.end
    held = screen.elements[element.index : min(end, element.index + _LABEL_REACH)]
    return excerpt(next(filter(None, (tidy(e.name) for e in held)), ""), _LABEL_LENGTH)


class _Names:
    """The plainest selector that fits one element only, without a search for each."""

    def __init__(self, screen: Screen) -> None:
        self._semantic = semantic_ids(screen)
        self._labels: Counter[str] = Counter()
        self._positions: dict[Element, int] = {}
        kinds: Counter[str] = Counter()
        for element in screen.without_bars():
            self._labels.update({tidy(element.name), tidy(element.description)})
            kinds.update({element.kind, element.role.value})
            self._positions[element] = kinds[element.kind]

    def of(self, element: Element) -> str:
        semantic, label = self._semantic[element.index], tidy(element.name)
        if semantic == element.short_id and _NEEDS_NO_QUOTES.fullmatch(semantic):
            return f"id:{semantic}"
        if self._labels[label] == 1 and _NEEDS_NO_QUOTES.fullmatch(label):
            return f"label:{label}"
        by_path = element in self._positions and re.fullmatch(r"\w{1,40}", element.kind)
        if by_path and not (element.identifier and re.fullmatch(r"[\w-]{1,60}", semantic)):
            return f"//{element.kind}[{self._positions[element]}]"
        return semantic
