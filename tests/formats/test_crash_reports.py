"""The parsers of crash reports, on real captures."""

import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from podium_actors.formats.android.crash import anrs_in_dropbox, crashes_in_log, with_stacks
from podium_actors.formats.android.logcat import absolute, parse_log
from podium_actors.formats.apple.crash import parse_report, process_in_name
from podium_actors.formats.crash import report_text
from tests import needs

NOW = datetime(2026, 6, 1, 12, tzinfo=timezone(timedelta(hours=2)))
OURS, THEIRS = "TEST-SIM-UUID-1234", "OTHER-SIM-UUID-5678"
EVENING = "2026-02-04T22:50:20-08:00"
APPLE = {
    "different_simulator.ips": ("TestApp", THEIRS, EVENING, "EXC_BREAKPOINT (SIGTRAP)", "", 0),
    "exc_bad_access_sigsegv.ips": (
        *("TestApp", OURS, "2026-02-05T08:28:58-08:00", "EXC_BAD_ACCESS (SIGSEGV)"),
        *("KERN_INVALID_ADDRESS at 0x00000000130e0a20", 0),
    ),
    "exc_breakpoint_sigtrap.ips": ("TestApp", OURS, EVENING, "EXC_BREAKPOINT (SIGTRAP)", "", 0),
    "exc_crash_sigabrt.ips": ("TestApp", OURS, EVENING, "EXC_CRASH (SIGABRT)", "Abort trap: 6", 0),
    "exc_crash_sigkill.ips": (
        *("TestApp", OURS, EVENING, "EXC_CRASH (SIGKILL)"),
        *("XPC_EXIT_REASON_SIGTERM_TIMEOUT", 0),
    ),
    "legacy-text.crash": (
        *("TableSearch", "2FF8DD07-20B7-4D04-97F0-092DF61CD3C3"),
        *("2016-03-15T08:26:41.996000+00:00", "EXC_CRASH (SIGABRT)"),
        *("Terminating app due to uncaught exception 'NSInvalidArgumentException'", 16),
    ),
    "xctest-full.ips": (
        *("xctest3", "D95B17F2-6822-4CD1-B7AA-E73DB34FFD4E", "2022-04-20T14:36:33+01:00"),
        *("EXC_BREAKPOINT (SIGTRAP)", "Trace/BPT trap: 5", 25),
    ),
}
ZAZEN = "de.gaffga.android.zazentimer"
LOGS = {
    "crash-and-anr.txt": [
        ("java", "chromahub.rhythm.app", 18770),
        ("anr", "com.android.nfc", 18669),
    ],
    "crashes-repeated.txt": [
        ("java", ZAZEN, pid) for pid in (5478, 5529, 5572, 5623, 5762, 5810, 6033)
    ],
    "threadtime-crlf-big.txt": [],
    "threadtime-launch.txt": [],
    "time-system.txt": [],
    "time-uiautomation-already-registered.txt": [],
}


def sample(relative):
    return report_text(needs.shared(f"samples/{relative}").read_bytes())


def logged(text):
    return crashes_in_log(parse_log(text), NOW)


def log(pid, level, tag, text, at="05-17 11:39:39.253"):
    return [f"{at} {pid:5} {pid:5} {level} {tag:<8}: {line}" for line in text.split("\n")]


@pytest.mark.parametrize("path", needs.samples("ips"))
def test_each_apple_report(path):
    crash = parse_report(report_text(path.read_bytes()))
    found = crash.process, crash.simulator, crash.time.isoformat(), crash.exception
    assert (*found, crash.reason.partition(", reason")[0], len(crash.frames)) == APPLE[path.name]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", ["xctest-full.ips", "legacy-text.crash"])
def test_a_report_saved_on_windows_reads_the_same(name, encoding):
    text = sample(f"ips/{name}")
    saved = text.replace("\n", "\r\n").encode(encoding)
    assert parse_report(report_text(saved)) == parse_report(text)


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "\u3000"])
def test_a_report_pasted_from_a_page_reads_the_same(space):
    text = sample("ips/legacy-text.crash")
    pasted, plain = parse_report(text.replace(" ", space)), parse_report(text)
    assert (pasted.headline, pasted.frames) == (plain.headline, plain.frames)
    assert (pasted.header, pasted.body) == (plain.header, text.replace(" ", space))


def test_frames_name_their_image_and_the_header_may_hold_braces():
    crash = parse_report(sample("ips/xctest-full.ips"))
    assert (crash.header["app_name"], crash.pid) == ('x{cte"st', 82406)
    assert crash.frames[0] == "TpxUnitTests -[TpxUnitTests testExample1] (TpxUnitTests.m:15)"
    assert crash.frames[2] == "CoreFoundation __invoking___"
    old = parse_report(sample("ips/legacy-text.crash"))
    assert (old.pid, old.version, old.thread) == (37083, "1.3", "com.apple.main-thread")
    assert old.frames[0] == "libsystem_kernel.dylib __pthread_kill + 10"
    assert old.own_frame == "com.example.apple-samplecode.TableSearch main + 145"


def test_an_uncaught_exception_points_at_where_it_was_thrown():
    body = {
        "procName": "Shop",
        "faultingThread": 1,
        "threads": [{}, {"frames": [{"imageIndex": 0, "imageOffset": 255}, {"imageIndex": 7}]}],
        "lastExceptionBacktrace": [{"imageIndex": 1, "symbol": "Cart.pay()"}],
        "usedImages": [{"name": "libsystem"}, {"name": "Shop.debug.dylib"}],
    }
    crash = parse_report("{}\n" + json.dumps(body))
    assert crash.frames == ("libsystem + 0xff", "??? + 0x0")
    assert crash.own_frame == "Shop.debug.dylib Cart.pay()"


