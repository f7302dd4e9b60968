"""Screenshots as the iOS backends send them."""

import base64
from abc import ABC, abstractmethod
from pathlib import Path

from podium_actors.bridges.scratch import scratch_folder
from podium_actors.devices.capabilities import Metrics
from podium_actors.formats.media.images import PNG_SIGNATURE, Picture, decode, encode, png_within
from podium_actors.runtime.files import explained
from podium_actors.runtime.threads import offload


def from_base64(text: object) -> Picture:
    """Blocks. Bare or as a data URL. WebDriverAgent sends a JPEG or a HEIC if it is set to."""
    try:
        data = base64.b64decode(str(text or "").rpartition(",")[2])
    except ValueError:
        data = b""
    return png_within(data) if not data or data.startswith(PNG_SIGNATURE) else encode(decode(data))


def likely_scale(picture: Picture) -> int:
    """For where nothing tells. Only iPhones draw three pixels a point, and in these widths."""
    return 3 if 1000 < min(picture.width, picture.height) < 1400 else 2


def likely_metrics(picture: Picture) -> Metrics:
    scale = likely_scale(picture)
    return Metrics(
        width=picture.width // scale, height=picture.height // scale, pixels_per_unit=scale
    )


class ProgramCamera(ABC):
    """A program that saves a PNG."""

    def __init__(self, udid: str) -> None:
        self.udid = udid

    async def screenshot(self) -> Picture:
        async with scratch_folder() as folder:
            await self._save(path := folder / "screen.png")
            with explained("read", path):
                return png_within(await offload(path.read_bytes, owner=self.udid))

    async def metrics(self) -> Metrics:
        return likely_metrics(await self.screenshot())

    @abstractmethod
    async def _save(self, path: Path) -> None: ...
