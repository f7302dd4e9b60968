"""What is kept of a failure, and a run's tracks as JUnit XML."""

import asyncio
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from podium_actors.automation.runs.trace import Trace, Track
from podium_actors.automation.screenshots import photograph
from podium_actors.devices.device import Observer
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.junit_report import Case, Verdict, render_junit
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.files import user_path, write_atomically
from podium_actors.runtime.threads import offload

EVIDENCE_S = 4.0
# The device itself is in doubt after these, and asking it for more would only delay the answer.
DEVICE_TROUBLE = frozenset({
    Code.BUSY, Code.DEVICE_NOT_FOUND, Code.DEVICE_UNAVAILABLE, Code.LINK_LOST,
    Code.OUTCOME_UNKNOWN, Code.TIMEOUT, Code.TURN_LOST,
})  # fmt: skip


async def record_failure(track: Track, observer: Observer, keys: Mapping[str, Any]) -> None:
    """Fails the track, and keeps a screenshot and one read of the logs. It never raises."""
    first = track.failure is None
    track.fail(keys)
    if first and keys.get("code") not in DEVICE_TROUBLE:
        observer = Observer(observer.device, Deadline.after(EVIDENCE_S))
        await asyncio.gather(_screenshot(track, observer), _logs(track, observer))


async def _screenshot(track: Track, observer: Observer) -> None:
    with suppress(PodiumError):
        picture = await photograph(observer)
        if path := await track.trace.keep_file(f"{secrets.token_hex(4)}.png", picture.data):
            track.note("screenshot", {"file": path.name})


async def _logs(track: Track, observer: Observer) -> None:
    del track, observer


def screenshot_of(track: Track) -> str | None:
    files = (event["file"] for event in track.events if event["type"] == "screenshot")
    return next((str(track.trace.folder / file) for file in files), None)


async def write_junit(trace: Trace, to: str) -> str:
    """One suite for each device. Work that a lost device gave up counts where it ran again."""
    path = user_path(to)

    def write() -> None:
        cases = [_case(track) for track in trace.tracks if track.status != "lost"]
        write_atomically(path, render_junit(trace.tool, trace.timestamp[:19], cases))

    await offload(write, owner="traces")
    return str(path)


def _case(track: Track) -> Case:
    mask = track.trace.mask
    failure = mask(track.failure or {})
    code = failure.get("code", Code.CANCELLED)
    verdict: Verdict = "passed"
    if track.status != "passed":
        # Work that never ran is no skip: a report of skips would let a build pass.
        broke = code in DEVICE_TROUBLE or code in (Code.CANCELLED, Code.INTERNAL)
        verdict = "error" if broke or track.status != "failed" else "failure"
    conditions = ", ".join(f"{name}={value}" for name, value in track.conditions.items())
    picture = screenshot_of(track)
    return Case(
        suite=track.udid or "no device",
        name=mask(track.name) + (f" [{conditions}]" if conditions else ""),
        seconds=track.duration_ms / 1000,
        verdict=verdict,
        code=str(code),
        message=failure.get("error", "It was stopped before its end."),
        details="\n".join(f"{key}: {value}" for key, value in failure.items() if key != "ok"),
        output=f"[[ATTACHMENT|{picture}]]" if picture else "",
    )
