"""Android's log, as `logcat -v threadtime` and `-v time` print it."""

import re
from contextlib import suppress
from datetime import datetime, timedelta

import msgspec

_STAMP = r"(?P<stamp>(?:\d{4}-)?\d\d-\d\d \d\d:\d\d:\d\d\.\d{3})"
_THREADTIME = re.compile(
    _STAMP + r" +(?P<pid>\d{1,9}) +\d+ (?P<level>[VDIWEFA]) (?P<tag>.*?):(?: (?P<text>.*)|)"
)
_TIME = re.compile(
    _STAMP + r" (?P<level>[VDIWEFA])/(?P<tag>.*?)\( *(?P<pid>\d{1,9})\):(?: (?P<text>.*)|)"
)
_LEAP_YEAR_GAP = 8


class LogEntry(msgspec.Struct, frozen=True):
    stamp: str  # in the device's zone, and usually with no year
    pid: int
    level: str
    tag: str
    text: str


def parse_log(log: str) -> list[LogEntry]:
    lines = (line.rstrip("\r") for line in log.split("\n"))
    return [
        LogEntry(m["stamp"], int(m["pid"]), m["level"], m["tag"].strip(), m["text"] or "")
        for line in lines
        if (m := _THREADTIME.fullmatch(line) or _TIME.fullmatch(line))
    ]


def absolute(stamp: str, device_now: datetime) -> datetime | None:
    """A stamp with no year is the latest such moment that does not lie ahead of the device."""
    if stamp[:4].isdecimal():
        candidates = [stamp]
    else:
        years = range(device_now.year + 1, device_now.year - _LEAP_YEAR_GAP, -1)
        candidates = [f"{year}-{stamp}" for year in years]
    for candidate in candidates:
        with suppress(ValueError):
            moment = datetime.fromisoformat(candidate).replace(tzinfo=device_now.tzinfo)
            # A day's slack, for a clock that was set back a little.
            if candidate is stamp or moment <= device_now + timedelta(days=1):
                return moment
    return None
