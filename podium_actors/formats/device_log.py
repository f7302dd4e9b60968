"""One record of a device's log, from logcat, `log --style compact` or idevicesyslog."""

import re
from typing import Literal, get_args

import msgspec

from podium_actors.formats.android.logcat import parse_log

Level = Literal["verbose", "debug", "info", "warning", "error", "fatal"]
LEVELS: tuple[Level, ...] = get_args(Level)

_ANDROID_LEVELS: dict[str, Level] = {**dict(zip("VDIWEF", LEVELS, strict=True)), "A": "fatal"}
_APPLE_LEVELS: dict[str, Level] = {
    "A": "verbose",
    "Db": "debug",
    "Debug": "debug",
    "Warning": "warning",
    "E": "error",
    "Error": "error",
    "F": "fatal",
    "Fault": "fatal",
}
# A debug build's code is in a library that is named after the app, spaces and all.
_LIBRARY = r"(?P<library>[\w.+-]+|[^()\n]{1,255}\.debug\.dylib)"
_COMPACT = re.compile(
    r"\d{4}-\d\d-\d\d (?P<time>[\d:]{8}\.\d{3})\S* +(?P<level>\w{1,2}) +(?P<process>[^\n]+?)"
    rf"\[\d+:\w+\] (?:\({_LIBRARY}\) )?"
    r"(?:\[(?P<subsystem>[\w.-]+):[^\]\n]*\] )?(?P<text>.*)",
    re.DOTALL,
)
_SYSLOG = re.compile(
    r"\w{3} +\d\d? (?P<time>[\d:]{8}(?:\.\d{3})?)\d* (?P<process>[^\n]+?)"
    rf"(?:\({_LIBRARY}\))?\[\d+\] <(?P<level>\w+)>: (?P<text>.*)",
    re.DOTALL,
)
# A line may name only the library that wrote it. NSLog's is Foundation, which is the app's voice.
_APPLE_LIBRARY = re.compile(
    r"lib\w*(?:\.\w+)*\.dylib|Core[A-Z]\w+|UI(?:Kit|Foundation|Accessibility)\w*|\w+Board\w*|AX\w+|"
    r"XCT\w+|CFNetwork|Network|Security|QuartzCore|WebKit|Metal|AudioToolbox\w*|KeyboardArbiter"
)
APPLE_RECORD_START = re.compile(
    rb"\n(?=\d{4}-\d\d-\d\d \d\d:|\w{3} +\d\d? \d\d:\d\d:|\[\w*connected)"
)


class Record(msgspec.Struct, frozen=True):
    time: str
    level: Level
    tag: str  # Android's tag, or Apple's subsystem or process
    text: str

    def __str__(self) -> str:
        return (
            f"{self.time} {self.level[0].upper()} {self.tag}: {self.text}"
            if self.time
            else self.text
        )


def android_record(line: str) -> Record | None:
    for entry in parse_log(line):
        return Record(entry.stamp[-12:], _ANDROID_LEVELS[entry.level], entry.tag, entry.text)
    return None


def apple_record(text: str) -> Record | None:
    """A message may run over several lines. None for the programs' own headings."""
    found = _COMPACT.match(text) or _SYSLOG.match(text)
    if not found:
        heading = text.startswith(
            ("Filtering the log", "Timestamp ", "[connected", "[disconnected")
        )
        return None if heading or not text.strip() else Record("", "info", "", text)
    library = found["library"] or ""
    system = f"com.apple.{library}" if _APPLE_LIBRARY.fullmatch(library) else None
    tag = found.groupdict().get("subsystem") or system or found["process"]
    level = _APPLE_LEVELS.get(found["level"], "info")
    return Record(found["time"], level, tag, found["text"].rstrip())
