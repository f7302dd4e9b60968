"""What is asked of XCTest's accessibility audit, and what WebDriverAgent answers."""

import json
import re
from collections.abc import Collection

from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.ui.audit.accessibility import AuditType, Issue
from podium_actors.ui.screen import Role
from podium_actors.ui.trees.ios import Node, element_of, idb_frame, text_at

_PREFIX = "XCUIAccessibilityAuditType"
_WORD_START = re.compile(r"(?<!^)(?=[A-Z])")


def xctest_names(types: Collection[AuditType]) -> list[str]:
    return [_PREFIX + name.title().replace("-", "") for name in types]


def parse_issues(answer: object) -> list[Issue]:
    if not isinstance(answer, list) or not all(isinstance(item, dict) for item in answer):
        raise PodiumError(
            Code.COMMAND_FAILED,
            "WebDriverAgent did not answer with a list of issues.",
            "Check that its URL is WebDriverAgent's, and that it is up to date.",
        )
    return [_issue(item) for item in answer]


def _issue(item: Node) -> Issue:
    node = item.get("elementAttributes")
    node = node if isinstance(node, dict) else {}
    kind = text_at(node, "type").removeprefix("XCUIElementType")
    element = element_of(
        kind, idb_frame(json.dumps(node)), label="", value="", hint="", identifier=""
    )
    summary, detail = text_at(item, "compactDescription"), text_at(item, "detailedDescription")
    # The long form may quote what a field holds.
    if detail and element.role is not Role.INPUT and not detail.startswith(summary):
        summary = f"{summary}: {detail}"
    name = _WORD_START.sub("-", text_at(item, "auditType").removeprefix(_PREFIX)).lower()
    return Issue(excerpt(name, 40), excerpt(summary, 160), element.type, element.rect)
