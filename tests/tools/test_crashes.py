"""crash_list and crash_get, on a Mac's folders and on Android."""

import json
import os
import time
from datetime import UTC, datetime

import pytest

from podium_actors.sandbox import Sandbox
from tests import needs
from tests.harness import APP, environment, in_process

REPORTS = "Library/Logs/DiagnosticReports"
ONE, TWO = "AAAAAAAA-0000-0000-0000-000000000001", "AAAAAAAA-0000-0000-0000-000000000002"


@pytest.fixture
def report(sandbox):
    def write(name, *, hours_ago=0, ran_in="", folder_of=None, padding=0):
        base = f"Library/Developer/CoreSimulator/Devices/{folder_of}/data" if folder_of else ""
        path = sandbox.home / base / REPORTS / name
        path.parent.mkdir(parents=True, exist_ok=True)
        coalition = f"com.apple.CoreSimulator.SimDevice.{ran_in}" if ran_in else "com.mac"
        body = {"coalitionName": coalition, "exception": {"type": "EXC_CRASH"}, "é": "é" * padding}
        text = '{"bundleID":"com.example.id"}\n' + json.dumps(body, ensure_ascii=False)
        path.write_text(text, encoding="utf-8")
        os.utime(path, (time.time() - hours_ago * 3600,) * 2)
        return path

    return write


async def ids(caller, **arguments):
    return [crash["id"] for crash in (await caller.ok("crash_list", **arguments))["crashes"]]


async def test_files_are_listed_newest_first_and_filtered(server, report):
    assert (await server.ok("crash_list"))["count"] == 0
    shop = report("My-Shop-2026-02-05-082858.ips", hours_ago=3)
    mail = report("Mail-2026-02-05-092858.crash", hours_ago=1)
    report("notes.txt")
    listed = await server.ok("crash_list")
    assert [
        (c["id"], c["processName"], c["source"], c["sizeBytes"]) for c in listed["crashes"]
    ] == [
        (mail.name, "Mail", "host", mail.stat().st_size),
        (shop.name, "My-Shop", "host", shop.stat().st_size),
    ]
    assert await ids(server, processName="shop") == [shop.name]
    assert await ids(server, sinceHours=1.5) == [mail.name]


async def test_a_simulator_gets_only_its_own_reports_with_no_xcode(server, report):
    report("Mac.ips")
    report("Other.ips", ran_in=TWO)
    report("Shared.ips", ran_in=ONE, hours_ago=1)
    report("Inside.ips", folder_of=ONE, hours_ago=2)
    listed = (await server.ok("crash_list", udid=ONE))["crashes"]
    assert [(c["id"], c["source"]) for c in listed] == [
        ("Shared.ips", "host"),
        ("Inside.ips", "simulator"),
    ]
    assert (await server.ok("crash_get", id="Inside.ips", udid=ONE))["source"] == "simulator"
    assert (await server.error("crash_get", id="Other.ips", udid=ONE))["code"] == "NOT_FOUND"
    assert len(await ids(server)) == 4
    assert (await server.error("crash_list", udid="nobody"))["code"] == "DEVICE_NOT_FOUND"


async def test_a_simulators_crash_outlives_it_and_an_iphone_says_what_to_do(tmp_path):
    with Sandbox(android=0, simulators=2, iphones=1) as sandbox:
        crashed, healthy = sandbox.simulators
        crashed.crash()
        crashed.shut_down()
        async with in_process(environment(sandbox.env, tmp_path)) as server:
            (name,) = await ids(server.on(crashed), processName=APP)
            summary = (await server.on(crashed).ok("crash_get", id=name))["summary"]
            assert (summary["bundleId"], bool(summary["frames"])) == (APP, True)
            assert await ids(server.on(healthy)) == []
            error = await server.on(sandbox.iphones[0]).error("crash_list")
            assert (error["code"], "Xcode" in error["remediation"]) == ("UNSUPPORTED", True)


async def test_a_body_is_cut_at_8000_characters_and_can_be_continued(server, report):
    path = report("Big.ips", padding=9000)
    first = await server.ok("crash_get", id="Big.ips")
    assert (len(first["body"]), first["truncated"]) == (8000, True)
    assert first["header"] == {"bundleID": "com.example.id"}
    rest = await server.ok("crash_get", id="Big.ips", offset=first["nextOffset"])
    assert not rest["truncated"]
    assert first["body"] + rest["body"] == path.read_text(encoding="utf-8").partition("\n")[2]


