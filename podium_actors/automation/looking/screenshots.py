"""Taking a screenshot and keeping it."""

from podium_actors.automation.reports import Saved
from podium_actors.devices.device import Observer
from podium_actors.formats.media.images import Picture, as_jpeg
from podium_actors.runtime.files import Artifacts, user_path, write_atomically
from podium_actors.runtime.threads import offload


async def photograph(observer: Observer) -> Picture:
    return (await observer.read(observer.driver.camera, lambda b: b.screenshot(), "photo")).value


async def save(picture: Picture, save_to: str | None, artifacts: Artifacts, device: str) -> Saved:
    path = user_path(save_to) if save_to else artifacts.new_path(device, ".png")

    def write() -> int:
        data = picture.data if path.suffix.lower() == ".png" else as_jpeg(picture).data
        write_atomically(path, data)
        return len(data)

    return Saved(path=str(path), byte_size=await offload(write, owner=device))


async def tap_space(observer: Observer, picture: Picture) -> tuple[int, int]:
    """The size, in the units that taps use, of what the picture shows."""
    if observer.driver.taps_in_pixels:
        return picture.width, picture.height
    metrics = (await observer.metrics()).value
    short, long = sorted((metrics.width, metrics.height))
    return (long, short) if picture.width > picture.height else (short, long)
