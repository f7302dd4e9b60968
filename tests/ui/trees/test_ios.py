import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.reach import Cause, touch_point
from podium_actors.ui.screen import LayerKind, Role
from podium_actors.ui.trees.ios import parse_idb, parse_xctest
from podium_actors.ui.trees.ios_navigation import back_button, blank_spot
from podium_actors.ui.trees.maestro import parse_hierarchy
from tests.needs import samples, shared

# Elements, size, name, the keyboard's top, the status bar's bottom, and one label's centre.
EXPECTED = {
    "keyboard-emoji-nested.json": (82, (402, 874), "LINE Dev", 539, 51, "閉じる", (374, 84)),
    "keyboard-hangul-nested.json": (45, (402, 874), "LINE Dev", 538, 51, "ㄱ", (120, 671)),
    "keyboard-qwerty-nested.json": (57, (402, 874), "LINE Dev", 538, 51, "Q", (22, 617)),
    "settings-japanese-nested.json": (22, (402, 874), "アカウント", None, 51, "戻る", (38, 100)),
    "springboard-flat-handmade.json": (14, (393, 852), "Springboard", None, 32, "Maps", (61, 425)),
    "rn-login.xml": (30, (414, 896), "RCCView", None, None, "The App", (48, 70)),
    "settings-chinese-big.xml": (327, (414, 896), "设置", None, None, "设置", (207, 70)),
    "springboard-2016-shape.json": (45, (375, 667), "", None, 20, "Safari", (187, 625)),
    "springboard-chinese-rekeyed.json": (
        93, (414, 896), "Home screen icons", None, 48, "相机", (255, 334),
    ),
    "todo-list.xml": (76, (393, 852), "ToDoList", None, None, "Continue", (196, 766)),
}  # fmt: skip


def sample(name):
    folder = "idb-describe-all" if name.endswith(("nested.json", "handmade.json")) else "wda-source"
    parse = parse_idb if folder.startswith("idb") else parse_xctest
    return parse(shared(f"samples/{folder}/{name}").read_bytes())


def labelled(screen, label):
    return next(e for e in screen.elements[1:] if e.label == label)


def node(kind, frame, label=None, *children, **more):
    rect = dict(zip(("x", "y", "width", "height"), frame, strict=True))
    return {"type": kind, "label": label, "rect": rect, "children": list(children), **more}


def app(*children, label="Shop"):
    return parse_xctest(
        json.dumps({"value": node("Application", (0, 0, 402, 874), label, *children)})
    )


@pytest.mark.parametrize("path", [*samples("idb-describe-all"), *samples("wda-source")])
def test_every_capture_parses_to_the_right_values(path):
    count, size, name, keyboard_top, bar_bottom, label, centre = EXPECTED[path.name]
    screen = sample(path.name)
    keyboard, bar = screen.top(LayerKind.KEYBOARD), screen.top(LayerKind.SYSTEM_BAR)
    assert (len(screen.elements), screen.bounds, screen.name) == (count, Rect(0, 0, *size), name)
    assert (keyboard and keyboard.rect.top, bar and bar.rect.bottom) == (keyboard_top, bar_bottom)
    assert touch_point(screen, labelled(screen, label)) == centre
    assert not screen.knows_focus
    assert not any(layer.modal for layer in screen.layers)
    assert all(screen.elements[e.parent].contains(e) for e in screen.elements[1:])


@pytest.mark.parametrize("layout", ["emoji", "hangul", "qwerty"])
def test_the_tab_bar_beneath_a_captured_keyboard_is_not_one_of_its_keys(layout):
    screen = sample(f"keyboard-{layout}-nested.json")
    assert "keyboard" in touch_point(screen, labelled(screen, "タブバー")).predicate
    assert screen.is_chrome(labelled(screen, "音声入力"))
    assert not screen.is_chrome(labelled(screen, "自動保存をオフにする"))


