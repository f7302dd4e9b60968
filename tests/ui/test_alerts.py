import pytest

from podium_actors.ui.alerts import answer_button, debug_banners
from tests.ui.screens import node, rows, screen


@pytest.mark.parametrize(
    ("labels", "accepted", "dismissed"),
    [
        (["Don\u2019t Allow", "Allow"], "Allow", "Don\u2019t Allow"),
        (["Cancel", "Discard"], "Discard", "Cancel"),
        (["Continue", "Delete Account"], "Continue", None),
        (["OK"], "OK", "OK"),
        (["Erase iPhone"], None, None),
        (["Cancel"], None, "Cancel"),
        (["Abbrechen", "Erlauben"], None, None),
    ],
)
def test_no_button_is_pressed_on_a_guess(labels, accepted, dismissed):
    buttons = screen(*rows(*labels)).elements[1:]
    chosen = [answer_button(buttons, accept=accept) for accept in (True, False)]
    assert [button and button.label for button in chosen] == [accepted, dismissed]


@pytest.mark.parametrize(
    ("label", "box", "found"),
    [
        ("2, Possible leak", (25, 1800, 975, 1920), True),
        ("2, Place order, $24.00", (40, 1800, 960, 1930), False),
        ("!, Warning", (40, 1800, 960, 1930), True),
    ],
)
def test_an_apps_own_bar_is_no_debug_banner(label, box, found):
    assert bool(debug_banners(screen(node("View", label, box)), units_per_dp=2.5)) == found