def test_an_ips_whose_body_is_text_or_half_written():
    header = '{"app_name":"Shop","bug_type":"109"}\n'
    assert len(parse_report(header + sample("ips/legacy-text.crash")).frames) == 16
    half = parse_report(header + '{"pid": 4')
    assert (half.process, "could not be summarised" in half.headline) == ("Shop", True)


def test_the_process_is_the_file_name_before_the_date():
    assert process_in_name("My-App-2026-02-05-082858.000.ips") == "My-App"
    assert process_in_name("TableSearch_2016-03-15-082641_mac.crash") == "TableSearch"
    assert process_in_name("notes.ips") == ""


@pytest.mark.parametrize("path", needs.samples("logcat"))
def test_each_log(path):
    text = report_text(path.read_bytes())
    lines = [line for line in text.split("\n") if line and not line.startswith("-----")]
    assert len(parse_log(text)) == len(lines)
    assert [(crash.kind, crash.process, crash.pid) for crash in logged(text)] == LOGS[path.name]


def test_a_java_crash_and_an_anr_in_detail():
    crash, anr = logged(sample("logcat/crash-and-anr.txt"))
    assert (crash.exception, crash.thread) == ("java.lang.IllegalStateException", "main")
    assert crash.time == datetime(2026, 5, 17, 9, 39, 39, 253000, UTC)
    assert crash.frames[0].endswith("ImageUtils.buildImageRequest$lambda$4(ImageUtils.kt:96)")
    assert anr.reason.endswith("failed to complete startup")
    chained = logged(sample("logcat/crashes-repeated.txt"))[0]
    assert chained.exception == "java.lang.RuntimeException"
    assert chained.cause.startswith("java.lang.ClassNotFoundException: Didn't find class")
    assert chained.own_frame == f"{ZAZEN}.ZazenTimerActivity.initView(ZazenTimerActivity.java:224)"


def test_two_processes_that_crash_at_once_are_told_apart():
    def crash(pid, name):
        head = f"FATAL EXCEPTION: main\nProcess: {name}, PID: {pid}"
        return log(pid, "E", "AndroidRuntime", f"{head}\nE: already registered\n\tat f{pid}")

    mixed = [
        line for pair in zip(crash(1, "a.a"), crash(2, "b.b:sync"), strict=True) for line in pair
    ]
    found = [(c.process, c.bundle_id, c.frames) for c in logged("\n".join(mixed))]
    assert found == [("a.a", "a.a", ("f1",)), ("b.b:sync", "b.b", ("f2",))]


def test_a_native_crash():
    tombstone = """*** *** *** *** *** ***
pid: 4100, tid: 4122, name: RenderThread  >>> com.shop <<<
signal 6 (SIGABRT), code -1 (SI_QUEUE), fault addr --------
Abort message: 'out of textures'

backtrace:
      #00 pc 000000000008a69c  /apex/lib64/bionic/libc.so (abort+164) (BuildId: 1a2b)
      #01 pc 0000000000001f00  /data/app/~~x==/base.apk!libshop.so (offset 0x4000) (BuildId: 3c)"""
    (crash,) = logged("\n".join(log(9000, "F", "DEBUG", tombstone)))
    assert (crash.process, crash.pid, crash.thread) == ("com.shop", 4100, "RenderThread")
    assert crash.frames == ("libc.so abort+164", "base.apk!libshop.so + 0x1f00")
    assert crash.headline == "SIGABRT: out of textures at base.apk!libshop.so + 0x1f00"


def test_an_anr_gets_its_own_main_threads_stack_from_the_drop_box():
    def entry(at):
        return (
            f"{'=' * 40}\n2026-05-17 {at} data_app_anr (compressed text, 9 bytes)\n"
            "Process: com.shop\nPID: 41\nSubject: Input dispatching timed out\n\n"
            '----- pid 7 at 2026 -----\n"main" prio=5\n  at other.Process.run(P.java:1)\n\n'
            '----- pid 41 at 2026 -----\n"worker" prio=5\n  at other.Thread.run(T.java:1)\n\n'
            '"main" prio=5\n  | group="main"\n  at com.shop.Cart.load(Cart.kt:9)\n\n'
        )

    filed = anrs_in_dropbox(f"Drop box contents: 2\n\n{entry('09:00:00')}{entry('11:39:45')}", NOW)
    in_log = logged("\n".join(log(5, "E", "ActivityManager", "ANR in com.shop (x)\nPID: 41")))
    recent, old = with_stacks(in_log, filed)
    assert (recent.time, old.time.hour) == (in_log[0].time, 9)
    assert recent.frames == old.frames == ("com.shop.Cart.load(Cart.kt:9)",)


def test_a_time_with_no_year_is_in_the_past():
    new_year = datetime(2027, 1, 1, 0, 5, tzinfo=UTC)
    assert absolute("12-31 23:59:00.000", new_year).year == 2026
    assert absolute("01-01 00:04:00.000", new_year).year == 2027
    assert absolute("02-29 10:00:00.000", new_year).year == 2024
    assert absolute("13-45 10:00:00.000", new_year) is None


@given(st.sampled_from(["ips/legacy-text.crash", "ips/xctest-full.ips"]), st.integers(0, 5000))
def test_a_report_cut_anywhere_still_parses(name, length):
    text = sample(name)[:length]
    assert text.endswith(parse_report(text).body)
