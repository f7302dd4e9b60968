"""Finding a project's build tool, and running it."""

import asyncio
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from podium_actors.automation.builds import gradle, xcode
from podium_actors.automation.builds.output import Transcript, redacted
from podium_actors.automation.builds.plan import Builder, Wish
from podium_actors.bridges.scratch import scratch_folder
from podium_actors.devices.sources import DeviceInfo, Progress
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid
from podium_actors.formats.build_log import BuildLog
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.file_lock import FileLock
from podium_actors.runtime.files import explained, user_path
from podium_actors.runtime.host import Host
from podium_actors.runtime.processes import Argv, Child
from podium_actors.runtime.threads import offload

_POLL_S = 0.2
_GRACE_S = 5.0


@dataclass(frozen=True)
class Finished:
    status: int
    log: BuildLog
    log_path: Path


def builder_for(wish: Wish, devices: Sequence[DeviceInfo], host: Host) -> Builder:
    """It reads the disk. React Native and Flutter keep their projects in `ios` and `android`."""
    path = user_path(wish.project_path)
    with explained("read", path):
        path.stat()
        if path.suffix.lower() in xcode.SUFFIXES:
            return xcode.Xcodebuild(path, wish, host)
        folder = path if path.is_dir() else path.parent
        found = {
            "ios": xcode.projects_in(folder) or xcode.projects_in(folder / "ios"),
            "android": [f for f in (folder, folder / "android") if gradle.is_project(f)][:1],
        }
    choices = [
        (platform, project)
        for platform, projects in found.items()
        for project in projects
        if wish.platform in (None, platform)
    ]
    if devices:
        choices = [c for c in choices if devices[0].platform.startswith(c[0])] or choices
    if not choices:
        wanted = {"ios": "Xcode", "android": "Gradle", None: "Xcode or Gradle"}[wish.platform]
        raise invalid(
            f"There is no {wanted} project in {folder}.",
            "Give the .xcworkspace, the .xcodeproj, or the folder that holds gradlew.",
        )
    if len(choices) > 1:
        raise PodiumError(
            Code.AMBIGUOUS,
            f"{folder} holds {len(choices)} projects.",
            "Give one of them as projectPath, or name the platform.",
            candidates=[{"platform": name, "projectPath": str(at)} for name, at in choices[:20]],
        )
    platform, project = choices[0]
    if platform == "ios":
        return xcode.Xcodebuild(project, wish, host)
    return gradle.Gradle(project, wish, host.settings)


@contextmanager
def alone_in(folder: Path, host: Host) -> Iterator[None]:
    """Two runs at once would count each other's reports."""
    digest = hashlib.sha256(bytes(folder)).hexdigest()[:16]
    lock = FileLock(host.settings.state_dir / "locks" / f"build-{digest}.lock")
    try:
        with explained("write", host.settings.state_dir):
            free = lock.try_acquire()
        if not free:
            raise UndeliveredError(
                Code.BUSY,
                f"{folder} is being built already.",
                "Wait for that build (task_status), or cancel it with server_cleanup.",
            )
        yield
    finally:
        lock.close()


async def run_to_end(
    argv: Argv, folder: Path, host: Host, deadline: Deadline, progress: Progress
) -> Finished:
    async with scratch_folder() as private:
        raw = private / "output"
        transcript = Transcript(raw, host.artifacts.new_path("build", ".log"))
        child = await host.processes.start(argv, cwd=folder, output=raw)
        try:
            in_time = await _follow(child, transcript, deadline, progress)
        finally:
            await child.end_with_descendants(_GRACE_S)
    await offload(transcript.end)
    if in_time:
        return Finished(child.completed.status, transcript.log, transcript.path)
    raise PodiumError(
        Code.TIMEOUT,
        f"The build did not finish in time, and was stopped. Its output is in {transcript.path}.",
        "Call again with a larger timeoutMs and background true.",
    )


async def _follow(
    child: Child, transcript: Transcript, deadline: Deadline, progress: Progress
) -> bool:
    """Whether it ended in time. What it printed is then read to the end."""
    while (over := child.exited.is_set()) or not deadline.passed:
        more = await offload(transcript.read_on, owner="builds")
        while transcript.log.news:
            progress(redacted(transcript.log.news.popleft()))
        if over and not more:
            return True
        if not more:
            with suppress(TimeoutError):
                await asyncio.wait_for(child.exited.wait(), _POLL_S)
    return False
