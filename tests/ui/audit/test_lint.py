import json
import sys

import msgspec
import pytest

from podium_actors.ui.audit.accessibility import AUDIT_TYPES, audit_tree
from podium_actors.ui.audit.lint import lint
from podium_actors.ui.audit.survey import Survey
from podium_actors.ui.trees.android import parse_dump
from podium_actors.ui.trees.ios import parse_idb, parse_xctest
from tests.ui.audit.audits import RULER, button, details, found, group
from tests.ui.screens import dump, node, screen, window

IOS = msgspec.structs.replace(RULER, scale=1, unit="pt", smallest_target=44)


def ios(kind, box, *children, **keys):
    x, y, right, bottom = box
    rect = {"x": x, "y": y, "width": right - x, "height": bottom - y}
    return {"type": kind, "rect": rect, "children": children, **keys}


def ios_screen(*children):
    whole = tuple(IOS.bounds)
    return parse_xctest(
        json.dumps(ios("Application", whole, ios("Window", whole, *children), label="App"))
    )


@pytest.mark.parametrize(("left", "expected"), [(296, []), (294, ["by 3x50 dp"])])
def test_overlap_begins_beyond_two_points(left, expected):
    shown = screen(button("Save", (0, 200, 300, 300)), button("Undo", (left, 200, 600, 300)))
    assert details(shown, "overlap") == expected


def test_two_buttons_and_their_labels_collide_once():
    shown = screen(
        button("Save", (0, 200, 300, 300), node(text="Save", box=(20, 220, 280, 280))),
        button("Undo", (200, 200, 500, 300), node(text="Undo", box=(220, 220, 480, 280))),
    )
    assert found(shown) == [
        {"code": "overlap", "target": "id:save", "with": "id:undo", "detail": "by 50x50 dp"}
    ]


@pytest.mark.parametrize(
    "children",
    [
        [button("Save", (0, 200, 300, 300)), button("Undo", (0, 200, 300, 300))],
        [button("Save", (0, 200, 600, 300)), node(text="Terms apply", box=(20, 220, 200, 280))],
        [
            node("View", desc="Title", box=(0, 0, 300, 50)),
            node("View", desc="$9", box=(250, 0, 400, 50)),
        ],
        [
            button(
                "Row", (0, 0, 1000, 100), node(text="Title"), node(text="$9", box=(50, 0, 200, 50))
            )
        ],
    ],
    ids=["same place", "text under a button", "flutter texts", "within a row"],
)
def test_these_overlap(children):
    assert len(found(screen(*children), "overlap")) == 1


@pytest.mark.parametrize(
    "children",
    [
        [button("", (0, 200, 300, 300)), node(text="Save", box=(20, 220, 280, 280))],
        [node("EditText", box=(0, 200, 800, 320)), button("Clear", (710, 210, 810, 310))],
        [button("Card", (0, 200, 900, 600)), button("Like", (780, 220, 880, 320))],
        [button("Map", (0, 0, 1000, 1500)), button("Locate", (800, 1450, 900, 1550))],
        [
            group((0, 0, 1000, 2000), button("Row", (0, 1700, 1000, 1850)), scrollable=True),
            button("Add", (800, 1800, 950, 1950)),
        ],
        [
            group((0, 0, 1000, 2000), button("Pay", (0, 200, 1000, 300))),
            group((0, 0, 700, 2000), button("About", (0, 250, 700, 350))),
        ],
    ],
    ids=["label", "icon in a field", "badge", "map", "floating over a list", "drawer"],
)
def test_these_overlays_are_meant(children):
    assert found(screen(*children), "overlap") == []


@pytest.mark.parametrize(
    ("box", "scrollable", "expected"),
    [
        ((96, 200, 504, 304), False, []),
        ((90, 200, 540, 300), False, ["left 5 dp, right 20 dp"]),
        ((90, 200, 540, 300), True, []),
    ],
)
def test_escaping_a_parent_that_does_not_scroll(box, scrollable, expected):
    shown = screen(group((100, 200, 500, 300), button("Save", box), scrollable=scrollable))
    assert details(shown, "escapes-parent") == expected


@pytest.mark.parametrize(
    ("children", "expected"),
    [
        ([button("Next", (900, 200, 1004, 300))], []),
        ([button("Next", (900, 200, 1060, 300))], [("off-screen", "right 30 dp")]),
        ([button("Next", (0, 2100, 200, 2200))], [("off-screen", "bottom 100 dp")]),
        ([group((0, 0, 1000, 500), button("Next", (900, 200, 1060, 300)), scrollable=True)], []),
        ([group((-700, 0, 0, 2000), button("In a drawer", (-600, 200, -100, 300)))], []),
        ([node("ImageView", box=(-50, 0, 500, 500))], []),
    ],
)
def test_off_screen(children, expected):
    assert [(f["code"], f["detail"]) for f in found(screen(*children))] == expected


@pytest.mark.parametrize(("side", "expected"), [(92, []), (90, ["45x45 dp, needs 48"])])
def test_a_small_target_is_judged_in_dp(side, expected):
    assert details(screen(button("Close", (0, 0, side, side))), "small-target") == expected


@pytest.mark.parametrize(("side", "expected"), [(42, []), (41, ["41x41 pt, needs 44"])])
def test_ios_asks_for_less(side, expected):
    shown = ios_screen(ios("Button", (0, 100, side, 100 + side), label="Close"))
    assert details(shown, "small-target", IOS) == expected


def test_a_row_cut_by_its_list_is_not_small_but_a_low_strip_of_chips_is():
    shown = screen(
        group((0, 200, 1000, 1000), button("Row", (0, 960, 1000, 1000)), scrollable=True),
        group((0, 0, 1000, 60), button("Chip", (100, 0, 300, 60)), scrollable=True),
    )
    assert [f["target"] for f in found(shown)] == ["id:chip"]


