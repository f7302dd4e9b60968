"""Apple's crash reports: `.ips`, which is two JSON documents, and the older plain text."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import MAXYEAR, MINYEAR, datetime
from typing import Any

import msgspec

from podium_actors.formats.crash import MAX_FRAMES, Crash

_COALITION = re.compile(r"com\.apple\.CoreSimulator\.SimDevice\.([\w-]+)")
# A process that a test runner started is in the runner's coalition, and old reports name none.
_OTHER_SIGNS = re.compile(r"(?:CoreSimulator/Devices/|Device: [^\n]{1,80}? \()([0-9A-F-]{36})")
_DATED_NAME = re.compile(r"(.+?)[-_]\d{4}-\d\d-\d\d[-_]\d{6}")
_FIELD = re.compile(r"^([A-Z][\w /-]{1,40}):[ \t]+(\S.*)", re.MULTILINE)
_TEXT_FRAME = re.compile(r"^\d++ ++(\S.{0,200}?)[ \t]++0x[0-9a-f]+ (.*)", re.MULTILINE)
_CRASHED_THREAD = re.compile(r"^Thread (\d+) Crashed:.*\n((?:.+\n?)*)", re.MULTILINE)
_PASTED_SPACE = re.compile(r"[^\S\x00-\x7f]")  # mail and web pages keep columns with these
_UNCAUGHT = re.compile(r"(?:Terminating app due to|Fatal error:) .*")


class _Lenient(msgspec.Struct, rename="camel"):
    """Every field has a default: the kinds of report differ, and so do the releases."""


class _Frame(_Lenient):
    image_index: int = -1
    image_offset: int = 0
    symbol: str = ""
    source_file: str = ""
    source_line: int = 0


class _Thread(_Lenient):
    name: str = ""
    queue: str = ""
    frames: list[_Frame] = []


class _Image(_Lenient):
    name: str = ""
    path: str = ""


class _Fault(_Lenient):
    type: str = ""
    signal: str = ""
    subtype: str = ""


class _Termination(_Lenient):
    indicator: str = ""
    reasons: list[str] = []


class _Body(_Lenient):
    proc_name: str = ""
    proc_path: str = ""
    pid: int | None = None
    coalition_name: str = ""
    exception: _Fault = msgspec.field(default_factory=_Fault)
    termination: _Termination = msgspec.field(default_factory=_Termination)
    asi: dict[str, list[str]] = {}  # what the libraries had to say
    faulting_thread: int = -1
    threads: list[_Thread] = []
    last_exception_backtrace: list[_Frame] = []
    used_images: list[_Image] = []


def process_in_name(file_name: str) -> str:
    """`Shop-2026-02-05-082858.ips` is Shop's. Empty for a name with no date."""
    return match[1] if (match := _DATED_NAME.match(file_name)) else ""


def parse_report(text: str) -> Crash:
    """Never fails: a report may be half written, or of a kind that holds no crash."""
    first, _, rest = text.lstrip().partition("\n")
    try:
        header = msgspec.json.decode(first, type=dict[str, Any])
    except (msgspec.DecodeError, RecursionError):
        return _from_text(text)
    try:
        crash = _from_json(msgspec.json.decode(rest, type=_Body))
    except (msgspec.DecodeError, RecursionError) as error:
        if rest.lstrip().startswith("{"):
            crash = Crash(kind="ips", reason=f"The report could not be summarised: {error}")
        else:
            crash = _from_text(rest)  # before iOS 15, text follows the header
    return msgspec.structs.replace(
        crash,
        kind="ips",
        process=crash.process or str(header.get("app_name") or ""),
        time=_time(str(header.get("timestamp"))),
        bundle_id=str(header.get("bundleID") or ""),
        version=str(header.get("app_version") or ""),
        header=header,
        body=rest,
    )


def _from_json(body: _Body) -> Crash:
    images = dict(enumerate(body.used_images))

    def describe(frame: _Frame) -> str:
        image = images.get(frame.image_index, _Image()).name or "???"
        place = f" ({frame.source_file}:{frame.source_line})" if frame.source_file else ""
        return f"{image} {frame.symbol or f'+ {frame.image_offset:#x}'}{place}"

    def is_own(frame: _Frame) -> bool:
        image = images.get(frame.image_index)
        return bool(image and image.name.removesuffix(".debug.dylib") == body.proc_name)

    thread = dict(enumerate(body.threads)).get(body.faulting_thread, _Thread())
    said = "\n".join(line for lines in body.asi.values() for line in lines)
    fault, ending = body.exception, body.termination
    own = filter(is_own, body.last_exception_backtrace + thread.frames)
    return Crash(
        kind="ips",
        process=body.proc_name,
        pid=body.pid,
        simulator=_simulator(body.coalition_name, body.proc_path, said),
        exception=f"{fault.type} ({fault.signal})" if fault.signal else fault.type,
        reason=_reason(said, fault.subtype, " ".join([ending.indicator, *ending.reasons]).strip()),
        thread=thread.name or thread.queue,
        frames=tuple(map(describe, thread.frames[:MAX_FRAMES])),
        own_frame=next(map(describe, own), ""),
    )


def _from_text(body: str) -> Crash:
    text = _PASTED_SPACE.sub(" ", body)
    top = re.split(r"^(?:Thread \d|Application Specific)", text, maxsplit=1, flags=re.MULTILINE)[0]
    fields = {name: value.strip() for name, value in _FIELD.findall(top)}
    named = re.fullmatch(r"(.*) \[(\d{1,9})\]", fields.get("Process", ""))
    process = named[1] if named else fields.get("Process", "")
    crashed = _CRASHED_THREAD.search(text)
    frames = _TEXT_FRAME.findall(crashed[2]) if crashed else []
    own = [frame for frame in frames if frame[0] == process or frame[0].endswith(f".{process}")]
    return Crash(
        kind="text",
        process=process,
        pid=int(named[2]) if named else None,
        time=_time(fields.get("Date/Time", "")),
        bundle_id=fields.get("Identifier", ""),
        version=fields.get("Version", ""),
        simulator=_simulator(text, fields.get("Path", "")),
        exception=fields.get("Exception Type", ""),
        reason=_reason(text, fields.get("Exception Subtype"), fields.get("Termination Reason")),
        thread=crashed[0].partition("\n")[0].rpartition(":")[2].strip() if crashed else "",
        frames=tuple(_joined(frames[:MAX_FRAMES])),
        own_frame=next(iter(_joined(own)), ""),
        header=dict(fields),
        body=body,
    )


def _joined(frames: Iterable[tuple[str, str]]) -> list[str]:
    return [f"{image} {symbol.strip()}" for image, symbol in frames]


def _simulator(coalition: str, *other_signs: str) -> str:
    match = _COALITION.search(coalition) or _OTHER_SIGNS.search("\n".join(other_signs))
    return match[1] if match else ""


def _reason(said: str, *otherwise: str | None) -> str:
    uncaught = _UNCAUGHT.search(said)
    return uncaught[0].strip() if uncaught else "; ".join(filter(None, otherwise))


def _time(text: str) -> datetime | None:
    for form in ("%Y-%m-%d %H:%M:%S.%f %z", "%Y-%m-%d %H:%M:%S %z"):
        with suppress(ValueError):
            moment = datetime.strptime(text, form)  # noqa: DTZ007 - both forms have a zone
            return moment if MINYEAR < moment.year < MAXYEAR else None  # else UTC may lack it
    return None
