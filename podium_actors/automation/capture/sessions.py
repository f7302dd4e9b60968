"""Starting a session, finding one by its id whether or not it still runs, and compiling it."""

import re
import shutil
import threading
import time
from collections.abc import Collection
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from secrets import token_hex
from typing import Any, Protocol

import msgspec

from podium_actors.automation.capture import journal
from podium_actors.automation.capture.compiling import Compiled, Wish, compile_recording
from podium_actors.automation.capture.forms import Recordable
from podium_actors.automation.capture.registry import Captures
from podium_actors.automation.capture.scribe import wall_ms
from podium_actors.automation.capture.session import Session
from podium_actors.automation.network.feed import Server, TrafficWish
from podium_actors.automation.network.sources import start_traffic
from podium_actors.bridges.metro import local_origin
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.capture.records import (
    VERSION,
    Entry,
    Gap,
    Lifecycle,
    Opening,
    Recording,
    line_of,
)
from podium_actors.formats.capture.tracked import USUAL_PATHS
from podium_actors.formats.redaction import redact_url
from podium_actors.formats.traffic.exchange import iso
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.files import explained
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings
from podium_actors.ui.text import quoted

LISTED = 30
_ID = re.compile(r"[0-9a-f]{10}")
_probing = threading.Lock()  # or two readers would take each other for a recording server


class Recorder(Server, Protocol):
    @property
    def root(self) -> Handle: ...
    @property
    def captures(self) -> Captures: ...


@dataclass(frozen=True)
class Found:
    recording: Recording
    status: str
    secrets: Collection[str] = ()


def _journal_path(settings: Settings, session_id: str) -> Path:
    return settings.state_dir / "captures" / f"{session_id}.jsonl"


def usual_output(settings: Settings, session_id: str) -> Path:
    return settings.state_dir / "artifacts" / f"maestro-test-{session_id}.yaml"


async def start(operator: Operator, server: Recorder, app_id: str, wish: Recordable) -> Session:
    """The turn keeps a second session of the device from starting meanwhile."""
    device = operator.device
    if others := [s for s in server.captures.on(device.id) if s.status == "recording"]:
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            f"{device.id} is being recorded already, in session {others[0].opening.id}.",
            "Stop that session first, or abort it with server_cleanup.",
        )
    opening = Opening(
        version=VERSION,
        id=token_hex(5),
        at=wall_ms(),
        udid=device.id,
        platform=device.info.platform,
        app_id=redact_url(app_id),
        traffic=wish.traffic,
        name=wish.name or "",
        domains=tuple(wish.filter_domains or ()),
        track_paths=tuple(wish.track_event_paths or USUAL_PATHS),
        poll_ms=wish.polling_interval_ms,
        settle_ms=wish.settle_timeout_ms,
    )
    session = Session(opening, device, _journal_path(server.host.settings, opening.id))
    traffic = TrafficWish(
        kind=wish.traffic,
        session_id=opening.id,
        bundle_id=app_id,
        har_path=wish.har_path,
        metro_origin=local_origin(wish.metro_port),
        domains=opening.domains,
    )
    try:
        await session.journal.open(opening)
        session.feed = await start_traffic(operator, server, traffic, session.heard)
    except BaseException:
        await session.journal.close()
        await offload(lambda: _delete(server.host.settings, opening.id))
        raise
    server.captures.running[opening.id] = session
    session.watch(server.root, server.directory)
    return session


async def find(server: Recorder, session_id: str, deadline: Deadline) -> Found:
    if session := server.captures.running.get(session_id):
        return Found(await session.so_far(deadline), session.status, list(session.scribe.secrets))
    return await offload(lambda: _stored(server.host.settings, session_id), owner="captures")


def _stored(settings: Settings, session_id: str) -> Found:
    path = _journal_path(settings, session_id)
    if not (_ID.fullmatch(session_id) and path.is_file()):
        raise PodiumError(
            Code.NOT_FOUND,
            f"There is no session {quoted(session_id)}.",
            "See them with capture_session, action list.",
        )
    if _runs_elsewhere(path):
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            f"Another server on this machine is recording session {session_id}.",
            "Call that server, or end it first.",
        )
    recording = journal.load(path)
    if not recording.lifecycle:
        recording.gaps.append("The server ended before the session did, with what was under way.")
    return Found(recording, _status(recording.lifecycle))


