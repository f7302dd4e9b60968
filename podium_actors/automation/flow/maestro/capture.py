"""Maestro's screenshots and recordings. A relative path starts at the working folder."""

from contextlib import suppress

from pydantic import Field

from podium_actors.automation.acting.oracle import await_visible
from podium_actors.automation.confinement import confine_path
from podium_actors.automation.flow.maestro.command import Command, come_to_rest
from podium_actors.automation.flow.stage import Stage
from podium_actors.automation.looking import screenshots
from podium_actors.automation.reports import Report, Saved
from podium_actors.devices.device import Device, Operator
from podium_actors.devices.recorder import Recorded, Start, Stop, recorder_of
from podium_actors.errors import PodiumError
from podium_actors.formats.media.images import decode, encode
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.files import user_path
from podium_actors.runtime.shield import uninterrupted
from podium_actors.runtime.threads import offload
from podium_actors.ui.select.maestro import Query

_FINISH_S = 30.0


class TakeScreenshot(Command):
    short = "path"
    acts = False

    path: str = Field(min_length=1)
    crop_on: Query | None = None

    @property
    def waits_s(self) -> float:
        return self.lookup_s

    async def run(self, operator: Operator, stage: Stage) -> Report:
        path, device = f"{self.path}.png", operator.device.id
        await confine_path(path, stage.host.settings, written=True)
        await come_to_rest(operator, stage)
        if self.crop_on is None:
            picture = await screenshots.photograph(operator)
        else:
            sought = self.crop_on.selector
            screen = await await_visible(operator, sought, stage.patience_s(self.lookup_s))
            whole = await screenshots.photograph(operator)
            scale = whole.width / (await screenshots.tap_space(operator, whole))[0]
            rect = sought.find(screen).elements[0].rect.clip(screen.bounds)
            left, top, right, bottom = (round(edge * scale) for edge in rect)
            picture = await offload(
                lambda: encode(decode(whole.data).crop((left, top, right, bottom))), owner=device
            )
        return await screenshots.save(picture, path, stage.host.artifacts, device)


async def _finish(device: Device, stage: Stage) -> Recorded | None:
    if not stage.recording:
        return None
    stage.recording = False
    return await recorder_of(device, stage.host.settings).ask(Stop(), Deadline.after(_FINISH_S))


async def _finish_unasked(device: Device, stage: Stage) -> None:
    with suppress(PodiumError):
        await uninterrupted(_finish(device, stage))


class StartRecording(Command):
    short = "path"
    acts = False

    path: str = Field(min_length=1)

    async def run(self, operator: Operator, stage: Stage) -> None:
        path, settings = user_path(f"{self.path}.mp4"), stage.host.settings
        await confine_path(path, settings, written=True)
        recorder = recorder_of(operator.device, settings)
        await operator.read(
            operator.driver.recording, lambda b: recorder.ask(Start(b, path), operator.deadline)
        )
        stage.recording = True
        stage.leftovers.push_async_callback(_finish_unasked, operator.device, stage)


class StopRecording(Command):
    acts = False

    async def run(self, operator: Operator, stage: Stage) -> Report | None:
        recorded = await _finish(operator.device, stage)
        if recorded and recorded.failure:
            raise PodiumError(*recorded.failure)
        clip = recorded.clips[0] if recorded else None
        return Saved(path=clip.path, byte_size=clip.size) if clip else None
