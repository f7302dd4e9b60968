"""Where traces are kept: one folder each, the oldest going first when there is too much."""

import functools
import os
import secrets
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

from podium_actors.runtime.files import explained, safe_name, write_atomically

TRACE_FILE = "trace.json"
MAX_TRACES = 2000
_AFTER_PRUNING = 0.9  # of the caps, so that the next run need not prune again
_RECOUNT_EVERY = 50  # traces; other servers write here too
_ABANDONED_S = 24 * 3600


class TraceStore:
    """Its methods block, so they are called in a thread."""

    def __init__(self, folder: Path, max_bytes: int) -> None:
        self.folder = folder
        self.max_bytes = max_bytes
        self._lock = threading.Lock()
        self._bytes = 0
        self._until_recount = 0

    def new_folder(self, label: str) -> Path:
        stamp = time.strftime("%Y%m%d-%H%M%S", time.gmtime())
        return self.folder / f"{stamp}-{safe_name(label)}-{secrets.token_hex(3)}"

    def write(self, path: Path, data: bytes) -> None:
        with explained("write", path):
            self.folder.mkdir(parents=True, exist_ok=True)
            path.parent.mkdir(mode=0o700, exist_ok=True)  # screens and logs are the user's own
        write_atomically(path, data)
        with self._lock:
            self._bytes += len(data)
            self._until_recount -= 1
            if self._bytes > self.max_bytes or self._until_recount < 0:
                with explained("read", self.folder):
                    self._prune(spared=path.parent)

    def _prune(self, spared: Path) -> None:
        traces = sorted(filter(None, map(_measured, self.folder.iterdir())))
        size, count = sum(trace[1] for trace in traces), len(traces)
        share = _AFTER_PRUNING if size > self.max_bytes or count > MAX_TRACES else 1
        for written_at, its_size, finished, folder in traces:
            if size <= self.max_bytes * share and count <= MAX_TRACES * share:
                break
            if folder != spared and (finished or time.time() - written_at > _ABANDONED_S):
                shutil.rmtree(folder, ignore_errors=True)
                size, count = size - its_size, count - 1
        self._bytes, self._until_recount = size, _RECOUNT_EVERY


def _measured(folder: Path) -> tuple[float, int, bool, Path] | None:
    with suppress(OSError), os.scandir(folder) as entries:  # another server may be pruning it
        files = {entry.name: entry.stat().st_size for entry in entries}
        return folder.stat().st_mtime, sum(files.values()), TRACE_FILE in files, folder
    return None


@functools.cache
def store_in(state_dir: Path, max_megabytes: int) -> TraceStore:
    return TraceStore(state_dir / "runs", max_megabytes * 2**20)
