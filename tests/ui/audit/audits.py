"""Auditing a hand-made or captured screen without a device."""

from podium_actors.ui.audit.finding_form import finding_list
from podium_actors.ui.audit.lint import lint
from podium_actors.ui.audit.survey import Ruler, Survey
from podium_actors.ui.geometry import Rect
from tests.ui.screens import node

# Two pixels to the dp, so the slack is 4 and the smallest target 96.
RULER = Ruler(bounds=Rect(0, 0, 1000, 2000), scale=2, unit="dp", smallest_target=48)


def button(text, box, *children, **attributes):
    named = {"id": text.lower().replace(" ", "_"), "clickable": True, **attributes}
    return node("Button", text, box, *children, **named)


def group(box, *children, **attributes):
    return node("ViewGroup", "", box, *children, **attributes)


def found(screen, code=None, ruler=RULER, judge=lint):
    listed = finding_list(screen, judge(Survey(screen, ruler)).findings)
    return [finding for finding in listed if code in (None, finding["code"])]


def details(screen, code, ruler=RULER):
    return [finding["detail"] for finding in found(screen, code, ruler)]
