import pytest

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.fields import shows_typed
from podium_actors.ui.select.resolve import resolve
from podium_actors.ui.select.selector import Selector
from tests.ui.screens import node, rows, screen

LABELS = ("Total (3)", "Total 3", "$5", "C++ [beta", "Cafe\u0301\u00a0\u200fau  lait", "Two\nlines")


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Total (3)", ["Total (3)"]),
        ("$5", ["$5"]),
        ("TOTAL.*", ["Total (3)", "Total 3"]),
        ("Total", []),
        ("[beta", ["C++ [beta"]),
        ("café au lait", [LABELS[4]]),
        ("two lines", ["Two\nlines"]),
        ("Two.lines", ["Two\nlines"]),
    ],
)
def test_the_literal_comes_first_then_the_whole_regex(text, found):
    assert [e.label for e in Selector(text=text).find(screen(*rows(*LABELS))).elements] == found


@pytest.mark.parametrize("pattern", ["(a|aa)+(?<!a)\\1$", "((a{999}){999}){999}"])
def test_a_runaway_pattern_is_refused(pattern):
    with pytest.raises(PodiumError) as caught:
        Selector(text=pattern).find(screen(*rows("a" * 200 + "!")))
    assert caught.value.code is Code.INVALID_ARGUMENT


def test_several_matches_are_refused_with_ten_candidates():
    with pytest.raises(PodiumError) as caught:
        resolve(screen(*rows(*["Delete"] * 12)), Selector(text="delete"))
    assert (caught.value.status, len(caught.value.candidates)) == ("ambiguous", 10)
    assert caught.value.candidates[1] == {
        "index": 1,
        "label": "Delete",
        "center": {"x": 250, "y": 75},
    }


def test_a_button_and_its_own_label_are_one_match():
    button = node("Button", "", (0, 0, 200, 100), node(text="Go"), desc="Go", clickable=True)
    assert resolve(screen(button), Selector(text="Go")).rect.width == 100


@pytest.mark.parametrize(
    ("before", "text", "after", "accepted"),
    [
        ("", "4111222233", "4111 2222 33", True),
        ("", "abc", "ab", False),
        ("", "abc", "abcabc", False),
        ("", "a b", "ab", False),
        ("ab", "ab", "ab", False),
        ("ab", "X", "aXb", True),
        ("Search", "cat", "cat", True),
    ],
)
def test_reading_typed_text_back(before, text, after, accepted):
    earlier, field = (screen(node("EditText", v, hint="")).elements[1] for v in (before, after))
    assert shows_typed(field, earlier, text, replaced=False) == accepted


@pytest.mark.parametrize(
    ("text", "shown"), [("Pay 1.00", "Pay 1000"), ("Wait...", "Waiting"), ("No.", "Now")]
)
def test_a_decimal_point_or_a_full_stop_is_no_wildcard(text, shown):
    assert not Selector(text=text).find(screen(*rows(shown))).elements
