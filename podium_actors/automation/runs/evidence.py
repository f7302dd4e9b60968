"""What is kept of a failure, and a run's tracks as JUnit XML."""

import asyncio
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

from podium_actors.automation.logs import recent_logs
from podium_actors.automation.runs.trace import Trace, Track
from podium_actors.automation.screenshots import photograph
from podium_actors.devices.device import Observer
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.junit_report import Case, Verdict, render_junit
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.files import explained, user_path, write_atomically
from podium_actors.runtime.threads import offload

EVIDENCE_S = 4.0
# The device itself is in doubt after these, and asking it for more would only delay the answer.
DEVICE_TROUBLE = frozenset({
    Code.BUSY, Code.DEVICE_NOT_FOUND, Code.DEVICE_UNAVAILABLE, Code.LINK_LOST,
    Code.OUTCOME_UNKNOWN, Code.TIMEOUT, Code.TURN_LOST,
})  # fmt: skip


async def keep_evidence(track: Track, observer: Observer, step: int, code: Code) -> None:
    """A screenshot and one read of the logs, if the device gives them. It never raises."""
    if code not in DEVICE_TROUBLE:
        observer = Observer(observer.device, Deadline.after(EVIDENCE_S))
        await asyncio.gather(keep_screenshot(track, observer, step), _logs(track, observer, step))


async def keep_screenshot(track: Track, observer: Observer, step: int | None) -> str | None:
    with suppress(PodiumError):
        picture = await photograph(observer)
        if path := await track.trace.keep_file(f"{secrets.token_hex(4)}.png", picture.data):
            track.note("screenshot", {"step": step, "file": path.name})
            return str(path)
    return None


async def _logs(track: Track, observer: Observer, step: int) -> None:
    with suppress(PodiumError):
        track.note("logs", {"step": step, "lines": await recent_logs(observer)})


def screenshot_of(track: Track) -> str | None:
    """Of the step that failed the track."""
    failed = (track.failure or {}).get("i", -1)
    files = (e["file"] for e in track.events if e["type"] == "screenshot" and e["step"] == failed)
    return next((str(track.trace.folder / file) for file in files), None)


async def junit_keys(trace: Trace, to: str | None) -> dict[str, Any]:
    """Writes the report, if asked. One that cannot be written must not cost the run's answer.

    It has a suite for each device. Work that a lost device gave up counts where it ran again.
    """
    if not to:
        return {}
    path = user_path(to)

    def write() -> None:
        if not _may_be_replaced(path):
            raise invalid(f"{path} is some other file, and was left alone.", "Name a new file.")
        cases = [_case(track) for track in trace.tracks if track.status != "moved"]
        write_atomically(path, render_junit(trace.tool, trace.timestamp[:19], cases))

    try:
        await offload(write, owner="traces")
    except PodiumError as error:
        return {"warning": f"No JUnit report was written. {error.message}"}
    return {"junit": str(path)}


def _may_be_replaced(path: Path) -> bool:
    with explained("write", path):
        if not path.is_file():
            return not path.exists()
        with path.open("rb") as file:
            start = file.read(2000)
    return not start.strip() or b"<testsuite" in start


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
