import json
from dataclasses import replace

import pytest
from PIL import Image

from podium_actors.sandbox import Sandbox
from podium_actors.sandbox.app import canvas
from podium_actors.sandbox.sandbox import IPHONE
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import listing
from tests.ui.audit.audits import button
from tests.ui.screens import dump, node, window

TOGGLES = ["id:terms", "id:newsletter", "id:plan_free", "id:plan_pro"]


@pytest.fixture
def sandbox():
    with Sandbox(android=1, simulators=1) as running:
        yield running


@pytest.fixture
async def with_wda(serve, sandbox):
    (sandbox.bin / "idb_companion").unlink(missing_ok=True)
    return await serve(PODIUM_WDA_PROJECT=str(sandbox.wda_project))


@pytest.fixture(params=["android", "ios"])
def phone(request, server, sandbox):
    device = (sandbox.android if request.param == "android" else sandbox.simulators)[0]
    if request.param == "ios" and not (sandbox.bin / "idb_companion").exists():
        pytest.skip("fb-idb is not installed")
    device.show("home")
    return server.on(device)


def targets(result):
    return [finding["target"] for finding in result["findings"]]


def test_the_listing_is_short():
    entry = next(e for e in listing(Settings.load({})) if e["name"] == "screen_audit")
    assert len(json.dumps(entry, separators=(",", ":"))) <= 950


async def test_the_lint_uses_the_platforms_minimum(phone, sandbox):
    assert await phone.ok("screen_audit") == {"status": "ok", "total": 0, "findings": []}
    phone.device.show("form")
    result = await phone.ok("screen_audit", draw=True)
    assert targets(result) == TOGGLES
    ending = "x40 dp, needs 48" if phone.device in sandbox.android else "x40 pt, needs 44"
    assert all(finding["detail"].endswith(ending) for finding in result["findings"])
    with Image.open(result["path"]) as picture:
        box, zoom = phone.device.bounds("terms"), picture.width / phone.device.size[0]
        assert picture.getpixel((box.right * zoom - 2, box.centre[1] * zoom)) == (230, 25, 75)
    assert phone.hits == []


async def test_measuring(phone):
    form, row = phone.device.bounds("open_form"), phone.device.bounds("open_list")
    one = (await phone.ok("screen_audit", targets=["Form"]))["measures"]
    assert one["frame"] == {
        "x": form.left,
        "y": form.top,
        "width": form.width,
        "height": form.height,
    }
    assert one["toScreen"]["right"] == phone.device.size[0] - form.right
    assert one["toParent"]["left"] == form.left
    two = await phone.ok("screen_audit", targets=["Form", "kind:Button @beside id:open_form"])
    assert two["measures"]["gap"] == {"x": row.left - form.right, "y": -form.height}
    assert two["measures"]["offsets"]["left"] == row.left - form.left
    assert two["measures"]["aligned"] == ["top", "bottom", "centerY"]
    assert (await phone.error("screen_audit", targets=["kind:Button"]))["code"] == "AMBIGUOUS"


@pytest.mark.parametrize(("shift", "aligned"), [(5, ["left", "right", "centerX"]), (6, [])])
async def test_edges_align_within_two_dp(android, shift, aligned):
    buttons = button("A", (0, 300, 200, 400)), button("B", (shift, 500, 200 + shift, 600))
    android.device.show_dump(dump(window(*buttons, box=(0, 0, 1080, 2400))))
    result = await android.ok("screen_audit", targets=["A", "B"])
    assert (result["measures"]["aligned"], result["unitsPerDp"]) == (aligned, 2.625)


async def test_accessibility_from_the_tree_and_the_pixels(phone, monkeypatch):
    assert targets(await phone.ok("screen_audit", auditTypes=["contrast"])) == []
    monkeypatch.setattr(canvas, "ACCENT", "#aaaaaa")
    phone.device.show("form")
    result = await phone.ok("screen_audit", auditTypes=["all"])
    # Archive is faint too, but it is disabled.
    assert targets(result) == ["id:submit", *TOGGLES]
    assert result["findings"][0]["detail"] == "2.32:1, needs 4.5 (#ffffff on #aaaaaa)"
    assert result["judgedBy"] == "tree"
    assert any(line.startswith("dynamic-type, element-detection") for line in result["skipped"])


async def test_webdriveragent_runs_the_systems_audit_where_there_is_one(with_wda, sandbox):
    new = with_wda.on(sandbox.simulators[0])
    old = with_wda.on(sandbox.add_simulator(replace(IPHONE, os_version="16.4")))
    for phone, judge in ((new, "system"), (old, "tree")):
        phone.device.show("form")
        result = await phone.ok("screen_audit", auditTypes=["hit-region"])
        assert (result["judgedBy"], targets(result)) == (judge, TOGGLES)
    assert "since iOS 17" in result["skipped"][0]
    assert targets(await new.ok("screen_audit", auditTypes=["trait"])) == []
    assert "skipped" not in await new.ok("screen_audit"), "it tells the status bar's height"


