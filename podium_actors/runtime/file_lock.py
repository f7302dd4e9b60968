"""A lock between processes, which the system frees when its holder dies.

The file stays open between uses: `filelock` reopens it each time, which cost a tenth of a tap.
"""

import os
import sys
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    _HELD_ELSEWHERE = PermissionError

    def _set(descriptor: int, *, locked: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    _HELD_ELSEWHERE = BlockingIOError

    def _set(descriptor: int, *, locked: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN)


class FileLock:
    """Never waits, so it may be used on the event loop."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        self._held = False

    def try_acquire(self) -> bool:
        if self._descriptor is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._descriptor = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            _set(self._descriptor, locked=True)
        except _HELD_ELSEWHERE:
            return False
        self._held = True
        return True

    def release(self) -> None:
        if self._held and self._descriptor is not None:
            self._held = False
            _set(self._descriptor, locked=False)

    def close(self) -> None:
        self.release()
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
