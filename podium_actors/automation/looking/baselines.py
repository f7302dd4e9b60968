"""Comparing the screen with an earlier screenshot. What cannot be compared is an error."""

import asyncio
from pathlib import Path

import msgspec

from podium_actors.automation.looking.audit import Shot, ruler_of, take_shot
from podium_actors.devices.device import Observer
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.media.images import PNG_SIGNATURE, decode
from podium_actors.formats.media.pixel_diff import Difference, difference, is_blank
from podium_actors.runtime.files import explained, user_path
from podium_actors.runtime.threads import offload
from podium_actors.ui.audit.survey import status_bar
from podium_actors.ui.geometry import Rect

MAX_BYTES = 64 * 2**20
_RETAKE = "Save one with screenshot (saveTo, ending in .png) while the screen is as it should be."


class Baseline(msgspec.Struct, frozen=True):
    path: Path
    data: bytes


class Comparison(msgspec.Struct, frozen=True):
    shot: Shot
    changed_percent: float
    regions: list[Rect]  # in tap space, the largest first
    ignored_bar: bool


async def load_baseline(given: str) -> Baseline:
    path = user_path(given)

    def read() -> Baseline:
        with explained("read", path):
            if not path.is_file():
                raise _unusable(path, "is not a file" if path.exists() else "does not exist")
            if path.stat().st_size > MAX_BYTES:
                raise _unusable(path, "is too large for a screenshot")
            data = path.read_bytes()
        if data.startswith(b"version https://git-lfs"):
            raise _unusable(path, "is a Git LFS pointer", "Run `git lfs pull`.")
        # A JPEG differs from its own original around every letter.
        if not data.startswith(PNG_SIGNATURE):
            raise _unusable(path, "is not a PNG")
        return Baseline(path, data)

    return await offload(read)


async def compare(observer: Observer, baseline: Baseline) -> Comparison:
    shot, bar = await asyncio.gather(take_shot(observer), _status_bar(observer))
    from_row = min(shot.box(bar)[3], shot.picture.height - 1) if bar else 0
    found = await offload(lambda: _difference(shot, baseline, from_row), owner=observer.device.id)
    regions = [shot.rect(box) for box in found.regions]
    return Comparison(shot, 100 * found.changed / found.compared, regions, bar is not None)


async def _status_bar(observer: Observer) -> Rect | None:
    try:
        return status_bar(await observer.screen(), await ruler_of(observer))
    except PodiumError as error:
        # A game has no tree, and a simulator can be photographed with nothing to read one.
        if error.code in (Code.UNREADABLE, Code.TOOLCHAIN_MISSING, Code.UNSUPPORTED):
            return None
        raise


def _difference(shot: Shot, baseline: Baseline, from_row: int) -> Difference:
    try:
        then = decode(baseline.data)
    except PodiumError:
        raise _unusable(baseline.path, "is damaged, or too large for a screenshot") from None
    now = decode(shot.picture.data)
    if then.size != now.size:
        turned = then.size == now.size[::-1]
        raise PodiumError(
            Code.UNVERIFIABLE,
            f"The baseline is {then.width}x{then.height} pixels and the screen is "
            f"{now.width}x{now.height}, so nothing was compared.",
            "Turn the device with orientation_set."
            if turned
            else f"Use a baseline from this model of device. {_RETAKE}",
        )
    if is_blank(now, from_row) and is_blank(then, from_row):
        raise PodiumError(
            Code.UNVERIFIABLE,
            "The screenshot and the baseline are both blank, so comparing them shows nothing.",
            "Wake the device, or leave a screen that forbids screenshots, and save a new baseline.",
        )
    return difference(then, now, from_row)


def _unusable(path: Path, why: str, remedy: str = _RETAKE) -> PodiumError:
    return PodiumError(
        Code.FILE_ERROR, f"The baseline {path} {why}, so nothing was compared.", remedy
    )
