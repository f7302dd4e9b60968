"""The selector engine: forms, the ladder and relations."""

import unicodedata

import pytest

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.select.resolve import resolve
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.select.semantic import semantic_ids
from podium_actors.ui.trees.android import parse_dump
from podium_actors.ui.trees.ios import parse_idb, parse_xctest
from tests import needs
from tests.ui.screens import node, rows, screen


def invoice(name, top):
    title = node("TextView", f"Invoice {name}", (0, top, 500, top + 100))
    delete = node(
        "Button", "Delete", (700, top, 900, top + 100), id="app:id/delete", clickable=True
    )
    return node("LinearLayout", "", (0, top, 1000, top + 100), title, delete)


PAGE = screen(
    node("TextView", "Name", (0, 0, 300, 50)),
    node("EditText", "Ada", (0, 60, 500, 160), id="app:id/first_name"),
    invoice("A", 200),
    invoice("B", 300),
    invoice("C", 400),
    node("Button", "Sign in", (0, 600, 400, 700), clickable=True),
    node("Button", "Next", (500, 600, 900, 700), clickable=True),
    node("TextView", "[Draft]", (0, 800, 400, 900)),
    node("TextView", "see @below it", (0, 900, 400, 1000)),
    node("ImageButton", "", (900, 0, 1000, 50), desc="Close", clickable=True),
)


@pytest.mark.parametrize(
    ("target", "top", "rung", "confidence"),
    [
        ("button_sign-in_0", 600, "semantic-id", 1),
        ("first_name", 60, "semantic-id", 1),
        ("delete_1", 300, "semantic-id", 1),
        ("#first_name", 60, "css", 0.95),
        ('button[label="Sign in"]', 600, "css", 0.95),
        ("//button[@text='Delete'][3]", 400, "xpath", 0.95),
        ("sign-in", 600, "partial-semantic-id", 0.85),
        ("SIGN IN", 600, "label", 0.64),
        ("[Draft]", 800, "label", 0.6),
        ("proceed", None, "", 0),
        ("continue", 600, "synonym", 0.604),
        ("dismiss", 0, "synonym", 0.673),
    ],
)
def test_the_ladder(target, top, rung, confidence):
    selector = Selector.of(target, loose=True)
    found = selector.find(PAGE)
    if top is None:
        assert not found.elements
    else:
        assert resolve(PAGE, selector).rect.top == top
        assert (found.rung, found.confidence) == (rung, confidence)


@pytest.mark.parametrize("target", ["continue", "first", "label:sign in", "label:Ada", "text:Sign"])
def test_outside_an_intent_nothing_is_guessed_and_forms_are_literal(target):
    assert not Selector.of(target).find(PAGE).elements


def test_a_synonym_matches_whole_words_only():
    assert not Selector.of("close", loose=True).find(screen(*rows("Next", "Inbox"))).near


@pytest.mark.parametrize(("target", "count"), [("Delete", 3), ("Invoice", 3), ("delete", 3)])
def test_the_ladder_fails_closed_with_three_candidates(target, count):
    with pytest.raises(PodiumError) as caught:
        resolve(PAGE, Selector.of(target, loose=True))
    assert (caught.value.code, len(caught.value.candidates)) == (Code.AMBIGUOUS, count)
    for candidate in caught.value.candidates:
        assert resolve(PAGE, Selector.of(candidate["semanticId"])).label == candidate["label"]


@pytest.mark.parametrize(
    ("target", "top"),
    [
        ("Delete @beside Invoice B", 300),
        ("id:delete @inside kind:LinearLayout @containing text:Invoice C", 400),
        ("kind:LinearLayout @containing Invoice A", 200),
        ("kind:input @below Name", 60),
        ("Delete @above Sign in", 400),
        ("kind:Button @below label:Invoice A @below text:Ada", 600),
        ('text:"see @below it"', 900),
    ],
)
def test_relations(target, top):
    assert resolve(PAGE, Selector.of(target)).rect.top == top


@pytest.mark.parametrize("target", ["Delete @beside Invoice Z", "Delete @beside Sign in"])
def test_a_relation_never_settles_for_another_row(target):
    assert not Selector.of(target).find(PAGE).elements


