"""A record of each child process, so that a later server can end what a killed one left."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from podium_actors.runtime.files import write_atomically

# The system derives a start time from the boot time, which moves when the clock is set.
_CLOCK_SLACK_S = 1.5
_INTERRUPT_GRACE_S = 1.5


class Identity(msgspec.Struct, frozen=True):
    """A pid alone is not one: the system hands it out again."""

    pid: int
    started: float

    @classmethod
    def of(cls, pid: int) -> "Identity":
        return cls(pid, psutil.Process(pid).create_time())

    @property
    def alive(self) -> bool:
        try:
            process = psutil.Process(self.pid)
            same = abs(process.create_time() - self.started) < _CLOCK_SLACK_S
            return same and process.status() != psutil.STATUS_ZOMBIE
        except psutil.Error:
            return False


class Entry(msgspec.Struct, frozen=True):
    program: str  # without its arguments, which may hold secrets
    child: Identity
    owner: Identity
    version: int = 1


def kill_group(pid: int, *, gently: bool = False) -> None:
    """Ends a process that leads its own group, with everything that it started."""
    with suppress(ProcessLookupError, PermissionError, psutil.Error):
        if sys.platform == "win32":
            leader = psutil.Process(pid)
            for process in [*leader.children(recursive=True), leader]:
                process.kill()
        else:
            os.killpg(pid, signal.SIGTERM if gently else signal.SIGKILL)


def descendants(pid: int) -> list[Identity]:
    found = []
    with suppress(psutil.Error):
        for process in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                found.append(Identity.of(process.pid))
    return found


def end_processes(processes: list[Identity]) -> None:
    """With those that they have started since. Returns once they are gone."""
    later = [child for each in processes if each.alive for child in descendants(each.pid)]
    doomed = [each for each in (*processes, *later) if each.alive]
    for each in doomed:
        with suppress(psutil.Error):
            psutil.Process(each.pid).kill()
    _await_end(doomed)


def _await_end(processes: list[Identity]) -> None:
    patience = time.monotonic() + _INTERRUPT_GRACE_S
    while any(each.alive for each in processes) and time.monotonic() < patience:
        time.sleep(0.02)


class Ledger:
    """One small file a child. All methods block."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def add(self, pid: int, program: str) -> None:
        with suppress(psutil.Error):  # it has ended already
            entry = Entry(program, Identity.of(pid), Identity.of(os.getpid()))
            write_atomically(self._path(os.getpid(), pid), msgspec.json.encode(entry))

    def remove(self, pid: int) -> None:
        with suppress(OSError):
            self._path(os.getpid(), pid).unlink()

    def orphans(self) -> list[Entry]:
        return [entry for entry in self._of_dead_owners() if entry.child.alive]

    def reap(self) -> list[Entry]:
        """Ends the children of dead servers, and no others."""
        entries = self._of_dead_owners()
        reaped = [entry for entry in entries if entry.child.alive]
        # A simulator whose recorder was killed outright refuses to record until it is rebooted.
        for entry in reaped:
            with suppress(OSError):
                os.kill(entry.child.pid, signal.SIGINT)
        _await_end([entry.child for entry in reaped])
        for entry in reaped:
            kill_group(entry.child.pid)
        for entry in entries:
            with suppress(OSError):
                self._path(entry.owner.pid, entry.child.pid).unlink()
        return reaped

    def _of_dead_owners(self) -> list[Entry]:
        entries = []
        for path in self._folder.glob("*.json"):
            with suppress(OSError, msgspec.DecodeError):
                entries.append(msgspec.json.decode(path.read_bytes(), type=Entry))
        return [entry for entry in entries if not entry.owner.alive]

    def _path(self, owner: int, child: int) -> Path:
        return self._folder / f"{owner}-{child}.json"
