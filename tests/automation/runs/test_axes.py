import asyncio
import itertools

from tests.automation.runs.conftest import COUNT, hits, ids, trace_of
from tests.harness import APP, eventually

AT_HOME = {"action": "assertVisible", "text": "Welcome"}
DARK_AND_LARGE = {"appearance": ["dark"], "fontScale": [1.5, 2]}
AS_IT_WAS = ("no", None)


def looks(phone):
    return phone.device.conditions.night, phone.device.settings["system"].get("font_scale")


async def test_twelve_conditions_are_spread_audited_and_put_back(many, rack):
    axes = {"appearance": ["light", "dark"], "fontScale": [1, 2], "locale": ["en", "fr-FR", "ar"]}
    # What the phone was under at each touch, as it saw it.
    met = []
    for phone in rack.android:
        demo = phone.device.handset.demo
        demo.increment = lambda phone=phone: met.append((*looks(phone), locale_of(phone)))
    steps = [{"open": "demo://home"}, COUNT, AT_HOME]
    result = await many.ok("run_matrix", udids=ids(rack), steps=steps, axes=axes, bundleId=APP)
    wanted = itertools.product(["no", "yes"], [1, 2], axes["locale"])
    assert sorted((night, float(size or 1), tag) for night, size, tag in met) == sorted(wanted)
    assert [(looks(phone), locale_of(phone)) for phone in rack.android] == [(AS_IT_WAS, "")] * 3
    assert len({udid for row in result["rows"] for udid in row["udids"]}) > 1
    assert [("audit" in row, "screenshot" in row) for row in result["rows"]] == [(True, True)] * 12
    track = trace_of(result)["tracks"][0]
    assert track["conditions"].keys() == axes.keys()
    assert "audit" in [event["type"] for event in track["events"]]


def locale_of(phone):
    return phone.device.conditions.locales.get(APP, "")


async def test_a_rows_audit_is_that_of_its_last_screen(android):
    call = {"udids": [android.device.id], "steps": [{"action": "waitMs", "ms": 0}], "audit": True}
    android.device.show_dump(
        '<hierarchy rotation="0"><node class="android.widget.FrameLayout" package="a" '
        'bounds="[0,0][1080,2400]"><node class="android.widget.Button" package="a" text="Tiny" '
        'resource-id="tiny" clickable="true" enabled="true" bounds="[500,900][540,940]"/>'
        "</node></hierarchy>"
    )
    (row,) = (await android.server.ok("run_matrix", **call))["rows"]
    assert (row["audit"], row["findings"][0]["target"]) == ({"small-target": 1}, "id:tiny")


async def test_a_failure_puts_back_the_axes_and_what_steps_set(many, rack):
    steps = [{"action": "set", "fontScale": 3}, {"expect": "Nothing", "timeout": 0.1}]
    result, _ = await many.call("run_matrix", udids=ids(rack), steps=steps, axes=DARK_AND_LARGE)
    assert [row["code"] for row in result["rows"]] == ["ASSERTION_FAILED"] * 2
    assert list(map(looks, rack.android)) == [AS_IT_WAS] * 3


async def test_a_cancelled_background_matrix_puts_every_device_back(many, rack):
    steps = [COUNT, {"action": "waitMs", "ms": 30_000}, COUNT]
    call = {"udids": ids(rack), "steps": steps, "axes": DARK_AND_LARGE, "shard": False}
    started, _ = await many.call("run_matrix", background=True, **call)
    await eventually(lambda: all(map(hits, rack.android)))
    assert list(map(looks, rack.android)) == [("yes", "1.5")] * 3
    await many.ok("server_cleanup", action="cancel", taskId=started["taskId"])
    status, _ = await many.call("task_status", taskId=started["taskId"], waitMs=30_000)
    assert status["state"] == "cancelled"
    assert list(map(looks, rack.android)) == [AS_IT_WAS] * 3
    assert list(map(hits, rack.android)) == [["count"]] * 3


async def test_a_device_that_cannot_be_put_back_is_named(many, rack):
    phone, steps = rack.android[0], [COUNT, {"action": "waitMs", "ms": 500}]
    call = many.call("run_matrix", udids=ids(rack)[:1], steps=steps, axes={"appearance": ["dark"]})
    running = asyncio.create_task(call)
    await eventually(lambda: hits(phone))
    phone.unplug()
    result, _ = await running
    assert (result["ok"], list(result["notRestored"])) == (False, [phone.id])