@pytest.mark.parametrize(
    "target",
    [
        "id:",
        "@below A",
        "A @below",
        '//a[@b="c"]',
        "//a//b",
        'button[label="x',
        "screen:A @below B",
    ],
)
def test_a_bad_selector_is_refused(target):
    with pytest.raises(PodiumError) as caught:
        Selector.of(target)
    assert caught.value.code is Code.INVALID_ARGUMENT


@pytest.mark.parametrize("label", ["Crème brûlée", "한국어", "সময়", "ＡＢＣ", "Don't"])
@pytest.mark.parametrize("dress", ["\ue88a, {}", "{}\u00a0\ue001", "\u200f{}\u3000"])
def test_labels_match_in_any_normal_form_spacing_and_with_icons(label, dress):
    shown = screen(
        *rows(dress.format(unicodedata.normalize("NFD", label).replace("'", "’")), "\ue88a")
    )
    for selector in (Selector(text=label), Selector.of(label), Selector.of(f"label:{label}")):
        assert resolve(shown, selector).rect.top == 0
    assert resolve(shown, Selector.of("text:\ue88a")).rect.top == 50


@pytest.mark.parametrize(
    "path",
    [
        *needs.samples("uiautomator"),
        *needs.samples("idb-describe-all"),
        *needs.samples("wda-source"),
    ],
)
def test_semantic_ids_are_unique_and_each_finds_its_own_element(path):
    read = {"uiautomator": parse_dump, "wda-source": parse_xctest}.get(path.parent.name, parse_idb)
    shown = read(path.read_text("utf-8"))
    names = semantic_ids(shown)
    assert len(set(names)) == len(names)
    for element, name in zip(shown.elements, names, strict=True):
        assert resolve(shown, Selector(semantic_id=name)) is element
        assert resolve(shown, Selector.of(name, loose=True)) is element


def test_a_semantic_id_holds_no_typed_value_and_dodges_an_identifier_like_it():
    shown = screen(node("EditText", "secret"), node(id="a"), node(id="a"), node(id="a_0"))
    assert semantic_ids(shown)[1:] == ["input_unlabeled_0", "a_1", "a_2", "a_0"]


def test_a_guess_is_never_a_position_and_never_beats_an_exact_label():
    buys = [node("Button", "Buy", (0, 99 * n, 99, 99 * n + 50), id="buy") for n in range(3)]
    assert not Selector.of("2", loose=True).find(screen(*buys)).elements
    close = node("Button", "Close my account", (0, 0, 99, 50), id="delete_account")
    with pytest.raises(PodiumError, match="matches 2"):
        resolve(
            screen(close, node("Button", "Delete", (0, 99, 99, 150), id="bin")),
            Selector.of("delete", loose=True),
        )


def test_a_button_built_of_parts_is_named_for_its_label():
    parts = [
        node("View", "", (0, 0, 99, 50), node(text=t), clickable=True)
        for t in ("Discard", "Submit")
    ]
    assert semantic_ids(screen(*parts))[1::2] == ["element_discard_0", "element_submit_0"]


@pytest.mark.parametrize(
    "target",
    [
        "Delete @beside Invoice B",
        "Delete @beside due B",
        "Delete @inside kind:cell @containing Invoice B",
    ],
)
def test_the_button_of_a_row_of_two_lines(target):
    def row(name, top):
        title = node("TextView", f"Invoice {name}", (0, top, 500, top + 50))
        detail = node("TextView", f"due {name}", (0, top + 150, 500, top + 200))
        delete = node("Button", "Delete", (700, top + 70, 900, top + 130), clickable=True)
        return node("LinearLayout", "", (0, top, 1000, top + 200), title, detail, delete)

    shown = screen(
        node("ListView", "", (0, 0, 1000, 2000), row("A", 0), row("B", 200), scrollable=True)
    )
    assert resolve(shown, Selector.of(target)).rect.top == 270


def test_candidates_name_their_rows():
    with pytest.raises(PodiumError) as caught:
        resolve(PAGE, Selector(text="Delete"))
    assert [c["beside"] for c in caught.value.candidates] == [f"Invoice {n}" for n in "ABC"]
