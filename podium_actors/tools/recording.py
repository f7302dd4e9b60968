"""Recording the screen. A recording takes no turn, so other calls go on beside it."""

from typing import Annotated

from pydantic import AfterValidator, Field

from podium_actors.automation.steps import Artifact
from podium_actors.devices.recorder import EndedBy, Receipt, Recorded, Start, Stop, recorder_of
from podium_actors.errors import Code, PodiumError
from podium_actors.models import Output
from podium_actors.runtime.files import user_path
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Done, Effect, OnDevice, Toolset

MAX_RECORDING_MS = 3_600_000
_NOTICEABLE_MS = 500
_EARLY_ENDS: dict[EndedBy, str] = {
    "watchdog": "The watchdog ended it; maxMs or PODIUM_MAX_RECORDING_MS sets the limit.",
    "recorder": "The device's recorder stopped by itself.",
    "shutdown": "It ended when the server stopped, or the device was restarted or lost.",
}
tools = Toolset("capture")


def _video_path(path: str) -> str:
    if not path.lower().endswith(".mp4"):
        raise ValueError("must end in .mp4")
    return path


class StartRecording(OnDevice):
    save_to: Annotated[Artifact, AfterValidator(_video_path)] | None = Field(
        None, description=".mp4"
    )
    max_ms: int | None = Field(None, ge=100, le=MAX_RECORDING_MS)


class RecordingStarted(Done):
    udid: str
    path: str
    pid: int
    backend: str
    max_ms: int | None
    previous_path: str | None


@tools.tool(Effect.SETS)
async def record_start(args: StartRecording, ctx: Context) -> RecordingStarted:
    """Starts recording the screen, one at a time for each device. record_stop writes the file."""
    observer = await ctx.observe(args.udid)
    device, settings = observer.device, ctx.host.settings
    path = (
        user_path(args.save_to) if args.save_to else ctx.host.artifacts.new_path(device.id, ".mp4")
    )
    recorder = recorder_of(device, settings)
    served = await observer.read(
        observer.driver.recording, lambda b: recorder.ask(Start(b, path, args.max_ms), ctx.deadline)
    )
    unclaimed = served.value.unclaimed
    return RecordingStarted(
        udid=args.udid,
        path=str(path),
        pid=served.value.pid,
        backend=served.backend,
        max_ms=args.max_ms or settings.max_recording_ms or None,
        previous_path=unclaimed.clips[0].path if unclaimed and unclaimed.clips else None,
    )


class Video(Output):
    path: str
    size_bytes: int
    duration_ms: int


class RecordingStopped(Video, Done):
    udid: str
    backend: str
    elapsed_ms: int
    ended_by: EndedBy
    parts: list[Video] | None
    note: str | None


@tools.tool(Effect.SETS)
async def record_stop(args: OnDevice, ctx: Context) -> RecordingStopped:
    """Finishes the recording and returns its file, also if the watchdog ended it earlier."""
    recorded = await _collect(args.udid, ctx)
    if recorded.failure:
        code, message, remediation = recorded.failure
        why = _EARLY_ENDS.get(recorded.ended_by, "")
        raise PodiumError(code, f"{message} {why}".strip(), remediation)
    videos = [
        Video(path=clip.path, size_bytes=clip.size, duration_ms=clip.duration_ms)
        for clip in recorded.clips
    ]
    return RecordingStopped(
        udid=args.udid,
        backend=recorded.backend,
        elapsed_ms=recorded.elapsed_ms,
        ended_by=recorded.ended_by,
        parts=videos if len(videos) > 1 else None,
        note=_note(recorded),
        **vars(videos[0]),
    )


async def _collect(udid: str, ctx: Context) -> Recorded:
    settings = ctx.host.settings
    try:
        device = (await ctx.observe(udid)).device
    except PodiumError:
        # A device that has gone may have left its recording.
        if recorded := await Receipt(settings, ctx.services.directory.bare(udid)).claim():
            return recorded
        raise
    if recorded := await recorder_of(device, settings).ask(Stop(), ctx.deadline):
        return recorded
    raise PodiumError(Code.NOT_FOUND, f"{udid} is not being recorded.", "Call record_start first.")


def _note(recorded: Recorded) -> str | None:
    notes = [_EARLY_ENDS.get(recorded.ended_by)]
    if len(recorded.clips) > 1:
        notes.append(
            f"It is in {len(recorded.clips)} files that could not be joined: path is the first, "
            "and parts lists them all."
        )
    covered_ms = sum(clip.duration_ms for clip in recorded.clips)
    if recorded.elapsed_ms - covered_ms > _NOTICEABLE_MS:
        notes.append(
            f"The video is shorter than the recording: {covered_ms / 1000:.1f} s of "
            f"{recorded.elapsed_ms / 1000:.1f} s. A recorder writes no frames while the screen is "
            "still, or between two segments."
        )
    return " ".join(filter(None, notes)) or None
