"""A device's log, its crashes and its windows."""

from collections.abc import Callable
from datetime import UTC, datetime

from growth import Job
from podium_actors.automation.logs import Sieve
from podium_actors.automation.looking.raw_tree import without_passwords
from podium_actors.devices.android.logcat import Logcat
from podium_actors.formats.android.crash import anrs_in_dropbox, crashes_in_log, with_stacks
from podium_actors.formats.android.dumpsys import parse_windows
from podium_actors.formats.android.logcat import parse_log
from podium_actors.sandbox.android.logbook import ANR_STACKS, JAVA_CRASH

Work = Callable[[], object]
NOW = datetime(2026, 3, 2, tzinfo=UTC)


def _clock(minute: int) -> str:
    return f"03-01 {minute // 60:02}:{minute % 60:02}:00"


def _logged(minute: int, tag: str, text: str) -> str:
    return "".join(f"{_clock(minute)}.000 7 7 E {tag}: {line}\n" for line in text.split("\n"))


def log_lines(count: int) -> Work:
    records = [_logged(0, "Feed", f"GET /a?row={n}&token=x").encode() for n in range(count)]
    return lambda: list(Sieve().lines(Logcat(None), records))


def crashes(count: int) -> Work:
    crash = JAVA_CRASH.format(package="a.shop", pid=7)
    log = "".join(_logged(n, "AndroidRuntime", crash) for n in range(count))
    return lambda: crashes_in_log(parse_log(log), NOW)


def anrs(count: int) -> Work:
    log = dump = ""
    for n in range(count):
        log += _logged(n, "ActivityManager", f"ANR in a.shop\nPID: {n}\nReason: slow")
        stacks = ANR_STACKS.format(package="a.shop", pid=n, reason="slow", when="then")
        dump += f"2026-{_clock(n)} data_app_anr (text)\n{stacks}\n"
    return lambda: with_stacks(crashes_in_log(parse_log(log), NOW), anrs_in_dropbox(dump, NOW))


def windows(count: int) -> Work:
    window = "  Window #1 Window{a u0 a.b/.C}:\n    package=a.b mFrame=[0,0][9,9] isVisible=true\n"
    report = (window + "    mHasSurface=true mObscured=false\n" * 30) * count
    return lambda: parse_windows(report)


def raw_tree(count: int) -> Work:
    dump = '<node index="0" text="a" class="a.B" password="true" bounds="[0,0][9,9]" />' * count
    return lambda: without_passwords(dump)


JOBS = [
    Job("log lines read", 500, log_lines),
    Job("Android crashes listed", 20, crashes),
    Job("ANRs matched with their stacks", 50, anrs),
    Job("Android windows parsed", 40, windows),
    Job("nodes of a raw tree masked", 500, raw_tree),
]
