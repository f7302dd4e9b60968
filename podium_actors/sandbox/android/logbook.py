"""A phone's log buffers and drop box, and what goes into them when an app dies or stalls."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, timezone

from podium_actors.sandbox.app.journal import Log

SYSTEM_SERVER, SYSTEM_UID = 1620, 1000
KEPT_LINES = 50_000
STAMP = r"(?:(?P<year>\d{4})-)?(?P<time>\d\d-\d\d \d\d:\d\d:\d\d\.\d+)"
FORMATS = (
    re.compile(STAMP + r" +(?P<pid>\d+) +(?P<tid>\d+) (?P<level>\w) (?P<tag>.*?) *: ?(?P<text>.*)"),
    re.compile(STAMP + r" (?P<level>\w)/(?P<tag>.*?) *\( *(?P<pid>\d+)\): ?(?P<text>.*)"),
)
JAVA_CRASH = """\
FATAL EXCEPTION: main
Process: {package}, PID: {pid}
java.lang.IllegalStateException: The Crash button was pressed
\tat {package}.HomeScreen.crash(HomeScreen.kt:42)
\tat {package}.HomeScreen$onCreate$1.onClick(HomeScreen.kt:27)
\tat android.view.View.performClick(View.java:7659)
\tat android.os.Looper.loop(Looper.java:294)"""
TOMBSTONE = """\
*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***
Build fingerprint: 'podium/sandbox/sandbox:15/AP3A/1:user/release-keys'
ABI: 'arm64'
Cmdline: {package}
pid: {pid}, tid: {pid}, name: main  >>> {package} <<<
signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0000000000000000
Cause: null pointer dereference
backtrace:
      #00 pc 000000000001a2b4  /data/app/{package}/lib/arm64/libdemo.so (decode_frame+36)
      #01 pc 000000000001a5f0  /data/app/{package}/lib/arm64/libdemo.so (Java_render+112)
      #02 pc 0000000000377030  /apex/com.android.art/lib64/libart.so (art_quick_trampoline+144)"""
ANR_REASON = "Input dispatching timed out (Waited 5001ms for MotionEvent)"
ANR_STACKS = """\
Process: {package}
PID: {pid}
Subject: {reason}

----- pid {pid} at {when} -----
Cmd line: {package}

"main" prio=5 tid=1 Sleeping
  at java.lang.Thread.sleep(Native method)
  at {package}.HomeScreen.loadEverything(HomeScreen.kt:88)
  at android.os.Looper.loop(Looper.java:294)

----- end {pid} -----"""


@dataclass(frozen=True, slots=True)
class Line:
    buffer: str
    at: float
    pid: int
    tid: int
    level: str
    tag: str
    text: str
    uid: int = SYSTEM_UID


class Logbook:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self.followers: list[Callable[[Line], None]] = []
        self.anr_stacks: Log[tuple[float, str]] = Log()
        self.utc_offset_hours: float = 0
        """The phone's time zone, in which it prints every time."""

    @property
    def zone(self) -> timezone:
        return timezone(timedelta(hours=self.utc_offset_hours))

    def local(self, at: float) -> datetime:
        return datetime.fromtimestamp(at, self.zone)

    def moment(self, stamp: str, year: str | None) -> float:
        """With no year, a time is the latest such that is not well into the future."""
        this_year = datetime.now(UTC).year
        for each in [int(year)] if year else (this_year, this_year - 1):
            when = datetime.fromisoformat(f"{each}-{stamp}").replace(tzinfo=self.zone)
            if when.timestamp() < time.time() + 86400:
                break
        return when.timestamp()

    def add(  # noqa: PLR0913 - a line's own fields
        self, buffer: str, pid: int, level: str, tag: str, text: str, *, uid: int = SYSTEM_UID
    ) -> None:
        now = time.time()
        for row in text.split("\n"):
            self._append(Line(buffer, now, pid, pid, level, tag, row, uid))

    def _append(self, line: Line) -> None:
        if len(self.lines) >= KEPT_LINES:
            del self.lines[: KEPT_LINES // 10]
        self.lines.append(line)
        for follower in self.followers:
            follower(line)

    def load(self, text: str, buffer: str) -> None:
        """Take in the lines of a log that are in the format `threadtime` or `time`."""
        for row in text.splitlines():
            if found := FORMATS[0].fullmatch(row) or FORMATS[1].fullmatch(row):
                at, pid = self.moment(found["time"], found["year"]), int(found["pid"])
                tid = int(found.groupdict().get("tid", pid))
                level, tag, said = found.group("level", "tag", "text")
                self._append(Line(buffer, at, pid, tid, level, tag, said))

    def java_crash(self, package: str, pid: int, uid: int) -> None:
        self.add(
            "crash",
            pid,
            "E",
            "AndroidRuntime",
            JAVA_CRASH.format(package=package, pid=pid),
            uid=uid,
        )
        event = f"[0,{pid},{package},0,java.lang.IllegalStateException]"
        self.add("events", SYSTEM_SERVER, "I", "am_crash", event)
        self._died(package, pid)

    def native_crash(self, package: str, pid: int) -> None:
        signal = "Fatal signal 11 (SIGSEGV), code 1 (SEGV_MAPERR), fault addr 0x0"
        self.add("crash", pid, "F", "libc", f"{signal} in tid {pid} (main), pid {pid} ({package})")
        # Another process, the crash dumper, writes the tombstone.
        self.add("crash", pid + 7000, "F", "DEBUG", TOMBSTONE.format(package=package, pid=pid))
        self._died(package, pid)

    def _died(self, package: str, pid: int) -> None:
        notice = f"Process {package} (pid {pid}) has died: fg  TOP"
        self.add("system", SYSTEM_SERVER, "I", "ActivityManager", notice)

    def anr(self, package: str, pid: int) -> None:
        report = f"ANR in {package} ({package}/.MainActivity)\nPID: {pid}\nReason: {ANR_REASON}"
        self.add("events", SYSTEM_SERVER, "I", "am_anr", f"[0,{pid},{package},0,{ANR_REASON}]")
        self.add("system", SYSTEM_SERVER, "E", "ActivityManager", report)
        now = time.time()
        when = f"{self.local(now):%Y-%m-%d %H:%M:%S.%f%z}"
        stacks = ANR_STACKS.format(package=package, pid=pid, reason=ANR_REASON, when=when)
        self.anr_stacks.add((now, stacks))
