"""A run's tracks as a JUnit report."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from podium_actors.automation.runs.evidence import DEVICE_TROUBLE, screenshot_of
from podium_actors.automation.runs.trace import Trace, Track
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.junit_report import Case, Verdict, render_junit
from podium_actors.runtime.files import explained, user_path, write_atomically
from podium_actors.runtime.threads import offload

_NO_DEVICE = "no device"


@asynccontextmanager
async def report_pending(tool: str, to: str | None) -> AsyncIterator[None]:
    """However the block ends, an earlier run's report must not pass for this one's."""

    async def write(code: Code, message: str) -> None:
        keys = {"suite": _NO_DEVICE, "name": tool, "code": code.value, "message": message}
        case = Case(seconds=0, verdict="error", details=message, **keys)
        await _write(to, tool, datetime.now(UTC).isoformat(), lambda: [case])

    await write(Code.CANCELLED, "The run has not come to its end.")
    try:
        yield
    except PodiumError as error:
        await write(error.code, error.message)
        raise


async def junit_keys(trace: Trace, to: str | None) -> dict[str, Any]:
    """Writes the report, if asked. Work that a lost device gave up counts where it ran again."""
    tracks = [track for track in trace.tracks if track.status != "moved"]
    return await _write(to, trace.tool, trace.timestamp, lambda: list(map(_case, tracks)))


async def _write(
    to: str | None, tool: str, timestamp: str, cases: Callable[[], list[Case]]
) -> dict[str, Any]:
    """A report that cannot be written must not cost the run's answer."""
    if not to:
        return {}
    path = user_path(to)

    def write() -> None:
        if not _may_be_replaced(path):
            raise invalid(f"{path} is some other file, and was left alone.", "Name a new file.")
        write_atomically(path, render_junit(tool, timestamp[:19], cases()))

    try:
        await offload(write, owner="traces")
    except PodiumError as error:
        return {"warnings": [f"No JUnit report was written. {error.message}"]}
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
        suite=track.udid or _NO_DEVICE,
        name=mask(track.name) + (f" [{conditions}]" if conditions else ""),
        seconds=track.duration_ms / 1000,
        verdict=verdict,
        code=str(code),
        message=failure.get("error", "It was stopped before its end."),
        details="\n".join(f"{key}: {value}" for key, value in failure.items() if key != "ok"),
        output=f"[[ATTACHMENT|{picture}]]" if picture else "",
    )
