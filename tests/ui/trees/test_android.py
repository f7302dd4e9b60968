import itertools
from xml.etree import ElementTree as ET

import msgspec
import pytest

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.geometry import Rect
from podium_actors.ui.reach import touch_point
from podium_actors.ui.screen import LayerKind
from podium_actors.ui.snapshot.json_form import element_list
from podium_actors.ui.trees.android import DumpReader, parse_dump
from tests import needs
from tests.ui.screens import dump, node, screen, window


@pytest.mark.parametrize("path", needs.samples("uiautomator"))
def test_every_real_dump_keeps_every_node_text_and_box(path):
    nodes = list(ET.parse(path).iter("node"))
    elements = parse_dump(path.read_text("utf-8")).elements
    assert len(elements) == len(nodes)
    for element, original in zip(elements, nodes, strict=True):
        assert {original.get("text"), original.get("content-desc")} - {""} <= set(element.texts)
        assert "[{},{}][{},{}]".format(*element.rect) == original.get("bounds")
        assert element.end - element.index == len(list(original.iter("node")))


def test_entities_negative_bounds_and_unlabelled_controls_survive():
    shown = screen(
        node("TextView", 'A & "B" <c>\nd', (-20, -5, 80, 45)), node("View", clickable=True)
    )
    (text, control), _ = element_list(shown, compact=True)
    assert text["label"] == 'A & "B" <c>\nd'
    assert text["frame"] == {"x": -20, "y": -5, "width": 100, "height": 50}
    assert control["semanticId"] == "element_unlabeled_1"


def test_split_surrogates_and_control_characters_cost_one_character_not_the_screen():
    xml = dump(window(node(text="TEXT"))).replace("TEXT", "&#55357;&#56397;&#0;a\x01&#55357;")
    assert parse_dump(f"noise{xml}UI hierchary dumped").elements[1].label == "👍\ufffda\ufffd\ufffd"


@pytest.mark.parametrize(
    "xml",
    [
        "",
        '<hierarchy rotation="0" />',
        "<hierarchy></hierarchy>",
        "<hierarchy><node></hierarchy>",
        '<!DOCTYPE a [<!ENTITY e "x">]><hierarchy><node text="&e;"/></hierarchy>',
        f"<hierarchy>{'<node>' * 5000}{'</node>' * 5000}</hierarchy>",
    ],
    ids=range(6),
)
def test_a_useless_dump_is_an_error_and_never_an_empty_screen(xml):
    with pytest.raises(PodiumError) as caught:
        parse_dump(xml)
    assert caught.value.code is Code.UNREADABLE


def test_a_password_in_the_clear_is_masked():
    assert screen(node("EditText", "hunter2", password=True)).elements[1].texts == ("•" * 7,)


def test_windows_stack_the_same_in_any_order():
    key = node("Button", "q", (0, 1300, 100, 1400), clickable=True)
    windows = [
        window(node("Button", "Send", (0, 1200, 200, 1400), clickable=True)),
        window(box=(500, 100, 900, 400)),
        window(key, box=(0, 60, 1000, 2000), package="com.google.android.inputmethod.latin"),
        window(box=(0, 0, 1000, 60), package="com.android.systemui"),
    ]
    for order in itertools.permutations(windows):
        shown = parse_dump(dump(*order))
        assert [(layer.kind, layer.rect.top) for layer in shown.layers] == [
            (LayerKind.APP, 0),
            (LayerKind.APP, 100),
            (LayerKind.KEYBOARD, 1300),
            (LayerKind.SYSTEM_BAR, 0),
        ]
        assert touch_point(shown, shown.elements[1]) == (100, 1250), "the half above the keyboard"


@pytest.mark.parametrize(
    ("orders", "label", "refused"),
    [((1, 2), "", True), ((2, 1), "Menu", False), ((0, 0), "Menu", True), ((0, 0), "", False)],
)
def test_a_control_drawn_over_the_target_stops_the_tap(orders, label, refused):
    shown = screen(
        node("Button", "Buy", clickable=True, order=orders[0]),
        node("View", label, (0, 0, 500, 500), clickable=True, order=orders[1]),
    )
    assert (touch_point(shown, shown.elements[1]) != Rect(0, 0, 100, 50).center) == refused


def test_a_reader_that_has_seen_other_dumps_reads_the_same_as_a_new_one():
    def fields(shown):
        return [msgspec.structs.astuple(element) for element in shown.elements]

    reader = DumpReader()
    same = node(text="a > b/", desc="</node>")
    dumps = [dump(window(same, node("View", "", (0, 0, 9, 9), *[same] * n))) for n in (0, 2, 1, 0)]
    screens = [reader.read(xml) for xml in dumps]
    assert [fields(shown) for shown in screens] == [fields(parse_dump(xml)) for xml in dumps]
    assert [element.parent for element in screens[1].elements] == [-1, 0, 0, 2, 2]


STATUS_BAR = window(box=(0, 0, 1000, 60), package="com.android.systemui")


def test_a_window_on_another_display_is_left_out():
    other = node("FrameLayout", "", (0, 0, 900, 900), node(text="Play"), **{"display-id": 1})
    assert [e.label for e in parse_dump(dump(window(node(text="Here")), other)).elements] == [
        "",
        "Here",
    ]


def test_bars_and_an_edge_handle_alone_are_no_screen():
    handle = window(box=(970, 1700, 1000, 2000), package="com.samsung.edge")
    with pytest.raises(PodiumError, match="only the system"):
        parse_dump(dump(STATUS_BAR, handle))


def test_a_short_sheet_at_the_bottom_is_the_apps():
    sheet = window(node("Button", "Log out", (0, 1800, 1000, 2000)), box=(0, 1800, 1000, 2000))
    (listed,), _ = element_list(parse_dump(dump(STATUS_BAR, sheet)), compact=True)
    assert listed["label"] == "Log out"


def test_the_clipboards_preview_covers_but_shows_nothing():
    text = node("TextView", "hunter2", (0, 1700, 300, 1900))
    inner = node("View", "", (0, 0, 1000, 2000), text, id="com.android.systemui:id/clipboard_ui")
    shown = parse_dump(dump(window(node(text="Hi")), window(inner, package="com.android.systemui")))
    assert [text for element in shown.elements for text in element.texts] == ["Hi"]
    assert (shown.dialog, shown.layers[-1].rect.top) == (None, 1700)