def test_captured_fields_switches_and_hidden_views():
    login = sample("rn-login.xml")
    fields = [(e.value, e.secure) for e in login.elements if e.role is Role.INPUT]
    assert fields == [("alice", False), ("•" * 9, True)]
    switch = next(e for e in sample("settings-chinese-big.xml").elements if e.role is Role.SWITCH)
    assert (switch.label, switch.checked, switch.value) == ("飞行模式", False, "")
    todo = sample("todo-list.xml")
    assert touch_point(todo, labelled(todo, "Add Task")).cause is Cause.OUT_OF_VIEW
    assert labelled(todo, "Enter Code").identifier == "maskedElement"


def test_a_placeholder_is_a_hint_and_a_secret_is_never_shown():
    box = (0, 100, 400, 40)
    screen = app(
        node("TextField", box, value="Email", placeholderValue="Email"),
        node("SecureTextField", box, value="Password", placeholderValue="Password"),
        node("SecureTextField", box, value="hunter2", placeholderValue="Password"),
        node("SecureTextField", box, value="hunter2"),
    )
    assert [(e.hint, e.value) for e in screen.elements[1:]] == [
        ("Email", ""),
        ("Password", ""),
        ("Password", "•" * 7),
        ("", ""),
    ]


@pytest.mark.parametrize(("owner", "kind"), [("Shop", "DIALOG"), (" ", "SYSTEM_DIALOG")])
def test_an_alert_is_a_layer_with_its_buttons(owner, kind):
    buttons = [node("Button", (x, 480, 130, 44), text) for x, text in ((70, "No"), (200, "Yes"))]
    behind = node("Button", (0, 100, 100, 40), "Pay")
    screen = app(behind, node("Alert", (66, 380, 270, 150), "Sure?", *buttons), label=owner)
    layer = screen.top(LayerKind[kind])
    assert [button.label for button in screen.buttons_of(layer)] == ["No", "Yes"]
    assert touch_point(screen, labelled(screen, "Pay")).cause is Cause.BEHIND_DIALOG


def test_a_row_beneath_the_navigation_bar_is_out_of_view():
    row = node("Cell", (0, 60, 402, 40), "Under")
    bar = node("NavigationBar", (0, 54, 402, 50), None, rawIdentifier="Orders")
    screen = app(bar, node("Table", (0, 0, 402, 874), None, row))
    assert screen.name == "Orders"
    assert touch_point(screen, labelled(screen, "Under")).cause is Cause.OUT_OF_VIEW


def test_a_keyboard_parked_below_the_screen_covers_nothing():
    screen = app(node("Button", (0, 800, 80, 50), "Tab"), node("Keyboard", (0, 874, 402, 233)))
    assert screen.top(LayerKind.KEYBOARD) is None


def test_only_a_certain_back_button_is_taken_for_one():
    def with_button(label, **more):
        button = node("Button", (16, 56, 60, 44), label, **more)
        return app(node("NavigationBar", (0, 54, 402, 50), None, button))

    assert back_button(with_button("Edit")) is None
    assert back_button(with_button("Zurück", rawIdentifier="BackButton")) == Point(46, 78)
    assert back_button(sample("rn-login.xml")) == Point(48, 70)


def test_a_screen_full_of_controls_has_no_blank_spot():
    screen = app(node("Cell", (0, 0, 402, 874), "Delete everything"))
    assert blank_spot(screen, Rect(0, 538, 402, 874)) is None


def test_mobileclis_list_has_no_app_around_it():
    listed = [node("Switch", (10, 100, 50, 30), "Wi-Fi", value="1", enabled=False)]
    dump = json.dumps({"status": "ok", "data": {"elements": listed}})
    (switch,) = parse_xctest(dump, bounds=Rect(0, 0, 402, 874)).elements
    assert (switch.checked, switch.enabled, switch.clickable) == (True, False, True)


