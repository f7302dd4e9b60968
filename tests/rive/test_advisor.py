import lxml.html
import pytest

from podium_actors.formats.rive.advisor import advise_rive
from podium_actors.formats.rive.reader import read_rive
from podium_actors.formats.rive.report import render_rive_report
from tests.rive.files import BOOLEAN, NUMBER, TRIGGER, artboard, game, machine, riv, thing

EVENT = thing(128, {4: "done"})


@pytest.mark.parametrize(
    ("data", "rules", "score", "grade"),
    [
        (game(), [], 100, "A"),
        (riv(artboard("Logo")), ["nothing-drivable", "no-state-machine"], 80, "B"),
        (game() + thing(128, {4: "won"}), ["duplicate-name"], 85, "B"),
        (game(second_machine={"win": TRIGGER}), [], 100, "A"),
        (game({"Trigger 1": TRIGGER, "Boolean 12": BOOLEAN}), ["default-name"] * 2, 90, "A"),
        (game({"a/b": TRIGGER, "on\xa0": BOOLEAN}), ["unsafe-name"] * 2, 90, "A"),
        (game({"winNow": TRIGGER, "is_muted": BOOLEAN}), ["mixed-naming"], 99, "A"),
        (game(run=""), ["unnamed-text-run"], 99, "A"),
        (
            riv(artboard("Logo"), machine("Main", {"go": TRIGGER})),
            ["triggers-without-events", "inputs-without-view-model"],
            94,
            "A",
        ),
        (game({f"Number {i}": NUMBER for i in range(6)}), ["default-name"] * 6, 70, "C"),
        (game({f"Number {i}": NUMBER for i in range(8)}), ["default-name"] * 8, 60, "D"),
        (game({f"Number {i}": NUMBER for i in range(30)}), ["default-name"] * 30, 0, "F"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else None,
)
def test_findings_make_the_score_and_the_grade(data, rules, score, grade):
    advice = advise_rive(read_rive(data))
    assert [finding.rule for finding in advice.findings] == rules
    assert (advice.score, advice.grade) == (score, grade)
    assert all(finding.fix for finding in advice.findings)


def test_one_mistake_in_many_artboards_is_one_finding():
    boards = (artboard(name) + machine("State Machine 1", {}) for name in "AB")
    (finding,) = advise_rive(read_rive(game() + b"".join(boards))).findings
    assert finding.path == "A/State Machine 1"
    assert "2 times" in finding.message


def test_names_stay_text_in_the_report_which_loads_nothing():
    name = "</title></bdi><script>x()</script><img src=a>\"'&amp;"
    data = game({name: TRIGGER}, run=name) + artboard(name) + thing(105, {203: name})
    page = lxml.html.fromstring(render_rive_report(read_rive(data), name))
    assert page.xpath("//script | //img | //link | //*[@src or @href]") == []
    assert page.findtext(".//title").startswith(name)
    assert [text.text for text in page.iter("bdi")].count(name) == 5
    assert "url(" not in page.findtext(".//style")