def test_a_cell_takes_the_touch_for_its_chevron_and_its_switch():
    parts = [
        ios("Button", (900, 115, 911, 129), label="chevron", isEnabled="0"),
        ios("Switch", (800, 106, 851, 137), label="Wi-Fi"),
    ]
    cell = ios("Cell", (0, 100, 1000, 144), *parts, label="Wi-Fi", rawIdentifier="wifi")
    assert found(ios_screen(cell), ruler=IOS) == []


def test_under_the_status_bar():
    bar = window(
        button("Clock", (0, 0, 40, 40)), box=(0, 0, 1000, 80), package="com.android.systemui"
    )
    app = window(button("Back", (0, 20, 100, 120)), button("Menu", (900, 30, 1000, 130)))
    assert found(parse_dump(dump(app, bar))) == [
        {
            "code": "under-status-bar",
            "target": "id:back",
            "detail": "centre (50, 70), bar ends at y 80",
        }
    ]
    assert list(lint(Survey(parse_dump(dump(app)), RULER)).skipped) == ["under-status-bar"]
    told = msgspec.structs.replace(RULER, status_bar=80)
    assert [f["target"] for f in found(parse_dump(dump(app)), ruler=told)] == ["id:back"]


@pytest.mark.parametrize(
    ("shown", "expected"),
    [
        (node(text="Invoice fr…"), ["Invoice fr…"]),
        (button("Invoice fr…", (0, 0, 300, 100), node(text="Invoice fr…")), ["Invoice fr…"]),
        (node(text="a" * 500 + "…"), ["…" + "a" * 39 + "…"]),
        (node(text="Loading messages…"), []),
        (node(text="扫描中…"), []),
        (node(text="Wait..."), []),
        (node("EditText", "what was typed…", hint="Type here…"), []),
    ],
)
def test_truncated(shown, expected):
    assert details(screen(shown), "truncated") == expected


def test_a_control_with_no_identifier_is_named_by_its_label_or_its_position():
    shown = screen(
        button("Save", (0, 0, 200, 100), id=""),
        node("ImageView", box=(0, 200, 200, 300)),
        node("ImageView", box=(0, 400, 200, 500), clickable=True),
        group((0, 600, 300, 700), node(text="Inbox", box=(0, 600, 200, 650)), clickable=True),
        group((0, 800, 200, 900), button("Wrapped", (0, 800, 200, 900), id=""), id="wrapper"),
    )
    assert found(shown) == [
        {"code": "no-identifier", "target": "label:Save"},
        {"code": "no-identifier", "target": "//ImageView[2]"},
        {"code": "no-identifier", "target": "//ViewGroup[1]", "label": "Inbox"},
    ]


def test_repeated_rows_are_one_finding_and_a_pair_is_two():
    def rows(count):
        boxes = [(0, 200 * n, 60, 200 * n + 60) for n in range(count)]
        return screen(*(group(box, button("Delete", box), id=f"row_{box[1]}") for box in boxes))

    assert [(f["target"], f["count"]) for f in found(rows(9))] == [("delete_0", 9)]
    assert [f["target"] for f in found(rows(2))] == ["delete_0", "delete_1"]


def test_what_a_dialog_hides_is_left_out():
    panel = group((100, 800, 900, 1200), button("OK", (700, 1100, 760, 1160)), id="parentPanel")
    windows = window(button("Tiny", (0, 0, 9, 9))), window(panel, box=(100, 800, 900, 1200))
    assert [f["target"] for f in found(parse_dump(dump(*windows)))] == ["id:ok"]


def test_a_flat_list_says_what_it_cannot_show():
    boxes = [("Application", (0, 0, 400, 800)), *[("Button", (390, 100, 420, 130))] * 2]
    flat = parse_idb(json.dumps([ios(kind, box, AXLabel="A") for kind, box in boxes]))
    verdict = lint(Survey(flat, IOS))
    assert {"overlap", "escapes-parent", "off-screen"} < set(verdict.skipped)
    assert {finding.code for finding in verdict.findings} == {"small-target", "no-identifier"}


def test_the_tree_tells_which_controls_cannot_be_read_out():
    shown = screen(
        button("", (0, 0, 200, 100), id="blank"),
        button("\ue5cd", (0, 200, 200, 300), id="glyph"),
        button("ic_close", (0, 400, 200, 500), id="asset"),
        button("", (0, 600, 200, 700), node(text="Inbox", box=(0, 600, 100, 650)), id="fine"),
        node("EditText", box=(0, 800, 200, 900), hint="Email"),
    )
    findings = found(shown, judge=lambda survey: audit_tree(survey, AUDIT_TYPES))
    assert {f["code"] for f in findings} == {"sufficient-element-description"}
    assert [(f["target"], f["detail"]) for f in findings] == [
        ("id:blank", "no label"),
        ("id:glyph", "no label"),
        ("id:asset", "its label is an asset's name"),
    ]


def tiles(count):
    side = int((2_000_000 / count) ** 0.5)
    corners = (divmod(n, 1000 // side) for n in range(count))
    return [(x * side, y * side, x * side + side + 6, y * side + side) for y, x in corners]


@pytest.mark.parametrize("layout", [tiles, lambda count: [(0, 0, 60, 60)] * count])
def test_the_work_grows_linearly(layout):
    def calls(count):
        shown = screen(*(button(f"B{n}", box, id="") for n, box in enumerate(layout(count))))
        made = 0

        def note(*_):
            nonlocal made
            made += 1

        sys.setprofile(note)
        try:
            assert found(shown, "overlap")
        finally:
            sys.setprofile(None)
        return made

    assert calls(5000) <= 12 * calls(500)