def test_maestros_hierarchy_on_both_platforms():
    def output(bounds, **attributes):
        field = {"attributes": {"bounds": "[0,100][400,140]", **attributes}}
        window = {"attributes": {"bounds": bounds}, "children": [field]}
        return f"Running on X\n{json.dumps({'attributes': {}, 'children': [window]}, indent=1)}\n"

    ios = parse_hierarchy(output("[0,0][402,874]", hintText="Email", value="Email"), ios=True)
    assert (ios.elements[1].role, ios.elements[1].hint, ios.elements[1].value) == (
        "input",
        "Email",
        "",
    )
    label = 'a <b> & "c"\nd'
    android = parse_hierarchy(output("[0,0][1080,2400]", text=label), ios=False)
    assert (android.bounds.width, android.elements[1].label) == (1080, label)


EMPTY_APP = json.dumps([{"type": "Application", "frame": node("", (0, 0, 9, 9))["rect"]}])


@pytest.mark.parametrize("dump", ["", "[]", "null", "{}", '[{"type": "But', "<a><b>", EMPTY_APP])
def test_nothing_is_never_an_empty_screen(dump):
    for parse in (parse_idb, parse_xctest, lambda text: parse_hierarchy(text, ios=True)):
        with pytest.raises(PodiumError) as raised:
            parse(dump)
        assert raised.value.code is Code.UNREADABLE


KEYS = st.sampled_from(["type", "children", "frame", "rect", "value", "AXLabel", "x", "attributes"])
ANY_JSON = st.recursive(
    st.none() | st.floats() | st.sampled_from(["Application", "Keyboard", "{{0,0},{9,9}}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
)


@given(ANY_JSON)
def test_any_json_is_a_screen_or_unreadable(document):
    for parse in (parse_idb, parse_xctest):
        try:
            assert parse(json.dumps(document)).elements
        except PodiumError as error:
            assert error.code is Code.UNREADABLE  # noqa: PT017 - either outcome is right


def test_the_cost_is_linear():
    def seconds(rows):
        cells = [node("Cell", (0, 44 * row, 402, 44), f"Row {row}") for row in range(rows)]
        began = time.process_time()
        assert len(app(node("Table", (0, 0, 402, 874), None, *cells)).elements) == rows + 2
        return time.process_time() - began

    assert seconds(20_000) < 40 * max(seconds(2_000), 0.01)


@pytest.mark.parametrize(
    ("label", "is_back"),
    [("Log Out", False), ("Delete All", False), ("Abmelden", False), ("Orders", True)],
)
def test_an_action_at_the_bars_edge_is_no_back_button(label, is_back):
    bar = node("NavigationBar", (0, 54, 402, 44), None, node("Button", (0, 54, 90, 44), label))
    assert (back_button(app(bar)) is not None) == is_back


def test_a_back_word_counts_in_other_languages():
    assert back_button(sample("settings-japanese-nested.json")) == Point(38, 100)


@pytest.mark.parametrize(("kind", "blank"), [("Map", False), ("Image", False), ("Other", True)])
def test_only_a_plain_container_is_blank(kind, blank):
    screen = app(node("Button", (0, 0, 80, 44), "Go"), node(kind, (0, 100, 402, 438)))
    assert (blank_spot(screen, Rect(0, 538, 402, 874)) is not None) == blank


@pytest.mark.parametrize(
    ("text", "buttons", "is_alert"),
    [
        ((80, 380, 240, 22), [(66, 440, 135, 44), (201, 440, 135, 44)], True),
        ((80, 380, 240, 22), [(66, 450, 135, 44), (201, 450, 135, 44)], True),
        ((16, 380, 370, 22), [(16, 440, 370, 44)], False),  # as wide as a page
        ((80, 380, 240, 22), [(151, 440, 100, 44)], False),  # an empty list's Retry
        ((80, 120, 240, 22), [(66, 160, 270, 44)], False),  # not in the middle
    ],
)
def test_an_apps_alert_with_nothing_around_it_is_known_by_its_shape(text, buttons, is_alert):
    def loose(kind, frame, label):
        return {"type": kind, "AXLabel": label, "frame": node(kind, frame)["rect"]}

    parts = [loose("StaticText", text, "Sure?"), *(loose("Button", b, "OK") for b in buttons)]
    screen = parse_idb(json.dumps([loose("Application", (0, 0, 402, 874), "Shop"), *parts]))
    assert (screen.dialog is not None) == is_alert
