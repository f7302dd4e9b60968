"""What is kept of a failure."""

import asyncio
import secrets
from contextlib import suppress

from podium_actors.automation.logs import recent_logs
from podium_actors.automation.looking.screenshots import photograph
from podium_actors.automation.runs.trace import Track
from podium_actors.devices.device import Observer
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline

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
