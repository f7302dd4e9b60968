"""Java crashes, native crashes and ANRs, from Android's log and its drop box."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta

import msgspec

from podium_actors.formats.android.adb_text import whole_number
from podium_actors.formats.android.logcat import LogEntry, absolute
from podium_actors.formats.crash import MAX_FRAMES, Crash

_OPENINGS = {
    "AndroidRuntime": re.compile(r"(\*\*\* )?FATAL EXCEPTION"),
    "DEBUG": re.compile(r"\*\*\* \*\*\* "),
    "ActivityManager": re.compile(r"ANR in "),
}
_ONE_REPORT = timedelta(seconds=5)  # what its writer logs later is something else
_SAME_ANR = timedelta(seconds=60)  # collecting the stacks for the drop box takes a while
_JAVA_FRAME = re.compile(r"^[ \t]+at (.+)", re.MULTILINE)
_NATIVE_FRAME = re.compile(r"#\d+ pc ([0-9a-f]+) +(\S+)(.*)")
_DROPBOX_ENTRY = re.compile(r"^(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)\S* \w+_anr \(.*\n", re.MULTILINE)


def crashes_in_log(entries: Iterable[LogEntry], device_now: datetime) -> list[Crash]:
    crashes = []
    for first, body in _reports(entries, device_now):
        crash = _PARSERS[first.tag](body, first.pid)
        if not _lost_the_race_for_automation(crash):
            crashes.append(msgspec.structs.replace(crash, time=absolute(first.stamp, device_now)))
    return crashes


def anrs_in_dropbox(dump: str, device_now: datetime) -> list[Crash]:
    """`dumpsys dropbox --print`, which alone has an ANR's stacks."""
    _, *pieces = _DROPBOX_ENTRY.split(dump)
    anrs = []
    for stamp, entry in zip(pieces[::2], pieces[1::2], strict=True):
        body = entry.rstrip("=\n")
        process = _field("Process", body)
        pid = whole_number(_field("PID", body) or _find(r"^----- pid (\d+) at", body))
        # The stacks of other processes follow, each with a main thread of its own.
        stacks = body.partition(f"----- pid {pid} at")[2].partition("\n----- ")[0] or body
        frames = _JAVA_FRAME.findall(_find(r'^"main" .*\n((?:.+\n?)*)', stacks))
        anr = _anr(process, pid, _field("Subject", body), body, frames)
        anrs.append(msgspec.structs.replace(anr, time=absolute(stamp, device_now)))
    return anrs


def with_stacks(logged: list[Crash], filed: list[Crash]) -> list[Crash]:
    """Each ANR once: the log forgets soon, and the drop box skips those that come too fast."""
    crashes = list(logged)
    places: defaultdict[tuple[str, int | None], list[int]] = defaultdict(list)
    for place, crash in enumerate(logged):
        if crash.kind == "anr":
            for pid in {crash.pid, None}:  # an old drop box tells none
                places[crash.process, pid].append(place)
    for anr in filed:
        lone = (i for i in places[anr.process, anr.pid] if crashes[i] is logged[i])
        index = min(lone, key=lambda i: _distance(logged[i], anr), default=None)
        if index is None or _distance(logged[index], anr) > _SAME_ANR:
            crashes.append(anr)
            continue
        crashes[index] = msgspec.structs.replace(
            logged[index],
            thread=anr.thread,
            frames=anr.frames,
            own_frame=anr.own_frame,
            body=anr.body,
        )
    return crashes


def _distance(one: Crash, other: Crash) -> timedelta:
    return abs(one.time - other.time) if one.time and other.time else timedelta.max


def _reports(entries: Iterable[LogEntry], device_now: datetime) -> Iterator[tuple[LogEntry, str]]:
    """Each report's first entry and its text. Two processes may crash into the log at once."""

    def belongs(entry: LogEntry, first: LogEntry) -> bool:
        began, now = absolute(first.stamp, device_now), absolute(entry.stamp, device_now)
        return entry.level == first.level and bool(began and now and now - began <= _ONE_REPORT)

    reports: list[list[LogEntry]] = []
    latest: dict[tuple[str, int], list[LogEntry]] = {}
    for entry in entries:
        if entry.tag not in _OPENINGS:
            continue
        writer = entry.tag, entry.pid
        if _OPENINGS[entry.tag].match(entry.text):
            latest[writer] = [entry]
            reports.append(latest[writer])
        elif writer in latest and belongs(entry, latest[writer][0]):
            latest[writer].append(entry)
    return ((report[0], "\n".join(entry.text for entry in report)) for report in reports)


