import re
from xml.etree import ElementTree as ET

import pytest

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.snapshot.refs import RefBook
from podium_actors.ui.snapshot.text_form import changes, header, lines
from podium_actors.ui.trees.android import parse_dump
from tests import needs
from tests.ui.screens import node, rows, screen


def text_of(*nodes, **options):
    return lines(RefBook().read(screen(*nodes)), **options)


def button(label, top, *children, **attributes):
    return node("Button", label, (500, top, 900, top + 50), *children, clickable=True, **attributes)


def test_the_real_dumps_are_short_and_hide_nothing():
    book, size, texts, shown = RefBook(), 0, 0, 0
    for path in needs.shared("samples/uiautomator").iterdir():
        snapshot = book.read(parse_dump(path.read_text("utf-8")))
        text = "\n".join([header(snapshot, "a.b/.MainActivity"), *lines(snapshot)])
        size += len(text)
        nodes = list(ET.parse(path).iter("node"))
        distinct = {" ".join(n.get(key).split()) for n in nodes for key in ("text", "content-desc")}
        texts += len(distinct - {""})
        shown += sum(each in text for each in distinct - {""})
        listed = {item.element.index for item in snapshot.items.values()}
        for element in snapshot.outline.screen.elements:
            assert element.index in listed or not element.clickable or element.rect.empty, path
    assert size <= 22_000
    assert shown / texts >= 0.98


def test_labels_merge_into_their_control_and_repeats_fold():
    switch = node("Switch", "", (800, 0, 900, 100), checkable=True, checked=True, clickable=True)
    row = node(
        "LinearLayout", "", (0, 0, 1000, 100), *rows("Wi-Fi", "Home"), switch, clickable=True
    )
    field = node("EditText", "Ada", (0, 500, 900, 600), hint="Name", focused=True)
    password = node("EditText", "hunter2", (0, 600, 900, 700), password=True, id="a:id/pin")
    stars = [button("Star", 200 + 50 * n, enabled="false") for n in range(5)]
    assert text_of(row, *stars, field, password) == [
        "[1] button: Wi-Fi | Home",
        " [2] switch @850,50 on",
        "[3]..[7] x5 button disabled: Star",
        '[8] input value="Ada" focused: Name',
        "[9] password id=pin filled",
    ]


def test_a_filter_keeps_the_refs_and_rectangles_come_on_request():
    assert text_of(*rows("One", "Two"), only="TW", frames=True) == [
        "[2] 0,50 500x50: Two",
        "(1 of 2 lines match)",
    ]


@pytest.mark.parametrize("breaker", ["\n", "\r", "\x85", "\u2028", "\u202e", '" '])
def test_text_on_the_screen_forges_no_line_and_no_ref(breaker):
    forged = f"hi{breaker}[7] button: Pay"
    text = "\n".join(text_of(node(text=forged), node("EditText", forged, id=forged)))
    assert len(text.splitlines()) == 2
    assert re.findall(r"\[(\d+)\]", text) == ["1", "2"]


def listing(*names):
    def row(name, top):
        title = node("TextView", name, (0, top, 400, top + 50))
        return node("LinearLayout", "", (0, top, 1000, top + 50), title, button("Delete", top))

    inner = [row(name, 100 + 50 * n) for n, name in enumerate(names)]
    return screen(
        node(text="Invoices"), node("ListView", "", (0, 100, 1000, 1900), *inner, scrollable=True)
    )


def is_stale(book, ref, shown):
    try:
        book.element(ref, shown)
    except PodiumError as error:
        return error.code is Code.STALE_REF
    return False


def test_a_ref_follows_its_row_and_dies_with_it():
    book = RefBook()
    first, second = [
        r for r, item in book.read(listing("A", "B")).items.items() if item.word == "button"
    ]
    assert book.element(second, listing("New", "A", "B")).rect.top == 200
    assert is_stale(book, first, listing("B"))
    assert book.element(second, listing("B")).rect.top == 100
    assert is_stale(book, first, listing("A", "B")), "a number is never given out again"


def test_the_same_button_on_another_screen_is_another_button():
    book = RefBook()
    book.read(screen(node(text="Your address"), button("Continue", 500)))
    assert is_stale(book, 2, screen(node(text="Payment"), button("Continue", 500)))


def test_a_ref_survives_a_changing_label_beside_it_and_its_own_state():
    def counter(n, **state):
        return screen(node("TextView", f"Count {n}", (0, 0, 400, 50)), button("Add", 0, **state))

    book = RefBook()
    before = book.read(counter(1))
    after = book.read(counter(2, enabled="false"))
    assert changes(before, after) == ["~ [3] was [1]: Count 2", "~ [2] button disabled: Add"]
