"""An app's log by its uid, which stays the same across a relaunch and covers all its processes."""

import asyncio
import re
from contextlib import suppress

from podium_actors.bridges.adb_device import AdbDevice, command_line
from podium_actors.devices.android.shell import ShellBackend
from podium_actors.devices.diagnostics import GATHER_S, MAX_RECORD_BYTES, Feed, Sink
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.android.adb_text import whole_number
from podium_actors.formats.device_log import Record, android_record
from podium_actors.runtime.threads import offload
from podium_actors.ui.text import quoted

_UID_OPTION_SINCE, _UID_COLUMN_SINCE = 31, 26
_STAMP = slice(0, len("12-31 23:59:59.999"))
_QUIET_S = 3.0


class Logcat(ShellBackend):
    name = "logcat"

    def record(self, raw: str) -> Record | None:
        return android_record(raw)

    async def feed(self, app: str | None) -> Feed:
        await self.scope(app)
        return _Following(self, self._adb, app)

    async def past(self, app: str | None, seconds: float, *, crashes: bool) -> list[bytes]:
        # The system writes a native crash's report, so the crash buffer is not cut down by uid.
        scope, now = await asyncio.gather(self.scope(None if crashes else app), self.clock())
        since = f"{max(0, now - seconds):.3f}"
        which = ["-b", "crash"] if crashes else []
        done = await self._adb.shell("logcat", "-d", "-T", since, *which, *scope.options)
        if done.status:
            raise self._failed("read its log", done.output, "Wait until it has finished booting.")
        return await offload(lambda: scope.records(done.stdout.encode()), owner=self._adb.serial)

    async def clock(self) -> float:
        said = (await self._adb.shell("date", "+%s")).output
        if (seconds := whole_number(said)) is None:
            raise self._failed("tell the time", said, "Restart the device.")
        return seconds

    async def scope(self, app: str | None) -> "_Scope":
        if app is None:
            return _Scope(None, on_device=False)
        asked = ["getprop", "ro.build.version.sdk"], ["pm", "list", "packages", "-U"]
        level, *lines = (await self._adb.script(*asked)).stdout.split("\n")
        api = whole_number(level.strip()) or 0
        if api < _UID_COLUMN_SINCE:
            raise PodiumError(
                Code.UNSUPPORTED,
                "Before Android 8 the log does not tell which app wrote a line.",
                "Ask for the whole device's log with raw true, and narrow it with pattern.",
            )
        if not any(line.startswith("package:") for line in lines):  # a secure folder is locked
            done = await self._adb.shell(*asked[1], "--user", "0")
            if "package:" not in done.stdout:
                raise self._failed("list its apps", done.output, "Wait until it has booted.")
            lines = done.stdout.split("\n")
        for line in lines:
            if found := re.match(rf"package:{re.escape(app)} uid:(\d{{1,9}})", line):
                return _Scope(int(found[1]), on_device=api >= _UID_OPTION_SINCE)
        raise PodiumError(
            Code.NOT_FOUND,
            f"{quoted(app)} is not installed on {self._adb.serial}.",
            "Take a bundleId from app_list.",
        )


class _Scope:
    """Whose lines are wanted. An old logcat cannot choose by uid, but can print it."""

    def __init__(self, uid: int | None, *, on_device: bool) -> None:
        self.uid = uid
        self.options = ["-v", "threadtime"]
        self._column: re.Pattern[bytes] | None = None
        if on_device:
            self.options.append(f"--uid={uid}")
        elif uid is not None:
            self.options += ["-v", "uid"]
            self._column = re.compile(rb"^(\S+ \S+) +%d( .*)" % uid, re.MULTILINE)

    def records(self, lines: bytes) -> list[bytes]:
        if self._column:
            return [stamp + rest for stamp, rest in self._column.findall(lines)]
        return [line for line in lines.split(b"\n") if line[:1].isdigit()]


class _Following:
    def __init__(self, logcat: Logcat, adb: AdbDevice, app: str | None) -> None:
        self._adb = adb
        self._logcat = logcat
        self._app = app
        self._since: str | None = None
        self._latest: list[bytes] = []  # those of the latest moment, which a new logcat repeats

    async def run(self, sink: Sink) -> None:
        self._since = self._since or f"{await self._logcat.clock():.3f}"
        scope = await self._logcat.scope(self._app)
        while True:
            scope = await self._follow(scope, sink)

    async def _follow(self, scope: _Scope, sink: Sink) -> _Scope:
        """Returns when the app was installed anew, and so has another uid."""
        since = self._latest[0][_STAMP].decode() if self._latest else str(self._since)
        command = command_line(["logcat", "-T", since, *scope.options])
        repeats, rest = list(self._latest), b""
        async with self._adb.pipe(f"exec:{command}") as (reader, _):
            sink(())
            while True:
                try:
                    async with asyncio.timeout(_QUIET_S):
                        data = await reader.read(2**18)
                except TimeoutError:
                    with suppress(PodiumError):  # it is between two installs
                        if (current := await self._logcat.scope(self._app)).uid != scope.uid:
                            return current
                    continue
                if not data:
                    raise EOFError
                lines, _end, rest = (rest + data).rpartition(b"\n")
                rest, records = rest[:MAX_RECORD_BYTES], scope.records(lines)
                while repeats and records and records[0] in repeats:
                    repeats.remove(records.pop(0))
                if records:
                    repeats = []
                    self._remember(records)
                    sink(records)
                await asyncio.sleep(GATHER_S if len(data) < 2**16 else 0)

    def _remember(self, records: list[bytes]) -> None:
        moment = records[-1][_STAMP]
        self._latest = [r for r in (*self._latest, *records) if r.startswith(moment)][-1000:]
