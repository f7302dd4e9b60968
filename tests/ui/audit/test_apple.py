import pytest

from podium_actors.errors import PodiumError
from podium_actors.ui.audit.accessibility import Issue, placed
from podium_actors.ui.audit.apple import parse_issues, xctest_names
from podium_actors.ui.audit.finding_form import finding_list
from podium_actors.ui.audit.survey import Survey
from podium_actors.ui.geometry import NOWHERE, Rect
from tests.ui.audit.audits import RULER, button
from tests.ui.screens import screen


def issue(kind, detail):
    return {
        "auditType": "XCUIAccessibilityAuditTypeTextClipped",
        "compactDescription": "Text clipped",
        "detailedDescription": detail,
        "elementAttributes": {"type": kind, "rect": {"x": 1, "y": 2, "width": 30, "height": 40}},
    }


def test_types_are_sent_by_apples_names():
    assert xctest_names(["hit-region"]) == ["XCUIAccessibilityAuditTypeHitRegion"]


def test_the_long_description_is_kept_except_of_a_field():
    answer = [issue("StaticText", "At larger sizes"), issue("SecureTextField", "hunter2 is cut")]
    assert [(i.audit_type, i.description, i.rect) for i in parse_issues(answer)] == [
        ("text-clipped", "Text clipped: At larger sizes", (1, 2, 31, 42)),
        ("text-clipped", "Text clipped", (1, 2, 31, 42)),
    ]


@pytest.mark.parametrize("answer", [None, {}, ["text"]])
def test_another_answer_is_not_a_clean_audit(answer):
    with pytest.raises(PodiumError, match="list of issues"):
        parse_issues(answer)


def test_an_issue_outside_the_tree_keeps_its_frame():
    shown = screen(button("Save", (0, 0, 100, 100)))
    rects = [Rect(0, 0, 100, 100), Rect(5, 5, 9, 9), NOWHERE]
    findings = placed([Issue("trait", "Odd", "Button", r) for r in rects], Survey(shown, RULER))
    assert [f.get("target") or f.get("frame") for f in finding_list(shown, findings)] == [
        "id:save",
        {"x": 5, "y": 5, "width": 4, "height": 4},
        None,
    ]
