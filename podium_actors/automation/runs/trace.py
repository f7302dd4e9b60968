"""What happened in a run, on one clock: a track for each flow on each device."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal

import msgspec

from podium_actors.automation.runs.store import TRACE_FILE, store_in
from podium_actors.devices.device import Device
from podium_actors.errors import PodiumError
from podium_actors.formats.variables import Mask
from podium_actors.runtime.deadline import now
from podium_actors.runtime.host import Host
from podium_actors.runtime.shield import uninterrupted
from podium_actors.runtime.threads import offload
from podium_actors.ui.screen import Screen
from podium_actors.version import __version__

VERSION = 1
MAX_EVENTS = 20_000
MAX_ELEMENTS = 100_000  # of all its screens together
_TEXT_LIMIT = 300

# moved: its device was lost or could not do it, and the same work has a later track.
Status = Literal["passed", "failed", "cancelled", "skipped", "moved"]
_Row = tuple[str, str, str, str, tuple[int, ...]]
_saving: set[asyncio.Task[None]] = set()
logger = logging.getLogger(__name__)


class Track:
    def __init__(self, trace: "Trace", name: str, device: Device | None) -> None:
        self.trace = trace
        self.name = name
        self.device = device
        self.udid = device.id if device else None
        self.about = (
            {"platform": device.info.platform, "device": device.info.name} if device else {}
        )
        self.status: Status = "passed"
        self.failure: dict[str, Any] | None = None  # the keys of the first step that failed
        self.conditions: Mapping[str, object] = {}
        self.metrics: dict[str, object] = {}
        self.events: list[dict[str, Any]] = []
        self.began = self.ended = now()
        self._seen: Screen | None = None
        self._screen: int | None = None

    @property
    def duration_ms(self) -> int:
        return round((self.ended - self.began) * 1000)

    def note(self, kind: str, keys: Mapping[str, Any], began: float | None = None) -> None:
        """An event that ends now. Without `began` (by `runtime.deadline.now`) it takes no time."""
        if self.trace.has_room(needed=kind != "step" or keys.get("status") == "failed"):
            span = {} if began is None else {"durationMs": round((now() - began) * 1000)}
            at_ms = self.trace.ms_at(now() if began is None else began)
            self.events.append({**keys, "type": kind, "atMs": at_ms, **span})

    def step(self, keys: Mapping[str, Any], began: float) -> None:
        """With the last screen that the step read for itself, so that tracing costs no read."""
        latest = self.device.stillness.read_since(began) if self.device else None
        if latest and latest is not self._seen:
            self._seen, self._screen = latest, self.trace.number_of(latest)
        shown = {"screen": self._screen} if latest and self._screen is not None else {}
        self.note("step", {**keys, **shown}, began)

    def excuse(self, statuses: Mapping[int, str]) -> None:
        """A step that failed may turn out to be optional, or be tried again."""
        for event in self.events:
            if event["type"] == "step" and event.get("status") == "failed":
                event["status"] = statuses.get(event["i"], "failed")

    def fail(self, keys: Mapping[str, Any]) -> None:
        """`keys` has `code` and `error`. The first failure is the track's."""
        self.status, self.failure = "failed", self.failure or dict(keys)

    def as_json(self) -> dict[str, Any]:
        mask = self.trace.mask
        return {
            "name": mask(self.name),
            "udid": self.udid,
            **self.about,
            "status": self.status,
            "atMs": self.trace.ms_at(self.began),
            "durationMs": self.duration_ms,
            "conditions": self.conditions,
            "metrics": self.metrics,
            **({"failure": mask(self.failure)} if self.failure else {}),
            "events": mask(self.events),
        }