async def test_an_id_cannot_leave_its_folder(server, report, sandbox):
    folder = report("Real.ips").parent
    secret = folder.parent / "secret.ips"
    secret.write_text("secret")
    for name in ("../secret.ips", "..\\secret.ips", str(secret), "Real.txt", "a\0.ips", ""):
        assert (await server.error("crash_get", id=name))["code"] == "INVALID_ARGUMENT"
    report("Inside.ips", folder_of=ONE)
    await server.error("crash_get", id="Inside.ips", udid=f"{ONE}/../{ONE}")
    if os.name != "nt":
        (sandbox.home / REPORTS / "link.ips").symlink_to(secret)
        assert (await server.error("crash_get", id="link.ips"))["code"] == "NOT_FOUND"


async def test_empty_and_garbled_files_are_listed_and_read(server, report):
    report("Empty.ips").write_bytes(b"")
    report("Noise.crash").write_bytes(bytes(range(256)))
    for name in await ids(server):
        assert (await server.ok("crash_get", id=name))["summary"]["frames"] == []
    assert len(await ids(server)) == 2


async def test_a_long_list_comes_in_pages(server, report):
    names = [report(f"App{n}-2026-02-05-082858.ips", hours_ago=n).name for n in range(150)]
    seen, cursor = [], None
    while len(seen) < len(names):
        page = await server.ok("crash_list", cursor=cursor)
        assert len(json.dumps(page, separators=",:")) < 10_000
        seen += [crash["id"] for crash in page["crashes"]]
        cursor = page.get("nextCursor")
    assert (seen, cursor) == (names, None)


@pytest.mark.parametrize("zone", [-8, 5.5])
async def test_androids_three_kinds_with_their_frames_and_true_times(android, zone):
    phone = android.device
    phone.device.logbook.utc_offset_hours = zone
    assert await ids(android) == []
    await android.ok("tap_on", id="crash")
    before = await ids(android)
    phone.show("home")
    phone.crash_natively()
    phone.show("home")
    phone.show_anr(APP)
    listed = (await android.ok("crash_list", processName=APP, sinceHours=0.1))["crashes"]
    assert listed[-1]["id"] == before[0]
    frames = {}
    for crash in listed:
        assert abs(datetime.fromisoformat(crash["date"]) - datetime.now(UTC)).total_seconds() < 30
        frames[crash["kind"]] = (await android.ok("crash_get", id=crash["id"]))["summary"][
            "appFrame"
        ]
    assert len(listed) == 3
    assert frames == {
        "java": f"{APP}.HomeScreen.crash(HomeScreen.kt:42)",
        "native": "libdemo.so decode_frame+36",
        "anr": f"{APP}.HomeScreen.loadEverything(HomeScreen.kt:88)",
    }


async def test_an_anr_keeps_its_id_when_the_log_has_forgotten_it(android):
    android.device.show_anr(APP)
    before = await ids(android)
    android.device.device.logbook.lines.clear()
    assert len(before) == 1
    assert await ids(android) == before


async def test_real_logs_and_the_tool_that_lost_the_automation_connection(android):
    for name in ("crashes-repeated.txt", "time-uiautomation-already-registered.txt"):
        android.device.load_log(needs.shared(f"samples/logcat/{name}").read_text(), "crash")
    listed = await ids(android)
    assert len(set(listed)) == 7
    assert all(name.startswith("de.gaffga.android.zazentimer-") for name in listed)


async def test_the_default_device_is_included_without_a_udid(serve, sandbox, report):
    phone = sandbox.android[0]
    phone.crash()
    report("Mac.ips", hours_ago=1)
    server = await serve(ANDROID_SERIAL=phone.id)
    listed = await server.ok("crash_list")
    assert [crash["source"] for crash in listed["crashes"]] == ["android", "host"]
    phone.unplug()
    listed = await server.ok("crash_list")
    assert (listed["count"], phone.id in listed["warnings"][0]) == (1, True)


async def test_a_report_that_macos_has_retired_is_still_found(server, report):
    report("Retired/Shop.ips", ran_in=ONE)
    assert await ids(server, udid=ONE) == ["Shop.ips"]
    assert "Retired" in (await server.ok("crash_get", id="Shop.ips"))["path"]


async def test_a_time_that_utc_lacks_is_left_out(server, report):
    report("Old.ips").write_text('{"timestamp":"0001-01-01 00:00:00.00 +0900"}\n{}')
    assert "crashedAt" not in (await server.ok("crash_get", id="Old.ips"))["summary"]