async def test_a_baseline(phone, tmp_path):
    baseline = (await phone.ok("screenshot", saveTo=str(tmp_path / "home.png")))["path"]
    with Image.open(baseline) as image:
        image.paste("red", (0, 0, 300, 40))  # another time on the clock
        image.save(baseline)
    same = await phone.ok("screen_audit", baseline=baseline)
    assert same == {"status": "ok", "matches": True, "changedPercent": 0, "statusBar": "ignored"}
    await phone.ok("tap_on", id="count")
    changed = await phone.ok("screen_audit", baseline=baseline, draw=True)
    assert not changed["matches"]
    assert 0 < changed["changedPercent"] < 0.1
    (region,), label = changed["regions"], phone.device.bounds("taps")
    assert label.top <= region["y"] < region["y"] + region["height"] <= label.bottom
    with Image.open(changed["path"]) as picture:
        assert (230, 25, 75) in {colour for _, colour in picture.getcolors(2**16)}
    assert (await phone.ok("screen_audit", baseline=baseline, threshold=0.1))["matches"]


async def test_a_comparison_that_was_not_made_is_no_pass(android, tmp_path, monkeypatch):
    async def refusal(name):
        error = await android.error("screen_audit", baseline=str(tmp_path / name), threshold=99)
        return f"{error['message']} {error['remediation']}"

    Image.new("RGB", (2400, 1080)).save(tmp_path / "turned.png")
    Image.new("RGB", (540, 1200)).save(tmp_path / "small.png")
    Image.new("RGB", (1080, 2400)).save(tmp_path / "blank.png")
    Image.new("RGB", (1080, 2400)).save(tmp_path / "lossy.jpg")
    (tmp_path / "half.png").write_bytes((tmp_path / "blank.png").read_bytes()[:200])
    assert "orientation_set" in await refusal("turned.png")
    assert "540x1200 pixels and the screen is 1080x2400" in await refusal("small.png")
    assert "not a PNG" in await refusal("lossy.jpg")
    assert "damaged" in await refusal("half.png")
    assert "not a file" in await refusal(".")
    (tmp_path / "lfs.png").write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in await refusal("lfs.png")
    monkeypatch.setattr(canvas.Canvas, "paint", lambda *_: None)  # screenshots are forbidden
    assert "both blank" in await refusal("blank.png")


async def test_findings_are_limited_and_paged(android):
    cut = [
        node(
            text=f"Paragraph {n} was cut sho…",
            box=(0, 100 + 9 * n, 500, 108 + 9 * n),
            id="p" * (n + 1),
        )
        for n in range(200)
    ]
    android.device.show_dump(dump(window(*cut, box=(0, 0, 1080, 2400))))
    few = await android.ok("screen_audit", limit=3)
    assert (len(few["findings"]), few["total"], few["counts"]) == (3, 200, {"truncated": 200})
    assert "limit" in few["next"][0]
    pages = [await android.ok("screen_audit", limit=500)]
    android.device.show("home")
    while cursor := pages[-1].get("nextCursor"):
        pages.append(await android.ok("screen_audit", cursor=cursor))
    assert len({target for page in pages for target in targets(page)}) == 200
    assert all(
        len(json.dumps(page, separators=(",", ":"), ensure_ascii=False)) < 10_000 for page in pages
    )


async def test_a_password_is_never_echoed(android):
    inside = node(text="hunter2…", box=(0, 300, 50, 320))
    field = node("EditText", "hunter2…", (0, 300, 60, 340), inside, password=True, clickable=True)
    android.device.show_dump(dump(window(field, box=(0, 0, 1080, 2400))))
    for arguments in ({}, {"auditTypes": ["all"]}, {"targets": ["kind:EditText"]}):
        result = await android.ok("screen_audit", **arguments)
        assert result.get("findings") or result["measures"]
        assert "hunter2" not in json.dumps(result)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"targets": []}, "one or two"),
        ({"targets": ["a", "b", "c"]}, "one or two"),
        ({"targets": ["Delete @beside"]}, "not a selector"),
        ({"targets": ["a"], "auditTypes": ["all"]}, "at most one"),
        ({"auditTypes": []}, "at least one"),
        ({"auditTypes": ["colour"]}, "'contrast'"),
        ({"limit": 0}, "1 to 500"),
        ({"threshold": 1}, "needs a baseline"),
        ({"baseline": "a.png", "threshold": 100}, "below 100"),
        ({"baseline": "no/such.png"}, "does not exist"),
        ({"cursor": "stale"}, "expired"),
    ],
)
async def test_bad_arguments_are_refused_before_the_device_is_touched(
    android, sandbox, arguments, words
):
    assert words in (await android.error("screen_audit", **arguments))["message"]
    assert sandbox.adb_requests == []
