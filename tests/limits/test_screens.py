import io
import json

import pytest
from PIL import Image

from podium_actors.automation.acting.text_entry import MAX_ECHO
from podium_actors.automation.looking import baselines
from podium_actors.automation.steps import MAX_TEXT
from podium_actors.errors import PodiumError
from podium_actors.formats.media.images import MAX_PIXELS, decode
from podium_actors.tools.audit import MAX_FINDINGS
from podium_actors.tools.paging import KEPT_ITEMS, KEPT_LISTS, PAGE_BYTES, PAGE_ITEMS, Pages
from podium_actors.ui.fields import shows_typed
from podium_actors.ui.snapshot import json_form, text_form
from podium_actors.ui.snapshot.refs import RefBook
from tests.limits.table import limit
from tests.ui.screens import dump, node, screen, window

CUT = "Cut, and ends in …"
PAGED = "The rest follows by `cursor`"
EXPIRED = "The oldest list's cursor is refused"


@limit("Screens", "Text typed in one call", MAX_TEXT, "characters", usual=500)
async def test_typing(android):
    android.device.show("form")
    typed = await android.ok("input_text", id="name", text="語" * MAX_TEXT)
    assert (android.device.app.fields["name"], typed["verified"]) == ("語" * MAX_TEXT, True)
    assert len(typed["text"]) == MAX_ECHO
    assert len(json.dumps(typed, ensure_ascii=False).encode()) < 10_000
    error = await android.error("input_text", id="name", text="a" * (MAX_TEXT + 1), clear=True)
    assert (error["code"], android.device.app.fields["name"][0]) == ("INVALID_ARGUMENT", "語")


@pytest.mark.usefixtures("capped")
def test_reading_back_from_a_long_document_is_quick():
    def field(value):
        return screen(node("EditText", value)).elements[-1]

    long = "a" * 10**6
    before = field(f"{long}b{long}")
    assert not shows_typed(before, before, "a", replaced=False)
    assert not shows_typed(field(f"{long}c{long}a"), before, "a", replaced=False)
    assert shows_typed(field(f"{long}bxy{long}"), before, "xy", replaced=False)


async def shown(android, length, **options):
    android.device.show_dump(dump(window(node(text="w" * length))))
    result = await android.ok("inspect_screen", **options)
    return result["text"] if "text" in result else result["elements"][0]["label"]


async def check_label(android, most, **options):
    assert "w" * most in await shown(android, most, **options)
    assert "w" * (most - 1) + "…" in await shown(android, most + 1, **options)


@limit(
    "Screens",
    "A label in `inspect_screen`'s text",
    text_form.TEXT_LIMIT,
    "characters",
    usual=300,
    past=CUT,
)
async def test_a_label_in_a_line(android):
    await check_label(android, text_form.TEXT_LIMIT, format="text")


@limit(
    "Screens",
    "A label in `inspect_screen`'s text, with `filter`",
    text_form.FILTERED_TEXT_LIMIT,
    "characters",
    usual=300,
    past=f'{CUT}; `format: "raw"` has it whole',
)
async def test_a_label_that_was_asked_for(android):
    await check_label(android, text_form.FILTERED_TEXT_LIMIT, format="text", filter="w")


@limit(
    "Screens",
    "A label in `inspect_screen`'s JSON",
    json_form.MAX_TEXT,
    "characters",
    usual=300,
    past=CUT,
)
async def test_a_label_in_json(android):
    await check_label(android, json_form.MAX_TEXT, format="json")


@limit("Screens", "Findings of an audit", MAX_FINDINGS, usual=30, past="Counted, by code")
async def test_findings(android):
    async def audit(count):
        places = (divmod(n, 4) for n in range(count))
        cut = [
            node(
                text=f"Paragraph {y} {x} was cut sho…",
                box=(250 * x, 100 + 14 * y, 250 * x + 200, 110 + 14 * y),
                id="p" * (y + 1) + "q" * (x + 1),
            )
            for y, x in places
        ]
        android.device.show_dump(dump(window(*cut, box=(0, 0, 1080, 2400))))
        pages = [await android.ok("screen_audit", limit=MAX_FINDINGS)]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(await android.ok("screen_audit", cursor=cursor))
        return sum(len(page["findings"]) for page in pages), pages[0]["counts"]

    for count in (MAX_FINDINGS, MAX_FINDINGS + 1):
        assert await audit(count) == (MAX_FINDINGS, {"truncated": count})


@limit("Screens", "A baseline PNG of `screen_audit`", baselines.MAX_BYTES, "bytes", usual=5 * 2**20)
async def test_a_baseline(android, tmp_path):
    path = tmp_path / "baseline.png"
    await android.ok("screenshot", saveTo=str(path))
    with path.open("r+b") as file:
        file.truncate(baselines.MAX_BYTES)
        assert (await android.ok("screen_audit", baseline=str(path)))["matches"]
        file.truncate(baselines.MAX_BYTES + 1)
    assert "too large" in (await android.error("screen_audit", baseline=str(path)))["message"]


@limit("Screens", "A picture that is decoded", MAX_PIXELS, "pixels", usual=6_000_000)
def test_a_picture():
    def png(height):
        Image.new("1", (10_000, height)).save(data := io.BytesIO(), "PNG")
        return data.getvalue()

    assert decode(png(MAX_PIXELS // 10_000)).width == 10_000
    with pytest.raises(PodiumError, match="pixels, and the limit"):
        decode(png(MAX_PIXELS // 10_000 + 1))


@limit("Calls", "Size of a list in one result", PAGE_BYTES, "bytes", usual=3000, past=PAGED)
@limit("Calls", "Items of a list in one result", PAGE_ITEMS, usual=50, past=PAGED)
def test_a_page():
    pages = Pages()
    assert pages.first("s", [0] * PAGE_ITEMS).next_cursor is None
    assert len(pages.follow("s", pages.first("s", [0] * (PAGE_ITEMS + 1)).next_cursor).items) == 1
    half = "x" * (PAGE_BYTES // 2 - 20)
    assert pages.first("s", [half, half]).next_cursor is None
    assert pages.follow("s", pages.first("s", [half, half, "y" * 40]).next_cursor).items == [
        "y" * 40
    ]


@limit("Calls", "Lists kept for their `cursor`", KEPT_LISTS, usual=16, past=EXPIRED)
@limit(
    "Calls", "Items of all lists kept for their `cursor`", KEPT_ITEMS, usual=10_000, past=EXPIRED
)
@pytest.mark.parametrize(("lists", "items"), [(KEPT_LISTS, 1), (2, KEPT_ITEMS // 2)])
def test_cursors(lists, items):
    pages = Pages()
    oldest, second, *_ = (pages.keep("s", [0] * items) for _ in range(lists))
    assert pages.follow("s", oldest).total == items
    pages.keep("s", [0])
    assert pages.follow("s", second).total == items
    with pytest.raises(PodiumError, match="expired"):
        pages.follow("s", oldest)


def test_a_control_with_hundreds_of_described_parts_makes_no_endless_line():
    bars = [node("ImageView", "", (n, 0, n + 1, 99), desc=f"Day {n}.") for n in range(900)]
    chart = screen(node("View", "", (0, 0, 900, 99), *bars, clickable=True))
    lines = text_form.lines(RefBook().read(chart))
    assert (max(map(len, lines)) < 1000, "".join(lines).count("Day ")) == (True, 900)