class Trace:
    def __init__(self, host: Host, tool: str, mask: Mask | None = None) -> None:
        self.tool = tool
        self.mask = Mask() if mask is None else mask
        self.store = store_in(host.settings.state_dir, host.settings.max_trace_mb)
        self.folder = self.store.new_folder(tool)
        self.tracks: list[Track] = []
        self.summary: Mapping[str, object] = {}
        self.started_at, self._began, self._ended = time.time(), now(), now()
        self.path: str | None = None  # once it is written
        self.hurry = False  # if so, a run that passed is written after its answer, with no `path`
        self._screens: dict[tuple[str, tuple[int, ...], tuple[_Row, ...]], int] = {}
        self._events = self._elements = self._file_bytes = self._left_out = 0

    @property
    def timestamp(self) -> str:
        return datetime.fromtimestamp(self.started_at, UTC).isoformat(timespec="milliseconds")

    def ms_at(self, moment: float) -> int:
        return round((moment - self._began) * 1000)

    @contextmanager
    def track(self, name: str, device: Device | None) -> Iterator[Track]:
        track = Track(self, name, device)
        self.tracks.append(track)
        try:
            yield track
        except PodiumError as error:
            track.fail({"code": error.code.value, "error": error.message})
            raise
        except asyncio.CancelledError:
            track.status = "failed" if track.failure else "cancelled"
            raise
        except Exception as error:
            track.fail({"code": "INTERNAL", "error": type(error).__name__})
            raise
        finally:
            track.ended = now()

    def has_room(self, *, needed: bool) -> bool:
        """Steps that passed give way first."""
        fits = self._events < MAX_EVENTS * (2 if needed else 1)
        self._events, self._left_out = self._events + fits, self._left_out + (not fits)
        return fits

    def number_of(self, screen: Screen) -> int | None:
        """Its place in `screens`, which holds each once."""
        rows = tuple(
            (e.role.value, e.short_id, e.name[:_TEXT_LIMIT], e.value[:_TEXT_LIMIT], tuple(e.rect))
            for e in screen.elements
            if (e.label or e.hint or e.value or e.identifier)
            and not (e.hidden or screen.is_chrome(e))
        )
        return self.number_of_rows(screen.name, tuple(screen.bounds), rows)

    def number_of_rows(
        self, name: str, bounds: tuple[int, ...], rows: tuple[_Row, ...]
    ) -> int | None:
        key = (name, bounds, rows)
        if key not in self._screens:
            if self._elements + len(rows) > MAX_ELEMENTS:
                self._left_out += 1
                return None
            self._screens[key] = len(self._screens)
            self._elements += len(rows)
        return self._screens[key]

    async def keep_file(self, name: str, data: bytes) -> Path | None:
        """Beside the trace. One run may fill half of the store."""
        if self._file_bytes + len(data) > self.store.max_bytes // 2:
            self._left_out += 1
            return None
        self._file_bytes += len(data)
        await offload(lambda: self.store.write(self.folder / name, data), owner="traces")
        return self.folder / name

    async def save(self) -> None:
        """A full disk costs the trace, never the run's answer."""
        self._ended, path = now(), self.folder / TRACE_FILE
        try:
            await offload(lambda: self.store.write(path, self._encoded()), owner="traces")
        except PodiumError as error:
            logger.warning("no trace was kept: %s", error.message)
        else:
            self.path = str(path)

    def save_later(self) -> None:
        """For a run whose caller is not told the path, and should not wait for the disk."""
        task = asyncio.create_task(self.save())
        _saving.add(task)
        task.add_done_callback(_saving.discard)

    def as_json(self) -> dict[str, Any]:
        statuses = {track.status for track in self.tracks}
        worst = (s for s in ("failed", "cancelled") if s in statuses)
        unfinished = "skipped" in statuses or "passed" not in statuses
        return {
            "version": VERSION,
            "producer": f"podium-actors {__version__}",
            "tool": self.tool,
            "startedAt": self.timestamp,
            "durationMs": self.ms_at(self._ended),
            "status": next(worst, "failed" if unfinished else "passed"),
            "leftOut": self._left_out,
            "summary": self.mask(dict(self.summary)),
            "tracks": [track.as_json() for track in self.tracks],
            "screens": [self._screen_json(*key) for key in self._screens],
        }

    def _encoded(self) -> bytes:
        document = self.as_json()
        try:
            return msgspec.json.encode(document, enc_hook=str)
        except UnicodeEncodeError:  # half an emoji, from a caller or a screen
            return json.dumps(document, default=str).encode()

    def _screen_json(self, name: str, bounds: tuple[int, ...], rows: tuple[_Row, ...]) -> object:
        text = self.mask.text
        elements = [[role, text(i), text(label), text(v), r] for role, i, label, v, r in rows]
        return {"name": text(name), "bounds": bounds, "elements": elements}


@asynccontextmanager
async def tracing(
    host: Host, tool: str, mask: Mask | None = None, *, hurry: bool = False
) -> AsyncIterator[Trace]:
    """Writes the trace however the block ends, and masks an error that leaves it."""
    trace = Trace(host, tool, mask)
    trace.hurry = hurry
    try:
        with masking(trace.mask):
            yield trace
    finally:
        if trace.hurry and trace.tracks and all(track.status == "passed" for track in trace.tracks):
            trace.save_later()
        elif trace.tracks:
            await uninterrupted(trace.save())


@contextmanager
def masking(mask: Mask) -> Iterator[None]:
    try:
        yield
    except PodiumError as error:
        if not mask:
            raise
        raise masked_error(error, mask) from None


def masked_error(error: PodiumError, mask: Mask) -> PodiumError:
    message, remedy = mask(error.message), mask(error.remediation)
    return PodiumError(error.code, message, remedy, candidates=mask(error.candidates))
