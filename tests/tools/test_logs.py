import json
import signal

import psutil
import pytest

from podium_actors.devices import logs
from podium_actors.formats.device_log import Record, android_record, apple_record
from podium_actors.sandbox import Sandbox
from podium_actors.sandbox.android.apk import make_apk
from tests import needs
from tests.harness import APP, eventually, over_stdio


@pytest.fixture
def sandbox():
    with Sandbox(android=1, simulators=1, iphones=1) as running:
        running.add_android(api=28)
        yield running


@pytest.fixture(params=["android", "android 9", "simulator", "iphone"])
def phone(request, server, sandbox):
    kinds = [*sandbox.android, *sandbox.simulators, *sandbox.iphones]
    return server.on(kinds[request.param_index])


def texts(result):
    return [line.partition(": ")[2] for line in result["lines"]]


async def until(phone, last, **query):
    """The read that ends with `last`."""

    async def arrived():
        result = await phone.ok("device_logs", **query)
        return texts(result)[-1:] == [last] and result

    return await eventually(arrived, timeout=30)


async def test_the_apps_own_lines_follow_it_across_a_relaunch(phone):
    assert "action start" in (await phone.error("device_logs"))["remediation"]
    await phone.ok("device_logs", action="start", bundleId=APP)
    settings = next(
        name for name in phone.device.packages if name.endswith(("settings", "Preferences"))
    )
    phone.device.log("another app", app=settings)
    phone.device.log("framework noise", tag="com.apple.UIKit")
    phone.device.log("first 東京")
    first = await until(phone, "first 東京")
    assert texts(first) == ["first 東京"]
    await phone.ok("app_terminate", bundleId=APP)
    await phone.ok("app_launch", bundleId=APP)
    phone.device.log("GET /items?token=s3cr3t-value", level="E")
    phone.device.log("second")
    later = await until(phone, "second", cursor=first["cursor"])
    assert len(later["lines"]) == 2
    assert "s3cr3t" not in json.dumps(later)
    for query in (
        {"level": "error"},
        {"level": "warning"},
        {"level": "warn"},
        {"network": True},
        {"pattern": "ITEMS\\?"},
    ):
        assert (await phone.ok("device_logs", **query))["lines"] == later["lines"][:1]
    assert texts(await phone.ok("device_logs", raw=True))[0] == "framework noise"
    stopped = await phone.ok("device_logs", action="stop")
    assert (stopped["collecting"], len(stopped["lines"])) == (False, 3)

    async def nothing_runs():  # a process is counted until its record has been erased
        return (await phone.ok("server_status"))["processes"]["running"] == 0

    await eventually(nothing_runs)


async def test_a_simulators_stream_is_not_started_by_its_opening_warning(server, sandbox):
    simulator = server.on(sandbox.simulators[0])
    simulator.device.faults.slow_log_start = 0.5
    await simulator.ok("device_logs", action="start", bundleId=APP)
    simulator.device.log("at once")
    await until(simulator, "at once")


async def test_an_iphone_that_idevicesyslog_waits_for_is_not_said_to_be_heard(server, sandbox):
    iphone = server.on(sandbox.iphones[0])
    iphone.device.faults.wireless = True
    error = await iphone.error("device_logs", action="start", bundleId=APP)
    assert "Waiting for device" in error["message"]
    assert "USB" in error["remediation"]
    await eventually(lambda: not any(run.running for run in sandbox.runs()))


async def test_a_locked_secure_folder_does_not_hide_the_app(android):
    android.device.faults.second_user = True
    await android.ok("device_logs", action="start", bundleId=APP)
    android.device.log("heard")
    await until(android, "heard")


@pytest.mark.parametrize(
    ("line", "tag"),
    [
        ("2026-01-02 03:04:05.678 Df My Shop[7:1a] (My Shop.debug.dylib) [a.shop:ui] Hi", "a.shop"),
        ("Jan  2 03:04:05.678901 My Shop(My Shop.debug.dylib)[7] <Notice>: Hi", "My Shop"),
    ],
)
def test_an_apps_name_may_hold_a_space(line, tag):
    assert apple_record(line) == Record("03:04:05.678", "info", tag, "Hi")


async def test_by_default_it_is_the_app_in_front(android):
    assert (await android.ok("device_logs", action="start"))["bundleId"] == APP


async def test_an_app_that_is_not_there_is_named(phone):
    error = await phone.error("device_logs", action="start", bundleId="com.no.such")
    assert error["code"] == "NOT_FOUND"


async def test_the_past_needs_no_stream(phone):
    phone.device.log("earlier")
    if phone.device.id.startswith("00008140"):
        error = await phone.error("device_logs", sinceMinutes=5, bundleId=APP)
        assert (error["code"], "action start" in error["remediation"]) == ("UNSUPPORTED", True)
    else:
        assert texts(await phone.ok("device_logs", sinceMinutes=5, bundleId=APP)) == ["earlier"]