def _java(body: str, pid: int) -> Crash:
    opening, *lines = body.split("\n")
    trace = "\n".join(line for line in lines if not line.startswith(("Process: ", "PID: ")))
    chain = re.split(r"^Caused by: ", trace, flags=re.MULTILINE)
    # What another process threw across a binder call says less than where it was called.
    chain = [link for link in chain if "Remote stack trace" not in link.partition("\n")[0]] or chain
    exception, _, reason = chain[0].partition("\n")[0].partition(": ")
    stacks = [stack for link in reversed(chain) if (stack := _JAVA_FRAME.findall(link))]
    nameless = "system_server" if "SYSTEM PROCESS" in opening else "app_process"
    process = _find(r"^Process: ([^,\s]+)", body) or nameless
    return Crash(
        kind="java",
        process=process,
        pid=pid,
        bundle_id=_package(process),
        exception=exception,
        reason=reason,
        cause=chain[-1].partition("\n")[0] if len(chain) > 1 else "",
        thread=opening.partition(": ")[2],
        frames=tuple(stacks[0][:MAX_FRAMES]) if stacks else (),
        own_frame=_own(process, [frame for stack in stacks for frame in stack]),
        body=body,
    )


def _native(body: str, _dumper_pid: int) -> Crash:
    def describe(address: str, path: str, rest: str) -> str:
        symbol = re.sub(r" ?\((?:BuildId:|offset) \w+\)", "", rest).strip()
        return f"{path.rpartition('/')[2]} {symbol[1:-1] or f'+ {int(address, 16):#x}'}"

    process = _find(r">>> (.+) <<<", body) or _field("Cmdline", body)
    stack = _NATIVE_FRAME.findall(_find(r"^backtrace:.*\n((?:[ \t].*\n?)*)", body))
    return Crash(
        kind="native",
        process=process,
        pid=whole_number(_find(r"^pid: (\d+)", body)),
        bundle_id=_package(process),
        exception=_find(r"^signal \d+ \((\w+)\)", body),
        reason=_field("Abort message", body).strip("'")
        or _field("Cause", body)
        or _find(r"^signal .*?\), (code .*)", body),
        thread=_find(r"^pid: .*?name: (.*?) +>>>", body),
        frames=tuple(describe(*frame) for frame in stack[:MAX_FRAMES]),
        own_frame=next((describe(*f) for f in stack if f[1].startswith("/data/app/")), ""),
        body=body,
    )


def _logged_anr(body: str, _system_pid: int) -> Crash:
    process = _find(r"^ANR in (\S+)", body)
    return _anr(process, whole_number(_field("PID", body)), _field("Reason", body), body, [])


def _anr(process: str, pid: int | None, reason: str, body: str, frames: list[str]) -> Crash:
    error_id = _field("ErrorId", body)
    return Crash(
        kind="anr",
        process=process,
        pid=pid,
        bundle_id=_package(process),
        exception="ANR",
        reason=reason,
        thread="main" if frames else "",
        frames=tuple(frames[:MAX_FRAMES]),
        own_frame=_own(process, frames),
        header={"errorId": error_id} if error_id else {},
        body=body,
    )


_PARSERS: dict[str, Callable[[str, int], Crash]] = {
    "AndroidRuntime": _java,
    "DEBUG": _native,
    "ActivityManager": _logged_anr,
}


def _lost_the_race_for_automation(crash: Crash) -> bool:
    """A device has one UiAutomation connection. A tool that asks second dies, but it is no app."""
    return crash.process == "app_process" and "already registered" in crash.body


def _package(process: str) -> str:
    """`com.shop:sync` is a process of `com.shop`."""
    return process.partition(":")[0] if "." in process and "/" not in process else ""


def _own(process: str, frames: list[str]) -> str:
    # A build's suffix, as in com.shop.debug, is not in its classes' names.
    package = _package(process)
    prefixes = [package, package.rpartition(".")[0]] if package.count(".") > 1 else [package]
    own = (f for prefix in prefixes for f in frames if f.startswith(f"{prefix}."))
    return next((frame for frame in own if not frame.startswith("com.android.internal.")), "")


def _find(pattern: str, text: str) -> str:
    return match[1] if (match := re.search(pattern, text, re.MULTILINE)) else ""


def _field(name: str, text: str) -> str:
    return _find(rf"^{name}: (.*)", text).strip()
