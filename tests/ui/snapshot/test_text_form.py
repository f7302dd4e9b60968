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


def page(*texts):
    return screen(*rows(*texts), button("Cancel", 900), button("Confirm", 1000))


@pytest.mark.parametrize(
    ("before", "after", "lives"),
    [
        (["Save this draft?"], ["Delete your account?"], False),
        (["Alice"], ["Bob"], False),
        (["Invoice 1041"], ["Invoice 2077"], False),
        (["Photos", "This removes one photo"], ["Photos", "This erases your account"], False),
        (["Cart", "1 item"], ["Cart", "2 items"], True),
        (["Sync", "Status: idle"], ["Sync", "Status: done"], True),
        (["Timer", "00:59"], ["Timer", "01:00"], True),
        (["Sign in"], ["Sign in", "Wrong password"], True),
    ],
)
def test_a_ref_does_not_confirm_another_question(before, after, lives):
    book = RefBook()
    confirm = max(book.read(page(*before)).items)
    assert is_stale(book, confirm, page(*after)) != lives


def two_column_list(*rows_of_texts):
    def row(texts, top):
        cells = [
            node("TextView", t, (200 * n, top, 200 * n + 190, top + 50))
            for n, t in enumerate(texts)
        ]
        return node("LinearLayout", "", (0, top, 1000, top + 50), *cells, button("Delete", top))

    inner = [row(texts, 400 + 50 * n) for n, texts in enumerate(rows_of_texts)]
    view = node("ListView", "", (0, 400, 1000, 1900), *inner, scrollable=True)
    return screen(node(text="Inbox"), button("New", 320), view)


def test_rows_that_begin_alike_are_not_taken_for_each_other():
    book = RefBook()
    first = book.read(two_column_list(*(("Invoice", name) for name in "ABC")))
    a, b, _ = [ref for ref, item in first.items.items() if item.texts == ["Delete"]]
    later = two_column_list(*(("Invoice", name) for name in "BCD"))
    assert is_stale(book, a, later)
    assert book.element(b, later).rect.top == 400


def test_a_ref_survives_a_change_elsewhere_in_its_row():
    book = RefBook()
    last = max(book.read(two_column_list(("Tea", "1"), ("Milk", "1"))).items)
    assert book.element(last, two_column_list(("Tea", "1"), ("Milk", "2"))).rect.top == 450


def test_a_pile_of_identical_controls_is_one_line():
    assert text_of(*[button("Pin", 0)] * 3000) == ["[1]..[3000] x3000 button: Pin"]


def test_nothing_that_tells_things_apart_is_dropped():
    texts = rows("AA batteries 4 pack", "4", "Not Paid", "Paid")
    assert text_of(
        node("View", "", (0, 0, 900, 200), *texts, clickable=True),
        node(
            "View",
            "",
            (0, 300, 99, 350),
            node("TextView", "Week", (0, 300, 99, 350)),
            selected=True,
        ),
        node("ProgressBar", "", (0, 400, 99, 450)),
        button("\ue872", 500, id="trash"),
        node("TextView", "[7\u200b] Pay", (0, 600, 99, 650)),
    ) == [
        "[1] button: AA batteries 4 pack | 4 | Not Paid | Paid",
        "[2] selected: Week",
        "[3] progress",
        "[4] button id=trash: \ue872",
        "[5]: [7\u200b\\] Pay",
    ]


def test_more_typed_into_a_password_is_a_change():
    book = RefBook()
    before, after = (
        book.read(screen(node("EditText", "•" * n, password=True, id="pin"))) for n in (2, 3)
    )
    assert changes(before, after) == ["~ [1] password id=pin filled"]