def _status(lifecycle: list[Lifecycle]) -> str:
    last = lifecycle[-1].status if lifecycle else "interrupted"
    return "stopped" if last == "compiling" else last


def _runs_elsewhere(path: Path) -> bool:
    with _probing, closing(journal.lock_of(path)) as lock, explained("read", path):
        return not lock.try_acquire()


async def finish(
    server: Recorder, session_id: str, wish: Wish, operator: Operator | None = None
) -> tuple[Recording, Compiled, list[str]]:
    """The session is stopped even if compiling fails, and can be compiled again."""
    settings, problems = server.host.settings, []
    if session := server.captures.running.get(session_id):
        problems = await server.captures.end(session, operator)
        found = Found(session.recording, session.status, session.scribe.secrets)
    else:
        found = await offload(lambda: _stored(settings, session_id), owner="captures")
        problems += ["The journal holds no secrets, so none could be kept."] * wish.keep_secrets

    def work() -> Compiled:
        recording = found.recording
        done = compile_recording(recording, found.secrets, wish)
        cut_off = Lifecycle(at=recording.ended_at, status="aborted", why="interrupted")
        ending = Lifecycle(
            at=wall_ms(),
            status="done",
            yaml_path=str(wish.yaml_path),
            stubs_dir=str(done.folder / "wiremock"),
            fingerprint=done.journey.fingerprint,
        )
        ends: list[Entry] = (
            [ending] if recording.lifecycle else [Gap(why=recording.gaps[-1]), cut_off, ending]
        )
        with suppress(PodiumError):  # the files are there, which is what was asked for
            # On a line of its own, also after one that was cut short.
            journal.append(
                _journal_path(settings, session_id), b"\n" + b"".join(map(line_of, ends))
            )
        return done

    return found.recording, await offload(work, owner="captures"), problems


def _journals(settings: Settings) -> list[tuple[float, Path]]:
    """The newest first."""
    found = []
    for path in _journal_path(settings, "").parent.glob("*.jsonl"):
        with suppress(OSError):
            found += [(path.stat().st_mtime, path)] if _ID.fullmatch(path.stem) else []
    return sorted(found, reverse=True)


def listed(settings: Settings) -> list[dict[str, Any]]:
    """From each journal's first and last line. It blocks."""
    rows = []
    for _, path in _journals(settings)[:LISTED]:
        with (
            suppress(OSError, PodiumError, msgspec.DecodeError, UnicodeError),
            path.open("rb") as file,
        ):
            opening = msgspec.json.decode(file.readline(), type=Opening)
            file.seek(max(path.stat().st_size - 16_384, 0))
            ends = []
            with suppress(msgspec.DecodeError, UnicodeError):
                ends.append(msgspec.json.decode(file.read().splitlines()[-1], type=Lifecycle))
            status = "recording" if _runs_elsewhere(path) else _status(ends)
            row = {"sessionId": opening.id, "udid": opening.udid, "name": opening.name[:60]}
            rows.append({**row, "state": status, "startedAt": iso(opening.at)})
    return rows


def prune(
    settings: Settings, older_than_s: float, only: str | None, *, dry: bool
) -> dict[str, Any]:
    """Journals, with what was compiled from them to no chosen place. It blocks."""
    rows: list[dict[str, Any]] = []
    for changed, path in _journals(settings):
        doomed = path.stem == only if only else time.time() - changed >= older_than_s
        if doomed and not _runs_elsewhere(path):
            files = [f for top in _files_of(settings, path.stem) for f in (top, *top.rglob("*"))]
            size = sum(file.stat().st_size for file in files if file.is_file())
            rows.append({"sessionId": path.stem, "bytes": size})
            if not dry:
                _delete(settings, path.stem)
    freed = sum(row["bytes"] for row in rows)
    return {"artifactsRemoved": len(rows), "bytesFreed": freed, "perSession": rows[:LISTED]}


def _files_of(settings: Settings, session_id: str) -> list[Path]:
    path, output = _journal_path(settings, session_id), usual_output(settings, session_id)
    return [path, path.with_suffix(".lock"), output, output.with_name(f"session-{session_id}")]


def _delete(settings: Settings, session_id: str) -> None:
    for path in _files_of(settings, session_id):
        with explained("delete", path), suppress(FileNotFoundError, NotADirectoryError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
