"""The crash reports that a Mac keeps for itself and its simulators. All of it blocks."""

import functools
import os
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from podium_actors.devices.capabilities import CrashRecord, CrashRecords
from podium_actors.errors import PodiumError
from podium_actors.formats.apple.crash import parse_report, process_in_name
from podium_actors.formats.crash import Crash, report_text
from podium_actors.runtime.files import explained

SUFFIXES = (".ips", ".crash")
_REPORTS = "Library/Logs/DiagnosticReports"
MAX_BYTES = 16 * 2**20


class CrashFiles:
    def __init__(self, home: Path) -> None:
        self._simulators = home / "Library/Developer/CoreSimulator/Devices"
        # /Library as seen from /Users/name, so that a HOME set elsewhere shows nothing real.
        roots = dict.fromkeys([home, home.parent.parent])
        # macOS moves a report to Retired once it has dealt with it, which may be within minutes.
        self._shared = [root / _REPORTS / part for root in roots for part in ("", "Retired")]

    def has_simulator(self, udid: str) -> bool:
        return bool(self._simulator_folders(udid))

    def scan(self, udid: str | None) -> CrashRecords:
        """The records come without their text, which `read_report` has."""
        folders = [(folder, "") for folder in self._shared] + [
            (folder / "data" / _REPORTS, folder.name) for folder in self._simulator_folders(udid)
        ]
        records: dict[tuple[str, str], CrashRecord] = {}
        gaps = []
        for folder, owner in folders:
            try:
                for record in _records_in(folder, owner):
                    if udid is None or record.crash.simulator.upper() == udid.upper():
                        records.setdefault((record.id, record.crash.simulator), record)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError as error:
                gaps.append(f"{folder} could not be read: {error.strerror}.")
        return CrashRecords(list(records.values()), gaps)

    def _simulator_folders(self, udid: str | None) -> list[Path]:
        """Picked from what is there: an id never becomes part of a path."""
        with suppress(OSError):
            folders = sorted(self._simulators.iterdir())
            return [f for f in folders if udid is None or f.name.upper() == udid.upper()]
        return []


def read_report(path: Path) -> Crash:
    with explained("read", path), path.open("rb") as file:
        return parse_report(report_text(file.read(MAX_BYTES)))


def _records_in(folder: Path, owner: str) -> Iterator[CrashRecord]:
    with os.scandir(folder) as entries:
        # A link could lead out of the folder.
        files = [
            entry
            for entry in entries
            if entry.name.lower().endswith(SUFFIXES) and entry.is_file(follow_symlinks=False)
        ]
    for entry in files:
        try:
            stat = entry.stat()
        except FileNotFoundError:  # the system has retired it just now
            continue
        path = Path(entry.path)
        try:
            crash = _outline(path, stat.st_mtime_ns, stat.st_size)
        except PodiumError as error:
            crash = Crash(kind="text", reason=error.message)
        yield CrashRecord(
            id=path.name,
            source="simulator" if owner else "host",
            process=process_in_name(path.name) or crash.process or path.stem,
            date=datetime.fromtimestamp(stat.st_mtime, UTC),
            age_s=time.time() - stat.st_mtime,
            size=stat.st_size,
            crash=msgspec.structs.replace(crash, simulator=owner) if owner else crash,
            path=path,
        )


@functools.lru_cache(maxsize=4096)
def _outline(path: Path, *_version: int) -> Crash:
    return msgspec.structs.replace(read_report(path), header={}, body="")
