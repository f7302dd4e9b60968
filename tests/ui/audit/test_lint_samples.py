"""The lint on real captures. The expected findings and the densities are model-labelled."""

import pytest

from podium_actors.ui.audit.accessibility import AUDIT_TYPES, audit_tree
from podium_actors.ui.audit.finding_form import finding_list
from podium_actors.ui.audit.findings import fault
from podium_actors.ui.audit.lint import lint
from podium_actors.ui.audit.survey import Ruler, Survey
from podium_actors.ui.select.resolve import resolve
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.trees.android import parse_dump
from podium_actors.ui.trees.ios import parse_idb, parse_xctest
from tests import needs
from tests.ui.audit.audits import found

PARSERS = {"uiautomator": parse_dump, "wda-source": parse_xctest, "idb-describe-all": parse_idb}
SAMPLES = [sample for folder in PARSERS for sample in needs.samples(folder)]
# A dump does not give its density. These come from the size of its standard controls.
DENSITIES = {
    ("compose-emoji", "compose-form", "launcher-pixel"): 2.75,
    ("flutter-drawer", "flutter-file", "flutter-terminal"): 2.8125,
    ("flutter-chinese",): 3.25,
    ("launcher-android4",): 1,
    ("launcher-huawei", "native-tv", "webview"): 2,
    ("",): 2.625,
}
LAYOUT_FAULTS = {
    "compose-map-big.xml": {"overlap"},  # two search bars, one laid over the other
    "rn-login.xml": {"overlap", "escapes-parent"},  # fields of 51 pt in rows of 40
    "todo-list.xml": {"escapes-parent"},  # two elements far outside the button that holds them
}


def surveyed(path):
    screen = PARSERS[path.parent.name](path.read_text("utf-8"))
    if path.parent.name != "uiautomator":
        return Survey(screen, Ruler(bounds=screen.bounds, unit="pt", smallest_target=44))
    scale = next(scale for names, scale in DENSITIES.items() if path.name.startswith(names))
    return Survey(screen, Ruler(bounds=screen.bounds, scale=scale, unit="dp", smallest_target=48))


@pytest.mark.parametrize("path", SAMPLES)
def test_a_shipped_screen_has_few_findings_and_no_false_layout_fault(path):
    survey = surveyed(path)
    findings = lint(survey).findings
    codes = {finding.code for finding in findings} - {"small-target", "no-identifier"}
    assert codes == LAYOUT_FAULTS.get(path.name, set())
    assert len(findings) <= 15
    assert len(audit_tree(survey, AUDIT_TYPES).findings) <= 15


@pytest.mark.parametrize("path", SAMPLES)
def test_the_target_of_a_finding_finds_its_element(path):
    survey = surveyed(path)
    elements = [place.element for place in survey.shown]
    listed = finding_list(survey.screen, [fault("any", element) for element in elements])
    assert [resolve(survey.screen, Selector.of(f["target"])) for f in listed] == elements


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (
            "uiautomator/native-shop-catalog.xml",
            [("30x30", 1), ("24x24", 1), ("30x30", 1), ("20x20", 20)],
        ),
        ("uiautomator/flutter-file-tree.xml", [("384x28", 18), ("24x24", 18)]),
        ("uiautomator/launcher-huawei-chinese.xml", []),
        ("wda-source/settings-chinese-big.xml", []),
    ],
)
def test_the_small_targets_of_real_screens(name, expected):
    survey = surveyed(needs.shared(f"samples/{name}"))
    findings = found(survey.screen, "small-target", survey.ruler)
    assert [(f["detail"].split()[0], f.get("count", 1)) for f in findings] == expected
