"""A device's crashes and ANRs, from its log and its drop box."""

import asyncio
import hashlib
import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from podium_actors.devices.android.shell import ShellBackend
from podium_actors.devices.capabilities import CrashRecord, CrashRecords
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.android.crash import anrs_in_dropbox, crashes_in_log, with_stacks
from podium_actors.formats.android.logcat import parse_log
from podium_actors.formats.crash import Crash
from podium_actors.runtime.threads import offload

_ANR_TAGS = ("data_app_anr", "system_app_anr")
_NO_DROPBOX = (
    "The device's drop box could not be read, so ANRs lack frames and older ones are missing."
)


class CrashLog(ShellBackend):
    async def crashes(self) -> CrashRecords:
        clock, crash_log, anr_log, *dumps = await asyncio.gather(
            self._clock(),
            self._log("-b", "crash"),
            self._log("-b", "system", "-s", "ActivityManager:E"),
            *map(self._dropbox, _ANR_TAGS),
        )

        def parse() -> list[CrashRecord]:
            now = self._device_now(clock)
            logged = crashes_in_log(parse_log(f"{crash_log}\n{anr_log}"), now)
            filed = [anr for dump in dumps for anr in anrs_in_dropbox(dump, now)]
            return _records(with_stacks(logged, filed), now)

        records = await offload(parse, owner=self._adb.serial)
        return CrashRecords(records, [] if all(dumps) else [_NO_DROPBOX])

    async def _clock(self) -> str:
        asked = ["date", "+%Y-%m-%dT%H:%M:%S%z"], ["getprop", "persist.sys.timezone"]
        return (await self._adb.script(*asked)).output

    async def _log(self, *which: str) -> str:
        """A log that cannot be read is an error, never "no crashes"."""
        done = await self._adb.shell("logcat", "-d", "-v", "threadtime", *which)
        if done.status:
            raise self._failed("read its log", done.output, "Wait until it has finished booting.")
        return done.stdout

    async def _dropbox(self, tag: str) -> str:
        """Empty if it cannot be had: even with no entry it prints a heading."""
        try:
            done = await self._adb.shell("dumpsys", "dropbox", "--print", tag)
        except PodiumError as error:
            if error.code is not Code.COMMAND_FAILED:  # which here means too much output
                raise
            return ""
        return done.stdout if "Drop box contents" in done.stdout else ""

    def _device_now(self, clock: str) -> datetime:
        stamp, _, zone = clock.partition("\n")
        try:
            now = datetime.strptime(stamp.strip(), "%Y-%m-%dT%H:%M:%S%z")
        except ValueError:
            raise self._failed("tell the time", clock, "Restart the device.") from None
        # The zone's rules also date a crash from before the clocks changed. Windows has none.
        with suppress(KeyError, ValueError, OSError):
            if (
                zoned := now.astimezone(ZoneInfo(zone.strip()[:64]))
            ).utcoffset() == now.utcoffset():
                return zoned
        return now


def _records(crashes: list[Crash], now: datetime) -> list[CrashRecord]:
    dated = [((crash.time or now).astimezone(UTC), crash) for crash in crashes]
    taken: Counter[str] = Counter()
    records = []
    for date, crash in sorted(dated, key=lambda pair: pair[0]):
        name = _name(crash, date)
        taken[name] += 1
        repeat = f"-{taken[name]}" if taken[name] > 1 else ""
        records.append(
            CrashRecord(
                id=f"{name}{repeat}.crash",
                source="android",
                process=crash.process,
                date=date,
                age_s=(now - date).total_seconds(),
                size=len(crash.body.encode()),
                crash=crash,
            )
        )
    return records


def _name(crash: Crash, date: datetime) -> str:
    """Made of what does not change as the log moves on. An ANR's two sources differ in time."""
    if crash.kind == "anr":
        mark = hashlib.sha256(crash.header.get("errorId", crash.reason).encode()).hexdigest()[:8]
    else:
        mark = f"{date:%Y-%m-%d-%H%M%S}"
    process = re.sub(r"[^\w.-]+", "_", crash.process, flags=re.ASCII).strip("._")[-100:]
    return f"{process or 'unknown'}-{mark}-{crash.kind}-{crash.pid or 0}"