async def test_the_crash_buffer_holds_java_and_native_crashes(android):
    android.device.log("no crash")
    android.device.crash()
    await android.ok("app_launch", bundleId=APP)
    android.device.crash_natively()
    said = "\n".join((await android.ok("device_logs", crash=True))["lines"])
    assert ("FATAL EXCEPTION" in said, "decode_frame" in said, "no crash" in said) == (
        True,
        True,
        False,
    )


async def test_the_buffer_is_bounded_and_a_cursor_skips_nothing_that_it_holds(android, monkeypatch):
    monkeypatch.setattr(logs, "KEPT_RECORDS", 1000)
    cursor = (await android.ok("device_logs", action="start"))["cursor"]
    android.device.log("\n".join(f"line {n}" for n in range(1500)))
    newest = await until(android, "line 1499", maxLines=3)
    assert (len(newest["lines"]), newest["omitted"], newest["dropped"]) == (3, 997, 500)
    seen, page = [], {"more": True, "cursor": cursor}
    while page.get("more"):
        page = await android.ok("device_logs", cursor=page["cursor"], maxLines=5000)
        assert len(json.dumps(page)) < 10_000
        seen += texts(page)
    assert seen == [f"line {n}" for n in range(500, 1500)]
    assert "cursor" in (await android.error("device_logs", cursor="abc-1"))["message"]


async def test_a_stream_that_is_cut_comes_back_without_a_gap_or_a_repeat(android):
    await android.ok("device_logs", action="start")
    android.device.log("one\ntwo")
    await until(android, "two")
    await android.ok("server_cleanup", action="restart")
    android.device.log("three")
    assert texts(await until(android, "three")) == ["one", "two", "three"]


async def test_it_follows_an_app_that_is_installed_anew(android, tmp_path):
    apk = tmp_path / "shop.apk"
    apk.write_bytes(make_apk("com.example.shop"))
    await android.ok("app_install", path=str(apk))
    await android.ok("device_logs", action="start", bundleId="com.example.shop")
    await android.ok("app_uninstall", bundleId="com.example.shop")
    await android.ok("app_install", path=str(apk))
    android.device.log("born again", app="com.example.shop")
    await until(android, "born again")


async def test_a_pattern_that_backtracks_is_refused(android):
    await android.ok("device_logs", action="start")
    android.device.log("a" * 60 + "!")
    await until(android, "a" * 60 + "!")
    assert "too long" in (await android.error("device_logs", pattern="(a|aa)+$"))["message"]


@pytest.mark.parametrize("path", needs.samples("logcat"))
def test_every_line_of_a_real_log_is_a_record(path):
    data = path.read_bytes()
    text = data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8", "replace")
    lines = [line for line in text.split("\n") if line[:1].isdigit()]
    assert lines
    assert [line for line in lines if not android_record(line)] == []


@pytest.mark.parametrize("ending", ["stdin", "SIGTERM", "SIGKILL"])
async def test_f21_a_log_stream_does_not_outlive_the_server(env, sandbox, serve, ending):
    async with over_stdio(env) as client:
        for device in (sandbox.android[0], sandbox.simulators[0]):
            await client.on(device).ok("device_logs", action="start", bundleId=APP)
        (stream,) = [run for run in sandbox.runs() if run.running and "stream" in run.argv]
        child = psutil.Process(stream.pid)
        if ending != "stdin":
            client.process.send_signal(getattr(signal, ending))
            await client.process.wait()
    if ending == "SIGKILL":
        await serve()
    await eventually(lambda: not stream.running and not sandbox.android[0].open_pipes)
    await eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize("kind", ["android", "simulators"])
async def test_the_past_of_a_crashed_app_is_not_taken_for_the_home_screens(server, sandbox, kind):
    phone = server.on(getattr(sandbox, kind)[0])
    await phone.ok("device_logs", action="start")
    phone.device.log("last words")
    phone.device.crash()
    past = await phone.ok("device_logs", sinceMinutes=5)
    assert (past["bundleId"], "last words" in texts(past)) == (APP, True)


async def test_the_home_screen_has_a_log_too(phone):
    if phone.device.id.startswith("00008140"):  # which has no agent here to press a key
        await phone.ok("device_logs", action="start", bundleId="com.apple.springboard")
    else:
        await phone.ok("press_key", key="home")
        started = await phone.ok("device_logs", action="start")
        assert started["bundleId"] != APP
        past = await phone.ok("device_logs", sinceMinutes=5, pattern="never logged")
        assert started["bundleId"] in past["next"][0]
